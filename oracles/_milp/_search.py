"""Choose a solver, and believe its answers only after checking them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._arrays import Floats
from .._errors import SolverError
from ._cpsat import CpSat, whole_number_factors
from ._problem import INFEASIBLE, TOLERANCE, Answer, Problem, Query
from ._scip import Scip


class Search:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        factors = whole_number_factors(problem)
        self._solver = Scip(problem) if factors is None else CpSat(problem, factors)

    def solve(self, query: Query) -> Answer:
        """Where a solver's point holds only within its tolerances, search all but that point again."""
        best, value, bound = None, -math.inf, -math.inf
        parts = [(query, math.inf)]
        while parts:
            part, ceiling = parts.pop()
            if value >= ceiling:
                continue
            answer = self._ask(part)
            if answer.x is None:
                bound = max(bound, min(answer.bound, ceiling))
                continue
            x = np.clip(np.where(self._problem.integer, np.rint(answer.x), answer.x), part.lower, part.upper)
            if self._holds(part, x):
                bound = max(bound, answer.bound)
                if query.gain @ x > value:
                    best, value = x, query.gain @ x
            else:
                noise = TOLERANCE * (np.abs(query.gain) @ np.abs(x)) * answer.proved
                ceiling = max(answer.bound, query.gain @ answer.x - noise)
                parts += [(smaller, ceiling) for smaller in self._split(part, x, answer.x)]
        return Answer(best, bound if bound > value else -math.inf)

    def ceiling(self, query: Query) -> float:
        """An upper bound that takes no long search."""
        answer = Scip(self._problem).solve(query, relaxed=True)
        return answer.bound if answer.x is None else max(answer.bound, float(query.gain @ answer.x))

    def _ask(self, query: Query) -> Answer:
        if (query.lower > query.upper).any():
            return INFEASIBLE
        fixed = query.lower == query.upper
        if any(fixed[each.columns].all() and each.forbids(query.lower) for each in query.exclusions):
            return INFEASIBLE
        if fixed.all() and self._problem.logic is None:
            return Answer(query.lower) if self._holds(query, query.lower) else INFEASIBLE
        exponent = math.frexp(np.abs(query.gain[~fixed]).max(initial=0))[1]
        answer = self._solver.solve(replace(query, gain=np.ldexp(np.where(fixed, 0, query.gain), -exponent)))
        return Answer(answer.x, np.ldexp(answer.bound, exponent) + query.gain[fixed] @ query.lower[fixed])

    def _holds(self, query: Query, x: Floats) -> bool:
        return not len(self._problem.broken_rows(x)) and not any(each.forbids(x) for each in query.exclusions)

    def _split(self, query: Query, x: Floats, unrounded: Floats) -> Iterator[Query]:
        """Smaller queries that keep every true solution. The one most likely to hold the best comes last."""
        problem = self._problem
        free = problem.integer & (query.lower < query.upper)
        rows = [problem.matrix[[row]].indices for row in problem.broken_rows(x)]
        ignored = [each.columns for each in query.exclusions if each.forbids(x)]
        columns = (ignored + rows)[0]
        drift = np.abs(x - unrounded)[columns] * free[columns]
        if ignored or drift.any():
            column = int(columns[np.argmax(drift + free[columns])])
            yield query.within(column, -math.inf, x[column] - 1)
            yield query.within(column, x[column] + 1, math.inf)
            yield query.within(column, x[column], x[column])
        elif problem.integer[columns].all():
            yield query.excluding(columns, x[columns])
        elif free.any():
            columns = np.flatnonzero(free)
            yield query.excluding(columns, x[columns])
            yield query.within(columns, x[columns], x[columns])
        else:
            raise SolverError("the solver's answer breaks a constraint: the model is too badly scaled")
