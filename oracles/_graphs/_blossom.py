"""A heaviest matching by Edmonds' blossom method, which is exact only on integers."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from .._arrays import Floats, Ints

_MOST_BITS = 120  # rustworkx computes in 128, and adds a few weights together


class Blossom:
    """Edges laid out once for many solves. None is a loop."""

    def __init__(self, tails: Ints, heads: Ints) -> None:
        import rustworkx

        used = np.bincount(np.append(tails, heads)) > 0
        numbers, self._size = used.cumsum() - 1, len(used)  # bare nodes would only cost time
        self._pairs = numbers[np.minimum(tails, heads)] * self._size + numbers[np.maximum(tails, heads)]
        self._distinct, self._firsts = np.unique(self._pairs, return_index=True)
        lows, highs = np.divmod(self._distinct, max(self._size, 1))
        self._graph = rustworkx.PyGraph()
        self._graph.extend_from_weighted_edge_list(
            list(zip(lows.tolist(), highs.tolist(), range(len(lows)), strict=True))
        )

    def heaviest(self, gains: Floats) -> Ints:
        """The positions of a heaviest matching's edges, for gains above 0."""
        if len(gains) < 2:
            return np.arange(len(gains))
        edges, size = self._firsts, self._size
        if len(edges) < len(gains):  # the heaviest of parallel edges
            order = np.lexsort((-gains, self._pairs))
            edges = order[self._pairs[order].searchsorted(self._distinct)]
        pairs = [u * size + v if u < v else v * size + u for u, v in self._matched(gains[edges])]
        return edges[self._distinct.searchsorted(pairs)]

    def _matched(self, gains: Floats) -> set[tuple[int, int]]:
        shift = 53 - math.frexp(gains.min())[1]  # times 2 ** shift, every gain is whole
        if math.frexp(gains.max())[1] + shift <= _MOST_BITS:
            import rustworkx

            whole = list(map(int, np.ldexp(gains, shift).tolist()))
            return rustworkx.max_weight_matching(self._graph, weight_fn=whole.__getitem__)
        import networkx as nx

        graph, scale = nx.Graph(), Fraction(2) ** shift
        graph.add_weighted_edges_from(
            (u, v, int(Fraction(gains[edge]) * scale)) for u, v, edge in self._graph.weighted_edge_list()
        )
        return set(nx.max_weight_matching(graph))
