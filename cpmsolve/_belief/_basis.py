"""Numeric features as regressors that are free of their units, and can bend."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..oracles._toolkit import Floats, Ints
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
    landmarks: Floats
    """Many more points than `centres`, for what changes too sharply for the curves to follow."""

    @classmethod
    def fit(cls, numbers: Floats, columns: Ints, size: int, landmarks: int) -> Basis:
        """`size` centres and so many landmarks, for those of the columns that vary."""
        quantiles = np.zeros((len(columns), len(_LEVELS)))
        for line, values in zip(quantiles, numbers[:, columns].T, strict=True):
            if len(given := values[~np.isnan(values)]):
                line[:] = np.quantile(given, _LEVELS)
        varies = np.ptp(quantiles, axis=1) > 1e-9 * np.abs(quantiles).max(axis=1)
        none = np.empty((0, varies.sum()))
        plain = cls(columns[varies], quantiles[varies], none, np.empty((0, 0)), none)
        if not size or not varies.any():
            return plain
        points = np.unique(plain.scores(numbers).round(6), axis=0)
        centres = _centres(points, size)
        strengths, axes = np.linalg.eigh(_similarity(centres, centres))
        kept = strengths > 1e-3
        smooth = replace(plain, centres=centres, whitening=axes[:, kept] / np.sqrt(strengths[kept]))
        if not landmarks or len(points) <= max(size, TUNING.neighbours):
            return smooth
        return replace(smooth, landmarks=_centres(points, landmarks))

    def scores(self, numbers: Floats) -> Floats:
        """Their squares add up to about 1, and a gap is 0.

        A score is half rank, which tames skew, and half distance from the median, which extrapolates.
        """
        values, quantiles = numbers[:, self.columns], self.quantiles
        if not len(self.columns):
            return values
        ranks = np.empty_like(values)
        for at, line in enumerate(quantiles):  # from both ends, so that ties get their middle rank
            column = values[:, at]
            ranks[:, at] = np.interp(column, line, _LEVELS) - np.interp(-column, -line[::-1], _LEVELS)
        distances = (values - quantiles[:, len(_LEVELS) // 2]) / quantiles.std(axis=1)
        scores: Floats = (np.sqrt(3) * ranks + 1.2 * distances.clip(-3, 3)) / 2
        return np.where(np.isnan(values), 0, scores / len(self.columns) ** 0.5)

    def curves(self, scores: Floats) -> Floats:
        return _similarity(scores, self.centres) @ self.whitening

    def neighbours(self, scores: Floats) -> tuple[Ints, Floats]:
        """Each item's nearest landmarks, with weights whose squares add up to 1 and which fade with distance."""
        if not len(self.landmarks):
            return np.empty((len(scores), 0), np.intp), np.empty((len(scores), 0))
        distances = _distances(scores, self.landmarks)
        nearest = distances.argpartition(TUNING.neighbours, axis=1)[:, : TUNING.neighbours + 1]
        distances = np.take_along_axis(distances, nearest, 1)
        weights = distances[:, -1:] - distances[:, :-1] + 1e-12
        return nearest[:, :-1], weights / np.linalg.norm(weights, axis=1, keepdims=True)


def _distances(points: Floats, centres: Floats) -> Floats:
    squares: Floats = (points**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * points @ centres.T
    return squares


def _similarity(points: Floats, centres: Floats) -> Floats:
    """In few dimensions the centres lie close together, and can follow finer bends."""
    sharpness = TUNING.sharpness * max(1, 3 / max(points.shape[1], 1))
    return np.exp(-sharpness / 2 * _distances(points, centres))


def _centres(points: Floats, size: int) -> Floats:
    """A few rounds of k-means, from points spread evenly through the data."""
    if len(points) <= size:
        return points
    centres: Floats = points[np.linspace(0, len(points) - 1, size).astype(int)]
    for _ in range(4):
        members = 1.0 * (_distances(points, centres).argmin(axis=1) == np.arange(size)[:, None])
        centres = (members @ points + 0.01 * centres) / (members.sum(axis=1)[:, None] + 0.01)
    return centres
