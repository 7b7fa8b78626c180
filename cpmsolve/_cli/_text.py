"""Plain text for a terminal."""

import math
import sys
import unicodedata
from collections.abc import Sequence

from .._wording import name_of

_BAR_WIDTH = 30


def table(rows: Sequence[Sequence[object]], align: str) -> list[str]:
    """Indented lines, with a column for each "<" or ">" of `align`."""
    cells = [[name_of(cell) for cell in row] for row in rows]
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


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF")
        for letter in text
    )
