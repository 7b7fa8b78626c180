"""The lock of the threads that share an open study."""

from __future__ import annotations

# These two take locks before a fork, which a call that the fork waits for may need. Hooks that are registered
# later run first, so they are imported here.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import threading
from collections.abc import Callable
from weakref import WeakSet

_FORK_WAIT = 60  # seconds that a fork waits for another thread's call


class FairLock:
    """A reentrant lock that a busy thread cannot take again and again while another waits.

    A fork takes it too, so that the child does not inherit it from a thread that the child lacks.

    Args:
        before_fork: Called with the lock held, just before the process forks.
    """

    def __init__(self, before_fork: Callable[[], None]) -> None:
        self.before_fork = before_fork
        self._lock, self._turnstile = threading.RLock(), threading.Lock()
        self._own = threading.local()
        with _registry_lock:
            _registry.add(self)

    def acquire(self, timeout: float = -1) -> bool:
        depth = getattr(self._own, "depth", 0)
        if depth:
            acquired = self._lock.acquire()
        else:
            with self._turnstile:  # whoever waits for the lock holds this, and so comes next
                acquired = self._lock.acquire(timeout=timeout)
        self._own.depth = depth + acquired
        return acquired

    def release(self) -> None:
        self._own.depth -= 1
        self._lock.release()

    def forget_waiters(self) -> None:
        """Free the turnstile in a forked child, where the threads that waited at it do not exist."""
        self._turnstile = threading.Lock()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()


_registry: WeakSet[FairLock] = WeakSet()
_registry_lock = threading.RLock()
_held: list[FairLock] = []


def _before_fork() -> None:
    _registry_lock.acquire()
    _held[:] = [lock for lock in _registry if lock.acquire(_FORK_WAIT)]
    for lock in _held:
        lock.before_fork()


def _after_fork() -> None:
    while _held:
        _held.pop().release()
    _registry_lock.release()


def _after_fork_in_child() -> None:
    for lock in _held:
        lock.forget_waiters()
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
