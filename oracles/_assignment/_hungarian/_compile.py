"""How the inner loops are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

_Function = TypeVar("_Function", bound=Callable[..., Any])

SLICE = 5_000_000
"""The arcs that a kernel looks at before it returns to Python, which can then act on Ctrl-C."""

# Kernels allocate nothing, so they need no reference counts, which would cost more than their arithmetic.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def kernel(function: _Function) -> _Function:
    """A loop that Python calls."""
    # numba names its cache after the function, and would miss a change to a helper in another file.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return cast(_Function, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:  # there is no writable folder for the cache
        return cast(_Function, numba.njit(function, nogil=True, **_OPTIONS))


def helper(function: _Function) -> _Function:
    """A function that only compiled code calls."""
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *flags]
        )

    return numba.void(array, numba.intp), emit


prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
"""Start loading `array[index]` from memory. An index out of range does no harm."""


def inlined(function: _Function) -> _Function:
    """A helper so short that passing it its arrays would take longer than running it."""
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS))
