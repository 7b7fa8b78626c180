"""Why a problem has no solution: a small set of constraints that cannot all hold."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from ortools.sat.python import cp_model_helper as sat

from .._checks import listing
from .._errors import Infeasible, SolverError
from .._labels import Labels
from .._restrictions import too_many_changes
from ._imposed import Imposed
from ._problem import Problem, Query, is_empty
from ._search import CheckedSearch
from ._settings import Settings
from ._solvers._cpsat import CpSat, run
from ._solvers._highs import Highs

_SHOWN = 12


class InfeasibleModel(Infeasible):
    """An error that looks for its cause when its message is first read, as many are caught unread."""

    def __init__(self, summary: str, explain: Callable[[], str]) -> None:
        super().__init__(summary)
        self._explain: Callable[[], str] | None = explain

    def __str__(self) -> str:
        if (explain := self._explain) is not None:
            self.args, self._explain = (explain(),), None
        return super().__str__()

    def __reduce__(self) -> tuple[type[Infeasible], tuple[str]]:
        return Infeasible, (str(self),)


def infeasible(
    problem: Problem, query: Query, variables: Labels, imposed: Imposed, seconds: float = 3.0
) -> Infeasible:
    """The error for a query that has no solution. The search for the cause may take `seconds`."""
    narrowed = (query.lower > problem.lower).any() or (query.upper < problem.upper).any()
    given = [*imposed.conditions, *["the given variables fixed"] * bool(narrowed)]
    summary = "no solution meets the constraints" + (f" with {' and '.join(given)}" if given else "")

    def explain() -> str:
        hurried = Query(0 * query.gain, query.lower, query.upper, deadline=time.monotonic() + seconds)
        with suppress(SolverError):
            row = imposed.changes_row
            if row is not None and (needed := _changes(problem, hurried, row)):
                return str(too_many_changes(int(problem.row_upper[row]), needed))
            return f"{summary}; {_conflict(problem, hurried, variables, seconds)}"
        return summary

    return InfeasibleModel(summary, explain)


def _changes(problem: Problem, query: Query, row: int) -> int:
    """How many changes are proved to be needed, or 0 if no number is known to be enough."""
    gain = query.gain.copy()
    gain[problem.columns_of(row)] = -1
    unlimited = problem.with_only(np.delete(np.arange(len(problem.row_lower)), row))
    answer = CheckedSearch(unlimited, Settings()).solve(replace(query, gain=gain))
    if answer.x is None:
        return 0
    fewest = -max(answer.bound, float(gain @ answer.x))
    return max(math.ceil(max(fewest, 0) - 1e-6), int(problem.row_upper[row]) + 1)


def _conflict(problem: Problem, query: Query, variables: Labels, seconds: float) -> str:
    if len(bad := np.flatnonzero(is_empty(query.lower, query.upper)[: len(variables)])):
        return f"no value lies within the bounds of {listing(variables.take(bad), len(bad))}"
    if problem.logic and (solver := CheckedSearch(problem, Settings()).solvers.cpsat) is not None:
        names = _in_logic(solver, problem, query, variables)
    else:
        names = [_row_name(problem, row, variables) for row in _in_rows(problem, query)]
    if not (names := list(dict.fromkeys(names))):
        return f"no small set of conflicting constraints was found in {seconds:g} s"
    shown = ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else "")
    which = "this one cannot hold" if len(names) == 1 else "these cannot all hold"
    return f"within the variables' bounds, {which}: {shown}"


def _in_rows(problem: Problem, query: Query) -> list[int]:
    """HiGHS proposes a set, from the linear relaxation if it can. Our own search confirms it."""
    if len(bad := np.flatnonzero(is_empty(problem.row_lower, problem.row_upper))):
        return [int(bad[0])]

    def confirmed(rows: list[int]) -> list[int] | None:
        answer = CheckedSearch(problem.with_only(np.array(rows, dtype=np.intp)), Settings()).solve(query)
        return rows if answer.x is None and answer.proved else None

    search = CheckedSearch(problem, Settings())
    scaling, in_relaxation = search.solvers.scaling, search.ceiling(query) == -math.inf
    hurried = replace(query, deadline=query.deadline - query.seconds_left / 2)
    rows = Highs(scaling.problem).conflict(scaling.query(hurried), None if in_relaxation else problem.integer)
    if not len(rows) or confirmed(rows.tolist()) is None:
        rows = np.arange(len(problem.row_lower))
    fewer = _pruned(rows.tolist(), confirmed, query)
    return fewer if query.seconds_left or len(fewer) < max(len(problem.row_lower), _SHOWN) else []


def _in_logic(solver: CpSat, problem: Problem, query: Query, variables: Labels) -> list[str]:
    """Each constraint holds under an assumption of its own, and CP-SAT says which ones it needed."""
    model, places = solver.model_within(query), {}
    given = list(model.assumptions)
    for place in range(solver.first_row + len(problem.row_lower)):
        if not model.constraints[place].has_interval():  # on an interval, the literal would mean "present"
            places[len(model.variables)] = place
            model.constraints[place].enforcement_literal.append(len(model.variables))
            model.variables.add().domain.extend([0, 1])

    def confirmed(literals: list[int]) -> list[int] | None:
        model.assumptions.clear()
        model.assumptions.extend(given + literals)
        response = run(model, query.seconds_left)
        if response.status != sat.INFEASIBLE:
            return None
        needed = set(response.sufficient_assumptions_for_infeasibility)
        return [literal for literal in literals if literal in needed]

    def name(place: int) -> str:
        if place >= solver.first_row:
            return _row_name(problem, place - solver.first_row, variables)
        return repr(own) if (own := model.constraints[place].name) else f"constraint {place}"

    return [name(places[literal]) for literal in _pruned(confirmed(list(places)) or [], confirmed, query)]


def _pruned(
    members: list[int], confirmed: Callable[[list[int]], list[int] | None], query: Query
) -> list[int]:
    """Drop what the conflict does not need, in ever smaller blocks, while time remains."""
    block = len(members)
    while block > 1:
        block, start = math.ceil(block / 2), 0
        while start < len(members) and query.seconds_left:
            if (fewer := confirmed(members[:start] + members[start + block :])) is None:
                start += block
            else:
                members = fewer
    return members


def _row_name(problem: Problem, row: int, variables: Labels) -> str:
    if row in problem.row_names:
        return repr(problem.row_names[row])
    columns = problem.columns_of(row)
    columns = columns[columns < len(variables)]
    shown = listing(variables.take(columns[:2]), len(columns), most=2)
    return f"row {row} (on {shown})" if len(columns) else f"row {row}"
