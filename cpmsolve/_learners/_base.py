"""The ask-and-tell interface that all learners share."""

from __future__ import annotations

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._action import Action
from .._game import Game, require_game
from .._rows import Rows
from ..oracles import Oracle, Solution
from ..oracles._arrays import Floats
from ..oracles._checks import as_count
from ._recommendation import Recommendation, as_confidence


class Choice(NamedTuple):
    """An action before it has an id."""

    solution: Solution
    rows: Rows
    exploring: bool
    observer: int | None = None


class Stateful:
    """Something that a study can store. `_remembered` names the attributes that change after construction.

    They hold None, numbers, strings, arrays, `Solution`s, `Rows`, and lists, tuples and dicts of these;
    or, directly, a random generator or another `Stateful`, which the constructor has already made.
    """

    _remembered: ClassVar[tuple[str, ...]] = ()

    def _state(self) -> dict[str, Any]:
        """A view of the state, not a copy."""
        state = {}
        for name in self._remembered:
            value = getattr(self, name)
            if isinstance(value, np.random.Generator):
                value = value.bit_generator.state
            state[name] = value._state() if isinstance(value, Stateful) else value
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        for name in self._remembered:
            current = getattr(self, name)
            if isinstance(current, np.random.Generator):
                current.bit_generator.state = state[name]
            elif isinstance(current, Stateful):
                current._restore(state[name])
            else:
                setattr(self, name, state[name])


class BaseLearner(Stateful, ABC):
    """What every learner offers: `ask` for an action, `tell` its feedback, and `recommend` a solution."""

    _remembered: ClassVar[tuple[str, ...]] = ("_rng", "_issuer", "_next_id", "_steps")
    _adaptive: ClassVar[bool] = True  # False if a guarantee rests on fixed observers

    def __init__(self, game: Game, *, seed: int | None = None) -> None:
        require_game(game)
        self.game = game
        self._rng = as_generator(seed)
        self._issuer = uuid.uuid4().hex
        self._next_id = 0
        self._steps = 0  # asks that were not cancelled
        self._pending: dict[int, Action] = {}  # oldest first; a study keeps these apart from the state

    def ask(self, *, unavailable: Iterable[Any] = ()) -> Action:
        """The next action. `unavailable` names workers, tasks or items to leave out of this one."""
        oracle = self.game.oracle
        if names := unavailable if isinstance(unavailable, str | dict) else list(unavailable):
            self._require_adaptive("leave anything out of a decision")
            oracle = oracle.without(names)
        before = self._rng.bit_generator.state
        try:
            solution, rows, exploring, observer = self._choose(oracle)
        except BaseException:
            self._rng.bit_generator.state = before
            raise
        action = Action(self._next_id, solution, exploring, rows, observer, self._issuer)
        self._pending[action.id] = action
        self._next_id += 1
        self._steps += 1
        return action

    def tell(self, action: Action | int, y: Any) -> None:
        """Report an action's feedback, in any order and after any delay. A refused call changes nothing."""
        action = self._find(action)
        values = self.game._checked_feedback(action._rows, y)
        self._learn(action, values)
        del self._pending[action.id]

    def cancel(self, action: Action | int) -> None:
        """Say that an action's feedback will never come."""
        action = self._find(action)
        self._forget(action)
        del self._pending[action.id]
        self._steps -= 1

    def observe(self, items: Iterable[Any], y: Any) -> None:
        """Learn from feedback that was not asked for: `y` is one sum over the items with these labels."""
        self._require_adaptive("learn from feedback that it did not ask for")
        rows = self._sum_over(items)
        self._observe(rows, self.game._checked_feedback(rows, y))

    def pending(self) -> list[Action]:
        """The actions that are neither told nor cancelled, oldest first."""
        return list(self._pending.values())

    def intervals(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """A lower and an upper end for each outcome's mean. `recommend().proved` says if they are proved."""
        low, high = self._intervals(as_confidence(confidence))
        return np.clip(low, *self.game.bounds), np.clip(high, *self.game.bounds)

    @property
    @abstractmethod
    def estimate(self) -> Floats:
        """The current means, flat, in the user's units. The middle of `bounds` before any data."""

    @abstractmethod
    def recommend(self) -> Recommendation:
        """The solution that looks best now, with a bound on its distance from the best."""

    @abstractmethod
    def _intervals(self, confidence: float) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _choose(self, oracle: Oracle) -> Choice:
        """Pick among the solutions of `oracle`: the game's own, or that less what is unavailable.

        If it raises (`Infeasible`, say), it must have changed no state but the random generator's.
        """

    def _learn(self, action: Action, y: Floats) -> None:
        """Take in checked feedback. The action is still in `_pending`."""
        self._observe(action._rows, y)

    def _forget(self, action: Action) -> None:
        """React to a cancellation. The action is still in `_pending`."""

    def _observe(self, rows: Rows, y: Floats) -> None:
        """Take in any number of checked rows, a whole log included. Every adaptive learner has it."""
        raise NotImplementedError

    def _require_adaptive(self, doing: str) -> None:
        if not self._adaptive:
            raise ValueError(
                f"{type(self).__name__} cannot {doing}: its guarantee rests on playing a fixed set of "
                "observers, each equally often. Use Learner or Thompson"
            )

    def _sum_over(self, items: Iterable[Any]) -> Rows:
        indices, counts = np.unique(self.game.oracle.labels.positions(items, "items"), return_counts=True)
        if not len(indices):
            raise ValueError("items is empty")
        if counts.max() > 1:
            raise ValueError(
                f"items lists {self.game.oracle.labels[indices[counts.argmax()]]!r} more than once"
            )
        return Rows.total(indices)

    def _find(self, action: Action | int) -> Action:
        if isinstance(action, Action):
            if action._issuer != self._issuer:
                raise ValueError(f"unknown action {action.id}: it did not come from this learner's ask()")
            number = action.id
        else:
            number = as_count(action, "action (an Action, or its id)", least=0)
        if number not in self._pending:
            cause = "it was already told or cancelled" if number < self._next_id else "it was never asked"
            raise ValueError(f"unknown action {number}: {cause}")
        return self._pending[number]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.game!r}, {self._steps:,} steps, {len(self._pending):,} pending)"


def as_generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be None or a whole number from 0 up, not {seed!r}") from None
