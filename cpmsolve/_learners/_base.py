"""The base of every learner: ask and tell for its users, on a policy that a subclass writes."""

from __future__ import annotations

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from datetime import date
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from .._problem import (
    Action,
    Asked,
    Cancellation,
    Choice,
    Event,
    Game,
    History,
    Items,
    Observation,
    Outcomes,
    Played,
    Scores,
    Step,
    as_amounts,
    as_ran,
    observed,
    require_game,
    told,
)
from .._state import Stateful
from ..observers import ObserverSet
from ..oracles import Oracle
from ..oracles._toolkit import Floats, Names
from ._ledger import Ledger, Pending, as_previous, as_used, counts_changes
from ._recommendation import Recommendation, as_confidence

Options = dict[str, Any]
"""Keyword arguments, such as a learner's."""

_Built = TypeVar("_Built")
_Choose = TypeVar("_Choose", bound=Callable[..., Choice])


class BaseLearner(Stateful, ABC):
    """What every learner offers: `ask` for an action, `tell` its feedback, and `recommend` a solution.

    To add your own, subclass it and write `choose`, `learn` and `predict`. Draw random numbers from `rng`.
    A study saves every attribute but games, oracles, observer sets and functions; to keep anything other
    than numbers, strings, arrays and plain containers, override `state` and `restore`.

    Args:
        game: The standing game.
        seed: Fixes the random numbers. Those of an ask follow from it and the ask's id.
    """

    def __init__(self, game: Game, *, seed: int | None = None) -> None:
        require_game(game)
        self.game, self.rng = game, as_generator(seed)
        self._standing, self.ledger = Step(game), Ledger(_seed_from(self.rng))
        self.latest_step = self._standing  # no part of the state: a study reads it from its log

    def ask(
        self,
        *,
        game: Game | None = None,
        unavailable: Names = (),
        pin: Iterable[Hashable] = (),
        previous: Items | None = None,
        baseline: Items | None = None,
    ) -> Action:
        """The next action.

        Args:
            game: This step's own problem, in place of the standing one. Names are matched with earlier ones.
            unavailable: Workers, tasks or items to leave out of this action.
            pin: Items that it must use.
            previous: The solution in force, from which changes count. By default the last one asked for.
            baseline: What the old rule would do on this step. It serves `max_loss`, `holdout` and `gain`.

        Returns:
            The solution to play, and what to report on it.

        Raises:
            ValueError: If a name is unknown, or no solution meets the arguments. Nothing is then changed.
        """
        ledger, previous = self.ledger, as_previous(previous)
        step = ledger.step(self.game, game, unavailable, pin, previous, baseline)
        with ledger.undone_on_failure(self):
            step.time = ledger.clock.read()
            choice = ledger.plan(self, step)
        number = ledger.next_id
        asked = Asked(number, choice.rows, choice.observer, step.outcomes, step.time)
        action = Action(
            number, choice.solution, bool(choice.exploring), choice.rows, ledger.issuer, None, choice.holdout
        )
        self.record(Played.chosen(step, choice, number))
        ledger.record(Pending(asked, action, step.game), previous)
        self.latest_step = step
        return action

    def tell(self, action: Action | int, y: Scores, *, count: Scores = 1, ran: Items | None = None) -> None:
        """Report an action's feedback, in any order and after any delay.

        Args:
            action: The action, or its id.
            y: A number for each row of `action.observed`. Or a mapping or Series: by group name for
                `GroupSums`, and otherwise by item, with that item's own outcome.
            count: How many draws each number is the mean of: one for all, one for each, or by label.
            ran: The items that were really used, if they were not the action's.

        Raises:
            ValueError: If the action is not pending, or `y` does not fit it. Nothing is then changed.
        """
        asked, action, game = self.ledger.find(action)
        used = as_ran(ran, asked, lambda: game or self.game)
        observation = told(asked, lambda: game or self.game, y, count, used)
        self.learn(observation if used is None else replace(observation, ran=used))
        self.ledger.close(asked.id, used or action.solution)

    def cancel(self, action: Action | int, used: bool | None = None) -> None:
        """Say that an action's feedback will never come.

        Args:
            action: The action, or its id.
            used: Whether its solution was put to use. If not, it leaves force and spends no budget.

        Raises:
            ValueError: If the action is not pending, or if `used` is left out where there is a budget, or a
                limit or a price on changes.
        """
        asked, action, game = self.ledger.find(action)
        limited = counts_changes(self.game) or counts_changes(game or self.game)
        used = as_used(used, asked.id, limited, self.ledger.has_budget)
        self.forget(Cancellation(asked, used))
        self.ledger.cancel(action, used)

    def observe(self, items: Items, y: float, *, count: int = 1, time: date | float | None = None) -> None:
        """Learn from feedback that was not asked for.

        Args:
            items: Labels, a mapping from labels to amounts, or a `Solution`: of the standing game, of the
                last step's, or of a pending one's.
            y: One sum over `items`.
            count: How many draws `y` is the mean of.
            time: When it happened, as a date or the number of a step. By default, now.

        Raises:
            ValueError: If a name is unknown, `y` is out of bounds, or `time` is over a year past both today
                and all other dates. Nothing is then changed.
        """
        amounts, standing = as_amounts(items, "items"), self._standing.outcomes
        pending = (each.asked.outcomes for each in self.ledger.pending.values())
        recent = chain([standing, self.latest_step.outcomes], pending)
        fitting = (each for each in recent if all(map(each.knows, amounts[0])))
        self.ledger.clock.require_plausible([time])
        with self.ledger.undone_on_failure(self):
            (when,) = self.ledger.clock.times([time])
            self.learn(observed(next(fitting, standing), amounts, y, count, when))

    def pending(self) -> list[Action]:
        """The actions that are neither told nor cancelled, oldest first."""
        return [each.action for each in self.ledger.pending.values()]

    def intervals(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """A lower and an upper end for each outcome's mean. `recommend().proved` says if they are proved.

        Args:
            confidence: That of the intervals.

        Returns:
            The lower ends and the upper ends, flat, in the order of the game's labels.
        """
        low, high = self._intervals(as_confidence(confidence))
        return np.clip(low, *self.game.bounds), np.clip(high, *self.game.bounds)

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
        return self._recommend(self.ledger.step(self.game, game, unavailable, pin))

    @property
    def estimate(self) -> Floats:
        """The current means of the standing game's outcomes, flat, in the user's units."""
        return self.predict(self.game)

    @abstractmethod
    def predict(self, game: Game) -> Floats:
        """Estimate the means of a game's outcomes.

        Args:
            game: The standing game, or one such as `ask` takes.

        Returns:
            The means, flat, in the order of that game's labels.
        """

    @abstractmethod
    def choose(self, step: Step) -> Choice:
        """Pick a solution. If this raises, it must have changed nothing.

        Args:
            step: The problem of this ask, with its absences, pins and limits.

        Returns:
            `step.play(solution)`.
        """

    @abstractmethod
    def learn(self, observation: Observation) -> None:
        """Take in feedback.

        Args:
            observation: Sums of named outcomes, already checked against their bounds.

        Raises:
            ValueError: To refuse it, having changed nothing.
        """

    def record(self, played: Played) -> None:
        """React to an ask that has become a fact. The ledger does not count it yet.

        Args:
            played: Its solution, with what it takes to value that.
        """

    def forget(self, cancellation: Cancellation) -> None:
        """React to an ask whose feedback will never come.

        Args:
            cancellation: The ask, and whether its solution was used.
        """

    def relearn(self, history: History) -> None:
        """Take in all that has happened. A study calls it on a new learner, after a correction or an update.

        Args:
            history: The events so far, with the feedback as it now stands.
        """
        for event in history.events:
            self.take_in(event)

    def take_in(self, event: Event) -> None:
        """Pass an event to the method for its kind.

        Args:
            event: An ask, some feedback or a cancellation.
        """
        if isinstance(event, Played):
            self.record(event)
        elif isinstance(event, Cancellation):
            self.forget(event)
        else:
            self.learn(event)

    def admits(self, played: Played) -> bool:
        """Whether a plan still keeps this learner's promises, though other asks were recorded since it was made.

        A study puts the question when asks race, and if the answer is no, it plans again. Only a learner
        with a budget has been brought up to date by then.

        Args:
            played: The plan.
        """
        return False

    def _recommend(self, step: Step) -> Recommendation:
        return Recommendation(step.solve(self.predict(step.game)), False, lambda confidence: math.inf)

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        return self.game.bounds

    def _changing(self) -> Iterable[str]:
        return [name for name, value in vars(self).items() if is_saved(value)]

    def __repr__(self) -> str:
        steps, pending = self.ledger.steps, len(self.ledger.pending)
        return f"{type(self).__name__}({self.game!r}, {steps:,} steps, {pending:,} pending)"


def is_saved(attribute: object) -> bool:
    """Whether a learner's state includes an attribute with this value."""
    return not callable(attribute) and not isinstance(
        attribute, Game | Step | Outcomes | Oracle | ObserverSet
    )


def changes_nothing(choose: _Choose) -> _Choose:
    """Mark a `choose` that leaves its learner as it is. Of any other, a study stores the changes with the ask."""
    vars(choose)["changes_nothing"] = True
    return choose


def built(factory: Callable[..., _Built], game: Game, horizon: int, seed: int) -> _Built:
    """The learner of a class or a function of the game, which is given `seed` and `horizon` if it takes them."""
    accepted = set(inspect.signature(factory).parameters) - set(getattr(factory, "keywords", ()))
    options = {name: value for name, value in (("seed", seed), ("horizon", horizon)) if name in accepted}
    learner = factory(game, **options)
    if "seed" not in options and isinstance(learner, BaseLearner):  # or else its runs could not be repeated
        learner.rng.bit_generator.state = as_generator(seed).bit_generator.state
        learner.ledger.seed = _seed_from(learner.rng)
    return learner


def _seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def as_generator(seed: int | None) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be None or a whole number from 0 up, not {seed!r}") from None
