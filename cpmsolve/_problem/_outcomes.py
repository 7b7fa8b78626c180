"""The uncertain numbers of a game: their names, and what is known of them beforehand."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from ..oracles._toolkit import Floats, Grid, Ints, Labels, as_floats, edge_kind, frozen, listing
from ._features import Features
from ._naming import Naming
from ._rows import Rows

Kind = Literal["pairs", "arcs", "edges", "items"]
"""What outcomes are: (row, column) pairs, a directed or an undirected graph's edges, or anything else."""

FEATURES = "features", "row_features", "col_features"
LARGEST = 1e150  # squares of bounds and of feedback must stay finite


class Lines(NamedTuple):
    """The rows and columns of outcomes that are pairs, and the position of each outcome's own."""

    rows: Labels
    cols: Labels
    row: Ints
    col: Ints


@dataclass(frozen=True, eq=False)
class Outcomes:
    """All that learning needs of a game, so old feedback can be read without the old oracle.

    It has an entry for each item. Where items share outcomes, `named` has one for each outcome, and holds the
    features and the guesses.
    """

    labels: Labels
    low: Floats
    high: Floats
    """Either end may be infinite. Where the two are equal, the outcome is known."""
    kind: Kind = "items"
    features: Features | None = None
    row_features: Features | None = None
    """In the order of `lines.rows`; `col_features` likewise."""
    col_features: Features | None = None
    prior: Floats | None = None
    """The game's guess at each mean, with NaN for no guess."""
    objective: Floats | None = None
    """Likewise from the oracle's own objective, which counts only where there is no other guess."""
    shared: Outcomes | None = None
    """The distinct outcomes that `outcome_of` names, each with the hull of its items' bounds."""
    name_of_item: Ints | None = None
    """Each item's position in `shared`, or -1 for one that has the outcome 0."""

    @classmethod
    def of(cls, items: Labels, low: Floats, high: Floats, naming: Naming | None = None) -> Outcomes:
        """Build them from the items' labels and bounds, and the names of their outcomes where they share them."""
        if naming is None:
            return cls(items, low, high, kind_of_labels(items))
        shared = cls.of(naming.names, *naming.hull(low, high))
        return cls(items, low, high, kind_of_labels(items), shared=shared, name_of_item=naming.of_item)

    def amended(self, **described: Any) -> Outcomes:
        """A copy in which `named` has these tables of features, or these guesses."""
        named = replace(self.named, **described)
        return named if self.shared is None else replace(self, shared=named)

    @property
    def named(self) -> Outcomes:
        """The outcomes that are learned: these, unless items share outcomes."""
        return self if self.shared is None else self.shared

    @property
    def naming(self) -> Naming | None:
        return None if self.name_of_item is None else Naming(self.named.labels, self.name_of_item)

    def knows(self, name: Hashable) -> bool:
        """Whether it is the label of an item, or the name of a shared outcome."""
        return name in self.labels or name in self.named.labels

    def items_for(self, names: list[Hashable]) -> list[Hashable]:
        """The same list, with an item in place of each outcome's name. Each mention is a use, so gets its own."""
        if self.name_of_item is None:
            return names
        items, free = list(names), self.name_of_item.copy()
        listed = positions_in(self.labels, names)
        free[listed[listed >= 0]] = -1
        for place in np.flatnonzero(listed < 0).tolist():
            if (outcome := self.named.labels.find(names[place])) is not None:
                if not len(unused := np.flatnonzero(free == outcome)):
                    raise ValueError(
                        f"items lists {names[place]!r} more often than the game has items with that outcome: "
                        "give a mapping to amounts"
                    )
                items[place], free[unused[0]] = self.labels[unused[0]], -1
        return items

    def by_name(self, by_item: Floats) -> Floats:
        """For each of `named`, the mean of its items' numbers other than NaN."""
        return by_item if self.naming is None else self.naming.mean(by_item)

    def by_item(self, by_name: Floats) -> Floats:
        """For each item, the number of its outcome in `named`, or 0 if it has none."""
        return by_name if self.naming is None else self.naming.spread(by_name, 0)

    @property
    def n(self) -> int:
        return len(self.low)

    @cached_property
    def lines(self) -> Lines | None:
        return lines_of(self.labels) if self.kind == "pairs" else None

    @cached_property
    def middle(self) -> Floats:
        """The middle of each outcome's bounds. With one end open it is the other end, and with both it is 0."""
        ends = np.array([self.low, self.high])
        closed = np.isfinite(ends)
        middle: Floats = np.where(closed, ends, 0).sum(axis=0) / closed.sum(axis=0).clip(min=1)
        return frozen(middle)

    @cached_property
    def scale(self) -> float:
        """The unit in which the outcomes fit the unit cube. Infinite if a bound is."""
        return float((self.high - self.low).max(initial=0)) or 1.0

    def keys(self, positions: Ints) -> list[Hashable]:
        """Names that are equal from game to game, even where an edge is named from its other end."""
        names = self.labels.take(positions)
        return [(frozenset(name[:2]), *name[2:]) for name in names] if self.kind == "edges" else names

    def renumber(self, rows: Rows, source: Outcomes) -> Rows:
        """Rows over other outcomes, by position in these, with -1 for a name that these lack."""
        if source.labels is self.labels:
            return rows
        return Rows(rows.indptr, positions_in(self.labels, source.labels.take(rows.indices)), rows.data)

    def outside_bounds(self, means: Floats) -> Ints:
        """The positions of the means that pass the bounds by more than a rounding error. NaN does not."""
        width = self.high - self.low
        rounding = 1e-9 * np.where(np.isfinite(width), width, 0) + 1e-12 * np.abs(means).clip(max=LARGEST)
        outside = (means < self.low - rounding) | (means > self.high + rounding)
        return np.flatnonzero(outside | np.isinf(means))

    def require_within_bounds(self, means: Floats, argument: str) -> None:
        if len(outside := self.outside_bounds(means)):
            bad = int(outside[0])
            raise ValueError(
                f"{argument} has {means[bad]:g} for {self.labels[bad]!r}, "
                f"outside the game's bounds of {self.low[bad]:g} to {self.high[bad]:g}"
            )

    def checked(self, rows: Rows, y: object) -> Floats:
        """`y` as one number per row, each within what its row can show."""
        if y is None and len(rows):
            raise TypeError("y is None; if the feedback will never come, cancel the action")
        values = np.array(as_floats([] if y is None else y, "y"), ndmin=1)
        if values.shape != (len(rows),):
            got = len(values) if values.ndim == 1 else f"shape {values.shape}"
            raise ValueError(f"y must have length {len(rows)}, one number per observed row, not {got}")
        least, most = rows.reach(self.low, self.high)
        nearest = values.clip(least, most).clip(-LARGEST, LARGEST)
        if (nearest == values).all():
            return values
        # A sum in single precision may pass its bound by a rounding error.
        rounding = np.minimum(1e-6 * np.abs(nearest), 1e-3 * (most - least)) + 1e-9 * np.abs(nearest)
        rounding += 1e-9 * np.where(np.isfinite(most - least), most - least, 0)
        if (possible := np.abs(values - nearest) <= rounding).all():
            return nearest
        row = int(np.argmin(possible))
        items = self.labels.take(rows.between(row, row + 1).indices)
        about = f"for [{listing(items, len(items))}]"
        if np.isnan(values[row]):
            raise ValueError(
                f"y = nan is outside its possible range {about}: NaN is no result. If a number is missing, "
                "give the others by label and leave it out; if all are, cancel the action"
            )
        raise ValueError(
            f"y = {values[row]:.10g} is outside its possible range {about}, {max(least[row], -LARGEST):.10g} "
            f"to {min(most[row], LARGEST):.10g}: check the feedback, or the game's bounds"
        )


