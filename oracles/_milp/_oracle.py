"""The MILP oracle."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Floats, Ints, frozen
from .._checks import as_flag
from .._errors import Infeasible, TimeLimit, Unbounded
from .._oracle import Oracle
from .._restrictions import Restrictions
from .._solution import Solution, altered, dot
from ._arguments import as_problem
from ._bounds import finite, in_order
from ._imposed import impose
from ._lookup import Lookup
from ._models import read as read_model
from ._objective import Objective
from ._problem import Problem, Query
from ._program import Program
from ._settings import Settings
from ._source import Source


class MILP(Oracle):
    """The solutions of a mixed-integer linear program, some of whose objective coefficients are unknown.

    `constraints`, `integrality` and `bounds` are as in `scipy.optimize.milp`, but variables are 0/1 by
    default. The outcomes are the coefficients of the `unknown` variables (indices, a mask or `names`; all by
    default), in the order given. The others keep their entry of `objective`, which has one per variable;
    with `constant`, they make a solution's `offset`.

    Two solutions are distinct when they differ in an unknown integer variable. A search may stop once nothing
    can beat its solution by more than the fraction `gap`, or after `time_limit` seconds. A solution that is not
    proved best by then has `optimal=False` and a `bound`. `solver` is "auto", "cpsat", "highs" or "scip".
    """

    weights: Floats
    """The entries of `objective` for the unknown variables."""
    _last: tuple[object, Solution] | None = None

    def __init__(
        self,
        constraints: Any,
        *,
        integrality: ArrayLike | None = 1,
        bounds: Any = (0, 1),
        unknown: Iterable[Any] | None = None,
        objective: ArrayLike | None = None,
        maximize: bool = True,
        time_limit: float | None = None,
        names: Iterable[Any] | None = None,
        constant: float = 0.0,
        solver: str = "auto",
        gap: float = 0.0,
        threads: int = 1,
    ) -> None:
        settings = Settings.checked(time_limit, solver, gap, threads)
        problem, variables, objective, unknown = as_problem(
            constraints, integrality, bounds, objective, unknown, names
        )
        goal = Objective(variables, unknown, objective, constant, columns=len(problem.lower))
        self._adopt(Program(problem, goal, settings), maximize)

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        *,
        unknown: Iterable[Any] | None = None,
        maximize: bool | None = None,
        time_limit: float | None = None,
        solver: str = "auto",
        gap: float = 0.0,
        threads: int = 1,
    ) -> Self:
        """The model in an MPS or CPLEX LP file, gzipped or not. `maximize` overrides the file's direction."""
        from ._files import read

        settings, source = Settings.checked(time_limit, solver, gap, threads), read(path)
        source = replace(source, arguments=source.arguments | {"unknown": unknown})
        return cls._from_source(source, maximize, settings)

    @classmethod
    def from_model(
        cls,
        model: Any,
        *,
        unknown: Any = None,
        maximize: bool | None = None,
        time_limit: float | None = None,
        solver: str = "auto",
        gap: float = 0.0,
        threads: int = 1,
    ) -> Self:
        """A copy of a Pyomo, PuLP, highspy, CP-SAT, MathOpt or pywraplp model.

        `unknown` may also hold the model's own variables. One that is indexed by a pair has it as its label.
        """
        settings = Settings.checked(time_limit, solver, gap, threads)
        return cls._from_source(read_model(model, unknown), maximize, settings)

    @classmethod
    def _from_source(cls, source: Source, maximize: bool | None, settings: Settings) -> Self:
        arguments: dict[str, Any] = source.arguments | ({} if maximize is None else {"maximize": maximize})
        oracle = cls(**arguments)
        problem, objective = oracle._program.problem, oracle._program.objective.indexed(source.indices)
        row_names = {row: name for row, name in enumerate(source.row_names) if name}
        problem = replace(problem, logic=source.logic, row_names=row_names | dict(problem.row_names))
        return cls._of(Program(problem, objective, settings), oracle.maximize)

    @classmethod
    def _of(cls, program: Program, maximize: bool) -> Self:
        oracle = cls.__new__(cls)
        oracle._adopt(program, maximize)
        return oracle

    def _adopt(self, program: Program, maximize: bool) -> None:
        objective, settings, (lower, upper) = program.objective, program.settings, program.bounds
        self.maximize, self._sign = as_flag(maximize, "maximize"), 1 if maximize else -1
        self._program, self._unknown, self.time_limit = program, objective.unknown, settings.time_limit
        self.exact = self.time_limit is None and not settings.gap
        self.repeatable = self.time_limit is None and settings.threads == 1
        self.labels, self.weights = objective.labels, frozen(objective.coefficients[self._unknown])
        self.binary = bool((program.integer & (lower >= 0) & (upper <= 1)).all())
        if settings.solver != "auto":
            program.search.solvers.check()

    @property
    def stated_weights(self) -> Floats | None:
        return self.weights if self.weights.any() else None

    @cached_property
    def log_size(self) -> float:
        """An upper bound, which is infinite if an unknown variable is continuous or unbounded."""
        if self.binary and 0 < (share := self.max_items / max(self.n, 1)) < 0.5:
            # The entropy bound on the number of small subsets.
            return -self.n * (share * math.log(share) + (1 - share) * math.log1p(-share))
        lower, upper = self._program.bounds
        if ((lower < upper) & ~self._program.integer).any():
            return math.inf
        try:
            lower, upper = self.ranges
        except Unbounded:
            return math.inf
        return float(np.log1p(np.maximum(upper - lower, 0)).sum())

    @cached_property
    def max_items(self) -> int:
        """From the linear relaxation, unless the rows say it outright."""
        total = self._program.problem.fixed_sum(self._unknown) if self.binary else None
        return math.floor(total + 1e-6) if total is not None and 0 <= total <= self.n else super().max_items

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The declared bounds of the unknown variables; where there is none, the linear relaxation's."""
        return self._program.ranges()

    def worst(self, weights: ArrayLike) -> Solution:
        flat, sign = self.as_weights(weights), -self._sign
        return self._program.solve(self._program.query(flat, sign), flat, sign)

    def extreme(self, direction: ArrayLike) -> Solution:
        flat, program = self.as_weights(direction, "direction"), self._program
        answer = program.find(program.query(flat, 1, known=False))
        solution = program.objective.solution(answer, flat, 1)
        return altered(solution, value=dot(solution, flat), bound=finite(answer.bound))

    def _locate(self, names: Any) -> Restrictions:
        return Lookup(self._program.objective).unavailable(names)

    def _locate_pins(self, names: list[Hashable]) -> tuple[Ints, Ints]:
        return Lookup(self._program.objective).pinned(names)

    def _restricted(self, restrictions: Restrictions) -> Self:
        if restrictions.max_changes is not None:
            self._need_sets("max_changes")
        whole = self._program
        problem, imposed = impose(
            restrictions, whole.problem, whole.objective, whole.imposed, sets=self.binary
        )
        smaller = copy.copy(self)
        for cached in "log_size", "ranges", "max_items", "max_norm":
            vars(smaller).pop(cached, None)
        smaller._program = replace(whole, problem=problem, imposed=imposed)
        return smaller

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last"}

    def describe(self) -> dict[str, Any]:
        problem, objective, settings = self._program.problem, self._program.objective, self._program.settings
        parts: dict[str, Any] = {"problem": problem.describe(), "objective": objective.describe()}
        parts |= {"maximize": self.maximize} | settings.describe() | {"time_limit": self.time_limit}
        return parts | ({"wording": dict(problem.row_names)} if problem.row_names else {})

    @classmethod
    def rebuild(cls, description: dict[str, Any]) -> Self:
        problem = Problem.rebuild(description["problem"], description.get("wording", {}))
        objective = Objective(**description["objective"], columns=len(problem.lower))
        return cls._of(Program(problem, objective, Settings.rebuild(description)), description["maximize"])

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        """Remembers its last proved answer, as the second best under the same weights often comes next."""
        asked, last = (weights.tobytes(), include.tobytes(), exclude.tobytes()), self._last
        if last is not None and last[0] == asked:
            return last[1]
        best = self._program.solve(self._forcing(weights, include, exclude), weights, self._sign)
        if best.optimal:
            self._last = asked, best
        return best

    def _other_than(self, weights: Floats, other: Solution, include: Ints, exclude: Ints) -> Solution:
        query = self._forcing(weights, include, exclude)
        try:
            return self._program.solve(self._program.excluding(query, other), weights, self._sign)
        except Infeasible:
            self._program.find(replace(query, gain=0 * query.gain))
            raise Infeasible("other_than is the only solution") from None

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        sign = self._sign
        query = self._forcing(weights, include, exclude)
        ranked = [self._best(weights, include, exclude)]
        with suppress(Infeasible):
            while len(ranked) < k:
                query = self._program.excluding(query, ranked[-1])
                ranked.append(self._program.solve(query, weights, sign))
        if all(each.optimal for each in ranked):
            return ranked
        determined = self._program.integer.sum() == len(self._program.problem.lower)
        return in_order(ranked, sign, exhausted=len(ranked) < k, determined=determined)

    def _solution(self, x: Floats) -> Solution:
        if len(bad := np.flatnonzero(self._program.integer & (x != np.rint(x)))):
            raise Infeasible(f"{self.labels[bad[0]]!r} must be a whole number, not {x[bad[0]]}")
        zeros = np.zeros(self.n)
        query = self._program.query(zeros, self._sign).within(self._unknown, x, x)
        try:
            return self._program.solve(query, zeros, self._sign)
        except Infeasible as error:
            # Callers test many plans, and print what they catch: spare the search for a conflict.
            raise Infeasible(*error.args) from None

    def _reach(self, direction: Floats) -> float:
        return self._program.reach(direction)

    def worst_bound(self, weights: Floats) -> float | None:
        try:
            return super().worst_bound(weights)
        except (Unbounded, TimeLimit):  # the penalty on a slack variable often has no end
            return None

    def _forcing(self, weights: Floats, include: Ints, exclude: Ints) -> Query:
        query = self._program.query(weights, self._sign)
        return query.within(self._unknown[include], 1, 1).within(self._unknown[exclude], 0, 0)

    def __repr__(self) -> str:
        return f"MILP({len(self._program.objective.names)} variables, {self.n} outcomes)"
