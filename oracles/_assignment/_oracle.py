"""The assignment oracle."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import NO_INDICES, Floats, Ints, frozen
from .._checks import as_flag, listing
from .._errors import Infeasible, SolverError
from .._labels import Grid, as_labels
from .._oracle import Oracle, holding
from .._restrictions import Restrictions
from .._solution import Solution, altered, solution_of
from . import _feasibility
from ._backend import Backend
from ._choice import choose_backend, load_backend, ranks_slowly
from ._problem import Problem
from ._tables import allowed_cells, as_limits, flat_weights

_MOST_LINES = 10_000_000
_MOST_PAIRS = 500_000_000
_MOST_RANKED = 100_000_000  # k times the rows and columns, at tens of bytes each


class Assignment(Oracle):
    """Matchings between `rows` and `cols` (names or counts), such as workers and tasks.

    The outcomes are the allowed pairs, row by row. Weights are one number for each, or a rows x cols
    array, sparse matrix or labelled DataFrame, whose entries for forbidden pairs are ignored.

    Args:
        allowed: A boolean array or DataFrame, or a sparse matrix whose stored entries are the allowed pairs.
        capacity: The most pairs that a row takes: one number, one for each row, or a mapping by name.
        demand: The same for columns. A pair is used at most once.
        partial: A matching has any number of pairs, not exactly min(total capacity, total demand).
        maximize: Seek the largest total weight, not the smallest.
        backend: "hungarian" (compiled and warm-started), "ortools", "scipy", or "auto" to choose by size.
    """

    labels: Grid

    def __init__(
        self,
        rows: int | Iterable[Any],
        cols: int | Iterable[Any],
        *,
        allowed: Any = None,
        capacity: ArrayLike | Mapping[Any, int] = 1,
        demand: ArrayLike | Mapping[Any, int] = 1,
        partial: bool = False,
        maximize: bool = True,
        backend: str = "auto",
    ) -> None:
        whole = Grid(as_labels(rows, "rows"), as_labels(cols, "cols"))
        if max(whole.shape) > _MOST_LINES:
            raise ValueError(f"rows and cols are limited to {_MOST_LINES:,} each, not {max(whole.shape):,}")
        self.labels = Grid(whole.rows, whole.cols, allowed_cells(allowed, whole))
        if self.n > _MOST_PAIRS:
            raise ValueError(
                f"{self.n:,} pairs are past the limit of {_MOST_PAIRS:,}: their weights alone would take "
                f"{self.n * 8e-9:,.0f} GB. List the pairs that matter in a sparse matrix, as allowed"
            )
        self.maximize, self.backend = as_flag(maximize, "maximize"), backend
        self._nested = as_flag(partial, "partial")
        limits = as_limits(capacity, whole.rows, "capacity"), as_limits(demand, whole.cols, "demand")
        self._pose(Problem(self.labels, *limits, self._nested), NO_INDICES)

    def _pose(self, problem: Problem, absent: Ints) -> None:
        self._problem, self._absent = problem, absent
        self._backend_name = choose_backend(self.backend, problem)
        self.repeatable = self._backend_name != "hungarian"
        _feasibility.check_quickly(problem)
        if len(absent):
            _feasibility.check(problem, exclude=absent)

    @property
    def capacity(self) -> Ints:
        """The most pairs that each row takes."""
        return self._problem.capacity

    @property
    def demand(self) -> Ints:
        """The most pairs that each column takes."""
        return self._problem.demand

    @property
    def partial(self) -> bool:
        """Whether a matching may have any number of pairs."""
        return self._problem.partial

    @property
    def log_size(self) -> float:
        return self._problem.log_size

    @cached_property
    def max_items(self) -> int:
        return self._problem.size

    def _locate(self, names: Any) -> Restrictions:
        """A name on both sides means the row; a mapping with the keys "rows", "cols" and "pairs" leaves no doubt."""
        grid = self.labels
        known = {"rows": grid.rows, "cols": grid.cols, "pairs": grid}
        groups = names if isinstance(names, Mapping) else self._by_kind(names)
        if unknown := [key for key in groups if key not in known]:
            raise ValueError(f"unavailable has the key {unknown[0]!r}, not 'rows', 'cols' or 'pairs'")
        rows, cols, pairs = (known[key].positions(groups.get(key, ()), "unavailable") for key in known)
        closed = {kind: lines for kind, lines in (("rows", rows), ("cols", cols)) if len(lines)}
        return Restrictions(names, np.union1d(pairs, grid.within(rows, cols)), closed)

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        """A closed row or column takes no pair, and the matching's size follows."""
        rows, cols = (restrictions.closed.get(kind, NO_INDICES) for kind in ("rows", "cols"))
        capacity, demand = self.capacity.copy(), self.demand.copy()
        capacity[rows] = demand[cols] = 0
        pairs = np.setdiff1d(restrictions.absent, self.labels.within(rows, cols))
        oracle = copy.copy(self)
        problem = Problem(self.labels, frozen(capacity), frozen(demand), self.partial)
        oracle._pose(problem, np.union1d(self._absent, pairs))
        return holding(oracle, restrictions)

    def _by_kind(self, names: Iterable[Any]) -> dict[str, list[Any]]:
        grid = self.labels
        groups: dict[str, list[Any]] = {"rows": [], "cols": [], "pairs": []}
        for name in names:
            if name in grid.rows or name in grid.cols:
                groups["rows" if name in grid.rows else "cols"].append(name)
            elif name in grid:
                groups["pairs"].append(name)
            elif name not in Grid(grid.rows, grid.cols):  # a forbidden pair is out already
                raise ValueError(f"unavailable has {name!r}, which is no row, column or pair")
        return groups

    @cached_property
    def _solver(self) -> Backend:
        return load_backend(self._backend_name)(self._problem, self.maximize)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        exclude = self._with_absent(include, exclude)
        with suppress(Infeasible):
            return self._solver.best(weights, include, exclude)
        raise self._failure(include, exclude)

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        exclude = self._with_absent(include, exclude)
        most = max(_MOST_RANKED // (sum(self.labels.shape) + self.max_items + 100), 2)
        if k > most and self.log_size > math.log(most):
            raise ValueError(f"k is limited to {most:,} for a problem of this size, by memory, not {k:,}")
        with suppress(Infeasible):
            if self.backend != "auto" or not ranks_slowly(self._backend_name, self._problem, k):
                return _in_order(self._solver.top(weights, k, include, exclude), self._solver.sign)
            best = self._solver.best(weights, include, exclude)  # which of several ties comes first stays put
            ranked = load_backend("hungarian")(self._problem, self.maximize).top(weights, k, include, exclude)
            return _in_order([best, *(other for other in ranked if other != best)][:k], self._solver.sign)
        raise self._failure(include, exclude)

    def _failure(self, include: Ints, exclude: Ints) -> SolverError:
        """Raises `Infeasible`, with names, unless the back end was wrong to find no matching."""
        _feasibility.check(self._problem, include, exclude)
        return SolverError(f"backend={self._backend_name!r} found no matching, though one exists")

    def _with_absent(self, include: Ints, exclude: Ints) -> Ints:
        if not len(self._absent):
            return exclude
        if len(both := np.intersect1d(include, self._absent)):
            raise Infeasible(f"unavailable pairs: {listing(self.labels.take(both), len(both))}")
        return np.union1d(exclude, self._absent)

    def _solution(self, x: Floats) -> Solution:
        pairs = np.flatnonzero(x)
        self._with_absent(pairs, NO_INDICES)
        self._problem.room_after(pairs)
        if not self.partial and len(pairs) != self.max_items:
            raise Infeasible(f"a matching has {self.max_items:,} pairs, not {len(pairs):,}")
        return solution_of(self.labels, pairs, 0.0)

    def _flatten(self, weights: Any, name: str) -> Floats:
        return flat_weights(weights, self.labels, name)

    def _describe(self) -> dict[str, Any]:
        return {
            "rows": self.labels.rows,
            "cols": self.labels.cols,
            "cells": self.labels.cells,
            "absent": self._absent,
            "capacity": self.capacity,
            "demand": self.demand,
            "partial": self.partial,
            "maximize": self.maximize,
            "backend": self.backend,
        }

    @classmethod
    def _rebuild(cls, description: dict[str, Any]) -> Self:
        from scipy.sparse import coo_array

        arguments = dict(description)
        cells, absent = arguments.pop("cells"), arguments.pop("absent")
        if cells is not None:
            shape = len(arguments["rows"]), len(arguments["cols"])
            arguments["allowed"] = coo_array((np.ones(len(cells), bool), np.divmod(cells, shape[1])), shape)
        oracle = cls(**arguments)
        if len(absent):
            oracle._pose(oracle._problem, absent)
        return oracle

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts with no solver, so with no warm start, and works out again what is cached."""
        cached = "_solver", "max_items", "max_norm", "ranges"
        return {name: value for name, value in vars(self).items() if name not in cached}

    def __repr__(self) -> str:
        height, width = self.labels.shape
        return f"<Assignment of {height:,} rows to {width:,} columns, {self.n:,} pairs>"


def _in_order(ranked: list[Solution], sign: float) -> list[Solution]:
    """Equal values can differ in the last digit once summed. None may then seem to beat the one before."""
    for place in range(1, len(ranked)):
        if sign * ranked[place].value < sign * ranked[place - 1].value:
            ranked[place] = altered(ranked[place], value=ranked[place - 1].value)
    return ranked
