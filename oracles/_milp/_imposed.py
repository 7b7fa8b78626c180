"""One step's restrictions, as bounds and rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np

from .._arrays import NO_INDICES
from .._checks import listing
from .._errors import Infeasible
from .._labelled import is_mapping
from .._restrictions import Restrictions
from ._objective import Objective
from ._problem import Problem

_KINDS = "rows", "cols", "pairs"


@dataclass(frozen=True)
class Imposed:
    """What a message must know of the restrictions, should they leave no solution."""

    conditions: tuple[str, ...] = ()
    changes_row: int | None = None


def locate(names: Any, objective: Objective) -> Restrictions:
    """A name is that of a variable, its pair, or one half of pairs: their first, if it could be either."""
    groups = names if is_mapping(names) else {None: names}
    if strange := [kind for kind in groups if kind is not None and kind not in _KINDS]:
        raise ValueError(f"unavailable has the key {strange[0]!r}, not 'rows', 'cols' or 'pairs'")
    lookup, closed = _Lookup(objective), np.zeros(len(objective.names), dtype=bool)
    for kind, group in groups.items():
        try:
            found = [lookup.columns(name, kind) for name in group]
        except TypeError as error:
            raise TypeError(f"unavailable has something that cannot be a name: {error}") from None
        if missing := [name for name, columns in zip(group, found, strict=True) if not columns]:
            raise ValueError(
                f"unavailable has unknown names: {listing(missing, len(missing))}; "
                f"the known ones are {listing(objective.labels, len(objective.labels), most=3)}"
            )
        closed[[column for columns in found for column in columns]] = True
    absent = np.flatnonzero(closed[objective.unknown])
    closed[objective.unknown] = False
    return Restrictions(names, absent, {"variables": np.flatnonzero(closed)} if closed.any() else {})


def impose(
    restrictions: Restrictions, problem: Problem, objective: Objective, before: Imposed, *, sets: bool
) -> tuple[Problem, Imposed]:
    """`sets` says that every unknown variable is 0/1."""
    names, conditions, changes_row = objective.names, list(before.conditions), before.changes_row
    absent, pinned = objective.unknown[restrictions.absent], objective.unknown[restrictions.pinned]
    known = restrictions.closed.get("variables", NO_INDICES)
    if len(bad := pinned[~problem.integer[pinned]]):
        raise ValueError(f"pin needs a 0/1 or integer variable, but {names[bad[0]]!r} is continuous")
    closed = np.append(absent, known)
    if len(bad := closed[(problem.lower[closed] > 0) | (problem.upper[closed] < 0)]):
        raise Infeasible(f"{names[bad[0]]!r} is unavailable, but its bounds do not let it be 0")
    if len(bad := pinned[problem.upper[pinned] < 1]):
        raise Infeasible(f"pin has {names[bad[0]]!r}, but its upper bound is {problem.upper[bad[0]]:g}")

    lower, upper = problem.lower.copy(), problem.upper.copy()
    bounded = known if sets else closed
    lower[bounded] = upper[bounded] = 0
    lower[pinned] = np.maximum(lower[pinned], 1)
    problem = replace(problem, lower=lower, upper=upper)
    if sets and len(absent):  # a row, as in the stored studies that must know this problem again
        problem = problem.with_row(absent, np.ones(len(absent)), 0, 0, "unavailable")
    if len(closed):
        conditions.append(f"{listing(names.take(closed[:3]), len(closed), most=3)} unavailable")
    if len(pinned):
        conditions.append(f"{listing(names.take(pinned[:3]), len(pinned), most=3)} pinned")
    if restrictions.max_changes is not None:
        new, changes_row = np.delete(objective.unknown, restrictions.previous), len(problem.row_lower)
        problem = problem.with_row(new, np.ones(len(new)), -math.inf, restrictions.max_changes, "max_changes")
    return problem, Imposed(tuple(conditions), changes_row)


class _Lookup:
    def __init__(self, objective: Objective) -> None:
        self._names, self._outcomes = objective.names, set(objective.unknown.tolist())
        own = {column: name for column, name in enumerate(objective.names) if isinstance(name, tuple)}
        self._wholes: dict[Any, list[int]] = {}
        self._parts: dict[Any, list[tuple[int, int]]] = {}  # the place in the index, and the column
        for column, index in (own | dict(objective.indices)).items():
            self._wholes.setdefault(index, []).append(column)
            for place, part in enumerate(index):
                self._parts.setdefault(part, []).append((place, column))

    def columns(self, name: Any, kind: str | None) -> list[int]:
        if kind in (None, "pairs"):
            if (column := self._names.find(name)) is not None:
                return [column]
            if name in self._wholes or kind == "pairs":
                return self._akin(self._wholes.get(name, []), name)
        found = self._parts.get(name, [])
        sides = {place for place, column in found if column in self._outcomes}
        if kind is not None or len(sides) > 1:
            side = min(sides) if kind is None else _KINDS.index(kind)
            found = [(place, column) for place, column in found if place == side]
        return self._akin([column for _, column in found], (name,))

    def _akin(self, columns: list[int], parts: Any) -> list[int]:
        """The 0 of x[0,1] and that of y[0,1] may count different things, so numbers keep to the outcomes' array."""
        if not columns or not all(isinstance(part, Number) for part in parts):
            return columns
        arrays = {column: self._array(column) for column in columns}
        ours = {array for column, array in arrays.items() if column in self._outcomes}
        return [column for column, array in arrays.items() if array in ours or not array]

    def _array(self, column: int) -> str:
        name = self._names[column]
        return name.partition("[")[0] if isinstance(name, str) else ""