def kind_of_labels(labels: Labels) -> Kind:
    if isinstance(labels, Grid):
        return "pairs"
    return edge_kind(labels) or ("pairs" if len(labels) and _are_pairs(labels) else "items")


def lines_of(labels: Labels) -> Lines | None:
    if isinstance(labels, Grid):
        return Lines(labels.rows, labels.cols, *labels.coordinates())
    if not _are_pairs(labels):
        return None
    (rows, row), (cols, col) = (_distinct([label[side] for label in labels]) for side in (0, 1))
    return Lines(rows, cols, row, col)


def described_by(argument: str, labels: Labels) -> Labels:
    """The names that one of `FEATURES` has a row for."""
    if argument == "features" or (lines := lines_of(labels)) is None:
        return labels
    return lines.rows if argument == "row_features" else lines.cols


def _are_pairs(labels: Labels) -> bool:
    return isinstance(labels, Grid) or all(type(label) is tuple and len(label) == 2 for label in labels)


def _distinct(names: list[Hashable]) -> tuple[Labels, Ints]:
    """In order of appearance, with each name's position among them."""
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return Labels(list(places)), np.fromiter(map(places.__getitem__, names), np.intp, len(names))


def positions_in(labels: Labels, names: Iterable[Hashable]) -> Ints:
    """The position of each name among the labels, or -1 for one that is missing."""
    if names is labels:
        return np.arange(len(labels))
    if isinstance(labels, Grid) and isinstance(names, Grid):
        return _positions_in_grid(labels, names)
    return np.array([-1 if (found := labels.find(name)) is None else found for name in names], dtype=np.intp)


def _positions_in_grid(grid: Grid, pairs: Grid) -> Ints:
    """Rows and columns are looked up, as the pairs may be millions."""
    row, col = pairs.coordinates()
    row, col = positions_in(grid.rows, pairs.rows)[row], positions_in(grid.cols, pairs.cols)[col]
    cells = np.where((row >= 0) & (col >= 0), row * len(grid.cols) + col, -1)
    if grid.cells is None:
        return cells
    found = grid.cells.searchsorted(cells)
    return np.where(np.append(grid.cells, -2)[found] == cells, found, -1)
