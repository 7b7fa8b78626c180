"""The public face of a study."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from .._learners import BaseLearner, Recommendation, require_adaptive
from .._model import (
    Action,
    Game,
    require_game,
)
from .._tables import read_log
from ..oracles._arrays import Floats, Ints
from ..oracles._checks import as_count, as_number
from . import _actions, _update
from ._handle import Handle
from ._imports import _unasked
from ._imports._unasked import ImportSummary
from ._storage._file import File
from ._views import _frames
from ._views._explain import Explanation, explain

if TYPE_CHECKING:
    from pandas import DataFrame


class Study:
    """A learner that lives in one SQLite file. This creates it, or opens it where it left off.

    Each call is one transaction: once it returns it is on disk, and if it raises it has changed nothing.
    Processes and threads may share the file. What is given for an existing study must match what it holds.

    Args:
        game: Needed to create a study, and to reopen one whose game holds a function of yours.
        learner: A learner's class. By default the study's own, or `Learner` for a new one. A class of
            yours is needed again at each opening.
        options: The learner's keyword arguments.
        seed: Fixes the actions. By default one is drawn and stored.
        update: Where `game`, `learner` or `options` differ from the study's, `update` it instead of refusing.
        read_only: Never create or change the file.
        timeout: How many seconds to wait for another process, before a `TimeoutError`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        game: Game | None = None,
        *,
        learner: type[BaseLearner] | None = None,
        options: dict[str, Any] | None = None,
        seed: int | None = None,
        update: bool = False,
        read_only: bool = False,
        timeout: float = 60,
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"path must name the study's file, not be a {type(path).__name__}")
        if path == ":memory:":
            raise ValueError("path must name a file: to learn in memory, use a learner without a study")
        if game is not None:
            require_game(game)
        elif update:
            raise ValueError("update=True needs the game to update to")
        seed = None if seed is None else as_count(seed, "seed", least=0)
        self.path = Path(path).absolute()
        file = File(self.path, as_number(timeout, "timeout", zero=True))
        self._handle = handle = Handle(file, game, learner, read_only=read_only)
        self._replica = handle.replica
        if game is not None and not read_only:
            handle.create(game, learner, options, seed)
        elif file.missing:
            raise FileNotFoundError(f"there is no study at {self.path}: give a game to start one")
        if game is not None and update:
            handle.verify(None, None, None, seed)
            self.update(game, learner=learner, options=options)
        else:
            handle.verify(game, learner, options, seed)
        with handle.current():
            pass

    def ask(self, key: Any = None, *, unavailable: Iterable[Any] = ()) -> Action:
        """The next action. The same `key`, such as a date, gives the same action ever after.

        `unavailable` names workers, tasks or items to leave out of this one decision.
        """
        with self._handle.transaction(write=True) as log:
            return _actions.ask(log, self._replica, key, unavailable)

    def tell(self, action: Action | int, y: Any) -> None:
        """Report an action's feedback, in any order and after any delay. The same value twice does nothing."""
        with self._handle.transaction(write=True) as log:
            _actions.tell(log, self._replica, action, y)

    def amend(self, action: Action | int, y: Any) -> None:
        """Correct what was told. The file keeps the old value, and the learner forgets it."""
        with self._handle.transaction(write=True) as log:
            _actions.amend(log, self._replica, action, y)

    def cancel(self, action: Action | int) -> None:
        """Say that an action's feedback will never come. Saying it twice does nothing."""
        with self._handle.transaction(write=True) as log:
            _actions.cancel(log, self._replica, action)

    def expire(self, older_than: timedelta | datetime | None = None, *, keep: int | None = None) -> list[int]:
        """Cancel the pending actions older than an age or a time, and all but the newest `keep`. Gives their ids."""
        with self._handle.transaction(write=True) as log:
            return _actions.expire(log, self._replica, older_than, keep)

    def observe(self, items: Iterable[Any], y: Any) -> None:
        """Learn from feedback that was not asked for: `y` is one sum over the items with these labels."""
        with self._handle.transaction(write=True) as log:
            _unasked.observe(log, self._replica, items, y)

    def import_log(
        self,
        log: str | os.PathLike[str] | DataFrame,
        *,
        source: str | None = None,
        skip_unknown: bool = False,
        **layout: Any,
    ) -> ImportSummary:
        """Learn from a CSV file or DataFrame of sums, all or nothing. Records imported before are passed over.

        Args:
            source: Tells this log from others whose ids or rows may coincide with its own.
            skip_unknown: Leave out, and list, the records with names that the game has never had.
            layout: `id`, `y` and `items` name columns; `sep`, `decimal`, `encoding` and `skip_rows` are as in
                `read_table`.
        """
        with self._handle.transaction(write=False) as tables:
            require_adaptive(self._replica.learner, "learn from a log")
            names = _unasked.every_name(tables, self._replica.version)
        records = read_log(log, names.labels, **layout).records
        with self._handle.transaction(write=True) as tables:
            return _unasked.import_records(tables, self._replica, records, source, skip_unknown)

    def retract(self, records: Iterable[int]) -> None:
        """Withdraw observed or imported feedback, by its numbers in the index of `history()`."""
        with self._handle.transaction(write=True) as log:
            _unasked.retract(log, self._replica, records)

    def update(
        self, game: Game, *, learner: type[BaseLearner] | None = None, options: dict[str, Any] | None = None
    ) -> None:
        """Go on with a changed game. What was learned carries over by name, and pending actions stay open.

        `options` replace those of the same name, and None removes one. Another `learner` takes over the
        feedback. GCB and PEGE keep their estimate, but start their proofs anew where their observers change.
        """
        require_game(game)
        with self._handle.lock:
            with self._handle.transaction(write=True, catch_up=False) as log:
                _update.update(log, self._replica, game, learner, options)
            self._replica.offered = game
            self._replica.offered_learner = learner or self._replica.offered_learner

    def pending(self) -> list[Action]:
        """The actions that are neither told, cancelled nor expired, oldest first."""
        with self._handle.transaction(write=False) as log:
            return [entry.action for entry in log.entries("state = 'pending' ORDER BY id")]

    def history(self, *, split: bool = False) -> DataFrame:
        """A row per piece of feedback, oldest first. With `split`, a row per number where a piece has several.

        The columns are the action's `id` and `key`, `time`, `kind` (tell, observe or import), `observed`,
        `y`, `predicted` (before `y` was known), `amended`, the `game` version and a log's `source`.
        """
        with self._handle.transaction(write=False) as log:
            return _frames.history(log, split)

    @property
    def game(self) -> Game:
        """The current game."""
        with self._handle.current() as replica:
            return replica.game

    @property
    def learner(self) -> BaseLearner:
        """A copy of the learner as it is now, to look at or to simulate with. The study ignores what it is told."""
        with self._handle.current() as replica:
            return replica.copy()

    @property
    def estimate(self) -> Floats:
        """The current means, flat, in the order of the game's labels."""
        with self._handle.current() as replica:
            return replica.learner.estimate.copy()

    def intervals(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """A lower and an upper end for each outcome's mean. `recommend().proved` says if they are proved."""
        with self._handle.current() as replica:
            return replica.learner.intervals(confidence)

    def recommend(self) -> Recommendation:
        """The solution that looks best now, with a bound on its distance from the best."""
        with self._handle.current() as replica:
            return replica.learner.recommend()

    def estimates(self, confidence: float = 0.95) -> DataFrame:
        """A row per outcome: `item` (or `row` and `col`), `estimate`, `low`, `high`, `observed`, `chosen`."""
        with self._handle.lock:
            counts = self._times_observed()
            return _frames.estimates(self._replica.learner, counts, confidence)

    def plan(self, confidence: float = 0.95) -> DataFrame:
        """The recommended solution: the `estimates` of its items, in their order, with each one's `amount`."""
        with self._handle.lock:
            counts = self._times_observed()
            return _frames.plan(self._replica.learner, counts, confidence)

    def explain(self, item: Any, confidence: float = 0.95) -> Explanation:
        """What is known of one outcome, and why the recommendation has it or leaves it out."""
        with self._handle.lock:
            counts = self._times_observed()
            return explain(self._replica.learner, counts, item, confidence)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained web page: the plan, what is known, and how well feedback was predicted."""
        from .._report import write_report

        with self._handle.lock:
            write_report(self, path)

    def close(self) -> None:
        """Nothing is lost without it, but it makes the next opening quicker."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r}, {self._replica.game!r}, {self._replica.setup.learner.__name__})"

    def _times_observed(self) -> Ints:
        with self._handle.transaction(write=False) as log:
            return _frames.times_observed(log.observations(), self._replica.game)
