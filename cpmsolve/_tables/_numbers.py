"""A table's cells as numbers. All share one decimal mark and one unit, and any other cell is an error."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..oracles._toolkit import Floats, Ints
from ._cells import FLAGS, GAP, Cell, Uncomputed, as_number, as_value, folded, is_number, unit_of
from ._table import UNCOMPUTED, Table

_DECIMALS_OR_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")


class _Unread(NamedTuple):
    """The filled cells that no library has parsed, in reading order."""

    rows: Ints
    columns: Ints
    cells: list[Cell]

    def place(self, at: int) -> tuple[int, int]:
        return int(self.rows[at]), int(self.columns[at])


def numbers(table: Table, decimal: str | None, *, flags: bool = False) -> Floats:
    """With NaN for a gap. With `flags`, yes is 1 and no is 0."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    values = table.of(table.page.parsed).copy()
    unread = _unread(table, values)
    mark = decimal or _decimal_mark(table, unread)
    if table.page.decimal not in ("", mark):  # what was parsed before had the other mark
        values[:] = np.nan
        unread = _unread(table, values)

    @lru_cache(None, typed=True)
    def value_of(cell: Cell) -> float | None:
        value = as_value(cell, mark)
        return FLAGS.get(folded(cell)) if flags and value is None else value

    read = [*map(value_of, unread.cells)]
    if None in read:
        at = read.index(None)
        raise table.cell_error(*unread.place(at), _fault(unread.cells[at], mark, flags))
    values[unread.rows, unread.columns] = read
    _require_one_unit(table, values, unread)
    return values


def _unread(table: Table, values: Floats) -> _Unread:
    rows, columns = np.divmod(np.flatnonzero((table.kinds > GAP) & np.isnan(values)), values.shape[1])
    places = zip(np.take(table.rows, rows).tolist(), np.take(table.columns, columns).tolist(), strict=True)
    cells = [table.page.rows[row][column] for row, column in places]
    return _Unread(rows, columns, [cell if cell.__hash__ else str(cell) for cell in cells])


def _decimal_mark(table: Table, unread: _Unread) -> str:
    """The mark of the first number that can be read in only one way. All others must then agree."""
    usual, doubtful = table.page.decimal, None
    for at, cell in enumerate(unread.cells):
        if isinstance(cell, str) and ("." in cell or "," in cell) and is_number(cell):
            if not _DECIMALS_OR_THOUSANDS.fullmatch(cell):
                return "," if as_number(cell, ".") is None else "."
            if doubtful is None and not (usual and usual in cell):
                doubtful = at
    if doubtful is not None:
        problem = "could hold decimals or thousands. Use decimal=',' or decimal='.'"
        raise table.cell_error(*unread.place(doubtful), problem)
    return usual or "."


def _fault(cell: Cell, mark: str, flags: bool) -> str:
    if isinstance(cell, Uncomputed):
        return UNCOMPUTED
    if is_number(cell):
        return f"lacks the decimal mark {mark!r}. Use one mark throughout"
    return f"is not {'yes, no or a number' if flags else 'a number'}. Correct it, or leave the cell empty"


def _require_one_unit(table: Table, values: Floats, unread: _Unread) -> None:
    """70 among percentages, 5 among durations or $5 among euros is in doubt. 0 is 0 in any unit."""
    written = [*map(lru_cache(None, typed=True)(unit_of), unread.cells)]
    if not any(written):
        return
    units = np.full(values.shape, "", dtype=object)
    units[unread.rows, unread.columns] = written
    unit = next(filter(None, written))
    differs = (units != unit) & (np.nan_to_num(values) != 0)
    if unit == "%":  # a share such as 0.7 may stand among percentages of its size
        differs &= np.abs(values) >= min(1, 2 * np.abs(values[units == unit]).max())
    elif ":" not in unit:  # people often put a currency on the first amount only
        first = units[(units != "").argmax(axis=0), np.arange(len(table.header))]  # of each column
        differs = (units != first) & (units != "")
    if differs.any():
        row, column = np.argwhere(differs)[0].tolist()
        raise table.cell_error(
            row, column, f"lacks the unit of other cells, such as {unit}. Write them all alike"
        )
