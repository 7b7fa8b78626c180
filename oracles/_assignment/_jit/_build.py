"""Compiles the kernels with numba, or reads them from its cache."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, get_type_hints

import numba

from ..._arrays import Bools, Floats, Ints
from ._marks import HELPERS, KERNELS, FixedFloats, FixedInts, Int32s

# Kernels allocate nothing, so they need no reference counts, which would cost more than their arithmetic.
PRIVATE_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
_TYPES = {
    bool: numba.boolean,
    int: numba.intp,
    float: numba.float64,
    Bools: numba.boolean[::1],
    Int32s: numba.int32[::1],
    Ints: numba.intp[::1],
    Floats: numba.float64[::1],
    FixedInts: numba.types.Array(numba.intp, 1, "C", readonly=True),
    FixedFloats: numba.types.Array(numba.float64, 1, "C", readonly=True),
}


def build(tuned: bool) -> None:
    """Compile every kernel, or none. Unless `tuned`, use only what numba documents."""
    compiler = _Compiler(tuned)
    compiled = [compiler.kernel(kernel.source) for kernel in KERNELS]
    for kernel, run in zip(KERNELS, compiled, strict=True):
        kernel.run = run
    with suppress(OSError):
        if receipt := _receipt():
            receipt.touch()


def cache_folder() -> Path | None:
    """The folder of the cache, if it holds these kernels for this machine."""
    receipt = _receipt()
    return receipt.parent if receipt and receipt.exists() else None


def _receipt() -> Path | None:
    """A file that says that the cache is complete, so that nobody has to start compiling to find out."""
    from llvmlite import binding

    try:
        folder = numba.njit(KERNELS[0].source, cache=True).stats.cache_path
    except RuntimeError:  # there is no writable folder for the cache
        return None
    sources = sorted({Path(kernel.source.__code__.co_filename) for kernel in KERNELS})
    processor = numba.config.CPU_NAME or binding.get_host_cpu_name()
    stamps = [_checksum(path.parent) for path in sources]
    key = repr((stamps, numba.__version__, sys.version_info[:2], processor))
    return Path(folder) / f"complete_{zlib.crc32(key.encode()):08x}"


class _Compiler:
    def __init__(self, tuned: bool) -> None:
        self._tuned, self._helpers = tuned, {}
        self._options: dict[str, Any] = {"error_model": "numpy"}
        if tuned:
            from ._simd import INTRINSICS

            self._helpers.update(INTRINSICS)
            self._options.update(PRIVATE_OPTIONS)

    def kernel(self, source: Callable[..., Any]) -> Any:
        function = self._linked(source)
        # numba names its cache after the function, and would miss a change to a helper in another file.
        function.__qualname__ += f"_{_checksum(Path(source.__code__.co_filename).parent):08x}_{self._tuned:d}"
        try:
            compiled = numba.njit(function, nogil=True, cache=True, **self._options)
        except RuntimeError:  # there is no writable folder for the cache
            compiled = numba.njit(function, nogil=True, **self._options)
        signature = tuple(_argument_types(source))
        with suppress(OSError):  # it is compiled before the cache is written
            compiled.compile(signature)
        compiled.get_overload(signature)
        return compiled

    def _linked(self, source: Callable[..., Any]) -> FunctionType:
        """A copy that calls compiled helpers. The original stays as it is, for Python to run."""
        names = dict(source.__globals__)
        for name in source.__code__.co_names:
            if isinstance(called := names.get(name), FunctionType) and called in HELPERS:
                names[name] = self._helper(called)
        return FunctionType(source.__code__, names)

    def _helper(self, source: Callable[..., Any]) -> Any:
        if source not in self._helpers:
            private = {"no_cpython_wrapper": True, "forceinline": HELPERS[source]} if self._tuned else {}
            self._helpers[source] = numba.njit(self._linked(source), **self._options, **private)
        return self._helpers[source]


def _argument_types(annotated: Any) -> list[Any]:
    hints = get_type_hints(annotated, include_extras=True)
    return [
        _TYPES.get(hint) or numba.types.BaseTuple.from_types(_argument_types(hint), hint)
        for name, hint in hints.items()
        if name != "return"
    ]


@cache
def _checksum(folder: Path) -> int:
    """Of the sources that the kernels in a folder are made from."""
    functions = [*HELPERS, *(kernel.source for kernel in KERNELS)]
    marked = {Path(function.__code__.co_filename) for function in functions}
    shared = {path for path in Path(__file__).parent.glob("*.py") if path.name != "_loading.py"}
    paths = shared | {path for path in marked if path.parent == folder}
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(paths)))
