"""The learner in this process. It follows the log, and nothing else changes it.

Its state after an event depends on the log alone: a new learner relearns all that came before the last restart,
and then takes in the later facts one by one. A snapshot only saves the time.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._learners import BaseLearner, BayesianLearner, Ledger, Pending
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
from ._snapshot import LEAST_WORK, MOST_WORK, Snapshot, Unsaved, is_usable, work_of


class Position(NamedTuple):
    """An event. A backup that was restored may have others under the same numbers, so its time counts too."""

    event: int
    time: str

    @classmethod
    def of(cls, event: Row) -> Position:
        return cls(event["number"], event["time"])

    def events_after(self, log: Log) -> list[Row] | None:
        """None if a learner cannot go on from here: the log lacks this event, or has a restart after it."""
        if self == (log.tip.event, log.tip.time):
            return []
        found = log.tables.after("events", "number", self.event - 1)
        if not found or Position.of(found[0]) != self or any(row["kind"] in RESTARTS for row in found[1:]):
            return None
        return found[1:]


@dataclass
class Backlog:
    """What a replica lacks. It is read in a transaction, and can be taken in after that has ended."""

    setup: Setup
    seed: int
    end: Position
    archive: Archive | None = None
    """All the rows, if the learner has to start anew."""
    snapshot: Snapshot | None = None
    pending: list[Entry] = field(default_factory=list)
    """A snapshot to skip ahead to, and its open asks."""
    facts: list[Fact] = field(default_factory=list)
    """Those after the snapshot, or else after the replica's position."""


class Replica:
    """A learner at a position in the log. `backlog` reads what it lacks, and `take_in` brings it up to date."""

    setup: Setup
    learner: BaseLearner
    books: Books

    def __init__(self) -> None:
        self.position: Position | None = None  # the last event taken in; None while the learner changes
        self.relearned_at = 0  # the event at which it last started anew
        self.unsaved = Unsaved()
        self._seed = 0

    @property
    def game(self) -> Game:
        return self.setup.game

    @property
    def ledger(self) -> Ledger:
        return self.learner.ledger

    def backlog(self, log: Log, setup: Setup) -> Backlog | None:
        """Read what it takes to reach the end of the log. None if the learner is there."""
        backlog, events = Backlog(setup, log.seed, Position(log.tip.event, log.tip.time)), None
        if self.position is not None and setup is self.setup:
            events = self.position.events_after(log)
        if events == []:
            return None

        costly = 1 if events is None else _first_costly(events)
        if costly is not None and (found := _snapshot_from(costly, log, setup)):
            backlog.snapshot, events = found
            backlog.pending = [log.entry(log.tables.get("actions", number)) for number in found[0].pending]
        if events is not None:
            backlog.facts = _facts(log, events)
        asks = (fact.entry.row for fact in backlog.facts if isinstance(fact, Ask))
        if events is None or not all(map(_can_replay, asks)):
            backlog.archive = log.archive()
        return backlog

    def take_in(self, backlog: Backlog | None) -> None:
        if backlog is None:
            return
        before, self.position = self.position, None
        if backlog.archive is not None:
            work = self._start_anew(backlog, backlog.archive, before)
        else:
            if backlog.snapshot is not None:
                self._restore(backlog, backlog.snapshot)
            work = self._follow(backlog.facts)
        self.unsaved.add(backlog.end.event, work)
        self.position = backlog.end

    def plan(self, step: Step, key: object, stream: Sequence[int]) -> tuple[Choice, str | None]:
        """The learner's choice, and what making it changes in the learner. For now, nothing is changed."""
        learner, clock = self.learner, self.ledger.clock
        position, self.position, time = self.position, None, clock.state()
        step.time = self.books.read_clock(key, step.moment)
        before = None if hasattr(learner.choose, "changes_nothing") else _changes.copied(learner.state())
        try:
            choice = self.ledger.plan(learner, step, stream)
            patch = before and _changes.patch_since(before, learner)
            return choice, f"[{STATE_VERSION},{self._codec.dumps(patch)}]" if patch else None
        finally:
            if before and (undo := _changes.patch_between(learner.state(), before)):
                _changes.apply(learner, undo)
            clock.restore(time)
            self.position = position

    def snapshot(self) -> Row:
        """The row of the table `snapshot` for the learner as it is."""
        assert self.position is not None
        snapshot = Snapshot(self.learner.state(), self.books.times, [*self.ledger.pending])
        return snapshot.row(self.position.event, self.game.oracle.labels)

    def copy(self) -> BaseLearner:
        codec = Codec(self.game.oracle.labels, bytearray())
        learner = self.setup.new_learner(self._seed)
        learner.restore(codec.loads(codec.dumps(self.learner.state())))
        learner.ledger.pending = dict(self.ledger.pending)
        return learner

    @property
    def _codec(self) -> Codec:
        return Codec(self.game.oracle.labels)

    def _renew(self, backlog: Backlog) -> None:
        self.setup, self._seed = backlog.setup, backlog.seed
        self.learner = backlog.setup.new_learner(backlog.seed)
        self.books = Books(self.ledger, self.game)
        self.unsaved.clear()

    def _restore(self, backlog: Backlog, snapshot: Snapshot) -> None:
        self._renew(backlog)
        self.learner.restore(snapshot.state)
        self.books.times = snapshot.times
        for entry in backlog.pending:
            self.ledger.pending[entry.action.id] = Pending(self.books.asked(entry), entry.action)

    def _follow(self, facts: Iterable[Fact]) -> int:
        """Take the facts in one by one, and return the work that was."""
        work = 0
        for fact in facts:
            if isinstance(fact, Ask) and fact.entry.row["changes"]:
                _changes.apply(self.learner, self._codec.loads(fact.entry.row["changes"])[1])
            for event in self.books.enter(fact):
                self.learner.take_in(event)
            work += work_of(fact)
        return work

    def _start_anew(self, backlog: Backlog, archive: Archive, before: Position | None) -> int:
        """Relearn up to the last restart, follow the rest, and return the work that was."""
        events, restart = archive.events, _last_restart(archive, backlog.setup)
        was_just_before = before == Position.of(events[restart - 2]) and backlog.setup is self.setup
        earlier = self.learner.state() if was_just_before else None

        self._renew(backlog)
        self.ledger.issuer, self.relearned_at = archive.uid, restart
        facts = facts_in(archive, events[:restart], archive.actions, archive.feedback)
        past = [event for fact in facts for event in self.books.enter(fact)]
        pending = [
            self.books.asked(archive.entry(row))
            for row in archive.actions
            if row["asked"] <= restart < (row["closed"] or restart + 1)
            and (row["game"], row["step_game"]) == (self.setup.version, None)
        ]
        self.learner.relearn(History(past, pending, earlier))
        work = self._follow(facts_in(archive, events[restart:], archive.actions, archive.feedback))
        return MOST_WORK if past else work  # relearning is always worth a snapshot


