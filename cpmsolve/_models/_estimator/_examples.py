"""The rows that an estimator is trained on, kept in the user's own columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..._problem import Features
from ...oracles._toolkit import NO_INDICES, Bools, Floats, Ints
from .._part import Part

Tables = tuple[Features, ...]
"""Each of a game's tables of features, with a row for each of the same items."""


@dataclass(frozen=True, eq=False)
class Examples(Part):
    """Items, and what was seen of each."""

    tables: Tables
    y: Floats
    """For a classifier, as a share of the way from the lower bound to the upper."""
    count: Floats

    def take(self, positions: Ints) -> Examples:
        return Examples(taken(self.tables, positions), self.y[positions], self.count[positions])

    @classmethod
    def stack(cls, parts: Sequence[Examples]) -> Examples:
        """In the columns of the first."""
        tables = tuple(map(_stacked, zip(*(part.tables for part in parts), strict=True)))
        y, count = np.concatenate([part.y for part in parts]), np.concatenate([part.count for part in parts])
        return cls(tables, y, count)

    @property
    def width(self) -> int:
        """About how many numbers a row takes, with its outcome and count."""
        blocks = [block for table in self.tables for block in table.vectors.values()]
        columns = 2 + sum(len(table.columns) for table in self.tables)
        return columns + sum(block.size for block in blocks) // max(len(self), 1)

    def __len__(self) -> int:
        return len(self.y)


def taken(tables: Tables, positions: Ints) -> Tables:
    return tuple(table.take(positions) for table in tables)


def complete(tables: Tables) -> Bools:
    """Which rows have no gap."""
    gaps = np.zeros(len(tables[0]), bool)
    for table in tables:
        for block in table.numbers, *table.vectors.values():
            if isinstance(block, np.ndarray):
                gaps |= np.isnan(block).any(axis=1)
        for column in table.categories.values():
            gaps |= [value is None for value in column]
    return ~gaps


def conformed(table: Features, like: Features) -> Features:
    """In the columns and types of `like`. What the table lacks of them, as an old log may, is a gap."""
    if table.columns == like.columns and _widths(table) == _widths(like):
        return replace(table, columns=like.columns, form=like.form)
    gaps, widths = like.take(np.full(len(table), -1)), _widths(table)
    places = {name: place for place, name in enumerate(table.names)}
    for place, name in enumerate(like.names):
        if name in places:
            gaps.numbers[:, place] = table.numbers[:, places[name]]
    categories = {name: table.categories.get(name, column) for name, column in gaps.categories.items()}
    vectors = {
        name: table.vectors[name] for name, width in _widths(like).items() if widths.get(name) == width
    }
    return replace(gaps, categories=categories, vectors=gaps.vectors | vectors)


def _widths(table: Features) -> dict[str, int]:
    return {name: block.shape[1] for name, block in table.vectors.items()}


def _stacked(tables: Sequence[Features]) -> Features:
    from scipy.sparse import vstack

    like = tables[0]
    for table in tables:
        if "empty" not in like.columns.values():
            break
        like = _settled(like, table)
    tables = [conformed(table, like) for table in tables]
    categories = {
        name: [value for table in tables for value in table.categories[name]] for name in like.categories
    }
    join = vstack if like.form == "sparse" else np.concatenate
    vectors = {name: join([table.vectors[name] for table in tables]) for name in like.vectors}
    numbers = np.concatenate([table.numbers for table in tables])
    return replace(like, numbers=numbers, categories=categories, vectors=vectors)


def _settled(like: Features, table: Features) -> Features:
    """The columns of `like`, with no rows. One that was all gaps takes the type that it has in the table."""
    like, table = like.take(NO_INDICES), table.take(NO_INDICES)
    types = {
        heading: table.columns.get(heading, kind) for heading, kind in like.columns.items() if kind == "empty"
    }
    found = set(map(str, types))
    categories = like.categories | {name: each for name, each in table.categories.items() if name in found}
    vectors = like.vectors | {name: each for name, each in table.vectors.items() if name in found}
    names = [name for name in like.names if name not in categories and name not in vectors]
    return Features(names, np.empty((0, len(names))), categories, vectors, like.columns | types, like.form)
