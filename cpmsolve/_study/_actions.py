"""The one-way life of an action: pending, and then told, cancelled or expired."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._learners import RoundLearner
from .._problem import Action, Observation, as_ran, told
from ..oracles import Solution
from ..oracles._toolkit import Floats, as_count, listing
from ._asks import find
from ._database import Row
from ._replay._past import ran_in
from ._replay._replica import Replica
from ._storage._codec import as_json
from ._storage._log import Entry, Log, report_columns, timestamp


class _Report(NamedTuple):
    entry: Entry
    observation: Observation
    ran: Solution | None

    @property
    def as_asked(self) -> bool:
        return self.observation.rows.same_as(self.entry.rows)


def tell(log: Log, replica: Replica, action: Action | int, y: Any, count: Any, ran: Any) -> None:
    report = _report(log, replica, action, y, count, ran)
    row, number = report.entry.row, report.entry.action.id
    if row["state"] == "pending":
        columns = _columns(log, report) | {name: row[name] for name in ("game", "step_outcomes")}
        columns["predicted"] = row["predicted"] if report.as_asked else _predicted(replica, report)
        log.close([row], "tell", "told")
        log.add_feedback([columns | {"action": number}])
        replica.tell(report.observation, report.ran)
    elif row["state"] != "told":
        adaptive = not isinstance(replica.learner, RoundLearner)
        remedy = ". Record its feedback with observe(items, y)" if adaptive else ""
        raise ValueError(f"action {number} was {row['state']}, so it cannot be told{remedy}")
    elif change := _change(log, log.answer(number), report):
        raise ValueError(f"action {number} was already told {change}: to correct it, use amend")


def amend(log: Log, replica: Replica, action: Action | int, y: Any, count: Any, ran: Any) -> None:
    report = _report(log, replica, action, y, count, ran)
    row, number = report.entry.row, report.entry.action.id
    if row["state"] != "told":
        remedy = ": use tell" if row["state"] == "pending" else ""
        raise ValueError(f"action {number} is {row['state']}, so it has no feedback to amend{remedy}")
    if not _change(log, before := log.answer(number), report):
        return
    if not report.as_asked:  # relearning would pass over what the learner refuses
        replica.copy().learn(report.observation)
    columns = _columns(log, report)
    was = {name: log.value(before, name) for name in columns if name != "y" and columns[name] != before[name]}
    if was.keys() & {"outcomes", "coefficients"}:
        columns["predicted"] = row["predicted"] if report.as_asked else None
    log.add_event("amend", number, {"was": log.value(before, "y")} | was)
    log.tables.change("feedback", [before], **columns)
    replica.correct()


def cancel(log: Log, replica: Replica, action: Action | int) -> None:
    entry = find(log, action)
    if entry.row["state"] == "told":
        raise ValueError(f"action {entry.action.id} was already told: to correct its feedback, use amend")
    if entry.row["state"] == "pending":
        log.close([entry.row], "cancel", "cancelled")
        replica.cancel(entry)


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
    pending = log.tables.rows("actions", state="pending")
    asks = log.tables.among("events", [row["asked"] for row in pending])
    surplus = 0 if keep is None else len(pending) - as_count(keep, "keep", least=0)
    with log.decoding(*pending):
        expired = [
            row for place, row in enumerate(pending) if place < surplus or asks[row["asked"]]["time"] < cutoff
        ]
    log.close(expired, "expire", "expired")
    for row in expired:
        replica.cancel(log.entry(row))
    return [row["id"] for row in expired]


def _report(log: Log, replica: Replica, action: Action | int, y: Any, count: Any, ran: Any) -> _Report:
    entry = find(log, action)
    asked, game = replica.asked(entry), cache(lambda: replica.game_of(entry.row))
    used = as_ran(ran, asked, game)
    return _Report(entry, told(asked, game, y, count, used), used)


def _columns(log: Log, report: _Report) -> Row:
    if not report.as_asked:  # in format 1, the feedback of an action is on the rows that it asked for
        log.tables.migrate()
    return report_columns(report.observation, report.ran)


def _predicted(replica: Replica, report: _Report) -> str | None:
    row = report.entry.row
    if row["game"] != replica.setup.version:
        return None
    return as_json((report.observation.rows @ replica.learner.predict(replica.game_of(row))).tolist())


def _change(log: Log, before: Row, report: _Report) -> str | None:
    """How the stored feedback differs. A sum that is added up again, in another order, is the same value."""
    stored, new = log.numbers([before]), report.observation
    if not stored.rows.same_as(new.rows):
        return "for other items"
    if not np.allclose(stored.y, new.y, rtol=1e-12, atol=0):
        return f"{_shown(stored.y)}, not {_shown(new.y)}"
    if (stored.counts != new.count).any():
        return f"with count {_shown(stored.counts)}, not {_shown(new.count)}"
    planned = report.entry.action.solution
    return None if (ran_in(log, before) or planned) == (report.ran or planned) else "that other items ran"


def _shown(values: Floats) -> str:
    return listing(values.tolist(), len(values))
