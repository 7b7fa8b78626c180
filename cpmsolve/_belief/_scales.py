"""How large the means, the effects and the noise are, by empirical Bayes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..oracles._toolkit import Floats
from ._design import Kind
from ._effects import Dynamics, Effects, Surprise
from ._items import Catalogue, Items
from ._link import BETWEEN, FREE, Link, Moments
from ._reports import Reports
from ._tuning import TUNING

_COIN = 2  # a fair coin's standard deviation, over its slope in the log-odds
_FLIP_NOISE, _FIRST_NOISE = np.array([0, 1.0, 0]), np.array([0.15, 0.25, 0.6])
_LARGEST = 6  # variance of a kind, in log-odds: beyond it, outcomes are as good as certain
_SINGLE = [Kind.LEVEL, Kind.PRIOR, Kind.BASELINE]  # one effect cannot show its own spread


@dataclass(frozen=True, eq=False)
class Scales:
    """All that is fitted, besides the effects themselves."""

    variances: Floats
    rates: Floats
    """Both by kind of effect."""
    noise: Floats
    """The weights of the three `noise_terms`."""
    shifts: Floats
    """By shape of bounds: how far the data lie from the first guess, where that is far."""
    spread: float = 1.0
    """How widely reports scatter on the latent scale, beside those of a coin."""
    unit: float = 1.0
    flips: bool = True

    @classmethod
    def first(cls, catalogue: Catalogue, rate: float) -> Scales:
        free = catalogue.guesses[catalogue.shapes == FREE]
        size = float(np.abs(free).max(initial=0))
        unit = float(free.std()) if size and np.ptp(free) > 1e-9 * size else size or 1.0
        flips = bool((catalogue.shapes == BETWEEN).all())
        rates = np.where(np.isin(np.arange(len(Kind)), [Kind.PRIOR]), 0.0, rate)
        noise = _FLIP_NOISE if flips else _FIRST_NOISE
        return cls(_guessed(catalogue, 1.0), rates, noise, np.zeros(4), 1.0, unit, flips)

    @cached_property
    def dynamics(self) -> Dynamics:
        return Dynamics(self.variances, self.rates)

    def offsets(self, catalogue: Catalogue, items: Items, link: Link) -> tuple[Floats, Floats]:
        """The items' latent values before any effect, and the part of that which is their own first guess."""
        typical, own = catalogue.guess(items, link)
        offsets = typical + own + self.shifts[link.shapes]
        if catalogue.baseline is not None:
            lead = catalogue.by_place(catalogue.baseline, items, 0) - catalogue.baseline.mean()
            offsets = offsets + TUNING.baseline_lead * self.spread * lead
        return offsets, own

    def noise_terms(self, link: Link, offsets: Floats, moments: Moments) -> Floats:
        """Three ways in which the variance of a draw may grow with the link's slope h: as 1, as h, and as h².

        A measuring error is of the first kind, a coin flip or a count of the second, a duration of the third.
        """
        typical = link.slope(offsets)
        if self.flips:
            typical = np.where(link.shapes == BETWEEN, link.high - link.low, typical)
        return np.array([typical**2, typical * moments.slope, moments.square])


def _guessed(catalogue: Catalogue, spread: float) -> Floats:
    sizes: Floats = np.full(len(Kind), TUNING.feature)
    sizes[Kind.LINE_SLOPE :] = TUNING.line_feature
    sizes[[Kind.LOCAL, Kind.LINE_LOCAL]] = TUNING.local
    sizes[: Kind.SLOPE] = TUNING.level, 0, TUNING.baseline_doubt, TUNING.row, TUNING.column, TUNING.own
    if catalogue.outcomes.lines is None:  # outcomes differ as much, with no lines to explain it
        sizes[Kind.OWN] = np.linalg.norm(sizes[Kind.ROW : Kind.SLOPE])
    sizes *= spread
    sizes[Kind.PRIOR] = TUNING.prior_slope
    return sizes**2


