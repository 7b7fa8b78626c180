"""One step's restrictions, as bounds and rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from .._arrays import NO_INDICES
from .._checks import listing
from .._errors import Infeasible
from .._restrictions import Restrictions
from ._objective import Objective
from ._problem import Problem


@dataclass(frozen=True)
class Imposed:
    """What a message must know of the restrictions, should they leave no solution."""

    conditions: tuple[str, ...] = ()
    changes_row: int | None = None


def impose(
    restrictions: Restrictions, problem: Problem, objective: Objective, before: Imposed, *, sets: bool
) -> tuple[Problem, Imposed]:
    """The problem under one step's restrictions. `sets` says that every unknown variable is 0/1."""
    names, conditions, changes_row = objective.names, list(before.conditions), before.changes_row
    absent = objective.unknown[restrictions.absent]
    pinned = np.append(objective.unknown[restrictions.pinned], restrictions.held)
    known = restrictions.closed.get("variables", NO_INDICES)
    if len(bad := pinned[~problem.integer[pinned]]):
        raise ValueError(f"pin needs a 0/1 or integer variable, but {names[bad[0]]!r} is continuous")
    closed = np.append(absent, known)
    if len(bad := np.intersect1d(pinned, closed)):
        raise Infeasible(f"pin has {names[bad[0]]!r}, which is unavailable")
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
