"""How much better one way to play is than another."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from .._models import Posterior
from .._problem import Played
from .._wording import count
from ..oracles import Solution
from ..oracles._toolkit import Floats, Ints
from ._anytime import anytime_radius


@dataclass(frozen=True)
class Gain:
    """How much better one way to play is than another, in reward units, with an interval.

    The interval allows for being read after every step.

    Attributes:
        estimate: The expected gain.
        low: The lower end of its interval.
        high: The upper end.
        so_far: The same for all the steps played, together, after the price of their changes.
        proved: True if a holdout's random draws make the interval valid whatever the model. Otherwise it is a belief.
        steps: How many steps it covers. `so_far` leaves out those that had nothing to compare with.
    """

    estimate: float
    low: float
    high: float
    so_far: Gain | None = None
    proved: bool = False
    steps: int = field(default=1, compare=False)

    def __str__(self) -> str:
        text = f"{self.estimate:+.3g} ({self.low:+.3g} to {self.high:+.3g})"
        basis = "proved by the holdout" if self.proved else "the model's belief, not a guarantee"
        if self.so_far is None:
            return f"{text} in {count(self.steps, 'step')} ({basis})"
        if self.so_far.proved:
            text += " a step (the model's belief)"
        else:
            text += " a step"
        return f"{text}, and so far {self.so_far}"


def believed_gain(posterior: Posterior, items: Ints, weights: Floats, known: float, error: float) -> Gain:
    """Of `weights @ means[items] + known`, with an interval that ever misses it with the chance `error`."""
    estimate = float(weights @ posterior.mean[items] + known)
    radius = 0.0
    if weights.any() and not posterior.has_scale:
        radius = math.inf
    elif weights.any():
        variance = float(posterior.covariance(items, weights[None])[0] @ weights)
        radius = anytime_radius(error, variance, np.abs(weights).sum(), float(posterior.noise[items].mean()))
    return Gain(estimate, estimate - radius, estimate + radius)


def lead_of(played: Played, other: Solution, sign: int) -> tuple[Ints, Floats, float]:
    """The gain of a step's solution over another: the items where they differ, their weights, and a known part."""
    ours = played.solution
    items, amounts = added((ours.indices, ours.amounts), (other.indices, -other.amounts))
    known = ours.offset - other.offset
    if played.volume is not None and played.known is not None:
        known += float(amounts @ played.known[items])
        amounts = amounts * played.volume[items]
    return items[amounts != 0], sign * amounts[amounts != 0], sign * known - played.paid


def added(*vectors: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
    """The sum of sparse vectors, each given as its positions and its values. The positions come back sorted."""
    positions, places = np.unique(np.concatenate([each[0] for each in vectors]), return_inverse=True)
    values = np.bincount(places, np.concatenate([each[1] for each in vectors]), len(positions))
    return positions, values.astype(float)
