"""When to load the compiled code: once doing without it has cost about as much as loading would."""

import os
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..._errors import SolverError

_Result = TypeVar("_Result")
_CACHED_SECONDS = 0.7  # to import numba and read its cache
_COMPILING_SECONDS = 25.0


class Loader:
    """The state of one process."""

    def __init__(self) -> None:
        self.loaded = self._failed = False
        self._spent, self._price = 0.0, 0.0  # the price is 0 until the cache has been looked for
        self._lock = threading.Lock()

    def ready(self, seconds: float = 0.0) -> bool:
        """Whether to use the compiled code for a job that would take about this long without it."""
        if self.loaded or self._failed or self._lock.locked():
            return self.loaded
        if self._spent + seconds < _CACHED_SECONDS:
            return False
        self._price = self._price or (_CACHED_SECONDS if _is_cached() else _COMPILING_SECONDS)
        return self._spent + seconds >= self._price and self.load()

    def metered(self, job: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run a job that the compiled code would speed up."""
        if self.loaded:
            return job(*arguments)
        before, start = self._spent, time.perf_counter()
        try:
            return job(*arguments)
        finally:
            self._spent = before + time.perf_counter() - start  # so a job inside another counts once

    def load(self) -> bool:
        """Load it now, and wait. False, after one warning, if numba cannot compile it."""
        if not self.loaded:
            with self._lock:
                if not self.loaded and not self._failed:
                    self.loaded, problem = _build()
                    self._failed = not self.loaded
                    if problem:
                        warnings.warn(problem, RuntimeWarning, stacklevel=2)
        return self.loaded

    def forked(self) -> None:
        """The thread that was loading is gone, and may hold numba's own lock for good."""
        if self._lock.locked():
            self._failed, self._lock = not self.loaded, threading.Lock()


def compile_ahead() -> Path:
    """Fill the cache, or repair it, and return its folder."""
    if not LOADER.load():
        raise SolverError("numba cannot compile the assignment solver")
    from ._build import cache_folder

    if (folder := cache_folder()) is None:
        raise OSError("no folder for the compiled code is writable: name one in NUMBA_CACHE_DIR")
    return folder


def _is_cached() -> bool:
    try:
        from ._build import cache_folder

        return cache_folder() is not None
    except Exception:  # loading will say what is wrong
        return False


def _build() -> tuple[bool, str]:
    """Whether the kernels are compiled, and what went wrong. A new numba can break them in any way."""
    problem = ""
    for tuned in True, False:
        try:
            from ._build import build

            build(tuned)
        except Exception as error:
            lacking = "its fastest code" if tuned else "compiled code"
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            problem = f"Assignment is slower without {lacking}, which numba failed to build ({cause})"
        else:
            return True, problem
    return False, problem


LOADER = Loader()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=LOADER.forked)
