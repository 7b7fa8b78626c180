"""Searches that allow negative costs. Each is exact where it answers, and raises `Hard` where it cannot."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Floats, Ints
from ._digraph import Digraph

Outgoing = dict[int, list[tuple[int, int]]]
"""For each node, the (next node, arc) of its outgoing arcs."""

_MOST_STEPS = 20_000


class Hard(Exception):
    """This search cannot settle the problem."""


def outgoing_arcs(graph: Digraph, arcs: Ints, start: int) -> Outgoing:
    """Those of `arcs` that `start` leads to, with the nodes in topological order if there is one."""
    leaving: Outgoing = {}
    tails, heads = graph.tails[arcs].tolist(), graph.heads[arcs].tolist()
    for tail, head, arc in zip(tails, heads, arcs.tolist(), strict=True):
        leaving.setdefault(tail, []).append((head, arc))
    finished, seen, stack = [], {start}, [(start, iter(leaving.get(start, ())))]
    while stack:
        for head, _ in stack[-1][1]:
            if head not in seen:
                seen.add(head)
                stack.append((head, iter(leaving.get(head, ()))))
                break
        else:
            finished.append(stack.pop()[0])
    return {node: leaving.get(node, []) for node in reversed(finished)}


def bellman_ford(outgoing: Outgoing, costs: Floats, start: int, end: int) -> Ints | None:
    """The arcs of a cheapest path; `Hard` at a negative cycle. In topological order, one pass does."""
    distance, cost = dict.fromkeys(outgoing, math.inf) | {start: 0.0}, costs.tolist()
    came_by: dict[int, tuple[int, int]] = {}
    for _ in outgoing:
        improved = None
        for node, leaving in outgoing.items():
            if node != end and (so_far := distance[node]) < math.inf:
                for onward, arc in leaving:
                    if (total := so_far + cost[arc]) < distance[onward] and onward != start:
                        distance[onward], came_by[onward], improved = total, (node, arc), onward
        if improved is None:
            return _traced(came_by, start, end) if end in came_by or start == end else None
        _traced(came_by, start, improved)  # meets a negative cycle long before the passes run out
    raise Hard


def _traced(came_by: dict[int, tuple[int, int]], start: int, node: int) -> Ints:
    arcs: list[int] = []
    while node != start:
        if len(arcs) > len(came_by):
            raise Hard
        node, arc = came_by[node]
        arcs.append(arc)
    return np.array(arcs[::-1], dtype=np.intp)


def all_paths(outgoing: Outgoing, start: int, end: int) -> list[list[int]]:
    """The arcs of every simple path; `Hard` unless that takes only a few milliseconds."""
    if start == end:
        return [[]]
    paths: list[list[int]] = []
    trail, stack = {start: -1}, [iter(outgoing[start])]  # each node so far, and the arc that led to it
    steps = 0
    while stack:
        if (steps := steps + 1) > _MOST_STEPS:
            raise Hard
        node, arc = next(stack[-1], (None, -1))
        if node is None:
            stack.pop()
            trail.popitem()
        elif node == end:
            paths.append([*trail.values(), arc][1:])
        elif node not in trail:
            trail[node] = arc
            stack.append(iter(outgoing[node]))
    return paths
