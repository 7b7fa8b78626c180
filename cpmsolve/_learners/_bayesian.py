"""What `Learner` and `Thompson` share: a posterior, and the answers that follow from it."""

from __future__ import annotations

from functools import cached_property
from itertools import islice
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np

from .._game import Game
from .._rows import Rows
from ..oracles import Oracle, Solution, Unbounded
from ..oracles._arrays import Floats, Ints, frozen
from ..oracles._solution import altered
from ._base import BaseLearner
from ._posterior import Posterior, Prior, Sampler, posterior_for
from ._recommendation import Recommendation

# Stated beliefs are widened: the scales are only fitted, and a rarely seen mean has a long tail.
# A gap feels that more, since it comes from whichever means were underrated most.
_INTERVAL_CAUTION, _GAP_CAUTION = 1.3, 1.5
_RECENT_ASKS = 64


class BayesianLearner(BaseLearner):
    """A learner whose estimates and bounds are a model's belief. A subclass only chooses the actions."""

    _remembered: ClassVar[tuple[str, ...]] = (*BaseLearner._remembered, "_posterior")

    def __init__(
        self, game: Game, *, prior: Any = None, features: Any = None, seed: int | None = None
    ) -> None:
        super().__init__(game, seed=seed)
        if not game.oracle.linear:
            raise ValueError(
                f"{type(self).__name__} needs a reward that is linear in the outcomes, but this oracle "
                "has its own `reward`: use GCB or PEGE"
            )
        self._posterior = posterior_for(Prior(game, prior, features))

    @property
    def estimate(self) -> Floats:
        return frozen(np.clip(self._belief().mean, *self.game.bounds))

    def recommend(self) -> Recommendation:
        belief, oracle = self._belief(), self.game.oracle
        best = solve(self.game, belief.mean)
        solution = altered(best, value=oracle.value(best, np.clip(belief.mean, *self.game.bounds)))
        gap = _BelievedGap(self.game, solution, belief.mean, belief.frozen(), belief.draws)
        return Recommendation(solution, False, gap)

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        belief = self._belief()
        centre = np.clip(belief.mean, *self.game.bounds)
        radius = _INTERVAL_CAUTION * NormalDist().inv_cdf((1 + confidence) / 2) * np.sqrt(belief.variance)
        return centre - radius, centre + radius

    def _observe(self, rows: Rows, y: Floats) -> None:
        self._posterior.add(rows, y[None])

    def _belief(self) -> Posterior:
        """The posterior given all the feedback so far, only to be read."""
        return self._posterior

    def _awaited(self, outcomes: Ints) -> Floats:
        """How often each of these sorted outcomes is in the feedback that recent asks still wait for."""
        if not self._pending:
            return np.zeros(len(outcomes))
        recent = islice(reversed(self._pending.values()), _RECENT_ASKS)
        asked = [action._rows.indices for action in recent if action.id >= self._next_id - _RECENT_ASKS]
        awaited = np.sort(np.concatenate([outcomes[:0], *asked]))
        return 1.0 * (awaited.searchsorted(outcomes, "right") - awaited.searchsorted(outcomes))


def solve(game: Game, weights: Floats, oracle: Oracle | None = None) -> Solution:
    """The best solution under imagined means. Costs that cannot be negative stay so: Dijkstra needs that."""
    if not game.oracle.maximize:
        weights = np.where(game._low >= 0, weights.clip(min=0), weights)
    try:
        return game._greedy(weights, oracle)
    except Unbounded:  # the user's model need only be bounded for means that can occur
        return game._greedy(weights.clip(*game.bounds), oracle)


class _BelievedGap:
    """A quantile of the solution's gap over draws from the posterior. Each draw costs a solve, when asked."""

    def __init__(self, game: Game, solution: Solution, mean: Floats, sampler: Sampler, draws: int) -> None:
        self._game, self._solution, self._mean = game, solution, mean
        self._sampler, self._draws = sampler, draws

    def __call__(self, confidence: float) -> float:
        # A quantile beyond the draws' reach comes from their mean and spread.
        gaps = self._gaps
        smooth = gaps.mean() + NormalDist().inv_cdf(confidence) * gaps.std()
        return float(max(np.quantile(gaps, confidence), smooth))

    @cached_property
    def _gaps(self) -> Floats:
        rng = np.random.default_rng(0)
        return np.array(
            [self._gap(self._mean + _GAP_CAUTION * self._sampler(rng)) for _ in range(self._draws)]
        )

    def _gap(self, means: Floats) -> float:
        game = self._game
        best = solve(game, means)
        unproved = 0.0 if best.optimal else np.inf if best.bound is None else abs(best.bound - best.value)
        lead = game.oracle.value(best, means) - game.oracle.value(self._solution, means)
        return max(game._sign * lead + unproved, 0.0)
