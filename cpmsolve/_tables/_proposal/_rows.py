"""Which rows of a file hold its table: those below the header that are no units or notes."""

from __future__ import annotations

from typing import Literal

import numpy as np

from .._cells import CLOCK, EMPTY, FLAG, GAP, NUMBER, folded
from .._page import Page
from .._table import Table
from ._header import header_row, lacks_corner
from ._words import COMMENT, LABEL, REMARKS, SENTENCE, UNIT, starts_with

Holds = Literal["values", "names"]
"""In a table of names, a name with empty cells beside it is data too."""


def locate(page: Page, holds: Holds = "values") -> Table:
    """The header and the rows of data. What else the page holds is reported as left out."""
    if holds == "values" and page.kinds.shape[1] == 1:
        advice = "If that is wrong, name the separator, as in sep=' '"
        raise ValueError(f"{page.place(0)}: there is only one column. {advice}")
    top = header_row(page)
    notes = _notes(page, top, holds)
    for row in [*range(top), *sorted(notes)]:
        page.leave_out(row)
    rows = [row for row in range(top + 1, len(page.rows)) if row not in notes]
    if not rows and holds == "values":
        raise ValueError(f"{page.place(top)}: there are no rows of data below this header")

    header = list(page.rows[top])
    if lacks_corner(page, top, rows):
        header.insert(0, "")
    fewest = len(header)  # a row may stop short only of remarks
    while fewest and (header[fewest - 1] == "" or REMARKS.fullmatch(folded(header[fewest - 1]))):
        fewest -= 1
    _require_cells(page, top, rows, fewest, len(header))

    is_filled = (page.kinds[rows] != EMPTY).any(axis=0)
    columns = [column for column, heading in enumerate(header) if heading != "" or is_filled[column]]
    return Table(page, [header[column] for column in columns], rows, columns, top)


def locate_matrix(page: Page) -> Table:
    """Numbers with no names. What stands above the first row with a number is left out."""
    top = int(np.argmax((page.kinds == NUMBER).any(axis=1)))
    for row in range(top):
        page.leave_out(row)
    rows, width = [*range(top, len(page.rows))], len(page.rows[top])
    _require_cells(page, top, rows, width, width, may_be_lone=False)
    columns = np.flatnonzero(page.kinds[rows].any(axis=0)).tolist()
    return Table(page, [*range(len(columns))], rows, columns, top)


def _require_cells(
    page: Page, top: int, rows: list[int], fewest: int, most: int, *, may_be_lone: bool = True
) -> None:
    """A lone cell may be a name or the heading of a section, which is settled later."""
    is_too_long = (page.kinds[:, most:] != EMPTY).any(axis=1).tolist()
    for row in rows:
        is_too_short = len(page.rows[row]) < fewest and not (
            may_be_lone and np.count_nonzero(page.kinds[row]) == 1
        )
        if is_too_long[row] or is_too_short:
            raise ValueError(
                f"{page.place(row)}: {len(page.rows[row])} cells, but line {page.lines[top]} has {most}. Each "
                "line needs a cell for every column, and quotes around any that holds the separator"
            )


def _notes(page: Page, top: int, holds: Holds) -> set[int]:
    """Below the header: its repeats, its units, and the lone cells and closing rows that are remarks."""
    body = np.arange(top + 1, len(page.rows))
    like_header = body[(page.kinds[body] == page.kinds[top]).all(axis=1)].tolist()
    notes = {row for row in like_header if page.are_equal(row, top)}
    if page.kinds.shape[1] == 1:
        return notes
    has_values = ((page.kinds[:, 1:] == NUMBER) | (page.kinds[:, 1:] == CLOCK)).any(axis=1)
    if len(body) > 1 and not has_values[top + 1] and _is_units(page, top + 1):
        notes.add(top + 1)

    # The table ends at its last row with values, or in a list that has none at its last pair.
    is_lone = (page.kinds != EMPTY).sum(axis=1) == 1
    entries = body[has_values[body]] if has_values[body].any() else body[~is_lone[body]]
    end = next((row for row in reversed(entries.tolist()) if not starts_with(LABEL, page, row)), top)
    for row in body[is_lone[body] | (body > end)].tolist():
        # An empty line below the very first row sets nothing off.
        is_set_off = row > max(end, top + 2) and (page.follows_blank(row) or row - 1 in notes)
        is_sentence = is_lone[row] and starts_with(SENTENCE, page, row)
        if starts_with(LABEL, page, row) or (starts_with(COMMENT, page, row) and not has_values[row]):
            notes.add(row)
        elif not has_values[row] and (is_sentence or (is_set_off and _is_foreign(page, row, top, end))):
            if holds == "names":
                advice = "If it is a note, remove it or start it with '# '; if a name, fill in another cell"
                raise ValueError(f"{page.place(row)}: {page.shown(row)} may be a name or a note. {advice}")
            notes.add(row)
    return notes


def _is_units(page: Page, row: int) -> bool:
    """Whether it has units or nothing where the next row has its names."""
    names = np.flatnonzero(page.kinds[row + 1] >= FLAG).tolist()
    return all(UNIT.fullmatch(folded(page.cell(row, column))) for column in {0, *names})


def _is_foreign(page: Page, row: int, top: int, end: int) -> bool:
    """Whether it has fewer cells than the header, and is a lone one or repeats no name of the table."""
    if np.count_nonzero(page.kinds[row]) >= np.count_nonzero(page.kinds[top]):
        return False
    filled = np.flatnonzero(page.kinds[row] > GAP).tolist()
    repeats = (page.cell(above, j) == page.cell(row, j) for j in filled for above in range(top + 1, end + 1))
    return len(filled) == 1 or not any(repeats)
