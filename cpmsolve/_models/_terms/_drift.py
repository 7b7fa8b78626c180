"""Gradual change: an effect of each name that wanders over time."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._calibration import Calibration
from .._items import ALL, COLUMN, ROW, Items
from .._keys import find
from .._tuning import TUNING
from ._base import Evidence, Term, Weights
from ._series import Series

_TIMESCALES = np.append(
    1e-3, 2.5 ** np.arange(-3, 2)
)  # that are tried, as shares of the time that the series cover
_VARIANCES = 2.5 ** np.arange(-3, 3)  # the same, as multiples of the first guess
_COVERED = 16  # timescales, beyond which a report says nothing of the present


@dataclass(frozen=True, eq=False, kw_only=True)
class Drift(Term):
    """An Ornstein-Uhlenbeck process for each name: a Gaussian process whose correlation decays exponentially in time.

    Its inducing points are `knots` (Snelson and Ghahramani, 2006). They are close together in the present, and
    ever further apart in the past. It has none, and so costs nothing, until the reports show drift.
    """

    timescale: float = math.inf
    """In which the correlation falls to 1/e."""
    knots: Floats = field(default_factory=lambda: np.empty(0))
    """In order of time. The last lies ahead."""
    suspected: float = 0.0
    """While it has none: the variance that a drift may add all the same, times the chance that there is one."""

    @property
    def width(self) -> int:
        return len(self.knots)

    def basis(self, items: Items, calibration: Calibration) -> tuple[Ints, Floats]:
        return self._at(items.time)

    def nugget(self, row: Ints, basis: Floats) -> Floats:
        missed: Floats = self.variance * np.maximum(1 - (basis**2).sum(axis=1), 0)[row]
        return missed

    def doubt(self, items: Items, unsettled: Floats) -> float:
        return 0.0 if self.width else self.suspected

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        drift = self._most_likely(weights, evidence) if evidence.effort.changes else self
        if drift.timescale == math.inf and self.side in (ROW, COLUMN):
            # A pair's own drift also explains that of its row, until another pair of the row is tried.
            drift = replace(drift, timescale=evidence.own_timescale)
        if self.width:  # only the joint posterior can share a change out among the terms
            drift = replace(drift, fitted=super().refitted(weights, evidence).variance)
        if drift.timescale == math.inf:
            return replace(drift, knots=np.empty(0))
        time, names = evidence.reports.time, len(evidence.reports.items.names(self.side)[0])
        latest = time[-TUNING.knot_reports :]
        nearest = max(TUNING.nearest_knot * drift.timescale, latest[-1] - latest[0])
        furthest = max(min(time[-1] - time[0], _COVERED * drift.timescale), nearest)
        wanted = math.ceil(math.log(furthest / nearest, TUNING.knot_ratio)) + 1
        affordable = max(TUNING.drift_weights // names - 2, 2)
        ages = np.geomspace(furthest, nearest, min(wanted, affordable))
        return replace(drift, knots=time[-1] - np.append(ages, [0, -nearest]))

    def _at(self, time: Floats) -> tuple[Ints, Floats]:
        times, row = np.unique(time, return_inverse=True)
        basis = self._correlations(times) @ self._whitening
        # The process is Markov, so what follows the next knot says nothing. Exact zeros keep the design sparse.
        basis[:, 1:] *= times[:, None] > self.knots[:-1]
        return row, basis

    def _correlations(self, times: Floats) -> Floats:
        correlations: Floats = np.exp(-np.abs(times[:, None] - self.knots) / self.timescale)
        return correlations

    @cached_property
    def _whitening(self) -> Floats:
        return np.linalg.inv(np.linalg.cholesky(self._correlations(self.knots))).T

    def _most_likely(self, weights: Weights, evidence: Evidence) -> Self:
        """With the size and the timescale that explain what the other terms leave, or with no drift if none does."""
        runs, time = evidence.runs(self.side), evidence.reports.time
        values = runs.load * runs.residual
        if self.width:
            row, basis = self._at(time)
            paths = np.vstack([weights.mean, np.zeros(self.width)])[find(runs.names, weights.names)]
            values += runs.load**2 * np.einsum("ik,ik->i", paths[runs.name], basis[row[runs.report]])
        since = time[-1] - _COVERED * self.timescale
        series = Series.of(runs.name, time[runs.report], runs.load**2, values, since)
        if series is None:
            return self
        grid = np.meshgrid(self.size**2 * _VARIANCES, np.ptp(series.times) * _TIMESCALES)
        candidates = np.reshape(grid, (2, -1))
        # The shortest timescale is mere noise. It stands for the wild reports and the misfit that a drift must beat.
        noise, odds = np.split(series.log_odds(*candidates), [len(_VARIANCES)])
        candidates, odds = candidates[:, len(noise) :], odds - max(noise.max(), 0)
        chances = np.exp(odds - odds.max())
        evidence_for = odds.max() + math.log(chances.mean())
        if evidence_for < (0 if self.width else TUNING.drift_evidence):
            moved = candidates[0] * np.minimum(np.ptp(series.times) / candidates[1], 1)
            suspected = np.average(moved, weights=chances) / (
                1 + math.exp(min(TUNING.drift_evidence - evidence_for, 100))
            )
            return replace(self, fitted=None, timescale=math.inf, suspected=float(suspected))
        variance, timescale = np.exp(np.average(np.log(candidates), axis=1, weights=chances))
        # The level is measured so well that any misfit of the other terms shows in it, as the choices improve.
        if self.side == ALL and variance * min(np.ptp(series.times) / timescale, 1) < TUNING.least_jump**2:
            return replace(self, fitted=None, timescale=math.inf)
        return replace(self, fitted=float(variance), timescale=float(timescale), suspected=0.0)
