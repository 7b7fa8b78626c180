"""Which rows of a file hold its table: a header, and those below it that are no notes."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ..oracles._toolkit import Bools, Ints
from ._cells import CLOCK, EMPTY, FLAG, GAP, NUMBER, folded
from ._page import Page
from ._table import Table
from ._words import COMMENT, HEADS_NAMES, LABEL, REMARKS, SENTENCE, SIDES, UNIT, says

Holds = Literal["values", "names", "matrix"]
"""In a table of names, a name with empty cells beside it is data too. A matrix has no header."""

_TOP = 50  # the header is among so many first rows


def locate(page: Page, holds: Holds) -> Table:
    """The header and the rows of data. What else the page holds is reported as left out."""
    if holds == "matrix":
        return _matrix(page)
    if holds == "values" and page.kinds.shape[1] == 1:
        advice = "If that is wrong, name the separator, as in sep=' '"
        raise ValueError(f"{page.place(0)}: there is only one column. {advice}")
    top = _header_row(page)
    is_left_out = _notes(page, top, holds)
    is_left_out[:top] = True
    page.leave_out(np.flatnonzero(is_left_out))
    rows = np.flatnonzero(~is_left_out)[1:]
    if not len(rows) and holds == "values":
        raise ValueError(f"{page.place(top)}: there are no rows of data below this header")

    header = page.row(top)[: None if page.widths is None else page.widths[top]]
    if _lacks_corner(page, top, rows):
        header.insert(0, "")
    needed = [j for j, heading in enumerate(header) if heading != "" and not says(REMARKS, heading)]
    _require_cells(page, top, rows, max(needed, default=0) + 1, len(header))
    columns = [j for j, heading in enumerate(header) if heading != "" or page.kinds[rows, j].any()]
    return Table(page, [header[j] for j in columns], rows, columns, top)


def _matrix(page: Page) -> Table:
    """A table with no header. What stands above the first row with a number is left out."""
    top = int(np.argmax((page.kinds == NUMBER).any(axis=1)))
    page.leave_out(np.arange(top))
    rows = np.arange(top, len(page.lines))
    if page.widths is not None:
        _require_cells(page, top, rows, page.widths[top], page.widths[top], may_be_lone=False)
    columns = np.flatnonzero(page.kinds[top:].any(axis=0)).tolist()
    return Table(page, [*range(len(columns))], rows, columns, top)


def _header_row(page: Page) -> int:
    """The header: of the rows that are full enough, the first with the most words above the values."""
    rows = np.arange(len(page.lines))
    first = next((row for row in range(len(rows)) if not says(COMMENT, page.first_cell(row))), 0)
    kinds = page.kinds[:_TOP, 1:]  # the first cell may be empty, and is a word in any row
    if not kinds.any() or _lacks_corner(page, first, rows[first + 1 :]):
        return first
    filled, has_numbers = (kinds != EMPTY).sum(axis=1), (kinds == NUMBER).any(axis=1)
    enough = 2 if np.median(filled[filled > 0]) > 1 else 1
    # Columns of names need no headings, so a row that starts empty needs just its last.
    is_full = (filled >= enough) | ((page.kinds[:_TOP, 0] == EMPTY) & (kinds[:, -1] != EMPTY))
    is_above_values = np.cumsum(is_full & has_numbers) <= 3  # a title or two may hold a number

    def claim(row: int) -> tuple[int, int, bool]:
        corner = folded(page.cell(row, 0))
        words = {*map(folded, page.row(row, (np.flatnonzero(kinds[row] > NUMBER) + 1).tolist()))}
        usual = (corner in ("worker", "name")) + (set(SIDES) <= {corner, *words})
        count = 0 if has_numbers[row] or len(words) < enough else len(words)
        return usual, count, not says(LABEL, page.first_cell(row))

    top: int = max(np.flatnonzero(is_full & is_above_values).tolist(), key=claim)
    _refuse_data_above(page, top, fewest_cells=3 if claim(top)[0] else 2)
    return top


def _refuse_data_above(page: Page, top: int, fewest_cells: int) -> None:
    """A row with the same kinds of cell as one of the data is no title."""
    kinds = page.kinds[: top + _TOP].clip(max=FLAG)  # x and y are words like any other
    filled = (kinds != EMPTY).sum(axis=1)
    for row in np.flatnonzero(filled[:top] >= max(fewest_cells, filled[top] - 1)).tolist():
        if (kinds[top + 1 :] == kinds[row]).all(axis=1).any() and not says(LABEL, page.first_cell(row)):
            raise ValueError(
                f"{page.place(row)}: this looks like data, but line {page.lines[top]} below it looks like the "
                f"header. Put a header first, or pass over a title with skip_rows={page.lines[row]}"
            )


def _lacks_corner(page: Page, top: int, rows: Ints) -> bool:
    """Whether the header is one cell short, as R's write.table puts none above the names of the rows."""
    if page.widths is None or not len(rows) or (page.widths[rows] != page.widths[top] + 1).any():
        return False
    last_column = page.kinds[rows, page.widths[top]]
    if all(page.cell(row, 0) == str(number) for number, row in enumerate(rows, 1)):
        return bool(last_column.all())
    # If the first cell heads the names, the rows have a cell too many. If the next one does, this is a title.
    is_headed = any(
        cell == "" or says(HEADS_NAMES, cell) for cell in (page.cell(top, 0), page.cell(rows[0], 0))
    )
    return not is_headed and int(last_column.max()) in (GAP, NUMBER)


