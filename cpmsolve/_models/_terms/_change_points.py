"""Sudden changes of one outcome, of a row, of a column, or of all outcomes together."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...oracles._toolkit import Bools, Floats, Ints
from .._calibration import Calibration
from .._items import ALL, COLUMN, OWN, ROW, Items
from .._keys import Keys
from .._part import Part
from .._tuning import TUNING
from ._base import Evidence, Term, Weights

_MOST = 48  # change points; with more, drift describes the problem better


@dataclass(frozen=True, eq=False)
class ChangePoint(Part):
    side: int
    name: int
    """Its key."""
    time: float
    variance: float
    """Of its jump."""

    def concerns(self, items: Items) -> Bools:
        if self.side == ALL:
            return np.ones(len(items), bool)
        concerned: Bools = items.keys[self.side] == np.uint64(self.name)
        return concerned


@dataclass(frozen=True, eq=False, kw_only=True)
class ChangePoints(Term):
    """A step function for each change point, found one at a time by binary segmentation (Vostrikova, 1981)."""

    points: tuple[ChangePoint, ...] = ()
    needed: float = TUNING.change_evidence
    """The log odds from which it adds one."""

    @property
    def width(self) -> int:
        return len(self.points)

    def basis(self, items: Items, calibration: Calibration) -> tuple[Ints, Floats] | None:
        steps = np.array([point.concerns(items) & (items.time >= point.time) for point in self.points]).T
        patterns = steps @ (1 << np.arange(self.width))
        _, first, row = np.unique(patterns, return_index=True, return_inverse=True)
        return row, steps[first].astype(float)

    def precision(self, names: Keys) -> Floats:
        return np.tile([1 / point.variance for point in self.points], len(names))

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        points = []
        for point, jump, variance in zip(self.points, weights.mean.flat, weights.variance.flat, strict=False):
            # Or else later reports have not borne it out, or it is forgotten.
            if jump**2 > max(4 * variance, TUNING.least_jump**2):
                points.append(replace(point, variance=max(self.size**2, float(jump**2))))
        if not evidence.effort.changes:
            return replace(self, points=tuple(points))
        paired = evidence.reports.items.keys[ROW].any()
        found = [
            self._likeliest(evidence, side) for side in ((ALL, ROW, COLUMN, OWN) if paired else (ALL, OWN))
        ]
        odds, point = max(found, key=lambda each: each[0])
        if odds > self.needed and len(points) < _MOST:
            points.append(point)
        return replace(self, points=tuple(points))

    def _likeliest(self, evidence: Evidence, side: int) -> tuple[float, ChangePoint]:
        """The change point on one side with the highest posterior odds, and their logarithm."""
        names, name, report, load, residual = evidence.runs(side)
        scores, information, time = load * residual, load**2, evidence.reports.time[report]

        def split(values: Floats) -> tuple[Floats, Floats]:
            """The sums over the same name before each run, and from it on."""
            totals = np.bincount(name, values)
            before = values.cumsum() - values - (totals.cumsum() - totals)[name]
            return before, totals[name] - before

        (score_before, score_after), (before, after) = split(scores), split(information)
        total = before + after + 1e-300
        contrast, precision = (score_after * before - score_before * after) / total, before * after / total
        precision = precision.clip(min=0)
        odds = (contrast**2 / (precision + 1 / self.variance) - np.log1p(precision * self.variance)) / 2
        odds[np.abs(contrast) < TUNING.least_jump * precision] = -np.inf
        odds[np.append(True, (name[1:] != name[:-1]) | (time[1:] == time[:-1]))] = -np.inf
        best = int(odds.argmax())
        point = ChangePoint(side, int(names[name[best]]), float(time[best]), self.variance)
        return float(odds[best]) - math.log(len(names)), point
