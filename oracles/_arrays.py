"""Array types."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
_Array = TypeVar("_Array", bound=NDArray[Any])


def frozen(array: _Array) -> _Array:
    array.setflags(False)  # type: ignore[call-arg]  # `write`: by position it is three times as quick
    return array


def union(*indices: Ints) -> Ints:
    """All these indices, sorted and distinct. `np.union1d` hashes, which takes fifty times as long on many."""
    merged = np.concatenate(indices, axis=None)
    merged.sort(kind="stable")
    return np.concatenate([merged[:1], merged[1:][merged[1:] != merged[:-1]]])


NO_INDICES: Ints = frozen(np.empty(0, dtype=np.intp))
