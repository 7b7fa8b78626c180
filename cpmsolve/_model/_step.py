"""The problem of one step."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..oracles import Oracle, Solution, Unbounded
from ..oracles._arrays import Floats
from ..oracles._oracle import restricted
from ..oracles._restrictions import Restrictions
from ..oracles._solution import altered
from ._action import Choice
from ._game import Game, outcomes_of, view_of

_FREE = Restrictions()


class Step:
    """A game and its restrictions. It solves, values a solution, and says what one shows."""

    def __init__(self, game: Game, restrictions: Restrictions = _FREE) -> None:
        self.game, self.restrictions = game, restrictions
        self.outcomes, self.view = outcomes_of(game), view_of(game)
        self.sign = 1 if game.oracle.maximize else -1  # turns a value into a gain

    @cached_property
    def oracle(self) -> Oracle:
        """The solutions that this step allows."""
        return restricted(self.game.oracle, self.restrictions)

    @cached_property
    def lipschitz(self) -> float:
        """The paper's L. It is the same in the user's units and in the unit cube."""
        oracle = self.game.oracle
        if oracle.linear:
            return oracle.max_norm
        if oracle.lipschitz is None:
            raise ValueError("a non-linear reward needs `lipschitz`: give it to the oracle")
        return oracle.lipschitz

    def best(self, means: Floats) -> Solution:
        """The best solution under `means`. Ties break the same way whatever the oracle solved before."""
        if self.oracle.repeatable or not self.oracle.linear:
            return self.oracle.best(means)
        solution = self.oracle.best(means + self.outcomes.jitter)
        return altered(solution, value=self.value(solution, means))

    def solve(self, means: Floats) -> Solution:
        """`best` for imagined means, which may lie outside the bounds."""
        low, high = self.game.bounds
        if self.sign < 0:  # costs that cannot be negative stay so: Dijkstra needs that
            means = np.where(low >= 0, means.clip(min=0), means)
        try:
            return self.best(means)
        except Unbounded:  # the user's model need only be bounded for means that can occur
            return self.best(means.clip(low, high))

    def value(self, solution: Solution, means: Floats) -> float:
        """The expected reward of a solution in this step."""
        return self.game.oracle.value(solution, means)

    def allows(self, solution: Solution) -> bool:
        """Whether a solution of the game meets this step's restrictions."""
        try:
            return not self.restrictions or bool(self.oracle.solution(solution.x))
        except ValueError:
            return False

    def play(
        self, solution: Solution, *, audit: Iterable[int] | None = None, exploring: bool = False
    ) -> Choice:
        """The choice of a solution. Where the learner picks the audit, it is the first items of `audit`."""
        size = self.view.audit_size
        if audit is None or size is None or len(solution.indices) <= size:
            return Choice(solution, self.view.rows(solution), exploring)
        return Choice(solution, self.view.audit(np.sort(np.fromiter(audit, np.intp, size))), exploring)
