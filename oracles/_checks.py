"""The checks that turn users' arguments into plain values, with errors that name the argument."""

import operator
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real

import numpy as np

from ._arrays import Floats


def as_floats(values: object, name: str) -> Floats:
    """Real numbers of any shape, by position, not copied if they already are a float array."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        listed = isinstance(values, Sequence | np.ndarray)
        cause = f": {error}" if listed else f" in order, not a {type(values).__name__} ({error})"
        raise ValueError(f"{name} must be an array of numbers{cause}") from None
    if array.dtype != np.float64:
        raise TypeError(f"{name} must hold real numbers, not {array.dtype.type.__name__.rstrip('_')} values")
    # numpy drops a mask in silence, also that of each row in a list.
    parts = values if array.ndim > 1 and isinstance(values, list | tuple) else [values]
    if any(isinstance(part, np.ndarray) and np.ma.is_masked(part) for part in parts):
        raise ValueError(f"{name} has masked entries, but needs a number for each")
    return array


def as_count(value: object, name: str, *, least: int = 1) -> int:
    """A whole number; 1e6 will do."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if (count := operator.index(value)) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return count


def as_number(value: object, name: str, *, zero: bool = False) -> float:
    """A finite number above zero, or from zero up."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not 0 <= number < np.inf or (number == 0 and not zero):
        raise ValueError(f"{name} must be finite and {'at least' if zero else 'above'} 0, not {value}")
    return number


def as_time_limit(value: float | None) -> float | None:
    """Seconds, or None for no limit, which infinity means too."""
    return None if value is None or np.array_equal(value, np.inf) else as_number(value, "time_limit")


def as_flag(value: object, name: str) -> bool:
    """Nothing but a boolean will do: `maximize="min"` is true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def listing(values: Iterable[object], total: int, *, most: int = 8) -> str:
    """The first few of `total` values, for a message."""
    shown = ", ".join(repr(value) for value in islice(values, most))
    return shown if total <= most else f"{shown} and {total - most:,} more"
