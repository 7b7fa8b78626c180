"""An interval for each mean."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from .._models import Posterior
from .._problem import Outcomes
from ..oracles._toolkit import Floats


def credible_intervals(posterior: Posterior, outcomes: Outcomes, confidence: float) -> tuple[Floats, Floats]:
    """The hull of the posterior's central interval and of the normal one with the same mean and variance.

    A model on a log or log-odds scale has no quantile on a bound, though means often lie there.
    """
    if not posterior.has_scale:
        return outcomes.low, outcomes.high
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    radius = z * np.sqrt(posterior.variance)
    low = np.minimum(posterior.quantile(-z), posterior.mean - radius)
    high = np.maximum(posterior.quantile(z), posterior.mean + radius)
    return low, high
