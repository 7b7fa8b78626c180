"""The public face of a study."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, NoReturn, Self

from .._learners import BaseLearner, BayesianLearner, Gain, Options, Recommendation
from .._models import Change
from .._problem import Action, Game, Items, Scores, require_game
from ..oracles._toolkit import Floats, Ints, Names, as_count
from . import _actions, _asks, _opening, _update
from ._database import database_at
from ._given import own_game, shown, shown_game, warn_of_order
from ._handle import Handle
from ._imports import _unasked
from ._imports._import import ImportSummary, import_log
from ._replay._standing import Standing
from ._request import Request
from ._storage._log import Archive
from ._storage._setup import warn_of_overrides
from ._views import _frames, _history
from ._views._explain import Explanation, explain
from ._views._latest import learner_at_latest_step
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
        options: The learner's keyword arguments. A `model` or an `estimator` is never stored, so it is needed
            again at each opening; without its estimator, a study does all but ask.
        seed: Fixes the actions. By default one is drawn and stored.
        update: Where `game`, `learner` or `options` differ from the study's, `update` it instead of refusing.
        read_only: Never create or change the study.
        timeout: How many seconds to wait for another process, or for the server.

    Raises:
        FileNotFoundError: If there is no study, and no game to start one.
        ValueError: If what is given differs from what is stored, or the study is damaged or of a newer format.
        TimeoutError: If another process holds it for longer than `timeout`. Any call may raise this.
        ConnectionError: If the server cannot be reached. Any call may raise this too.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        game: Game | None = None,
        *,
        learner: type[BaseLearner] | None = None,
        options: Options | None = None,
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
        self._handle = Handle(database, Standing(game, learner, options), read_only=read_only)
        try:
            if game is not None and not read_only:
                _opening.create(self._handle, game, learner, options, seed)
            _opening.verify(self._handle, seed)
            if game is not None and update:
                _update.update(self._handle, game, learner, options, new_direction=False)
            else:
                _opening.require_same(self._handle, game, learner, options)
            warn_of_order(self._handle)
        except BaseException:
            database.close()  # the traceback would keep the connection open
            raise

    def ask(
        self,
        key: object = None,
        *,
        game: Game | None = None,
        unavailable: Names = (),
        pin: Iterable[Hashable] = (),
        previous: Items | None = None,
        baseline: Items | None = None,
    ) -> Action:
        """The next action. Other processes can use the study while it is being planned.

        Args:
            key: Your name for this step. The same key gives the same action ever after, and one that is a
                date dates it.
            game: This step's own problem, in place of the standing one. Names are matched with earlier ones.
            unavailable: Workers, tasks or items to leave out of this action.
            pin: Items that it must use.
            previous: The solution in force, from which changes count. By default the last one asked for.
            baseline: What the old rule would do on this step. It serves `max_loss`, `holdout` and `gain`.

        Returns:
            The solution to play, and what to report on it.

        Raises:
            ValueError: If a name is unknown, no solution meets the arguments, or the key's action does not.
        """
        return _asks.ask(self._handle, Request(key, game, unavailable, pin, previous, baseline))

    def action(self, key: object) -> Action:
        """The action that was asked with this key.

        Args:
            key: As it was given to `ask`.

        Returns:
            The action, whether it is pending or not.

        Raises:
            KeyError: If there is none.
        """
        with self._handle.reading() as log:
            return _asks.keyed(log, key)

    def tell(self, action: Action | int, y: Scores, *, count: Scores = 1, ran: Items | None = None) -> None:
        """Report an action's feedback, in any order and after any delay. The same report twice does nothing.

        Args:
            action: The action, or its id.
            y: A number for each row of `action.observed`. Or a mapping or Series: by group name for
                `GroupSums`, and otherwise by item, with that item's own outcome.
            count: How many draws each number is the mean of: one for all, one for each, or by label.
            ran: The items that were really used, if they were not the action's.

        Raises:
            ValueError: If `y` does not fit the action, or that was cancelled, or told something else.
        """
        _actions.tell(self._handle, action, y, count, ran)

    def amend(
        self, action: Action | int, y: Scores, *, count: Scores | None = None, ran: Items | None = None
    ) -> None:
        """Correct what was told. The study keeps the old report, and the learner forgets it.

        Args:
            action: The action, or its id.
            y: As for `tell`. It replaces all the old numbers.
            count: As for `tell`. By default it stays as it was told.
            ran: Likewise. To take it back, give the action's own solution.

        Raises:
            ValueError: If the action was not told, or `y` does not fit it.
        """
        _actions.amend(self._handle, action, y, count, ran)

    def cancel(self, action: Action | int, used: bool | None = None) -> None:
        """Say that an action's feedback will never come. Saying it twice does nothing.

        Args:
            action: The action, or its id.
            used: Whether its solution was put to use. If not, it leaves force and spends no budget.

        Raises:
            ValueError: If the action was told, or if `used` is left out where there is a budget, or a limit
                or a price on changes.
        """
        _actions.cancel(self._handle, action, used)

    def expire(
        self,
        older_than: timedelta | datetime | None = None,
        *,
        keep: int | None = None,
        used: bool | None = None,
    ) -> list[int]:
        """Cancel the pending actions that are too old, or too many.

        Args:
            older_than: An age, or a time.
            keep: How many of the newest may stay.
            used: As for `cancel`, for them all.

        Returns:
            Their ids.
        """
        return _actions.expire(self._handle, older_than, keep, used)

    def observe(
        self, items: Items, y: float, *, count: int = 1, time: date | float | None = None, key: object = None
    ) -> None:
        """Learn from feedback that was not asked for.

        Args:
            items: Labels, a mapping from labels to amounts, or a `Solution`: of the standing game or an
                earlier one, of the last step's, or of a pending one's.
            y: One sum over `items`.
            count: How many draws `y` is the mean of.
            time: When it happened, as a date or the number of a step. By default, now.
            key: Your name for this report. With one, the same call again does nothing; without, it counts anew.

        Raises:
            ValueError: If a name is unknown, `y` is out of bounds, `time` is over a year past both today and
                all other dates, or the key has another value.
        """
        _unasked.observe(self._handle, items, y, count, time, key)

    def import_log(
        self,
        log: str | os.PathLike[str] | DataFrame,
        *,
        source: str | None = None,
        skip_unknown: bool = False,
        **layout: object,
    ) -> ImportSummary:
        """Learn from a log, all or nothing. Records that the study has, or had and retracted, are passed over.

        Args:
            log: A CSV file, a workbook or a DataFrame. With the game's feature columns, it may have new names.
            source: Tells this log from others whose ids or rows may coincide with its own.
            skip_unknown: Leave out, and list, the records with names that the game has never had.
            **layout: `id`, `y`, `items`, `correct`, `count` and `time` name columns, and `time=False` reads no
                dates. `dayfirst` reads 01/02 as 1 February, `zone` is the dates' time zone, and `skip_blank`
                leaves out records with no result. `sep`, `decimal`, `encoding`, `skip_rows` and `sheet` are as
                in `read_table`.

        Returns:
            What was added, and what was left out.

        Raises:
            ValueError: If a record cannot be used, or seems to be an altered copy of an earlier one.
        """
        return import_log(self._handle, log, source, skip_unknown, layout)

    def retract(self, records: Iterable[int]) -> None:
        """Withdraw observed or imported feedback. It stays out when its log is imported again.

        Args:
            records: Its numbers in the index of `history()`.

        Raises:
            ValueError: If a number is unknown, or is that of an action's feedback.
        """
        _unasked.retract(self._handle, records)

    def update(
        self,
        game: Game,
        *,
        learner: type[BaseLearner] | None = None,
        options: Options | None = None,
        new_direction: bool = False,
    ) -> None:
        """Go on with a changed game. What was learned carries over by name, and pending actions stay open.

        GCB and PEGE keep their estimate, but start their proofs anew where their observers change.

        Args:
            game: The new standing game.
            learner: Another learner's class, which takes over the feedback.
            options: They replace those of the same name, and None removes one.
            new_direction: Says that a change from maximising to minimising, or back, is meant.

        Raises:
            ValueError: If nothing would carry over, earlier feedback is out of the new bounds, or the
                direction changes unasked.
        """
        require_game(game)
        warn_of_overrides(learner)
        _update.update(self._handle, game, learner, options, new_direction=new_direction)

    def copy_to(self, destination: str | os.PathLike[str]) -> None:
        """Copy the whole study, in one transaction.

        Args:
            destination: A new file, or a PostgreSQL URL.

        Raises:
            FileExistsError: If there is a study there already.
        """
        with self._handle.lock:
            self._handle.require_open()
            self._handle.store.copy_to(database_at(destination, self._timeout, "destination"))

    def pending(self) -> list[Action]:
        """The actions that are neither told, cancelled nor expired, oldest first."""
        with self._handle.reading() as log:
            return [log.entry(row).action for row in log.tables.pending()]

    def history(self, *, split: bool = False) -> DataFrame:
        """A row per piece of feedback, oldest first.

        The columns are the action's `id` and `key`, `time`, `kind` (tell, observe or import), `observed`,
        `y`, `predicted` (before `y` was known), `amended`, the standing `game`'s version, a log's `source`,
        `count`, `weight` (the sum of the amounts in `y`), `ran`, `recorded` and `step`. A date that was given
        is in `time`, which is otherwise when it was `recorded`, and the number of a step is in `step`.

        Args:
            split: Give a row per number, where a piece has several.

        Returns:
            The table. Its index holds the numbers that `retract` takes.
        """
        return _history.history(self._archive(), split)

    @property
    def game(self) -> Game:
        """The standing game."""
        with self._handle.reading():
            return shown_game(self._handle)

    @property
    def learner(self) -> BaseLearner:
        """A copy of the learner as it is now, to look at or to simulate with. The study ignores what it is told."""
        with learner_at_latest_step(self._handle) as learner:
            copy = self._handle.replica.copy()
            copy.latest_step = learner.latest_step
            return copy

    @property
    def estimate(self) -> Floats:
        """The current means, flat, in the order of the game's labels."""
        with self._handle.current() as replica:
            return shown(self._handle, replica.learner.estimate)

    def intervals(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """A lower and an upper end for each outcome's mean. `recommend().proved` says if they are proved.

        Args:
            confidence: That of the intervals.

        Returns:
            The lower ends and the upper ends, flat, in the order of the game's labels.
        """
        with self._handle.current() as replica:
            low, high = replica.learner.intervals(confidence)
            return shown(self._handle, low), shown(self._handle, high)

    def recommend(
        self, *, game: Game | None = None, unavailable: Names = (), pin: Iterable[Hashable] = ()
    ) -> Recommendation:
        """The solution that looks best for a step, with a bound on its distance from the best.

        It does not explore, and changes nothing.

        Args:
            game: As for `ask`.
            unavailable: As for `ask`.
            pin: As for `ask`.

        Returns:
            The solution, with its `gap_bound`.
        """
        with self._handle.current() as replica:
            return replica.learner.recommend(
                game=own_game(self._handle, game), unavailable=unavailable, pin=pin
            )

    def predict(self, game: Game) -> Floats:
        """The current means of any game's outcomes, flat.

        Args:
            game: The standing game, or one such as `ask` takes.

        Returns:
            The means, in the order of that game's labels.
        """
        require_game(game)
        with self._handle.current() as replica:
            return replica.learner.predict(own_game(self._handle, game) or replica.game).copy()

    def gain(
        self, against: Items | None = None, confidence: float = 0.95, *, game: Game | None = None
    ) -> Gain:
        """How much better a step of the recommended solution is than one of `against`, by default the baseline.

        Args:
            against: That solution, as items or a `Solution`.
            confidence: That of the intervals.
            game: The game of that step, in place of the standing one.

        Returns:
            The gain in one step, which is the model's belief, and in `so_far` that of all the steps played,
            which a holdout makes `proved`.

        Raises:
            ValueError: If there is nothing to compare with, or the learner is not `Learner` or `Thompson`.
        """
        with learner_at_latest_step(self._handle) as learner:
            if game is not None:  # with none, it may speak of the latest step and not of the standing game
                game = own_game(self._handle, game) or learner.game
            return _believing(learner, "gain").gain(against, confidence, game=game)

    def drift(self) -> list[Change]:
        """The rows, columns and outcomes whose means seem to have changed, clearest first."""
        with learner_at_latest_step(self._handle) as learner:
            return _believing(learner, "drift").drift()

    def estimates(self, confidence: float = 0.95) -> DataFrame:
        """A row per outcome: `item` (or `row` and `col`), `estimate`, `low`, `high`, `observed`, `chosen`.

        Args:
            confidence: That of the intervals.

        Returns:
            The table, in the order of the game's labels.
        """
        with self._handle.current() as replica:
            counts = self._times_observed()
            return _frames.estimates(replica.learner, counts, confidence)

    def plan(self, confidence: float = 0.95) -> DataFrame:
        """The recommended solution: the `estimates` of its items, in their order, with each one's `amount`.

        Args:
            confidence: That of the intervals.

        Returns:
            A table with a row for each item of the solution.
        """
        with self._handle.current() as replica:
            counts = self._times_observed()
            return _frames.plan(replica.learner, counts, confidence)

    def explain(self, item: Hashable, confidence: float = 0.95) -> Explanation:
        """What is known of one outcome, and why the recommendation has it or leaves it out.

        Args:
            item: Its label.
            confidence: That of its interval.

        Returns:
            The figures, and the reason in words.

        Raises:
            ValueError: If the standing game has no such item.
        """
        with self._handle.current() as replica:
            counts = self._times_observed()
            return explain(replica.learner, counts, item, confidence)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained web page: is it working, what has it gained, what is next and what is wrong.

        Args:
            path: The file to write.
        """
        from .._report._page import write_report

        with self._handle.lock:
            write_report(self, status(self._handle), path)

    def close(self) -> None:
        """Give up the connection. Nothing is lost without this, but it makes the next opening quicker."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Study cannot be pickled or copied: pass its path, and open it there")

    def __repr__(self) -> str:
        setup = self._handle.last_setup
        return f"Study({str(self.path)!r}, {setup.game!r}, {setup.learner.__name__})"

    def _archive(self) -> Archive:
        with self._handle.reading() as log:
            return log.archive()

    def _times_observed(self) -> Ints:
        return _history.times_observed(self._archive(), self._handle.replica.game.outcomes)


def _believing(learner: BaseLearner, call: str) -> BayesianLearner:
    if not isinstance(learner, BayesianLearner):
        raise ValueError(
            f"{call} needs the belief of Learner or Thompson, and the study runs {type(learner).__name__}"
        )
    return learner
