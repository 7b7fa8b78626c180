"""CP-SAT, for bounded integer variables. It works in whole numbers, exactly."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from ortools.sat.python import cp_model_helper as sat

from ..._arrays import Floats
from ..._errors import SolverError
from .._problem import INFEASIBLE, UNKNOWN, Answer, Exclusion, Problem, Query
from ._interrupt import interruptibly

_LOWEST, _HIGHEST = -(2**63), 2**63 - 1
_BITS = 40  # of the largest gain. With more, the search crawls through ties that differ by rounding error.
_FEWEST_BITS = 24  # with fewer, an optimum of the rounded gains is not called optimal
_PARAMETERS = """
    absolute_gap_limit: 0
    cp_model_presolve: false       # it proves wrong optima when coefficients are large
    catch_sigint_signal: false     # else Ctrl-C kills the process, even after the solve
    lp_dual_tolerance: 1e-13       # the relaxation must tell apart whatever the gains do
    linearization_level: 2 add_lp_constraints_lazily: false
    symmetry_level: 0 cp_model_probing_level: 0 add_cg_cuts: false
"""


def row_factors(problem: Problem, widest: float) -> Floats | None:
    """For each row, a factor that makes it whole, or so large that rounding hardly changes it.

    None if the problem does not suit CP-SAT, or has a variable beyond `widest`.
    """
    if not problem.logic and not (problem.integer.all() and problem.reach.max(initial=0) <= widest):
        return None
    sizes, rows = np.abs(problem.matrix.data), problem.entry_rows
    totals = problem.row_sums(sizes * (problem.reach[problem.matrix.indices] + 1))
    factors: Floats = np.ldexp(1.0, 44 - np.frexp(totals)[1])
    whole = np.zeros(len(factors), dtype=bool)
    for decimals in range(7):
        scaled = sizes * 10**decimals
        fractions = problem.row_sums(np.abs(scaled - np.rint(scaled)) > 1e-15 * scaled)
        fits = (fractions == 0) & (totals * 10**decimals < 2**53)
        fits &= ~whole
        factors[fits], whole[fits] = 10**decimals, True
        if whole.all():
            return factors
    return factors if (whole[rows] | (sizes * factors[rows] > 2**16)).all() else None


class CpSat:
    def __init__(self, problem: Problem, factors: Floats, threads: int = 1) -> None:
        self._problem, self._threads = problem, threads
        self._model = sat.CpModelProto()
        if problem.logic is None:
            add = self._model.variables.add
            for domain in _floor(np.column_stack([problem.lower, problem.upper])).tolist():
                add().domain.extend(domain)
            self._lower, self._upper = problem.lower, problem.upper
        elif self._model.parse_text_format(problem.logic):
            domains = [list(variable.domain) for variable in self._model.variables]
            self._lower, self._upper = (np.array([each[end] for each in domains], float) for end in (0, -1))
        else:
            raise SolverError("this version of OR-Tools cannot read the stored CP-SAT model")
        self.first_row = len(self._model.constraints)
        """Where the problem's rows start among the model's constraints."""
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
        """Answer a query. With `quick`, stop after a small, fixed amount of work."""
        model = self.model_within(query)
        reach = np.maximum(np.abs(self._lower), np.abs(self._upper))
        bits = min(_BITS, 61 - math.frexp(np.abs(query.gain) @ reach)[1])  # sums must fit in 64 bits
        scaled = np.ldexp(query.gain, bits)
        whole = np.rint(scaled).astype(np.int64)
        divisor = max(int(np.gcd.reduce(whole)), 1)
        used = np.flatnonzero(whole)
        if len(used):
            model.objective.vars.extend(used.tolist())
            model.objective.coeffs.extend((-whole[used] // divisor).tolist())
            if query.gap:
                model.objective.offset = -math.ldexp(query.constant, bits) / divisor
        if query.start is not None:
            model.solution_hint.vars.extend(range(len(whole)))
            model.solution_hint.values.extend(_floor(query.start + 0.5).tolist())
        if quick:
            response = run(model, query.seconds_left, work=0.2)
        else:
            response = run(model, query.seconds_left, gap=query.gap, threads=self._threads)
        if response.status == sat.INFEASIBLE:
            return INFEASIBLE
        if response.status == sat.UNKNOWN:  # its bound means nothing
            return UNKNOWN
        x = np.fromiter(response.solution, dtype=float, count=len(whole))
        error = np.abs(scaled - whole) @ reach
        ceiling = -response.inner_objective_lower_bound * divisor
        # It also says "optimal" of whatever is within the gap.
        closed = response.status == sat.OPTIMAL and (not query.gap or ceiling <= whole @ x.astype(np.int64))
        if closed and (bits >= _FEWEST_BITS or not error):
            return Answer(x)
        return Answer(x, math.ldexp(ceiling + error, -bits))

    def model_within(self, query: Query) -> sat.CpModelProto:
        """A copy of the model, with the query's bounds and exclusions as its last constraints."""
        model = sat.CpModelProto()
        model.copy_from(self._model)
        narrowed = (query.lower > self._lower) | (query.upper < self._upper)
        for column in np.flatnonzero(narrowed):
            _add_row(model, [column], [1], [int(query.lower[column]), int(query.upper[column])])
        for exclusion in query.exclusions:
            self._exclude(model, exclusion)
        return model

    def _exclude(self, model: sat.CpModelProto, exclusion: Exclusion) -> None:
        """One clause, with a literal for each variable that says that it differs."""
        literals = []
        for column, value in zip(exclusion.columns.tolist(), exclusion.values.tolist(), strict=True):
            if self._lower[column] >= 0 and self._upper[column] <= 1:
                literals.append(~column if value else column)
            else:
                literals.append(len(model.variables))
                model.variables.add().domain.extend([0, 1])
                differs = _add_row(model, [column], [1], [_LOWEST, int(value) - 1, int(value) + 1, _HIGHEST])
                differs.enforcement_literal.append(literals[-1])
        model.constraints.add().bool_or.literals.extend(literals)


def _floor(limits: Floats) -> NDArray[np.int64]:
    return np.floor(np.clip(limits, -(2.0**60), 2.0**60)).astype(np.int64)


def _add_row(
    model: sat.CpModelProto, columns: ArrayLike, coefficients: ArrayLike, domain: list[int]
) -> sat.ConstraintProto:
    constraint = model.constraints.add()
    constraint.linear.vars.extend(np.asarray(columns).tolist())
    constraint.linear.coeffs.extend(np.asarray(coefficients).tolist())
    constraint.linear.domain.extend(domain)
    return constraint


def run(
    model: sat.CpModelProto, seconds: float, *, work: float = math.inf, gap: float = 0.0, threads: int = 1
) -> sat.CpSolverResponse:
    parameters = sat.SatParameters()
    parameters.parse_text_format(_PARAMETERS)
    parameters.max_time_in_seconds, parameters.max_deterministic_time = seconds, work
    parameters.relative_gap_limit, parameters.num_workers = gap, threads
    solver = sat.SolveWrapper()
    solver.set_parameters(parameters)
    response = interruptibly(lambda: solver.solve(model), solver.stop_search)
    if response.status == sat.MODEL_INVALID:
        raise SolverError(f"CP-SAT refused the model: {response.solution_info}")
    return response
