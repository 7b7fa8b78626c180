"""Outcomes as the default model sees them: names, bounds, guesses and features, whatever their game."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..oracles._toolkit import Floats, Ints
from ._keys import Keys
from ._part import Part

OWN, ROW, COLUMN, ALL = range(4)
"""The sides of an item. It shares its name with its own uses, its row, its column, or all items."""


@dataclass(frozen=True, eq=False)
class Table(Part):
    """The features of one side. Item i has `values[row[i]]`, so the items of one column share a row."""

    values: Floats
    """Numbers, with NaN for a gap, and then `categorical` columns of codes."""
    row: Ints
    categorical: int

    def take(self, positions: Ints) -> Table:
        row = self.row[positions]
        if len(row) >= len(self.values):
            return Table(self.values, row, self.categorical)
        return Table(self.values[row], np.arange(len(row)), self.categorical)

    @classmethod
    def stack(cls, parts: Sequence[Table]) -> Table:
        """It keeps each distinct row that is in use, once."""
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        row = np.concatenate([part.row + start for part, start in zip(parts, starts, strict=False)])
        used, row = np.unique(row, return_inverse=True)
        values = np.concatenate([part.values for part in parts])[used]
        _, first, same = np.unique(fingerprints(values), return_index=True, return_inverse=True)
        return cls(values[first], same[row], parts[0].categorical)


def fingerprints(values: Floats) -> Keys:
    """A key for each row of numbers, which is the same for equal rows."""
    bits = np.ascontiguousarray(values).view(np.uint64)
    odd = np.arange(1, 2 * values.shape[1], 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (bits ^ (bits >> np.uint64(32))) * odd
    keys: Keys = (mixed ^ (mixed >> np.uint64(29))).sum(axis=1)
    return keys


@dataclass(frozen=True, eq=False)
class Items(Part):
    """The items of a step, or those in some reports. Each array has an entry for each."""

    keys: tuple[Keys, ...]
    """By side: its own name, its row's and its column's."""
    tables: tuple[Table | None, ...]
    """By side."""
    place: Ints
    """Of its outcome in the standing game, or -1."""
    low: Floats
    high: Floats
    guess: Floats
    """The user's guess at its mean, or NaN."""
    forecast: Floats
    """The same from the user's estimator, made before the item was seen."""
    baseline: Floats
    """How much more use than is typical the baseline makes of it."""
    time: Floats
    """When it was seen. A step's items come after all that was seen."""

    def names(self, side: int) -> tuple[Keys, Ints]:
        """The distinct names on one side, sorted, and each item's position among them."""
        if side not in self._names:
            if side == ALL:
                self._names[side] = np.zeros(1, np.uint64), np.zeros(len(self), np.intp)
            else:
                self._names[side] = np.unique(self.keys[side], return_inverse=True)
        return self._names[side]

    @cached_property
    def _names(self) -> dict[int, tuple[Keys, Ints]]:
        return {}

    def with_forecast(self, forecast: Floats) -> Items:
        items = replace(self, forecast=forecast)
        vars(items)["_names"] = self._names
        return items

    def at(self, time: float) -> Items:
        items = replace(self, time=np.full(len(self), time))
        vars(items)["_names"] = self._names
        return items

    def take(self, positions: Ints) -> Items:
        keys = tuple(keys[positions] for keys in self.keys)
        tables = tuple(table and table.take(positions) for table in self.tables)
        return Items(keys, tables, *(getattr(self, name)[positions] for name in _COLUMNS))

    @classmethod
    def stack(cls, parts: Sequence[Items]) -> Items:
        keys = tuple(map(np.concatenate, zip(*(part.keys for part in parts), strict=True)))
        sides = zip(*(part.tables for part in parts), strict=True)
        tables = tuple(side[0] and Table.stack(side) for side in sides)
        return cls(
            keys, tables, *(np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS)
        )

    def __len__(self) -> int:
        return len(self.place)


_COLUMNS = "place", "low", "high", "guess", "forecast", "baseline", "time"
