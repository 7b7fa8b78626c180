"""The learner in this process. It follows the log, and nothing else changes it.

Its state after an event depends on the log alone: a new learner relearns all that came before the last restart,
and then takes in the later facts one by one. A snapshot only saves the time.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..._learners import BaseLearner, Ledger, Pending
from ..._problem import Choice, Game, History, Step
from ..._state import STATE_VERSION
from .._database import Row
from .._storage._codec import Codec
from .._storage._facts import RESTARTS, Ask, Fact, facts_in
from .._storage._log import Archive, Log
from .._storage._reader import Entry
from .._storage._setup import Setup
from . import _changes
from ._books import Books
from ._snapshot import FEWEST_EVENTS, MOST_EVENTS, is_usable, snapshot_row, state_in


class Position(NamedTuple):
    """An event. A backup that was restored may have others under the same numbers."""

    event: int
    time: str


class Saved(NamedTuple):
    """A snapshot, read."""

    state: dict[str, Any]
    times: dict[int, float]
    pending: list[Entry]


@dataclass
class News:
    """What a replica lacks. It is read in a transaction, and can be taken in after that has ended."""

    setup: Setup
    seed: int
    position: Position
    saved: Saved | None = None
    archive: Archive | None = None
    """All the rows, if the learner has to start anew."""
    facts: list[Fact] = field(default_factory=list)


class Replica:
    setup: Setup
    learner: BaseLearner
    books: Books

    def __init__(self) -> None:
        self.position: Position | None = None  # the last event taken in; None while the learner changes
        self.costly_until = 0  # the last event that took long to take in, so that a snapshot is worth having
        self._seed = 0

    @property
    def game(self) -> Game:
        return self.setup.game

    @property
    def ledger(self) -> Ledger:
        return self.learner.ledger

    def news(self, log: Log, setup: Setup) -> News | None:
        news = News(setup, log.seed, Position(log.tip.event, log.tip.time))
        known = self.position if self.position is not None and setup is self.setup else None
        if known == news.position:
            return None
        events = None if known is None else _events_after(log, known.event, known.time)
        if events is None or len(events) > FEWEST_EVENTS:
            after = 0 if events is None else log.tip.event - len(events) + FEWEST_EVENTS
            if found := _saved(log, setup, after):
                news.saved, events = found
        if events is not None:
            news.facts = _facts(log, events)
        if events is None or not all(
            _can_replay(fact.entry.row) for fact in news.facts if isinstance(fact, Ask)
        ):
            news.saved, news.facts, news.archive = None, [], log.archive()
        return news

    def take_in(self, news: News | None) -> None:
        if news is None:
            return
        before, self.position = self.position, None
        if news.archive is not None:
            self._start_anew(news, news.archive, before)
        else:
            if news.saved is not None:
                self._restore(news, news.saved)
            self._follow(news.facts)
        self.position = news.position

    def plan(self, step: Step, key: Any, stream: Iterable[int]) -> tuple[Choice, str | None]:
        """The learner's choice, and what making it changes in the learner. For now, nothing is changed."""
        learner, clock = self.learner, self.ledger.clock
        position, self.position, time = self.position, None, clock.state()
        step.time = self.books.read_clock(key, step.moment)
        before = None if hasattr(learner.choose, "changes_nothing") else _changes.copied(learner.state())
        try:
            choice = self.ledger.plan(learner, step, tuple(stream))
            patch = before and _changes.patch_between(before, learner.state())
            return choice, f"[{STATE_VERSION},{self._codec.dumps(patch)}]" if patch else None
        finally:
            if before and (undo := _changes.patch_between(learner.state(), before)):
                _changes.apply(learner, undo)
            clock.restore(time)
            self.position = position

    def snapshot(self, event: int) -> Row:
        times = self.books.times
        arrays = np.fromiter(times, np.int64), np.fromiter(times.values(), float)
        return snapshot_row(
            event, self.game.oracle.labels, (self.learner.state(), arrays, [*self.ledger.pending])
        )

    def copy(self) -> BaseLearner:
        codec = Codec(self.game.oracle.labels, bytearray())
        learner = self.setup.new_learner(self._seed)
        learner.restore(codec.loads(codec.dumps(self.learner.state())))
        learner.ledger.pending = dict(self.ledger.pending)
        return learner

    @property
    def _codec(self) -> Codec:
        return Codec(self.game.oracle.labels)

    def _renew(self, news: News) -> None:
        self.setup, self._seed = news.setup, news.seed
        self.learner = news.setup.new_learner(news.seed)
        self.books = Books(self.ledger)

    def _restore(self, news: News, saved: Saved) -> None:
        self._renew(news)
        self.learner.restore(saved.state)
        self.books.times = saved.times
        self.ledger.pending = {it.action.id: Pending(self.books.asked(it), it.action) for it in saved.pending}

    def _follow(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if isinstance(fact, Ask) and fact.entry.row["changes"]:
                _changes.apply(self.learner, self._codec.loads(fact.entry.row["changes"])[1])
            for event in self.books.enter(fact):
                self.learner.take_in(event)

    def _start_anew(self, news: News, archive: Archive, before: Position | None) -> None:
        events = archive.events
        restart = max(event["number"] for event in events if event["kind"] in RESTARTS)
        later = [row for row in archive.actions if row["asked"] > restart]
        if len(events) - restart > 2 * MOST_EVENTS or not all(map(_can_replay, later)):
            restart = len(events)  # the snapshot is lost, or of another release
        was_there = (
            before is not None and before == _position_of(events[restart - 2]) and news.setup is self.setup
        )
        earlier = self.learner.state() if was_there else None

        self._renew(news)
        self.ledger.issuer = archive.uid
        facts = facts_in(archive, events[:restart], archive.actions, archive.feedback)
        past = [event for fact in facts for event in self.books.enter(fact)]
        pending = [
            self.books.asked(archive.entry(row))
            for row in archive.actions
            if row["asked"] <= restart < (row["closed"] or restart + 1)
            and (row["game"], row["step_game"]) == (self.setup.version, None)
        ]
        self.learner.relearn(History(past, pending, earlier))
        self._follow(facts_in(archive, events[restart:], archive.actions, archive.feedback))
        self.costly_until = restart


def _position_of(event: Row) -> Position:
    return Position(event["number"], event["time"])


def _events_after(log: Log, number: int, time: str | None = None) -> list[Row] | None:
    """None if a learner cannot go on from that event: the log lacks it, or has a restart after it."""
    found = log.tables.after("events", "number", number - 1)
    if not found or time not in (None, found[0]["time"]):
        return None
    return None if any(event["kind"] in RESTARTS for event in found[1:]) else found[1:]


def _facts(log: Log, events: list[Row]) -> list[Fact]:
    actions = log.tables.among("actions", [row["action"] for row in events if row["action"] is not None])
    feedback = []
    if any(row["kind"] in ("tell", "observe", "import") for row in events):
        feedback = log.tables.after("feedback", "event", events[0]["number"] - 1)
    answered = {row["action"] for row in feedback}
    for row in events:
        is_lost = row["action"] is not None and row["action"] not in actions
        if is_lost or (row["kind"] == "tell" and row["action"] not in answered):
            raise log.tables.damaged(f"action {row['action']}, or its feedback, is lost")
    return list(facts_in(log, events, actions, feedback))


def _can_replay(action: Row) -> bool:
    """Another release may have laid out the learner's state in another way."""
    return action["changes"] is None or bool(action["changes"].startswith(f"[{STATE_VERSION},"))


def _saved(log: Log, setup: Setup, after: int) -> tuple[Saved, list[Row]] | None:
    """The snapshot and the events since, if it stands at a later event than `after` and can be gone on from."""
    row = None if setup.lacks else log.tables.snapshot(after)
    if row is None or not is_usable(row):
        return None
    if row["event"] > log.tip.event:
        raise log.tables.damaged("its last events are lost")
    if (events := _events_after(log, row["event"])) is None:
        return None
    state, (numbers, times), pending = state_in(row, setup.game.oracle.labels)
    entries = [log.entry(log.tables.get("actions", number)) for number in pending]
    return Saved(state, dict(zip(numbers.tolist(), times.tolist(), strict=True)), entries), events
