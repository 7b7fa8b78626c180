"""HiGHS, the quickest on mixed models. Its presolve has proved many wrong optima, so no proof rests on it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, TypeVar

import highspy
import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._errors import SolverError
from .._problem import INFEASIBLE, Answer, Problem, Query, better
from ._interrupt import interruptibly

_Result = TypeVar("_Result")
_Status = highspy.HighsModelStatus
_NO_OPTIMUM = _Status.kInfeasible, _Status.kUnbounded, _Status.kUnboundedOrInfeasible
_STOPPED = _Status.kTimeLimit, _Status.kIterationLimit, _Status.kSolutionLimit, _Status.kObjectiveTarget
_OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "presolve": "off",
    "mip_abs_gap": 0.0,
    "mip_rel_gap": 0.0,
    "small_matrix_value": 1e-12,  # the limit on large values stays: past it, HiGHS can crash
}
# These heuristics take most of an easy model's time, so they join in only after a first search has failed.
_HEURISTICS = "feasibility_jump", "rins", "root_reduced_cost"
_PLAIN = {f"mip_heuristic_run_{name}": False for name in _HEURISTICS} | {"mip_find_analytic_centre": False}
_FIRST_NODES = 1000
_QUICK_ITERATIONS = 20_000


class LinearOptimum(NamedTuple):
    x: Floats
    reduced_costs: Floats
    """What it costs to move each variable."""
    row_prices: Floats
    """What raising each row's limits would gain."""


class Highs:
    def __init__(self, problem: Problem, threads: int = 1) -> None:
        self._problem, self._threads = problem, threads

    def relax(self, query: Query, tolerance: float, *, quick: bool = False) -> Answer:
        limit = {"simplex_iteration_limit": _QUICK_ITERATIONS} if quick else {}
        with self._posed(query, None, limit | {"primal_feasibility_tolerance": tolerance}) as highs:
            _wait(highs, highs.run)
            return _answer(highs, query, branched=False)

    def branch(self, query: Query, integer: Bools) -> Answer:
        options: dict[str, object] = {"mip_rel_gap": query.gap, "threads": self._threads}
        first = self._branched(query, integer, options | _PLAIN | {"mip_max_nodes": _FIRST_NODES})
        if query.is_met_by(first) or not query.seconds_left:
            return first
        options |= {"parallel": "on"} if self._threads > 1 else {}
        second = self._branched(replace(query, start=first.x), integer, options)
        return better(first, second, query.gain)

    def linear_optimum(self, query: Query) -> LinearOptimum | None:
        """The optimum of the linear relaxation, if there is one."""
        with self._posed(query, None, {}) as highs:
            _wait(highs, highs.run)
            if highs.getModelStatus() != _Status.kOptimal:
                return None
            solution = highs.getSolution()
            return LinearOptimum(
                np.array(solution.col_value), np.abs(solution.col_dual), -np.array(solution.row_dual)
            )

    def look_for(self, target: float, query: Query, integer: Bools, nodes: int) -> Floats | None:
        """The best point of a short search, which stops at this gain. Presolve is safe: nothing is proved."""
        options = {"presolve": "on", "mip_pscost_minreliable": 0, "mip_heuristic_run_rens": False}
        goal = {"mip_max_nodes": nodes, "objective_target": -(target + query.constant)}
        return self._branched(query, integer, _PLAIN | options | goal).x

    def conflict(self, query: Query, integer: Bools | None) -> Ints:
        """Rows that seem to have no solution: an irreducible set if time allows and `integer` is None."""
        strategies = highspy.IisStrategy.kIisStrategyFromLp, highspy.IisStrategy.kIisStrategyIrreducible
        options = {"iis_strategy": sum(map(int, strategies)), "iis_time_limit": query.seconds_left}
        with self._posed(replace(query, exclusions=()), integer, options) as highs:
            return np.array(sorted(_wait(highs, highs.getIis)[1].row_index_), dtype=np.intp)

    def _branched(self, query: Query, integer: Bools, options: Mapping[str, object]) -> Answer:
        with self._posed(query, integer, options) as highs:
            if query.start is not None:
                highs.setSolution(len(integer), np.arange(len(integer), dtype=np.int32), query.start)
            _wait(highs, highs.run)
            return _answer(highs, query, branched=True)

    @contextmanager
    def _posed(
        self, query: Query, integer: Bools | None, options: Mapping[str, object]
    ) -> Iterator[highspy.Highs]:
        """HiGHS has no indicator constraints, so an exclusion that is not one linear row is left out."""
        problem = self._problem
        for exclusion in query.exclusions:
            if not exclusion.inside(query).any():
                away = np.where(exclusion.values == query.lower[exclusion.columns], 1.0, -1.0)
                problem = problem.with_row(
                    exclusion.columns, away, 1 + float(away @ exclusion.values), math.inf
                )
        highs, matrix = highspy.Highs(), problem.matrix
        for name, value in {**_OPTIONS, **options, "time_limit": query.seconds_left}.items():
            highs.setOptionValue(name, value)
        status = highs.passModel(
            *(matrix.shape[1], matrix.shape[0], matrix.nnz),
            *(int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize)),
            *(-query.constant, -query.gain),
            *(query.lower, query.upper, problem.row_lower, problem.row_upper),
            *(matrix.indptr, matrix.indices, matrix.data),
            np.zeros(len(query.gain), np.int32) if integer is None else integer.astype(np.int32),
        )
        if status != highspy.HighsStatus.kOk:
            raise SolverError("HiGHS cannot take the model as it is: it may be badly scaled")
        yield highs
        highs.clear()  # the object is in a reference cycle, and would hold its memory for long


def _wait(highs: highspy.Highs, work: Callable[[], _Result]) -> _Result:
    highs.HandleUserInterrupt = True
    return interruptibly(work, highs.cancelSolve)


def _answer(highs: highspy.Highs, query: Query, *, branched: bool) -> Answer:
    status, info = highs.getModelStatus(), highs.getInfo()
    if status in _NO_OPTIMUM:
        return INFEASIBLE
    if status != _Status.kOptimal and status not in _STOPPED:
        raise SolverError(
            f"HiGHS ended with {highs.modelStatusToString(status)!r}: the model may be badly scaled"
        )
    found = status == _Status.kOptimal or info.primal_solution_status == highspy.kSolutionStatusFeasible
    x = np.array(highs.getSolution().col_value) if found else None
    closed = not branched or not query.gap or info.mip_dual_bound >= info.objective_function_value
    if status == _Status.kOptimal and closed:
        return Answer(x)
    known = branched and info.valid and math.isfinite(info.mip_dual_bound)
    return Answer(x, -info.mip_dual_bound - query.constant if known else math.inf)
