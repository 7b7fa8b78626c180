"""Matchings in a general graph."""

from __future__ import annotations

import bisect
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats, Ints
from .._checks import as_flag
from .._errors import Infeasible
from .._lawler import lawler
from .._solution import Solution, dot
from ._blossom import Blossom
from ._oracle import GraphOracle

if TYPE_CHECKING:
    import networkx as nx

_WORTH_BOUNDING = range(30, 3000)  # nodes; the bound takes an import of scipy, and a dense table
_MOST_COUNTED = 200  # nodes; finding a largest matching takes as long as a solve


class Matching(GraphOracle):
    """The matchings of a graph: of any size, the empty one included.

    For a bipartite graph, `Assignment(..., partial=True)` is much faster.

    Args:
        graph: An undirected networkx graph or multigraph. The items are `graph.edges`, in their order.
        maximize: Whether a higher value is better.

    Raises:
        TypeError: If `graph` is no such graph.
    """

    def __init__(self, graph: nx.Graph, maximize: bool = True) -> None:
        super().__init__(graph)
        self._need_undirected()
        self.maximize = as_flag(maximize, "maximize")

    @cached_property
    def max_items(self) -> int:
        """An upper bound on the size of a matching, which is exact on a small graph."""
        usable, nodes = self._network.usable, int(np.count_nonzero(self._network.degrees))
        if nodes > _MOST_COUNTED:
            return nodes // 2
        return len(self._heaviest(usable, np.ones(self.n)))

    @cached_property
    def log_size(self) -> float:
        """An upper bound: two matchings together can be told by letting each node pick an edge, or none."""
        return float(np.log1p(self._network.degrees).sum() / 2)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        gains = weights if self.maximize else -weights
        edges = self._candidates(gains, include, exclude)
        return self._of_edges(np.append(include, self._heaviest(edges, gains)), weights)

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        if len(self._topology.nodes) not in _WORTH_BOUNDING:
            return super()._top(weights, k, include, exclude)
        gains = weights if self.maximize else -weights
        found: list[float] = []  # the gains of distinct matchings, ascending

        def solve(asked: Floats, include: Ints, exclude: Ints) -> Solution:
            """Skip a part that cannot reach the top k. A bound costs far less than a solve."""
            if asked is not weights:
                return self._best(asked, include, exclude)
            if len(found) >= k and self._ceiling(gains, include, exclude) < found[-k]:
                raise Infeasible
            best = self._best(weights, include, exclude)
            bisect.insort(found, dot(best, gains))
            return best

        return lawler(solve, weights, k, include, exclude, maximize=self.maximize, nested=True)

    def _candidates(self, gains: Floats, include: Ints, exclude: Ints) -> Ints:
        """The edges that could improve the included ones."""
        tails, heads, nodes = self._topology.tails, self._topology.heads, self._topology.nodes
        free = self._allowed(include, exclude)
        free = free[gains[free] > 0]
        if not len(include):
            return free
        taken = np.bincount(np.append(tails[include], heads[include]), minlength=len(nodes))
        if taken.max() > 1:
            raise Infeasible(f"two edges meet at {nodes[int(taken.argmax())]!r}")
        return np.compress(taken[tails[free]] + taken[heads[free]] == 0, free)

    def _ceiling(self, gains: Floats, include: Ints, exclude: Ints) -> float:
        """The best fractional matching: half the best assignment of nodes to nodes, plus rounding error."""
        from scipy.optimize import linear_sum_assignment

        topology, edges = self._topology, self._candidates(gains, include, exclude)
        table = np.zeros((len(topology.nodes),) * 2)
        np.maximum.at(table, (topology.tails[edges], topology.heads[edges]), gains[edges] / 2)
        table = np.maximum(table, table.T)
        terms = np.append(table[linear_sum_assignment(table, maximize=True)], gains[include])
        return float(terms.sum() + 1e-9 * np.abs(terms).sum())

    def _heaviest(self, edges: Ints, gains: Floats) -> Ints:
        blossom = self._whole if len(edges) == len(self._network.usable) else self._blossom(edges)
        return edges[blossom.heaviest(gains[edges])]

    @cached_property
    def _whole(self) -> Blossom:
        return self._blossom(self._network.usable)

    def _blossom(self, edges: Ints) -> Blossom:
        return Blossom(self._topology.tails[edges], self._topology.heads[edges])
