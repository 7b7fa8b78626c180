"""Which row of a file is the header. What stands above it is a title."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._cells import EMPTY, FLAG, GAP, NUMBER, folded
from .._page import Page
from ._words import COMMENT, LABEL, SIDES, heads_names, starts_with

_TOP = 50  # the header is among so many first rows


class _Claim(NamedTuple):
    """A row's claim to be the header. Earlier fields count first, and the first row wins a tie."""

    usual_headings: int
    distinct_words: int
    is_unlabelled: bool
    opens_a_block: bool


def header_row(page: Page) -> int:
    """The row with the most words above the values. If tasks are numbers, the first that is no title."""
    first = next((row for row in range(len(page.rows)) if not starts_with(COMMENT, page, row)), 0)
    beside_names = page.kinds[:_TOP, 1:]  # the first cell may be empty, and is a word in any row
    if not beside_names.any() or lacks_corner(page, first, [*range(first + 1, len(page.rows))]):
        return first

    filled = (beside_names != EMPTY).sum(axis=1)
    enough = 2 if np.median(filled[filled > 0]) > 1 else 1
    # Columns of names need no headings, so a row that starts empty needs just its last.
    heads_last_column = (page.kinds[:_TOP, 0] == EMPTY) & (beside_names[:, -1] != EMPTY)
    candidates = np.flatnonzero((filled >= enough) | heads_last_column).tolist()
    data = [row for row in candidates if (beside_names[row] == NUMBER).any()]
    if len(data) > 2:  # a title or two may hold a number
        candidates = [row for row in candidates if row <= data[2]]

    claims = {row: _claim(page, row, data, enough) for row in candidates}
    best = max(claims, key=claims.__getitem__)
    top = next(row for row in candidates if page.are_equal(row, best))  # each printed page may repeat it
    _refuse_data_above(page, top, fewest_cells=3 if claims[top].usual_headings else 2)
    return top


def _claim(page: Page, row: int, data: list[int], enough: int) -> _Claim:
    corner = folded(page.cell(row, 0))
    words = {
        folded(page.cell(row, column + 1)) for column in np.flatnonzero(page.kinds[row, 1:] > NUMBER).tolist()
    }
    usual = (corner in ("worker", "name")) + (set(SIDES) <= {corner, *words})
    is_unlabelled = not starts_with(LABEL, page, row)
    if row in data or len(words) < enough:
        return _Claim(usual, 0, is_unlabelled, False)
    opens_a_block = page.follows_blank(row) and row + 1 in data and not page.follows_blank(row + 1)
    return _Claim(usual, len(words), is_unlabelled, opens_a_block)


def _refuse_data_above(page: Page, top: int, fewest_cells: int) -> None:
    """A row with the same kinds of cell as one of the data is no title."""
    kinds = page.kinds[: top + _TOP].clip(max=FLAG)  # x and y are words like any other
    filled = (kinds != EMPTY).sum(axis=1)
    for row in range(top):
        is_full = filled[row] >= fewest_cells and filled[row] >= filled[top] - 1
        is_like_data = (kinds[top + 1 :] == kinds[row]).all(axis=1).any()
        if is_full and is_like_data and not starts_with(LABEL, page, row):
            raise ValueError(
                f"{page.place(row)}: this looks like data, but line {page.lines[top]} below it looks like the "
                f"header. Put a header first, or pass over a title with skip_rows={page.lines[row]}"
            )


def lacks_corner(page: Page, top: int, rows: list[int]) -> bool:
    """R's write.table puts no cell above the names or the numbers of the rows."""
    width = len(page.rows[top])
    if not rows or any(len(page.rows[row]) != width + 1 for row in rows):
        return False
    last_column = page.kinds[rows, width]
    if all(page.cell(row, 0) == str(number) for number, row in enumerate(rows, 1)):
        return all(last_column != EMPTY)
    # If the first cell heads the names, the rows have a cell too many. If the next one does, this is a title.
    is_headed = any(page.cell(row, 0) == "" or heads_names(page.cell(row, 0)) for row in (top, rows[0]))
    return not is_headed and int(last_column.max()) in (GAP, NUMBER)
