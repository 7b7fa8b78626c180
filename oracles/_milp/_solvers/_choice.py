"""Which solver answers a query."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from ..._errors import SolverError, Unbounded
from .._problem import UNKNOWN, Answer, Problem, Query, better
from .._settings import Settings
from ._core import core_search
from ._cpsat import CpSat, row_factors
from ._floating import FloatingSolver
from ._highs import Highs
from ._relaxation import whole_optimum
from ._scaling import Scaling
from ._scip import Scip

_WIDEST = 2.0**16  # CP-SAT is slow on wider variables, and takes them only if asked to
_WIDEST_ASKED = 2.0**31
_FEW_VARIABLES = 100  # with no more, CP-SAT's whole search is as quick as HiGHS's relaxation
_HIGHS_SPREAD = 20  # binary digits between coefficients, beyond which SCIP's relative tolerances are safer


class Solvers:
    """The solvers of one problem, each built when it is first needed."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._problem, self._name = problem, settings.solver
        self._threads = 1 if settings.threads == 1 else min(settings.threads, os.cpu_count() or 1)

    def check(self) -> None:
        """Refuse a solver that cannot take the problem."""
        if self._name == "cpsat" and self.cpsat is None:
            raise ValueError(
                f"solver='cpsat' needs integer variables with bounds within ±{_WIDEST_ASKED:,.0f}, and rows "
                "that can be scaled to whole numbers: use 'auto', 'highs' or 'scip'"
            )
        if self._name in ("highs", "scip") and self._problem.logic:
            raise ValueError(f"solver={self._name!r} cannot take a CP-SAT model: use 'auto' or 'cpsat'")

    def solve(self, query: Query) -> Answer:
        early, may_use_highs = UNKNOWN, self._name in ("auto", "highs") and not self._problem.logic
        if query.gap and may_use_highs and self._suits_highs(query):
            with suppress(SolverError):
                early = core_search(self.scaling, query)
            if query.is_met_by(early):
                return early
        elif self._may_be_whole(query):
            with suppress(SolverError):
                early = whole_optimum(self._problem, query)
            if early.proved:
                return early
        answer = self._complete(replace(query, start=early.x))
        return answer if answer.proved else better(early, answer, query.gain)

    def relax(self, query: Query) -> Answer:
        """An answer whose bound takes no long search. Its point need not be a solution."""
        if self._problem.logic and self.cpsat is not None:
            return self.cpsat.solve(query, quick=True)
        return self._floating(query, quick=True)

    @cached_property
    def cpsat(self) -> CpSat | None:
        if self._name in ("highs", "scip"):
            return None
        factors = row_factors(self._problem, _WIDEST if self._name == "auto" else _WIDEST_ASKED)
        return None if factors is None else CpSat(self._problem, factors, self._threads)

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling(self._problem)

    @cached_property
    def _highs(self) -> FloatingSolver:
        return FloatingSolver(self.scaling, partial(Highs, threads=self._threads))

    @cached_property
    def _scip(self) -> FloatingSolver:
        return FloatingSolver(self.scaling, Scip)

    def _complete(self, query: Query) -> Answer:
        return self._floating(query, quick=False) if self.cpsat is None else self.cpsat.solve(query)

    def _floating(self, query: Query, *, quick: bool) -> Answer:
        if self._name in ("highs", "scip"):
            return (self._highs if self._name == "highs" else self._scip).solve(query, quick=quick)
        suits = self._suits_highs(query)
        try:
            return (self._highs if suits else self._scip).solve(query, quick=quick)
        except Unbounded:
            raise
        except SolverError:
            return (self._scip if suits else self._highs).solve(query, quick=quick)

    def _may_be_whole(self, query: Query) -> bool:
        """Whether to try the relaxation before CP-SAT. An exclusion nearly always makes it fractional."""
        problem = self._problem
        if self._name != "auto" or problem.logic or query.exclusions or len(query.gain) <= _FEW_VARIABLES:
            return False
        return bool(problem.integer.all() and problem.reach.max() <= _WIDEST)

    def _suits_highs(self, query: Query) -> bool:
        linear = not any(exclusion.inside(query).any() for exclusion in query.exclusions)
        return linear and self.scaling.spread <= _HIGHS_SPREAD
