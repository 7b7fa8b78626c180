"""The keys of asks."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime

import numpy as np

from ._codec import dumps


def key_text(key: object) -> str:
    """A key as it is stored and looked up."""
    try:
        return dumps(standard(key))
    except TypeError as error:
        raise TypeError(f"key: {error}") from None


def standard(key: object) -> object:
    """One form for keys that are equal, as they are compared as text. It is part of the file format."""
    match key:
        case tuple() | list():
            return tuple(map(standard, key))
        case frozenset():
            return frozenset(map(standard, key))
        case Mapping():
            pairs = [(standard(name), standard(value)) for name, value in key.items()]
            return dict(sorted(pairs, key=dumps))
        case float() | np.floating() | datetime() | np.datetime64() if key != key:
            raise ValueError(f"key holds the missing value {key!r}, which names no decision")
        case float() | np.floating() if float(key).is_integer():
            return int(key)
        case datetime() if key.tzinfo:
            return key.astimezone(UTC)
        case np.datetime64():
            return (key if np.can_cast(key.dtype, "M8[us]") else key.astype("M8[us]")).item()
    return key
