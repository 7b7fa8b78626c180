"""How far from the best a recommendation is believed to be."""

from __future__ import annotations

import math
from functools import cached_property
from statistics import NormalDist

import numpy as np

from ..._belief import Belief, one_thread
from ..._problem import Step
from ...observers._watch import Watch
from ...oracles import Solution
from ...oracles._toolkit import Floats

_DRAWS = 20, 200  # the fewest and the most; each costs a solve
_NUMBERS = 4_000_000  # in all the draws together
_BATCH = 10


def draws_for(n: int) -> int:
    return int(np.clip(_NUMBERS // max(n, 1), *_DRAWS))


class BelievedGap:
    """A quantile of the solution's gap over draws from a belief, which must no longer change."""

    def __init__(self, step: Step, solution: Solution, belief: Belief) -> None:
        self._step, self._solution, self._belief = step, solution, belief

    def __call__(self, confidence: float) -> float:
        if self._belief.unsized:
            return math.inf
        gaps = self._gaps
        if not np.isfinite(gaps).all() or not (
            gaps.any() or self._step.oracle.exact or self._solution.optimal
        ):
            return math.inf  # an oracle that proves nothing and finds nothing better leaves the gap unknown
        # A quantile beyond the draws' reach is extended by their spread.
        reach, z = min(confidence, 1 - 5 / len(gaps)), NormalDist().inv_cdf
        return float(np.quantile(gaps, reach) + (z(confidence) - z(reach)) * gaps.std())

    @cached_property
    def _gaps(self) -> Floats:
        step, rng = self._step, np.random.default_rng(0)
        with one_thread():
            draw = self._belief.wary().predict(step.outcomes, step.time).sampler()
        count = draws_for(step.game.n)
        gaps: list[float] = []
        with Watch().stage("gap bound", count) as advance:
            while len(gaps) < count:
                stack = np.array([draw(rng) for _ in range(_BATCH)])
                gaps += map(self._gap, step.solve_many(stack), stack)
                advance(_BATCH)
        return np.array(gaps)

    def _gap(self, best: Solution, means: Floats) -> float:
        step = self._step
        lead = step.sign * (step.value(best, means) - step.value(self._solution, means))
        if best.bound is not None:
            return max(lead + abs(best.bound - best.value), 0.0)
        return math.inf if step.oracle.exact else max(lead, 0.0)