def _require_cells(
    page: Page, top: int, rows: Ints, fewest: int, most: int, *, may_be_lone: bool = True
) -> None:
    """Refuse a row with too few or too many cells. A lone cell may be a name or a heading, so it may pass."""
    if page.widths is None:
        return
    is_lone = may_be_lone & ((page.kinds != EMPTY).sum(axis=1) == 1)
    is_wrong = page.kinds[:, most:].any(axis=1) | ((page.widths < fewest) & ~is_lone)
    for row in rows[is_wrong[rows]][:1]:
        raise ValueError(
            f"{page.place(row)}: {page.widths[row]} cells, but line {page.lines[top]} has {most}. Each line "
            "needs a cell for every column, and quotes around any that holds the separator"
        )


def _notes(page: Page, top: int, holds: Holds) -> Bools:
    """The rows below the header that are no data: its repeats, its units, and lone or closing remarks."""
    kinds, codes = page.kinds, page.codes
    is_below, notes = np.arange(len(kinds)) > top, np.zeros(len(kinds), dtype=bool)
    for row in np.flatnonzero(is_below & (codes[:, 0] == codes[top, 0])).tolist():
        notes[row] = all(page.cell(row, j) == page.cell(top, j) for j in range(kinds.shape[1]))
    if kinds.shape[1] == 1:
        return notes
    has_values = is_below & ((kinds[:, 1:] == NUMBER) | (kinds[:, 1:] == CLOCK)).any(axis=1)
    if top + 2 < len(kinds) and not has_values[top + 1]:
        names = [0, *np.flatnonzero(kinds[top + 2] >= FLAG).tolist()]
        notes[top + 1] |= all(says(UNIT, cell) for cell in page.row(top + 1, names))

    # The table ends at its last row with values, or in a list that has none at its last pair.
    filled, follows_blank = (kinds != EMPTY).sum(axis=1), page.follows_blank()
    entries = np.flatnonzero(has_values if has_values.any() else is_below & (filled > 1))

    def is_labelled(row: int) -> bool:
        """A label goes with one value at most: "Stand by" with more is a name."""
        has_entries = has_values[row] or (kinds[row] == FLAG).any()
        return says(LABEL, page.first_cell(row)) and not (has_entries and filled[row] > 2)

    end = next((int(row) for row in entries[::-1] if not is_labelled(row)), top)
    for row in np.flatnonzero((is_below & (filled == 1)) | (np.arange(len(kinds)) > end)).tolist():
        start = page.first_cell(row)
        if is_labelled(row) or (says(COMMENT, start) and not has_values[row]):
            notes[row] = True
        elif not has_values[row]:
            is_set_off = row > max(end, top + 2) and (follows_blank[row] or notes[row - 1])
            is_lone = filled[row] == 1
            is_foreign = filled[row] < filled[top] and (is_lone or not _repeats_a_name(page, row))
            if (is_set_off and is_foreign) or (is_lone and says(SENTENCE, start)):
                if holds == "names":
                    advice = (
                        "If it is a note, remove it or start it with '# '; if a name, fill in another cell"
                    )
                    raise ValueError(
                        f"{page.place(row)}: {page.shown(row)} may be a name or a note. {advice}"
                    )
                notes[row] = True
    return notes


def _repeats_a_name(page: Page, row: int) -> bool:
    return bool(((page.codes[:row] == page.codes[row]) & (page.kinds[row] > GAP)).any())
