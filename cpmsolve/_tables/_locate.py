"""Where the table is on a file's page: below its title, and without its units and notes."""

from __future__ import annotations

import re
from typing import Literal

import numpy as np

from ..oracles._toolkit import Bools
from ._cells import CLOCK, EMPTY, FLAG, GAP, NUMBER, Cell, folded
from ._headings import COMMENT, LABEL, REMARKS, SENTENCE, SIDES, UNIT, heads_names
from ._page import Page
from ._table import Table

Holds = Literal["values", "names"]
"""In a table of names, a name with empty cells beside it is data too."""

_TOP = 50  # the header is among so many first rows


def locate(page: Page, holds: Holds = "values") -> Table:
    """The header and the rows of data. What else the page holds is reported as left out."""
    if holds == "values" and page.kinds.shape[1] == 1:
        advice = "If that is wrong, name the separator, as in sep=' '"
        raise ValueError(f"{page.place(0)}: there is only one column. {advice}")
    top = next((row for row in range(len(page.rows)) if not _says(COMMENT, page, row)), 0)
    if page.kinds.shape[1] > 1 and not _lacks_corner(page, top, [*range(top + 1, len(page.rows))]):
        top = _header_row(page)
    for row in range(top):
        page.leave_out(row)
    notes = _notes(page, top, holds)
    for row in sorted(notes):
        page.leave_out(row)
    rows = [row for row in range(top + 1, len(page.rows)) if row not in notes]
    if not rows and holds == "values":
        raise ValueError(f"{page.place(top)}: there are no rows of data below this header")

    header = _header(page, top, rows)
    filled = (page.kinds[rows] != EMPTY).any(axis=0)
    columns = [column for column, heading in enumerate(header) if heading != "" or filled[column]]
    return Table(page, [header[column] for column in columns], rows, columns, top)


def locate_matrix(page: Page) -> Table:
    """Numbers with no names. What stands above the first row with a number is left out."""
    top = int(np.argmax((page.kinds == NUMBER).any(axis=1)))
    for row in range(top):
        page.leave_out(row)
    rows = [*range(top, len(page.rows))]
    _require_cells(page, top, rows, len(page.rows[top]), len(page.rows[top]))
    columns = np.flatnonzero(page.kinds[rows].any(axis=0)).tolist()
    return Table(page, [*range(len(columns))], rows, columns, top)


