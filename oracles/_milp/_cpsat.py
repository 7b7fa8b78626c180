"""CP-SAT, for bounded integer variables under rows that scale to whole numbers. Its arithmetic is exact."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as sat

from .._arrays import Floats
from .._errors import SolverError
from ._interrupt import interruptibly
from ._problem import INFEASIBLE, UNKNOWN, Answer, Exclusion, Problem, Query

_LOWEST, _HIGHEST = -(2**63), 2**63 - 1
_PARAMETERS = """
    num_workers: 1 absolute_gap_limit: 0 linearization_level: 2 cp_model_presolve: false
    catch_sigint_signal: false
"""


def whole_number_factors(problem: Problem) -> Floats | None:
    """For each row, a power of ten that makes it whole. None if the problem does not suit CP-SAT."""
    reach = np.maximum(np.abs(problem.lower), np.abs(problem.upper))
    if problem.logic is None and not (problem.integer.all() and reach.max() <= 2**12):
        return None
    factors = np.ones(problem.matrix.shape[0])
    for _ in range(7):
        scaled = problem.matrix.data * factors[problem.entry_rows]
        fractional = problem.rows_with(np.abs(scaled - np.rint(scaled)) > 1e-15 * np.abs(scaled))
        if not fractional.any():
            return factors if (factors * (abs(problem.matrix) @ reach) < 2**53).all() else None
        factors[fractional] *= 10
    return None


class CpSat:
    def __init__(self, problem: Problem, factors: Floats) -> None:
        self._problem = problem
        self._model = sat.CpModelProto()
        if problem.logic is None:
            for low, high in zip(problem.lower.tolist(), problem.upper.tolist(), strict=True):
                self._model.variables.add().domain.extend([int(low), int(high)])
        elif not self._model.parse_text_format(problem.logic):
            raise SolverError("this version of OR-Tools cannot read the stored CP-SAT model")
        matrix = problem.matrix
        coefficients = np.rint(matrix.data * factors[problem.entry_rows]).astype(np.int64)
        lower, upper = -_floor(-problem.row_lower * factors), _floor(problem.row_upper * factors)
        for (start, end), low, high in zip(pairwise(matrix.indptr), lower, upper, strict=True):
            domain = [low, high] if low <= high else []
            _add_row(self._model, matrix.indices[start:end], coefficients[start:end], domain)

    def solve(self, query: Query) -> Answer:
        model = self._restricted(query)
        reach = np.maximum(np.abs(query.lower), np.abs(query.upper))
        total = np.abs(query.gain) @ reach
        scale = 2.0 ** (50 - math.frexp(total)[1])
        whole = np.rint(query.gain * scale).astype(np.int64)
        divisor = max(int(np.gcd.reduce(whole)), 1)
        used = np.flatnonzero(whole)
        if len(used):
            model.objective.vars.extend(used.tolist())
            model.objective.coeffs.extend((-whole[used] // divisor).tolist())
        response = _run(model, query.seconds_left)
        if response.status == sat.INFEASIBLE:
            return INFEASIBLE
        if response.status == sat.UNKNOWN:
            return UNKNOWN
        x = np.array(list(response.solution)[: len(whole)], dtype=float)
        if response.status == sat.OPTIMAL:
            return Answer(x)
        return Answer(x, (-response.inner_objective_lower_bound * divisor + reach.sum()) / scale)

    def _restricted(self, query: Query) -> Any:
        model = sat.CpModelProto()
        model.copy_from(self._model)
        narrowed = (query.lower > self._problem.lower) | (query.upper < self._problem.upper)
        for column in np.flatnonzero(narrowed):
            _add_row(model, [column], [1], [int(query.lower[column]), int(query.upper[column])])
        for exclusion in query.exclusions:
            self._exclude(model, exclusion)
        return model

    def _exclude(self, model: Any, exclusion: Exclusion) -> None:
        """One clause, with a literal for each variable that says that it differs."""
        literals = []
        for column, value in zip(exclusion.columns.tolist(), exclusion.values.tolist(), strict=True):
            if self._problem.lower[column] >= 0 and self._problem.upper[column] <= 1:
                literals.append(~column if value else column)
            else:
                literals.append(len(model.variables))
                model.variables.add().domain.extend([0, 1])
                differs = _add_row(model, [column], [1], [_LOWEST, int(value) - 1, int(value) + 1, _HIGHEST])
                differs.enforcement_literal.append(literals[-1])
        model.constraints.add().bool_or.literals.extend(literals)


def _floor(limits: Floats) -> Any:
    """Round down, except what is a whole number but for rounding error."""
    limits = np.clip(limits, -(2.0**60), 2.0**60)
    return np.floor(limits + np.minimum(1e-9 * np.abs(limits), 1e-6)).astype(np.int64)


def _add_row(model: Any, columns: Any, coefficients: Any, domain: list[int]) -> Any:
    constraint = model.constraints.add()
    constraint.linear.vars.extend(np.asarray(columns).tolist())
    constraint.linear.coeffs.extend(np.asarray(coefficients).tolist())
    constraint.linear.domain.extend(domain)
    return constraint


def _run(model: Any, seconds: float) -> Any:
    parameters = sat.SatParameters()
    parameters.parse_text_format(_PARAMETERS)
    parameters.max_time_in_seconds = seconds
    solver = sat.SolveWrapper()
    solver.set_parameters(parameters)
    response = interruptibly(lambda: solver.solve(model), solver.stop_search)
    if response.status == sat.MODEL_INVALID:
        raise SolverError(f"CP-SAT refused the model: {response.solution_info}")
    return response
