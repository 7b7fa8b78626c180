"""Plain text for a terminal."""

import math
import sys
import unicodedata
from collections.abc import Sequence
from typing import Any

_BAR_WIDTH = 30


def printable(value: Any) -> str:
    """On one line, and with no control codes: names come from files."""
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in str(value))


def table(rows: Sequence[Sequence[Any]], align: str) -> list[str]:
    """Indented lines, with a column for each "<" or ">" of `align`."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, side: str, width: int) -> str:
        space = " " * (width - _width(cell))
        return cell + space if side == "<" else space + cell

    return [("  " + "  ".join(map(pad, row, align, widths))).rstrip() for row in cells]


def bar(share: float) -> str:
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return "#" * round(share * _BAR_WIDTH)
    whole, eighths = divmod(math.ceil(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths]


def decimals(size: float, digits: int) -> str:
    """The format that shows a number of this size to so many digits, for a column of them to share."""
    if 0 < size < 1e-6 or size > 1e15:
        return f".{digits}g"
    return f",.{max(digits - math.ceil(math.log10(size or 1)), 0)}f"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF")
        for letter in text
    )
