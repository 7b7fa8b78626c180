"""Cells as numbers and as yes or no. What could be read in two ways is refused."""

from __future__ import annotations

import math
import re
from numbers import Real
from typing import Any

import numpy as np

from ..oracles._arrays import Bools, Floats
from ._sheet import Sheet

_FLAGS = dict.fromkeys(["1", "1.0", "true", "yes", "y", "x"], True) | dict.fromkeys(
    ["0", "0.0", "false", "no", "n", ""], False
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*%?")
_NUMBER = {
    decimal: re.compile(
        rf"(?P<sign>[-+−]?)(?=[{decimal}]?\d)(?P<whole>[1-9]\d{{0,2}}(?:[{group}\s']\d{{3}})+|\d*)"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?:[eE](?P<power>[-+]?\d+))?\s*(?P<percent>%?)"
    )
    for decimal, group in (".,", ",.")
}


def is_number(cell: Any) -> bool:
    return any(_number(cell, decimal) is not None for decimal in _NUMBER)


def is_flag(cell: Any) -> bool:
    return str(cell).casefold() in _FLAGS


def numbers(sheet: Sheet, decimal: str | None) -> Floats:
    """Every cell as a number, NaN where it is empty. 91% is 0.91, as in a spreadsheet."""
    if decimal not in (None, *_NUMBER):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    mark = decimal or _decimal_mark(sheet)
    values = np.full(sheet.cells.shape, np.nan)
    for (row, column), cell in np.ndenumerate(sheet.cells):
        if cell != "":
            if (value := _number(cell, mark)) is None:
                advice = (
                    f"The decimal mark here is {mark!r}: use one mark throughout, and name it as in decimal=','"
                    if is_number(cell)
                    else "Write a plain number, or leave the cell empty"
                )
                raise sheet.error(row, f"{cell!r} under {sheet.header[column]!r} is not a number. {advice}")
            values[row, column] = value
    return values


def flags(sheet: Sheet) -> Bools:
    values = np.zeros(sheet.cells.shape, dtype=bool)
    for (row, column), cell in np.ndenumerate(sheet.cells):
        if not is_flag(cell):
            raise sheet.error(
                row,
                f"{cell!r} under {sheet.header[column]!r} is none of 1, 0, yes, no, true, false, x or empty",
            )
        values[row, column] = _FLAGS[str(cell).casefold()]
    return values


def _number(cell: Any, decimal: str) -> float | None:
    if isinstance(cell, str) and cell.replace(decimal, "", 1).isdecimal():  # the usual case, kept quick
        value = float(cell.replace(",", "."))
    elif isinstance(cell, float | Real):
        value = float(cell)
    elif parts := _NUMBER[decimal].fullmatch(str(cell)):
        sign, whole, fraction, power, percent = parts.groups("")
        digits = whole if whole.isdigit() else re.sub(r"\D", "", whole)
        value = float(f"{sign.replace('−', '-')}{digits}.{fraction}e{int(power or 0) - 2 * len(percent)}")
    else:
        return None
    return value if math.isfinite(value) else None


def _decimal_mark(sheet: Sheet) -> str:
    """The mark of the first number that can be read in only one way. All others must then agree."""
    usual = "," if sheet.sep == ";" else "."
    doubtful = None
    for (row, _), cell in np.ndenumerate(sheet.cells):
        if isinstance(cell, str) and ("." in cell or "," in cell) and is_number(cell):
            if not _THOUSANDS_OR_DECIMALS.fullmatch(cell):
                return next(mark for mark in _NUMBER if _number(cell, mark) is not None)
            if usual not in cell:
                doubtful = doubtful or (row, cell)
    if doubtful:
        row, cell = doubtful
        raise sheet.error(
            row,
            f"{cell!r} could hold decimals or thousands. Name the decimal mark: decimal=',' or decimal='.'",
        )
    return usual
