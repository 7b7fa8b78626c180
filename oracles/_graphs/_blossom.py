"""A heaviest matching by Edmonds' blossom method, which is exact only on integers."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from .._arrays import Floats, Ints

_MOST_BITS = 120  # rustworkx computes in 128, and adds a few weights together


def heaviest_matching(tails: Ints, heads: Ints, gains: Floats) -> Ints:
    """The positions of its edges. Gains are above 0, and no edge is a loop."""
    if len(gains) < 2:
        return np.arange(len(gains))
    numbers = (np.bincount(np.append(tails, heads)) > 0).cumsum() - 1  # bare nodes would only cost time
    low, high, size = (
        numbers[np.minimum(tails, heads)],
        numbers[np.maximum(tails, heads)],
        int(numbers[-1]) + 1,
    )
    pairs = low * size + high
    order = pairs.argsort(kind="stable")
    if not (differs := np.diff(pairs[order], prepend=-1) > 0).all():
        order = np.lexsort((-gains, pairs))[differs]  # the heaviest of parallel edges
    matched = _blossom(low[order].tolist(), high[order].tolist(), gains[order])
    chosen: Ints = order[pairs[order].searchsorted([min(pair) * size + max(pair) for pair in matched])]
    return chosen


def _blossom(tails: list[int], heads: list[int], gains: Floats) -> set[tuple[int, int]]:
    shift = 53 - math.frexp(gains.min())[1]  # times 2 ** shift, every gain is whole
    if math.frexp(gains.max())[1] + shift <= _MOST_BITS:
        import rustworkx

        compiled = rustworkx.PyGraph()
        compiled.extend_from_weighted_edge_list(
            list(zip(tails, heads, np.ldexp(gains, shift).tolist(), strict=True))
        )
        return rustworkx.max_weight_matching(compiled, weight_fn=int)
    import networkx as nx

    graph, scale = nx.Graph(), Fraction(2) ** shift
    graph.add_weighted_edges_from(
        zip(tails, heads, (int(Fraction(gain) * scale) for gain in gains.tolist()), strict=True)
    )
    return set(nx.max_weight_matching(graph))
