"""Asking for an action. It is planned with the database free, and stored if it still holds by then."""

from __future__ import annotations

import secrets
from typing import NamedTuple

from .._learners import counts_changes, day_of, moment_of
from .._problem import Action, Played, Step
from ._database import Row
from ._given import own_game
from ._handle import Handle
from ._replay._replica import Position
from ._request import Request
from ._retries import require_same_ask
from ._storage._codec import Codec, as_json, dumps, rows_text
from ._storage._games import described
from ._storage._keys import key_text
from ._storage._log import Log, solution_text, timestamp

_FREE_PLANS = 3  # an ask that has lost so many races plans once more, and keeps the write lock meanwhile


class _Plan(NamedTuple):
    """An ask that has been decided, but not stored."""

    position: Position
    """The last event that it knew of."""
    step: Step
    played: Played
    row: Row
    """For the table `actions`."""
    has_own_game: bool
    has_own_stream: bool
    """Whether no other ask can have drawn the same random numbers."""


def ask(handle: Handle, request: Request) -> Action:
    """Catch up, plan and store. If another process has spoiled the plan meanwhile, start again."""
    with handle.lock:
        handle.require_open(write=True)
        plan, lost = None, 0
        while True:
            handle.catch_up()
            if request.key is not None and (action := _repeated(handle, request)):
                return action
            if lost < _FREE_PLANS:
                # Others that lost the same race are now planning for the same id. With random numbers of
                # their own, they need not race again.
                plan = _plan(handle, request, own_stream=plan is not None and _is_admitted(handle, plan))
            else:
                plan = None
            if action := _store(handle, request, plan):
                handle.save_if_due()
                return action
            lost += 1


def keyed(log: Log, key: object) -> Action:
    if key is None or not (found := log.tables.rows("actions", key=key_text(key))):
        raise NoSuchKey(f"no action was asked with the key {key!r}")
    return log.entry(found[0]).action


class NoSuchKey(KeyError, ValueError):
    __str__ = ValueError.__str__  # a KeyError would put its message in quotes


def _repeated(handle: Handle, request: Request) -> Action | None:
    """The action that the request's key has already, if any."""
    with handle.reading() as log:
        if not (found := log.tables.rows("actions", key=request.columns["key"])):
            return None
        entry = log.entry(found[0])
        require_same_ask(handle, entry, request)
        return entry.action


def _plan(handle: Handle, request: Request, *, own_stream: bool) -> _Plan:
    replica, game = handle.replica, own_game(handle, request.game)
    replica.setup.require_objects(needs_estimator=True)
    ledger = replica.ledger
    step = ledger.step(
        replica.game, game, request.unavailable, request.pin, request.previous, request.baseline
    )
    if (day := day_of(request.key)) is not None:
        ledger.clock.require_plausible([day], "key")
        step.moment = moment_of(day)
    choice, changes = replica.plan(step, request.key, [secrets.randbits(63)] if own_stream else [])

    played = Played.chosen(step, choice)
    means = replica.learner.predict(step.game) if choice.means is None else choice.means
    row = request.columns | _columns_of(played) | {"game": replica.setup.version, "changes": changes}
    row["outcomes"], row["coefficients"] = rows_text(choice.rows)
    row["exploring"] = int(bool(choice.exploring))
    row["observer"] = None if choice.observer is None else int(choice.observer)
    row["predicted"] = as_json((choice.rows @ means).tolist())
    assert replica.position is not None
    return _Plan(replica.position, step, played, row, game is not None, own_stream)


def _columns_of(played: Played) -> Row:
    row: Row = {"solution": solution_text(played.solution), "baseline": solution_text(played.baseline)}
    row["holdout"] = 1 if played.holdout else None
    if played.moment is not None:
        row["moment"] = timestamp(played.moment)
    if len(played.absent):
        row["absent"] = as_json(played.absent.tolist())
    if played.previous is not None:
        row["in_force"], row["paid"] = as_json(played.previous.tolist()), dumps(float(played.paid))
    if played.notes:
        row["notes"] = Codec(played.outcomes.labels).dumps(played.notes)
    return row


def _store(handle: Handle, request: Request, plan: _Plan | None) -> Action | None:
    """Store a plan, or with none, make one under the write lock. None if another call has spoiled it."""
    with handle.transaction(write=True) as log:
        if request.key is not None and log.tables.rows("actions", key=request.columns["key"]):
            return None
        if plan is None:
            handle.follow()
            plan = _plan(handle, request, own_stream=False)
        elif not _holds(handle, plan):
            return None
        row: Row = plan.row | {"id": log.tip.actions, "state": "pending"}
        if plan.has_own_game:
            parts = log.parts.put(log.tables, described(plan.step.game), plan.step.outcomes)
            row["step_game"], row["step_outcomes"] = parts
        with handle.appending():
            row["asked"] = log.add_event("ask", row["id"])
            (row,) = log.tables.insert("actions", [row])
        action = log.entry(row).action
    if plan.has_own_game:
        handle.keep_game(row, plan.step.game)
    return action


def _holds(handle: Handle, plan: _Plan) -> bool:
    """Whether a plan may be stored after the events that have come since it was made."""
    events = plan.position.events_after(handle.log)
    if events is None:
        return False
    if not events:
        return True
    kinds = {event["kind"] for event in events}
    if plan.row["changes"] or ("ask" in kinds and not plan.has_own_stream):
        return False
    if kinds <= {"tell", "observe", "import"}:
        reports = handle.log.tables.after("feedback", "event", plan.position.event)
        if not any(row["ran"] for row in reports):
            return True  # as if the ask had come just before that feedback
    if handle.replica.ledger.has_budget:
        handle.follow()
    return _is_admitted(handle, plan)


def _is_admitted(handle: Handle, plan: _Plan) -> bool:
    """Whether the plan keeps every promise, whatever other asks have been made."""
    if plan.row["changes"] or counts_changes(plan.step.game):
        return False
    return handle.replica.learner.admits(plan.played)
