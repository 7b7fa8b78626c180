"""What `Learner` and `Thompson` share: a posterior, and the answers that follow from it."""

from __future__ import annotations

from functools import cached_property
from itertools import islice
from statistics import NormalDist
from typing import Any

import numpy as np

from ..._belief import Posterior, Prior, Sampler, posterior_for
from ..._model import Game, History, Observation, Rows, Step
from ...oracles import Solution
from ...oracles._arrays import Floats, Ints, frozen
from ...oracles._solution import altered
from .._base import BaseLearner
from .._recommendation import Recommendation

# Stated beliefs are widened: the scales are only fitted, and a rarely seen mean has a long tail.
# A gap feels that more, since it comes from whichever means were underrated most.
_INTERVAL_CAUTION, _GAP_CAUTION = 1.3, 1.5
_RECENT_ASKS = 64


class BayesianLearner(BaseLearner):
    """A learner whose estimates and bounds are a model's belief. A subclass only chooses the actions."""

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

    def predict(self, game: Game) -> Floats:
        return frozen(np.clip(self._belief().mean, *self.game.bounds))

    def _recommend(self, step: Step) -> Recommendation:
        belief = self._belief()
        best = step.solve(belief.mean)
        solution = altered(best, value=step.value(best, np.clip(belief.mean, *self.game.bounds)))
        gap = _BelievedGap(step, solution, belief.mean, belief.frozen(), belief.draws)
        return Recommendation(solution, False, gap)

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        belief = self._belief()
        centre = np.clip(belief.mean, *self.game.bounds)
        radius = _INTERVAL_CAUTION * NormalDist().inv_cdf((1 + confidence) / 2) * np.sqrt(belief.variance)
        return centre - radius, centre + radius

    def learn(self, observation: Observation) -> None:
        self._posterior.add(*self._translated(observation))

    def relearn(self, history: History) -> None:
        if parts := [self._translated(observation) for observation in history.observations]:
            self._posterior.add(Rows.stack([rows for rows, _ in parts]), np.hstack([y for _, y in parts]))

    def _translated(self, observation: Observation) -> tuple[Rows, Floats]:
        rows = observation.renumbered(self._standing.outcomes)
        kept, middle = rows.indices >= 0, observation.outcomes.middle[observation.rows.indices]
        y = observation.y - rows.add_up(rows.data * middle * ~kept)
        return Rows.from_entries(len(rows), rows.row_of_entry[kept], rows.indices[kept], rows.data[kept]), y[
            None
        ]

    def _belief(self) -> Posterior:
        """The posterior given all the feedback so far, only to be read."""
        return self._posterior

    def _awaited(self, outcomes: Ints) -> Floats:
        """How often each of these sorted outcomes is in the feedback that recent asks still wait for."""
        if not self._ledger.pending:
            return np.zeros(len(outcomes))
        recent = islice(reversed(self._ledger.pending.values()), _RECENT_ASKS)
        asked = [each.rows.indices for each, *_ in recent if each.id >= self._ledger.next_id - _RECENT_ASKS]
        awaited = np.sort(np.concatenate([outcomes[:0], *asked]))
        return 1.0 * (awaited.searchsorted(outcomes, "right") - awaited.searchsorted(outcomes))


class _BelievedGap:
    """A quantile of the solution's gap over draws from the posterior. Each draw costs a solve, when asked."""

    def __init__(self, step: Step, solution: Solution, mean: Floats, sampler: Sampler, draws: int) -> None:
        self._step, self._solution, self._mean = step, solution, mean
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
        step = self._step
        best = step.solve(means)
        unproved = 0.0 if best.optimal else np.inf if best.bound is None else abs(best.bound - best.value)
        lead = step.value(best, means) - step.value(self._solution, means)
        return max(step.sign * lead + unproved, 0.0)
