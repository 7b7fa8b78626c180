"""The MILP oracle."""

from __future__ import annotations

import copy
import math
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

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
from ._imposed import Imposed, impose, locate
from ._models import read as read_model
from ._objective import Objective
from ._problem import Answer, Problem, Query
from ._settings import Settings
from ._source import Source

if TYPE_CHECKING:
    from ._search import Search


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
    _imposed = Imposed()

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
        self._adopt(problem, goal, maximize, settings)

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
        return cls._from_source(
            replace(source, arguments=source.arguments | {"unknown": unknown}), maximize, settings
        )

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
        row_names = {row: name for row, name in enumerate(source.row_names) if name}
        problem = replace(
            oracle._problem, logic=source.logic, row_names=row_names | dict(oracle._problem.row_names)
        )
        oracle._adopt(problem, oracle._objective.indexed(source.indices), oracle.maximize, settings)
        return oracle

    def _adopt(self, problem: Problem, objective: Objective, maximize: bool, settings: Settings) -> None:
        self.maximize, self._sign = as_flag(maximize, "maximize"), 1 if maximize else -1
        self._settings, self.time_limit = settings, settings.time_limit
        self.exact = self.time_limit is None and not settings.gap
        self.repeatable = self.time_limit is None and settings.threads == 1
        self._problem, self._objective, self._unknown = problem, objective, objective.unknown
        self.labels, self.weights = objective.labels, frozen(objective.coefficients[self._unknown])
        self._integer = problem.integer[self._unknown]
        self.binary = bool(
            (problem.integer & (problem.lower >= 0) & (problem.upper <= 1))[self._unknown].all()
        )
        if settings.solver != "auto":
            self._search.solvers.check()

    @cached_property
    def log_size(self) -> float:
        """An upper bound, which is infinite if an unknown variable is continuous or unbounded."""
        if (
            self.binary and 0 < (share := self.max_items / max(self.n, 1)) < 0.5
        ):  # the entropy bound on small subsets
            return -self.n * (share * math.log(share) + (1 - share) * math.log1p(-share))
        declared = self._problem.upper[self._unknown] > self._problem.lower[self._unknown]
        if (declared & ~self._integer).any():
            return math.inf
        try:
            lower, upper = self.ranges
        except Unbounded:
            return math.inf
        return float(np.log1p(np.maximum(upper - lower, 0)).sum())

    @cached_property
    def max_items(self) -> int:
        """From the linear relaxation, unless the rows say it outright."""
        total = self._problem.fixed_sum(self._unknown) if self.binary else None
        return math.floor(total + 1e-6) if total is not None and 0 <= total <= self.n else super().max_items

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The declared bounds of the unknown variables; where there is none, the linear relaxation's."""
        lower, upper = self._problem.lower[self._unknown], self._problem.upper[self._unknown]
        for sign, side in (-1, lower), (1, upper):
            for outcome in np.flatnonzero(np.isinf(side)):
                try:
                    reach = self._reach(sign * np.eye(1, self.n, int(outcome))[0])
                except Unbounded:
                    raise Unbounded(
                        f"the variable {self.labels[outcome]!r} is unbounded: give it bounds"
                    ) from None
                side[outcome] = sign * (np.floor(reach + 1e-6) if self._integer[outcome] else reach)
        return frozen(lower), frozen(upper)

    def worst(self, weights: ArrayLike) -> Solution:
        flat, sign = self._weights(weights), -self._sign
        return self._solve(self._query(flat, sign), flat, sign)

    def extreme(self, direction: ArrayLike) -> Solution:
        flat = self._weights(direction, "direction")
        answer = self._find(self._query(flat, 1, known=False))
        solution = self._objective.solution(answer, flat, 1)
        return altered(solution, value=dot(solution, flat), bound=finite(answer.bound))

    def _locate(self, names: Any) -> Restrictions:
        return locate(names, self._objective)

    def _restricted(self, restrictions: Restrictions) -> Self:
        if restrictions.max_changes is not None:
            self._need_sets("max_changes")
        problem, imposed = impose(
            restrictions, self._problem, self._objective, self._imposed, sets=self.binary
        )
        smaller = copy.copy(self)
        for cached in "log_size", "ranges", "max_items", "max_norm":
            vars(smaller).pop(cached, None)
        smaller._problem, smaller._imposed = problem, imposed
        return smaller

    @cached_property
    def _search(self) -> Search:
        from ._search import Search  # the solvers are slow to import

        return Search(self._problem, self._settings)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_search", "_last")}

    def _describe(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"problem": self._problem.describe(), "objective": self._objective.describe()}
        parts |= {"maximize": self.maximize} | self._settings.describe() | {"time_limit": self.time_limit}
        return parts | ({"wording": dict(self._problem.row_names)} if self._problem.row_names else {})

    @classmethod
    def _rebuild(cls, description: dict[str, Any]) -> Self:
        problem = Problem.rebuild(description["problem"], description.get("wording", {}))
        objective = Objective(**description["objective"], columns=len(problem.lower))
        oracle = cls.__new__(cls)
        oracle._adopt(problem, objective, description["maximize"], Settings.rebuild(description))
        return oracle

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        """Remembers its last proved answer, as the second best under the same weights often comes next."""
        asked, last = (weights.tobytes(), include.tobytes(), exclude.tobytes()), self._last
        if last is not None and last[0] == asked:
            return last[1]
        best = self._solve(self._forcing(weights, include, exclude), weights, self._sign)
        if best.optimal:
            self._last = asked, best
        return best

    def _other_than(self, weights: Floats, other: Solution, include: Ints, exclude: Ints) -> Solution:
        query = self._forcing(weights, include, exclude)
        try:
            return self._solve(self._excluding(query, other), weights, self._sign)
        except Infeasible:
            self._find(replace(query, gain=0 * query.gain))
            raise Infeasible("other_than is the only solution") from None

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        sign = self._sign
        query = self._forcing(weights, include, exclude)
        ranked = [self._best(weights, include, exclude)]
        with suppress(Infeasible):
            while len(ranked) < k:
                query = self._excluding(query, ranked[-1])
                ranked.append(self._solve(query, weights, sign))
        if all(each.optimal for each in ranked):
            return ranked
        determined = self._integer.sum() == len(self._problem.lower)
        return in_order(ranked, sign, exhausted=len(ranked) < k, determined=determined)

    def _solution(self, x: Floats) -> Solution:
        if len(bad := np.flatnonzero(self._integer & (x != np.rint(x)))):
            raise Infeasible(f"{self.labels[bad[0]]!r} must be a whole number, not {x[bad[0]]}")
        zeros = np.zeros(self.n)
        try:
            return self._solve(self._query(zeros, self._sign).within(self._unknown, x, x), zeros, self._sign)
        except (
            Infeasible
        ) as error:  # callers test many plans, and print what they catch: spare the search for why
            raise Infeasible(*error.args) from None

    def _reach(self, direction: Floats) -> float:
        query = self._query(direction, 1, known=False)
        if (reach := self._search.ceiling(query)) == -math.inf:
            raise self._infeasible(query)
        return reach

    def _worst_bound(self, weights: Floats) -> float | None:
        try:
            return super()._worst_bound(weights)
        except (Unbounded, TimeLimit):  # the penalty on a slack variable often has no end
            return None

    def _query(self, weights: Floats, sign: int, *, known: bool = True) -> Query:
        gain = sign * self._objective.completed(weights, known=known)
        constant = sign * self._objective.constant * known
        return Query(
            gain, self._problem.lower, self._problem.upper, gap=self._settings.gap, constant=constant
        )

    def _forcing(self, weights: Floats, include: Ints, exclude: Ints) -> Query:
        query = self._query(weights, self._sign)
        return query.within(self._unknown[include], 1, 1).within(self._unknown[exclude], 0, 0)

    def _excluding(self, query: Query, solution: Solution) -> Query:
        values = solution.x[self._integer]
        if (values != np.rint(values)).any():
            return query
        return query.excluding(self._unknown[self._integer], values)

    def _solve(self, query: Query, weights: Floats, sign: int) -> Solution:
        return self._objective.solution(self._find(query), weights, sign)

    def _find(self, query: Query) -> Answer:
        search = self._search  # built before the clock starts
        answer = search.solve(replace(query, deadline=time.monotonic() + (self.time_limit or math.inf)))
        if answer.x is not None:
            return answer
        if answer.proved:
            raise self._infeasible(query)
        sought = "further solution" if query.exclusions else "solution"
        raise TimeLimit(f"no {sought} was found within time_limit={self.time_limit} s, but one may exist")

    def _infeasible(self, query: Query) -> Infeasible:
        from ._conflict import infeasible

        return infeasible(self._problem, query, self._objective.names, self._imposed)
