"""Matchings in a general graph."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Floats, Ints
from .._errors import Infeasible
from .._flags import as_flag
from .._solution import Solution
from ._network import GraphOracle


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
        tails, heads = self._network.tails, self._network.heads
        free, taken = self._allowed(include, exclude), set()
        for edge in include.tolist():
            for node in tails[edge], heads[edge]:
                if node in taken:
                    raise Infeasible(f"two edges meet at {self._network.nodes[node]!r}")
                taken.add(node)
        gains = weights if self.maximize else -weights
        edges = [e for e in free[gains[free] > 0].tolist() if tails[e] not in taken and heads[e] not in taken]
        return self._of_edges(include.tolist() + self._heaviest(edges, _whole(gains[edges])), weights)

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
