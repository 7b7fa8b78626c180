"""The cheapest path with few marked arcs: one search, in a copy of the graph for each number of them so far."""

from __future__ import annotations

import numpy as np

from .._arrays import Bools, Floats, Ints
from ._digraph import Digraph

_MOST_ARCS = 10_000_000  # in all the copies, at about 100 bytes each


def cheapest_with_few(
    graph: Digraph, costs: Floats, marked: Bools, most: int, start: int, end: int
) -> Ints | None:
    """The arcs of the path, for costs of 0 or more. None if there is none, or the copies would not fit."""
    if (most + 1) * len(costs) > _MOST_ARCS:
        return None
    layer, arc = np.nonzero(np.arange(most + 1)[:, None] + marked <= most)
    tails = graph.tails[arc] + layer * graph.size
    heads = graph.heads[arc] + (layer + marked[arc]) * graph.size
    layers = Digraph.of((most + 1) * graph.size, tails, heads, arc)
    costs = costs[layers.edges]
    distances, onward = layers.toward(costs, list(range(end, layers.size, graph.size)))
    if distances[start] == np.inf:
        return None
    walk = layers.edges[layers.along(costs, onward, start)].tolist()
    # At no cost, the walk may come back to a node in a later copy. Leave each node by its last arc.
    leaving, path, node = {int(graph.tails[arc]): arc for arc in walk}, [], start
    while node != end:
        path.append(leaving[node])
        node = int(graph.heads[leaving[node]])
    return np.array(path, dtype=np.intp)
