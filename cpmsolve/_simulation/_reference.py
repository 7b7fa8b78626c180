"""What a forecast's gain is measured over. Each gives its regret in the step that the world is at."""

from __future__ import annotations

import numpy as np

from .._model import positions_in
from ..oracles import Solution
from ..oracles._arrays import Floats
from ..oracles._solution import labels_of
from ._world import Account, Situation, World

_RANDOM_SOLUTIONS = 100
_OUTWEIGH = 1000  # the known part of a MILP's objective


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

    def __init__(self, solution: Solution, rng: np.random.Generator) -> None:
        self._solution, self._rng, self._account = solution, rng, Account(solution)
        self._played: Solution | None = None

    def regret(self, world: World) -> float:
        if self._played is None or not world.fixed:
            self._played = self._nearest(world.now)
        return self._account.charge(world.now, self._played)

    def _nearest(self, now: Situation) -> Solution:
        x, oracle = self._x(now), now.step.oracle
        try:
            return oracle.solution(x)
        except ValueError as error:
            if not now.arguments:
                raise ValueError(f"baseline is not a solution of the game: {error}") from None
        noise = self._rng.random(len(x)) / (2 * len(x))  # all of it together is worth less than one item
        # A path needs costs that are not negative, so where the least is sought, each new item costs 1.
        weights = np.where(x != 0, 1, -noise) if oracle.maximize else np.where(x != 0, 0, 1 + noise)
        return oracle.best(weights * (1 + _OUTWEIGH * abs(now.best.offset)))

    def _x(self, now: Situation) -> Floats:
        labels = now.step.game.oracle.labels
        positions = positions_in(labels, labels_of(self._solution).take(self._solution.indices))
        x = np.zeros(len(labels))
        x[positions[positions >= 0]] = self._solution.amounts[positions >= 0]
        return x


def _random_means(now: Situation, rng: np.random.Generator) -> Floats:
    """Within the bounds. An open end stands at the furthest of the true means."""
    (low, high), means = now.step.game.bounds, now.law.means
    return rng.uniform(np.where(np.isinf(low), means.min(), low), np.where(np.isinf(high), means.max(), high))
