"""Features as coordinates in which a distance means something, whatever their units, skew and type."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._items import Table
from .._part import Part

_QUANTILES = np.linspace(0, 1, 13)
_CHUNK = 4096  # numbers whose comparison with all the quantiles fits the cache


@dataclass(frozen=True, eq=False)
class Encoding(Part):
    """A number becomes its rank in a sample, from -1/2 to 1/2. A category, and a gap, gets a coordinate of its own."""

    quantiles: Floats
    """A column for each numeric feature."""
    level_columns: Ints
    levels: Floats
    """The column and the code of each category."""
    gap_columns: Ints

    @classmethod
    def of(cls, sample: Table) -> Encoding:
        numeric = sample.values.shape[1] - sample.categorical
        numbers, codes = np.sort(sample.values[:, :numeric], axis=0), sample.values[:, numeric:]
        present = (~np.isnan(numbers)).sum(axis=0)
        places = np.rint(_QUANTILES[:, None] * (present - 1).clip(min=0)).astype(np.intp)
        levels = [np.unique(column) for column in codes.T]
        return cls(
            np.nan_to_num(np.take_along_axis(numbers, places, axis=0)),
            np.arange(numeric, sample.values.shape[1]).repeat([len(each) for each in levels]),
            np.concatenate([np.empty(0), *levels]),
            np.flatnonzero(present < len(numbers)),
        )

    @property
    def sources(self) -> Ints:
        """The feature that each coordinate comes from."""
        return np.concatenate([np.arange(self.quantiles.shape[1]), self.level_columns, self.gap_columns])

    def coordinates(self, values: Floats) -> Floats:
        if len(values) > 1 and values.size > _CHUNK:
            return np.vstack([self.coordinates(half) for half in np.array_split(values, 2)])
        numbers, (low, high) = (
            values[:, None, : self.quantiles.shape[1]],
            (self.quantiles[:-1], self.quantiles[1:]),
        )
        # Tied values share the middle of their ranks.
        ranks = np.maximum(np.minimum((numbers - (low + high) / 2) / (high - low + 1e-150), 0.5), -0.5).mean(
            axis=1
        )
        ranks[np.isnan(ranks)] = 0
        categories = values[:, self.level_columns] == self.levels
        return np.hstack([ranks, 0.5 * categories, 0.5 * np.isnan(values[:, self.gap_columns])])
