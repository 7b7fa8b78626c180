"""The clock of a long search: its progress bar and its time limit."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..oracles import TimeLimit
from ..oracles._toolkit import as_flag, as_time_limit

_DELAY = 2.0  # seconds before a bar appears unasked


class Stopwatch:
    """The time since it was made, against a limit."""

    def __init__(self, time_limit: float | None = None, progress: bool | None = None) -> None:
        self._limit = as_time_limit(time_limit) or math.inf
        self._progress = None if progress is None else as_flag(progress, "progress")
        self._start = time.monotonic()

    def seconds_left(self) -> float | None:
        """The seconds that are left, or None if there is no limit. Raises `TimeLimit` if none are."""
        left = self._limit - self._elapsed
        if left <= 0:
            raise TimeLimit(
                f"no observer set was found within time_limit={self._limit:g} s: "
                "raise it, or use Learner, which needs no observer set"
            )
        return None if left == math.inf else left

    @contextmanager
    def stage(self, name: str, total: int) -> Iterator[Callable[[int], object]]:
        """Gives a function that takes how much more is done."""
        from tqdm import tqdm

        hidden = None if self._progress is None else not self._progress  # None leaves it to a terminal
        delay = 0 if self._progress else max(_DELAY - self._elapsed, 0)
        with tqdm(desc=name, total=total, disable=hidden, delay=delay, leave=False, miniters=0) as bar:
            yield bar.update

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._start
