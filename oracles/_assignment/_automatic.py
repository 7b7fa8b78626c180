"""The back ends that pick a method for each call: by the problem's size, and by what is compiled."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np

from .._arrays import NO_INDICES, Floats, Ints
from .._errors import Infeasible
from ._backend import Backend, Matchings
from ._dense import Dense, assign_sparse, assign_tables
from ._hungarian import Hungarian
from ._jit._loading import LOADER
from ._problem import Problem, Sides
from ._scipy import Scipy, scipy_assign, table_size
from ._threads import in_threads
from ._untied import Seating, mostly_differ, untied_pairs

SMALL_TABLE, SMALL_MATCHING = 40_000, 256
DENSE_WORK = 30_000_000  # up to this, reading whole rows beats keeping shortlists
_QUICK_TABLE = 150_000  # up to this size, so does the direct method on random weights
_LARGEST_TABLE = 25_000_000  # for the methods that copy one
_BATCH = 200_000  # the weights that one thread takes at a time


def is_small(problem: Problem) -> bool:
    return math.prod(problem.grid.shape) <= SMALL_TABLE and problem.size <= SMALL_MATCHING


def automatic(problem: Problem, maximize: bool) -> Backend:
    return Small(problem, maximize) if is_small(problem) else Large(problem, maximize)


class _Automatic(Backend):
    """At any size, a full table of one to one goes first to the direct method, which reads it in place."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self._is_table = problem.one_to_one and problem.grid.cells is None

    def fresh(self, problem: Problem) -> Backend:
        return automatic(problem, self.maximize)

    def many(self, stack: Floats, include: Ints, exclude: Ints) -> Matchings:
        if not self._is_table or self.problem.partial or len(include) or len(exclude) or not LOADER.ready():
            return super().many(stack, include, exclude)
        step = max(_BATCH // stack.shape[1], 1)
        parts = [stack[start : start + step] for start in range(0, len(stack), step)]
        return np.concatenate(in_threads(self._many_tables, parts))

    @property
    @abstractmethod
    def _rate(self) -> float:
        """The rows that the direct method may read for each that it places, before it gives up."""

    @abstractmethod
    def _cold_fallback(self) -> Backend:
        """For a table that the direct method gave up. Its answer depends on no earlier one."""

    def _table_pairs(self, weights: Floats) -> Ints | None:
        """None if the direct method fails, whatever the reason. Another takes over, or finds the cause."""
        pairs = self._assign_tables(weights)
        if pairs[0] < 0:
            return None
        return pairs[self.sign * weights[pairs] < 0] if self.problem.partial else pairs

    def _many_tables(self, stack: Floats) -> Ints:
        pairs = self._assign_tables(stack.ravel()).reshape(len(stack), -1)
        for failed in np.flatnonzero(pairs[:, 0] < 0):
            pairs[failed] = self._cold_fallback().pairs(stack[failed], NO_INDICES, NO_INDICES)
        return pairs

    def _assign_tables(self, weights: Floats) -> Ints:
        """The pairs of each table in a run of them. Those of a table that failed start with a negative number."""
        height, width = self.problem.grid.shape
        if height <= width:
            return assign_tables(weights, (height, width), self.sign, self.problem.partial, self._rate)
        turned = weights.reshape(-1, height, width).transpose(0, 2, 1).ravel()
        cells = assign_tables(turned, (width, height), self.sign, self.problem.partial, self._rate)
        return np.where(cells < 0, cells, cells % height * width + cells // height)

    @cached_property
    def _scipy(self) -> Backend:
        return Scipy(self.problem, self.maximize, _assign)

    @cached_property
    def _dense(self) -> Backend:
        return Dense(self.problem, self.maximize)


class Small(_Automatic):
    """It gives the same matchings, ties included, with and without the compiled code."""

    _rate = math.inf

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        pairs = None
        if LOADER.ready():
            if self._is_table and not len(include) and not len(exclude):
                pairs = self._table_pairs(weights)
        elif not self._fits_scipy and mostly_differ(weights):
            pairs = LOADER.metered(untied_pairs, self._ortools, weights, include, exclude)
        return self._cold_fallback().pairs(weights, include, exclude) if pairs is None else pairs

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> Matchings:
        if k == 2 and not LOADER.ready() and not len(include) and self._seating and mostly_differ(weights):
            costs = self.cost_factor(weights) * weights
            if ranked := LOADER.metered(self._seating.untied_top_two, costs, exclude):
                return ranked
        return self._dense.ranked(weights, k, include, exclude)

    def _cold_fallback(self) -> Backend:
        return self._scipy if self._fits_scipy else self._dense

    @cached_property
    def _fits_scipy(self) -> bool:
        return not self.problem.many_to_many and table_size(self.problem) <= SMALL_TABLE

    @cached_property
    def _seating(self) -> Seating | None:
        return Seating.of(self.problem) if self._fits_scipy else None

    @cached_property
    def _ortools(self) -> Backend:
        from ._ortools import OrTools

        return OrTools(self.problem, self.maximize)


class Large(_Automatic):
    """It takes the method that should be quickest, counting the wait for the compiled code."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self._is_hard = False  # the direct method has given up, and the shortlists have a warm start

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        if not (LOADER.loaded or LOADER.ready(self._seconds)):
            return self._uncompiled.pairs(weights, include, exclude)
        if not self.problem.one_to_one:
            solver = self._dense if self._dense_work <= DENSE_WORK else self._hungarian
            return solver.pairs(weights, include, exclude)
        if not (self._is_hard or len(include) or len(exclude)):
            if (pairs := self._direct(weights)) is not None:
                return pairs
            self._is_hard = True
        return self._hungarian.pairs(weights, include, exclude)

    def many(self, stack: Floats, include: Ints, exclude: Ints) -> Matchings:
        is_batch = self._is_table and not (self.problem.partial or len(include) or len(exclude))
        if not LOADER.ready(self._seconds * len(stack)) or is_batch:
            return super().many(stack, include, exclude)
        return in_threads(lambda row: self.fresh(self.problem).pairs(row, include, exclude), list(stack))

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> Matchings:
        shape, slots = self.problem.grid.shape, self.problem.size
        cells, copies = math.prod(shape), slots / min(shape)
        fits_dense = max(cells, slots * max(shape)) <= _LARGEST_TABLE
        seconds = 4e-9 * cells * slots**0.5 * copies + 5e-5 * slots * (k + 3 * copies)  # as Python
        if LOADER.ready(seconds if fits_dense else math.inf):
            solver = self._dense if self._dense_work <= DENSE_WORK * min(k, 6) / 2 else self._hungarian
        else:
            solver = self._dense if fits_dense else self._uncompiled
        return solver.ranked(weights, k, include, exclude)

    def _direct(self, weights: Floats) -> Ints | None:
        grid = self.problem.grid
        if grid.cells is None:
            return self._table_pairs(weights)
        if self.problem.partial or grid.shape[0] > grid.shape[1]:
            return None
        pairs = assign_sparse(weights, grid.cells, grid.shape, self.sign, 3.0)
        return None if pairs[0] < 0 else pairs

    def _cold_fallback(self) -> Backend:
        return Hungarian(self.problem, self.maximize)

    @property
    def _rate(self) -> float:
        short, long = sorted(self.problem.grid.shape)
        return 1.5 if short * long <= _QUICK_TABLE or short <= 0.7 * long else 0.1

    @cached_property
    def _dense_work(self) -> int:
        """At worst, placing each pair reads a row for every other."""
        problem = self.problem
        width = problem.grid.shape[1 - problem.filled_side]
        return max(problem.size**2 * width, 100 * math.prod(problem.grid.shape))

    @cached_property
    def _seconds(self) -> float:
        """About how long a solve takes without the compiled code: by scipy, or else by OR-Tools."""
        return min(self._scipy_seconds, 2e-6 * len(self.problem.grid))

    @cached_property
    def _scipy_seconds(self) -> float:
        entries = table_size(self.problem)
        return 1.5e-9 * entries * self.problem.size**0.5 if entries <= 10 * _LARGEST_TABLE else math.inf

    @cached_property
    def _uncompiled(self) -> Backend:
        if self._seconds == self._scipy_seconds:
            return self._scipy
        from ._ortools import RefinedOrTools

        return RefinedOrTools(self.problem, self.maximize)

    @cached_property
    def _hungarian(self) -> Backend:
        return Hungarian(self.problem, self.maximize)


def _assign(table: Floats) -> Sides:
    """scipy's answer, from the compiled code once that is loaded."""
    if not LOADER.loaded or not table.size:
        return scipy_assign(table)
    if table.shape[0] > table.shape[1]:
        return _assign(table.T)[::-1]
    cells = assign_tables(table.ravel(), (len(table), table.shape[1]), 1.0, False, math.inf)
    if cells[0] < 0:
        raise Infeasible
    return np.divmod(cells, table.shape[1])
