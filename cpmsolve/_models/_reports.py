"""The data of the default model: numbers that are each a weighted sum of items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._problem import Observation, offsets
from ..oracles._toolkit import Floats, Ints
from ._items import OWN, Items, fingerprints
from ._keys import Keys, paired
from ._part import Part


@dataclass(frozen=True, eq=False)
class Reports(Part):
    """Report r has `sizes[r]` consecutive entries, and shows the sum of their amounts times their outcomes."""

    items: Items
    amounts: Floats
    """Both by entry."""
    sizes: Ints
    y: Floats
    count: Floats
    """How many draws each is the mean of."""
    time: Floats

    @classmethod
    def of(cls, observation: Observation, items: Items) -> Reports:
        """From an observation and its game's items. A sum of known outcomes says nothing, and is left out."""
        rows = observation.rows
        entries = replace(items.take(rows.indices), time=observation.time.repeat(rows.sizes))
        reports = cls(entries, rows.data, rows.sizes, observation.y, observation.count, observation.time)
        informative = reports.add_up(np.abs(rows.data) * (entries.low < entries.high)) > 0
        return reports if informative.all() else reports.take(np.flatnonzero(informative))

    @cached_property
    def report(self) -> Ints:
        """Of each entry."""
        return np.arange(len(self)).repeat(self.sizes)

    def add_up(self, per_entry: Floats) -> Floats:
        """Each report's sum of a number given for each entry."""
        return np.bincount(self.report, per_entry, len(self)).astype(float, copy=False)

    def take(self, positions: Ints) -> Reports:
        sizes = self.sizes[positions]
        entries = np.arange(sizes.sum()) + (offsets(self.sizes)[positions] - offsets(sizes)[:-1]).repeat(
            sizes
        )
        per_report = self.y[positions], self.count[positions], self.time[positions]
        return Reports(self.items.take(entries), self.amounts[entries], sizes, *per_report)

    @classmethod
    def stack(cls, parts: Sequence[Reports]) -> Reports:
        names = "amounts", "sizes", "y", "count", "time"
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(Items.stack([part.items for part in parts]), *arrays)

    @cached_property
    def sums(self) -> Keys:
        """A key for each report, which is the same for reports that add up the same outcomes alike."""
        entries = paired(self.items.keys[OWN], fingerprints(self.amounts[:, None]))
        keys: Keys = np.add.reduceat(paired(entries, entries), offsets(self.sizes)[:-1])
        return keys

    def pooled(self, period: Ints) -> Reports:
        """With one mean in place of all the reports of a period that differ in nothing but their values."""
        items = self.items
        described = [items.low, items.high, items.guess, items.forecast]
        described += [table.row.astype(float) for table in items.tables if table]
        entries = paired(items.keys[OWN], fingerprints(np.column_stack(described)))
        keys = paired(
            self.sums + np.add.reduceat(entries, offsets(self.sizes)[:-1]), period.astype(np.uint64)
        )
        _, first, pool = np.unique(keys, return_index=True, return_inverse=True)
        count = np.bincount(pool, self.count).astype(float)
        y = np.bincount(pool, self.count * self.y) / count
        # A pool's own mean time would be later the better it did, as it was then played on. That looks like a trend.
        _, period, sizes = np.unique(period, return_inverse=True, return_counts=True)
        middle = np.bincount(period, self.time) / sizes
        shrunk = np.bincount(period[first]) < sizes
        time = np.where(shrunk[period[first]], middle[period[first]], self.time[first])
        order = np.lexsort((first, time))
        kept = self.take(first[order])
        entries_then = replace(kept.items, time=time[order].repeat(kept.sizes))
        return replace(kept, items=entries_then, y=y[order], count=count[order], time=time[order])

    def __len__(self) -> int:
        return len(self.y)
