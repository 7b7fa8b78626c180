"""Numbers and names as the command line, the plots and the report show them."""

import math

_CONTROL_CODES = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def decimals(size: float, digits: int) -> str:
    """The format that shows a number of this size to so many digits, for a column of them to share."""
    if 0 < size < 1e-6 or size > 1e15:
        return f".{digits}g"
    return f",.{max(digits - math.ceil(math.log10(size or 1)), 0)}f"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name_of(label: object) -> str:
    """On one line, and with no control codes: names come from files."""
    text = " / ".join(map(str, label)) if isinstance(label, tuple) else str(label)
    return text.translate(_CONTROL_CODES)
