"""All that a new learner needs, worked out from the log. That holds users' dates, and not the clock's times."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..._learners import Clock, day_of
from ..._problem import Asked, Observation, Played, positions_in
from ...oracles import Solution
from ...oracles._toolkit import NO_INDICES, Floats, restrictions_of
from .._database import Row
from .._storage._games import game_from, worth_in
from .._storage._log import Log, origin


class Past(NamedTuple):
    observations: list[Observation]
    actions: list[Row]
    times: Floats
    """Of the actions."""
    in_force: Solution | None
    played: Iterator[Played]
    """Read only if the learner wants it."""


def read_past(log: Log, clock: Clock) -> Past:
    """`clock` starts new, and ends where it stood after the last event."""
    log.tables.verify(whole=True)
    actions, feedback = log.tables.rows("actions"), defaultdict(list)
    for row in log.feedback():
        feedback[row["event"]].append(row)
    times, observations = np.zeros(len(actions)), []
    for event in log.tables.rows("events"):
        number, rows = event["action"], feedback.pop(event["number"], None)
        if number is not None and not 0 <= number < len(actions):
            raise log.tables.damaged(f"action {number} is lost")
        if event["kind"] == "ask":
            times[number] = clock.read(today(log, clock, log.value(actions[number], "key"), event))
            clock.tick(1)
        elif rows and number is not None:
            observations.append(answer(log, rows[0], actions[number], float(times[number])))
        elif rows:
            observations += unasked(log, rows, clock.times(given_times(log, clock, rows, event)))
    if feedback:
        raise log.tables.damaged(f"event {min(feedback)} is lost")
    ran = {each.asked.id: each.ran for each in observations if each.asked and each.ran}
    in_force = (ran.get(len(actions) - 1) or log.entry(actions[-1]).action.solution) if actions else None
    return Past(observations, actions, times, in_force, _played(log, actions, times, ran))


def today(log: Log, clock: Clock, key: Any, event: Row) -> date | None:
    """A clock that follows the calendar reads the event's time, so that every replay gives the same."""
    return day_of(key) or (log.moment(event) if clock.real else None)


def given_times(log: Log, clock: Clock, rows: Sequence[Row], event: Row) -> list[Any]:
    now = log.moment(event) if clock.real else None
    return [now if row["dated"] is None else log.value(row, "dated") for row in rows]


def answer(log: Log, row: Row, action: Row, time: float) -> Observation:
    outcomes, rows, y, count = log.numbers([row])
    as_asked = all(row[name] == action[name] for name in ("outcomes", "coefficients"))
    asked_rows = rows if as_asked else log.asked_rows(action)
    asked = Asked(action["id"], asked_rows, action["observer"], outcomes, time)
    return Observation(outcomes, rows, y, count, np.full(len(y), time), asked, ran_in(log, row))


def unasked(log: Log, rows: Sequence[Row], times: list[float]) -> Iterator[Observation]:
    """One for each run of records on the same outcomes. Each record is one number."""
    for _, run in groupby(range(len(rows)), key=lambda place: origin(rows[place])):
        places = list(run)
        part = slice(places[0], places[-1] + 1)
        yield Observation(*log.numbers(rows[part]), np.array(times[part]))


def ran_in(log: Log, row: Row) -> Solution | None:
    return None if row["ran"] is None else log.solution(row, "ran", log.outcomes(*origin(row)).labels)


def _played(log: Log, actions: list[Row], times: Floats, ran: dict[int, Solution]) -> Iterator[Played]:
    counted = (row for row in actions if row["state"] in ("pending", "told"))
    last = None
    for _, run in groupby(counted, key=lambda row: (row["game"], row["step_game"])):
        description = log.description_of((rows := list(run))[0])
        (volume, known), price, game = worth_in(description), description.get("change_cost", 0), None
        for row in rows:
            entry, number, absent = log.entry(row), row["id"], NO_INDICES
            if unavailable := log.value(row, "unavailable"):
                with log.decoding(row):
                    game = game or game_from(description)
                with suppress(ValueError):  # names that only a user's function knew
                    absent = restrictions_of(game.oracle, unavailable).absent
            solution, paid = ran.get(number, entry.action.solution), log.value(row, "paid") or 0.0
            previous = None
            if price and last is not None and row["previous"] is None:
                previous = positions_in(entry.outcomes.labels, last.items)
                paid = price * len(np.setdiff1d(solution.indices, previous)) if number in ran else paid
            when, last = (float(times[number]), number if row["state"] == "pending" else None), solution
            yield Played(entry.outcomes, solution, volume, known, absent, paid, *when, price, previous)
