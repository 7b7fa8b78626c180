"""Believe a solver's answers only after checking them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._arrays import Bools, Floats
from .._errors import SolverError
from ._problem import INFEASIBLE, TOLERANCE, Answer, Problem, Query, better, is_empty
from ._settings import Settings
from ._solvers._choice import Solvers

_LARGEST_CONSTANT = 1e9  # in units of the largest gain. More would pass for infinite, once scaled
_PENALTY = 1e6  # gains from this size on drown those that are smaller by the same factor


class CheckedSearch:
    """Solves queries on one problem, and searches again wherever an answer fails its check."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._problem, self._settings = problem, settings
        self._contradictory = is_empty(problem.row_lower, problem.row_upper).any()
        self.solvers = Solvers(problem, settings)

    def solve(self, query: Query) -> Answer:
        """A checked answer. Where a few huge gains drowned the others, it settles theirs and solves for the rest."""
        answer = self._checked(query)
        if answer.x is None:
            return answer
        size = np.abs(query.gain) * (query.lower < query.upper)
        room = query.gain @ (query.ideal - answer.x)  # moving a variable that costs more cannot pay
        settled = self._problem.integer & (size > 2 * room)
        if not 0 < size[~settled].max(initial=0) < 1e-3 * size.max(initial=0):
            return self._among_equals(query, answer, size)
        columns = np.flatnonzero(settled)
        finer = self.solve(query.within(columns, answer.x[columns], answer.x[columns]))
        return better(Answer(answer.x, math.inf if answer.proved else answer.bound), finer, query.gain)

    def ceiling(self, query: Query) -> float:
        """An upper bound that takes no long search. Minus infinity if it shows that there is no point."""
        if self._contradictory or is_empty(query.lower, query.upper).any():
            return -math.inf
        answer = self.solvers.relax(query) if len(query.gain) else self._ask(query)
        bound = answer.bound if answer.x is None else max(answer.bound, float(query.gain @ answer.x))
        return min(bound, float(query.gain @ query.ideal))

    def _among_equals(self, query: Query, answer: Answer, size: Floats) -> Answer:
        """Where huge gains cannot be settled, such as a penalty that must be paid, hold their sum instead."""
        levels = np.sort(size[size > 0])
        drops = np.flatnonzero(levels[1:] / _PENALTY >= levels[:-1])
        if answer.x is None or not len(drops) or levels[-1] < _PENALTY:
            return answer
        huge = np.flatnonzero(size > levels[drops[-1]])
        if levels[drops[-1] + 1] < levels[-1] / _PENALTY:  # one row could not hold them all
            return answer
        row, paid = query.gain[huge] / levels[-1], float(query.gain[huge] @ answer.x[huge])
        held = self._problem.with_row(huge, row, row @ answer.x[huge], math.inf)
        rest = replace(query, gain=query.gain.copy(), constant=query.constant + paid)
        rest.gain[huge] = 0
        try:
            finer = CheckedSearch(held, self._settings).solve(rest)
        except SolverError:
            return answer
        unproved = max(answer.bound, finer.bound + paid)
        return better(Answer(answer.x, unproved), Answer(finer.x, unproved), query.gain)

    def _checked(self, query: Query) -> Answer:
        """Where a point owes its feasibility or its value to the solver's tolerances, search again."""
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
            holds = self._holds(part, x)
            if holds and query.gain @ x > value:
                best, value = x, float(query.gain @ x)
            claimed = float(query.gain @ answer.x - np.abs(query.gain) @ (TOLERANCE * np.abs(x) + 1e-13))
            if holds and (query.gain @ x >= claimed or not self._free(part).any()):
                bound = max(bound, answer.bound)
            else:
                ceiling = max(answer.bound, claimed)
                parts += [(smaller, ceiling) for smaller in self._split(part, x, answer.x)]
        return Answer(best, bound if bound > value else -math.inf)

    def _ask(self, query: Query) -> Answer:
        """Answer trivial queries here. The solver gets gains of at most 1, and exclusions that can bite."""
        lower, upper, fixed = query.lower, query.upper, query.lower == query.upper
        live = tuple(
            each
            for each in query.exclusions
            if ((lower[each.columns] <= each.values) & (each.values <= upper[each.columns])).all()
        )
        if self._contradictory or is_empty(lower, upper).any():
            return INFEASIBLE
        if any(fixed[each.columns].all() for each in live):
            return INFEASIBLE
        if fixed.all() and not self._problem.logic:
            return Answer(lower) if self._holds(query, lower) else INFEASIBLE
        gain = np.where(fixed, 0, query.gain)
        exponent, certain = math.frexp(np.abs(gain).max(initial=0))[1], query.gain[fixed] @ lower[fixed]
        most = math.ldexp(_LARGEST_CONSTANT, min(exponent, 900)) if query.gap else 0.0
        constant = math.ldexp(min(max(query.constant + certain, -most), most), -exponent)
        answer = self.solvers.solve(
            replace(query, gain=np.ldexp(gain, -exponent), constant=constant, exclusions=live)
        )
        return Answer(answer.x, np.ldexp(answer.bound, exponent) + certain)

    def _free(self, query: Query) -> Bools:
        return self._problem.integer & (query.lower < query.upper)

    def _holds(self, query: Query, x: Floats) -> bool:
        # With no integer variable free, no further search could make continuous values more exact.
        broken = self._problem.broken_rows(x, TOLERANCE if self._free(query).any() else 1e-7)
        return not len(broken) and not any(each.forbids(x) for each in query.exclusions)

    def _split(self, query: Query, x: Floats, unrounded: Floats) -> Iterator[Query]:
        """Smaller queries that keep every true solution. The one most likely to hold the best comes last."""
        problem, free = self._problem, self._free(query)
        rows = [problem.columns_of(row) for row in problem.broken_rows(x)[:1]]
        ignored = [
            each.columns[each.inside(query)] if each.inside(query).any() else each.columns
            for each in query.exclusions
            if each.forbids(x)
        ]
        columns = [*ignored, *rows, np.arange(len(x))][0]
        drift = np.abs(x - unrounded)[columns] * free[columns]
        if ignored or drift.any():  # a big M times a nearly whole number
            column = int(columns[np.argmax(drift + free[columns])])
            yield query.within(column, -math.inf, x[column] - 1)
            yield query.within(column, x[column] + 1, math.inf)
            yield query.within(column, x[column], x[column])
        elif rows and problem.integer[columns].all():  # these values break the row, whatever the others are
            yield query.excluding(columns, x[columns])
        elif free.any():  # more exact continuous values may save these integer ones
            columns = np.flatnonzero(free)
            yield query.excluding(columns, x[columns])
            yield query.within(columns, x[columns], x[columns])
        else:
            raise SolverError("the solver's answer breaks a constraint: the model may be badly scaled")
