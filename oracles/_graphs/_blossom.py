"""A heaviest matching by Edmonds' blossom method, which is exact only on integers."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, Ints

_MOST_BITS = 120  # rustworkx computes in 128, and adds a few weights together


def heaviest_matching(tails: Ints, heads: Ints, gains: Floats) -> Ints:
    """The positions of its edges. Gains are above 0, and no edge is a loop."""
    if len(gains) < 2:
        return np.arange(len(gains))
    order = gains.argsort(kind="stable")
    _, ends = np.unique(np.array([tails, heads])[:, order], return_inverse=True)
    pairs = list(zip(*np.sort(ends.reshape(2, -1), axis=0).tolist(), strict=True))
    places = dict(
        zip(pairs, range(len(pairs)), strict=True)
    )  # of parallel edges, the last and heaviest stays
    whole = _whole(gains[order])
    edges = [(*pair, whole[place]) for pair, place in places.items()]
    if whole[-1].bit_length() <= _MOST_BITS:
        import rustworkx

        compiled = rustworkx.PyGraph()
        compiled.extend_from_weighted_edge_list(edges)
        matched = rustworkx.max_weight_matching(compiled, weight_fn=int)
    else:
        import networkx as nx

        graph = nx.Graph()
        graph.add_weighted_edges_from(edges)
        matched = nx.max_weight_matching(graph)
    return order[[places[(u, v) if u < v else (v, u)] for u, v in matched]]


def _whole(gains: Floats) -> list[int]:
    """Integers in exactly the same proportions."""
    fractions, exponents = np.frexp(gains)
    mantissas, shifts = np.ldexp(fractions, 53).astype(np.int64), exponents - exponents.min()
    return list(map(int.__lshift__, mantissas.tolist(), shifts.tolist()))
