"""CP-SAT, for bounded integer variables. It works in whole numbers, exactly."""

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
_BITS = 40  # of the largest gain. With more, the search crawls through ties that differ by rounding error.
_FEWEST_BITS = 24  # with fewer, an optimum of the rounded gains is not called optimal
_PARAMETERS = """
    num_workers: 1                 # ties break the same way every time
    absolute_gap_limit: 0
    cp_model_presolve: false       # it proves wrong optima when coefficients are large
    catch_sigint_signal: false     # else Ctrl-C kills the process, even after the solve
    lp_dual_tolerance: 1e-13       # the relaxation must tell apart whatever the gains do
    linearization_level: 2 add_lp_constraints_lazily: false
    symmetry_level: 0 cp_model_probing_level: 0 add_cg_cuts: false
"""


def row_factors(problem: Problem) -> Floats | None:
    """For each row, a factor that makes it whole, or so large that rounding hardly changes it.

    None if the problem does not suit CP-SAT.
    """
    if not problem.logic and not (problem.integer.all() and problem.reach.max() <= 2**16):
        return None
    sizes, rows = np.abs(problem.matrix.data), problem.entry_rows
    totals = problem.row_sums(sizes * (problem.reach[problem.matrix.indices] + 1))
    factors = np.ldexp(1.0, 44 - np.frexp(totals)[1])
    whole = np.zeros(len(factors), dtype=bool)
    for decimals in range(6, -1, -1):
        scaled = sizes * 10**decimals
        fractions = problem.row_sums(np.abs(scaled - np.rint(scaled)) > 1e-15 * scaled)
        fits = (fractions == 0) & (totals * 10**decimals < 2**53)
        factors[fits], whole[fits] = 10**decimals, True
    return factors if (whole[rows] | (sizes * factors[rows] > 2**16)).all() else None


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
        scaled = matrix.data * factors[problem.entry_rows]
        coefficients = np.rint(scaled).astype(np.int64)
        # Widened, so that rounding loses no solution. The search rejects any that it gains.
        margin = factors * problem.allowance(problem.reach)
        margin += problem.row_sums(np.abs(scaled - coefficients) * problem.reach[matrix.indices])
        lower = -_floor(margin - problem.row_lower * factors)
        upper = _floor(margin + problem.row_upper * factors)
        for (start, end), low, high in zip(pairwise(matrix.indptr), lower, upper, strict=True):
            domain = [low, high] if low <= high else []
            _add_row(self._model, matrix.indices[start:end], coefficients[start:end], domain)

    def solve(self, query: Query, *, quick: bool = False) -> Answer:
        """With `quick`, stop after a small, fixed amount of work."""
        model = self._restricted(query)
        reach = self._problem.reach
        bits = min(_BITS, 61 - math.frexp(np.abs(query.gain) @ reach)[1])  # sums must fit in 64 bits
        scaled = np.ldexp(query.gain, bits)
        whole = np.rint(scaled).astype(np.int64)
        divisor = max(int(np.gcd.reduce(whole)), 1)
        used = np.flatnonzero(whole)
        if len(used):
            model.objective.vars.extend(used.tolist())
            model.objective.coeffs.extend((-whole[used] // divisor).tolist())
        response = _run(model, query.seconds_left, 0.2 if quick else math.inf)
        if response.status == sat.INFEASIBLE:
            return INFEASIBLE
        if response.status == sat.UNKNOWN:  # its bound means nothing
            return UNKNOWN
        x = np.fromiter(response.solution, dtype=float, count=len(whole))
        error = np.abs(scaled - whole) @ reach
        if response.status == sat.OPTIMAL and (bits >= _FEWEST_BITS or not error):
            return Answer(x)
        return Answer(x, math.ldexp(error - response.inner_objective_lower_bound * divisor, -bits))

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
    return np.floor(np.clip(limits, -(2.0**60), 2.0**60)).astype(np.int64)


def _add_row(model: Any, columns: Any, coefficients: Any, domain: list[int]) -> Any:
    constraint = model.constraints.add()
    constraint.linear.vars.extend(np.asarray(columns).tolist())
    constraint.linear.coeffs.extend(np.asarray(coefficients).tolist())
    constraint.linear.domain.extend(domain)
    return constraint


def _run(model: Any, seconds: float, work: float) -> Any:
    parameters = sat.SatParameters()
    parameters.parse_text_format(_PARAMETERS)
    parameters.max_time_in_seconds, parameters.max_deterministic_time = seconds, work
    solver = sat.SolveWrapper()
    solver.set_parameters(parameters)
    response = interruptibly(lambda: solver.solve(model), solver.stop_search)
    if response.status == sat.MODEL_INVALID:
        raise SolverError(f"CP-SAT refused the model: {response.solution_info}")
    return response
