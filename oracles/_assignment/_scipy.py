"""The back end for small problems: `scipy.optimize.linear_sum_assignment` on a dense table."""

from contextlib import suppress

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._arrays import Floats, Ints
from .._errors import Infeasible
from .._solution import Solution
from ._backend import Backend
from ._problem import Problem


class Scipy(Backend):
    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self._shape = problem.grid.shape
        self._one_to_one = all((room == 1).all() for room in problem.room)
        self._lines = np.arange(self._shape[0]), np.arange(self._shape[1])
        # A partial matching is a full one in which the pairs that gain nothing cost 0 and are dropped.
        self._barred = 0.0 if problem.partial else np.inf

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        table = self._table(weights, include, exclude)
        if self._one_to_one and not len(include):
            return self._worthwhile(table, *_assign(table))
        capacity, demand = self.problem.room_after(include)
        rows, cols = self._lines[0].repeat(capacity), self._lines[1].repeat(demand)
        if not self.problem.many_to_many:
            row, col = _assign(table.take(rows, axis=0).take(cols, axis=1))
            row, col = rows[row], cols[col]
        elif len(rows) <= len(cols):
            row, col = self._assign_once_each(table, rows, cols)
        else:
            col, row = self._assign_once_each(table.T, cols, rows)
        return np.concatenate([include, self._worthwhile(table, row, col)])

    def top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        if k != 2 or len(include) or len(exclude) or not self._one_to_one:
            return super().top(weights, k, include, exclude)
        table = self._table(weights, include, exclude)
        row, col = _assign(table)
        best = self.solution(self._worthwhile(table, row, col), weights)
        others = self._best_lacking_a_pair(table, row, col)
        if self.problem.partial:
            others += self._best_with_another_pair(best.indices, weights)
        solutions = [self.solution(pairs, weights) for pairs in others]
        return [best, *sorted(solutions, key=lambda solution: self.sign * solution.value)[:1]]

    def _table(self, weights: Floats, include: Ints, exclude: Ints) -> Floats:
        """Costs, rows by columns, with the pairs that are already decided barred."""
        huge = np.abs(weights).max() > 1e280  # their sums could overflow
        costs = self.sign * (2.0**-100 if huge else 1.0) * weights
        if self.problem.partial:
            np.minimum(costs, 0.0, out=costs)
        if len(include) or len(exclude):
            costs[include] = costs[exclude] = self._barred
        if self.problem.grid.cells is None:
            return costs.reshape(self._shape)
        table = np.full(self._shape, self._barred)
        table.put(self.problem.grid.cells, costs)
        return table

    def _worthwhile(self, table: Floats, row: Ints, col: Ints) -> Ints:
        if self.problem.partial:
            gains = table[row, col] < 0
            row, col = row[gains], col[gains]
        return self.problem.positions(row, col)

    def _assign_once_each(self, table: Floats, rows: Ints, cols: Ints) -> tuple[Ints, Ints]:
        """Fill every copy of a row, and repeat no pair.

        Each pair gets a row and a column of its own, which match each other while it is unused.
        A copy of its row that takes that column sends that row to a copy of its column.
        """
        row, col = np.nonzero(table < self._barred)
        count, skips = len(row), len(rows) * self.problem.partial
        gadget = np.full((count + len(rows), count + len(cols) + skips), np.inf)
        np.fill_diagonal(gadget[:count, :count], 0.0)
        gadget[:count, count : count + len(cols)][col[:, None] == cols] = 0.0
        gadget[count:, :count] = np.where(rows[:, None] == row, table[row, col], np.inf)
        gadget[count:, count + len(cols) :] = 0.0
        taken = _assign(gadget)[1][count:]
        taken = taken[taken < count]
        return row[taken], col[taken]

    def _best_lacking_a_pair(self, table: Floats, row: Ints, col: Ints) -> list[Ints]:
        """The best of the matchings that lack one of these pairs, if there is one."""
        found = []
        for cell in zip(row.tolist(), col.tolist(), strict=True):
            if (cost := table[cell]) < self._barred:
                table[cell] = self._barred
                with suppress(ValueError):
                    other = linear_sum_assignment(table)
                    found.append((sum(table[other].tolist()), cell, other))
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


def _assign(table: Floats) -> tuple[Ints, Ints]:
    try:
        row, col = linear_sum_assignment(table)
    except ValueError:
        raise Infeasible from None
    return row, col
