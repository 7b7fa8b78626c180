"""Large values that many steps share, such as a network, stored once under a digest of their text."""

from __future__ import annotations

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..._problem import Outcomes
from ...oracles._toolkit import Labels, edge_kind
from .._database import Row
from ._codec import Codec, Plain, as_json, dumps, outcomes_fields

if TYPE_CHECKING:
    from .._database._tables import Tables

_SMALL = 200  # characters; a shorter value stays inside the one that holds it
_REMEMBERED = 32  # values: more than one game has

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class _Split(NamedTuple):
    value: object  # kept alive, so that no other has its id
    text: str
    parts: dict[str, str]
    """Those that the text refers to, at any depth."""


class Parts:
    """The last few values are remembered both ways, so a network is neither written out nor parsed at each step."""

    def __init__(self) -> None:
        self._written: OrderedDict[int, _Split] = OrderedDict()
        self._read: OrderedDict[str, Plain] = OrderedDict()

    def digest(self, value: object) -> str:
        return _digest(self._split(value).text)

    def put(self, tables: Tables, *values: object) -> list[str]:
        """Store these values, which must never change afterwards, and return their digests."""
        splits = [self._split(value) for value in values]
        digests = [_digest(split.text) for split in splits]
        parts = {digest: split.text for digest, split in zip(digests, splits, strict=True)}
        for split in splits:
            parts |= split.parts
        new = parts.keys() - tables.among("parts", parts).keys()
        tables.insert("parts", [{"digest": digest, "content": parts[digest]} for digest in sorted(new)])
        for digest, value in zip(digests, values, strict=True):
            _keep(self._read, digest, value)  # a learner then meets the very outcomes that it was asked about
        return digests

    def get(self, row_of: Callable[[str, str], Row], digest: str) -> Plain:
        """The value with this digest. It is shared: never write to it."""

        def read() -> Plain:
            return Codec(part=lambda inner: self.get(row_of, inner)).loads(row_of("parts", digest)["content"])

        return _remembered(self._read, digest, read)

    def _split(self, value: object) -> _Split:
        return _remembered(self._written, id(value), lambda: self._split_anew(value))

    def _split_anew(self, value: object) -> _Split:
        if isinstance(value, Labels) and (kind := edge_kind(value)):  # so that steps share them once read
            return _Split(value, f'{{"$":"{kind}","is":{dumps(list(value))}}}', {})
        fields = outcomes_fields(value) if isinstance(value, Outcomes) else value
        if type(fields) is not dict or not all(type(name) is str and name != "$" for name in fields):
            return _Split(value, dumps(value), {})
        parts: dict[str, str] = {}
        text = ",".join(f"{as_json(name)}:{self._text_of(field, parts)}" for name, field in fields.items())
        if isinstance(value, Outcomes):
            return _Split(value, f'{{"$":"outcomes","is":{{{text}}}}}', parts)
        return _Split(value, f"{{{text}}}", parts)

    def _text_of(self, field: object, parts: dict[str, str]) -> str:
        """A field's text. A long one is added to `parts`, and referred to."""
        if field is None or isinstance(field, str | int | float):
            return dumps(field)
        _, text, inner = self._split(field)
        parts |= inner
        if len(text) <= _SMALL:
            return text
        parts[digest := _digest(text)] = text
        return f'{{"$":"part","is":"{digest}"}}'


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _remembered(recent: OrderedDict[_Key, _Value], key: _Key, make: Callable[[], _Value]) -> _Value:
    return _keep(recent, key, recent[key] if key in recent else make())


def _keep(recent: OrderedDict[_Key, _Value], key: _Key, value: _Value) -> _Value:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _REMEMBERED:
        recent.popitem(last=False)
    return value