def calibrated(scales: Scales, catalogue: Catalogue, reports: Reports, *, flips: bool) -> Scales:
    """Take the order of magnitude from the reports, so that the width of the bounds hardly matters."""
    mixed = len(np.unique(catalogue.shapes[catalogue.low < catalogue.high])) > 1
    shifts = np.zeros(4)
    if mixed:
        scales = _levelled(scales, catalogue, reports)
        shifts = scales.shifts.copy()
    link = catalogue.link(reports.items, scales.unit)
    plain = replace(scales, shifts=np.zeros(4)).offsets(catalogue, reports.items, link)[0]
    variance = np.full(len(plain), scales.variances[Kind.OWN])
    shapes = np.unique(link.shapes).tolist()
    for shape in shapes * min(len(shapes), 3):
        shifts[shape] += _shift(reports, link, plain + shifts[link.shapes], variance, shape)
    scatter = _scatter(reports, link.moments(plain + shifts[link.shapes], variance))

    spread, unit = 1.0 if flips or not scatter else min(scatter / _COIN, 1.0), scales.unit
    if (
        shapes == [FREE] and not mixed
    ):  # the plain scale has no unit of its own, so it takes the reports' scatter
        size = abs(shifts[FREE]) or 1.0
        unit, spread = unit * (scatter or size), 1 / _COIN
        shifts[FREE] *= scales.unit / unit
    # As in the James-Stein estimator, a shift that chance could explain leaves the first guess as it is.
    chance = (
        3 * _COIN * spread / np.sqrt((reports.sizes * reports.merged).sum()) + 2.5 * TUNING.level * spread
    )
    shifts *= np.where(catalogue.guessed, 1 - chance**2 / np.maximum(shifts**2, chance**2), 1)
    shifts[np.setdiff1d(np.arange(4), shapes)] = scales.shifts[np.setdiff1d(np.arange(4), shapes)]
    # Effects that are well measured return to their size at the next fit.
    variances = scales.variances * _guessed(catalogue, spread) / _guessed(catalogue, scales.spread)
    noise = scales.noise * (spread / scales.spread) ** 2
    if flips != scales.flips:
        noise = _FIRST_NOISE * (_COIN * spread) ** 2 / 2
    return Scales(variances, scales.rates, noise, shifts, spread, unit, flips)


def _levelled(scales: Scales, catalogue: Catalogue, reports: Reports) -> Scales:
    """Outcomes with bounds of different shapes all start from the typical one that was seen."""
    each = reports.y / reports.add_up(np.abs(reports.amounts))
    free = reports.add_up(1.0 * (catalogue.link(reports.items, 1).shapes == FREE)) > 0
    size = float(np.abs(each[free] if free.any() else each).mean())
    unit = size if size and not catalogue.guessed[FREE] else scales.unit
    leads = Link(catalogue.low, catalogue.high, unit).latent(np.full(len(catalogue.low), each.mean()))
    leads, shifts = leads - catalogue.guesses, np.zeros(4)
    for shape in np.flatnonzero(~catalogue.guessed):
        if len(mine := leads[(catalogue.shapes == shape) & np.isfinite(leads)]):
            shifts[shape] = mine.mean()
    return replace(scales, shifts=shifts, unit=unit)


def _scatter(reports: Reports, moments: Moments) -> float:
    """How widely one outcome may scatter on the latent scale, or 0 if the reports cannot tell.

    It is an upper confidence limit. A few sums that happen to be alike, however often each is repeated, must not
    persuade the learner that all outcomes are.
    """
    from scipy.special import chdtri

    slopes = reports.amounts * moments.slope
    weights = reports.merged / reports.add_up(slopes**2)
    errors, level = reports.y - reports.add_up(reports.amounts * moments.mean), reports.add_up(slopes)
    errors -= level * (weights * level @ errors) / (weights * level @ level or 1)
    squares = weights / reports.merged * (errors**2 + reports.scatter / reports.merged)
    _, which, repeats = np.unique(reports.keys(), return_inverse=True, return_counts=True)
    scatter, sums = np.sqrt(np.average(squares, weights=1 / (reports.sizes * repeats[which]))), len(repeats)
    if sums < 2 or scatter < 1e-9:
        return 0.0
    return float(scatter * np.sqrt(sums / chdtri(sums - 1, TUNING.scatter_confidence)))


