"""Ctrl-C during a solve."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

_Result = TypeVar("_Result")


def interruptibly(solve: Callable[[], _Result], stop: Callable[[], None]) -> _Result:
    """Python handles signals only between instructions of its main thread, so the caller only waits.

    A new thread for each solve matters to HiGHS too. It keeps a pool of workers for each thread that calls
    it, whose size is fixed by the first call, and for which a forked child would wait for ever.
    """
    result: Future[_Result] = Future()

    def work() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(solve())
            except Exception as error:
                result.set_exception(error)

    try:
        threading.Thread(target=work).start()  # a pool's threads would not survive a fork
        while not result.done():
            wait([result], timeout=0.1)  # on Windows, no signal ends a wait
    finally:
        while not result.cancel() and not result.done():
            stop()  # again and again, as a solver that is still starting may miss it
            wait([result], timeout=0.01)
    return result.result()
