"""From `Assignment`'s pairs to the flow's arcs and back, and the warm start between calls."""

import numpy as np

from ..._arrays import NO_INDICES, Floats, Ints
from .._backend import Backend
from .._feasibility import unusable_pairs
from .._jit._marks import fixed
from .._problem import Problem
from ._murty import runners_up
from ._network import Flow, Graph, flow_at, used_arcs
from ._solve import OddWeight, Solver

_MANY_BANS = 32  # for each row: a search reads them all, so beyond this the arcs are better left out
_LOPSIDED = 8  # one side's rows take this many times the pairs of the other's


def _placed_side(problem: Problem) -> int:
    """The side that is filled, unless its lists are long: placing a pair reads its row's whole shortlist."""
    side = problem.filled_side
    own, other = (int(problem.room[each].max()) for each in (side, 1 - side))
    equal = problem.totals[0] == problem.totals[1]
    return 1 - side if own > other * (1 if equal else _LOPSIDED) else side


class Hungarian(Backend):
    """It starts from its last answer. The flow's rows are the problem's rows or its columns."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        side = self._side = _placed_side(problem)
        self._fills_rows = not problem.partial and problem.totals[side] == problem.size
        self._width = problem.grid.shape[1 - side]
        self._first_arc = np.append(0, problem.degrees[side].cumsum())
        self._arc_col = self._cells = np.empty(0, np.intp)
        self._pair_of_arc: Ints | None = None
        if problem.grid.cells is not None:
            row, col = problem.ends
            if side:
                order = self._pair_of_arc = np.argsort(col, kind="stable")
                self._arc_col, self._cells = row[order], (col * self._width + row)[order]
            else:
                self._arc_col, self._cells = col, problem.grid.cells
        # The last answer's arcs, row by row, and its prices. Replaced whole and never written to, so threads
        # can share it and a failed call cannot spoil it. Every use checks it against the new weights.
        self._warm: tuple[Ints, Floats] | None = None

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        return self.ranked(weights, 1, include, exclude)[0]

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Ints]:
        if len(weights) > len(exclude) > max(len(weights) // 16, _MANY_BANS * len(self._first_arc)):
            self.cost_factor(weights)  # those left out must be finite too
            kept = np.delete(np.arange(len(weights)), exclude)
            thin = self.fresh(self.problem.only(kept))
            return [
                kept[pairs] for pairs in thin.ranked(weights[kept], k, kept.searchsorted(include), NO_INDICES)
            ]
        try:
            return self._ranked(weights, self.sign, k, include, exclude)
        except OddWeight:
            pass
        return self._ranked(weights, self.cost_factor(weights), k, include, exclude)

    def _ranked(self, weights: Floats, factor: float, k: int, include: Ints, exclude: Ints) -> list[Ints]:
        solver = Solver(self._graph(weights, factor, include, exclude))
        flow = solver.solve(self._warm_flow(solver.graph))
        if flow is None:  # an auction stalls where there is no matching, or on pairs that none can use
            exclude = np.append(exclude, unusable_pairs(self.problem, include, exclude))
            solver = Solver(self._graph(weights, factor, include, exclude))
            flow = solver.solve_by_paths()
        best = used_arcs(solver.graph, flow)
        if not len(include):
            self._warm = best, flow.price[: self._width + 1].copy()
        return [np.append(self._pairs_of(arcs), include) for arcs in [best, *runners_up(solver, flow, k - 1)]]

    def _graph(self, weights: Floats, factor: float, include: Ints, exclude: Ints) -> Graph:
        need, room = self.problem.limits_after(include)
        capacity, demand = room[self._side], room[1 - self._side]
        may_idle = np.zeros_like(capacity) if self._fills_rows else capacity - need[self._side]
        # Where both sides are full, filling the rows fills the columns.
        optional = (
            demand
            if self._fills_rows and self._side != self.problem.filled_side
            else demand - need[1 - self._side]
        )
        if self._pair_of_arc is not None:
            weights = weights[self._pair_of_arc]
        elif self._side:
            weights = weights.reshape(self._width, -1).T.ravel()
        ends = self.problem.grid.coordinates(np.append(include, exclude))
        banned = np.sort(ends[self._side] * self._width + ends[1 - self._side])
        return Graph(
            first_arc=self._first_arc,
            arc_col=fixed(self._arc_col),
            cells=fixed(self._cells),
            weights=fixed(weights),
            sign=factor,
            banned=self._cells.searchsorted(banned) if len(self._cells) else banned,
            first_slot=np.append(0, capacity.cumsum()),
            slot_row=np.arange(len(capacity)).repeat(capacity),
            may_idle=may_idle,
            demand=demand.copy(),
            optional=optional.copy(),
            partial=not self._fills_rows,
        )

    def _warm_flow(self, graph: Graph) -> Flow | None:
        """As much of the last answer as still fits."""
        if (warm := self._warm) is None:
            return None
        arcs, prices = warm
        arcs = np.setdiff1d(arcs, graph.banned, assume_unique=True) if len(graph.banned) else arcs
        row, col = np.divmod(graph.cells[arcs] if len(graph.cells) else arcs, self._width)
        slots = graph.first_slot[row] + np.arange(len(row)) - row.searchsorted(row)
        fits = (slots < graph.first_slot[row + 1]) & (graph.demand[col] > 0)
        flow = flow_at(graph, prices[:-1], prices[-1])
        if graph.partial:
            flow.col[:] = self._width
        flow.col[slots[fits]], flow.cost[slots[fits]] = col[fits], graph.sign * graph.weights[arcs[fits]]
        return flow

    def _pairs_of(self, arcs: Ints) -> Ints:
        if self._pair_of_arc is not None:
            return self._pair_of_arc[arcs]
        return self.problem.positions(arcs % self._width, arcs // self._width) if self._side else arcs
