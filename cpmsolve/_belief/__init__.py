"""A Gaussian belief about the means, which learns its own prior scales and noise."""

from ._base import Posterior, Sampler
from ._bounds import density
from ._dense import DensePosterior
from ._large import LargePosterior
from ._prior import Prior
from ._threads import one_thread

__all__ = ["DENSE_LIMIT", "Posterior", "Prior", "Sampler", "density", "one_thread", "posterior_for"]

DENSE_LIMIT = 1300  # outcomes; here a step takes a few milliseconds, and a refit about a second


def posterior_for(prior: Prior) -> Posterior:
    return DensePosterior(prior) if max(prior.n, len(prior.kinds)) <= DENSE_LIMIT else LargePosterior(prior)
