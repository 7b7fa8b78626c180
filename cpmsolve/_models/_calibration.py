"""Where the latent scale lies, and how long its unit is. The reports say, so the width of bounds hardly matters."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..oracles._toolkit import Bools, Floats
from ._items import Items
from ._link import Link
from ._part import Part
from ._reports import Reports
from ._tuning import TUNING

_FAR = 1e8  # times the size of the outcomes
_LONGEST_SHIFT = 29  # in log-odds; the link is flat from 30 on
_COIN = 2  # a fair coin's standard deviation, over its slope in the log-odds


@dataclass(frozen=True, eq=False)
class Calibration(Part):
    """It gives any items their link, and their guesses on the latent scale."""

    low: Floats
    high: Floats
    """By standing outcome, the widest bounds that it has had. A name keeps its link when a game's bounds differ."""
    typical: float = 0.0
    unit: float = 1.0
    """Of one outcome, for those whose bounds say nothing of their size."""
    guess_level: float = 0.0
    """How far the typical guess lies from what the bounds suggest, in log-odds."""
    shift: float = 0.0
    """The same for the reports, beyond the guesses."""
    spread: float = 1.0
    """How widely the reports scatter in log-odds, as a share of a coin's scatter."""
    straight: bool = False
    """The link is the identity, even between two bounds."""
    far: float = np.inf
    """A bound further than this from the typical outcome counts as open."""

    @classmethod
    def before_data(cls, low: Floats, high: Floats, standing: Items) -> Calibration:
        """From the guesses alone."""
        guessed = ~np.isnan(standing.guess) & (standing.low < standing.high)
        if not guessed.any():
            return cls(low, high)
        guesses = standing.guess[guessed]
        return cls(low, high, float(guesses.mean()), _size(guesses))._centred_on_guesses(standing)

    def fitted(self, reports: Reports, standing: Items) -> Calibration:
        """From reports that are not coin flips. Those that lie far from all others count as if they were nearer."""
        amounts, items = reports.amounts, reports.items
        typical, unit = _typical_and_unit(reports)
        sized = Calibration(self.low, self.high, typical, unit, far=_FAR * unit)._centred_on_guesses(standing)
        link, guesses = sized.link(items), sized.guesses(items, items.guess)
        first = link.moments(guesses, 0 * guesses)
        slopes = np.sqrt(reports.add_up((amounts * first.slope) ** 2))
        expected = reports.add_up(amounts * first.mean)
        y = expected + slopes * _winsorised((reports.y - expected) / slopes)
        shift = _shift(reports, y, link, guesses)
        return replace(sized, shift=shift, spread=_spread(reports, y, link, guesses + shift, unit))

    def straightened(self, standing: Items) -> Calibration:
        return replace(self, straight=True)._centred_on_guesses(standing)

    def link(self, items: Items) -> Link:
        link = self._first_link(items)
        if not (move := self.guess_level + self.shift) and self.spread == 1:
            return link
        centre = link.value(np.array(move))
        if self.straight:
            return replace(link, centre=centre)
        low, high = self._bounds(items)
        centre = centre.clip(np.nextafter(low, high), np.nextafter(high, low))
        return Link.between(low, high, centre, self.unit, self.spread)

    def guesses(self, items: Items, guesses: Floats) -> Floats:
        """How far each of some guesses lies from the typical one on the latent scale. 0 where there is none."""
        missing = np.isnan(guesses)
        if missing.all():
            return np.zeros(len(items))
        odds = self._first_link(items).latent(guesses) - self.guess_level
        # A guess on a bound, such as a forest's 0, is taken to be merely a confident one.
        odds = odds.clip(-TUNING.sure_guess, TUNING.sure_guess)
        return np.where(missing | (items.low == items.high), 0, odds) / self.spread

    def widened(self, items: Items) -> Calibration:
        """With bounds that also hold those of these items. It is the same object if they already do."""
        standing = np.flatnonzero((items.place >= 0) & (items.low < items.high))
        place, low, high = items.place[standing], items.low[standing], items.high[standing]
        if (low >= self.low[place]).all() and (high <= self.high[place]).all():
            return self
        # With room to spare, as bounds that have grown may go on growing.
        lows, highs, width = self.low.copy(), self.high.copy(), high - low
        lower, higher = low < self.low[place], high > self.high[place]
        np.minimum.at(lows, place[lower], low[lower] - width[lower])
        np.maximum.at(highs, place[higher], high[higher] + width[higher])
        return replace(self, low=lows, high=highs)

    def _bounds(self, items: Items) -> tuple[Floats, Floats]:
        """One pair serves for all where they are alike, which spares much work."""
        low, high = items.low, items.high
        if len(self.low):
            lowest, highest = self.low[items.place], self.high[items.place]
            kept: Bools = (items.place >= 0) & (low < high) & (lowest < highest)
            low, high = np.where(kept, lowest, low), np.where(kept, highest, high)
        if (low == low[:1]).all() and (high == high[:1]).all():
            low, high = low[:1], high[:1]
        if self.far == np.inf:
            return low, high
        unknown = low < high
        open_low, open_high = (
            unknown & (low < self.typical - self.far),
            unknown & (high > self.typical + self.far),
        )
        return np.where(open_low, -np.inf, low), np.where(open_high, np.inf, high)

    def _first_means(self, low: Floats, high: Floats) -> Floats:
        """The middle of the bounds. A long road is likely to exceed its least time by more than a short one."""
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        bound = np.where(has_low, low, np.where(has_high, high, 0))
        inwards, size = has_low - 1.0 * has_high, abs(self.typical) or self.unit
        beyond = bound + inwards * np.where(np.abs(bound) > size / _FAR, np.abs(bound), size)
        middle = (bound + np.where(has_high, high, 0)) / 2
        return np.where(has_low & has_high, middle, np.where(has_low | has_high, beyond, self.typical))

    def _first_link(self, items: Items) -> Link:
        """The one that the bounds suggest."""
        low, high = self._bounds(items)
        link = Link.between(low, high, self._first_means(low, high), self.unit)
        return link.tangent() if self.straight else link

    def _centred_on_guesses(self, standing: Items) -> Calibration:
        odds = self._first_link(standing).latent(standing.guess)
        inside = odds[np.isfinite(odds) & (standing.low < standing.high)]
        return replace(self, guess_level=float(inside.mean()) if len(inside) else 0.0)


