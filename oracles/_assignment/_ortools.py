"""The OR-Tools back end: a minimum-cost flow on weights rounded to integers."""

import math

import numpy as np
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

from .._arrays import Floats, Ints
from .._errors import Infeasible, SolverError
from ._backend import Backend
from ._face import face_of
from ._jit._loading import LOADER
from ._problem import Problem, Sides


class OrTools(Backend):
    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self._row, self._col = problem.ends
        height, width = problem.grid.shape
        self._nodes = np.arange(height + width + 2)  # the rows, the columns, a source and a sink
        rows, cols = self._nodes[:height], self._nodes[height:-2]
        source, sink = self._nodes[-2:]
        self._feeding_arcs = (
            np.concatenate([np.full(height, source), cols, [source]]),
            np.concatenate([rows, np.full(width + 1, sink)]),
        )

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        return self._solve(self.cost_factor(weights) * weights, include, exclude)[0]

    def _solve(self, costs: Floats, include: Ints, exclude: Ints) -> tuple[Ints, Ints]:
        """The best matching under rounded costs, and the pairs that it was chosen from."""
        need, room = self.problem.limits_after(include)
        size = self.problem.size - len(include)
        usable = (room[0][self._row] > 0) & (room[1][self._col] > 0)
        usable[include] = usable[exclude] = False
        optional = self.problem.partial and self.problem.least is None
        if optional:
            usable &= costs < 0
        arcs = np.flatnonzero(usable)
        while True:
            chosen = arcs[self._flow(arcs, costs[arcs], need, room, size)]
            if optional or not len(chosen):
                break
            # A huge penalty rounds the other costs away. Without the pairs that cannot win, they count again.
            spread = float(max(-costs[arcs].min(), costs[chosen].max()))
            if spread * size * 16 >= np.abs(costs[arcs]).max():
                break
            arcs = arcs[costs[arcs] <= spread * size * 2]
        return np.concatenate([include, chosen]), arcs

    def _flow(self, arcs: Ints, costs: Floats, need: Sides, room: Sides, size: int) -> Ints:
        """Which of `arcs` carry the cheapest flow from a source, through rows and columns, to a sink."""
        flow, nodes = SimpleMinCostFlow(), self._nodes
        add = flow.add_arcs_with_capacity_and_unit_cost
        heads = len(room[0]) + self._col[arcs]
        pairs = add(self._row[arcs], heads, np.ones(len(arcs), np.intp), _integers(costs, len(nodes)))
        optional = np.concatenate([room[0] - need[0], room[1] - need[1], [size * self.problem.partial]])
        add(*self._feeding_arcs, optional, np.zeros(len(optional), np.intp))
        supplies = np.concatenate([need[0], -need[1], [size - need[0].sum(), need[1].sum() - size]])
        flow.set_nodes_supplies(nodes, supplies)
        status = flow.solve()
        if status == flow.INFEASIBLE:
            raise Infeasible
        if status != flow.OPTIMAL:
            raise SolverError(f"OR-Tools ended with the status {status.name}")
        return np.flatnonzero(flow.flows(pairs))


class RefinedOrTools(OrTools):
    """A second solve, among the matchings that rounding could not tell apart, makes it as precise as a float."""

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        return LOADER.metered(self._refined, weights, include, exclude)

    def _refined(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        costs = self.cost_factor(weights) * weights
        pairs, arcs = self._solve(costs, include, exclude)
        nodes, rounded = sum(self.problem.grid.shape) + 2, costs.copy()
        shift = _shift(costs[arcs], nodes)
        rounded[arcs] = np.ldexp(_integers(costs[arcs], nodes), -shift)
        if np.array_equal(rounded, costs):
            return pairs
        face = face_of(self.problem, costs, rounded, math.ldexp(0.75, -shift), pairs, arcs)
        if face is None:
            raise SolverError("OR-Tools gave a flow that is not the cheapest")
        return OrTools(face.problem, maximize=False).pairs(face.costs, face.include, face.exclude)


def _shift(costs: Floats, nodes: int) -> int:
    """The power of two to scale by. The solver multiplies by the node count, and sums along paths, in 63 bits."""
    return 60 - 2 * nodes.bit_length() - math.frexp(np.abs(costs).max(initial=0.0))[1]


def _integers(costs: Floats, nodes: int) -> Ints:
    integers: Ints = np.rint(np.ldexp(costs, _shift(costs, nodes))).astype(np.intp)
    return integers
