"""How a report varies around its mean, and how little a wild one counts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._problem import offsets
from ..oracles._toolkit import Bools, Floats
from ._items import OWN
from ._link import Link, Moments
from ._part import Part
from ._reports import Reports
from ._tuning import TUNING


@dataclass(frozen=True, eq=False)
class Likelihood(Part, ABC):
    """A quasi-likelihood (Wedderburn, 1974): the variance of a draw is a weighted sum of `components`."""

    dispersion: Floats
    """Their weights."""
    flips: bool
    """Whether every draw so far may have lain on one of its two bounds, as a success or a failure does."""

    @abstractmethod
    def components(self, link: Link, moments: Moments) -> Floats:
        """A row for each component, and a column for each item."""

    @abstractmethod
    def refitted(self, squares: Floats, freedom: Floats) -> Self:
        """From each component's share of the squared standardised residuals, and of their degrees of freedom."""

    def variance(self, link: Link, moments: Moments) -> Floats:
        return self.dispersion @ self.components(link, moments)

    def granule(self, reports: Reports) -> Floats:
        """By how much one draw of one item can move each report, where draws lie on their bounds."""
        return _widest(reports) / reports.count if self.flips else np.zeros(len(reports))


@dataclass(frozen=True, eq=False)
class Bernoulli(Likelihood):
    """Coin flips under the logit link: the variance follows from the mean."""

    @classmethod
    def first(cls) -> Bernoulli:
        return cls(np.ones(1), flips=True)

    def components(self, link: Link, moments: Moments) -> Floats:
        return ((link.below + link.above) * moments.slope)[None]

    def refitted(self, squares: Floats, freedom: Floats) -> Bernoulli:
        """Draws that are correlated can only add to the noise."""
        guessed = TUNING.guessed_flips
        return replace(
            self, dispersion=np.maximum((self.dispersion * squares + guessed) / (freedom + guessed), 1)
        )


@dataclass(frozen=True, eq=False)
class PowerVariance(Likelihood):
    """The variance is part constant, part in step with the link's slope, and part with its square.

    A measuring error is of the first kind, a count of the second, and a duration of the third.
    """

    @classmethod
    def first(cls, *, flips: bool = False) -> PowerVariance:
        share = TUNING.flip_noise if flips else 1
        return cls(share * np.array(TUNING.noise), flips)

    def components(self, link: Link, moments: Moments) -> Floats:
        return np.array(np.broadcast_arrays(link.scale**2, link.scale * moments.slope, moments.square))

    def refitted(self, squares: Floats, freedom: Floats) -> PowerVariance:
        first = self.first(flips=self.flips).dispersion
        # The guess meets the fit halfway, as it may be far off. That for flips is not: their scale is known.
        guess = first if self.flips else np.sqrt(first * self.dispersion)
        worth = (TUNING.guessed_flips if self.flips else TUNING.guessed_reports) * first / first.sum()
        fitted = (self.dispersion * squares + worth * guess) / (freedom + worth)
        return replace(self, dispersion=np.maximum(fitted, 1e-7 * first))


def are_flips(reports: Reports) -> bool:
    """Whether each report could be a sum of draws that all lie on a bound."""
    items, amounts = reports.items, reports.amounts
    if not np.isfinite(items.high - items.low).all():
        return False
    least = reports.add_up(np.minimum(amounts * items.low, amounts * items.high))
    per_unit = reports.count / _widest(reports)
    successes = (reports.y - least) * per_unit
    # Rounding is relative to y, or between very wide bounds any small sum would pass.
    rounding = np.minimum(1e-6 * np.abs(reports.y) * per_unit, 1e-6) + 4e-15 * np.abs(least) * per_unit
    return bool((np.abs(successes - successes.round()) <= rounding).all())


def _widest(reports: Reports) -> Floats:
    widths = np.abs(reports.amounts) * (reports.items.high - reports.items.low)
    return np.maximum.reduceat(widths, offsets(reports.sizes)[:-1])


def wild_limit(seen: int) -> float:
    """The standard score from which a report is wild. It grows with the data, so skewed noise leaves no bias."""
    return max(TUNING.wild, TUNING.wild / 2 * seen**0.25)


def robust_weights(reports: Reports, scores: Floats, limit: float) -> Floats:
    """Weights of iteratively reweighted least squares, for noise with the tails of Student's t.

    Beyond the limit they fall as 1 / score² (Lange, Little and Taylor, 1989), so the wilder a report is, the
    less it pulls. One that the next or the last report on the same outcome bears out is no slip, and counts in full.
    """
    wild = np.abs(scores) > limit
    if not wild.any():
        return np.ones(len(scores))
    wild &= ~_borne_out(reports, np.sign(scores) * (np.abs(scores) > limit / 2))
    return np.where(wild, limit**2 / np.maximum(scores**2, limit**2), 1)


def _borne_out(reports: Reports, sides: Floats) -> Bools:
    names = reports.items.keys[OWN]
    order = np.lexsort((reports.items.time, names))
    report, side = reports.report[order], (sides[reports.report] * np.sign(reports.amounts))[order]
    agree = (names[order][1:] == names[order][:-1]) & (report[1:] != report[:-1]) & (side[1:] * side[:-1] > 0)
    return np.isin(np.arange(len(reports)), np.append(report[1:][agree], report[:-1][agree]))
