"""What one cell says, however it is spelled."""

from __future__ import annotations

import math
import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from numbers import Real
from typing import Any

_GAPS = {"", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "null", "none"}
FLAGS = dict.fromkeys(["1", "true", "yes", "y", "x", "✓"], 1) | dict.fromkeys(["0", "false", "no", "n"], 0)
_SUMMARY = re.compile(
    r"\b((sub)?total[se]?|summe|sum|gesamt|average|avg|mean|median|overall)\b"
    r"|^(all|(min|max)(imum)?|count|std(\W*dev)?):?$"
)
_PLAIN = str.maketrans("−\u2013\uff0d\uff0e\uff0c", "---.,")
_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$")
_NUMBER = {
    decimal: re.compile(
        rf"([-+]?)[$€£¥]? ?(?=[{decimal}]?\d)([1-9]\d{{0,2}}(?:[{group}\s']\d{{3}})+|\d*)"
        rf"(?:[{decimal}](\d*))?(?:[eE]([-+]?\d+))?\s*(?:(%)|[$€£¥])?"
    )
    for decimal, group in (".,", ",.")
}
_DATE = re.compile(r"(?i)\d+([-/.])\d\d?\1\d\d?|\d\w*\W*[a-z]{3,}\W+\d\d+(?![\d:])|[a-z]{3}\W+\d\w*\W+\d{4}")


def as_text(cell: Any) -> str:
    """As a file would have it. Studies know imported records again by this text, so it must not change."""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def folded(cell: Any) -> str:
    """What the spellings of a name share: no letter case, doubled space, final period or ".0"."""
    text = " ".join(unicodedata.normalize("NFKC", as_text(cell)).casefold().split())
    return re.sub(r"^(\d+)\.0+$", r"\1", text).rstrip(".") or text


def is_gap(cell: Any) -> bool:
    return isinstance(cell, str) and folded(cell) in _GAPS


def as_number(cell: Any, decimal: str) -> float | None:
    """91% is 0.91 and (5) is -5, as in a spreadsheet."""
    if isinstance(cell, str) and cell.replace(decimal, "", 1).isdecimal():  # the usual case, kept quick
        value = float(cell.replace(",", "."))
    elif isinstance(cell, float | Real):
        value = float(cell)
    elif parts := _NUMBER[decimal].fullmatch(_NEGATIVE.sub(r"-\1\2", str(cell).translate(_PLAIN))):
        sign, whole, fraction, power, percent = parts.groups("")
        digits = re.sub(r"\D", "", whole)
        value = float(f"{sign}{digits}.{fraction}e{int(power or 0) - 2 * len(percent)}")
    else:
        return None
    return value if math.isfinite(value) else None


def is_number(cell: Any) -> bool:
    return as_number(cell, ".") is not None or as_number(cell, ",") is not None


def is_flag(cell: Any) -> bool:
    return folded(cell) in FLAGS


def is_summary(cell: Any) -> bool:
    return bool(_SUMMARY.search(folded(cell)))


def as_time(text: str, dayfirst: bool) -> datetime | None:
    """A whole date, with or without a time of day. `dayfirst` settles only such as 01/02/2026."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        return parse(text, dayfirst=dayfirst and not text[:4].isdigit()) if _DATE.search(text) else None
    return None
