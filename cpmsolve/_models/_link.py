"""The link between the latent scale, on which the model's terms add up, and the outcomes' own units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..oracles._toolkit import Floats, Ints

_OPEN = 1e15  # an open end is a bound so many units away
_CHUNK = 8192  # items whose quadrature fits the cache
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Moments(NamedTuple):
    """Of means whose latent values are Gaussian."""

    mean: Floats
    slope: Floats
    """The expected slope of the link, which is that of the mean's regression on the latent value."""
    square: Floats
    """The expected square of that slope."""


@dataclass(frozen=True)
class Link:
    """A logistic curve from each item's lower bound to its upper one, through `centre` at the latent value 0.

    As one bound recedes the curve becomes an exponential, and as both do a straight line. So one formula is the
    logit link, the log link and the identity link of a generalised linear model (McCullagh and Nelder, 1989).
    Each array has an entry for each item, or one for them all.
    """

    centre: Floats
    below: Floats
    above: Floats
    """The distances from the centre to the two bounds."""
    scale: Floats
    """The slope at the centre. It is 0 for a known outcome."""

    @classmethod
    def between(cls, low: Floats, high: Floats, centre: Floats, unit: float, spread: float = 1.0) -> Link:
        """One latent unit is `spread` in log-odds, or `spread * unit` where there is no bound."""
        known = low == high
        far = _OPEN * np.maximum(unit, np.abs(centre))
        below = np.where(known, 1, np.minimum(centre - low, far))
        above = np.where(known, 1, np.minimum(high - centre, far))
        natural = np.where((below == far) & (above == far), unit, 1 / (1 / below + 1 / above))
        return cls(centre, below, above, np.where(known, 0, spread * natural))

    def tangent(self) -> Link:
        """The straight line that touches this curve at its centre."""
        far = _OPEN * (self.scale + (self.scale == 0))
        return Link(self.centre, far, far, self.scale)

    @property
    def curvature(self) -> Floats:
        """The log-odds in one latent unit."""
        return self.scale * (1 / self.below + 1 / self.above)

    @property
    def growth(self) -> Floats:
        """How fast the slope's logarithm changes at the centre. It is 0 midway between two bounds."""
        return self.scale * (1 / self.below - 1 / self.above)

    def take(self, positions: Ints | slice) -> Link:
        if len(self.centre) == 1:
            return self
        return Link(
            self.centre[positions], self.below[positions], self.above[positions], self.scale[positions]
        )

    def value(self, latent: Floats) -> Floats:
        return self._curve(latent)[0]

    def latent(self, mean: Floats) -> Floats:
        """The inverse of `value`. It is infinite at a bound, and 0 for a known outcome."""
        offset = mean - self.centre
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = np.log1p((offset / self.below).clip(min=-1)) - np.log1p(
                (-offset / self.above).clip(min=-1)
            )
            return np.where(self.scale > 0, odds / self.curvature, 0)

    def moments(self, centre: Floats, variance: Floats) -> Moments:
        """By Gauss-Hermite quadrature."""
        if len(centre) > _CHUNK:
            parts = [slice(start, start + _CHUNK) for start in range(0, len(centre), _CHUNK)]
            found = [self.take(part).moments(centre[part], variance[part]) for part in parts]
            return Moments(*map(np.concatenate, zip(*found, strict=True)))
        values, slopes = self._curve(centre + _NODES[:, None] * np.sqrt(variance))
        mean = self.centre + _WEIGHTS @ (values - self.centre)  # so that a known outcome stays exact
        return Moments(mean, _WEIGHTS @ slopes, _WEIGHTS @ slopes**2)

    def _curve(self, latent: Floats) -> tuple[Floats, Floats]:
        """Values and slopes. `expm1` keeps their precision however wide the bounds are."""
        down, up = 1 / self.below, 1 / self.above
        growth = np.expm1(np.minimum(np.maximum(self.scale * (down + up) * latent, -30), 30))
        share = 1 / (1 + growth * (up / (down + up)))
        return self.centre + growth * share / (down + up), self.scale * (1 + growth) * share**2
