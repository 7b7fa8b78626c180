"""Keep BLAS on one thread: on matrices this small, more are far slower, and change the rounding."""

from __future__ import annotations

import os
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import LibController


@cache
def _libraries() -> list[LibController]:
    import scipy.linalg  # noqa: F401  (it brings its own BLAS, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


class _OneThread:
    """The limit is the whole process's, so the first to enter sets it and the last to leave lifts it.

    The lock guards only that count: no learner waits for another's work.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._inside = Lock(), 0
        self._limited: list[tuple[LibController, int]] = []

    def __enter__(self) -> None:
        libraries = _libraries()
        with self._lock:
            if not self._inside:
                self._limited = [
                    (each, count) for each in libraries if (count := each.get_num_threads()) != 1
                ]
                for library, _ in self._limited:
                    library.set_num_threads(1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                for library, count in self._limited:
                    library.set_num_threads(count)


one_thread = _OneThread()
if hasattr(os, "register_at_fork"):  # a forked child lacks the threads that were inside
    os.register_at_fork(after_in_child=one_thread.reset)
