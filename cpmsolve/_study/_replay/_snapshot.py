"""The learner's state after one event. It is a cache, so one that is unsound or of another version is passed over."""

from __future__ import annotations

import zlib
from typing import Any

from ..._state import STATE_VERSION
from ...oracles._toolkit import Labels
from .._storage._codec import Codec
from .._storage._log import Log


def save_snapshot(log: Log, labels: Labels, state: Any) -> int:
    """Gives its size. All of it lies in one binary column, which no damage can make unreadable."""
    arrays, event = bytearray(), log.head["number"]
    text = Codec(labels, arrays).dumps(state)
    arrays += b"\0" + text.encode()
    row = {"event": event, "code": str(STATE_VERSION), "checksum": _checksum(event, arrays), "state": ""}
    log.tables.replace_snapshot(row | {"arrays": arrays})
    return len(arrays)


def load_snapshot(log: Log, labels: Labels, after: int) -> tuple[int, Any, int] | None:
    """Its event, its state and its size, if it is later than `after`."""
    row = log.tables.snapshot(after)
    if row is None or row["code"] != str(STATE_VERSION) or not isinstance(arrays := row["arrays"], bytes):
        return None
    if row["checksum"] != _checksum(row["event"], arrays):
        return None
    return row["event"], Codec(labels, arrays).loads(arrays[arrays.rindex(0) + 1 :].decode()), len(arrays)


def _checksum(event: int, arrays: bytes | bytearray) -> int:
    return zlib.crc32(arrays, zlib.crc32(str(event).encode()))
