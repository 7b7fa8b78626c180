"""Asking for an action, and finding one that was asked for."""

from __future__ import annotations

from typing import Any

from .._learners import action_id
from .._problem import Action, Game, Played, as_amounts
from ..oracles import Solution
from ..oracles._toolkit import as_list, as_names
from ._replay._given import own_game
from ._replay._replica import Replica
from ._retries import require_same_ask
from ._storage._codec import as_json, dumps, loads, rows_text, solution_fields
from ._storage._games import described, self_contained
from ._storage._keys import key_text
from ._storage._log import Entry, Log


def ask(
    log: Log, replica: Replica, key: Any, game: Game | None, unavailable: Any, pin: Any, previous: Any
) -> Action:
    unavailable, pin = as_names(unavailable, "unavailable"), as_names(as_list(pin, "pin", "items"), "pin")
    if previous is not None and not isinstance(previous, Solution):
        previous = as_amounts(previous, "previous")[0]
    row = {
        "key": None if key is None else key_text(key),
        "unavailable": dumps(unavailable) if unavailable else None,
        "pin": dumps(pin) if pin else None,
        "previous": None if previous is None else dumps(as_amounts(previous, "previous")[0]),
    }
    if key is not None and (earlier := log.entries(key=row["key"])):
        require_same_ask(replica, earlier[0], row, game, unavailable, pin, previous)
        return earlier[0].action

    game = own_game(replica, game)
    step, replayable = replica.ledger.step(replica.game, game, unavailable, pin, previous), True
    if isinstance(previous, Solution):  # a list of names must not hold any that have gone
        row["previous"] = dumps([name for name in previous.items if name in step.outcomes.labels])
    if game is not None:
        description = described(game)
        row["step_game"], row["step_outcomes"] = log.parts.put(log.tables, description, step.outcomes)
        replayable = self_contained(description)
    event = log.add_event("ask", replica.ledger.next_id)
    asked, action, _ = replica.ask(step, loads(row["key"] or "null"), event, replayable=replayable)
    row["outcomes"], row["coefficients"] = rows_text(asked.rows)
    known = {
        "id": action.id,
        "game": replica.setup.version,
        "state": "pending",
        "asked": event["number"],
        "solution": dumps(solution_fields(action.solution)),
        "paid": dumps(paid) if (paid := Played.of(step, action.solution).paid) else None,
        "exploring": int(action.exploring),
        "observer": None if asked.observer is None else int(asked.observer),
        "predicted": as_json((asked.rows @ replica.learner.predict(step.game)).tolist()),
    }
    log.tables.insert("actions", [row | known])
    return action


def keyed(log: Log, key: Any) -> Action:
    if key is None or not (found := log.entries(key=key_text(key))):
        raise NoSuchKey(f"no action was asked with the key {key!r}")
    return found[0].action


class NoSuchKey(KeyError, ValueError):
    __str__ = ValueError.__str__  # a KeyError would put its message in quotes


def find(log: Log, action: Action | int) -> Entry:
    number = action_id(action, log.uid, "study")
    if number >= 2**63 or not (found := log.tables.among("actions", [number])):
        restored = ", or the study was restored from an older backup" if isinstance(action, Action) else ""
        raise ValueError(f"unknown action {number}: it was never asked{restored}")
    entry = log.entry(found[number])
    if isinstance(action, Action) and not _same(action, entry.action):
        raise ValueError(
            f"action {number} is not the one that the study has under this id, so the study was restored from "
            "an older backup, or is a copy. Record the feedback with observe(items, y)"
        )
    return entry


def _same(given: Action, stored: Action) -> bool:
    return (
        given.solution == stored.solution
        and given.solution.items == stored.solution.items
        and given.rows.same_as(stored.rows)
        and (given.key is None or given.key == stored.key)
    )
