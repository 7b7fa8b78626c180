"""The OR-Tools back end: a minimum-cost flow on weights rounded to integers."""

import math

import numpy as np
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

from .._arrays import Floats, Ints
from .._errors import Infeasible, SolverError
from ._backend import Backend
from ._problem import Problem


class OrTools(Backend):
    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self._row, self._col = problem.ends

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        room = self.problem.room_after(include)
        size = self.problem.size - len(include)
        costs = self.sign * weights
        usable = (room[0][self._row] > 0) & (room[1][self._col] > 0)
        usable[include] = usable[exclude] = False
        if self.problem.partial:
            usable &= costs < 0
        arcs = np.flatnonzero(usable)
        while True:
            chosen = arcs[self._flow(arcs, costs[arcs], room, size)]
            if self.problem.partial or not len(chosen):
                break
            # A huge penalty rounds the other costs away. Without the pairs that cannot win, they count again.
            spread = float(max(-costs[arcs].min(), costs[chosen].max()))
            if spread * size * 16 >= np.abs(costs[arcs]).max():
                break
            arcs = arcs[costs[arcs] <= spread * size * 2]
        return np.concatenate([include, chosen])

    def _flow(self, arcs: Ints, costs: Floats, room: tuple[Ints, Ints], size: int) -> Ints:
        """Which of `arcs` carry the cheapest flow from a source, through rows and columns, to a sink."""
        rows, cols = np.arange(len(room[0])), len(room[0]) + np.arange(len(room[1]))
        source, sink = int(cols[-1]) + 1, int(cols[-1]) + 2
        flow = SimpleMinCostFlow()
        add = flow.add_arcs_with_capacity_and_unit_cost
        pairs = add(self._row[arcs], cols[self._col[arcs]], np.ones_like(arcs), _integers(costs, sink + 1))
        add(np.full_like(rows, source), rows, room[0], np.zeros_like(rows))
        add(cols, np.full_like(cols, sink), room[1], np.zeros_like(cols))
        if self.problem.partial:
            flow.add_arc_with_capacity_and_unit_cost(source, sink, size, 0)
        flow.set_node_supply(source, size)
        flow.set_node_supply(sink, -size)
        status = flow.solve()
        if status == flow.INFEASIBLE:
            raise Infeasible
        if status != flow.OPTIMAL:
            raise SolverError(f"OR-Tools ended with the status {status.name}")
        return np.flatnonzero(flow.flows(pairs))


def _integers(costs: Floats, nodes: int) -> Ints:
    """Scaled by a power of two. The solver multiplies by the node count, and sums along paths, in 63 bits."""
    bits = 60 - 2 * nodes.bit_length()
    _, exponent = math.frexp(np.abs(costs).max(initial=0.0))
    integers: Ints = np.rint(np.ldexp(costs, bits - exponent)).astype(np.intp)
    return integers
