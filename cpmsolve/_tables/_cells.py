"""What one cell says, however it is spelled."""

from __future__ import annotations

import math
import re
import unicodedata
from datetime import datetime
from functools import lru_cache
from numbers import Real
from typing import Any, TypeAlias

Cell: TypeAlias = Any
"""Stripped text, a workbook's fraction, or whatever a DataFrame holds. An empty one is ""."""

# The kinds of cell. A gap is written out, as in "n/a". A clock is a time of day or a duration.
EMPTY, GAP, NUMBER, CLOCK, FLAG, WORD = range(6)

FLAGS = dict.fromkeys(["true", "yes", "y", "x", "✓", "✔"], 1) | dict.fromkeys(["false", "no", "n"], 0)
_GAPS = {"", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "null", "none"}
ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
UNCOMPUTED = "is a formula that was never computed. Open the workbook in a spreadsheet, and save it"
_PLAIN = str.maketrans("−\u2013\uff0d\uff0e\uff0c", "---.,")
_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$|^[$€£¥] ?-(.+)$")
_NUMBER = {
    decimal: re.compile(
        rf"([-+]?)[$€£¥]? ?(?=[{decimal}]?\d)([1-9]\d{{0,2}}(?:[{group}\s']\d{{3}})+|\d*)"
        rf"(?:[{decimal}](\d*))?(?:[eE]([-+]?\d+))?\s*(?:(%)|[$€£¥])?"
    )
    for decimal, group in (".,", ",.")
}
_FRACTION = re.compile(r"(\d+) ?(?:/|of|out of) ?(\d+)")
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d")
_UNIT = re.compile(r"[%$€£¥]")

# A spreadsheet runs a cell that starts with one of these signs. It may split a line at a semicolon or a tab,
# whatever the file's own separator, so a cell may start after those too. An apostrophe there keeps it text.
CELL_START = r"(?:^|(?<=[;\r\n])|(?<=\S\t))"
FORMULA = r"""(?=['"\s]*[-=+@])"""
_GUARD = re.compile(f"{CELL_START}'{FORMULA}")


class Percent(float):
    """A workbook's number that is shown as a percentage."""


class Uncomputed(str):
    """A workbook's formula that has no saved result."""


def cleaned(text: str) -> str:
    """A file's text, less its padding and the apostrophes that guard formulas."""
    text = text.strip() if text.isascii() else as_text(text).strip("\u200b\ufeff").strip()
    return _GUARD.sub("", text) if "'" in text else text


def as_text(cell: Cell) -> str:
    """A cell as a file would spell it. Studies know imported records again by this text, so it must not change."""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def folded(cell: Cell) -> str:
    """What the spellings of a name share: no letter case, doubled space, final period or ".0"."""
    return _folded(cell if type(cell) is str else as_text(cell))


@lru_cache(2**14)
def _folded(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if "." not in text:
        return text
    return re.sub(r"^(\d+)\.0+$", r"\1", text).rstrip(".") or text


def is_gap(cell: Cell) -> bool:
    return isinstance(cell, str) and folded(cell) in _GAPS


def is_number(cell: Cell) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    if isinstance(cell, str) and cell[:1].isalpha():  # most names need no further look
        return False
    return as_number(cell, ".") is not None or as_number(cell, ",") is not None


def kind_of(cell: Cell) -> int:
    if isinstance(cell, str) and not cell:
        return EMPTY
    if isinstance(cell, str) and _DATE.match(cell):  # in a log each is new, so this is kept quick
        return WORD
    if not (isinstance(cell, str) and cell[0].isalpha()):  # most names need no further look
        if is_number(cell) or as_fraction(cell) or isinstance(cell, Uncomputed):
            return NUMBER
        if as_seconds(cell) is not None:
            return CLOCK
    text = folded(cell)
    if text in _GAPS:
        return GAP
    return FLAG if text in FLAGS else WORD


def as_number(cell: Cell, decimal: str) -> float | None:
    """A cell's number, or None. 91% is 0.91 and (5) is -5, as in a spreadsheet."""
    if isinstance(cell, str) and cell.replace(decimal, "", 1).isdecimal():  # the usual case, kept quick
        value = float(cell.replace(",", "."))
    elif isinstance(cell, float | Real):
        value = float(cell)
    elif parts := _NUMBER[decimal].fullmatch(_NEGATIVE.sub(r"-\1\2\3", str(cell).translate(_PLAIN))):
        sign, whole, fraction, power, percent = parts.groups("")
        digits = re.sub(r"\D", "", whole)
        value = float(f"{sign}{digits}.{fraction}e{int(power or 0) - 2 * len(percent)}")
    else:
        return None
    return value if math.isfinite(value) else None


def as_fraction(cell: Cell) -> tuple[int, int] | None:
    """The two numbers of "41/50" or "41 of 50"."""
    parts = _FRACTION.fullmatch(cell) if isinstance(cell, str) else None
    return (int(parts[1]), int(parts[2])) if parts else None


def as_seconds(cell: Cell) -> float | None:
    """The seconds of a duration, which is h:mm:ss or m:ss. None for any other cell."""
    if not (parts := _CLOCK.fullmatch(str(cell))):
        return None
    days, hours, minutes, seconds = map(float, parts.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def as_value(cell: Cell, decimal: str) -> float | None:
    """The value of a number, a fraction or a duration, or None. "0/0" is NaN, as nothing was scored."""
    if (number := as_number(cell, decimal)) is not None:
        return number
    if (fraction := as_fraction(cell)) is None:
        return as_seconds(cell)
    if fraction[1] == 0:
        return math.nan if fraction[0] == 0 else None
    return fraction[0] / fraction[1]


def unit_of(cell: Cell) -> str:
    """The sign of a percentage or a currency, or the form of a duration. A bare number has ""."""
    if isinstance(cell, Percent):
        return "%"
    if isinstance(cell, float):
        return ""
    if ":" in (text := str(cell)):
        return "h:mm:ss" if text.count(":") == 2 else "m:ss"
    return sign[0] if (sign := _UNIT.search(text)) else ""
