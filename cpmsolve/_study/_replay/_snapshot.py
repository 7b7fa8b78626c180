"""The learner's state after one event. It is a cache, so one that is unsound or of another version is passed over."""

from __future__ import annotations

import zlib
from collections import deque
from typing import NamedTuple, Self

import numpy as np

from ..._state import STATE_VERSION, State
from ...oracles._toolkit import Labels
from .._database import Row
from .._storage._codec import Codec
from .._storage._facts import Fact, Tell, Unasked

# Work is counted in events, and so many items in reports count as one more. A snapshot is due after one event for
# each so many of its bytes, within limits. Writing then costs each event about the same at any size, and an
# opening has a bounded amount to take in.
_ITEMS_PER_EVENT = 25
_BYTES_PER_EVENT = 10_000
LEAST_WORK, MOST_WORK = 64, 1000


class Snapshot(NamedTuple):
    """What a learner needs to go on, besides the log."""

    state: State
    times: dict[int, float]
    """Those of `Books`."""
    pending: list[int]
    """The ids of the asks that its ledger holds open."""

    def row(self, event: int, labels: Labels) -> Row:
        """All of it lies in one binary column, which no damage can make unreadable: arrays, a zero byte, and JSON."""
        content = bytearray()
        times = np.fromiter(self.times, np.int64), np.fromiter(self.times.values(), float)
        text = Codec(labels, content).dumps((self.state, times, self.pending))
        content += b"\0" + text.encode()
        checksum = _checksum(event, content)
        return {"event": event, "version": STATE_VERSION, "checksum": checksum, "content": content}

    @classmethod
    def read(cls, row: Row, labels: Labels) -> Self:
        content = row["content"]
        text = content[content.rindex(0) + 1 :].decode()
        state, (numbers, times), pending = Codec(labels, content).loads(text)
        return cls(state, dict(zip(numbers.tolist(), times.tolist(), strict=True)), pending)


def is_usable(row: Row) -> bool:
    if row["version"] != STATE_VERSION or not isinstance(row["content"], bytes):
        return False
    return bool(row["checksum"] == _checksum(row["event"], row["content"]))


class Unsaved:
    """The work that a learner has done since the newest snapshot, which another would have to do again."""

    def __init__(self) -> None:
        self._work: deque[tuple[int, int]] = deque(maxlen=MOST_WORK)  # with the event that it led up to
        self._size = 0  # of that snapshot, in bytes

    def add(self, event: int, work: int) -> None:
        self._work.append((event, work))

    def note_snapshot(self, event: int, size: int) -> None:
        self._size = size
        while self._work and self._work[0][0] <= event:
            self._work.popleft()

    def clear(self) -> None:
        self._work.clear()

    def is_due(self, share: float) -> bool:
        """Whether the work has reached this share of what makes a new snapshot worth its cost."""
        worth = min(max(self._size / _BYTES_PER_EVENT, LEAST_WORK), MOST_WORK)
        return sum(work for _, work in self._work) >= share * worth


def work_of(fact: Fact) -> int:
    items = 0
    if isinstance(fact, Tell):
        items = len(fact.numbers.rows.indices)
    elif isinstance(fact, Unasked):
        items = sum(len(run.rows.indices) for run in fact.runs)
    return 1 + items // _ITEMS_PER_EVENT


def _checksum(event: int, content: bytes | bytearray) -> int:
    return zlib.crc32(content, zlib.crc32(str(event).encode()))
