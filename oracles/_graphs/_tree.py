"""Spanning trees: Borůvka's method for the best, and Gabow's exchanges for the rest."""

from __future__ import annotations

import heapq
import math
from collections.abc import Hashable
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import NO_INDICES, Floats, Ints
from .._checks import as_flag
from .._errors import Infeasible
from .._solution import Solution
from ._forests import Forest, lightest_forest
from ._oracle import GraphOracle

if TYPE_CHECKING:
    import networkx as nx

_MOST_COUNTED = 1500  # nodes; Kirchhoff's determinant takes cubic time


class SpanningTree(GraphOracle):
    """The spanning trees of a graph.

    Args:
        graph: An undirected networkx graph or multigraph. The items are `graph.edges`, in their order.
        maximize: Whether a higher value is better.

    Raises:
        TypeError: If `graph` is no such graph.
        Infeasible: If it is not connected.
    """

    _nested = False

    def __init__(self, graph: nx.Graph, maximize: bool = False) -> None:
        super().__init__(graph)
        self._need_undirected()
        self.maximize = as_flag(maximize, "maximize")
        self._present = np.delete(np.arange(len(self._topology.nodes)), self._network.absent_nodes)
        if not len(self._present) and len(self._topology.nodes):
            raise Infeasible("no node is left to span")
        self._best(np.zeros(self.n), NO_INDICES, NO_INDICES)  # refuses a graph that is not connected

    @cached_property
    def max_items(self) -> int:
        return max(len(self._present) - 1, 0)

    @cached_property
    def log_size(self) -> float:
        """ln of the number of trees, by Kirchhoff's theorem. Above 1,500 nodes, a bound: each node picks a parent."""
        network, others = self._network, self._present[1:]
        if len(others) >= _MOST_COUNTED:
            return float(np.log(network.degrees[others]).sum())
        ends = np.searchsorted(
            self._present, np.array([self._topology.tails, self._topology.heads])[:, network.usable]
        )
        laplacian = np.diag(network.degrees[self._present].astype(np.float64))
        np.subtract.at(laplacian, (ends.ravel(), ends[::-1].ravel()), 1)
        return max(float(np.linalg.slogdet(laplacian[1:, 1:]).logabsdet), 0.0)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        return self._of_edges(
            self._lightest(-weights if self.maximize else weights, include, exclude), weights
        )

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        costs = -weights if self.maximize else weights
        cost, tails, heads = costs.tolist(), self._topology.tails.tolist(), self._topology.heads.tolist()
        arrival = count()
        parts: list[tuple[float, int, int, int, Solution, Ints, Ints]] = []

        def split_later(tree: Solution, include: Ints, exclude: Ints) -> None:
            """A part's runner-up is one exchange away from its best tree."""
            required, free = set(include.tolist()), np.setdiff1d(tree.indices, include, assume_unique=True)
            forest = Forest(len(self._topology.nodes))
            edges = include.tolist() + free[costs[free].argsort(kind="stable")].tolist()
            for edge in edges:
                forest.join(tails[edge], heads[edge])
            exchanges = [
                (cost[edge] - cost[dropped], dropped, edge)
                for edge in self._allowed(tree.indices, exclude).tolist()
                if (dropped := edges[forest.joined_at(tails[edge], heads[edge])]) not in required
            ]
            if exchanges:
                loss, dropped, added = min(exchanges)
                total = math.fsum([*(cost[edge] for edge in edges), loss])
                heapq.heappush(parts, (total, next(arrival), dropped, added, tree, include, exclude))

        ranked = [self._best(weights, include, exclude)]
        if k > 1:
            split_later(ranked[0], include, exclude)
        while parts and len(ranked) < k:
            _, _, dropped, added, tree, include, exclude = heapq.heappop(parts)
            ranked.append(self._of_edges(np.where(tree.indices == dropped, added, tree.indices), weights))
            if len(ranked) < k:
                split_later(ranked[-1], include, np.append(exclude, dropped))
                split_later(tree, np.append(include, dropped), exclude)
        return ranked

    def _lightest(self, costs: Floats, include: Ints, exclude: Ints) -> Ints:
        topology, edges = self._topology, self._allowed(include, exclude)
        if len(include):
            costs, edges = costs.copy(), np.append(include, edges)
            costs[include] = -math.inf
        columns = topology.tails, topology.heads, costs
        if len(include) or len(edges) < self.n:
            columns = columns[0][edges], columns[1][edges], costs[edges]
        chosen = lightest_forest(len(topology.nodes), *columns)
        if len(spare := include[~chosen[: len(include)]]):
            raise Infeasible(f"the edge {self.labels[spare[0]]!r} closes a cycle")
        if len(tree := np.compress(chosen, edges)) < self.max_items:
            raise Infeasible("no spanning tree: nothing connects {!r} and {!r}".format(*self._apart(tree)))
        return tree

    def _apart(self, edges: Ints) -> list[Hashable]:
        """Two nodes that these edges do not connect."""
        topology, forest = self._topology, Forest(len(self._topology.nodes))
        for ends in zip(topology.tails[edges].tolist(), topology.heads[edges].tolist(), strict=True):
            forest.join(*ends)
        first, *rest = self._present.tolist()
        other = next(node for node in rest if forest.root(node) != forest.root(first))
        return [topology.nodes[first], topology.nodes[other]]
