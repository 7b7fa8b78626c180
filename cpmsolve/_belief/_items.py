"""Outcomes of any game, described by names and features alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._problem import Features, Outcomes
from ..oracles._toolkit import Floats, Ints
from ._keys import Index, Keys, distinct_keys_of, keys_of, paired
from ._link import BETWEEN, FREE, Link, shapes_of

OWN_SIDE, ROW_SIDE, COLUMN_SIDE = range(3)
_GAP = keys_of([None])[0]


@dataclass(frozen=True, eq=False)
class Items:
    """Each array has a line for each item."""

    names: Keys
    """The keys of the outcome, of its row and of its column."""
    place: Ints
    """Its position in the standing game, or -1."""
    low: Floats
    high: Floats
    numbers: Floats
    """A column for each feature, with NaN for a gap or a category."""
    categories: Keys
    """The same columns, with 0 for a number. A gap is a category of its own."""

    def take(self, positions: Any) -> Items:
        return Items(*(array[positions] for array in vars(self).values()))

    @classmethod
    def stack(cls, parts: Sequence[Items]) -> Items:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.place)


class Catalogue:
    """Describes any game's outcomes in the standing game's terms, with what the user said of those.

    `prior` (NaN for no guess), `features` and `baseline` (amounts) go by position in the standing game.
    """

    def __init__(
        self, standing: Outcomes, prior: Floats | None, features: Features | None, baseline: Floats | None
    ) -> None:
        self.outcomes, self.prior, self.baseline, self._features = standing, prior, baseline, features
        tables = standing.features, standing.row_features, standing.col_features, features
        self._columns = [sorted([*table.names, *table.categories]) if table else [] for table in tables]
        sides = OWN_SIDE, ROW_SIDE, COLUMN_SIDE, OWN_SIDE
        self.sides: Ints = np.repeat(sides, [len(columns) for columns in self._columns])
        names = _names(standing)
        self._index = Index(names[:, OWN_SIDE])
        self.standing = self._described(standing, names, np.arange(standing.n))
        self._last = standing, self.standing
        self.widen(standing.low, standing.high)

    def describe(self, outcomes: Outcomes) -> Items:
        if outcomes is self.outcomes:
            return self.standing
        last, items = self._last
        if outcomes is not last:
            if outcomes.labels is last.labels:
                names, place = items.names, items.place
            else:
                names = _names(outcomes)
                place = self._index.find(names[:, OWN_SIDE])
            items = self._described(outcomes, names, place)
            self._last = outcomes, items
        return items

    def widen(self, low: Floats, high: Floats) -> None:
        """Set the bounds of the scale on which each standing name is learned."""
        self.low, self.high = low, high
        self.shapes = shapes_of(low, high)
        self.guesses, self.guessed = _guesses(Link(low, high, 1.0), self.prior)
        known = [self.guesses[(self.shapes == shape) & (low < high)] for shape in range(4)]
        self.typical = np.array([guesses.mean() if len(guesses) else 0.0 for guesses in known])

    def hull(self, items: Items) -> tuple[Floats, Floats] | None:
        """The bounds that also hold those of these items, if the present ones do not."""
        if items is self.standing:
            return None
        items = items.take((items.place >= 0) & (items.low < items.high))
        if (items.low >= self.low[items.place]).all() and (items.high <= self.high[items.place]).all():
            return None
        low, high, place = self.low.copy(), self.high.copy(), items.place
        was_known = low[place] == high[place]
        low[place] = np.where(was_known, items.low, np.minimum(low[place], items.low))
        high[place] = np.where(was_known, items.high, np.maximum(high[place], items.high))
        return low, high

    def link(self, items: Items, unit: float) -> Link:
        """A standing name keeps its scale in a game with other bounds, so that what was learned stays."""
        if items is self.standing:
            return Link(self.low, self.high, unit)
        low, high = self.by_place(self.low, items, 0), self.by_place(self.high, items, 0)
        kept = low < high
        return Link(np.where(kept, low, items.low), np.where(kept, high, items.high), unit)

    def guess(self, items: Items, link: Link) -> tuple[Floats, Floats]:
        """The typical first guess on each item's latent scale, and how far its own lies from that."""
        typical = self.typical[link.shapes]
        own = np.where(items.place >= 0, self.by_place(self.guesses, items, 0) - typical, 0)
        units = np.where(link.shapes == FREE, link.unit, 1)
        return typical / units, own / units

    def first_means(self, items: Items, otherwise: Floats) -> Floats:
        """The estimate before any feedback: the `prior` as it was given, or the middle of the bounds.

        With a baseline it is `otherwise`, in which the baseline's items start ahead.
        """
        if self.baseline is not None:
            means = otherwise
        elif self.prior is None:
            bounded = np.isfinite(items.high - items.low)
            means = np.add(items.low, items.high, out=2 * otherwise, where=bounded) / 2
        else:
            given = self.by_place(self.prior, items, np.nan)
            means = np.where(np.isnan(given), otherwise, given)
        return np.clip(means, items.low, items.high)

    def by_place(self, values: Floats, items: Items, otherwise: float) -> Floats:
        if items is self.standing:
            return values
        if not len(values):
            return np.full(len(items), float(otherwise))
        return np.where(items.place >= 0, values[items.place], otherwise)

    def _described(self, outcomes: Outcomes, names: Keys, place: Ints) -> Items:
        numbers = np.full((outcomes.n, len(self.sides)), np.nan)
        categories = np.full(numbers.shape, _GAP)
        if len(self.sides):
            lines, own = outcomes.lines, np.arange(outcomes.n)
            tables = outcomes.features, outcomes.row_features, outcomes.col_features, self._features
            positions = own, *((own, own) if lines is None else (lines.row, lines.col)), place
            start = 0
            for table, at, columns in zip(tables, positions, self._columns, strict=True):
                if table is not None and len(table.numbers):
                    cells = at >= 0, slice(start, start + len(columns))
                    numbers[cells], categories[cells] = (part[at[at >= 0]] for part in _cells(table, columns))
                start += len(columns)
        return Items(names, place, outcomes.low, outcomes.high, numbers, categories)


