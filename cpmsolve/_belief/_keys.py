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
"""0 stands for no name."""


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


def numbered(keys: Keys) -> tuple[Ints, Ints]:
    """Where each distinct key first stands, and each key's number, in order of appearance.

    That order, unlike the keys' own, does not depend on how things are named.
    """
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = first.argsort()
    number = np.empty_like(order)
    number[order] = np.arange(len(order))
    return first[order], number[inverse]


class Index:
    """Looks keys up among some distinct ones."""

    def __init__(self, keys: Keys) -> None:
        self.order = keys.argsort(kind="stable")
        self.sorted = keys[self.order]

    def find(self, keys: Keys) -> Ints:
        """The position of each, or -1."""
        if not len(self.sorted):
            return np.full(len(keys), -1)
        at = np.minimum(self.sorted.searchsorted(keys), len(self.sorted) - 1)
        return np.where(self.sorted[at] == keys, self.order[at], -1)

    def extended(self, keys: Keys) -> Index:
        index = Index(keys)
        at = self.sorted.searchsorted(index.sorted)
        index.order = np.insert(self.order, at, index.order + len(self.order))
        index.sorted = np.insert(self.sorted, at, index.sorted)
        return index
