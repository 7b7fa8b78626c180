"""Spanning trees: Kruskal's method for the best, and Gabow's exchanges for the rest."""

from __future__ import annotations

import heapq
import math
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from .._arrays import NO_INDICES, Floats, Ints
from .._checks import as_flag
from .._errors import Infeasible
from .._solution import Solution
from ._network import GraphOracle

_MOST_COUNTED = 1500  # nodes; Kirchhoff's determinant takes cubic time


class SpanningTree(GraphOracle):
    """The spanning trees of an undirected networkx graph or multigraph. Outcomes follow `graph.edges`."""

    _nested = False

    def __init__(self, graph: Any, maximize: bool = False) -> None:
        super().__init__(graph)
        self._need_undirected()
        self.maximize = as_flag(maximize, "maximize")
        self._present = np.setdiff1d(np.arange(len(self._network.nodes)), self._network.absent_nodes)
        if not len(self._present):
            raise Infeasible("no node is left to span")
        self._best(np.zeros(self.n), NO_INDICES, NO_INDICES)  # refuses a graph that is not connected

    @cached_property
    def max_items(self) -> int:
        return len(self._present) - 1

    @cached_property
    def log_size(self) -> float:
        """By Kirchhoff's theorem; above 1,500 nodes, the bound that each node picks an edge to its parent."""
        network, others = self._network, self._present[1:]
        if len(others) >= _MOST_COUNTED:
            return float(np.log(network.degrees[others]).sum())
        ends = np.searchsorted(self._present, np.array([network.tails, network.heads])[:, network.usable])
        laplacian = np.diag(network.degrees[self._present].astype(np.float64))
        np.subtract.at(laplacian, (ends.ravel(), ends[::-1].ravel()), 1)
        return max(float(np.linalg.slogdet(laplacian[1:, 1:]).logabsdet), 0.0)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        return self._of_edges(self._grow(weights, include, exclude)[0].edges, weights)

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        costs = (-weights if self.maximize else weights).tolist()
        arrival = count()
        parts: list[tuple[float, int, int, Ints, Ints]] = []

        def split_later(include: Ints, exclude: Ints) -> Solution:
            """The best tree of a part. Its runner-up is one exchange away, and waits in `parts`."""
            forest, spare = self._grow(weights, include, exclude)
            required = set(include.tolist())
            exchanges = [
                (costs[edge] - costs[dropped], dropped)
                for edge in spare.tolist()
                if (dropped := forest.last_between(edge)) not in required
            ]
            if exchanges:
                loss, dropped = min(exchanges)
                total = math.fsum(costs[edge] for edge in forest.edges) + loss
                heapq.heappush(parts, (total, next(arrival), dropped, include, exclude))
            return self._of_edges(forest.edges, weights)

        ranked = [split_later(include, exclude)]
        while parts and len(ranked) < k:
            _, _, dropped, include, exclude = heapq.heappop(parts)
            ranked.append(split_later(include, np.append(exclude, dropped)))
            if len(ranked) < k:
                split_later(np.append(include, dropped), exclude)
        return ranked

    def _grow(self, weights: Floats, include: Ints, exclude: Ints) -> tuple[_Forest, Ints]:
        """The best tree, and the allowed edges that it leaves out."""
        free = self._allowed(include, exclude)
        free = free[(-weights[free] if self.maximize else weights[free]).argsort(kind="stable")]
        forest = _Forest(len(self._network.nodes), self._network.tails, self._network.heads)
        for edge in include.tolist():
            if not forest.add(edge):
                raise Infeasible(f"the edge {self.labels[edge]!r} closes a cycle")
        spare = np.ones(len(free), dtype=bool)
        for place, edge in enumerate(free.tolist()):
            if len(forest.edges) == self.max_items:
                break
            if forest.add(edge):
                spare[place] = False
        if len(forest.edges) < self.max_items:
            first, *rest = self._present.tolist()
            apart = next(node for node in rest if forest.root(node) != forest.root(first))
            nodes = self._network.nodes
            raise Infeasible(f"no spanning tree: nothing connects {nodes[first]!r} and {nodes[apart]!r}")
        return forest, free[spare]


class _Forest:
    """Disjoint sets without path compression, so that each link still tells when it was made."""

    def __init__(self, nodes: int, tails: list[int], heads: list[int]) -> None:
        self.edges: list[int] = []
        self._tails, self._heads = tails, heads
        self._parent, self._size, self._linked_at = list(range(nodes)), [1] * nodes, [nodes] * nodes

    def root(self, node: int) -> int:
        while (parent := self._parent[node]) != node:
            node = parent
        return node

    def add(self, edge: int) -> bool:
        small, large = self.root(self._tails[edge]), self.root(self._heads[edge])
        if small == large:
            return False
        if self._size[small] > self._size[large]:
            small, large = large, small
        self._parent[small], self._linked_at[small] = large, len(self.edges)
        self._size[large] += self._size[small]
        self.edges.append(edge)
        return True

    def last_between(self, edge: int) -> int:
        """Of the tree's edges between the ends of `edge`, the one added last."""
        early, late, time = self._tails[edge], self._heads[edge], 0
        while early != late:
            if self._linked_at[early] > self._linked_at[late]:
                early, late = late, early
            time, early = self._linked_at[early], self._parent[early]
        return self.edges[time]
