"""SCIP, and GLOP for linear programs.

They are called through MPSolver: under MathOpt, a SCIP solve that can be interrupted prints errors.
"""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from ortools.linear_solver import linear_solver_pb2 as proto
from ortools.linear_solver import pywraplp

from ..._arrays import Bools
from ..._errors import SolverError
from .._problem import INFEASIBLE, UNKNOWN, Answer, Exclusion, Problem, Query
from ._interrupt import interruptibly

_NO_OPTIMUM = proto.MPSOLVER_INFEASIBLE, proto.MPSOLVER_UNBOUNDED  # each may stand for the other
_SCIP = "misc/catchctrlc = FALSE"
_GLOP = "use_preprocessing: false dual_feasibility_tolerance: 1e-11"


class Scip:
    def __init__(self, problem: Problem) -> None:
        matrix = problem.matrix
        self._model = proto.MPModelProto(maximize=True)
        for row, (start, end) in enumerate(pairwise(matrix.indptr)):
            self._model.constraint.add(
                var_index=matrix.indices[start:end].tolist(),
                coefficient=matrix.data[start:end].tolist(),
                lower_bound=problem.row_lower[row],
                upper_bound=problem.row_upper[row],
            )

    def relax(self, query: Query, tolerance: float, *, quick: bool = False) -> Answer:
        settings = f"{_GLOP} primal_feasibility_tolerance: {tolerance}" + " max_deterministic_time: 1" * quick
        response = _run("GLOP", settings, self._posed(query, np.zeros(len(query.gain), bool)), query)
        if response.status == proto.MPSOLVER_OPTIMAL:
            return Answer(np.array(response.variable_value))
        if response.status == proto.MPSOLVER_FEASIBLE:
            return Answer(np.array(response.variable_value), math.inf)
        return _without_point(response, stopped=quick or not query.seconds_left)

    def branch(self, query: Query, integer: Bools) -> Answer:
        model = self._posed(query, integer)
        for exclusion in query.exclusions:
            _exclude(model, exclusion, query)
        if query.gap:
            model.objective_offset = query.constant
        response = _run("SCIP", _SCIP, model, query)
        if response.status not in (proto.MPSOLVER_OPTIMAL, proto.MPSOLVER_FEASIBLE):
            return _without_point(response, stopped=not query.seconds_left)
        x, bound = np.array(response.variable_value[: len(integer)]), response.best_objective_bound
        # It also says "optimal" of whatever is within the gap.
        if response.status == proto.MPSOLVER_OPTIMAL and (not query.gap or bound <= response.objective_value):
            return Answer(x)
        return Answer(x, bound - model.objective_offset if abs(bound) < 1e20 else math.inf)

    def _posed(self, query: Query, integer: Bools) -> proto.MPModelProto:
        model = proto.MPModelProto()
        model.CopyFrom(self._model)
        fields = (each.tolist() for each in (query.lower, query.upper, integer, query.gain))
        for low, high, whole, gain in zip(*fields, strict=True):
            model.variable.add(
                lower_bound=low, upper_bound=high, is_integer=whole, objective_coefficient=gain
            )
        return model


def _without_point(response: proto.MPSolutionResponse, *, stopped: bool) -> Answer:
    if response.status in _NO_OPTIMUM:
        return INFEASIBLE
    if stopped or response.status == proto.MPSOLVER_NOT_SOLVED:
        return UNKNOWN
    raise SolverError("the solver ran into numerical trouble: the model may be badly scaled")


def _exclude(model: proto.MPModelProto, exclusion: Exclusion, query: Query) -> None:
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


def _run(name: str, settings: str, model: proto.MPModelProto, query: Query) -> proto.MPSolutionResponse:
    solver = pywraplp.Solver.CreateSolver(name)
    if refusal := solver.LoadModelFromProto(model):
        raise SolverError(f"{name} refused the model: {refusal}")
    solver.SetSolverSpecificParametersAsString(settings)
    if query.seconds_left < 1e9:
        solver.SetTimeLimit(math.floor(1000 * query.seconds_left) + 1)
    parameters = pywraplp.MPSolverParameters()
    parameters.SetDoubleParam(parameters.RELATIVE_MIP_GAP, query.gap)
    interruptibly(lambda: solver.Solve(parameters), solver.InterruptSolve)
    response = proto.MPSolutionResponse()
    solver.FillSolutionResponseProto(response)
    return response
