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
from ._cache import Folder, complete_cache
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
    compiled = [compiler.dispatcher(kernel.source) for kernel in KERNELS]
    folders = compiler.folders(compiled)
    for folder in folders:
        if not folder.is_complete():  # reading damaged code could crash the process
            folder.empty()
    for kernel, dispatcher in zip(KERNELS, compiled, strict=True):
        signature = tuple(_argument_types(kernel.source))
        with suppress(OSError):  # it is compiled before the cache is written
            dispatcher.compile(signature)
        dispatcher.get_overload(signature)
    for kernel, dispatcher in zip(KERNELS, compiled, strict=True):
        kernel.run = dispatcher
    for folder in folders:
        folder.sign()


def cache_folder() -> Path | None:
    """The folder of the cache, if it holds these kernels for this machine."""
    one_of_each_folder = {Path(it.source.__code__.co_filename).parent: it.source for it in KERNELS}.values()
    for tuned in True, False:
        with suppress(Exception):  # loading will say what is wrong
            compiler = _Compiler(tuned)
            folders = compiler.folders([compiler.dispatcher(source) for source in one_of_each_folder])
            if folders and all(folder.is_complete() for folder in folders):
                return folders[0].path
    return None


class _Compiler:
    def __init__(self, tuned: bool) -> None:
        self._tuned, self._helpers, self._tag = tuned, {}, _tag(tuned)
        self._is_complete = cache(lambda path: Folder(path, self._tag).is_complete())
        self._options: dict[str, Any] = {"error_model": "numpy"}
        if tuned:
            from ._simd import INTRINSICS

            self._helpers.update(INTRINSICS)
            self._options.update(PRIVATE_OPTIONS)

    def dispatcher(self, source: Callable[..., Any]) -> Any:
        """It has not been compiled yet."""
        function = self._linked(source)
        function.__qualname__ += f"_{self._tag}"  # numba names its cache after the function
        dispatcher = numba.njit(function, nogil=True, **self._options)
        if self._tuned and (complete := complete_cache(function, self._is_complete)) is not None:
            dispatcher._cache = complete
            return dispatcher
        with suppress(RuntimeError):  # there is no writable folder for the cache
            return numba.njit(function, nogil=True, cache=True, **self._options)
        return dispatcher

    def folders(self, dispatchers: list[Any]) -> list[Folder]:
        paths = {dispatcher.stats.cache_path for dispatcher in dispatchers} - {None}
        return [Folder(path, self._tag) for path in sorted(paths)]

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


def _tag(tuned: bool) -> str:
    """Of all that the compiled code depends on. numba would miss a change to a helper in another file."""
    from llvmlite import binding

    functions = [*HELPERS, *(kernel.source for kernel in KERNELS)]
    paths = {Path(function.__code__.co_filename) for function in functions}
    paths |= {path for path in Path(__file__).parent.glob("*.py") if path.name != "_loading.py"}
    processor = numba.config.CPU_NAME or binding.get_host_cpu_name()
    build = repr((numba.__version__, sys.version_info[:2], processor, tuned)).encode()
    return f"{zlib.crc32(build + b''.join(path.read_bytes() for path in sorted(paths))):08x}"
