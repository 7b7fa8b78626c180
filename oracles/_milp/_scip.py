"""SCIP through MathOpt, for whatever does not suit CP-SAT, and GLOP for linear programs."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from ortools.math_opt import callback_pb2, model_parameters_pb2, model_pb2, parameters_pb2, result_pb2
from ortools.math_opt.core.python import solver as mathopt
from ortools.util.python.solve_interrupter import SolveInterrupter

from .._errors import SolverError, Unbounded
from ._interrupt import interruptibly
from ._problem import INFEASIBLE, UNKNOWN, Answer, Exclusion, Problem, Query


class Scip:
    def __init__(self, problem: Problem) -> None:
        self._integer = problem.integer
        # The solvers' tolerances are absolute, so they would not notice a row of tiny numbers.
        rows, data = problem.entry_rows, problem.matrix.data
        count = problem.matrix.shape[0]
        typical = np.bincount(rows, np.log2(np.abs(data)), count) / np.maximum(
            np.bincount(rows, None, count), 1
        )
        factors = 2.0 ** np.maximum(-np.rint(typical), 0)
        self._model = model_pb2.ModelProto(
            linear_constraints={
                "ids": range(count),
                "lower_bounds": (problem.row_lower * factors).tolist(),
                "upper_bounds": (problem.row_upper * factors).tolist(),
            },
            linear_constraint_matrix={
                "row_ids": rows.tolist(),
                "column_ids": problem.matrix.indices.tolist(),
                "coefficients": (data * factors[rows]).tolist(),
            },
        )

    def solve(self, query: Query, *, relaxed: bool = False) -> Answer:
        """With `relaxed`, integer variables may take fractions."""
        integer = self._integer & (query.lower < query.upper) & (not relaxed)
        scale = 2.0 ** (20 - math.frexp(np.abs(query.gain).max())[1]) if integer.any() else 1.0
        model = model_pb2.ModelProto()
        model.CopyFrom(self._model)
        _add_variables(model, query.lower.tolist(), query.upper.tolist(), integer.tolist())
        model.objective.maximize = True
        model.objective.linear_coefficients.ids.extend(range(len(integer)))
        model.objective.linear_coefficients.values.extend((query.gain * scale).tolist())
        for exclusion in query.exclusions:
            _exclude(model, exclusion, query)
        result = _run(model, query.seconds_left, linear=not integer.any())

        reason = result_pb2.TerminationReasonProto.Name(result.termination.reason)
        match reason.removeprefix("TERMINATION_REASON_"):
            case "OPTIMAL":
                return Answer(_point(result, len(integer)))
            case "FEASIBLE":
                return Answer(
                    _point(result, len(integer)), result.termination.objective_bounds.dual_bound / scale
                )
            case "NO_SOLUTION_FOUND":
                return UNKNOWN
            case "INFEASIBLE":
                return INFEASIBLE
            case "UNBOUNDED" | "INFEASIBLE_OR_UNBOUNDED":
                if not query.gain.any():
                    return INFEASIBLE
                any_point = self.solve(replace(query, gain=0 * query.gain), relaxed=relaxed)
                if any_point.x is None:
                    return any_point
                raise Unbounded("the objective is unbounded under these weights: a variable lacks a bound")
            case failure:
                raise SolverError(f"the solver stopped with {failure}: {result.termination.detail}")


def _point(result: Any, n: int) -> Any:
    return np.array(result.solutions[0].primal_solution.variable_values.values[:n])


def _add_variables(model: Any, lower: list[float], upper: list[float], integer: list[bool]) -> range:
    variables = model.variables
    added = range(len(variables.ids), len(variables.ids) + len(lower))
    variables.ids.extend(added)
    variables.lower_bounds.extend(lower)
    variables.upper_bounds.extend(upper)
    variables.integers.extend(integer)
    return added


def _exclude(model: Any, exclusion: Exclusion, query: Query) -> None:
    """One row: the distances from the excluded values add up to at least 1.

    A variable at a bound can move only one way, so its distance is linear. Any other gets a switch for each
    way, as an indicator constraint: with a big M, the excluded point could slip through the tolerances.
    """
    terms, least = {}, 1.0
    for column, value in zip(exclusion.columns.tolist(), exclusion.values.tolist(), strict=True):
        if not query.lower[column] <= value <= query.upper[column]:
            return
        if value in (query.lower[column], query.upper[column]) and abs(value) <= 1:
            terms[column] = 1.0 if value == query.lower[column] else -1.0
            least += terms[column] * value
            continue
        for low, high in (-math.inf, value - 1), (value + 1, math.inf):
            (switch,) = _add_variables(model, [0], [1], [True])
            terms[switch] = 1.0
            indicator = model.indicator_constraints[switch]
            indicator.indicator_id, indicator.lower_bound, indicator.upper_bound = switch, low, high
            indicator.expression.ids.append(column)
            indicator.expression.values.append(1)
    row = len(model.linear_constraints.ids)
    model.linear_constraints.ids.append(row)
    model.linear_constraints.lower_bounds.append(least)
    model.linear_constraints.upper_bounds.append(math.inf)
    model.linear_constraint_matrix.row_ids.extend([row] * len(terms))
    model.linear_constraint_matrix.column_ids.extend(sorted(terms))
    model.linear_constraint_matrix.coefficients.extend(terms[column] for column in sorted(terms))


def _run(model: Any, seconds: float, *, linear: bool) -> Any:
    parameters = parameters_pb2.SolveParametersProto()
    if seconds < 1e9:
        parameters.time_limit.FromNanoseconds(int(seconds * 1e9))
    if linear:
        kind = parameters_pb2.SOLVER_TYPE_GLOP
    else:
        kind = parameters_pb2.SOLVER_TYPE_GSCIP
        parameters.relative_gap_tolerance = parameters.absolute_gap_tolerance = 0
        parameters.gscip.bool_params["misc/catchctrlc"] = False
    stop = SolveInterrupter()

    def solve() -> Any:
        try:
            return mathopt.solve(
                model,
                kind,
                parameters_pb2.SolverInitializerProto(),
                parameters,
                model_parameters_pb2.ModelSolveParametersProto(),
                None,
                callback_pb2.CallbackRegistrationProto(),
                None,
                stop.pybind_interrupter,
            )
        except Exception as error:  # its status class is not importable from a public module
            raise SolverError(f"the solver failed: {error}") from None

    return interruptibly(solve, stop.interrupt)
