"""How far from the best a recommendation is believed to be."""

from __future__ import annotations

import math
from functools import cached_property
from statistics import NormalDist

import numpy as np

from .._models import Posterior, one_thread
from .._problem import Step
from ..observers._stopwatch import Stopwatch
from ..oracles import Solution
from ..oracles._toolkit import Floats
from ._anytime import anytime_score

_DRAWS = 20, 200  # the fewest and the most; each costs a solve
_NUMBERS = 4_000_000  # in all the draws together
_BATCH = 10
_TAIL = 5  # draws beyond a quantile, for it to be read from them


def draws_for(n: int) -> int:
    """How many solves a gap bound takes on a game of `n` items."""
    return int(np.clip(_NUMBERS // max(n, 1), *_DRAWS))


class BelievedGap:
    """An upper quantile of a solution's gap over draws from a posterior.

    The quantile is that of a boundary which holds at all times, so a run may stop when the bound is small.
    """

    def __init__(self, step: Step, solution: Solution, posterior: Posterior, reports: int) -> None:
        self._step, self._solution, self._posterior, self._reports = step, solution, posterior, reports

    def __call__(self, confidence: float) -> float:
        if not self._posterior.has_scale:
            return math.inf
        gaps = self._gaps
        # An oracle that proves nothing and finds nothing better leaves the gap unknown.
        unknown = not (gaps.any() or self._step.oracle.exact or self._solution.optimal)
        if unknown or not np.isfinite(gaps).all():
            return math.inf
        # The boundary is two-sided, and a gap can be wrong on one side only.
        z, normal = anytime_score(min(2 * (1 - confidence), 1), self._reports), NormalDist()
        reach = min(z, normal.inv_cdf(1 - _TAIL / len(gaps)))
        return float(np.quantile(gaps, normal.cdf(reach)) + (z - reach) * gaps.std())

    @cached_property
    def _gaps(self) -> Floats:
        step, rng = self._step, np.random.default_rng(0)
        count = draws_for(step.game.n)
        gaps: list[float] = []
        with Stopwatch().stage("gap bound", count) as advance:
            while len(gaps) < count:
                with one_thread:
                    stack = np.array([self._posterior.draw(rng) for _ in range(_BATCH)])
                stack = stack.clip(*step.game.bounds)
                gaps += map(self._gap, step.solve_many(stack), stack)
                advance(_BATCH)
        return np.array(gaps)

    def _gap(self, best: Solution, means: Floats) -> float:
        step = self._step
        lead = step.sign * (step.value(best, means) - step.value(self._solution, means))
        if best.bound is not None:
            return max(lead + abs(best.bound - best.value), 0.0)
        if step.oracle.exact:
            return math.inf
        return max(lead, 0.0)
