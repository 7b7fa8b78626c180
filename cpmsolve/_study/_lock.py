"""The lock of the threads that share an open study."""

from __future__ import annotations

import threading


class FairLock:
    """A reentrant lock that a busy thread cannot take again and again while another waits."""

    def __init__(self) -> None:
        self._lock, self._turnstile = threading.RLock(), threading.Lock()
        self._own = threading.local()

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
        """After a fork, which they have not outlived."""
        self._turnstile = threading.Lock()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()
