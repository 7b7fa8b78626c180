"""The immutable parts of a fitted model, and how they turn into plain values that a study can store."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, ClassVar


@dataclass(frozen=True, eq=False)
class Part:
    """A frozen dataclass of numbers, arrays, tuples and other parts. Learning makes new parts."""

    kinds: ClassVar[dict[str, type[Part]]] = {}

    def __init_subclass__(cls) -> None:
        Part.kinds[cls.__name__] = cls


def packed(value: Any) -> Any:
    """With a dict in place of each part."""
    if isinstance(value, Part):
        content = {field.name: packed(getattr(value, field.name)) for field in fields(value)}
        return content | {"part": type(value).__name__}
    if isinstance(value, tuple):
        return tuple(map(packed, value))
    return value


def unpacked(value: Any) -> Any:
    """The inverse of `packed`."""
    if isinstance(value, dict):
        content = {name: unpacked(each) for name, each in value.items() if name != "part"}
        return Part.kinds[value["part"]](**content)
    if isinstance(value, tuple):
        return tuple(map(unpacked, value))
    return value