def _header_row(page: Page) -> int:
    """The row with the most words above the values. If tasks are numbers, the first that is no title."""
    kinds = page.kinds[:_TOP, 1:]  # the first cell may be empty, and is a word in any row
    filled, has_numbers = (kinds != EMPTY).sum(axis=1), (kinds == NUMBER).any(axis=1)
    if not filled.any():
        return 0
    enough = min(2, np.sort(filled[filled > 0])[np.count_nonzero(filled) // 2])
    # Columns of names need no headings, so a row that starts empty needs just its last.
    wide = np.flatnonzero((filled >= enough) | ((page.kinds[:_TOP, 0] == EMPTY) & (kinds[:, -1] != EMPTY)))
    data = wide[has_numbers[wide]]
    candidates = wide[wide <= data[2]] if len(data) > 2 else wide  # a title or two may hold a number

    def rank(row: int) -> tuple[int, int, bool, bool]:
        worded = np.flatnonzero(page.kinds[row] > NUMBER).tolist()
        headings = [folded(page.rows[row][column]) for column in worded]
        usual = (folded(page.cell(row, 0)) in ("worker", "name")) + (set(SIDES) <= set(headings))
        words = len(set(headings[worded[:1] == [0] :]))
        if has_numbers[row] or words < enough:
            return usual, 0, not _says(LABEL, page, row), False
        opens_a_block = page.follows_blank(row) and row + 1 in data and not page.follows_blank(row + 1)
        return usual, words, not _says(LABEL, page, row), opens_a_block

    ranks = {row: rank(row) for row in candidates.tolist()}
    top = max(ranks, key=ranks.__getitem__)
    top = next(row for row in ranks if _repeats(page, row, top))  # each printed page may have the header
    _refuse_data_above(page, top, is_usual=ranks[top][0] > 0)
    return top


def _refuse_data_above(page: Page, top: int, is_usual: bool) -> None:
    """A row that is just like one of the data is no title. Above a usual header, two cells may be one."""
    kinds = page.kinds[: top + _TOP].clip(max=FLAG)
    for row in range(top):
        is_full = np.count_nonzero(kinds[row]) >= max(
            3 if is_usual else 2, int(np.count_nonzero(kinds[top])) - 1
        )
        if is_full and (kinds[top + 1 :] == kinds[row]).all(axis=1).any() and not _says(LABEL, page, row):
            raise ValueError(
                f"{page.place(row)}: this looks like data, but line {page.lines[top]} below it looks like the "
                f"header. Put a header first, or pass over a title with skip_rows={page.lines[row]}"
            )


def _notes(page: Page, top: int, holds: Holds) -> set[int]:
    """Below the header: its repeats, its units, and the lone cells and closing rows that are remarks."""
    body = np.arange(top + 1, len(page.rows))
    if not len(body):
        return set()
    like_header = body[(page.kinds[body] == page.kinds[top]).all(axis=1)].tolist()
    notes = {row for row in like_header if _repeats(page, row, top)}
    if page.kinds.shape[1] == 1:
        return notes
    has_values = ((page.kinds[:, 1:] == NUMBER) | (page.kinds[:, 1:] == CLOCK)).any(axis=1)
    if len(body) > 1 and not has_values[top + 1] and _is_units(page, top + 1):
        notes.add(top + 1)

    is_lone = np.count_nonzero(page.kinds, axis=1) == 1
    end = _last_entry(page, top, has_values, is_lone)
    for row in body[is_lone[body] | (body > end)].tolist():
        if _says(LABEL, page, row) or (_says(COMMENT, page, row) and not has_values[row]):
            notes.add(row)
        elif not has_values[row] and _is_aside(page, row, top, end, notes):
            if holds == "names":
                advice = "If it is a note, remove it or start it with '# '; if a name, fill in another cell"
                raise ValueError(f"{page.place(row)}: {page.shown(row)} may be a name or a note. {advice}")
            notes.add(row)
    return notes


def _repeats(page: Page, row: int, other: int) -> bool:
    return page.first_cell(row) == page.first_cell(other) and list(page.rows[row]) == list(page.rows[other])


def _is_units(page: Page, row: int) -> bool:
    """Whether it has a unit or nothing where the next row has its name."""
    names = np.flatnonzero(page.kinds[row + 1] >= FLAG)
    return page.kinds[row, 0] != NUMBER and bool(
        UNIT.fullmatch(folded(page.cell(row, names[0] if len(names) else 0)))
    )


def _last_entry(page: Page, top: int, has_values: Bools, is_lone: Bools) -> int:
    """The last row with values, or in a list that has none the last with two cells."""
    entries = has_values if has_values[top + 1 :].any() else ~is_lone
    rows = reversed(np.flatnonzero(entries).tolist())
    return next((row for row in rows if row <= top or not _says(LABEL, page, row)), top)


def _is_aside(page: Page, row: int, top: int, end: int, notes: set[int]) -> bool:
    """Whether it is a lone sentence, or closes the file after an empty line and repeats no name."""
    filled = np.flatnonzero(page.kinds[row] > GAP).tolist()
    if len(filled) == 1 and _says(SENTENCE, page, row):
        return True
    # One empty line below the first row sets nothing off.
    is_set_off = row > max(end, top + 2) and (page.follows_blank(row) or row - 1 in notes)
    if not is_set_off or np.count_nonzero(page.kinds[row]) >= np.count_nonzero(page.kinds[top]):
        return False
    above = range(top + 1, end + 1)
    return len(filled) == 1 or not any(page.cell(i, j) == page.cell(row, j) for j in filled for i in above)


def _says(pattern: re.Pattern[str], page: Page, row: int) -> bool:
    return bool(pattern.fullmatch(folded(page.first_cell(row))))


def _header(page: Page, top: int, rows: list[int]) -> list[Cell]:
    """A heading for each column. A row may stop short only of remarks."""
    header = list(page.rows[top])
    if _lacks_corner(page, top, rows):
        header.insert(0, "")
    needed = len(header)
    while needed and (header[needed - 1] == "" or REMARKS.fullmatch(folded(header[needed - 1]))):
        needed -= 1
    _require_cells(page, top, rows, needed, len(header))
    return header


def _lacks_corner(page: Page, top: int, rows: list[int]) -> bool:
    """R's write.table puts no cell above the names of the rows."""
    width = len(page.rows[top])
    if not rows or any(len(page.rows[row]) != width + 1 for row in rows):
        return False
    if all(page.cell(row, 0) == str(number) for number, row in enumerate(rows, 1)):
        return all(page.kinds[rows, width])
    # If the first cell heads the names, the rows have a cell too many. If the next one does, this is a title.
    is_headed = any(page.cell(row, 0) == "" or heads_names(page.cell(row, 0)) for row in (top, rows[0]))
    return not is_headed and int(page.kinds[rows, width].max()) in (GAP, NUMBER)


def _require_cells(page: Page, top: int, rows: list[int], fewest: int, most: int) -> None:
    too_long = (page.kinds[:, most:] != EMPTY).any(axis=1).tolist()
    is_lone = ((page.kinds != EMPTY).sum(axis=1) == 1).tolist()  # a name or a section's heading
    for row in rows:
        if too_long[row] or (len(page.rows[row]) < fewest and not is_lone[row]):
            raise ValueError(
                f"{page.place(row)}: {len(page.rows[row])} cells, but line {page.lines[top]} has {most}. Each "
                "line needs a cell for every column, and quotes around any that holds the separator"
            )
