"""An open study: the database, the learner that follows it, and the lock that threads share."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._problem import Game
from .._state import STATE_VERSION
from ._database import Database, Row
from ._lock import FairLock
from ._replay._books import WINDOW
from ._replay._replica import Position, Replica
from ._replay._standing import Standing
from ._storage._games import game_from
from ._storage._log import Log
from ._storage._setup import Setup
from ._storage._store import Store

_SHARE_AT_CLOSING = 1 / 8  # of the work between two snapshots, after which closing writes one


class Handle:
    """The parts of an open study, and the transactions that its calls run in.

    A call appends facts to the `log`. The `replica` takes them in afterwards, with the database free again.
    """

    def __init__(self, database: Database, standing: Standing, *, read_only: bool) -> None:
        self.database, self.store, self.standing = database, Store(database), standing
        self.log, self.replica = Log(), Replica()
        self.lock = FairLock(before_fork=self.store.disconnect_if_idle)
        self._read_only, self._closed, self._wrote = read_only, False, False
        self._step_games: dict[tuple[int, str], Game] = {}  # by the ask's id and the game's digest
        self._last_ended = 0, ""  # the key there of the newest ask that has ended

    @property
    def setup(self) -> Setup:
        """The standing game and learner, as the last transaction found them."""
        setup = self.standing.setup(self.log.game)
        self.log.descriptions[setup.version] = setup.description  # so rows are read in the game's own terms
        return setup

    @property
    def last_setup(self) -> Setup:
        """The same, or an earlier one where the study has moved on to code that this process lacks."""
        return self.standing.last_setup or self.setup

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Log]:
        """A bare transaction. It works even where the user's game or learner no longer matches the study."""
        with self.lock:
            self.require_open(write=write)
            with self.store.transaction(write=write) as tables:
                self.log.begin(tables)
                yield self.log

    @contextmanager
    def reading(self) -> Iterator[Log]:
        """A transaction that reads, for a user who has brought all that the study needs."""
        with self.transaction(write=False) as log:
            _ = self.setup  # raises if the user's game, learner or model is missing
            yield log

    @contextmanager
    def writing(self) -> Iterator[Log]:
        """A transaction that appends facts."""
        with self.lock:
            if self.last_setup.may_refuse_feedback:  # do the slow part before the write lock is taken
                self.catch_up()
            with self.transaction(write=True) as log:
                if self.setup.may_refuse_feedback:
                    self.follow()
                with self.appending():
                    yield log
            self.save_if_due()

    @contextmanager
    def appending(self) -> Iterator[None]:
        """Surrounds new facts. A learner that may refuse them takes them in before they are committed."""
        log, before = self.log, self.log.tip.event
        yield
        if log.tip.event == before:
            return
        self._wrote = True
        if self.setup.may_refuse_feedback:
            self.follow()
            if self.replica.relearned_at > before:  # other processes lack the state that it relearned from
                log.tables.replace_snapshot(self.replica.snapshot())

    @contextmanager
    def current(self) -> Iterator[Replica]:
        """The learner, up to date, and kept from other threads."""
        with self.lock:
            self.catch_up()
            yield self.replica

    def catch_up(self) -> None:
        """Bring the learner up to date. However long that takes, it holds up no other process."""
        with self.transaction(write=False) as log:
            backlog = self.replica.backlog(log, self.setup)
        self.replica.take_in(backlog)

    def follow(self) -> None:
        """Bring the learner up to date within the transaction that is under way."""
        self.replica.take_in(self.replica.backlog(self.log, self.setup))

    def checkpoint(self, share: float = 1) -> None:
        """Take in what was just stored, so that a snapshot can spare other processes that work."""
        with self.lock, suppress(OSError, ValueError):  # the call has succeeded, whatever happens here
            self.catch_up()
            self.save_if_due(share)

    def save_if_due(self, share: float = 1) -> None:
        """Write a snapshot, in a transaction of its own. A failure loses only time, so it is never raised."""
        position, unsaved = self.replica.position, self.replica.unsaved
        if position is None or self.replica.setup.lacks or not unsaved.is_due(share):
            return
        try:
            with self.transaction(write=False) as log:  # another process may have written one
                unsaved.note_snapshot(*log.tables.snapshot_size(STATE_VERSION))
            if unsaved.is_due(share):
                unsaved.clear()
                self._save(position)
        except TypeError as error:
            warnings.warn(f"each opening will read the whole log again, as {error}", stacklevel=1)
        except (OSError, ValueError):
            pass

    def game_of(self, action: Row) -> Game:
        """An action's game. If it held a function that is no longer at hand, it cannot be solved."""
        if action["step_game"] is None and action["game"] == self.setup.version:
            return self.setup.game
        kept = self._step_games.get((action["id"], action["step_game"]))
        return kept or game_from(self.log.description_of(action))

    def keep_game(self, action: Row, game: Game) -> None:
        """Remember an ask's own game, which may hold a function, or take long to build again."""
        self._step_games[action["id"], action["step_game"]] = game
        if len(self._step_games) > WINDOW:
            del self._step_games[next(iter(self._step_games))]

    def drop_game(self, action: Row) -> None:
        """Forget the game of an ask that has ended. The newest of those stays, as `gain` speaks of it."""
        older, self._last_ended = sorted([self._last_ended, (action["id"], action["step_game"] or "")])
        self._step_games.pop(older, None)

    def require_open(self, *, write: bool = False) -> None:
        if self._closed:
            raise ValueError(f"the study {self.database.location} is closed: open it again")
        if write and self._read_only:
            raise PermissionError(f"the study {self.database.location} was opened with read_only=True")

    def close(self) -> None:
        with self.lock:
            if self._wrote and not self._closed and self.replica.position is not None:
                self.checkpoint(_SHARE_AT_CLOSING)
            self._closed = True
            self.database.close()

    def _save(self, position: Position) -> None:
        row = self.replica.snapshot()
        with self.transaction(write=True) as log:
            is_newest = log.tables.snapshot_size(STATE_VERSION)[0] < position.event
            if is_newest and position.events_after(log) is not None:
                log.tables.replace_snapshot(row)