def _first_costly(events: list[Row]) -> int | None:
    """The number of the first event from which loading a snapshot is quicker than taking the events in."""
    for place, event in enumerate(events):
        if place >= LEAST_WORK or event["kind"] == "import":
            return int(event["number"])
    return None


def _snapshot_from(first: int, log: Log, setup: Setup) -> tuple[Snapshot, list[Row]] | None:
    """The snapshot and the events since, if it stands at the event `first` or later, and can be gone on from."""
    row = None if setup.lacks else log.tables.snapshot(after=first - 1)
    if row is None or not is_usable(row):
        return None
    if row["event"] > log.tip.event:
        raise log.tables.damaged("its last events are lost")
    events = Position.of(log.tables.get("events", row["event"])).events_after(log)
    return None if events is None else (Snapshot.read(row, setup.game.oracle.labels), events)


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


def _last_restart(archive: Archive, setup: Setup) -> int:
    """The event up to which a new learner relearns. It is the last of all, if the later ones cannot be replayed."""
    end = len(archive.events)
    restart: int = max(event["number"] for event in archive.events if event["kind"] in RESTARTS)
    if not all(_can_replay(row) for row in archive.actions if row["asked"] > restart):
        return end
    # Where a snapshot is lost, one fit is far quicker than many updates. Other learners would gain nothing, and
    # would lose what they changed as they chose.
    if issubclass(setup.learner, BayesianLearner) and end - restart > 2 * MOST_WORK:
        return end
    return restart


def _can_replay(action: Row) -> bool:
    """Another release may have laid out the learner's state in another way."""
    return action["changes"] is None or bool(action["changes"].startswith(f"[{STATE_VERSION},"))
