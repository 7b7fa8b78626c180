"""The problem of one step."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np

from ..oracles import Oracle, Solution, Unbounded
from ..oracles._toolkit import (
    NO_INDICES,
    Floats,
    Ints,
    Restrictions,
    altered,
    frozen,
    restricted,
    solution_of,
)
from ._action import Choice
from ._game import Game
from ._outcomes import positions_in

_FREE = Restrictions()
# Far above rounding error in any solver, and far below any difference that feedback could resolve.
_TIE_BREAK = 1e-7


class Step:
    """A game, its restrictions, the solution in force and the time.

    It solves, values a solution, says whether one is allowed, and lists what one shows. Each item is worth
    `volume * mean + known`, where the step's `known` includes what it was `charged`.

    Args:
        game: The step's game.
        restrictions: What is unavailable or pinned, and the limit on changes.
        previous: The items of the solution in force. None if there is none, or the game does not care.
        time: When it is asked for, on the learner's clock.
        baseline: What the user's old rule would play on this step, if that was said.
        moment: The date and time of the ask, if it is known.
    """

    def __init__(
        self,
        game: Game,
        restrictions: Restrictions = _FREE,
        previous: Ints | None = None,
        time: float = 0,
        *,
        baseline: Solution | None = None,
        moment: datetime | None = None,
    ) -> None:
        self.game, self.restrictions, self.previous, self.time = game, restrictions, previous, time
        self.baseline, self.moment = baseline, moment
        self.volume, self.known, self._weighs = game.volume, game.known, game.weighs
        self.outcomes, self.view = game.outcomes, game.view
        self.sign = 1 if game.oracle.maximize else -1  # turns a value into a gain
        self.price = 0.0 if previous is None else game.change_cost

    @cached_property
    def oracle(self) -> Oracle:
        """The solutions that this step allows."""
        return restricted(self.game.oracle, self.restrictions)

    @cached_property
    def lipschitz(self) -> float:
        """The paper's L. It is the same in the user's units and in the unit cube."""
        oracle = self.game.oracle
        if oracle.linear:
            return oracle.max_norm * float(self.volume.max(initial=0))
        if oracle.lipschitz is None:
            raise ValueError("a non-linear reward needs `lipschitz`: give it to the oracle")
        return oracle.lipschitz

    def priced(self, price: float) -> Step:
        """The same step with another price on a change."""
        step = copy(self)
        step.oracle, step.price = self.oracle, 0.0 if self.previous is None else price
        return step

    def charged(self, costs: Floats) -> Step:
        """The same step with each item made worse by its cost, whether the game maximises or minimises."""
        step = copy(self)
        step.oracle, step.known, step._weighs = self.oracle, self.known - self.sign * costs, True
        return step

    def unlimited(self) -> Step:
        """The same step with no limit on changes."""
        if self.restrictions.max_changes is None:
            return self
        step = copy(self)
        step.restrictions = replace(self.restrictions, previous=NO_INDICES, max_changes=None)
        step.oracle = restricted(self.game.oracle, step.restrictions)
        return step

    def weights(self, means: Floats) -> Floats:
        """What each item is worth, with the price of changing to it."""
        weights = self.volume * means + self.known if self._weighs else means
        if self.price:
            worth, weights = weights, weights - self.sign * self.price
            weights[self.previous] = worth[self.previous]
        return weights

    def best(self, means: Floats) -> Solution:
        """The best solution under `means`. Ties break the same way whatever the oracle solved before."""
        if self.oracle.repeatable or not self.oracle.linear or not len(means):
            return self.oracle.best(self.weights(means))
        unit = min(self.outcomes.scale, np.ptp(means) + 1e-3 * np.abs(means).max() or 1)
        unit *= (self.volume.max() or 1) if self._weighs else 1
        solution = self.oracle.best(self.weights(means) + _TIE_BREAK * unit * tie_break(len(means)))
        return altered(solution, value=self.value(solution, means))

    def solve(self, means: Floats) -> Solution:
        """Find the best solution that this step allows, under imagined means.

        Args:
            means: A number for each item, flat. They may lie outside the bounds.

        Returns:
            The solution. Its value counts volumes, known parts and the price of changes.

        Raises:
            Infeasible: If the step allows no solution.
        """
        (low, high), means = self.game.bounds, np.asarray(means, dtype=float)
        if self.sign < 0:  # costs that cannot be negative stay so: Dijkstra needs that
            means = np.where(low >= 0, means.clip(min=0), means)
        try:
            return self.best(means)
        except Unbounded:  # the user's model need only be bounded for means that can occur
            return self.best(means.clip(low, high))

    def solve_many(self, stack: Floats) -> list[Solution]:
        """The best solution for each row of means within the bounds. Ties may break in any way."""
        return self.oracle.best_many(np.array([self.weights(means) for means in stack]))

    def nearest(self, items: Ints, means: Floats) -> Solution:
        """The solution with the fewest items besides these, and of those the best."""
        weights = self.priced(0).weights(means)
        size = 2 * np.abs(weights).max(initial=0) or 1.0
        penalty = size * (1 + len(items) + _TIE_BREAK * tie_break(len(means)))
        penalty[items] = -size * (self.sign > 0)  # a cost stays what it is: Dijkstra takes none below 0
        return self.oracle.best(weights - self.sign * penalty)

    def named_alike(self, solution: Solution) -> Solution:
        """The items of another game's solution that this game has. They need not be a whole solution."""
        found = positions_in(self.outcomes.labels, solution.labels.take(solution.indices))
        return solution_of(self.outcomes.labels, np.sort(found[found >= 0]), 0.0)

    def value(self, solution: Solution, means: Floats) -> float:
        """The expected reward of a solution in this step, with the price of its changes."""
        items = solution.indices
        if self._weighs:
            worth = self.volume[items] * means[items] + self.known[items]
            value = float(solution.amounts @ worth) + solution.offset
        else:
            value = self.game.oracle.value(solution, means)
        return float(value - self.sign * self.price * self.changes(solution) if self.price else value)

    def changes(self, solution: Solution) -> int:
        """How many of its items the solution in force lacks."""
        if self.previous is None:
            return 0
        kept = np.intersect1d(solution.indices, self.previous, assume_unique=True)
        return len(solution.indices) - len(kept)

    def within_limit(self, solution: Solution) -> bool:
        limit = self.restrictions.max_changes
        return limit is None or self.changes(solution) <= limit

    def allows(self, solution: Solution) -> bool:
        """Whether a solution of the game meets this step's restrictions."""
        try:
            return not self.restrictions or bool(self.oracle.solution(solution.x))
        except ValueError:
            return False

    def play(
        self, solution: Solution, *, audit: Iterable[int] | None = None, exploring: bool = False
    ) -> Choice:
        """Turn a solution into the choice that a learner's `choose` returns.

        Args:
            solution: One that this step allows.
            audit: Where the learner picks the audit, the indices of the solution's items, most wanted first.
            exploring: Whether it is played for what it shows, and not because it looks best.

        Returns:
            The solution, with the feedback that it will give.
        """
        size = self.view.audit_size
        if audit is None or size is None or len(solution.indices) <= size:
            return Choice(solution, self.view.rows(solution), exploring)
        return Choice(solution, self.view.audit(np.sort(np.fromiter(audit, np.intp, size))), exploring)


@lru_cache(maxsize=8)
def tie_break(n: int) -> Floats:
    """Fixed numbers from 0 to 1. The seed is one that no user will draw test means from."""
    return frozen(np.random.default_rng(list(b"cpmsolve breaks ties")).random(n))
