"""Numeric features as regressors that are free of their units, and can bend."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..oracles._arrays import Floats, Ints
from ._tuning import TUNING

_LEVELS = np.linspace(0, 1, 17)  # of the quantiles that are kept


@dataclass(frozen=True, eq=False)
class Basis:
    """Some feature columns as scores, and as radial basis functions of those (a Nyström approximation)."""

    columns: Ints
    quantiles: Floats
    """A line for each column."""
    centres: Floats
    whitening: Floats

    @classmethod
    def fit(cls, numbers: Floats, columns: Ints, size: int) -> Basis:
        """`size` centres, for those of the columns that vary."""
        quantiles = np.zeros((len(columns), len(_LEVELS)))
        for line, values in zip(quantiles, numbers[:, columns].T, strict=True):
            if len(given := values[~np.isnan(values)]):
                line[:] = np.quantile(given, _LEVELS)
        varies = np.ptp(quantiles, axis=1) > 1e-9 * np.abs(quantiles).max(axis=1)
        plain = cls(columns[varies], quantiles[varies], np.empty((0, varies.sum())), np.empty((0, 0)))
        if not size or not varies.any():
            return plain
        centres = _centres(plain.scores(numbers), size)
        strengths, axes = np.linalg.eigh(_similarity(centres, centres))
        kept = strengths > 1e-3
        return cls(plain.columns, plain.quantiles, centres, axes[:, kept] / np.sqrt(strengths[kept]))

    def scores(self, numbers: Floats) -> Floats:
        """Their squares add up to about 1, and a gap is 0.

        A score is half rank, which tames skew, and half distance from the median, which extrapolates.
        """
        values, quantiles = numbers[:, self.columns], self.quantiles
        ranks = np.empty_like(values)
        for at, line in enumerate(quantiles):  # from both ends, so that ties get their middle rank
            ranks[:, at] = np.interp(values[:, at], line, _LEVELS) - np.interp(
                -values[:, at], -line[::-1], _LEVELS
            )
        distances = (values - quantiles[:, len(_LEVELS) // 2]) / quantiles.std(axis=1)
        scores: Floats = (np.sqrt(3) * ranks + 1.2 * distances.clip(-3, 3)) / 2
        return np.where(np.isnan(values), 0, scores / max(len(self.columns), 1) ** 0.5)

    def curves(self, scores: Floats) -> Floats:
        return _similarity(scores, self.centres) @ self.whitening


def _distances(points: Floats, centres: Floats) -> Floats:
    squares: Floats = (points**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * points @ centres.T
    return squares


def _similarity(points: Floats, centres: Floats) -> Floats:
    """In few dimensions the centres lie close together, and can follow finer bends."""
    sharpness = TUNING.sharpness * max(1, 3 / max(points.shape[1], 1))
    return np.exp(-sharpness / 2 * _distances(points, centres))


def _centres(scores: Floats, size: int) -> Floats:
    """A few rounds of k-means, from points spread evenly through the data."""
    points: Floats = np.unique(scores.round(6), axis=0)
    if len(points) <= size:
        return points
    centres: Floats = points[np.linspace(0, len(points) - 1, size).astype(int)]
    for _ in range(4):
        members = 1.0 * (_distances(points, centres).argmin(axis=1) == np.arange(size)[:, None])
        centres = (members @ points + 0.01 * centres) / (members.sum(axis=1)[:, None] + 0.01)
    return centres
