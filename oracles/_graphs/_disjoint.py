"""Two paths that share no node, where either may go to either end."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Floats, Ints
from ._digraph import Digraph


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

    def cheapest(
        self, costs: Floats, starts: tuple[int, int], ends: tuple[int, int]
    ) -> tuple[Ints, Ints] | None:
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
