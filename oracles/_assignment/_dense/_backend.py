"""From `Assignment`'s pairs to the table's flow and back, and Murty's ranking on it."""

import heapq
from functools import cached_property

import numpy as np

from ..._arrays import NO_INDICES, Floats, Ints
from ..._errors import Infeasible
from .._backend import Backend
from .._jit._loading import LOADER
from .._jit._vectors import LANES, padded
from .._problem import Problem
from ._flow import NOWHERE, Flow, Network, branch

_Layout = tuple[Ints, Ints, Ints, Ints]


class Dense(Backend):
    """It keeps nothing between calls. The flow's rows are the side with less room."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self._side = problem.filled_side
        self._height, self._width = problem.grid.shape[self._side], problem.grid.shape[1 - self._side]
        self._size = padded(self._width + 2)

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        return self.ranked(weights, 1, include, exclude)[0]

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Ints]:
        net, flow = self._start(weights, include, exclude)
        kept, losses = np.full(k - 1, np.inf), np.empty(len(flow.node))
        loss, child, banned = 0.0, NOWHERE, np.empty(0, np.intp)
        children: list[tuple[float, int, int, Flow, Ints]] = []
        found: list[Ints] = []
        while True:
            last = len(found) == k - 1
            LOADER.ready()
            if not LOADER.metered(
                branch.run, net, flow, banned, child, loss, kept[:0] if last else kept, losses
            ):
                raise Infeasible
            found.append(self._pairs_of(net, flow, include))
            if last:
                return found
            slots = (losses < np.inf).nonzero()[0]
            for slot, other in zip(slots.tolist(), losses[slots].tolist(), strict=True):
                heapq.heappush(children, (other, len(found), slot, flow, banned))
            if not children:
                return found
            loss, _, child, flow, banned = heapq.heappop(children)
            banned = np.array([*banned.tolist(), net.slot_row[child] * self._size + flow.node[child]])
            flow = Flow._make([array.copy() for array in flow])

    def _start(self, weights: Floats, include: Ints, exclude: Ints) -> tuple[Network, Flow]:
        height, width, size = self._height, self._width, self._size
        slot_row, may_idle, low, high = self._layout(include) if len(include) else self._usual_layout
        factor, grid = self.cost_factor(weights), self.problem.grid
        costs = np.empty((height + 1, size))
        costs[height] = costs[:, width:] = np.inf
        costs[:height, width] = 0.0
        table = costs[:height, :width].T if self._side else costs[:height, :width]
        if grid.cells is None:
            np.multiply(weights.reshape(grid.shape), factor, out=table)
        else:
            table[:] = np.inf
            table[self.problem.ends] = factor * weights
        for decided in include, exclude:
            if len(decided):
                table[grid.coordinates(decided)] = np.inf
        slots = len(slot_row)
        floats = np.zeros(5 * size + height + LANES)
        floats = floats[(-floats.ctypes.data >> 3) % LANES :]  # so that no vector straddles two cache lines
        price, floats = floats[:size], floats[size : 5 * size + height]
        price[width + 2 :] = np.inf
        net = Network(
            costs.ravel(), costs.flatten(), slot_row, low, high, floats, np.empty(4 * size + slots, np.int32)
        )
        return net, Flow(np.full(slots, NOWHERE), np.ones(slots, bool), low.copy(), may_idle.copy(), price)

    @cached_property
    def _usual_layout(self) -> _Layout:
        return self._layout(NO_INDICES)

    def _layout(self, include: Ints) -> _Layout:
        """Each slot's row, the slots that each row may leave idle, and the limits of each node."""
        need, room = self.problem.limits_after(include)
        slot_row = np.arange(self._height).repeat(room[self._side])
        low, high = np.zeros((2, self._width + 1), np.intp)
        low[:-1], high[:-1], high[-1] = need[1 - self._side], room[1 - self._side], len(slot_row)
        return slot_row, room[self._side] - need[self._side], low, high

    def _pairs_of(self, net: Network, flow: Flow, include: Ints) -> Ints:
        ends = net.slot_row, flow.node
        if self.problem.partial:
            busy = flow.node < self._width
            ends = ends[0][busy], ends[1][busy]
        pairs = self.problem.positions(ends[self._side], ends[1 - self._side])
        return np.concatenate([pairs, include]) if len(include) else pairs
