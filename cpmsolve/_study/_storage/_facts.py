"""The events that a learner takes in, as read from their rows. They hold dates, but not the learner's times."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from ..._problem import Played
from ...oracles import Solution
from .._database import Row
from ._codec import Codec, Plain
from ._games import limits_change, per_item
from ._reader import Entry, Numbers, Reader, value_in

RESTARTS = "game", "amend", "retract", "migrate"
"""The kinds of event at which a new learner takes over, and relearns all that came before."""


class Ask(NamedTuple):
    entry: Entry
    played: Played
    previous: list[Hashable] | None
    """What its user said was in force."""
    counts_changes: bool
    """Whether its game limits changes, or puts a price on them."""


class Tell(NamedTuple):
    entry: Entry
    numbers: Numbers
    ran: Solution | None


class Cancel(NamedTuple):
    entry: Entry
    used: bool | None


class Unasked(NamedTuple):
    runs: list[Numbers]
    dated: list[date | float | None]
    """For each number of the runs."""
    recorded: datetime


Fact = Ask | Tell | Cancel | Unasked


def facts_in(
    reader: Reader, events: Iterable[Row], actions: Mapping[int, Row] | Sequence[Row], feedback: Iterable[Row]
) -> Iterator[Fact]:
    """The facts of these events. `actions`, by id, and `feedback` hold the rows that they refer to."""
    open_asks: dict[int, Entry] = {}
    reports = defaultdict(list)
    for row in feedback:
        reports[row["event"]].append(row)
    for event in events:
        kind, number, rows = event["kind"], event["action"], reports.get(event["number"], [])
        if kind == "ask":
            entry = open_asks[number] = reader.entry(actions[number])
            limited = limits_change(reader.description_of(entry.row))
            yield Ask(entry, _played(reader, entry), value_in(entry.row, "previous"), limited)
        elif kind in ("tell", "cancel", "expire"):
            entry = open_asks.pop(number) if number in open_asks else reader.entry(actions[number])
            if kind == "tell":
                yield _tell(reader, entry, rows[0])
            else:
                yield Cancel(entry, None if entry.row["used"] is None else bool(entry.row["used"]))
        elif rows:
            dated = [value_in(row, "dated") for row in rows]
            yield Unasked(list(reader.runs(rows)), dated, datetime.fromisoformat(event["time"]))


def _tell(reader: Reader, entry: Entry, row: Row) -> Tell:
    return Tell(entry, reader.numbers([row])._replace(outcomes=entry.outcomes), reader.solution(row, "ran"))


def _played(reader: Reader, entry: Entry) -> Played:
    row, action, description = entry.row, entry.action, reader.description_of(entry.row)
    fields: dict[str, Plain] = {"baseline": reader.solution(row, "baseline"), "holdout": action.holdout}
    if "volume" in description or "known" in description:
        fields |= {name: per_item(description, name) for name in ("volume", "known")}
    if "spend" in description:
        fields["spend"] = per_item(description, "spend")
    if row["absent"] is not None:
        fields["absent"] = np.array(value_in(row, "absent"), np.intp)
    if row["paid"] is not None:
        fields |= {"price": description["change_cost"], "paid": value_in(row, "paid")}
    if row["in_force"] is not None:
        fields["previous"] = np.array(value_in(row, "in_force"), np.intp)
    if row["notes"] is not None:
        fields["notes"] = Codec(entry.outcomes.labels).loads(row["notes"])
    moment = datetime.fromisoformat(row["moment"])
    return Played(entry.outcomes, action.solution, id=action.id, moment=moment, **fields)
