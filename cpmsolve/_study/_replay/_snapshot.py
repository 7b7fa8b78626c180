"""The learner's state after one event. It is a cache, so one that is unsound or of another version is passed over."""

from __future__ import annotations

import zlib
from typing import Any

from ..._state import STATE_VERSION
from ...oracles._toolkit import Labels
from .._database import Row
from .._storage._codec import Codec

# A snapshot is due after an event for each so many of its bytes, within these limits. Writing then costs each
# event about the same at any size, and an opening has a bounded number of events to take in.
_BYTES_PER_EVENT = 10_000
FEWEST_EVENTS, MOST_EVENTS = 64, 1000


def events_between_snapshots(size: int) -> int:
    return min(max(size // _BYTES_PER_EVENT, FEWEST_EVENTS), MOST_EVENTS)


def snapshot_row(event: int, labels: Labels, state: Any) -> Row:
    """All of it lies in one binary column, which no damage can make unreadable: arrays, a zero byte, and JSON."""
    content = bytearray()
    text = Codec(labels, content).dumps(state)
    content += b"\0" + text.encode()
    return {
        "event": event,
        "version": STATE_VERSION,
        "checksum": _checksum(event, content),
        "content": content,
    }


def is_usable(row: Row) -> bool:
    if row["version"] != STATE_VERSION or not isinstance(row["content"], bytes):
        return False
    return bool(row["checksum"] == _checksum(row["event"], row["content"]))


def state_in(row: Row, labels: Labels) -> Any:
    content = row["content"]
    return Codec(labels, content).loads(content[content.rindex(0) + 1 :].decode())


def _checksum(event: int, content: bytes | bytearray) -> int:
    return zlib.crc32(content, zlib.crc32(str(event).encode()))
