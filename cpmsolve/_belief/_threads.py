"""Keep BLAS on one thread: on matrices this small, more are far slower, and change the rounding."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock
from typing import Any

_turn = RLock()  # the limit is the whole process's, so overlapping uses would restore each other's


def _new_turn() -> None:
    """A forked child lacks the thread that may have held the lock."""
    global _turn
    _turn = RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_turn)


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (it brings its own BLAS, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_thread() -> Iterator[None]:
    # threadpoolctl's own context manager costs a tenth of a step.
    with _turn:
        limited = [(library, count) for library in _libraries() if (count := library.get_num_threads()) != 1]
        for library, _ in limited:
            library.set_num_threads(1)
        try:
            yield
        finally:
            for library, count in limited:
                library.set_num_threads(count)
