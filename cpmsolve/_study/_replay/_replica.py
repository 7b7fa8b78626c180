"""The learner in this process, kept in step with the database."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ..._learners import BaseLearner, Ledger, Pending
from ..._problem import Action, Asked, Cancellation, Game, History, Observation, Played, Step
from ...oracles import Solution, SolverError
from .._database import Row
from .._storage._codec import Codec
from .._storage._games import game_from, self_contained
from .._storage._log import Entry, Log
from .._storage._setup import Setup
from . import _past
from ._snapshot import load_snapshot, save_snapshot
from ._standing import Standing

# The learner sees the pending actions among so many last asks, so those never answered cost nothing.
_WINDOW = 500
# A snapshot is due once the steps since the last have taken so many times what one costs to write.
_WORK_PER_SNAPSHOT = 5
_DISK_BYTES_PER_SECOND = 50e6
_SECONDS_TO_READ_AN_EVENT = 5e-4


class Replica:
    """The events after the snapshot are replayed, and where that fails the learner relearns from the whole log."""

    setup: Setup
    learner: BaseLearner

    def __init__(self, log: Log, standing: Standing) -> None:
        self.log, self.standing = log, standing
        # The last event taken in, or None while the learner changes. After a failed transaction it is
        # None or an event that the log lacks, and either makes the next one start from the database.
        self._position: tuple[int, str] | None = None
        self._times: dict[int, float] = {}  # of the open asks, where it is not their id
        # In seconds: the events since the snapshot, a typical one, and a snapshot's writing and restoring.
        self._work, self._event_cost, self._save_cost, self._restore_cost = 0.0, 0.0, 0.0, 0.0
        self._beyond_replay = False

    @property
    def game(self) -> Game:
        return self.setup.game

    @property
    def ledger(self) -> Ledger:
        return self.learner.ledger

    @property
    def worth_saving(self) -> bool:
        return self._beyond_replay or self._work > self._save_cost

    def catch_up(self) -> None:
        """Take in what other processes have written."""
        log, position = self.log, self._position
        if position == _place_of(log.head):
            log.adopt(self.setup.version, self.game)
            return
        self._position, stored = None, log.last_game()
        known = position and position in map(_place_of, log.tables.among("events", position[:1]).values())
        at = position[0] if position and known and stored["version"] == self.setup.version else 0
        if not at:
            log.reread()
            self.setup = self.standing.setup(stored)
        log.adopt(self.setup.version, self.game)
        near = at and (log.head["number"] - at) * self._event_cost < self._restore_cost
        if not near or not self._replay(after=at):
            at = self._load(after=at) or (0 if near else at)
            if not at or not self._replay(after=at):
                self.relearn()
        self._position = _place_of(log.head)

    def adopt(self, setup: Setup) -> None:
        """Start on the game that was just added to the log."""
        self._position, self.setup = None, setup
        self.standing.adopt(self.setup)
        self.log.reread()
        self.log.adopt(setup.version, setup.game)
        self.relearn()

    def settle(self) -> None:
        """End a transaction that wrote."""
        due = self._beyond_replay or self._work > _WORK_PER_SNAPSHOT * self._save_cost
        if self._position is None and due:
            self.save()
        self._position = _place_of(self.log.head)

    def asked(self, entry: Entry) -> Asked:
        return entry.asked(self._times.get(entry.action.id, float(entry.action.id)))

    def game_of(self, row: Row) -> Game:
        """An action's game. If it held a function that is no longer at hand, it cannot be solved."""
        if row["step_game"] is None and row["game"] == self.setup.version:
            return self.game
        pending = self.ledger.pending.get(row["id"])
        return (pending and pending.game) or game_from(self.log.description_of(row))

    def ask(self, step: Step, key: Any, event: Row, *, replayable: bool = True) -> Pending:
        with self._changing():
            ledger = self.ledger
            step.time = ledger.clock.read(_past.today(self.log, ledger.clock, key, event))
            choice, number = ledger.plan(self.learner, step), ledger.next_id
            asked = Asked(number, choice.rows, choice.observer, step.outcomes, step.time)
            action = Action(number, choice.solution, bool(choice.exploring), choice.rows, ledger.issuer, key)
            self.learner.record(Played.of(step, choice.solution, number)._replace(notes=choice.notes))
            ledger.record(pending := Pending(asked, action, step.game))
            ledger.pending.pop(pending.asked.id - _WINDOW, None)
            if step.time != pending.asked.id:
                self._times[pending.asked.id] = step.time
            self._beyond_replay |= not replayable
            return pending

    def tell(self, observation: Observation, ran: Solution | None) -> None:
        with self._changing():
            self.learner.learn(replace(observation, ran=ran))
            if observation.asked is not None:
                row = self.log.tables.get("actions", observation.asked.id)
                self.ledger.close(observation.asked.id, ran or self.log.entry(row).action.solution)
                self._times.pop(observation.asked.id, None)

    def cancel(self, entry: Entry) -> None:
        with self._changing():
            self.learner.forget(Cancellation(self.asked(entry), None))
            self.ledger.cancel(entry.action, None)
            self._times.pop(entry.action.id, None)

    def observe(self, rows: Sequence[Row], event: Row) -> None:
        """Learn the feedback that an event brought unasked."""
        given = _past.given_times(self.log, self.ledger.clock, rows, event)
        with self._changing(), self.ledger.undone_on_failure(self.learner):
            for observation in _past.unasked(self.log, rows, self.ledger.clock.times(given)):
                self.learner.learn(observation)
            self._beyond_replay |= event["kind"] == "import"

    def correct(self) -> None:
        """Follow a change to past feedback."""
        self.relearn(self.learner.state())

    def relearn(self, earlier: dict[str, Any] | None = None) -> None:
        """Teach a new learner all the feedback at once."""
        log, self._position, self._beyond_replay = self.log, None, True
        self.learner = self.setup.new_learner(log.seed)
        past = _past.read_past(log, self.ledger.clock)
        if past.actions:  # the seed's first random numbers are spent
            fresh = np.random.default_rng([log.seed, log.head["number"]])
            self.learner.rng.bit_generator.state = fresh.bit_generator.state
        waiting = [row for row in past.actions if row["state"] == "pending"]
        self._times = {row["id"]: float(at) for row in waiting if (at := past.times[row["id"]]) != row["id"]}
        asks, steps = len(past.actions), sum(row["state"] in ("pending", "told") for row in past.actions)
        window = self._window(asks, log.head["number"])
        clock = self.ledger.clock.state()
        standing = [row for row in waiting if row["game"] == self.setup.version and not row["step_game"]]

        def resume() -> None:
            self.ledger.restore({"issuer": log.uid, "next_id": asks, "steps": steps, "clock": clock})
            self.ledger.in_force = past.in_force or self.ledger.in_force
            self.ledger.pending = {each.asked.id: each for each in window}

        resume()
        pending = [self.asked(log.entry(row)) for row in standing]
        self.learner.relearn(History([*past.observations, *past.played], pending, earlier))
        resume()  # again, as `earlier` has books of its own

    def save(self) -> None:
        started = time.thread_time()
        times = np.fromiter(self._times, np.int64), np.fromiter(self._times.values(), float)
        self._saved(started, save_snapshot(self.log, self.game.oracle.labels, (self.learner.state(), times)))

    def copy(self) -> BaseLearner:
        codec = Codec(self.game.oracle.labels, bytearray())
        learner = self.setup.new_learner(self.log.seed)
        learner.restore(codec.loads(codec.dumps(self.learner.state())))
        learner.ledger.pending = dict(self.ledger.pending)
        return learner

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._position, started = None, time.perf_counter()
        yield
        cost = time.perf_counter() - started + _SECONDS_TO_READ_AN_EVENT
        self._work, self._event_cost = self._work + cost, (self._event_cost + cost) / 2

    def _window(self, asks: int, event: int) -> list[Pending]:
        """The recent asks that were open just after an event."""
        log = self.log
        entries = [
            log.entry(row)
            for row in log.tables.rows("actions", start=max(asks - _WINDOW, 0))
            if row["game"] == self.setup.version and row["asked"] <= event < (row["closed"] or event + 1)
        ]
        return [Pending(self.asked(entry), entry.action) for entry in entries]

    def _load(self, after: int) -> int | None:
        """The event that the snapshot stands at, if there is one to use."""
        started = time.thread_time()
        if (snapshot := load_snapshot(self.log, self.game.oracle.labels, after)) is None:
            return None
        event, (state, (numbers, times)), size = snapshot
        if event > self.log.head["number"]:
            raise self.log.tables.damaged("its last events are lost")
        self._saved(started, size)
        self.learner = self.setup.new_learner(self.log.seed)
        self.learner.restore(state)
        self._restore_cost = time.thread_time() - started
        self._times = dict(zip(numbers.tolist(), times.tolist(), strict=True))
        self.ledger.pending = {each.asked.id: each for each in self._window(self.ledger.next_id, event)}
        return event

    def _saved(self, started: float, size: int) -> None:
        self._save_cost = time.thread_time() - started + size / _DISK_BYTES_PER_SECOND
        self._work, self._beyond_replay = 0.0, False

    def _replay(self, after: int) -> bool:
        """False if that cannot lead to what the log says."""
        log = self.log
        for event in log.tables.rows("events", start=after + 1):
            if event["kind"] == "observe":
                with log.decoding(event):
                    record = log.value(event, "detail")["record"]
                self.observe([log.tables.get("feedback", record)], event)
                continue
            if event["kind"] not in ("ask", "tell", "cancel", "expire"):
                return False
            entry = log.entry(log.tables.get("actions", event["action"]))
            if event["kind"] == "tell":
                answer = _past.answer(log, log.answer(entry.action.id), entry.row, self.asked(entry).time)
                self.tell(answer, answer.ran)
            elif event["kind"] != "ask":
                self.cancel(entry)
            elif not self._ask_again(entry, event):
                return False
        return True

    def _ask_again(self, stored: Entry, event: Row) -> bool:
        log, row, game = self.log, stored.row, None
        if row["step_game"] is not None:
            if not self_contained(description := log.description_of(row)):
                return False
            game = game_from(description)
        unavailable, pin, previous = (log.value(row, name) for name in ("unavailable", "pin", "previous"))
        try:
            step = self.ledger.step(self.game, game, unavailable or (), pin or (), previous)
            asked, action, _ = self.ask(step, stored.action.key, event)
        except (SolverError, ValueError):  # a time limit, say, which the first solve met
            return False
        return action == stored.action and asked.rows.same_as(stored.rows)


def _place_of(event: Row) -> tuple[int, str]:
    """A backup that was restored may have other events under the same numbers."""
    return event["number"], event["time"]
