"""An open study: the database, the learner that follows it, and the lock that threads share."""

from __future__ import annotations

import os
import secrets
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from weakref import WeakSet

from .._learners import Learner
from .._problem import Game
from .._state import STATE_VERSION
from ._database import Database, Row
from ._lock import FairLock
from ._replay._books import WINDOW
from ._replay._replica import Replica
from ._replay._snapshot import events_between_snapshots
from ._replay._standing import Standing
from ._storage._games import game_from
from ._storage._log import Log, event_row
from ._storage._reader import value_in
from ._storage._setup import Setup, learner_name, same_options
from ._storage._store import Store

_SHARE_AT_CLOSING = 1 / 8  # of the events between two snapshots, after which closing writes one


class Handle:
    """A call appends facts to the log. The learner takes them in afterwards, with the database free again."""

    def __init__(self, database: Database, standing: Standing, *, read_only: bool) -> None:
        self.database, self.store, self.standing = database, Store(database), standing
        self.log, self.replica, self.lock = Log(), Replica(), FairLock()
        self._read_only, self._closed, self._wrote, self._in_transaction = read_only, False, False, False
        self._saved_at, self._saved_size = 0, 0  # of the snapshot, when it was last looked at
        self._games: dict[tuple[int, str], Game] = {}  # of recent asks, by their id and stored game
        self._ended: list[tuple[int, str]] = []
        with _handles_lock:
            _handles.add(self)

    @property
    def setup(self) -> Setup:
        """As of the last transaction."""
        setup = self.standing.setup(self.log.game)
        self.log.descriptions[setup.version] = setup.description  # so rows are read in the game's own terms
        return setup

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Log]:
        with self.lock:
            self.require_open(write=write)
            try:
                self._in_transaction = True
                with self.store.transaction(write=write) as tables:
                    self.log.begin(tables)
                    yield self.log
            finally:
                self._in_transaction = False

    @contextmanager
    def reading(self) -> Iterator[Log]:
        with self.transaction(write=False) as log:
            _ = self.setup
            yield log

    @contextmanager
    def writing(self) -> Iterator[Log]:
        """A learner that may refuse what is written takes it in before the commit."""
        with self.lock:
            if self.setup.may_refuse_feedback:
                self.catch_up()
            with self.transaction(write=True) as log:
                if self.setup.may_refuse_feedback:
                    self.follow()
                with self.appending():
                    yield log
            self.save_if_due()

    @contextmanager
    def appending(self) -> Iterator[None]:
        """Within a transaction that writes."""
        log, before = self.log, self.log.tip.event
        yield
        if log.tip.event == before:
            return
        self._wrote = True
        if self.setup.may_refuse_feedback:
            self.follow()
            if self.replica.costly_until > before:  # others cannot know the state that it relearned from
                log.tables.replace_snapshot(self.replica.snapshot(log.tip.event))

    @contextmanager
    def current(self) -> Iterator[Replica]:
        with self.lock:
            self.catch_up()
            yield self.replica

    def catch_up(self) -> None:
        """Bring the learner up to date. However long that takes, it holds up no other process."""
        with self.transaction(write=False) as log:
            news = self.replica.news(log, self.setup)
        self.replica.take_in(news)

    def follow(self) -> None:
        """The same, within the transaction that is under way."""
        self.replica.take_in(self.replica.news(self.log, self.setup))

    def save_after_large_change(self) -> None:
        """Take in a large change that is now stored, and save later openings that work."""
        with self.lock, suppress(OSError):
            self.catch_up()
            self.replica.costly_until = self.log.tip.event
            self.save_if_due()

    def save_if_due(self, share: float = 1) -> None:
        """Write a snapshot, in a transaction of its own. Only time is lost if that fails."""
        position = self.replica.position
        if position is None or self.replica.setup.lacks or not self._is_due(position.event, share):
            return
        with suppress(OSError):
            with self.transaction(write=False) as log:  # another process may have written one
                self._saved_at, self._saved_size = log.tables.snapshot_size(STATE_VERSION)
            if not self._is_due(position.event, share):
                return
            row = self.replica.snapshot(position.event)
            with self.transaction(write=True) as log:
                event = log.tables.among("events", [position.event]).get(position.event, {})
                is_newest = log.tables.snapshot_size(STATE_VERSION)[0] < position.event
                if is_newest and event.get("time") == position.time:
                    log.tables.replace_snapshot(row)
            self._saved_at, self._saved_size = position.event, len(row["content"])

    def game_of(self, action: Row) -> Game:
        """An action's game. If it held a function that is no longer at hand, it cannot be solved."""
        if action["step_game"] is None and action["game"] == self.setup.version:
            return self.setup.game
        return self._games.get((action["id"], action["step_game"])) or game_from(
            self.log.description_of(action)
        )

    def keep_game(self, action: Row, game: Game) -> None:
        self._games[action["id"], action["step_game"]] = game
        if len(self._games) > WINDOW:
            del self._games[next(iter(self._games))]

    def drop_game(self, action: Row) -> None:
        """Of an ask that has ended. The latest stays, as `gain` speaks of it."""
        self._ended.append((action["id"], action["step_game"] or ""))
        self._ended.sort()
        while len(self._ended) > 1:
            self._games.pop(self._ended.pop(0), None)

    def require_open(self, *, write: bool = False) -> None:
        if self._closed:
            raise ValueError(f"the study {self.database.location} is closed: open it again")
        if write and self._read_only:
            raise PermissionError(f"the study {self.database.location} was opened with read_only=True")

    def create(self, game: Game, learner: Any, options: Any, seed: int | None) -> None:
        """Start a study if there is none. What can be refused is tried before anything is made."""
        with self.lock:
            if self.database.has_study():
                return
            setup = Setup.checked(1, game, Learner if learner is None else learner, options)
            seed = secrets.randbits(63) if seed is None else seed
            with self.database.transaction(write=True, create=True) as tables:
                if not tables.format:  # or else another process was first
                    tables.create()
                    tables.insert("study", [{"uid": uuid.uuid4().hex, "seed": str(seed)}])
                    tables.insert("events", [event_row(1, "game", detail={"version": 1})])
                    (row,) = tables.insert("games", [setup.row])
                    self.standing.adopt(replace(setup, row=row), game)

    def verify(self, game: Game | None, learner: Any, options: Any, seed: int | None) -> None:
        """Refuse whatever is given and differs from what is stored."""
        with self.transaction(write=False) as log:
            log.tables.verify(whole=False)
        if seed is not None and seed != log.seed:
            raise ValueError(f"seed is {seed}, but the study began with {log.seed}: leave it out")
        if game is not None and (cause := self.standing.difference(log.game, game)):
            problem = f"game is not the one in {self.database.location}: {cause}"
        elif learner is not None and learner_name(learner) != log.game["learner"]:
            problem = f"learner is {learner_name(learner)}, but the study runs {log.game['learner']}"
        elif options is not None and not same_options(options, log.game):
            problem = f"options differ from the study's, which are {value_in(log.game, 'options')!r:.200}"
        else:
            return
        raise ValueError(
            f"{problem}. To change it and keep what was learned, call update or pass update=True"
        )

    def close(self) -> None:
        with self.lock:
            if self._wrote and not self._closed and self.replica.position is not None:
                with suppress(OSError, ValueError):  # only a cache is lost
                    self.catch_up()
                    self.save_if_due(_SHARE_AT_CLOSING)
            self._closed = True
            self.database.close()

    def disconnect_if_idle(self) -> None:
        if not self._in_transaction:
            self.database.close()

    def _is_due(self, event: int, share: float) -> bool:
        if self.replica.costly_until > max(self._saved_at, 1):
            return True
        return event - self._saved_at >= share * events_between_snapshots(self._saved_size)


# A forked child must inherit neither a connection, nor a lock that another thread holds.
_handles: WeakSet[Handle] = WeakSet()
_handles_lock = threading.RLock()
_held: list[Handle] = []


def _before_fork() -> None:
    _handles_lock.acquire()
    _held[:] = [handle for handle in _handles if handle.lock.acquire(timeout=60)]
    for handle in _held:
        handle.disconnect_if_idle()


def _after_fork(*, in_child: bool) -> None:
    while _held:
        lock = _held.pop().lock
        if in_child:
            lock.forget_waiters()
        lock.release()
    _handles_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
