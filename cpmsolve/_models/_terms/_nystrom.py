"""A kernel's leading eigenfunctions, by the Nyström method (Williams and Seeger, 2001)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._items import Items, Table
from .._part import Part
from .._tuning import TUNING
from ._encoding import Encoding

_NUMBERS = 20_000_000  # in the table of a game's kernel values; a larger game gets fewer inducing points


@dataclass(frozen=True, eq=False)
class Nystrom(Part):
    """Of the sum of two rational quadratic kernels: a wide one for trends, and a narrow one for families."""

    sides: tuple[int, ...]
    """Whose features it reads."""
    encodings: tuple[Encoding, ...]
    """One for each of those."""
    scales: Floats
    """By coordinate: one over its length scale."""
    points: Floats
    """The inducing points, in length scales."""
    projection: Floats
    """From the kernel's values at those points to the eigenfunctions."""

    @classmethod
    def of(
        cls, sides: tuple[int, ...], seen: Items, standing: Items, relevance: Floats, most: int
    ) -> Nystrom:
        """With at most so many eigenfunctions, and inducing points drawn from these items."""
        rng = np.random.default_rng(len(seen))
        affordable = max(_NUMBERS // max(len(_distinct(standing, sides)[0]), 1), 8)
        count = min(TUNING.inducing_points, 3 * most, affordable)

        def some(items: Items) -> Items:
            return items.take(rng.permutation(_distinct(items, sides)[0])[:count])

        tables = _tables(some(Items.stack([some(seen), some(standing)])), sides)
        encodings = tuple(map(Encoding.of, tables))
        points = np.hstack(
            [each.coordinates(table.values)[table.row] for each, table in zip(encodings, tables, strict=True)]
        )
        # With a relevance of 1 throughout, two typical items are √2 length scales apart.
        scales = np.sqrt(relevance[_sources(encodings)] / (points.var(axis=0).sum() or 1))
        points = points * scales
        values, vectors = np.linalg.eigh(_kernel(_squared_distances(points, points)))
        kept = np.flatnonzero(values > 1e-6 * values[-1])[-most:]
        return cls(sides, encodings, scales, points, vectors[:, kept] / np.sqrt(values[kept]))

    def at(self, items: Items) -> tuple[Ints, Floats]:
        """Each item's row in a table of the eigenfunctions' values, and that table."""
        first, row = _distinct(items, self.sides)
        # Squared distances add up over the sides, so each side's are worked out once for each of its rows.
        distances, start = np.zeros((len(first), len(self.points))), 0
        for encoding, table in zip(self.encodings, _tables(items, self.sides), strict=True):
            part = slice(start, start := start + len(encoding.sources))
            coordinates = encoding.coordinates(table.values) * self.scales[part]
            distances += _squared_distances(coordinates, self.points[:, part])[table.row[first]]
        return row, _kernel(distances) @ self.projection

    def squared_slopes(self, moments: Floats) -> Floats:
        """Along each feature, summed over the inducing points, of functions whose weights have these moments."""
        points, products = self.points, self.projection @ moments @ self.projection.T
        slopes = _kernel_slope(_squared_distances(points, points))
        mixed = slopes @ products * slopes
        squares = mixed.sum(axis=1) @ points**2 - 2 * (points * (mixed @ points)).sum(axis=0)
        squares += (points * ((slopes @ slopes * products) @ points)).sum(axis=0)
        return np.bincount(_sources(self.encodings), squares).clip(min=0).astype(float)


def feature_count(items: Items, sides: tuple[int, ...]) -> int:
    return sum(table.values.shape[1] for table in _tables(items, sides))


def _sources(encodings: tuple[Encoding, ...]) -> Ints:
    """The feature that each coordinate comes from, numbered through all the sides."""
    sources = [each.sources for each in encodings]
    starts = np.cumsum([0, *(each.max(initial=-1) + 1 for each in sources)])
    return np.concatenate([each + start for each, start in zip(sources, starts, strict=False)])


def _tables(items: Items, sides: tuple[int, ...]) -> list[Table]:
    return [table for side in sides if (table := items.tables[side])]


def _distinct(items: Items, sides: tuple[int, ...]) -> tuple[Ints, Ints]:
    """One item for each distinct row of features, and each item's position among those."""
    key = np.zeros(len(items), np.intp)
    for table in _tables(items, sides):
        key = key * len(table.values) + table.row
    return np.unique(key, return_index=True, return_inverse=True)[1:]


def _squared_distances(first: Floats, second: Floats) -> Floats:
    distances: Floats = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.maximum(distances, 0)


def _kernel(squared_distances: Floats) -> Floats:
    (wide, slow), (narrow, fast) = TUNING.kernel_mix
    return wide / (1 + slow * squared_distances) + narrow / (1 + fast * squared_distances)


def _kernel_slope(squared_distances: Floats) -> Floats:
    (wide, slow), (narrow, fast) = TUNING.kernel_mix
    return (
        -wide * slow / (1 + slow * squared_distances) ** 2
        - narrow * fast / (1 + fast * squared_distances) ** 2
    )
