"""Murty's ranking: each next matching is one shortest path away from an earlier one."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..._arrays import Bools, Ints
from .._jit._marks import SLICE
from ._network import EMPTY, Flow, Graph, arcs_of, copied, used_arcs
from ._paths import displace, near_arcs, next_cycle
from ._solve import Solver

_MANY_SLOTS = 100  # fewer are quicker to search one by one than to sift first


@dataclass(frozen=True)
class _Part:
    """The matchings that keep the held slots and avoid the banned arcs, and the best of them.

    The others fall into children. Child i drops the pair of `loose[i]` and keeps those before it.
    Further children keep every pair, add one of `extra`, and go without those before it.
    """

    graph: Graph
    flow: Flow
    loss: float
    loose: Ints
    extra: Ints


def runners_up(solver: Solver, best: Flow, wanted: int) -> list[Ints]:
    """The arcs of the next best flows. A low ceiling on the loss keeps searches short, so it starts low."""
    if not wanted:
        return []
    usual = _usual_reduced_cost(solver, best)
    ceiling = 0.01 * math.sqrt(wanted) * usual
    sifted = not len(solver.graph.arc_col) and not len(solver.graph.banned)
    while True:
        found = [used_arcs(solver.graph, flow) for flow in _Ranking(solver, best, wanted, ceiling)]
        if len(found) == wanted or ceiling == math.inf:
            return found
        ceiling = 4 * ceiling if 0 < ceiling < usual else math.inf
        if not sifted and ceiling > 0.1 * usual:  # many slots may have nowhere else to go, at any loss
            best, sifted = _with_forced_slots_held(solver.graph, best), True


def _with_forced_slots_held(graph: Graph, flow: Flow) -> Flow:
    """Those on no cycle of the residual graph, which a search would read in full to find that out."""
    from scipy.sparse import csgraph, csr_array

    sink, nodes, is_open = len(graph.demand), len(flow.price), np.ones(len(graph.weights), bool)
    is_open[graph.banned] = is_open[used_arcs(graph, flow)] = False
    arcs, row_nodes = np.flatnonzero(is_open), sink + 1 + graph.slot_row
    first = np.append(np.zeros(sink + 1, np.intp), arcs.searchsorted(graph.first_arc))
    heads = graph.arc_col[arcs] if len(graph.arc_col) else arcs % sink
    to_sink = np.append(np.flatnonzero(flow.spare), sink + 1 + np.flatnonzero(graph.may_idle))
    from_sink = np.flatnonzero(flow.spare < graph.optional)
    others = (
        np.concatenate([flow.col, to_sink, np.full_like(from_sink, sink)]),
        np.concatenate([row_nodes, np.full_like(to_sink, sink), from_sink]),
    )
    residual = csr_array((np.ones(len(arcs)), heads, first), shape=(nodes, nodes))
    residual += csr_array((np.ones(len(others[0])), others), shape=(nodes, nodes))
    _, component = csgraph.connected_components(residual, connection="strong")
    return flow._replace(cost=np.where(component[flow.col] == component[row_nodes], flow.cost, -np.inf))


def _usual_reduced_cost(solver: Solver, flow: Flow) -> float:
    """The median over a sample of the shortlisted arcs that are not tight."""
    lists = solver.lists
    entries = np.arange(0, len(lists.col), 1 + len(lists.col) // 500)
    rows = len(solver.graph.demand) + lists.first.searchsorted(entries, "right")
    reduced = lists.cost[entries] + flow.price[lists.col[entries]] - flow.price[rows]
    reduced = np.sort(reduced[reduced > 0])
    return float(reduced[len(reduced) // 2]) if len(reduced) else math.inf


class _Ranking:
    """The runners-up that lose less than `ceiling`. No child is searched out that cannot be one of them."""

    def __init__(self, solver: Solver, best: Flow, wanted: int, ceiling: float) -> None:
        self._solver, self._best, self._wanted, self._ceiling = solver, best, wanted, ceiling
        self._children: list[tuple[float, int, _Part, int]] = []
        self._arrival = count()
        self._least: list[float] = []  # the `wanted` least losses so far, negated to make a heap

    def __iter__(self) -> Iterator[Flow]:
        graph, flow, loss = self._solver.graph, self._best, 0.0
        for _ in range(self._wanted):
            self._split(graph, flow, loss)
            if not self._children:
                return
            loss, _, part, child = heapq.heappop(self._children)
            graph, flow = self._solve(part, child)
            yield flow

    @property
    def _limit(self) -> float:
        return -self._least[0] if len(self._least) == self._wanted else self._ceiling

    def _offer(self, part: _Part, child: int, gap: float) -> None:
        if (loss := part.loss + gap) < self._limit:
            heapq.heappush(self._children, (loss, next(self._arrival), part, child))
            (heapq.heappush if len(self._least) < self._wanted else heapq.heapreplace)(self._least, -loss)

    def _split(self, graph: Graph, flow: Flow, loss: float) -> None:
        if loss >= self._limit:
            return
        loose = np.flatnonzero((flow.cost > -np.inf) & (flow.col < len(graph.demand)))
        if len(loose) > _MANY_SLOTS and self._limit < math.inf:
            movable = self._on_cycles(graph, flow, loose, self._limit - loss)
            flow = flow._replace(cost=flow.cost.copy())
            flow.cost[loose[~movable]], loose = -np.inf, loose[movable]
        # In a scattered order, the slots held so far cut long chains of tight arcs into short ones.
        loose = loose[np.argsort(loose * 0.6180339887498949 % 1)]
        part = _Part(graph, flow, loss, loose, self._addable(graph, flow))
        for child, arc in enumerate(part.extra, len(loose)):
            self._offer(part, child, max(0.0, graph.sign * graph.weights[arc]))
        trial, done = flow._replace(cost=flow.cost.copy()), 0
        lists, search = self._solver.lists, self._solver.search
        while done < len(loose) and loss < self._limit:
            held, gap = next_cycle.run(
                graph, lists, trial, search, loose[done:], float(self._limit - loss), SLICE
            )
            done += held
            self._offer(part, done - 1, gap)

    def _on_cycles(self, graph: Graph, flow: Flow, slots: Ints, limit: float) -> Bools:
        """Which slots lie on a cycle of arcs that each cost less than `limit`. No other can move."""
        from scipy.sparse import csgraph, csr_array

        lists, nodes, cols = self._solver.lists, len(flow.price), len(graph.demand)
        first = np.empty(nodes + 2, np.int32)
        heads = np.empty(len(lists.col) + len(flow.col) + 3 * nodes, np.int32)
        near_arcs.run(graph, lists, flow, self._solver.search, limit, first, heads)
        first[-1] = first[-2] + cols
        heads[first[-2] : first[-1]] = np.arange(cols)
        arcs = csr_array((np.ones(first[-1]), heads[: first[-1]], first), shape=(nodes + 1, nodes + 1))
        _, component = csgraph.connected_components(arcs, connection="strong")
        movable: Bools = component[flow.col[slots]] == component[cols + 1 + graph.slot_row[slots]]
        return movable

    def _addable(self, graph: Graph, flow: Flow) -> Ints:
        """The cheapest arcs whose row and column both have room, in order."""
        sink = len(graph.demand)
        has_room = np.bincount(graph.slot_row[flow.col == sink], minlength=len(graph.first_slot) - 1) > 0
        if not has_room.any() or not flow.spare.any():
            return flow.col[:0]
        if len(graph.arc_col):
            fits = has_room.repeat(np.diff(graph.first_arc)) & (flow.spare > 0)[graph.arc_col]
        else:
            fits = np.outer(has_room, flow.spare > 0).ravel()
        fits[graph.banned] = fits[used_arcs(graph, flow)] = False
        arcs = np.flatnonzero(fits)
        if len(arcs) > self._wanted:
            arcs = arcs[np.argpartition(graph.sign * graph.weights[arcs], self._wanted)[: self._wanted]]
        return arcs[np.argsort(graph.sign * graph.weights[arcs])]

    def _solve(self, part: _Part, child: int) -> tuple[Graph, Flow]:
        graph, flow = part.graph, copied(part.flow)
        flow.cost[part.loose[:child]] = -np.inf
        if child < len(part.loose):
            banned = arcs_of(graph, flow, part.loose[child : child + 1])
            displace.run(graph, flow, part.loose[child], EMPTY)
        else:
            banned, arc = part.extra[: child - len(part.loose)], part.extra[child - len(part.loose)]
            row = graph.first_arc.searchsorted(arc, "right") - 1
            col = graph.arc_col[arc] if len(graph.arc_col) else arc - graph.first_arc[row]
            slot = int(np.argmax((graph.slot_row == row) & (flow.col == len(graph.demand))))
            displace.run(graph, flow, slot, int(col))
        graph = graph._replace(banned=np.sort(np.append(graph.banned, banned)))
        self._solver.balance(graph, flow)
        return graph, flow
