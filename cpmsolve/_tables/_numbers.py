"""A table's cells as numbers. All share one decimal mark and one unit, and any other cell is an error."""

from __future__ import annotations

import re

import numpy as np

from ..oracles._toolkit import Floats
from ._cells import (
    FLAGS,
    UNCOMPUTED,
    Cell,
    Uncomputed,
    as_number,
    as_value,
    folded,
    is_gap,
    is_number,
    unit_of,
)
from ._page import PARSED
from ._table import Table

_DECIMALS_OR_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_HUNDREDS = re.compile(r"[1-9]\d\d")


def numbers(table: Table, *, flags: bool = False) -> Floats:
    """A table's cells as numbers, with NaN for a gap. With `flags`, yes is 1 and no is 0."""
    page, codes = table.page, table.of(table.page.codes)
    unread = codes.T > PARSED  # column by column, as they lie in memory
    cells = {code: page.pool.cells[code] for code in np.unique(codes.T[unread]).tolist()}
    mark = page.decimal or _decimal_mark(table, cells)
    by_code = np.full(len(page.pool.cells), np.nan)
    for code, cell in cells.items():
        value = as_value(cell, mark)
        if value is None and flags:
            value = FLAGS.get(folded(cell))
        if value is not None:
            by_code[code] = value
        elif not is_gap(cell):
            raise _error(table, code, _fault(cell, mark, flags))
    values = np.full(codes.shape, np.nan) if page.parsed is None else np.copy(table.of(page.parsed))
    values.T[unread] = by_code[codes.T[unread]]
    _require_one_unit(table, cells, values)
    return values


def _error(table: Table, code: int, problem: str) -> ValueError:
    """An error about the first cell with this code."""
    row, column = np.argwhere(table.of(table.page.codes) == code)[0].tolist()
    return table.cell_error(row, column, problem)


def _decimal_mark(table: Table, cells: dict[int, Cell]) -> str:
    """The mark of the first number that can be read in only one way. All others must then agree.

    Failing that, it is the separator's usual one, unless 1.200 stands beside such as 950.
    """
    usual, doubtful = table.page.usual_decimal, None
    texts = {code: cell for code, cell in cells.items() if isinstance(cell, str)}
    if any(map(_HUNDREDS.fullmatch, texts.values())):
        usual = ""
    for code, text in texts.items():
        if ("." in text or "," in text) and is_number(text):
            if not _DECIMALS_OR_THOUSANDS.fullmatch(text):
                return "," if as_number(text, ".") is None else "."
            if doubtful is None and not (usual and usual in text):
                doubtful = code
    if doubtful is not None:
        raise _error(table, doubtful, "could hold decimals or thousands. Use decimal=',' or decimal='.'")
    return table.page.usual_decimal or "."


def _fault(cell: Cell, mark: str, flags: bool) -> str:
    if isinstance(cell, Uncomputed):
        return UNCOMPUTED
    if is_number(cell):
        return f"lacks the decimal mark {mark!r}. Use one mark throughout"
    return f"is not {'yes, no or a number' if flags else 'a number'}. Correct it, or leave the cell empty"


def _require_one_unit(table: Table, cells: dict[int, Cell], values: Floats) -> None:
    """70 among percentages, 5 among durations or $5 among euros is in doubt. 0 is 0 in any unit."""
    units = {code: unit for code, cell in cells.items() if (unit := unit_of(cell))}
    if not units:
        return
    unit, codes, sizes = next(iter(units.values())), table.of(table.page.codes), np.abs(values)
    has_it = np.isin(codes, [code for code in units if units[code] == unit])
    differs = ~has_it & (sizes > 0)
    if unit == "%":  # a share such as 0.7 may stand among percentages of its size
        differs &= sizes >= min(1, 2 * sizes[has_it].max())
    elif ":" not in unit:  # people often put a currency on the first amount only
        differs &= np.isin(codes, [*units])
    if differs.any():
        row, column = np.argwhere(differs)[0].tolist()
        raise table.cell_error(
            row, column, f"lacks the unit of other cells, such as {unit}. Write them all alike"
        )
