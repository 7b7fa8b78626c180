"""From `Assignment`'s pairs to the flow's arcs and back, and the warm start between calls."""

import numpy as np

from ..._arrays import Floats, Ints, frozen
from ..._solution import Solution
from .._backend import Backend
from .._feasibility import unusable_pairs
from .._problem import Problem
from ._murty import runners_up
from ._network import Flow, Graph, empty_flow, is_huge, used_arcs
from ._solve import Solver


class Hungarian(Backend):
    """The flow's rows are the side that is filled, so a problem with spare rows is solved transposed."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        side = self._side = problem.filled_side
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
        return self._ranked(weights, 1, include, exclude)[0]

    def top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        ranked = [self.solution(pairs, weights) for pairs in self._ranked(weights, k, include, exclude)]
        free = (
            one.indices[~np.isin(one.indices, include)] if len(include) else one.indices for one in ranked
        )
        sizes = [np.abs(weights[pairs]).max(initial=0.0) for pairs in free]
        small = sizes[0] / 1024
        kept = [one for one, size in zip(ranked, sizes, strict=True) if size >= small]
        if len(kept) == len(ranked):
            return ranked
        # Losses count from the best, whose weights round far smaller ones away. Those are ranked on their own.
        large = np.setdiff1d(np.flatnonzero(np.abs(weights) >= small), include, assume_unique=True)
        cold = Hungarian(self.problem, self.maximize)
        rest = cold.top(weights, len(ranked) - len(kept), include, np.union1d(exclude, large))
        return [kept[0], *sorted(kept[1:] + rest, key=lambda one: self.sign * one.value)]

    def _ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Ints]:
        solver = Solver(self._graph(weights, include, exclude))
        flow = solver.solve(self._warm_flow(solver.graph))
        if flow is None:  # an auction stalls where there is no matching, or on pairs that none can use
            exclude = np.append(exclude, unusable_pairs(self.problem, include, exclude))
            solver = Solver(self._graph(weights, include, exclude))
            flow = solver.solve_by_paths()
        best = used_arcs(solver.graph, flow)
        if not len(include):
            self._warm = best, flow.price[: self._width].copy()
        return [np.append(self._pairs_of(arcs), include) for arcs in [best, *runners_up(solver, flow, k - 1)]]

    def _graph(self, weights: Floats, include: Ints, exclude: Ints) -> Graph:
        room = self.problem.room_after(include)
        capacity, demand = room[self._side], room[1 - self._side]
        if self._pair_of_arc is not None:
            weights = weights[self._pair_of_arc]
        elif self._side:
            weights = weights.reshape(self._width, -1).T.ravel()
        weights = frozen(np.require(weights, requirements=["C", "A"]).view())  # one type, so one compilation
        ends = self.problem.grid.coordinates(np.append(include, exclude))
        banned = np.sort(ends[self._side] * self._width + ends[1 - self._side])
        return Graph(
            first_arc=self._first_arc,
            arc_col=frozen(self._arc_col),
            cells=frozen(self._cells),
            weights=weights,
            sign=self.sign * (2.0**-100 if is_huge(weights) else 1.0),
            banned=self._cells.searchsorted(banned) if len(self._cells) else banned,
            first_slot=np.append(0, capacity.cumsum()),
            slot_row=np.arange(len(capacity)).repeat(capacity),
            demand=demand.copy(),
            partial=self.problem.partial,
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
        flow = empty_flow(graph)
        if graph.partial:
            flow.col[:] = self._width
        flow.col[slots[fits]], flow.cost[slots[fits]] = col[fits], graph.sign * graph.weights[arcs[fits]]
        flow.price[: self._width] += prices
        return flow

    def _pairs_of(self, arcs: Ints) -> Ints:
        if self._pair_of_arc is not None:
            return self._pair_of_arc[arcs]
        return self.problem.positions(arcs % self._width, arcs // self._width) if self._side else arcs
