"""How well a wandering process explains some short time series, by the Kalman filter."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...oracles._toolkit import Floats, Ints

_NAMES = 48  # the best measured ones stand for all
_PERIODS = 8, 32  # the fewest and the most


class Series(NamedTuple):
    """Noisy measurements of some names, with a row for each period and a column for each name."""

    times: Floats
    precisions: Floats
    values: Floats

    @classmethod
    def of(cls, name: Ints, time: Floats, precision: Floats, pull: Floats, since: float) -> Series | None:
        """Pools single measurements, whose `pull` is their value times their precision. None if times are too few."""
        recent = np.sort(time[time >= since])
        starts = np.unique(recent[np.linspace(0, len(recent), _PERIODS[1], endpoint=False).astype(int)])
        if len(starts) < _PERIODS[0]:
            return None
        totals = np.bincount(name, precision * (time >= since))
        best, place = np.argsort(-totals)[:_NAMES], np.full(len(totals), -1)
        place[best] = np.arange(len(best))
        used, shape = (time >= since) & (place[name] >= 0), (len(starts), len(best))
        cells = (starts.searchsorted(time[used], "right") - 1) * len(best) + place[name[used]]
        precisions, pulls = (
            np.bincount(cells, each[used], math.prod(shape)).reshape(shape) for each in (precision, pull)
        )
        return cls(starts, precisions.astype(float), pulls / (precisions + 1e-300))

    def log_odds(self, variances: Floats, timescales: Floats) -> Floats:
        """The log Bayes factor of each of some Ornstein-Uhlenbeck processes, against no change.

        Each name has an unknown level. It is integrated out by filtering ones beside the values (de Jong, 1991).
        """
        stationary, timescales = np.append(0, variances)[:, None], np.append(1, timescales)[:, None]
        mean, ones, total, cross, squares = np.zeros((5, len(stationary), self.values.shape[1]))
        variance, lapses = stationary + mean, np.diff(self.times, prepend=self.times[0])
        for lapse, precision, value in zip(lapses, self.precisions, self.values, strict=True):
            kept = np.exp(-lapse / timescales)
            mean, ones, variance = kept * mean, kept * ones, stationary + kept**2 * (variance - stationary)
            spread = 1 + precision * variance
            weight, innovation, unit = precision / spread, value - mean, 1 - ones
            total += weight * innovation**2 + np.log(spread)
            cross += weight * innovation * unit
            squares += weight * unit**2
            gain = weight * variance
            mean, ones, variance = mean + gain * innovation, ones + gain * unit, variance / spread
        squares += 1e-9
        deviances: Floats = (total - cross**2 / squares + np.log(squares)).sum(axis=1)
        return (float(deviances[0]) - deviances[1:]) / 2
