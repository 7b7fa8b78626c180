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
from .._variables import Subscripts, ambiguous
from ._objective import Objective
from ._source import Index

_KINDS = "rows", "cols", "pairs"


class Lookup:
    """Looks up `unavailable` and `pin` among all of a model's variables, known or unknown."""

    def __init__(self, objective: Objective) -> None:
        self._objective, self._names = objective, objective.names
        self._outcomes = set(objective.unknown.tolist())
        own = {column: name for column, name in enumerate(objective.names) if isinstance(name, tuple)}
        self._indices = own | dict(objective.indices)
        self._wholes: dict[Hashable, list[int]] = {}
        self._parts: dict[Hashable, list[tuple[int, int]]] = {}  # the place in the index, and the column
        for column, index in self._indices.items():
            self._wholes.setdefault(index, []).append(column)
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
        if kind in (None, "pairs"):
            if (column := self._names.find(name)) is not None:
                return [column]
            if name in self._wholes:
                return self._akin(self._wholes[name], self._indices[self._wholes[name][0]])
        if kind == "pairs":
            return self._starting_with(name) + self._spelled(name)
        found = self._parts.get(name, [])
        sides = {place for place, column in found if column in self._outcomes}
        if kind is not None or len(sides) > 1:
            side = min(sides) if kind is None else _KINDS.index(kind)
            found = [(place, column) for place, column in found if place == side]
        columns = self._akin([column for _, column in found], (name,))
        if columns or kind is not None:
            return columns
        return self._starting_with(name) + self._spelled(name)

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
        return Subscripts(name for column, name in enumerate(self._names) if column not in self._indices)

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
