"""The public face of a study."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, Self

from .._belief import Change
from .._learners import BaseLearner, BayesianLearner, Gain, Recommendation, require_adaptive
from .._problem import Action, Game, require_game
from .._report._source import Status
from .._tables import read_log
from ..oracles import Solution
from ..oracles._toolkit import Floats, Ints, as_count
from . import _actions, _asks, _update
from ._database import copy_study, database_at
from ._handle import Handle
from ._imports import _unasked
from ._imports._origins import Origins
from ._imports._unasked import ImportSummary
from ._replay._given import own_game, shown, shown_game, shown_order
from ._storage._setup import warn_of_overrides
from ._views import _frames, _history
from ._views._explain import Explanation, explain
from ._views._status import status

if TYPE_CHECKING:
    from pandas import DataFrame


class Study:
    """A learner that lives in a SQLite file or in PostgreSQL. This creates it, or opens it where it left off.

    Each call is one transaction: once it returns it is on disk, and if it is refused it has changed nothing.
    After a Ctrl-C or a lost connection, it has happened wholly or not at all. Processes and threads may share
    a study. What is given for an existing study must match what it holds.

    Args:
        path: A file, or "postgresql://user:password@host/database?study=name".
        game: Needed to create a study, and to reopen one whose game holds a function of yours.
        learner: A learner's class. By default the study's own, or `Learner` for a new one. A class of
            yours is needed again at each opening.
        options: The learner's keyword arguments.
        seed: Fixes the actions. By default one is drawn and stored.
        update: Where `game`, `learner` or `options` differ from the study's, `update` it instead of refusing.
        read_only: Never create or change the study.
        timeout: How many seconds to wait for another process, or for the server.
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
        database = database_at(path, timeout)
        if game is not None:
            require_game(game)
        elif update:
            raise ValueError("update=True needs the game to update to")
        seed = None if seed is None else as_count(seed, "seed", least=0)
        warn_of_overrides(learner)
        self.path, self._timeout = database.location, timeout
        self._handle = handle = Handle(database, game, learner, read_only=read_only)
        self._replica = handle.replica
        if game is not None and not read_only:
            handle.create(game, learner, options, seed)
        if game is not None and update:
            handle.verify(None, None, None, seed)
            self._update(game, learner, options)
        else:
            handle.verify(game, learner, options, seed)
        with handle.current() as replica:
            if replica.standing.order(replica.setup) is not None and shown_order(replica) is None:
                warnings.warn(
                    "game lists the study's edges in another order: arrays follow study.game.oracle.labels",
                    stacklevel=2,
                )

    def ask(
        self,
        key: Any = None,
        *,
        game: Game | None = None,
        unavailable: Iterable[Any] = (),
        pin: Iterable[Any] = (),
        previous: Iterable[Any] | Solution | None = None,
    ) -> Action:
        """The next action. The same `key` gives the same action ever after, and one that is a date dates it.

        Args:
            game: This step's own problem, in place of the standing one. Names are matched with earlier ones.
            unavailable: Workers, tasks or items to leave out of this action.
            pin: Items that it must use.
            previous: The solution in force, from which changes count. By default the last one asked for.
        """
        with self._handle.transaction(write=True) as log:
            return _asks.ask(log, self._replica, key, game, unavailable, pin, previous)

    def action(self, key: Any) -> Action:
        """The action that was asked with this key. A `KeyError` if there is none."""
        with self._handle.transaction(write=False) as log:
            return _asks.keyed(log, key)

    def tell(self, action: Action | int, y: Any, *, count: Any = 1, ran: Any = None) -> None:
        """Report an action's feedback, in any order and after any delay. The same report twice does nothing.

        Args:
            y: A number for each row of `action.observed`. Or a mapping or Series: by group name for
                `GroupSums`, and otherwise by item, with that item's own outcome.
            count: How many draws each number is the mean of: one for all, one for each, or by label.
            ran: The items that were really used, if they were not the action's.
        """
        with self._handle.transaction(write=True) as log:
            _actions.tell(log, self._replica, action, y, count, ran)

    def amend(self, action: Action | int, y: Any, *, count: Any = 1, ran: Any = None) -> None:
        """Replace the whole of what was told. The study keeps the old report, and the learner forgets it."""
        with self._handle.transaction(write=True) as log:
            _actions.amend(log, self._replica, action, y, count, ran)

    def cancel(self, action: Action | int) -> None:
        """Say that an action's feedback will never come. Saying it twice does nothing."""
        with self._handle.transaction(write=True) as log:
            _actions.cancel(log, self._replica, action)

    def expire(self, older_than: timedelta | datetime | None = None, *, keep: int | None = None) -> list[int]:
        """Cancel the pending actions older than an age or a time, and all but the newest `keep`. Gives their ids."""
        with self._handle.transaction(write=True) as log:
            return _actions.expire(log, self._replica, older_than, keep)

    def observe(self, items: Any, y: Any, *, count: int = 1, time: date | float | None = None) -> None:
        """Learn from feedback that was not asked for: `y` is one sum over `items`. Each call counts anew.

        Args:
            items: Labels, a mapping from labels to amounts, or a `Solution`: of the standing game or an
                earlier one, of the last step's, or of a pending one's.
            count: How many draws `y` is the mean of.
            time: When it happened, as a date or the number of a step. By default, now.
        """
        with self._handle.transaction(write=True) as log:
            _unasked.observe(log, self._replica, items, y, count, time)

    def import_log(
        self,
        log: str | os.PathLike[str] | DataFrame,
        *,
        source: str | None = None,
        skip_unknown: bool = False,
        **layout: Any,
    ) -> ImportSummary:
        """Learn from a CSV file, workbook or DataFrame, all or nothing. Records imported before are passed over.

        Args:
            source: Tells this log from others whose ids or rows may coincide with its own.
            skip_unknown: Leave out, and list, the records with names that the game has never had.
            layout: `id`, `y`, `items`, `correct`, `count` and `time` name columns. `dayfirst` reads 01/02 as
                1 February, and `skip_blank` leaves out records with no result. `sep`, `decimal`, `encoding`,
                `skip_rows` and `sheet` are as in `read_table`.
        """
        with self._handle.transaction(write=False) as tables:
            require_adaptive(self._replica.learner, "learn from a log")
            names = Origins(tables, self._replica).every_name()
        parsed = read_log(log, names, most=float(self.game.bounds[1].max()), **layout)
        with self._handle.transaction(write=True) as tables:
            return _unasked.import_records(tables, self._replica, parsed, source, skip_unknown)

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
        warn_of_overrides(learner)
        self._update(game, learner, options)

    def copy_to(self, destination: str | os.PathLike[str]) -> None:
        """Copy the whole study to a new file or PostgreSQL URL, in one transaction. It never overwrites."""
        with self._handle.lock:
            self._handle.require_open()
            copy_study(self._handle.database, database_at(destination, self._timeout, "destination"))

    def pending(self) -> list[Action]:
        """The actions that are neither told, cancelled nor expired, oldest first."""
        with self._handle.transaction(write=False) as log:
            return [entry.action for entry in log.entries(state="pending")]

    def history(self, *, split: bool = False) -> DataFrame:
        """A row per piece of feedback, oldest first. With `split`, a row per number where a piece has several.

        The columns are the action's `id` and `key`, `time`, `kind` (tell, observe or import), `observed`,
        `y`, `predicted` (before `y` was known), `amended`, the standing `game`'s version, a log's `source`,
        `count`, `weight` (the sum of the amounts in `y`), `ran`, `recorded` and `step`. A date that was given
        is in `time`, which is otherwise when it was `recorded`, and the number of a step is in `step`.
        """
        with self._handle.transaction(write=False) as log:
            return _history.history(log, split)

    @property
    def game(self) -> Game:
        """The standing game."""
        with self._handle.current() as replica:
            return shown_game(replica)

    @property
    def learner(self) -> BaseLearner:
        """A copy of the learner as it is now, to look at or to simulate with. The study ignores what it is told."""
        with self._handle.current() as replica:
            return replica.copy()

    @property
    def estimate(self) -> Floats:
        """The current means, flat, in the order of the game's labels."""
        with self._handle.current() as replica:
            return shown(replica, replica.learner.estimate)

    def intervals(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """A lower and an upper end for each outcome's mean. `recommend().proved` says if they are proved."""
        with self._handle.current() as replica:
            low, high = replica.learner.intervals(confidence)
            return shown(replica, low), shown(replica, high)

    def recommend(
        self, *, game: Game | None = None, unavailable: Iterable[Any] = (), pin: Iterable[Any] = ()
    ) -> Recommendation:
        """The solution that looks best for a step, with a bound on its distance from the best.

        The arguments are as for `ask`. It does not explore, and changes nothing.
        """
        with self._handle.current() as replica:
            return replica.learner.recommend(game=own_game(replica, game), unavailable=unavailable, pin=pin)

    def predict(self, game: Game) -> Floats:
        """The current means of any game's outcomes, flat."""
        require_game(game)
        with self._handle.current() as replica:
            return replica.learner.predict(own_game(replica, game) or replica.game).copy()

    def gain(self, against: Any = None, confidence: float = 0.95, *, game: Game | None = None) -> Gain:
        """How much better a step of the recommended solution is than one of `against`, by default the baseline.

        Its `so_far` says the same of all the steps played. Both are beliefs, not guarantees. With a `game`,
        the step is one of that game.
        """
        with self._handle.current() as replica:
            return _believing(replica.learner, "gain").gain(against, confidence, game=own_game(replica, game))

    def drift(self) -> list[Change]:
        """The rows, columns and outcomes whose means seem to have changed, clearest first."""
        with self._handle.current() as replica:
            return _believing(replica.learner, "drift").drift()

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
        """Write one self-contained web page: is it working, what has it gained, what is next and what is wrong."""
        from .._report._page import write_report

        with self._handle.lock:
            write_report(self, status(self._handle), path)

    def close(self) -> None:
        """Nothing is lost without it, but it makes the next opening quicker."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r}, {self._replica.game!r}, {self._replica.setup.learner.__name__})"

    def _update(self, game: Game, learner: Any, options: Any) -> None:
        with self._handle.lock:
            with self._handle.transaction(write=True, catch_up=False) as log:
                _update.update(log, self._replica, game, learner, options)
            self._replica.standing.offer(game, learner)

    def _times_observed(self) -> Ints:
        with self._handle.transaction(write=False) as log:
            return _history.times_observed(log, self._replica.game.outcomes)


def action_numbered(study: Study, number: int) -> Action:
    with study._handle.transaction(write=False) as log:
        return _asks.find(log, number).action


def status_of(study: Study) -> Status:
    return status(study._handle)


def _believing(learner: BaseLearner, call: str) -> BayesianLearner:
    if not isinstance(learner, BayesianLearner):
        raise ValueError(
            f"{call} needs the belief of Learner or Thompson, and the study runs {type(learner).__name__}"
        )
    return learner
