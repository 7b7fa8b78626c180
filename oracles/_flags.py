"""Yes-or-no arguments."""

import numpy as np


def as_flag(value: object, name: str) -> bool:
    """Nothing but a boolean will do: `maximize="min"` is true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)