def _names(outcomes: Outcomes) -> Keys:
    names = np.zeros((outcomes.n, 3), np.uint64)
    if (lines := outcomes.lines) is None:
        names[:, OWN_SIDE] = distinct_keys_of(outcomes.keys(np.arange(outcomes.n)))
    else:
        names[:, ROW_SIDE] = distinct_keys_of(lines.rows)[lines.row]
        names[:, COLUMN_SIDE] = distinct_keys_of(lines.cols)[lines.col]
        names[:, OWN_SIDE] = paired(names[:, ROW_SIDE], names[:, COLUMN_SIDE])
    return names


def _cells(table: Features, columns: list[str]) -> tuple[Floats, Keys]:
    """A column that the table lacks is all gaps."""
    numbers = np.full((len(table.numbers), len(columns)), np.nan)
    categories = np.full(numbers.shape, _GAP)
    for at, name in enumerate(columns):
        if name in table.categories:
            categories[:, at] = keys_of(table.categories[name])
        elif name in table.names:
            numbers[:, at] = table.numbers[:, table.names.index(name)]
    categories[~np.isnan(numbers)] = 0
    return numbers, categories


def _guesses(link: Link, prior: Floats | None) -> tuple[Floats, Any]:
    """The first latent guesses, and for each shape of bounds whether they say how large the means are."""
    given = np.full(len(link.low), np.nan) if prior is None else link.latent(prior)
    guesses, guessed = np.zeros(len(given)), np.arange(4) == BETWEEN
    for shape in np.unique(link.shapes).tolist():
        part = (link.shapes == shape) & (link.low < link.high)
        if len(inside := given[part & np.isfinite(given)]):
            # A guess that lies on a bound is taken to lie a little beyond all the others.
            ends = min(inside.min() - 1, inside.mean() - 3), max(inside.max() + 1, inside.mean() + 3)
            guesses[part] = np.nan_to_num(given[part], nan=inside.mean(), neginf=ends[0], posinf=ends[1])
            guessed[shape] = True
        elif shape == BETWEEN:
            guesses[part] = np.nan_to_num(given[part], nan=0, neginf=-1.5, posinf=1.5)
        elif shape != FREE:  # a long road is likely to exceed its least time by more than a short one
            bound = np.where(np.isfinite(link.low), link.low, link.high)[part]
            if bound.all():
                guesses[part] = link.take(part).latent(bound + np.abs(bound) * np.sign(1.5 - shape))
    return guesses, guessed
