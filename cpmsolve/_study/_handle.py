"""An open study: the database, the learner that follows it, and the lock that threads share."""

from __future__ import annotations

import os
import secrets
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

from .._learners import Learner
from .._problem import Game
from ._database import Database
from ._replay._replica import Replica
from ._replay._standing import Standing
from ._storage._log import Log
from ._storage._setup import Setup, learner_name, same_options
from ._update import add_game


class Handle:
    def __init__(self, database: Database, game: Game | None, learner: Any, *, read_only: bool) -> None:
        self.database, self.log, self.lock = database, Log(), threading.RLock()
        self.replica = Replica(self.log, Standing(self.log, game, learner))
        self._read_only, self._closed, self._wrote = read_only, False, False
        with _handles_lock:
            _handles.add(self)

    @contextmanager
    def transaction(self, *, write: bool, catch_up: bool = True, create: bool = False) -> Iterator[Log]:
        with self.lock:
            self.require_open()
            if write and self._read_only:
                raise PermissionError(f"the study {self.database.location} was opened with read_only=True")
            with self.database.transaction(write=write, create=create) as tables:
                self.log.begin(tables)
                if catch_up:
                    self.replica.catch_up()
                before = self.log.head
                yield self.log
                if changed := self.log.head is not before:
                    self.replica.settle()
            self._wrote |= changed

    @contextmanager
    def current(self) -> Iterator[Replica]:
        """The learner, up to date. The database is free again, so a long solve holds up no other process."""
        with self.lock:
            with self.transaction(write=False):
                pass
            yield self.replica

    def require_open(self) -> None:
        if self._closed:
            raise ValueError(f"the study {self.database.location} is closed: open it again")

    def create(self, game: Game, learner: Any, options: Any, seed: int | None) -> None:
        """Start a study if there is none. What can be refused is tried before anything is made."""
        if self.database.has_study():
            return
        setup = Setup.checked(1, game, Learner if learner is None else learner, options)
        with self.transaction(write=True, catch_up=False, create=True) as log:
            if log.tables.blank:  # or else another process was first
                log.tables.create()
                seed = secrets.randbits(63) if seed is None else seed
                log.tables.insert("study", [{"uid": uuid.uuid4().hex, "seed": str(seed)}])
                add_game(log, self.replica, setup)

    def verify(self, game: Game | None, learner: Any, options: Any, seed: int | None) -> None:
        """Refuse whatever is given and differs from what is stored."""
        with self.transaction(write=False, catch_up=False) as log:
            log.tables.verify(whole=False)
            log.reread()
            stored = log.last_game()
            stored_options = log.value(stored, "options")
        if seed is not None and seed != log.seed:
            raise ValueError(f"seed is {seed}, but the study began with {log.seed}: leave it out")
        if game is not None and (cause := self.replica.standing.difference(stored, game)):
            problem = f"game is not the one in {self.database.location}: {cause}"
        elif learner is not None and learner_name(learner) != stored["learner"]:
            problem = f"learner is {learner_name(learner)}, but the study runs {stored['learner']}"
        elif options is not None and not same_options(options, stored):
            problem = f"options differ from the study's, which are {stored_options!r:.200}"
        else:
            return
        raise ValueError(
            f"{problem}. To change it and keep what was learned, call update or pass update=True"
        )

    def close(self) -> None:
        with self.lock:
            if not self._closed and self._wrote and self.replica.worth_saving:
                # Only a cache is lost if this fails.
                with suppress(OSError, ValueError), self.transaction(write=True):
                    self.replica.save()
            self._closed = True


# A child forked in the middle of another thread's transaction would inherit locks that nobody releases.
_handles: WeakSet[Handle] = WeakSet()
_handles_lock = threading.RLock()
_held: list[threading.RLock] = []


def _hold_locks() -> None:
    _handles_lock.acquire()
    _held[:] = [handle.lock for handle in _handles if handle.lock.acquire(timeout=60)]


def _release_locks() -> None:
    for lock in *_held, _handles_lock:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold_locks, after_in_parent=_release_locks, after_in_child=_release_locks)
