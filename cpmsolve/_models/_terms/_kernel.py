"""A Gaussian process on the features, so that like items have like means."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._calibration import Calibration
from .._items import Items, Table
from .._keys import Keys, find
from .._tuning import TUNING
from ._base import Evidence, Term, Weights
from ._encoding import Encoding

if TYPE_CHECKING:
    from scipy.sparse import coo_array

_NUMBERS = 20_000_000  # in the table of a game's kernel values; a larger game gets fewer inducing points
MOST_ALIKE = 24  # names whose likeness is fitted; more would need more data than they come with


def _nothing() -> Floats:
    return np.empty((0, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Kernel(Term):
    """A rational quadratic kernel, with a fitted relevance for each feature (Rasmussen and Williams, 2006).

    Its basis is the kernel's leading eigenfunctions, by the Nyström method on some inducing points (Williams and
    Seeger, 2001). Each name on its side has a function of its own, and these covary by a fitted matrix, as in
    coregionalisation (Bonilla, Chai and Williams, 2008).
    """

    reads: tuple[int, ...]
    """The sides whose features it reads."""
    most: int
    """The most basis functions."""
    encodings: tuple[Encoding, ...] = ()
    relevance: Floats | None = None
    """By feature: a factor on its squared distances."""
    scales: Floats = field(default_factory=_nothing)
    """By coordinate: one over its length scale."""
    points: Floats = field(default_factory=_nothing)
    """The inducing points, in length scales."""
    projection: Floats = field(default_factory=_nothing)
    """From the kernel's values at those points to the basis."""
    alike: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    likeness: Floats = field(default_factory=_nothing)
    """The covariance of those names' functions."""

    @property
    def width(self) -> int:
        return int(self.projection.shape[1])

    def on(self, seen: Items, standing: Items) -> Self:
        """With inducing points from among these items."""
        rng = np.random.default_rng(len(seen))
        distinct = [self._distinct(items)[0] for items in (seen, standing)]
        count = min(TUNING.inducing_points, max(_NUMBERS // max(len(distinct[1]), 1), 8))
        parts = [
            items.take(rng.permutation(each)[:count])
            for items, each in zip((seen, standing), distinct, strict=True)
        ]
        both = Items.stack(parts)
        sample = self._tables(both.take(rng.permutation(self._distinct(both)[0])[:count]))
        encodings = tuple(map(Encoding.of, sample))
        points = np.hstack(
            [each.coordinates(table.values)[table.row] for each, table in zip(encodings, sample, strict=True)]
        )

        kernel = replace(self, encodings=encodings)
        relevance = np.ones(kernel._sources.max(initial=-1) + 1) if self.relevance is None else self.relevance
        scales = np.sqrt(relevance[kernel._sources] * TUNING.sharpness / (points.var(axis=0).sum() or 1))
        values, vectors = np.linalg.eigh(_kernel(_squared_distances(points * scales, points * scales)))
        kept = np.flatnonzero(values > 1e-6 * values[-1])[-min(self.most, TUNING.kernel_rank) :]
        projection = vectors[:, kept] / np.sqrt(values[kept])
        return replace(
            kernel, relevance=relevance, scales=scales, points=points * scales, projection=projection
        )

    def basis(self, items: Items, calibration: Calibration) -> tuple[Ints, Floats]:
        first, row = self._distinct(items)
        # Distances add up over the sides, so each side's are worked out once for each of its rows.
        distances, start = np.zeros((len(first), len(self.points))), 0
        for encoding, table in zip(self.encodings, self._tables(items), strict=True):
            part = slice(start, start := start + len(encoding.sources))
            coordinates = encoding.coordinates(table.values) * self.scales[part]
            distances += _squared_distances(coordinates, self.points[:, part])[table.row[first]]
        return row, _kernel(distances) @ self.projection

    def precision(self, names: Keys) -> Floats | coo_array:
        from scipy.sparse import eye_array, kron

        if not len(self.alike) or len(names) > MOST_ALIKE:
            return super().precision(names)
        return kron(np.linalg.inv(self._covariance(names)), eye_array(self.width), format="coo")

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        if 1 < len(weights.names) <= MOST_ALIKE:
            kernel = self._with_likeness(weights)
        else:
            kernel = super().refitted(weights, evidence)
        if not evidence.thorough:
            return kernel
        return replace(kernel, relevance=self._fitted_relevance(weights)).on(
            evidence.reports.items, evidence.standing
        )

    @property
    def _sources(self) -> Ints:
        """The feature that each coordinate comes from, numbered through all the sides."""
        sources = [each.sources for each in self.encodings]
        starts = np.cumsum([0, *(each.max(initial=-1) + 1 for each in sources)])
        return np.concatenate([each + start for each, start in zip(sources, starts, strict=False)])

    def _tables(self, items: Items) -> list[Table]:
        return [table for side in self.reads if (table := items.tables[side])]

    def _distinct(self, items: Items) -> tuple[Ints, Ints]:
        """One item for each distinct row of features, and each item's position among those."""
        key = np.zeros(len(items), np.intp)
        for table in self._tables(items):
            key = key * len(table.values) + table.row
        return np.unique(key, return_index=True, return_inverse=True)[1:]

    def _covariance(self, names: Keys) -> Floats:
        """Between these names' weights on one basis function. A newcomer is like no other."""
        covariance, place = self.variance * np.eye(len(names)), find(names, self.alike)
        known = np.flatnonzero(place >= 0)
        covariance[np.ix_(known, known)] = self.likeness[np.ix_(place[known], place[known])]
        return covariance

    def _with_likeness(self, weights: Weights) -> Self:
        """MacKay's step for a covariance matrix, where the prior is white. It leans towards all pairs being equally alike."""
        slots, count = weights.slots, len(weights.names)
        root = np.linalg.cholesky(self._covariance(weights.names))
        whiten = np.linalg.inv(root)
        left = whiten @ weights.solver.covariance(slots[:, None], slots[None]).sum(axis=2) @ whiten.T
        values, vectors = np.linalg.eigh(self.width * np.eye(count) - left)
        determined, mean = values.clip(min=0), whiten @ weights.mean
        kernel = self.with_evidence(self.variance * float((mean**2).sum()), float(determined.sum()))

        def stepped(guess: Floats, worth: float) -> Floats:
            back = root @ vectors / np.sqrt(determined + worth) @ vectors.T
            likeness: Floats = back @ (mean @ mean.T + worth * whiten @ guess @ whiten.T) @ back.T
            return likeness

        free = stepped(kernel.variance * np.eye(count), 1)
        variance = free.diagonal().mean()
        between = (free.mean() * count - variance) / (count - 1)
        likeness = stepped(between + (variance - between) * np.eye(count), TUNING.guessed_likeness * count)
        return replace(
            kernel, fitted=float(likeness.diagonal().mean()), alike=weights.names, likeness=likeness
        )

    def _fitted_relevance(self, weights: Weights) -> Floats | None:
        """MacKay's step again: along each feature, the fit's squared slope over what the prior expects of a fit."""
        if self.relevance is None or not len(weights.names):
            return self.relevance
        slots, projection = weights.slots[:MOST_ALIKE], self.projection
        prior = self._covariance(weights.names[:MOST_ALIKE]).trace() * np.eye(self.width)
        expected = prior - sum(weights.solver.covariance(each[:, None], each) for each in slots)
        found = weights.mean[:MOST_ALIKE].T @ weights.mean[:MOST_ALIKE]
        if found.trace() <= 0 or expected.trace() <= 0:
            return self.relevance
        found_slopes, expected_slopes = (
            np.bincount(self._sources, self._squared_slopes(projection @ each @ projection.T)) / each.trace()
            for each in (found, expected)
        )
        determined = expected.trace() / self.variance / max(expected_slopes.sum(), 1e-300)
        guessed = TUNING.guessed_relevance
        step = (determined * found_slopes + guessed) / (determined * expected_slopes.clip(min=0) + guessed)
        relevance: Floats = (self.relevance * step.clip(0.5, 2)).clip(0.01, 30 * len(self.relevance))
        return relevance**TUNING.relevance_kept

    def _squared_slopes(self, products: Floats) -> Floats:
        """By coordinate, over the inducing points, of a sum of kernels whose coefficients have these `products`."""
        points = self.points
        slopes = _kernel_slope(_squared_distances(points, points))
        mixed = slopes @ products * slopes
        squares: Floats = mixed.sum(axis=1) @ points**2 - 2 * (points * (mixed @ points)).sum(axis=0)
        total: Floats = squares + (points * ((slopes @ slopes * products) @ points)).sum(axis=0)
        return total


def _squared_distances(first: Floats, second: Floats) -> Floats:
    distances: Floats = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return distances.clip(min=0)


def _kernel(squared_distances: Floats) -> Floats:
    return 1 / (1 + squared_distances / 2)


def _kernel_slope(squared_distances: Floats) -> Floats:
    return -(_kernel(squared_distances) ** 2) / 2
