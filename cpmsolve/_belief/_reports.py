"""The feedback that a belief keeps, so that it can fit itself again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._problem import Observation, Rows, offsets
from ..oracles._toolkit import Floats, Ints
from ._items import OWN_SIDE, Items
from ._keys import Keys, numbered, paired

_FEWEST = 50  # reports in a sample
_PER_ENTRY = "amounts", "centre", "variance"
_PER_REPORT = "sizes", "y", "count", "time", "scatter", "merged"


@dataclass(frozen=True, eq=False)
class Reports:
    """Each report is a weighted sum of `sizes` consecutive entries."""

    items: Items
    amounts: Floats
    centre: Floats
    variance: Floats
    """With `centre`: the belief about each entry's latent value, around which its link is made linear."""
    sizes: Ints
    y: Floats
    count: Floats
    time: Floats
    scatter: Floats
    """Of the reports that were merged into one: the sum of count * (y - their mean)²."""
    merged: Floats

    @classmethod
    def of(cls, observation: Observation, described: Items) -> Reports:
        """Known outcomes are taken out of the sums, and a sum with nothing else in it is dropped."""
        rows, y = observation.rows, observation.y
        items, sizes, amounts = described.take(rows.indices), rows.sizes, rows.data
        if (idle := (items.low == items.high) | (amounts == 0)).any():
            y = y - rows.add_up(amounts * np.where(items.low == items.high, items.low, 0))
            items, sizes, amounts = (
                items.take(~idle),
                rows.add_up(1.0 * ~idle).astype(np.intp),
                amounts[~idle],
            )
        zeros, ones = np.zeros(len(items)), np.ones(len(y))
        reports = cls(
            items, amounts, zeros, zeros, sizes, y, observation.count, observation.time, 0 * ones, ones
        )
        return reports if sizes.all() else reports.take(np.flatnonzero(sizes))

    @classmethod
    def stack(cls, parts: Sequence[Reports]) -> Reports:
        if len(parts) == 1:
            return parts[0]
        names = *_PER_ENTRY, *_PER_REPORT
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(Items.stack([part.items for part in parts]), *arrays)

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_PER_ENTRY, *_PER_REPORT)} | {
            "items": vars(self.items)
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Reports:
        return cls(Items(**state["items"]), *(state[name] for name in (*_PER_ENTRY, *_PER_REPORT)))

    @cached_property
    def report_of_entry(self) -> Ints:
        return np.arange(len(self)).repeat(self.sizes)

    def add_up(self, per_entry: Floats) -> Floats:
        return np.bincount(self.report_of_entry, per_entry, len(self)).astype(float, copy=False)

    def take(self, reports: Ints) -> Reports:
        entries = Rows(offsets(self.sizes), np.arange(len(self.items)), self.amounts).take(reports).indices
        return Reports(
            self.items.take(entries),
            *(getattr(self, name)[entries] for name in _PER_ENTRY),
            *(getattr(self, name)[reports] for name in _PER_REPORT),
        )

    def sample(self, most: int) -> Reports:
        """Evenly spread reports, with about so many entries at most, unless that leaves too few."""
        return self.take(np.arange(0, len(self), 1 + min(len(self.items) // most, len(self) // _FEWEST)))

    def keys(self) -> Keys:
        """Equal for reports on the same sum."""
        items, keys = self.items, self.items.names[:, OWN_SIDE]
        for column in self.amounts, items.low, items.high, *items.numbers.T, *items.categories.T:
            keys = paired(keys, np.ascontiguousarray(column).view(np.uint64))
        return np.add.reduceat(paired(keys, keys), offsets(self.sizes)[:-1])

    def pooled(self, spans: Floats) -> Reports:
        """In order of time, with equal sums as one where they fall in the same period of length `spans`."""
        first, group = numbered(paired(self.keys(), (np.floor(self.time / spans) * spans).view(np.uint64)))
        count = np.bincount(group, self.count)
        y = self.y[first] + np.bincount(group, self.count * (self.y - self.y[first][group])) / count
        time = (
            self.time[first] + np.bincount(group, self.count * (self.time - self.time[first][group])) / count
        )
        scatter = np.bincount(group, self.scatter + self.count * (self.y - y[group]) ** 2)
        order = time.argsort(kind="stable")
        parts: dict[str, Any] = {
            "y": y,
            "count": count,
            "time": time,
            "scatter": scatter,
            "merged": np.bincount(group, self.merged),
        }
        return replace(self.take(first[order]), **{name: part[order] for name, part in parts.items()})

    def are_flips(self) -> bool:
        """Whether each could be a sum of outcomes that all lie on a bound, as successes and failures do."""
        widths = np.abs(self.amounts) * (self.items.high - self.items.low)
        if not np.isfinite(widths).all():
            return False
        least = self.add_up(np.minimum(self.amounts * self.items.low, self.amounts * self.items.high))
        per_unit = self.count / widths[offsets(self.sizes)[:-1]]
        flips = (self.y - least) * per_unit
        # Rounding is relative to y, or between very wide bounds any small sum would pass.
        rounding = np.minimum(1e-6 * np.abs(self.y) * per_unit, 1e-6) + 4e-15 * np.abs(least) * per_unit
        return bool((np.abs(flips - flips.round()) <= rounding).all())

    def __len__(self) -> int:
        return len(self.y)
