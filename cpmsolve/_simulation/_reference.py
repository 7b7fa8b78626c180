"""What a forecast's gain is measured over. Each gives its regret in the step that the world is at."""

from __future__ import annotations

import numpy as np

from ..oracles import Oracle, Solution
from ..oracles._toolkit import Floats
from ._world import Account, Situation, World

_RANDOM_SOLUTIONS = 100


class Chance:
    """The best solution under random means. So it heeds volumes and known parts, and it pays for no changes."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._gap: float | None = None

    def regret(self, world: World) -> float:
        if self._gap is None or not world.fixed:
            now, samples = world.now, _RANDOM_SOLUTIONS if world.fixed else 1
            randoms = (now.step.solve(_random_means(now, self._rng)) for _ in range(samples))
            self._gap = float(np.mean([now.gap(each) for each in randoms]))
        return self._gap


class Baseline:
    """The solution in use today. Where a step rules it out, the one that keeps most of it, filled up at random."""

    def __init__(self, oracle: Oracle, solution: Solution, rng: np.random.Generator) -> None:
        self._oracle, self._solution, self._rng, self._account = oracle, solution, rng, Account(solution)

    def regret(self, world: World) -> float:
        return self._account.charge(world.now, self._nearest(world.now))

    def _nearest(self, now: Situation) -> Solution:
        step = now.step
        if step.game.oracle is self._oracle and step.allows(self._solution):
            return self._solution
        return step.nearest(step.named_alike(self._solution).indices, _random_means(now, self._rng))


def _random_means(now: Situation, rng: np.random.Generator) -> Floats:
    """Within the bounds. An open end stands at the furthest of the true means."""
    (low, high), means = now.step.game.bounds, now.law.means
    return rng.uniform(np.where(np.isinf(low), means.min(), low), np.where(np.isinf(high), means.max(), high))
