"""The back end that picks a method for each call: by the problem's size, and by what is compiled."""

import math
from functools import cached_property

import numpy as np

from .._arrays import Floats, Ints
from .._errors import Infeasible
from ._backend import Backend, Matchings
from ._dense import Dense, assign_sparse, assign_tables
from ._hungarian import Hungarian
from ._jit._loading import LOADER
from ._problem import Problem, Sides
from ._scipy import Scipy, scipy_assign, table_size
from ._threads import in_threads
from ._untied import Seating, mostly_differ, untied_pairs

# A small problem gives the same matchings, ties included, with and without the compiled code.
SMALL_TABLE, SMALL_MATCHING = 40_000, 256
DENSE_WORK = 30_000_000  # up to this, reading whole rows beats keeping shortlists
_QUICK_TABLE = 150_000  # up to this size, so does the direct method on random weights
_LARGEST_TABLE = 25_000_000  # for the methods that copy one
_BATCH = 200_000  # the weights that one thread takes at a time


def is_small(problem: Problem) -> bool:
    return math.prod(problem.grid.shape) <= SMALL_TABLE and problem.size <= SMALL_MATCHING


class Automatic(Backend):
    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self.repeatable = is_small(problem)
        self._one_table = problem.one_to_one and problem.grid.cells is None
        self._is_hard = False  # the direct method has given up, and the shortlists have a warm start

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        if not (LOADER.loaded or LOADER.ready(self._seconds)):
            return self._uncompiled_pairs(weights, include, exclude)
        if self.problem.one_to_one and not (self._is_hard or len(include) or len(exclude)):
            if (pairs := self._direct(weights)) is not None:
                return pairs
            self._is_hard = not self.repeatable
        return self._compiled.pairs(weights, include, exclude)

    def many(self, stack: Floats, include: Ints, exclude: Ints) -> Matchings:
        if not LOADER.ready(self._seconds * len(stack)):
            return super().many(stack, include, exclude)
        if self._one_table and not self.problem.partial and not (len(include) or len(exclude)):
            step = max(_BATCH // stack.shape[1], 1)
            parts = [stack[start : start + step] for start in range(0, len(stack), step)]
            return np.concatenate(in_threads(self._many_tables, parts))
        if self.repeatable:  # mostly Python's own work, which threads would only slow down
            return super().many(stack, include, exclude)
        return in_threads(
            lambda weights: self.fresh(self.problem).pairs(weights, include, exclude), list(stack)
        )

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> Matchings:
        if not self.repeatable:
            return self._ranker(k).ranked(weights, k, include, exclude)
        if k == 2 and not LOADER.ready() and not len(include) and self._seating and mostly_differ(weights):
            costs = self.cost_factor(weights) * weights
            if ranked := LOADER.metered(self._seating.untied_top_two, costs, exclude):
                return ranked
        return self._dense.ranked(weights, k, include, exclude)

    def _uncompiled_pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        if not self.repeatable:
            return self._borrowed.pairs(weights, include, exclude)
        if self._by_table:
            return self._scipy.pairs(weights, include, exclude)
        if mostly_differ(weights):
            pairs = LOADER.metered(untied_pairs, self._ortools, weights, include, exclude)
            if pairs is not None:
                return pairs
        return self._dense.pairs(weights, include, exclude)

    def _ranker(self, k: int) -> Backend:
        """For a large problem."""
        shape, slots = self.problem.grid.shape, self.problem.size
        cells, copies = math.prod(shape), slots / min(shape)
        fits = max(cells, slots * max(shape)) <= _LARGEST_TABLE
        seconds = 4e-9 * cells * slots**0.5 * copies + 5e-5 * slots * (k + 3 * copies)
        if LOADER.ready(seconds if fits else math.inf):
            return self._dense if self._dense_work <= DENSE_WORK * min(k, 6) / 2 else self._hungarian
        return self._dense if fits else self._borrowed

    def _direct(self, weights: Floats) -> Ints | None:
        """None if it fails, whatever the reason. The other methods take over, or find the cause."""
        grid, partial = self.problem.grid, self.problem.partial
        if grid.cells is None:
            pairs = self._assign_tables(weights)
            if pairs[0] < 0:
                return None
            return pairs[self.sign * weights[pairs] < 0] if partial else pairs
        if self.repeatable or partial or grid.shape[0] > grid.shape[1]:
            return None
        pairs = assign_sparse(weights, grid.cells, grid.shape, self.sign, 3.0)
        return None if pairs[0] < 0 else pairs

    def _assign_tables(self, weights: Floats) -> Ints:
        """The pairs of each table in a run of them. Those of a table that failed start with a negative number."""
        height, width = self.problem.grid.shape
        if height <= width:
            return assign_tables(weights, (height, width), self.sign, self.problem.partial, self._rate)
        turned = weights.reshape(-1, height, width).transpose(0, 2, 1).ravel()
        cells = assign_tables(turned, (width, height), self.sign, self.problem.partial, self._rate)
        return np.where(cells < 0, cells, cells % height * width + cells // height)

    def _many_tables(self, stack: Floats) -> Ints:
        pairs = self._assign_tables(stack.ravel()).reshape(len(stack), -1)
        for failed in np.flatnonzero(pairs[:, 0] < 0):
            solver = self._compiled if self.repeatable else Hungarian(self.problem, self.maximize)
            pairs[failed] = solver.pairs(stack[failed], pairs[0, :0], pairs[0, :0])
        return pairs

    @cached_property
    def _rate(self) -> float:
        """The rows that the direct method may read for each that it places, before shortlists are quicker."""
        if self.repeatable:
            return math.inf
        short, long = sorted(self.problem.grid.shape)
        return 1.5 if short * long <= _QUICK_TABLE or short <= 0.7 * long else 0.1

    @cached_property
    def _by_table(self) -> bool:
        return not self.problem.many_to_many and table_size(self.problem) <= SMALL_TABLE

    @cached_property
    def _dense_work(self) -> int:
        """At worst, placing each pair reads a row for every other."""
        problem = self.problem
        width = problem.grid.shape[1 - problem.filled_side]
        return max(problem.size**2 * width, 100 * math.prod(problem.grid.shape))

    @cached_property
    def _seconds(self) -> float:
        """About how long a solve takes without the compiled code."""
        return 0.0 if self.repeatable else min(self._table_seconds, 2e-6 * len(self.problem.grid))

    @cached_property
    def _table_seconds(self) -> float:
        entries = table_size(self.problem)
        return 1.5e-9 * entries * self.problem.size**0.5 if entries <= 10 * _LARGEST_TABLE else math.inf

    @cached_property
    def _borrowed(self) -> Backend:
        """For a large problem, without the compiled code."""
        if self._by_table or self._seconds == self._table_seconds:
            return self._scipy
        from ._ortools import RefinedOrTools

        return RefinedOrTools(self.problem, self.maximize)

    @cached_property
    def _compiled(self) -> Backend:
        if self.repeatable:
            return self._scipy if self._by_table else self._dense
        is_quick = self._dense_work <= DENSE_WORK and not self.problem.one_to_one
        return self._dense if is_quick else self._hungarian

    @cached_property
    def _seating(self) -> Seating | None:
        return Seating.of(self.problem) if self._by_table else None

    @cached_property
    def _ortools(self) -> Backend:
        from ._ortools import OrTools

        return OrTools(self.problem, self.maximize)

    @cached_property
    def _scipy(self) -> Scipy:
        return Scipy(self.problem, self.maximize, _assign)

    @cached_property
    def _dense(self) -> Backend:
        return Dense(self.problem, self.maximize)

    @cached_property
    def _hungarian(self) -> Backend:
        return Hungarian(self.problem, self.maximize)


class Compiled(Automatic):
    """The same, but it waits for the compiled code at once."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        LOADER.load()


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
