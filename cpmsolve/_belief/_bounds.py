"""Tell a Gaussian belief that means lie within their bounds, by expectation propagation."""

import math

import numpy as np

from ..oracles._arrays import Floats

_DAMPING = 0.7


def density(z: Floats) -> Floats:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def refined_sites(sites: Floats, mean: Floats, variance: Floats, middle: Floats, spread: float) -> Floats:
    """One sweep. A site is a made-up observation, as (precision, precision * value), that acts like the bounds.

    All is in units of the range, whose `middle` is given for each outcome. `spread` is the prior variance.
    """
    from scipy.special import ndtr

    precision, pull = 1 / variance - sites[0], mean / variance - sites[1]
    # Cutting the tails would narrow a prior that was fitted with them, so it is first widened by as much:
    # not at all if it is narrow, and until it is flat if it has the uniform law's variance of 1/12.
    widening = 12 * min(12 * spread, 1) ** 1.7
    deviation = np.maximum(precision - widening, 1) ** -0.5
    reach = 0.5 + 4 * deviation
    centre = np.clip((pull - precision * middle) * deviation**2, -reach, reach)
    ends = (np.array([[-0.5], [0.5]]) - centre) / deviation
    heights = density(ends) / (ndtr(ends[1]) - ndtr(ends[0]))
    shift = heights[0] - heights[1]
    cut_mean = middle + centre + deviation * shift
    cut_variance = deviation**2 * (1 + ends[0] * heights[0] - ends[1] * heights[1] - shift**2)
    gained = np.maximum(1 / cut_variance - precision, 0)
    matched = np.array([gained, cut_mean * (precision + gained) - pull])
    refined: Floats = sites + _DAMPING * (matched - sites)
    return refined
