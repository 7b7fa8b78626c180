"""Stored facts, entered in a ledger and put on its clock."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime

import numpy as np

from ..._learners import Ledger, Pending, counts_changes, day_of
from ..._problem import Asked, Cancellation, Event, Game, Observation
from .._storage._facts import Ask, Cancel, Fact, Tell, Unasked
from .._storage._reader import Entry

WINDOW = 500
"""The ledger holds the open asks among so many last ones, so that those never answered cost nothing."""


class Books:
    """Does to a study's ledger what `BaseLearner.ask`, `tell`, `cancel` and `observe` do in memory."""

    def __init__(self, ledger: Ledger, standing: Game) -> None:
        self.ledger, self._counts_changes = ledger, counts_changes(standing)
        self.times: dict[int, float] = {}  # of all the open asks, where it is not their id

    def enter(self, fact: Fact) -> Iterator[Event]:
        """What the learner is to take in. As in memory, the ledger counts an event once that has been done."""
        if isinstance(fact, Ask):
            return self._ask(fact)
        if isinstance(fact, Tell):
            return self._tell(fact)
        if isinstance(fact, Cancel):
            return self._cancel(fact)
        return self._unasked(fact)

    def read_clock(self, key: object, moment: datetime | None) -> float:
        """The time of an ask. A clock that follows the calendar reads the stored moment, not the present."""
        today: date | None = moment if self.ledger.clock.real else day_of(key)
        return self.ledger.clock.read(today)

    def asked(self, entry: Entry) -> Asked:
        return entry.asked(self.times.get(entry.action.id, float(entry.action.id)))

    def _ask(self, fact: Ask) -> Iterator[Event]:
        ledger, action = self.ledger, fact.entry.action
        time = self.read_clock(action.key, fact.played.moment)
        if time != action.id:
            self.times[action.id] = time
        yield fact.played._replace(time=time)
        ledger.record(Pending(self.asked(fact.entry), action), fact.previous)
        ledger.release(action.id + 1 - WINDOW, keep_drafts=self._counts_changes or fact.counts_changes)

    def _tell(self, fact: Tell) -> Iterator[Event]:
        asked = self.asked(fact.entry)
        yield Observation(*fact.numbers, np.full(len(fact.numbers.y), asked.time), asked, fact.ran)
        self.ledger.close(asked.id, fact.ran or fact.entry.action.solution)
        self.times.pop(asked.id, None)

    def _cancel(self, fact: Cancel) -> Iterator[Event]:
        action, used = fact.entry.action, fact.used
        yield Cancellation(self.asked(fact.entry), used)
        self.ledger.cancel(action, used)
        self.times.pop(action.id, None)

    def _unasked(self, fact: Unasked) -> Iterator[Event]:
        clock = self.ledger.clock
        now = fact.recorded if clock.real else None
        times = np.array(clock.times([now if given is None else given for given in fact.dated]))
        for run in fact.runs:
            yield Observation(*run, times[: len(run.y)])
            times = times[len(run.y) :]
