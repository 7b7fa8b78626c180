"""Marks for the functions that numba compiles. Marking one does not import numba."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._arrays import Floats, Ints, frozen

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

Int32s = NDArray[np.int32]
FixedFloats = Annotated[Floats, "read-only"]
FixedInts = Annotated[Ints, "read-only"]

SLICE = 5_000_000
"""The arcs that a kernel looks at before it returns to Python, which can then act on Ctrl-C."""
HUGE = 1e280
"""Sums of weights beyond this could overflow."""


class Kernel(Generic[_Arguments, _Result]):
    """A loop that Python calls, as `kernel.run(...)`. It is compiled once, for the types it is annotated with."""

    def __init__(self, function: Callable[_Arguments, _Result]) -> None:
        self.source = self.run = function
        KERNELS.append(self)


KERNELS: list[Kernel[..., Any]] = []
HELPERS: dict[Callable[..., Any], bool] = {}
"""Whether each is inlined."""


def helper(function: _Function) -> _Function:
    """A function that kernels call."""
    HELPERS[function] = False
    return function


def inlined(function: _Function) -> _Function:
    """A helper so short that passing it its arrays would take longer than running it."""
    HELPERS[function] = True
    return function


def fixed(array: NDArray[Any]) -> Any:
    """A contiguous, read-only view. numba would compile a kernel again for any other kind of array."""
    flags = array.flags
    return frozen(array.view() if flags.c_contiguous and flags.aligned else array.copy())
