"""The two legs of a path that must use a given stretch of road: they may share no node."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from .._arrays import Floats, Ints
from ._crossing import Ends, may_pass
from ._digraph import Digraph
from ._routes import Hard

Search = Callable[[Floats, int, int], Ints | None]
"""From costs, a start and an end to the arcs of a cheapest path."""
Legs = tuple[Ints, Ints]

_MOST_CONFLICTS = 200


class DisjointPaths:
    """Suurballe's method: a cheapest flow of two units, in which a node passes on at most one.

    Node v is split into an entry 2v and an exit 2v + 1. Every arc has a twin, along which flow is taken back.
    """

    def __init__(self, graph: Digraph) -> None:
        self._graph, nodes = graph, np.arange(graph.size)
        tails, heads = np.append(2 * graph.tails + 1, 2 * nodes), np.append(2 * graph.heads, 2 * nodes + 1)
        self._forward = len(tails)
        numbers = np.arange(2 * self._forward)
        self._split = Digraph.of(2 * graph.size, np.append(tails, heads), np.append(heads, tails), numbers)
        self._twins = np.argsort(self._split.edges)[(self._split.edges + self._forward) % len(numbers)]
        self._others = np.append(np.zeros(graph.size), np.full(self._forward, math.inf))

    def cheapest(self, costs: Floats, starts: Ends, ends: Ends) -> Legs | None:
        """The arcs from each start to an end of its own, whichever that is, for costs of 0 or more."""
        split, exits = self._split, [2 * end + 1 for end in ends]
        residual = np.append(costs, self._others)[split.edges]
        tree = split.toward(residual, exits)
        if tree.distances[2 * starts[0]] == math.inf:
            return None
        first = split.along(residual, tree.onward, 2 * starts[0])
        residual = tree.reduced(split, residual)
        residual[first], residual[self._twins[first]] = math.inf, 0
        exits.remove(split.heads[first[-1]])
        if (second := split.cheapest(residual, 2 * starts[1], exits[0])) is None:
            return None
        flow = np.array(
            list(set(split.edges[first].tolist()) ^ set((split.edges[second] % self._forward).tolist()))
        )
        arcs = flow[flow < len(costs)]
        leaving = dict(zip(self._graph.tails[arcs].tolist(), arcs.tolist(), strict=True))
        return self._followed(leaving, starts[0]), self._followed(leaving, starts[1])

    def _followed(self, leaving: dict[int, int], node: int) -> Ints:
        arcs, heads = [], self._graph.heads.data
        while node in leaving:
            arcs.append(leaving[node])
            node = heads[leaving[node]]
        return np.array(arcs, dtype=np.intp)


def cheaper_legs(graph: Digraph, search: Search, costs: Floats, before: Ends, after: Ends) -> Iterator[Legs]:
    """Ever cheaper pairs of legs, each between its own ends. The last is the cheapest, unless `Hard` follows.

    The legs are found apart, each under its own costs. Where they share a node, one of the two must avoid it.
    """
    if set(before) & set(after):
        return
    ends, arrival, record = (before, after), count(), math.inf
    heap: list[tuple[float, int, list[Ints], list[Floats]]] = []

    def total(legs: list[Ints]) -> float:
        return math.fsum(costs[np.concatenate(legs)].tolist())

    def offer(first: Ints | None, second: Ints | None, own: list[Floats]) -> None:
        if first is not None and second is not None:
            heapq.heappush(heap, (total([first, second]), next(arrival), [first, second], own))

    own = [graph.avoiding(costs, list(after)), graph.avoiding(costs, list(before))]
    offer(search(own[0], *before), search(own[1], *after), own)
    for conflicts in count():
        if not heap or heap[0][0] >= record:
            return
        _, _, legs, own = heapq.heappop(heap)
        visited = [graph.heads[arcs].tolist() for arcs in legs]
        if not (shared := set(visited[0]).intersection(visited[1])):
            yield legs[0], legs[1]
            return
        if conflicts == _MOST_CONFLICTS:
            raise Hard
        for side in 0, 1:  # one leg gives way altogether
            if (detour := search(graph.avoiding(own[side], visited[1 - side]), *ends[side])) is not None:
                pair = [legs[0], detour] if side else [detour, legs[1]]
                if total(pair) < record:
                    record = total(pair)
                    yield pair[0], pair[1]
        if record == math.inf and not may_pass(graph, own, ends):
            continue
        node = [next(node for node in visited[1] if node in shared)]
        first, second = graph.avoiding(own[0], node), graph.avoiding(own[1], node)
        offer(search(first, *before), legs[1], [first, own[1]])
        offer(legs[0], search(second, *after), [own[0], second])
