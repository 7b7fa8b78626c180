"""The k cheapest simple paths, for costs of 0 or more.

Yen's method splits the remaining paths by where they leave one already found, and searches every part. Here one
Dijkstra tree to the end guides an A* search in each part, and all these searches share one queue. So a part is
searched only as far as it could still hold the next path, and most never take a step.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from .._arrays import Floats, Ints
from ._digraph import Digraph


class _Part:
    """The paths that follow `arcs` for `shared` steps, and then take none of the `barred` arcs."""

    __slots__ = ("arcs", "barred", "came_by", "places", "shared")

    def __init__(self, arcs: list[int], places: dict[int, int], shared: int, barred: tuple[int, ...]) -> None:
        self.arcs, self.shared, self.barred = arcs, shared, barred
        self.places = places  # of the nodes along `arcs`
        self.came_by: dict[int, int] | None = {}  # None once its best path is found


def ranked_paths(graph: Digraph, costs: Floats, start: int, end: int) -> Iterator[Ints]:
    """The arcs of each simple path, cheapest first."""
    tree = graph.toward(costs, end)
    if tree.distances[start] == math.inf:
        return
    first = graph.along(costs, tree.onward, start)
    yield first

    # Memory views give single numbers as fast as lists do, and cost nothing to make.
    losses, onward = tree.reduced(graph, costs).data, tree.onward.data
    tails, heads = graph.tails.data, graph.heads.data
    leaving, starts = graph.reversed.edges.data, graph.reversed.starts.data
    # On a tie, a step along the tree goes first, and then the latest: that ends a search soonest.
    queue: list[tuple[float, bool, int, int, _Part]] = []
    latest = count(0, -1)

    def step_from(node: int, loss: float, part: _Part) -> None:
        place, shared, barred, ahead = part.places.get, part.shared, part.barred, onward[node]
        for arc in leaving[starts[node] : starts[node + 1]]:
            head = heads[arc]
            if place(head, math.inf) > shared and losses[arc] < math.inf and arc not in barred:
                heapq.heappush(queue, (loss + losses[arc], head != ahead, next(latest), arc, part))

    def split(arcs: list[int], shared: int, barred: tuple[int, ...]) -> None:
        places, loss = {tails[arc]: place for place, arc in enumerate(arcs)}, 0.0
        for place, arc in enumerate(arcs):
            if place >= shared:
                step_from(tails[arc], loss, _Part(arcs, places, place, (*barred, arc)))
                barred = ()
            loss += losses[arc]

    split(first.tolist(), 0, ())
    while queue:
        loss, _, _, arc, part = heapq.heappop(queue)
        came_by, node = part.came_by, heads[arc]
        if came_by is None or node in came_by:
            continue
        came_by[node] = arc
        if node != end:
            step_from(node, loss, part)
            continue
        backwards = []
        while node in came_by:
            backwards.append(came_by[node])
            node = tails[came_by[node]]
        arcs, part.came_by = part.arcs[: part.shared] + backwards[::-1], None
        yield np.array(arcs, dtype=np.intp)
        split(arcs, part.shared, part.barred)
