"""The one-way life of an action: pending, and then told, cancelled or expired."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np

from .._learners import RoundLearner, action_id, as_used, counts_changes
from .._problem import Action, Items, Observation, Scores, as_ran, told
from ..oracles._toolkit import Floats, as_count, listing
from ._database import Row
from ._handle import Handle
from ._storage._codec import as_json
from ._storage._games import limits_change
from ._storage._log import Log, report_columns, timestamp
from ._storage._reader import Entry, Numbers, value_in


def find(log: Log, action: Action | int) -> Entry:
    number = action_id(action, log.uid, "study")
    if number >= log.tip.actions:
        restored = ", or the study was restored from an older backup" if isinstance(action, Action) else ""
        raise ValueError(f"unknown action {number}: it was never asked{restored}")
    entry = log.entry(log.tables.get("actions", number))
    if isinstance(action, Action) and not _is_same(action, entry.action):
        raise ValueError(
            f"action {number} is not the one that the study has under this id, so the study was restored from "
            "an older backup, or is a copy. Record the feedback with observe(items, y)"
        )
    return entry


def tell(handle: Handle, action: Action | int, y: Scores, count: Scores, ran: Items | None) -> None:
    with handle.lock:
        if not _tell(handle, action, y, count, ran, has_caught_up=False):
            handle.catch_up()
            _tell(handle, action, y, count, ran, has_caught_up=True)


def amend(handle: Handle, action: Action | int, y: Scores, count: Scores | None, ran: Items | None) -> None:
    with handle.writing() as log:
        entry = find(log, action)
        row, number = entry.row, entry.action.id
        if row["state"] != "told":
            remedy = ": use tell" if row["state"] == "pending" else ""
            raise ValueError(f"action {number} is {row['state']}, so it has no feedback to amend{remedy}")
        before = log.answer(number)
        if ran is None:
            ran = log.solution(before, "ran")
        report = _report(handle, entry, y, 1 if count is None else count, ran)
        if count is None:
            report = replace(report, count=_counts_kept(log.numbers([before]), report))
        if not _change(log, entry, before, report):
            return
        as_asked = report.rows.same_as(entry.action.rows)
        if handle.setup.may_refuse_feedback and not as_asked:  # relearning would pass over what it refuses
            handle.replica.copy().learn(report)
        columns = report_columns(report)
        was = {
            name: value_in(before, name) for name in columns if name != "y" and columns[name] != before[name]
        }
        if was.keys() & {"outcomes", "coefficients"}:
            columns["predicted"] = row["predicted"] if as_asked else None
        log.add_event("amend", number, {"was": value_in(before, "y")} | was)
        log.tables.change("feedback", [before], **columns)
    handle.checkpoint()


def cancel(handle: Handle, action: Action | int, used: object) -> None:
    with handle.writing() as log:
        row = find(log, action).row
        if row["state"] == "told":
            raise ValueError(f"action {row['id']} was already told: to correct its feedback, use amend")
        if row["state"] == "pending":
            _cancel(handle, row, "cancel", "cancelled", used)
        elif None not in (used, row["used"]) and used != row["used"]:
            raise ValueError(f"action {row['id']} was already {row['state']} with used={bool(row['used'])}")


def expire(
    handle: Handle, older_than: timedelta | datetime | None, keep: int | None, used: object
) -> list[int]:
    if older_than is None and keep is None:
        raise TypeError("expire needs older_than, keep or both")
    if not isinstance(older_than, timedelta | datetime | None):
        raise TypeError(f"older_than must be a timedelta or a datetime, not {older_than!r}")
    if isinstance(older_than, timedelta):
        if older_than < timedelta(0):
            raise ValueError(f"older_than must not be negative, but is {older_than}")
        now = datetime.now(UTC)
        older_than = now - min(older_than, now - datetime.min.replace(tzinfo=UTC))
    cutoff = "" if older_than is None else timestamp(older_than)
    with handle.writing() as log:
        pending = log.tables.pending()
        asks = log.tables.among("events", [row["asked"] for row in pending])
        surplus = 0 if keep is None else len(pending) - as_count(keep, "keep", least=0)
        expired = [
            row for place, row in enumerate(pending) if place < surplus or asks[row["asked"]]["time"] < cutoff
        ]
        for row in expired:
            _cancel(handle, row, "expire", "expired", used)
    return [row["id"] for row in expired]


def _tell(
    handle: Handle, action: Action | int, y: Scores, count: Scores, ran: Items | None, *, has_caught_up: bool
) -> bool:
    """Store a report. False if it must wait for the learner, which forecasts numbers that were not asked for."""
    with handle.writing() as log:
        entry = find(log, action)
        row, report = entry.row, _report(handle, entry, y, count, ran)
        if row["state"] != "pending":
            _require_repeat(handle, entry, report)
            return True
        predicted = None
        if report.rows.same_as(entry.action.rows):
            predicted = row["predicted"]
        elif not has_caught_up:
            return False
        elif row["game"] == handle.replica.setup.version:
            predicted = as_json((report.rows @ handle.replica.learner.predict(handle.game_of(row))).tolist())
        log.tables.change("actions", [row], state="told", closed=log.add_event("tell", row["id"]))
        origin = {"action": row["id"], "game": row["game"], "step_outcomes": row["step_outcomes"]}
        log.add_feedback([report_columns(report) | origin | {"predicted": predicted}])
    handle.drop_game(row)
    return True


def _require_repeat(handle: Handle, entry: Entry, report: Observation) -> None:
    number, state = entry.action.id, entry.row["state"]
    if state != "told":
        takes_any = not issubclass(handle.setup.learner, RoundLearner)
        remedy = ". Record its feedback with observe(items, y)" if takes_any else ""
        raise ValueError(f"action {number} was {state}, so it cannot be told{remedy}")
    if change := _change(handle.log, entry, handle.log.answer(number), report):
        raise ValueError(f"action {number} was already told {change}: to correct it, use amend")


def _cancel(handle: Handle, row: Row, kind: str, state: str, used: object) -> None:
    log, setup = handle.log, handle.setup
    limited = limits_change(log.description_of(row)) or counts_changes(setup.game)
    used = as_used(used, row["id"], limited, "budget" in setup.options)
    event = log.add_event(kind, row["id"])
    log.tables.change("actions", [row], state=state, closed=event, used=None if used is None else int(used))
    handle.drop_game(row)


def _report(handle: Handle, entry: Entry, y: Scores, count: Scores, ran: Items | None) -> Observation:
    """The checked feedback. It is only to be stored, so its time is of no account."""
    asked, game = entry.asked(0), cache(lambda: handle.game_of(entry.row))
    used = as_ran(ran, asked, game)
    return replace(told(asked, game, y, count, used), ran=used)


def _counts_kept(stored: Numbers, report: Observation) -> Floats:
    """Each sum keeps its count. One that is new gets the count that all the old ones share."""
    if stored.rows.same_as(report.rows):
        return stored.counts
    counts = {
        frozenset(items.tolist()): count for (items, _), count in zip(stored.rows, stored.counts, strict=True)
    }
    shared = set(stored.counts.tolist()) or {1.0}
    sums = [frozenset(items.tolist()) for items, _ in report.rows]
    if len(shared) > 1 and not counts.keys() >= set(sums):
        raise ValueError(
            f"give count too: y has other items than were told, with count {_shown(stored.counts)}"
        )
    return np.array([counts.get(items, min(shared)) for items in sums])


def _change(log: Log, entry: Entry, before: Row, report: Observation) -> str | None:
    """How the stored feedback differs. A sum that is added up again, in another order, is the same value."""
    stored, planned = log.numbers([before]), entry.action.solution
    if not stored.rows.same_as(report.rows):
        return "for other items"
    if not np.allclose(stored.y, report.y, rtol=1e-12, atol=0):
        return f"{_shown(stored.y)}, not {_shown(report.y)}"
    if (stored.counts != report.count).any():
        return f"with count {_shown(stored.counts)}, not {_shown(report.count)}"
    if (log.solution(before, "ran") or planned) != (report.ran or planned):
        return "that other items ran"
    return None


def _is_same(given: Action, stored: Action) -> bool:
    return (
        given.solution == stored.solution
        and given.solution.items == stored.solution.items
        and given.rows.same_as(stored.rows)
        and (given.key is None or given.key == stored.key)
    )


def _shown(values: Floats) -> str:
    return listing(values.tolist(), len(values))
