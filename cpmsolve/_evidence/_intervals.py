"""An interval for each mean."""

from __future__ import annotations

from statistics import NormalDist

from .._models import Posterior
from .._problem import Outcomes
from ..oracles._toolkit import Floats


def credible_intervals(posterior: Posterior, outcomes: Outcomes, confidence: float) -> tuple[Floats, Floats]:
    """Central intervals of the posterior. They are the bounds while nothing says how large the means are."""
    if not posterior.has_scale:
        return outcomes.low, outcomes.high
    return posterior.interval(NormalDist().inv_cdf((1 + confidence) / 2))
