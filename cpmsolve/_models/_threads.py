"""Keep BLAS on one thread: on matrices this small, more are far slower, and change the rounding."""

from __future__ import annotations

import os
from functools import cache
from threading import Lock, local
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import LibController


@cache
def _libraries() -> list[LibController]:
    import scipy.linalg  # noqa: F401  (it brings its own BLAS, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _is_per_thread(library: LibController) -> bool:
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


def _set(library: LibController, count: int) -> None:
    """threadpoolctl ignores all but the first thread to limit OpenBLAS, until it is told to forget that one."""
    forget = getattr(library, "clear_controlling_thread", lambda force: None)
    forget(force=True)
    library.set_num_threads(count)
    forget(force=True)


class _Limit:
    """The first to enter sets it, and the last to leave lifts it."""

    per_thread = False

    def __init__(self) -> None:
        self._inside = 0
        self._limited: list[tuple[LibController, int]] = []

    def enter(self) -> None:
        if not self._inside:
            libraries = (each for each in _libraries() if _is_per_thread(each) == self.per_thread)
            self._limited = [(each, count) for each in libraries if (count := each.get_num_threads()) != 1]
            for library, _ in self._limited:
                _set(library, 1)
        self._inside += 1

    def leave(self) -> None:
        self._inside -= 1
        if not self._inside:
            for library, count in self._limited:
                _set(library, count)


class _OwnLimit(_Limit, local):
    per_thread = True


class _OneThread:
    """Some libraries have one limit for the process, and others one for each thread.

    The lock guards only the count of those inside: no learner waits for another's work.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._shared, self._own = Lock(), _Limit(), _OwnLimit()

    def __enter__(self) -> None:
        with self._lock:
            self._shared.enter()
        self._own.enter()

    def __exit__(self, *_: object) -> None:
        self._own.leave()
        with self._lock:
            self._shared.leave()


one_thread = _OneThread()
if hasattr(os, "register_at_fork"):  # a forked child lacks the threads that were inside
    os.register_at_fork(after_in_child=one_thread.reset)
