"""SCIP, for whatever does not suit CP-SAT, and GLOP once no integer variable is free.

They are called through MPSolver: under MathOpt, a SCIP solve that can be interrupted prints errors.
"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from ortools.linear_solver import linear_solver_pb2 as proto
from ortools.linear_solver import pywraplp

from .._arrays import Bools, Floats
from .._errors import SolverError, Unbounded
from ._interrupt import interruptibly
from ._problem import INFEASIBLE, UNKNOWN, Answer, Exclusion, Problem, Query

_NO_OPTIMUM = proto.MPSOLVER_INFEASIBLE, proto.MPSOLVER_UNBOUNDED  # each may stand for the other
_SCIP = "misc/catchctrlc = FALSE"
_GLOP = "use_preprocessing: false primal_feasibility_tolerance: 1e-10 dual_feasibility_tolerance: 1e-11"


class Scip:
    def __init__(self, problem: Problem) -> None:
        self._integer = problem.integer
        matrix = problem.matrix
        # The solvers' tolerances are absolute, so they would not notice a row of tiny numbers.
        typical = problem.row_sums(np.log2(np.abs(matrix.data))) / np.maximum(np.diff(matrix.indptr), 1)
        factors = 2.0 ** np.maximum(-np.rint(typical), 0)
        self._model = proto.MPModelProto(maximize=True)
        for row, (start, end) in enumerate(pairwise(matrix.indptr)):
            self._model.constraint.add(
                var_index=matrix.indices[start:end].tolist(),
                coefficient=(matrix.data[start:end] * factors[row]).tolist(),
                lower_bound=problem.row_lower[row] * factors[row],
                upper_bound=problem.row_upper[row] * factors[row],
            )

    def solve(self, query: Query, *, quick: bool = False) -> Answer:
        """With `quick`, solve the linear relaxation, and give up early if the bounds alone give a bound."""
        integer = self._integer & (query.lower < query.upper) & (not quick)
        bounded = math.isfinite(query.gain @ query.ideal)
        scale = _scale(query.gain)
        scaled = replace(query, gain=query.gain * scale)
        if not bounded or not integer.any():  # SCIP would climb a long way before it saw no end
            effort = " max_deterministic_time: 1" if quick and bounded else ""
            model = self._posed(replace(scaled, exclusions=()), np.zeros_like(integer))
            response = _run("GLOP", _GLOP + effort, model, query.seconds_left)
        if integer.any() and (bounded or response.status not in _NO_OPTIMUM):
            response = _run("SCIP", _SCIP, self._posed(scaled, integer), query.seconds_left)

        x = np.array(response.variable_value[: len(integer)])
        match response.status:
            case proto.MPSOLVER_OPTIMAL:
                return Answer(x)
            case proto.MPSOLVER_FEASIBLE:
                known = integer.any() and abs(response.best_objective_bound) < 1e20
                return Answer(x, response.best_objective_bound / scale if known else math.inf)
            case status if status in _NO_OPTIMUM:
                if bounded:
                    return INFEASIBLE
                any_point = self.solve(replace(query, gain=0 * query.gain), quick=quick)
                if any_point.x is None:
                    return any_point
                raise Unbounded("the objective is unbounded under these weights: a variable lacks a bound")
        if response.status == proto.MPSOLVER_NOT_SOLVED or query.seconds_left == 0 or (quick and bounded):
            return UNKNOWN
        raise SolverError("the solver ran into numerical trouble: the model may be badly scaled")

    def _posed(self, query: Query, integer: Bools) -> Any:
        model = proto.MPModelProto()
        model.CopyFrom(self._model)
        fields = (each.tolist() for each in (query.lower, query.upper, integer, query.gain))
        for low, high, whole, gain in zip(*fields, strict=True):
            model.variable.add(
                lower_bound=low, upper_bound=high, is_integer=whole, objective_coefficient=gain
            )
        for exclusion in query.exclusions:
            _exclude(model, exclusion, query)
        return model


def _scale(gain: Floats) -> float:
    """Lift gains of at most 1 well clear of the tolerances, and further if a few dwarf the rest."""
    typical = np.median(np.abs(gain[gain != 0])) if gain.any() else 1.0
    return 2.0 ** min(max(20, 10 - math.frexp(typical)[1]), 36)


def _exclude(model: Any, exclusion: Exclusion, query: Query) -> None:
    """One row: the distances from the excluded values add up to at least 1.

    A variable at a bound can move only one way, so its distance is linear. Any other gets a switch for each
    way, as an indicator constraint: with a big M, the excluded point could slip through the tolerances.
    """
    terms, least = {}, 1.0
    for column, value in zip(exclusion.columns.tolist(), exclusion.values.tolist(), strict=True):
        if value in (query.lower[column], query.upper[column]):
            terms[column] = 1.0 if value == query.lower[column] else -1.0
            least += terms[column] * value
            continue
        for low, high in (-math.inf, value - 1), (value + 1, math.inf):
            switch = len(model.variable)
            model.variable.add(lower_bound=0, upper_bound=1, is_integer=True)
            terms[switch] = 1.0
            moved = {"var_index": [column], "coefficient": [1], "lower_bound": low, "upper_bound": high}
            indicator = {"var_index": switch, "var_value": 1, "constraint": moved}
            model.general_constraint.add(indicator_constraint=indicator)
    model.constraint.add(var_index=terms.keys(), coefficient=terms.values(), lower_bound=least)


def _run(name: str, settings: str, model: Any, seconds: float) -> Any:
    solver = pywraplp.Solver.CreateSolver(name)
    if refusal := solver.LoadModelFromProto(model):
        raise SolverError(f"{name} refused the model: {refusal}")
    solver.SetSolverSpecificParametersAsString(settings)
    if seconds < 1e9:
        solver.SetTimeLimit(math.floor(1000 * seconds) + 1)
    parameters = pywraplp.MPSolverParameters()
    parameters.SetDoubleParam(parameters.RELATIVE_MIP_GAP, 0)
    interruptibly(lambda: solver.Solve(parameters), solver.InterruptSolve)
    response = proto.MPSolutionResponse()
    solver.FillSolutionResponseProto(response)
    return response