def _typical_and_unit(reports: Reports) -> tuple[float, float]:
    """The mean and the size of one unknown outcome, if each sum is shared out evenly."""
    amounts, unknown = reports.amounts, reports.items.low < reports.items.high
    sizes = reports.add_up(np.abs(amounts) * unknown)
    shares = _winsorised(
        (reports.y - reports.add_up(amounts * np.where(unknown, 0, reports.items.low))) / sizes
    )
    signs = reports.add_up(amounts * unknown) / sizes
    return float(shares @ signs / (signs @ signs or 1)), _size(shares)


def _size(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2))) or 1.0


def _winsorised(values: Floats) -> Floats:
    """The fences come from the distinct values, so that a rare success among many zeros is not cut off."""
    distinct = np.unique(values)
    median = np.median(distinct)
    reach = TUNING.fence * np.median(np.abs(distinct - median))
    return values.clip(median - reach, median + reach)


def _shift(reports: Reports, y: Floats, link: Link, latent: Floats) -> float:
    """The move of all latent values under which the reports add up. It is 0 if no move does that."""
    from scipy.optimize import brentq

    slopes = reports.amounts * link.scale
    weights = reports.add_up(slopes) / reports.add_up(slopes**2)

    def excess(shift: float) -> float:
        return float(weights @ (reports.add_up(reports.amounts * link.value(latent + shift)) - y))

    if excess(-_LONGEST_SHIFT) < 0 < excess(_LONGEST_SHIFT):
        return float(brentq(excess, -_LONGEST_SHIFT, _LONGEST_SHIFT, xtol=1e-14))
    return 0.0


def _spread(reports: Reports, y: Floats, link: Link, latent: Floats, unit: float) -> float:
    """An upper confidence limit: a few sums that happen to be alike must not say that all outcomes are."""
    from scipy.special import chdtri

    moments = link.moments(latent, 0 * latent)
    errors = y - reports.add_up(reports.amounts * moments.mean)
    squares = errors**2 / reports.add_up((reports.amounts * moments.slope) ** 2)
    sums = len(np.unique(reports.sums))
    if sums < 2 or np.abs(errors).max() <= 1e-9 * np.abs(y).max():
        return 1.0
    limit = float(np.sqrt(squares.mean() * sums / chdtri(sums - 1, 0.95))) / _COIN
    if reports.sizes.max() > 1:
        # The first sums share items, and were chosen for being good. So they are alike by more than chance.
        share = min(TUNING.telling_sums / sums, 1) * min(TUNING.telling_sums**2 / len(y), 1)
        limit = max(limit, share * min(unit / float(moments.slope.max()), 1))
    return min(limit, 1.0)
