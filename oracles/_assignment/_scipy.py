"""Any problem as one table for `scipy.optimize.linear_sum_assignment`, or for its compiled twin."""

import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from .._arrays import NO_INDICES, Bools, Floats, Ints
from .._errors import Infeasible
from ._backend import Backend, Matchings
from ._jit._loading import LOADER
from ._problem import Problem, Sides

Assign = Callable[[Floats], Sides]
"""The rows and columns of the cheapest assignment of a table. It raises `Infeasible`."""


def scipy_assign(table: Floats) -> Sides:
    try:
        row, col = LOADER.metered(_solver(), table)
    except ValueError:
        raise Infeasible from None
    return row, col


@cache
def _solver() -> Assign:
    from scipy.optimize import linear_sum_assignment

    solver: Assign = linear_sum_assignment
    return solver


def table_size(problem: Problem) -> int:
    """The entries of the largest table that `Scipy` forms."""
    whole = math.prod(problem.grid.shape)
    if problem.one_to_one:
        return whole
    rows, cols = (room + len(problem.grid) * problem.many_to_many for room in problem.total_room)
    if problem.least is None:
        return max(rows * cols, whole)
    return max((max(rows, cols) + min(problem.total_room) * problem.partial) ** 2, whole)


class Scipy(Backend):
    """A row or column that takes several pairs gets a copy for each."""

    def __init__(self, problem: Problem, maximize: bool, assign: Assign = scipy_assign) -> None:
        super().__init__(problem, maximize)
        self._assign = assign
        # With no minimum, a partial matching is a full one whose pairs that gain nothing cost 0, and are dropped.
        self._clipped = problem.partial and problem.least is None
        self._barred = 0.0 if self._clipped else np.inf

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        problem, table = self.problem, self._table(weights, include, exclude)
        if problem.one_to_one and not len(include):
            return self._worthwhile(table, *self._assign(table))
        copies, optional = self._copies(include) if len(include) else self._usual_copies
        rows, cols = copies
        if not problem.many_to_many:
            row, col = self._assign_required(table.take(rows, axis=0).take(cols, axis=1), optional)
            row, col = rows[row], cols[col]
        elif len(rows) <= len(cols):
            row, col = self._assign_once_each(table, rows, cols, optional)
        else:
            col, row = self._assign_once_each(table.T, cols, rows, optional[::-1])
        pairs = self._worthwhile(table, row, col)
        return np.concatenate([include, pairs]) if len(include) else pairs

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> Matchings:
        if k != 2 or len(include) or len(exclude) or not self.problem.one_to_one:
            return super().ranked(weights, k, include, exclude)
        table = self._table(weights, NO_INDICES, NO_INDICES)
        row, col = self._assign(table)
        best, others = self._worthwhile(table, row, col), self._best_lacking_a_pair(table, row, col)
        if self.problem.partial:
            others += self._best_with_another_pair(best, weights)
            others.sort(key=lambda pairs: self.sign * weights[pairs].sum())
        return [best, *others[:1]]

    def _table(self, weights: Floats, include: Ints, exclude: Ints) -> Floats:
        """Costs, rows by columns, with the pairs that are already decided barred."""
        grid, costs = self.problem.grid, self.cost_factor(weights) * weights
        if self._clipped:
            np.minimum(costs, 0.0, out=costs)
        if len(include) or len(exclude):
            costs[include] = costs[exclude] = self._barred
        if grid.cells is None:
            return costs.reshape(grid.shape)
        table = np.full(grid.shape, self._barred)
        table.put(grid.cells, costs)
        return table

    @cached_property
    def _usual_copies(self) -> tuple[Sides, list[Bools]]:
        return self._copies(NO_INDICES)

    def _copies(self, include: Ints) -> tuple[Sides, list[Bools]]:
        """The row or column that each copy stands for and, if there are minimums, which copies may go unused."""
        need, room = self.problem.limits_after(include)
        copies = np.arange(len(room[0])).repeat(room[0]), np.arange(len(room[1])).repeat(room[1])
        if self.problem.least is None:
            return copies, []
        return copies, [
            np.arange(len(lines)) - lines.searchsorted(lines) >= least[lines]
            for lines, least in zip(copies, need, strict=True)
        ]

    def _worthwhile(self, table: Floats, row: Ints, col: Ints) -> Ints:
        if self._clipped:
            gains = table[row, col] < 0
            row, col = row[gains], col[gains]
        return self.problem.positions(row, col)

    def _assign_required(self, table: Floats, optional: list[Bools]) -> Sides:
        """Leave out only rows and columns that are `optional`: stand-ins take those, and fill a square."""
        if not optional:
            return self._assign(table)
        height, width = table.shape
        size = width + int(optional[0].sum()) if self.problem.partial else max(height, width)
        if self.problem.partial:
            size = min(size, height + int(optional[1].sum()))
        square = np.zeros((size, size))
        square[:height, :width] = table
        square[:height, width:][~optional[0]] = square[height:, :width][:, ~optional[1]] = np.inf
        row, col = self._assign(square)
        real = (row < height) & (col < width)
        return row[real], col[real]

    def _assign_once_each(self, table: Floats, rows: Ints, cols: Ints, optional: list[Bools]) -> Sides:
        """Repeat no pair.

        Each pair gets a row and a column of its own, which match each other while it is unused.
        A copy of its row that takes that column sends that row to a copy of its column.
        """
        row, col = np.nonzero(table < self._barred)
        count, skips = len(row), len(rows) * self._clipped
        gadget = np.full((count + len(rows), count + len(cols) + skips), np.inf)
        np.fill_diagonal(gadget[:count, :count], 0.0)
        gadget[:count, count : count + len(cols)][col[:, None] == cols] = 0.0
        gadget[count:, :count] = np.where(rows[:, None] == row, table[row, col], np.inf)
        gadget[count:, count + len(cols) :] = 0.0
        optional = [np.append(np.zeros(count, bool), copies) for copies in optional]
        taker, taken = self._assign_required(gadget, optional)
        taken = taken[(taker >= count) & (taken < count)]
        return row[taken], col[taken]

    def _best_lacking_a_pair(self, table: Floats, row: Ints, col: Ints) -> list[Ints]:
        """The best of the matchings that lack one of these pairs, if there is one."""
        found = []
        for cell in zip(row.tolist(), col.tolist(), strict=True):
            if (cost := table[cell]) < self._barred:
                table[cell] = self._barred
                try:
                    other = self._assign(table)
                    found.append((sum(table[other].tolist()), cell, other))
                except Infeasible:
                    pass
                table[cell] = cost
        if not found:
            return []
        _, cell, other = min(found)
        table[cell] = self._barred
        return [self._worthwhile(table, *other)]

    def _best_with_another_pair(self, pairs: Ints, weights: Floats) -> list[Ints]:
        """The best superset of a best matching, if there is one. No pair gains, so it adds just one."""
        if len(pairs) == self.problem.size:
            return []
        capacity, demand = self.problem.room_after(pairs)
        row, col = self.problem.ends
        fitting = np.flatnonzero(capacity[row] * demand[col])
        return [np.append(pairs, fitting[np.argmin(self.sign * weights[fitting])])] if len(fitting) else []
