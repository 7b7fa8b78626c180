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
from .._types import Description, Names, Weights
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

    The items are the unknown variables. Two solutions are distinct when they differ in an unknown integer one.

    Args:
        constraints: As in `scipy.optimize.milp`: a `LinearConstraint`, a tuple `(A, lb, ub)`, or a list of these.
        integrality: As there, but 1 by default.
        bounds: As there, but (0, 1) by default.
        unknown: The variables whose coefficients are outcomes, in order: indices, a mask or names. By default all.
        objective: A coefficient for each variable. Those of the unknown ones become `weights`, a learner's first
            guess. The others and `constant` make a solution's `offset`.
        maximize: Whether a higher value is better.
        time_limit: Seconds for each solution sought. One that is not proved best by then has `optimal=False`.
        names: A name for each variable.
        constant: The objective's constant term.
        solver: "auto", "cpsat", "highs" or "scip".
        gap: A search may stop once nothing can beat its solution by more than this fraction.
        threads: For CP-SAT and HiGHS. With more than one, ties may break differently each time.

    Attributes:
        weights: The entries of `objective` for the unknown variables.

    Raises:
        TypeError: If an argument is of the wrong kind.
        ValueError: If the arguments do not fit together, or `solver` cannot take the model.
    """

    weights: Floats
    _last: tuple[object, Solution] | None = None

    def __init__(
        self,
        constraints: object,
        *,
        integrality: ArrayLike | None = 1,
        bounds: object = (0, 1),
        unknown: Iterable[Hashable] | None = None,
        objective: ArrayLike | None = None,
        maximize: bool = True,
        time_limit: float | None = None,
        names: Iterable[Hashable] | None = None,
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
        unknown: Iterable[Hashable] | None = None,
        maximize: bool | None = None,
        time_limit: float | None = None,
        solver: str = "auto",
        gap: float = 0.0,
        threads: int = 1,
    ) -> Self:
        """Read an MPS or CPLEX LP file.

        Args:
            path: It ends in .mps or .lp, with .gz added if the file is gzipped.
            unknown: As for `MILP`.
            maximize: Overrides the model's direction.
            time_limit: As for `MILP`.
            solver: As for `MILP`.
            gap: As for `MILP`.
            threads: As for `MILP`.

        Returns:
            The model's oracle.

        Raises:
            OSError: If the file cannot be opened.
            ValueError: If it is damaged, ambiguous or not linear.
        """
        from ._files import read

        settings, source = Settings.checked(time_limit, solver, gap, threads), read(path)
        source = replace(source, arguments=source.arguments | {"unknown": unknown})
        return cls._from_source(source, maximize, settings)

    @classmethod
    def from_model(
        cls,
        model: object,
        *,
        unknown: object = None,
        maximize: bool | None = None,
        time_limit: float | None = None,
        solver: str = "auto",
        gap: float = 0.0,
        threads: int = 1,
    ) -> Self:
        """Copy a model of another library.

        Args:
            model: A Pyomo, PuLP, highspy, CP-SAT, MathOpt or pywraplp model.
            unknown: As for `MILP`, or the model's own variables in a list, a dict, an array or a Pyomo `Var`.
                One that is indexed by a tuple has it as its label.
            maximize: Overrides the model's direction.
            time_limit: As for `MILP`.
            solver: As for `MILP`.
            gap: As for `MILP`.
            threads: As for `MILP`.

        Returns:
            The model's oracle.

        Raises:
            TypeError: If `model` is none of these.
            ValueError: If it is not linear, or `unknown` has a variable that it lacks.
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
        """An upper bound on ln of the number of solutions: infinite if an item is continuous or unbounded."""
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
        """An upper bound on the non-zeros in a solution: the linear relaxation's, unless the rows say it outright."""
        total = self._program.problem.fixed_sum(self._unknown) if self.binary else None
        return math.floor(total + 1e-6) if total is not None and 0 <= total <= self.n else super().max_items

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The declared bounds of the unknown variables; where there is none, the linear relaxation's."""
        return self._program.ranges()

    def worst(self, weights: Weights) -> Solution:
        flat, sign = self.as_weights(weights), -self._sign
        return self._program.solve(self._program.query(flat, sign), flat, sign)

    def extreme(self, direction: Weights) -> Solution:
        flat, program = self.as_weights(direction, "direction"), self._program
        answer = program.find(program.query(flat, 1, known=False))
        solution = program.objective.solution(answer, flat, 1)
        return altered(solution, value=dot(solution, flat), bound=finite(answer.bound))

    def _locate(self, names: Names) -> Restrictions:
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

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_last"}

    def describe(self) -> Description:
        problem, objective, settings = self._program.problem, self._program.objective, self._program.settings
        parts: Description = {"problem": problem.describe(), "objective": objective.describe()}
        parts |= {"maximize": self.maximize} | settings.describe() | {"time_limit": self.time_limit}
        return parts | ({"wording": dict(problem.row_names)} if problem.row_names else {})

    @classmethod
    def rebuild(cls, description: Description) -> Self:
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
