"""From `Assignment`'s pairs to the table's flow and back."""

import numpy as np

from ..._arrays import NO_INDICES, Floats, Ints
from ..._errors import Infeasible
from .._backend import Backend, Matchings
from .._jit._loading import LOADER
from .._jit._marks import SLICE
from .._jit._vectors import padded
from .._problem import Problem
from ._flow import Network
from ._ranking import empty_start, rank, storage

_Layout = tuple[Ints, Ints, Ints, Ints]


class Dense(Backend):
    """It keeps no answer between calls. The flow's rows are the side with less room."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        super().__init__(problem, maximize)
        self._side, shape = problem.filled_side, problem.grid.shape
        self._height, self._width = shape[self._side], shape[1 - self._side]
        self._blank = np.empty((self._height + 1, padded(self._width + 2)))
        self._blank.fill(np.inf)
        self._blank[:-1, self._width] = 0.0
        self._usual_layout: _Layout | None = None
        self._parts_a_call = 2 + SLICE // max(self._blank.size, problem.size * self._width)

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        best: Ints = self.ranked(weights, 1, include, exclude)[0]
        return best

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> Matchings:
        costs = self._costs(weights, include, exclude)
        if len(include):
            slot_row, low, high, start = self._layout(include)
        else:
            slot_row, low, high, start = self._usual_layout = self._usual_layout or self._layout(NO_INDICES)
        net = Network(costs.ravel(), costs.flatten(), slot_row, low, high)
        ints, floats, lists = storage(net, start, k)
        found = stop = 0
        while found == stop < k:
            stop = min(stop + (self._parts_a_call if LOADER.ready() else 2), k)
            found = LOADER.metered(rank.run, net, ints, floats, lists, k, found, stop)
        if not found:
            raise Infeasible
        nodes = ints[: found * len(start)].reshape(found, -1)[:, : len(slot_row)]
        return self._matchings(slot_row, nodes, include)

    def _costs(self, weights: Floats, include: Ints, exclude: Ints) -> Floats:
        costs, factor, grid = self._blank.copy(), self.cost_factor(weights), self.problem.grid
        table = costs[:-1, : self._width].T if self._side else costs[:-1, : self._width]
        if grid.cells is None:
            table[...] = (weights if factor == 1 else factor * weights).reshape(grid.shape)
        else:
            table[self.problem.ends] = factor * weights
        if len(include) or len(exclude):
            table[grid.coordinates(np.concatenate([include, exclude]))] = np.inf
        return costs

    def _layout(self, include: Ints) -> _Layout:
        """Each slot's row, the limits of each node, and the empty flow."""
        need, room = self.problem.limits_after(include)
        own, other = self._side, 1 - self._side
        slot_row = np.arange(self._height).repeat(room[own])
        low, high = np.zeros(self._width + 1, np.intp), np.empty(self._width + 1, np.intp)
        low[:-1], high[:-1], high[-1] = need[other], room[other], len(slot_row)
        return slot_row, low, high, empty_start(len(slot_row), low, room[own] - need[own])

    def _matchings(self, slot_row: Ints, nodes: Ints, include: Ints) -> Matchings:
        ends = slot_row, nodes
        pairs = self.problem.positions(ends[self._side], ends[1 - self._side])
        if self.problem.partial:
            return [
                np.concatenate([own[busy], include])
                for own, busy in zip(pairs, nodes < self._width, strict=True)
            ]
        return np.hstack([pairs, np.tile(include, (len(pairs), 1))]) if len(include) else pairs
