"""Names as 64-bit keys, which are the same in every game and process, and can be looked up as arrays."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..oracles._toolkit import Ints

Keys = NDArray[np.uint64]


def keys_of(names: Iterable[Any]) -> Keys:
    digests = (blake2b(_spelling(name).encode(errors="replace"), digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def distinct_keys_of(names: Iterable[Any]) -> Keys:
    """For names that all differ, though some objects may print alike."""
    keys = keys_of(names)
    if len(np.unique(keys)) == len(keys):
        return keys
    return paired(keys, np.arange(1, len(keys) + 1, dtype=np.uint64))


def _spelling(name: Any) -> str:
    """Names that are equal are spelt alike."""
    if isinstance(name, tuple):
        return f"({','.join(map(_spelling, name))})"
    if isinstance(name, frozenset):
        return f"{{{','.join(sorted(map(_spelling, name)))}}}"
    if isinstance(name, np.datetime64):
        name = name.astype("datetime64[us]")
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, datetime) and name.tzinfo:
        return name.astimezone(UTC).isoformat()
    if isinstance(name, datetime):
        return name.isoformat()
    return repr(int(name) if isinstance(name, float) and name.is_integer() else name)


def paired(first: Keys, second: Keys) -> Keys:
    """A key for each ordered pair of keys."""
    mixed = first * np.uint64(0x9E3779B97F4A7C15)
    keys: Keys = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) + second
    return keys


def find(names: Keys, among: Keys) -> Ints:
    """The position of each name among others, or -1. Both are sorted and distinct."""
    if len(names) > len(among):  # it is quicker to look the few up in the many
        found, places = np.full(len(names), -1), find(among, names)
        found[places[places >= 0]] = np.flatnonzero(places >= 0)
        return found
    places = among.searchsorted(names).clip(max=len(among) - 1)
    return np.where(among[places] == names, places, -1)
