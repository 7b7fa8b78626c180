"""Which variables a user means by a name, an index or a part of one."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from numbers import Number

import numpy as np

from .._arrays import Ints
from .._checks import listing
from .._restrictions import Restrictions
from .._types import Names
from .._variables import Subscripts, ambiguous, bracketed, mentions
from ._objective import Objective
from ._source import Index

_KINDS = "rows", "cols", "pairs"


class Lookup:
    """Looks up `unavailable` and `pin` among all of a model's variables, known or unknown."""

    def __init__(self, objective: Objective) -> None:
        self._objective, self._names = objective, objective.names
        self._outcomes = set(objective.unknown.tolist())
        self._indices = _indices(objective)
        self._wholes: dict[Hashable, list[int]] = {}
        self._parts: dict[Hashable, list[tuple[int, int]]] = {}  # the place in the index, and the column
        names = list(objective.names)
        for column, index in self._indices.items():
            self._wholes.setdefault(index, []).append(column)
            if column in objective.indices:
                index += _index_of_block(names[column])
            for place, part in enumerate(index):
                self._parts.setdefault(part, []).append((place, column))

    def unavailable(self, names: Names) -> Restrictions:
        """A name closes a variable, those with that index, or those that have it in their index."""
        groups: dict[str | None, list[Hashable]]
        if isinstance(names, Mapping):
            groups = {kind: list(group) for kind, group in names.items()}
        else:
            groups = {None: list(names)}
        if strange := [kind for kind in groups if kind is not None and kind not in _KINDS]:
            raise ValueError(f"unavailable has the key {strange[0]!r}, not 'rows', 'cols' or 'pairs'")
        columns = []
        for kind, group in groups.items():
            try:
                found = [self._closed_by(name, kind) for name in group]
            except TypeError as error:
                raise TypeError(f"unavailable has something that cannot be a name: {error}") from None
            self._require_found("unavailable", group, found)
            columns += [column for each in found for column in each]
        absent, known = self._split(columns)
        return Restrictions(names, absent, {"variables": known} if len(known) else {})

    def pinned(self, names: list[Hashable]) -> tuple[Ints, Ints]:
        """The outcomes and the known variables that these name. Each must be one variable."""
        try:
            found = [self._pinned_by(name) for name in names]
        except TypeError as error:
            raise TypeError(f"pin has something that cannot be a name: {error}") from None
        self._require_found("pin", names, found)
        for name, columns in zip(names, found, strict=True):
            if len(columns) > 1:
                raise ValueError(ambiguous("pin", name, self._names.take(np.array(columns))))
        return self._split(columns[0] for columns in found)

    def _pinned_by(self, name: Hashable) -> list[int]:
        if (item := self._objective.labels.find(name)) is not None:
            return [int(self._objective.unknown[item])]
        if (column := self._names.find(name)) is not None:
            return [column]
        return self._wholes.get(name) or self._spelled(name)

    def _closed_by(self, name: Hashable, kind: str | None) -> list[int]:
        if kind in (None, "pairs") and (column := self._names.find(name)) is not None:
            return [column]
        if kind in (None, "pairs") and name in self._wholes:
            columns = self._akin(self._wholes[name], self._indices[self._wholes[name][0]])
        elif kind == "pairs":
            columns = self._starting_with(name) + self._spelled(name)
        elif kind is None:
            columns = self._having(name)
        else:
            columns = self._with_part(name, _KINDS.index(kind))
        self._require_all_closed(name, columns)
        return columns

    def _having(self, name: Hashable) -> list[int]:
        """The variables that have it in a longer index, and the items that have it as their only index."""
        places = {place for place, column in self._places_of(name) if column in self._outcomes}
        columns = self._with_part(name, min(places) if len(places) > 1 else None)
        spelled = self._spelled(name)
        items = [column for column in spelled if column in self._outcomes]
        if isinstance(name, Number):  # it may count something else in each array
            return columns or items or spelled
        if columns:  # a known variable with one index, such as absent[ann], stays free
            return columns + items
        return self._starting_with(name) + spelled

    def _with_part(self, part: Hashable, place: int | None) -> list[int]:
        """The variables that have it at this place in their index, or with None at any."""
        found = self._places_of(part)
        return self._akin([column for its_place, column in found if place in (None, its_place)], (part,))

    def _places_of(self, part: Hashable) -> list[tuple[int, int]]:
        """Where it stands in each index that has it. In a name's square brackets, a date or the like is text."""
        return self._parts.get(part) or self._parts.get(str(part), [])

    def _require_all_closed(self, name: Hashable, closed: list[int]) -> None:
        """Refuse to leave an item open that may have this name in its index, as x_ann_icu may have "ann"."""
        for column in sorted(self._plain_items.keys() - set(closed)):
            if mentions(item := self._plain_items[column], name):
                raise ValueError(
                    f"unavailable has {name!r}, which may be a part of the index of {item!r}: give the "
                    "variables or their names, or give `unknown` a dict of them by index"
                )

    def _starting_with(self, start: Hashable) -> list[int]:
        """("ann", "icu") stands for x["ann", "icu", day] on every day."""
        if not isinstance(start, tuple) or not start:
            return []
        return self._akin(
            [column for column, index in self._indices.items() if index[: len(start)] == start], start
        )

    def _spelled(self, index: Hashable) -> list[int]:
        """The variables whose index is known only from their names."""
        return [self._names.index(name) for name in self._subscripts.names_with(index)]

    @cached_property
    def _subscripts(self) -> Subscripts:
        indexed = self._objective.indices
        return Subscripts(name for column, name in enumerate(self._names) if column not in indexed)

    @cached_property
    def _plain_items(self) -> dict[int, str]:
        """By column, the items whose names are text with no square brackets, and which have no index."""
        columns = np.array(sorted(self._outcomes - self._indices.keys()), dtype=np.intp)
        named = zip(columns.tolist(), self._names.take(columns), strict=True)
        return {column: name for column, name in named if isinstance(name, str) and "[" not in name}

    def _akin(self, columns: list[int], parts: Index) -> list[int]:
        """The 0 of x[0,1] and that of y[0,1] may count different things, so numbers keep to the outcomes' array.

        A whole index that no outcome has can only mean the known variables.
        """
        if not columns or not all(isinstance(part, Number) for part in parts):
            return columns
        if parts in self._wholes and self._outcomes.isdisjoint(columns):
            return columns
        arrays = {column: self._array(column) for column in columns}
        ours = {array for column, array in arrays.items() if column in self._outcomes}
        return [column for column, array in arrays.items() if array in ours or not array]

    def _array(self, column: int) -> str:
        name = self._names[column]
        return name.partition("[")[0] if isinstance(name, str) else ""

    def _split(self, columns: Iterable[int]) -> tuple[Ints, Ints]:
        """The positions of the outcomes among them, and the columns of the rest."""
        named, unknown = np.zeros(len(self._names), dtype=bool), self._objective.unknown
        named[list(columns)] = True
        outcomes = np.flatnonzero(named[unknown])
        named[unknown] = False
        return outcomes, np.flatnonzero(named)

    def _require_found(self, argument: str, names: list[Hashable], found: list[list[int]]) -> None:
        if missing := [name for name, columns in zip(names, found, strict=True) if not columns]:
            labels = self._objective.labels
            raise ValueError(
                f"{argument} has unknown names: {listing(missing, len(missing))}; "
                f"the known ones are {listing(labels, len(labels), most=3)}"
            )


def _indices(objective: Objective) -> dict[int, Index]:
    """By column, each index of two parts or more: the model's own, or else the one in a name's square brackets."""
    indices = dict(objective.indices)
    for column, name in enumerate(objective.names):
        if column in indices:
            continue
        if isinstance(name, tuple):
            indices[column] = name
        elif isinstance(name, str) and len(parts := bracketed(name)) > 1:
            indices[column] = parts
    return indices


def _index_of_block(name: Hashable) -> Index:
    """Pyomo leaves the "ann" of b[ann].x[icu,mon] out of the variable's index."""
    if not isinstance(name, str) or "]." not in name:
        return ()
    return bracketed(name[: name.rindex("].") + 1])
