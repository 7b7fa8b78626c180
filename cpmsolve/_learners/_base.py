"""The base of every learner: ask and tell for its users, on a policy that a subclass writes."""

from __future__ import annotations

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._model import Action, Asked, Choice, Game, History, Observation, Rows, Step, outcomes_of, require_game
from .._state import Stateful
from ..observers import ObserverSet
from ..oracles import Oracle
from ..oracles._arrays import Floats
from ..oracles._oracle import restrictions_of
from ._ledger import Ledger
from ._recommendation import Recommendation, as_confidence


class BaseLearner(Stateful, ABC):
    """What every learner offers: `ask` for an action, `tell` its feedback, and `recommend` a solution.

    To add your own, subclass it and write `choose`, `learn` and `predict`. Draw random numbers from `rng`.
    A study saves every attribute but games, oracles, observer sets and functions; to keep anything other
    than numbers, strings, arrays and plain containers, override `state` and `restore`.
    """

    def __init__(self, game: Game, *, seed: int | None = None) -> None:
        require_game(game)
        self.game, self.rng = game, as_generator(seed)
        self._standing, self._ledger = Step(game), Ledger()

    def ask(self, *, unavailable: Iterable[Any] = ()) -> Action:
        """The next action. `unavailable` names workers, tasks or items to leave out of this one."""
        restrictions = restrictions_of(self.game.oracle, unavailable)
        return self._ledger.ask(self, Step(self.game, restrictions) if restrictions else self._standing)[1]

    def tell(self, action: Action | int, y: Any) -> None:
        """Report an action's feedback, in any order and after any delay. A refused call changes nothing."""
        asked = self._ledger.find(action)
        self._ledger.tell(
            self, Observation(asked.outcomes, asked.rows, asked.outcomes.checked(asked.rows, y), asked)
        )

    def cancel(self, action: Action | int) -> None:
        """Say that an action's feedback will never come."""
        self._ledger.cancel(self, self._ledger.find(action))

    def observe(self, items: Iterable[Any], y: Any) -> None:
        """Learn from feedback that was not asked for: `y` is one sum over the items with these labels."""
        outcomes = outcomes_of(self.game)
        indices, counts = np.unique(outcomes.labels.positions(items, "items"), return_counts=True)
        if not len(indices):
            raise ValueError("items is empty")
        if counts.max() > 1:
            raise ValueError(f"items lists {outcomes.labels[indices[counts.argmax()]]!r} more than once")
        rows = Rows.total(indices)
        self.learn(Observation(outcomes, rows, outcomes.checked(rows, y)))

    def pending(self) -> list[Action]:
        """The actions that are neither told nor cancelled, oldest first."""
        return [action for _, action in self._ledger.pending.values()]

    def intervals(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """A lower and an upper end for each outcome's mean. `recommend().proved` says if they are proved."""
        low, high = self._intervals(as_confidence(confidence))
        return np.clip(low, *self.game.bounds), np.clip(high, *self.game.bounds)

    def recommend(self) -> Recommendation:
        """The solution that looks best now, with a bound on its distance from the best."""
        return Recommendation(self._standing.solve(self.estimate), False, lambda confidence: math.inf)

    @property
    def estimate(self) -> Floats:
        """The current means of the standing game's outcomes, flat, in the user's units."""
        return self.predict(self.game)

    @abstractmethod
    def predict(self, game: Game) -> Floats:
        """The current means of a game's outcomes, flat."""

    @abstractmethod
    def choose(self, step: Step) -> Choice:
        """Pick a solution for this step, and return `step.play(solution)`. If it raises, it changes nothing."""

    @abstractmethod
    def learn(self, observation: Observation) -> None:
        """Take in feedback, or refuse it with a `ValueError` and change nothing."""

    def forget(self, asked: Asked) -> None:
        """React to an ask whose feedback will never come."""

    def relearn(self, history: History) -> None:
        """Take in all past feedback. A study calls it on a new learner, after a correction or an update."""
        for observation in history.observations:
            self.learn(observation)

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        return self.game.bounds

    def _changing(self) -> Iterable[str]:
        fixed = Game, Step, Oracle, ObserverSet
        return [
            name for name, value in vars(self).items() if not callable(value) and not isinstance(value, fixed)
        ]

    def __repr__(self) -> str:
        ledger = self._ledger
        return (
            f"{type(self).__name__}({self.game!r}, {ledger.steps:,} steps, {len(ledger.pending):,} pending)"
        )


def ledger_of(learner: BaseLearner) -> Ledger:
    return learner._ledger


def built(factory: Callable[..., Any], game: Game, horizon: int, seed: int) -> Any:
    """The learner of a class or a function of the game, which is given `seed` and `horizon` if it takes them."""
    accepted = set(inspect.signature(factory).parameters) - set(getattr(factory, "keywords", ()))
    options = {name: value for name, value in (("seed", seed), ("horizon", horizon)) if name in accepted}
    learner = factory(game, **options)
    if "seed" not in options and isinstance(learner, BaseLearner):  # or else its runs could not be repeated
        learner.rng.bit_generator.state = as_generator(seed).bit_generator.state
    return learner


def as_generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be None or a whole number from 0 up, not {seed!r}") from None
