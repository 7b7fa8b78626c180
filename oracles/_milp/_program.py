"""A problem with its objective and its solver's settings: from weights to a query, and on to a solution."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Bools, Floats, frozen
from .._errors import Infeasible, TimeLimit, Unbounded
from .._solution import Solution
from ._imposed import Imposed
from ._objective import Objective
from ._problem import Answer, Problem, Query
from ._settings import Settings

if TYPE_CHECKING:
    from ._search import CheckedSearch


@dataclass(frozen=True, eq=False)
class Program:
    """A problem with its objective and settings. In its methods, `sign` is 1 to maximise and -1 to minimise."""

    problem: Problem
    objective: Objective
    settings: Settings
    imposed: Imposed = field(default_factory=Imposed)

    @cached_property
    def search(self) -> CheckedSearch:
        from ._search import CheckedSearch  # the solvers are slow to import

        return CheckedSearch(self.problem, self.settings)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "search"}

    @property
    def integer(self) -> Bools:
        """Which outcomes belong to an integer variable."""
        return self.problem.integer[self.objective.unknown]

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The declared bounds of the unknown variables."""
        return self.problem.lower[self.objective.unknown], self.problem.upper[self.objective.unknown]

    def query(self, weights: Floats, sign: int, *, known: bool = True) -> Query:
        gain = sign * self.objective.completed(weights, known=known)
        constant = sign * self.objective.constant * known
        return Query(gain, self.problem.lower, self.problem.upper, gap=self.settings.gap, constant=constant)

    def excluding(self, query: Query, solution: Solution) -> Query:
        values = solution.x[self.integer]
        if (values != np.rint(values)).any():
            return query
        return query.excluding(self.objective.unknown[self.integer], values)

    def solve(self, query: Query, weights: Floats, sign: int) -> Solution:
        return self.objective.solution(self.find(query), weights, sign)

    def find(self, query: Query) -> Answer:
        """An answer that has a point."""
        search, seconds = self.search, self.settings.time_limit  # built before the clock starts
        answer = search.solve(replace(query, deadline=time.monotonic() + (seconds or math.inf)))
        if answer.x is not None:
            return answer
        if answer.proved:
            raise self._infeasible(query)
        sought = "further solution" if query.exclusions else "solution"
        raise TimeLimit(f"no {sought} was found within time_limit={seconds} s, but one may exist")

    def reach(self, direction: Floats) -> float:
        """A quick upper bound on `x @ direction`."""
        query = self.query(direction, 1, known=False)
        if (reach := self.search.ceiling(query)) == -math.inf:
            raise self._infeasible(query)
        return reach

    def ranges(self) -> tuple[Floats, Floats]:
        lower, upper = self.bounds
        for sign, side in (-1, lower), (1, upper):
            for outcome in np.flatnonzero(np.isinf(side)).tolist():
                try:
                    reach = self.reach(sign * np.eye(1, len(side), outcome)[0])
                except Unbounded:
                    name = self.objective.labels[outcome]
                    raise Unbounded(f"the variable {name!r} is unbounded: give it bounds") from None
                side[outcome] = sign * (np.floor(reach + 1e-6) if self.integer[outcome] else reach)
        return frozen(lower), frozen(upper)

    def _infeasible(self, query: Query) -> Infeasible:
        from ._conflict import infeasible

        return infeasible(self.problem, query, self.objective.names, self.imposed)