def _shift(reports: Reports, link: Link, centre: Floats, variance: Floats, shape: int) -> float:
    """The move of all latent values of one shape under which the reports add up. 0 if none does."""
    from scipy.optimize import brentq

    moved = link.shapes == shape
    amounts = reports.add_up(reports.amounts * moved)
    weights = reports.merged * amounts / reports.add_up(reports.amounts**2)

    def excess(shift: float) -> float:
        means = link.moments(centre + shift * moved, variance).mean
        return float(weights @ (reports.add_up(reports.amounts * means) - reports.y))

    if shape == FREE:
        return -excess(0) / (link.unit * float(weights @ amounts) or np.inf)
    for reach in 4, 25, 300:
        if excess(-reach) < -1e-12 * np.abs(weights) @ np.abs(reports.y) and excess(reach) > 0:
            return float(brentq(excess, -reach, reach, xtol=1e-3))
    return 0.0


def refitted_variances(
    scales: Scales, catalogue: Catalogue, effects: Effects, doubt: Floats, counted: Any, *, cautious: bool
) -> Floats:
    """MacKay's step: a kind's variance is its effects' squares, over how many the data have in effect seen.

    The `cautious` step is that of EM, which also holds for effects that were learned under other variances.
    """
    guesses, current = _guessed(catalogue, scales.spread), scales.variances
    seen = np.clip(1 - doubt / current[effects.kinds], 0, 1)
    squares: Any = effects.mean**2
    counts: Any = seen
    if cautious:
        squares, counts = np.where(seen > 0.3, squares + doubt, 0), 1.0 * (seen > 0.3)
    squares, counts = (np.bincount(effects.kinds, part * counted, len(Kind)) for part in (squares, counts))
    # The guess meets the fit halfway, as it may be far off.
    fitted = (TUNING.guessed_effects * np.sqrt(guesses * current) + squares) / (
        TUNING.guessed_effects + counts
    )
    fitted[Kind.SLOPE :] = np.minimum(fitted[Kind.SLOPE :], TUNING.largest_feature**2)
    fitted[_SINGLE] = np.maximum(guesses, (guesses + squares) / 2)[_SINGLE]
    variances: Floats = fitted.clip(1e-6 * guesses, np.maximum(guesses, _LARGEST))
    return variances


def refitted_noise(scales: Scales, reports: Reports, terms: Floats, surprise: Surprise) -> Floats:
    """The most likely weights of the noise terms, given each report's error under the other reports.

    `terms` are added up by report. The scatter within merged reports is noise alone.
    """
    noise, used = scales.noise, scales.noise @ terms / reports.count
    doubt = np.maximum(1 / surprise.weight - used, 0)
    squares, repeats = (surprise.pull / surprise.weight) ** 2, reports.merged - 1
    guess = _FLIP_NOISE if scales.flips else _FIRST_NOISE * (_COIN * scales.spread) ** 2 / 2
    worth = (TUNING.guessed_flips if scales.flips else TUNING.guessed_reports) * guess / guess.sum()
    for _ in range(3 if scales.flips else 12):
        single = noise @ terms
        total = doubt + single / reports.count
        # A wild report counts as a very bad one, and so cannot drown all the others.
        misfit = np.minimum(squares / total, (3 * TUNING.outlier) ** 2)
        scatter = np.minimum(reports.scatter / single, (3 * TUNING.outlier) ** 2 * repeats)
        shares = noise[:, None] * terms / single
        seen = shares * single / reports.count / total
        pull = (
            np.sqrt(guess.sum() / noise.sum())
            * (guess / guess.sum() / np.maximum(noise / noise.sum(), 1e-9)) ** 0.25
        )
        noise = (
            noise
            * (seen @ misfit + shares @ scatter + worth * pull)
            / (seen.sum(axis=1) + shares @ repeats + worth + 1e-12)
        )
    least: Floats = guess if scales.flips else 1e-6 * guess  # correlation can only add to the noise of flips
    return np.where(noise > least, noise, least)
