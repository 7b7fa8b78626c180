"""The one-way life of an action: pending, and then told, cancelled or expired."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from .._learners import RoundLearner
from .._model import (
    Action,
    told,
)
from ..oracles._arrays import Floats
from ..oracles._checks import as_count, listing
from ..oracles._restrictions import as_names
from ._replay._replica import Replica
from ._storage._codec import as_json, dumps, loads
from ._storage._log import Entry, Log, timestamp


def ask(log: Log, replica: Replica, key: Any, unavailable: Any) -> Action:
    names = as_names(unavailable, "unavailable")
    text = None if key is None else _key_text(key)
    if text is not None and (asked := log.entries("key = ?", text)):
        _check_still_playable(log, asked[0], key, names)
        return asked[0].action
    made, action = replica.ask(names)
    log.add_action(made, action, replica.version, text, names, replica.learner.estimate)
    return action


def tell(log: Log, replica: Replica, action: Action | int, y: Any) -> None:
    entry = log.find(action)
    number, values = entry.action.id, entry.asked.outcomes.checked(entry.asked.rows, y)
    if entry.state == "pending":
        log.add_answer(number, values)
        replica.learn(told(entry.asked, lambda: replica.game, values))
    elif entry.state != "told":
        remedy = (
            ". Record its feedback with observe(items, y)"
            if not isinstance(replica.learner, RoundLearner)
            else ""
        )
        raise ValueError(f"action {number} was {entry.state}, so it cannot be told{remedy}")
    elif not _same(before := log.answer(number), values):
        raise ValueError(
            f"action {number} was already told {_shown(before)}, not {_shown(values)}: to correct it, use amend"
        )


def amend(log: Log, replica: Replica, action: Action | int, y: Any) -> None:
    entry = log.find(action)
    number, values = entry.action.id, entry.asked.outcomes.checked(entry.asked.rows, y)
    if entry.state != "told":
        remedy = ": use tell" if entry.state == "pending" else ""
        raise ValueError(f"action {number} is {entry.state}, so it has no feedback to amend{remedy}")
    if not _same(before := log.answer(number), values):
        log.add_event("amend", number, {"was": before.tolist()})
        log.db.execute("UPDATE feedback SET y = ? WHERE action = ?", (as_json(values.tolist()), number))
        replica.correct()


def cancel(log: Log, replica: Replica, action: Action | int) -> None:
    entry = log.find(action)
    if entry.state == "told":
        raise ValueError(f"action {entry.action.id} was already told: to correct its feedback, use amend")
    if entry.state == "pending":
        log.close_action(entry.action.id, "cancel", "cancelled")
        replica.cancel(entry.asked)


def expire(log: Log, replica: Replica, older_than: Any, keep: int | None) -> list[int]:
    if older_than is None and keep is None:
        raise TypeError("expire needs older_than, keep or both")
    if not isinstance(older_than, timedelta | datetime | None):
        raise TypeError(f"older_than must be a timedelta or a datetime, not {older_than!r}")
    if isinstance(older_than, timedelta):
        if older_than < timedelta(0):
            raise ValueError(f"older_than must not be negative, but is {older_than}")
        older_than = datetime.now(UTC) - older_than
    cutoff = "" if older_than is None else timestamp(older_than)
    pending = log.all(
        "SELECT id, time FROM actions JOIN events ON asked = number WHERE state = 'pending' ORDER BY id"
    )
    surplus = 0 if keep is None else len(pending) - as_count(keep, "keep", least=0)
    expired = [number for place, (number, time) in enumerate(pending) if place < surplus or time < cutoff]
    for number in expired:
        log.close_action(number, "expire", "expired")
        replica.cancel(log.find(number).asked)
    return expired


def _key_text(key: Any) -> str:
    try:
        return dumps(_standard(key))
    except TypeError as error:
        raise TypeError(f"key: {error}") from None


def _standard(key: Any) -> Any:
    """One form for keys that are equal, as they are compared as text. It is part of the file format."""
    match key:
        case tuple() | list():
            return tuple(map(_standard, key))
        case frozenset():
            return frozenset(map(_standard, key))
        case Mapping():
            pairs = [(_standard(name), _standard(value)) for name, value in key.items()]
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


def _check_still_playable(log: Log, entry: Entry, key: Any, unavailable: Any) -> None:
    """A repeated key gives its old action, which must not put to work someone who is now absent."""
    if not unavailable:
        return
    before = loads(log.one("SELECT unavailable FROM actions WHERE id = ?", entry.action.id)[0] or "[]")
    items = entry.action.solution.items
    pairs = [item for item in items if isinstance(item, tuple) and len(item) >= 2]
    used = {*items, *(end for pair in pairs for end in pair[:2])}
    if clashing := (_flat(unavailable) - _flat(before)) & used:
        raise ValueError(
            f"the key {key!r} already has action {entry.action.id}, which uses "
            f"{listing(clashing, len(clashing))}: for a new decision, cancel it and ask with another key"
        )


def _flat(unavailable: Any) -> set[Any]:
    return set().union(*unavailable.values()) if isinstance(unavailable, dict) else set(unavailable)


def _same(told: Floats, values: Floats) -> bool:
    """A sum that is added up again, in another order, is still the same value."""
    return np.allclose(told, values, rtol=1e-12, atol=0)


def _shown(values: Floats) -> str:
    return listing(values.tolist(), len(values))
