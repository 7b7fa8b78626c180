"""Matchings in a general graph."""

from __future__ import annotations

import bisect
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Floats, Ints
from .._checks import as_flag
from .._errors import Infeasible
from .._lawler import lawler
from .._solution import Solution, dot
from ._network import GraphOracle

_WORTH_BOUNDING = range(30, 3000)  # nodes; the bound takes an import of scipy, and a dense table


class Matching(GraphOracle):
    """The matchings of an undirected networkx graph or multigraph: of any size, the empty one included.

    Outcomes follow `graph.edges`. For a bipartite graph, `Assignment(..., partial=True)` is much faster.
    """

    def __init__(self, graph: Any, maximize: bool = True) -> None:
        super().__init__(graph)
        self._need_undirected()
        self.maximize = as_flag(maximize, "maximize")

    @cached_property
    def max_items(self) -> int:
        return len(self._heaviest(self._network.usable.tolist(), [1] * len(self._network.usable)))

    @cached_property
    def log_size(self) -> float:
        """An upper bound: two matchings together can be told by letting each node pick an edge, or none."""
        return float(np.log1p(self._network.degrees).sum() / 2)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        gains = weights if self.maximize else -weights
        edges = self._candidates(gains, include, exclude)
        return self._of_edges(include.tolist() + self._heaviest(edges, _whole(gains[edges])), weights)

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        if len(self._network.nodes) not in _WORTH_BOUNDING:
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

    def _candidates(self, gains: Floats, include: Ints, exclude: Ints) -> list[int]:
        """The edges that could improve the included ones."""
        tails, heads = self._network.tails, self._network.heads
        free, taken = self._allowed(include, exclude), set()
        for edge in include.tolist():
            for node in tails[edge], heads[edge]:
                if node in taken:
                    raise Infeasible(f"two edges meet at {self._network.nodes[node]!r}")
                taken.add(node)
        return [e for e in free[gains[free] > 0].tolist() if tails[e] not in taken and heads[e] not in taken]

    def _ceiling(self, gains: Floats, include: Ints, exclude: Ints) -> float:
        """The best fractional matching: half the best assignment of nodes to nodes, plus rounding error."""
        from scipy.optimize import linear_sum_assignment

        network, edges = self._network, self._candidates(gains, include, exclude)
        table = np.zeros((len(network.nodes),) * 2)
        np.maximum.at(
            table, (np.array(network.tails)[edges], np.array(network.heads)[edges]), gains[edges] / 2
        )
        table = np.maximum(table, table.T)
        terms = np.append(table[linear_sum_assignment(table, maximize=True)], gains[include])
        return float(terms.sum() + 1e-9 * np.abs(terms).sum())

    def _heaviest(self, edges: list[int], gains: list[int]) -> list[int]:
        if len(edges) < 2:
            return edges
        import networkx as nx

        graph = nx.Graph()
        # Of parallel edges, the last one added stays.
        for gain, edge in sorted(zip(gains, edges, strict=True)):
            graph.add_edge(self._network.tails[edge], self._network.heads[edge], weight=gain, number=edge)
        return [graph.edges[pair]["number"] for pair in nx.max_weight_matching(graph)]


def _whole(gains: Floats) -> list[int]:
    """Integers in exactly the same proportions: networkx's blossom method is exact only on those."""
    ratios = [gain.as_integer_ratio() for gain in gains.tolist()]
    common = max((denominator for _, denominator in ratios), default=1)  # all are powers of two
    return [numerator * (common // denominator) for numerator, denominator in ratios]
