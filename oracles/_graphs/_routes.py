"""Searches for a cheapest path. Each is exact where it answers, and raises `Hard` where it cannot."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable
from itertools import count

Arcs = dict[int, list[tuple[int, int]]]
"""For each node, the (next node, edge) of its outgoing arcs."""
Route = list[tuple[int, int]]
"""The (next node, edge) of each step."""
Search = Callable[[Arcs, list[float], int, int, Iterable[int]], Route | None]

_MOST_CONFLICTS = 200
_MOST_STEPS = 20_000


class Hard(Exception):
    """This search cannot settle the problem."""


def dijkstra(arcs: Arcs, costs: list[float], start: int, end: int, banned: Iterable[int]) -> Route | None:
    """For costs of 0 or more. An infinite cost bans an edge. None if there is no path."""
    distance = dict.fromkeys(banned, -math.inf)
    distance[start] = 0.0
    came_by: dict[int, tuple[int, int]] = {}
    heap, known, inf = [(0.0, start)], distance.get, math.inf
    while heap:
        so_far, node = heapq.heappop(heap)
        if node == end:
            return _traced(came_by, start, end)
        if so_far == distance[node]:
            for onward, edge in arcs[node]:
                if (total := so_far + costs[edge]) < known(onward, inf):
                    distance[onward], came_by[onward] = total, (node, edge)
                    heapq.heappush(heap, (total, onward))
    return None


def bellman_ford(arcs: Arcs, costs: list[float], start: int, end: int, banned: Iterable[int]) -> Route | None:
    """For costs of any sign; `Hard` at a negative cycle. If `arcs` is in topological order, one pass does."""
    distance = dict.fromkeys(arcs, math.inf) | dict.fromkeys(banned, -math.inf) | {start: 0.0}
    came_by: dict[int, tuple[int, int]] = {}
    for _ in arcs:
        improved = None
        for node, outgoing in arcs.items():
            if node != end and math.isfinite(so_far := distance[node]):
                for onward, edge in outgoing:
                    if (total := so_far + costs[edge]) < distance[onward] and onward != start:
                        distance[onward], came_by[onward], improved = total, (node, edge), onward
        if improved is None:
            return _traced(came_by, start, end) if end in came_by or start == end else None
        _traced(came_by, start, improved)  # meets a negative cycle long before the passes run out
    raise Hard


def _traced(came_by: dict[int, tuple[int, int]], start: int, node: int) -> Route:
    route: Route = []
    while node != start:
        if len(route) > len(came_by):
            raise Hard
        before, edge = came_by[node]
        route.append((node, edge))
        node = before
    return route[::-1]


def through(
    search: Search, arcs: Arcs, costs: list[float], start: int, end: int, banned: set[int], edge: int
) -> Route | None:
    """The cheapest simple path that uses `edge`.

    The legs before and after it are found apart. Where they share a node, one of the two must avoid it.
    """
    arrival = count()
    heap: list[tuple[float, int, int, int, Route, Route, set[int], set[int]]] = []

    def offer(tail: int, head: int, not_before: set[int], not_after: set[int]) -> None:
        if not_before & {start, tail} or not_after & {head, end}:
            return
        before = search(arcs, costs, start, tail, not_before)
        if before is not None and (after := search(arcs, costs, head, end, not_after)) is not None:
            total = math.fsum(costs[step] for _, step in before + after)
            heapq.heappush(heap, (total, next(arrival), tail, head, before, after, not_before, not_after))

    for tail, outgoing in arcs.items():
        for head, number in outgoing:
            if number == edge:
                offer(tail, head, banned | {head, end}, banned | {start, tail})
    for _ in range(_MOST_CONFLICTS):
        if not heap:
            return None
        _, _, tail, head, before, after, not_before, not_after = heapq.heappop(heap)
        visited = {node for node, _ in before}
        shared = next((node for node, _ in after if node in visited), None)
        if shared is None:
            return [*before, (head, edge), *after]
        offer(tail, head, not_before | {shared}, not_after)
        offer(tail, head, not_before, not_after | {shared})
    raise Hard


def all_paths(arcs: Arcs, start: int, end: int) -> list[list[int]]:
    """The edges of every simple path; `Hard` unless that takes only a few milliseconds."""
    if start == end:
        return [[]]
    paths: list[list[int]] = []
    trail, stack = {start: -1}, [iter(arcs[start])]  # each node so far, and the edge that led to it
    steps = 0
    while stack:
        if (steps := steps + 1) > _MOST_STEPS:
            raise Hard
        node, edge = next(stack[-1], (None, -1))
        if node is None:
            stack.pop()
            trail.popitem()
        elif node == end:
            paths.append([*trail.values(), edge][1:])
        elif node not in trail:
            trail[node] = edge
            stack.append(iter(arcs[node]))
    return paths
