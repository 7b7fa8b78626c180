"""The assignment oracle."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import NO_INDICES, Floats, Ints, union
from .._changes import ChangeLimit
from .._checks import as_flag
from .._errors import Infeasible, SolverError
from .._labelled import is_sparse
from .._labels import Grid, as_labels
from .._oracle import Oracle, holding
from .._restrictions import Restrictions
from .._solution import Solution, altered, solution_of
from ._automatic import is_small
from ._backend import Backend, Matchings
from ._choice import check_backend, new_backend
from ._counting import log_size
from ._few_changes import pairs_within
from ._jit._loading import LOADER
from ._posed import Posed
from ._precision import best_pairs, may_be_blinded, ranked_pairs, suspects
from ._problem import Problem
from ._tables import allowed_grid, as_limits, as_minimums, as_partial, flat_weights, lacks_a_line, locate

Limits = ArrayLike | Mapping[Any, int]
_CHECKED_SPARSE = 10_000


class Assignment(Oracle):
    """Matchings between `rows` and `cols` (names or counts), such as workers and tasks.

    The outcomes are the allowed pairs, row by row. Weights are one number for each, or a rows x cols
    array, sparse matrix or labelled DataFrame, whose entries for forbidden pairs are ignored.

    Args:
        rows: The names of one side, or their count.
        cols: Those of the other side.
        allowed: A boolean array or DataFrame, or a sparse matrix whose stored entries are the allowed pairs.
        capacity: The most pairs that a row takes: one number, one for each row, or a mapping by name.
        demand: The same for columns. A pair is used at most once.
        min_capacity: The fewest pairs that a row takes, given as `capacity` is. A mapping may leave rows out.
        min_demand: The same for columns.
        partial: If False, a matching has exactly min(total capacity, total demand) pairs. If True it has any
            number, and if "largest" as many as the allowed pairs permit.
        maximize: Seek the largest total weight, not the smallest.
        backend: "hungarian" (compiled), "ortools", "scipy", or "auto" to compile only once that pays.

    Raises:
        Infeasible: If there is no matching. A large problem may raise it only at its first solve.
        ValueError: If an argument does not fit the rows and columns, or the problem is past a limit.
    """

    labels: Grid

    def __init__(
        self,
        rows: int | Iterable[Any],
        cols: int | Iterable[Any],
        *,
        allowed: Any = None,
        capacity: Limits = 1,
        demand: Limits = 1,
        min_capacity: Limits = 0,
        min_demand: Limits = 0,
        partial: bool | Literal["largest"] = False,
        maximize: bool = True,
        backend: str = "auto",
    ) -> None:
        grid = self.labels = allowed_grid(as_labels(rows, "rows"), as_labels(cols, "cols"), allowed)
        self.maximize, self.backend = as_flag(maximize, "maximize"), backend
        self._partial = as_partial(partial)
        self._nested, self._absence_reshapes = self._partial is True, self._partial == "largest"
        most = as_limits(capacity, grid.rows, "capacity"), as_limits(demand, grid.cols, "demand")
        given = Problem(grid, most, as_minimums(min_capacity, min_demand, most, grid), bool(partial))
        self._pose(given, NO_INDICES)
        if not _is_quicker_to_solve(given, allowed):
            self._check_early()

    def _pose(self, given: Problem, absent: Ints) -> None:
        self._posed = Posed(given, absent, largest=self._partial == "largest", maximize=self.maximize)
        self._problem = self._posed.problem
        check_backend(self.backend, self._problem)
        self.repeatable = self.backend in ("scipy", "ortools") or is_small(self._problem)

    def _check_early(self) -> None:
        if not self._posed.needs_check():
            return
        is_quick = self.repeatable and (LOADER.loaded or not self._problem.many_to_many)
        if self.backend == "auto" and self.n and is_quick:  # more so than a maximum flow
            self._best(np.zeros(self.n), NO_INDICES, NO_INDICES)
        else:
            self._posed.check(NO_INDICES, self._posed.absent)

    @property
    def capacity(self) -> Ints:
        """The most pairs that each row takes."""
        return self._posed.given.most[0]

    @property
    def demand(self) -> Ints:
        """The most pairs that each column takes."""
        return self._posed.given.most[1]

    @property
    def min_capacity(self) -> Ints:
        """The fewest pairs that each row takes."""
        return self._posed.given.minimums[0]

    @property
    def min_demand(self) -> Ints:
        """The fewest pairs that each column takes."""
        return self._posed.given.minimums[1]

    @property
    def partial(self) -> bool | Literal["largest"]:
        """True if a matching may have any number of pairs, and "largest" if it has as many as can be."""
        return self._partial

    @cached_property
    def log_size(self) -> float:
        return log_size(self._problem)

    @cached_property
    def max_items(self) -> int:
        if self._partial == "largest" and self._problem.partial:
            return len(self._best(np.zeros(self.n), NO_INDICES, NO_INDICES).indices)
        return self._problem.size

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        upper = np.ones(self.n)
        upper[self._posed.absent] = 0
        return np.zeros(self.n), upper

    def _locate(self, names: Any) -> Restrictions:
        return locate(names, self.labels)

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        """A closed row or column takes no pair and loses its minimum. The matching's size follows."""
        if not len(restrictions.absent) and not restrictions.closed:
            return holding(self, restrictions)
        rows, cols = (restrictions.closed.get(kind, NO_INDICES) for kind in ("rows", "cols"))
        given, pairs = self._posed.given.without(rows, cols), restrictions.absent
        if restrictions.closed:  # their pairs need no ban
            row, col = self.labels.coordinates(pairs)
            pairs = pairs[np.minimum(given.most[0][row], given.most[1][col]) > 0]
        oracle = copy.copy(self)
        oracle._pose(given, union(self._posed.absent, pairs) if len(pairs) else self._posed.absent)
        oracle._check_early()
        return holding(oracle, restrictions)

    @cached_property
    def _solver(self) -> Backend:
        return new_backend(self.backend, self._problem, self.maximize)

    def _seems_finite(self, weights: Floats) -> bool:
        return True  # the back ends see to it

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        include, exclude = self._posed.forced(include, exclude)
        try:
            return self._matching(best_pairs(self._solver, weights, include, exclude), weights)
        except Infeasible:
            pass
        raise self._failure(include, exclude)

    def _best_many(self, stack: Floats) -> list[Solution]:
        with suppress(Infeasible):
            found = self._solver.many(stack, self._posed.always, self._posed.never)
            if isinstance(found, list):
                solutions, unsure = list(map(self._matching, found, stack)), np.arange(len(stack))
            else:
                found.sort(kind="stable")
                chosen = np.take_along_axis(stack, found, 1)
                values, unsure = chosen.sum(axis=1).tolist(), suspects(chosen)
                solutions = [solution_of(self.labels, *each) for each in zip(found, values, strict=True)]
            for place in unsure:
                if may_be_blinded(stack[place, solutions[place].indices]):
                    solutions[place] = self._best(stack[place], NO_INDICES, NO_INDICES)
            return solutions
        raise self._failure(self._posed.always, self._posed.never)

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        include, exclude = self._posed.forced(include, exclude)
        if k > 1000 and self.log_size < math.log(k):
            k = int(math.exp(self.log_size)) + 1
        try:
            ranked = ranked_pairs(self._solver, weights, k, include, exclude)
            return _in_order(self._matchings(ranked, weights), self._solver.sign)
        except Infeasible:
            pass
        raise self._failure(include, exclude)

    def _best_within(
        self, weights: Floats, include: Ints, exclude: Ints, limit: ChangeLimit, effort: int
    ) -> Solution | None:
        # Where a move takes two changes, a limit of one leaves no choice, and branching is slow to see that.
        fewest, *others = self._top(limit.charge(maximize=self.maximize), 2, include, exclude)
        if all(limit.changes(other) > limit.most for other in others):
            return self._matching(fewest.indices.copy(), weights)
        gains = weights if self.maximize else -weights
        pairs = pairs_within(self._problem, gains, *self._posed.forced(include, exclude), limit, effort)
        return None if pairs is None else self._matching(pairs, weights)

    def _matching(self, pairs: Ints, weights: Floats) -> Solution:
        pairs.sort(kind="stable")  # quickest on pairs that are in order already
        return solution_of(self.labels, pairs, float(np.add.reduce(weights[pairs])))

    def _matchings(self, found: Matchings, weights: Floats) -> list[Solution]:
        if isinstance(found, list):
            return [self._matching(pairs, weights) for pairs in found]
        found.sort(kind="stable")
        values = np.add.reduce(weights.take(found), 1).tolist()
        return [solution_of(self.labels, found[place], value) for place, value in enumerate(values)]

    def _failure(self, include: Ints, exclude: Ints) -> SolverError:
        """Raises `Infeasible`, with names, unless the back end was wrong to find no matching."""
        self._posed.check(include, exclude)
        return SolverError(f"backend={self.backend!r} found no matching, though one exists")

    def _solution(self, x: Floats) -> Solution:
        pairs = np.flatnonzero(x)
        self._posed.forced(pairs, NO_INDICES)
        self._posed.given.check_limits(pairs)
        if self._partial is not True and len(pairs) != self.max_items:
            raise Infeasible(f"a matching has {self.max_items:,} pairs, not {len(pairs):,}")
        return solution_of(self.labels, pairs, 0.0)

    def _flatten(self, weights: Any, name: str) -> Floats:
        return flat_weights(weights, self.labels, name)

    def describe(self) -> dict[str, Any]:
        minimums = {"min_capacity": self.min_capacity, "min_demand": self.min_demand}
        return {
            "rows": self.labels.rows,
            "cols": self.labels.cols,
            "cells": self.labels.cells,
            "absent": self._posed.absent,
            "capacity": self.capacity,
            "demand": self.demand,
            "partial": self.partial,
            "maximize": self.maximize,
            "backend": self.backend,
        } | {name: least for name, least in minimums.items() if least.any()}

    @classmethod
    def rebuild(cls, description: dict[str, Any]) -> Self:
        from scipy.sparse import coo_array

        arguments = dict(description)
        cells, absent = arguments.pop("cells"), arguments.pop("absent")
        if cells is not None:
            shape = len(arguments["rows"]), len(arguments["cols"])
            arguments["allowed"] = coo_array((np.ones(len(cells), bool), np.divmod(cells, shape[1])), shape)
        oracle = cls(**arguments)
        if len(absent):
            oracle._pose(oracle._posed.given, absent)
        return oracle

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts with no solver, so with no warm start, and works out again what is cached."""
        cached = "_solver", "log_size", "max_items", "max_norm", "ranges"
        return {name: value for name, value in vars(self).items() if name not in cached}

    def __repr__(self) -> str:
        height, width = self.labels.shape
        return f"<Assignment of {height:,} rows to {width:,} columns, {self.n:,} pairs>"


def _is_quicker_to_solve(problem: Problem, allowed: Any) -> bool:
    """Than to check: a maximum flow can take five times as long as a sparse matching of one to one."""
    if not is_sparse(allowed) or len(problem.grid) <= _CHECKED_SPARSE or not problem.one_to_one:
        return False
    return problem.partial or not (is_small(problem) or lacks_a_line(allowed))


def _in_order(ranked: list[Solution], sign: float) -> list[Solution]:
    """Equal values can differ in the last digit once summed. None may then seem to beat the one before."""
    for place in range(1, len(ranked)):
        if sign * ranked[place].value < sign * ranked[place - 1].value:
            ranked[place] = altered(ranked[place], value=ranked[place - 1].value)
    return ranked
