"""`outcome_of`: which items share an outcome, and what it is called."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from ..oracles._toolkit import (
    NO_INDICES,
    Floats,
    Ints,
    Labels,
    VariableLabels,
    by_label,
    frozen,
    is_mapping,
    is_series,
    listing,
    plain_name,
    python_value,
)

NameOf = Mapping[Hashable, Hashable] | Callable[[Hashable], Hashable]
"""A name, or None, for each item's label."""


@dataclass(frozen=True, eq=False)
class Naming:
    """The distinct names that some items were given, in order of appearance."""

    names: Labels
    of_item: Ints
    """Each item's position among `names`, or -1 if it has no name."""

    @classmethod
    def of(cls, items: Labels, name_of: NameOf, argument: str) -> Naming:
        """Name each item by a function, or by a mapping or Series, which may hold further items."""
        given = _name_each(items, name_of, argument)
        try:
            distinct = [name for name in dict.fromkeys(given) if not _is_gap(name)]
        except TypeError as error:
            raise TypeError(f"{argument} must give each item one name, such as a tuple: {error}") from None
        places = {name: place for place, name in enumerate(distinct)}
        of_item = np.array([places.get(name, -1) for name in given], dtype=np.intp)
        return cls(Labels([_plain(name) for name in distinct]), frozen(of_item))

    def spread(self, by_name: Floats, unnamed: float) -> Floats:
        """For each item, the number of its name."""
        return np.append(by_name, unnamed)[self.of_item]

    def mean(self, by_item: Floats) -> Floats:
        """For each name, the mean of its items' numbers other than NaN. NaN if there is none."""
        counted = (self.of_item >= 0) & ~np.isnan(by_item)
        names, numbers = self.of_item[counted], by_item[counted]
        # Averaging the differences from one of them returns equal numbers exactly.
        reference = np.full(len(self.names), np.nan)
        reference[names] = numbers
        differences = np.bincount(names, numbers - reference[names], len(reference))
        mean: Floats = reference + differences / np.bincount(names, minlength=len(reference)).clip(min=1)
        return mean

    def hull(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """For each name, the narrowest range that holds its items' ranges."""
        named = self.of_item >= 0
        least, most = np.full(len(self.names), np.inf), np.full(len(self.names), -np.inf)
        np.minimum.at(least, self.of_item[named], low[named])
        np.maximum.at(most, self.of_item[named], high[named])
        return frozen(least), frozen(most)

    def first_items(self, preferred: Ints = NO_INDICES) -> Ints:
        """For each name, the first item that has it, among those preferred if there is one."""
        items = np.append(preferred, np.arange(len(self.of_item)))
        names, first = np.unique(self.of_item[items], return_index=True)
        return items[first[names >= 0]]

    def members(self, items: Labels) -> dict[Hashable, list[Hashable]]:
        """For each name, the labels of its items."""
        members: list[list[Hashable]] = [[] for _ in range(len(self.names) + 1)]
        for item, place in zip(items, self.of_item.tolist(), strict=True):
            members[place].append(item)
        return dict(zip(self.names, members[:-1], strict=True))

    def mapping(self, items: Labels) -> dict[Hashable, Hashable]:
        """Each item's name, as plain data."""
        names = [*self.names, None]
        return {item: names[place] for item, place in zip(items, self.of_item.tolist(), strict=True)}


def _name_each(items: Labels, name_of: NameOf, argument: str) -> list[Hashable]:
    if callable(name_of):
        names = [name_of(item) for item in items]
        if isinstance(items, VariableLabels):
            items.require_no_slices(names, argument)
        return names
    if is_series(name_of):
        name_of = by_label(name_of, argument) or dict(name_of.items())
    elif not is_mapping(name_of):
        raise TypeError(
            f"{argument} must be a mapping or a function from an item's label to a name, "
            f"not a {type(name_of).__name__}"
        )
    try:
        return [name_of[item] for item in items]
    except KeyError:  # an item may be spelled another way, as an edge is from its other end
        by_position = {items.find(plain_name(item)): name for item, name in name_of.items()}
    if missing := [item for position, item in enumerate(items) if position not in by_position]:
        raise ValueError(
            f"{argument} lacks {listing(missing, len(missing))}: give every item a name, or None for no name. "
            "A function covers items that come later too"
        )
    return [by_position[position] for position in range(len(items))]


def _is_gap(name: Hashable) -> bool:
    """pandas keeps None as NaN or NA."""
    return name is None or (isinstance(name, float) and math.isnan(name)) or type(name).__name__ == "NAType"


def _plain(name: Hashable) -> Hashable:
    if isinstance(name, tuple):
        return tuple(map(_plain, name))
    plain: Hashable = python_value(name)
    return plain
