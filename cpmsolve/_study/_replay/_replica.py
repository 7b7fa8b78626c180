"""The learner in this process, kept in step with the file."""

from __future__ import annotations

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import numpy as np

from ..._learners import BaseLearner, Ledger, Pending, ledger_of
from ..._model import (
    Action,
    Asked,
    Game,
    History,
    Observation,
    rows_of,
)
from ..._state import STATE_VERSION
from ...oracles import SolverError
from .._storage._codec import Codec, loads, rows_text
from .._storage._log import Log
from .._storage._setup import Setup, difference, self_contained

# The learner sees the pending actions among so many last asks, so those never answered cost nothing.
_WINDOW = 500
# A snapshot is due once the steps since the last have taken so many times what one costs to write.
_WORK_PER_SNAPSHOT = 3
_DISK_BYTES_PER_SECOND = 200e6


class Replica:
    """A snapshot in the file is a cache: the events after it are replayed, and the log settles any doubt."""

    setup: Setup
    version: int
    learner: BaseLearner

    def __init__(self, log: Log, game: Game | None, learner: Any) -> None:
        self._log, self.offered_learner = log, learner
        self.offered = game  # for when the stored game holds a function
        self._match: tuple[dict[str, Any], Game] | None = None
        self._known: tuple[dict[str, Any], Setup] | None = None
        # The last event taken in, or None while the learner changes. After a failed transaction it is
        # None or an event that the file lacks, and either makes the next one start from the file.
        self._position: tuple[int, str] | None = None
        self._work, self._save_cost = 0.0, 0.0  # in seconds
        self._rebuilt = False  # so that no replay leads here

    @property
    def game(self) -> Game:
        return self.setup.game

    def difference(self, stored: dict[str, Any], game: Game) -> str | None:
        """What tells `game` from the stored one. A match is remembered, as it can take several solves."""
        if self._match != (stored, game):
            if cause := difference(stored, game):
                return cause
            self._match = stored, game
        return None

    def catch_up(self) -> None:
        """Take in what other processes have written."""
        log, position = self._log, self._position
        if position == (head := log.head()):
            log.adopt(self.version, self.game)
            return
        self._position = None
        if position and not log.one("SELECT 1 FROM events WHERE number = ? AND time = ?", *position):
            position = None
        at = position[0] if position else 0
        if not at or log.one("SELECT max(version) FROM games")[0] != self.version:
            log.reread()
            self._read_setup()
            at = 0
        at = self._load_snapshot(after=at) or at
        if not at or not self._replay(after=at):
            self.rebuild()
        self._position = head

    def adopt(self, setup: Setup) -> None:
        """Start on the game that was just added to the log."""
        self._position, stored = None, self._log.last_game()
        self.setup, self.version, self._match = setup, stored["version"], (stored, setup.game)
        self._log.reread()
        self._log.adopt(self.version, setup.game)
        self.rebuild()

    def settle(self) -> None:
        """End a transaction that wrote."""
        if self._position is None and (self._rebuilt or self._work > _WORK_PER_SNAPSHOT * self._save_cost):
            self.save()
        self._position = self._log.head()

    @property
    def worth_saving(self) -> bool:
        return self._rebuilt or self._work > self._save_cost

    def ask(self, unavailable: Any) -> tuple[Asked, Action]:
        with self._changing():
            step = self._ledger.step(self.game, None, unavailable, ())
            asked, action, _ = self._ledger.ask(self.learner, step)
            self._ledger.pending.pop(asked.id - _WINDOW, None)
            return asked, action

    def learn(self, observation: Observation) -> None:
        with self._changing():
            self._ledger.tell(self.learner, observation)

    def cancel(self, asked: Asked) -> None:
        with self._changing():
            self._ledger.cancel(self.learner, asked)

    def absorb(self, observations: list[Observation]) -> None:
        """Learn more than is worth replaying."""
        for _, part in groupby(observations, key=lambda observation: observation.outcomes):
            self.learn(Observation.stack(list(part)))
        self._rebuilt = True

    def correct(self) -> None:
        """Follow a change to past feedback."""
        self.rebuild(self.learner.state())

    def rebuild(self, earlier: dict[str, Any] | None = None) -> None:
        """Teach a new learner all the feedback at once."""
        log, self._position, self._rebuilt = self._log, None, True
        self.learner = self.setup.new_learner(log.seed)
        asks, steps = log.one("SELECT count(*), coalesce(sum(state IN ('pending', 'told')), 0) FROM actions")
        if asks:  # the seed's first random numbers are spent
            fresh = np.random.default_rng([log.seed, log.head()[0]])
            self.learner.rng.bit_generator.state = fresh.bit_generator.state
        pending = [entry.asked for entry in log.entries("state = 'pending' AND game = ?", self.version)]
        self.learner.relearn(History(log.observations(), pending, earlier))
        self._resume(asks, steps, log.head()[0])

    def save(self) -> None:
        started, arrays = time.thread_time(), bytearray()
        state = Codec(buffer=arrays).dumps(self.learner.state())
        new = self._log.insert(
            "snapshot",
            event=self._log.head()[0],
            code=STATE_VERSION,
            checksum=zlib.crc32(arrays, zlib.crc32(state.encode())),
            state=state,
            arrays=arrays,
        )
        # Only now: pages that are freed and used again in one transaction must be copied to the journal.
        self._log.db.execute("DELETE FROM snapshot WHERE rowid != ?", (new,))
        self._saved(started, len(arrays))

    def copy(self) -> BaseLearner:
        codec = Codec(self.game.oracle.labels, bytearray())
        learner = self.setup.new_learner(self._log.seed)
        learner.restore(codec.loads(codec.dumps(self.learner.state())))
        ledger_of(learner).pending.update(self._ledger.pending)
        return learner

    @property
    def _ledger(self) -> Ledger:
        return ledger_of(self.learner)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._position, started = None, time.perf_counter()
        yield
        self._work += time.perf_counter() - started

    def _read_setup(self) -> None:
        stored = self._log.last_game()
        if self._known is None or self._known[0] != stored:
            game = None if self_contained(stored) else self.offered
            if game is not None and (cause := self.difference(stored, game)):
                raise ValueError(f"the study has moved on to another game ({cause}): open it again with that")
            self._known = stored, Setup.read(stored, game, self.offered_learner)
        self.setup, self.version = self._known[1], stored["version"]
        self._log.adopt(self.version, self.game)

    def _resume(self, asks: int, steps: int, event: int) -> None:
        recent = "id >= ? AND game = ? AND asked <= ? AND (closed IS NULL OR closed > ?) ORDER BY id"
        entries = self._log.entries(recent, asks - _WINDOW, self.version, event, event)
        ledger = self._ledger
        ledger.issuer, ledger.next_id, ledger.steps, ledger.clock.now = self._log.uid, asks, steps, asks
        ledger.pending = {entry.asked.id: Pending(entry.asked, entry.action) for entry in entries}

    def _load_snapshot(self, after: int) -> int | None:
        """The event that the snapshot stands at, if it is later than `after` and has this version of the state."""
        columns = "event, checksum, CAST(state AS BLOB) AS state, arrays"
        started, query = time.thread_time(), f"SELECT {columns} FROM snapshot WHERE event > ? AND code = ?"
        stored = self._log.one(query, after, STATE_VERSION)
        if stored is None or stored["checksum"] != zlib.crc32(stored["arrays"], zlib.crc32(stored["state"])):
            return None
        state = Codec(self.game.oracle.labels, stored["arrays"]).loads(stored["state"].decode())
        self.learner = self.setup.new_learner(self._log.seed)
        self.learner.restore(state)
        self._resume(self._ledger.next_id, self._ledger.steps, stored["event"])
        self._saved(started, len(stored["arrays"]))
        return int(stored["event"])

    def _saved(self, started: float, size: int) -> None:
        self._save_cost = time.thread_time() - started + size / _DISK_BYTES_PER_SECOND
        self._work, self._rebuilt = 0.0, False

    def _replay(self, after: int) -> bool:
        """False if that cannot lead to what the log says."""
        log = self._log
        events = log.all("SELECT kind, action, detail FROM events WHERE number > ? ORDER BY number", after)
        for kind, number, detail in events:
            if kind in ("observe", "tell"):
                which = ("action = ?", number) if kind == "tell" else ("record = ?", loads(detail)["record"])
                for observation in log.observations(*which):
                    self.learn(observation)
            elif kind in ("cancel", "expire"):
                self.cancel(log.find(number).asked)
            elif kind != "ask" or not self._ask_again(log.find(number).action):
                return False
        return True

    def _ask_again(self, stored: Action) -> bool:
        (unavailable,) = self._log.one("SELECT unavailable FROM actions WHERE id = ?", stored.id)
        try:
            _, action = self.ask(loads(unavailable or "[]"))
        except SolverError:  # a time limit, say, which the first solve met
            return False
        return action == stored and rows_text(rows_of(action)) == rows_text(rows_of(stored))
