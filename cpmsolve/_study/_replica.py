"""The learner in this process, kept in step with the file."""

from __future__ import annotations

import hashlib
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._action import Action
from .._game import Game
from .._learners._base import BaseLearner
from ..oracles import SolverError
from ..oracles._arrays import Floats
from ._carry import translated
from ._codec import Codec, loads, rows_text
from ._log import Entry, Log, Sums
from ._rebuild import rebuild_from, recount
from ._setup import Setup, difference, self_contained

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

    def __init__(self, log: Log, game: Game | None) -> None:
        self._log = log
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
        self.rebuild()

    def settle(self) -> None:
        """End a transaction that wrote."""
        if self._position is None and (self._rebuilt or self._work > _WORK_PER_SNAPSHOT * self._save_cost):
            self.save()
        self._position = self._log.head()

    @property
    def worth_saving(self) -> bool:
        return self._rebuilt or self._work > self._save_cost

    def ask(self, unavailable: Any) -> Action:
        with self._changing():
            action = self.learner.ask(unavailable=unavailable)
            self.learner._pending.pop(action.id - _WINDOW, None)
            return action

    def tell(self, entry: Entry, y: Floats) -> None:
        if entry.game == self.version:
            with self._changing():
                self.learner.tell(self._put_back(entry), y)
        elif self.learner._adaptive:
            self.observe(Sums.of(entry.action._rows, y, entry.game))
        elif entry.action._observer is not None:
            self.correct()

    def cancel(self, entry: Entry) -> None:
        with self._changing():
            if entry.game == self.version:
                self.learner.cancel(self._put_back(entry))
            else:
                self.learner._steps -= 1

    def observe(self, sums: Sums) -> None:
        with self._changing():
            rows, y = translated(self._log, sums, self.game, self.version)
            if len(rows):
                self.learner._observe(rows, y)

    def absorb(self, sums: Sums) -> None:
        """Observe more than is worth replaying."""
        self.observe(sums)
        self._rebuilt = True

    def correct(self) -> None:
        """Follow a change to past feedback. A learner in rounds keeps its place in its schedule."""
        if self.learner._adaptive:
            self.rebuild()
        else:
            self._position, self._rebuilt = None, True
            recount(self._log, self.learner, self.version)

    def rebuild(self) -> None:
        self._position, self._rebuilt = None, True
        self._renew()
        rebuild_from(self._log, self.learner, self.version)
        self._load_pending(self._log.head()[0])

    def save(self) -> None:
        started, arrays = time.thread_time(), bytearray()
        state = Codec(buffer=arrays).dumps(self.learner._state())
        new = self._log.insert(
            "snapshot",
            event=self._log.head()[0],
            code=_CODE,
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
        learner._restore(codec.loads(codec.dumps(self.learner._state())))
        learner._pending = dict(self.learner._pending)
        return learner

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._position, started = None, time.perf_counter()
        yield
        self._work += time.perf_counter() - started

    def _put_back(self, entry: Entry) -> int:
        return self.learner._pending.setdefault(entry.action.id, entry.action).id

    def _read_setup(self) -> None:
        stored = self._log.last_game()
        if self._known is None or self._known[0] != stored:
            game = None if self_contained(stored) else self.offered
            if game is not None and (cause := self.difference(stored, game)):
                raise ValueError(f"the study has moved on to another game ({cause}): open it again with that")
            self._known = stored, Setup.read(stored, game)
        self.setup, self.version = self._known[1], stored["version"]

    def _renew(self) -> None:
        self.learner = self.setup.new_learner(self._log.seed)
        self.learner._issuer = self._log.uid

    def _load_pending(self, event: int) -> None:
        recent = "id >= ? AND game = ? AND asked <= ? AND (closed IS NULL OR closed > ?) ORDER BY id"
        for entry in self._log.entries(recent, self.learner._next_id - _WINDOW, self.version, event, event):
            self._put_back(entry)

    def _load_snapshot(self, after: int) -> int | None:
        """The event that the snapshot stands at, if it is later than `after` and this code wrote it."""
        columns = "event, checksum, CAST(state AS BLOB) AS state, arrays"
        started, query = time.thread_time(), f"SELECT {columns} FROM snapshot WHERE event > ? AND code = ?"
        stored = self._log.one(query, after, _CODE)
        if stored is None or stored["checksum"] != zlib.crc32(stored["arrays"], zlib.crc32(stored["state"])):
            return None
        state = Codec(self.game.oracle.labels, stored["arrays"]).loads(stored["state"].decode())
        self._renew()
        self.learner._restore(state)
        self._load_pending(stored["event"])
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
            if kind == "observe":
                self.observe(log.sums("record = ?", loads(detail)["record"]))
                continue
            if kind not in ("ask", "tell", "cancel", "expire"):
                return False
            entry = log.find(number)
            if kind == "ask":
                if not self._ask_again(entry.action):
                    return False
            elif kind != "tell":
                self.cancel(entry)
            elif entry.game == self.version or self.learner._adaptive or entry.action._observer is None:
                self.tell(entry, log.answer(number))
            else:  # it takes a recount, which would read ahead
                return False
        return True

    def _ask_again(self, stored: Action) -> bool:
        (unavailable,) = self._log.one("SELECT unavailable FROM actions WHERE id = ?", stored.id)
        try:
            action = self.ask(loads(unavailable or "[]"))
        except SolverError:  # a time limit, say, which the first solve met
            return False
        return action == stored and rows_text(action._rows) == rows_text(stored._rows)


def _source_digest() -> str:
    """Any change to a learner may change what its state means, so a snapshot fits only its own code."""
    digest = hashlib.sha256()
    package = Path(__file__).parent.parent
    for path in sorted(path for part in ("_learners", "_study") for path in (package / part).rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:32]


_CODE = _source_digest()  # at once, before an upgrade can change the files under a running process
