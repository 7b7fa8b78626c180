"""The legs of a path that must use given stretches of road. Each has its own ends, and no two share a node."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, count

import numpy as np

from .._arrays import Floats, Ints
from ._crossing import Ends, may_pass
from ._digraph import Digraph
from ._routes import Hard

Search = Callable[[Floats, int, int], Ints | None]
"""From costs, a start and an end to the arcs of a cheapest path."""

_MOST_CONFLICTS = 200


def cheaper_legs(
    graph: Digraph, search: Search, costs: Floats, itineraries: list[list[Ends]], effort: float
) -> Iterator[tuple[int, list[Ints]]]:
    """Ever cheaper legs, with the number of their itinerary. The last are the cheapest, unless `Hard` follows.

    Itineraries list the ends of each leg, and all have the same stops. The legs are found apart, each with
    its own nodes to avoid. Where two share a node, one of them must avoid that too. `effort` scales how many
    such conflicts it takes on.
    """
    stops, arrival, record = frozenset(chain(*itineraries[0])), count(), math.inf
    heap: list[tuple[float, int, int, list[Ints], list[frozenset[int]]]] = []

    @cache
    def leg(ends: Ends, avoided: frozenset[int]) -> Ints | None:
        return search(graph.avoiding(costs, list(avoided)), *ends)

    def total(legs: list[Ints]) -> float:
        return math.fsum(costs[np.concatenate(legs)].tolist())

    def offer(number: int, avoided: list[frozenset[int]]) -> None:
        legs = [arcs for arcs in map(leg, itineraries[number], avoided) if arcs is not None]
        if len(legs) == len(avoided) and (cost := total(legs)) < record:
            heapq.heappush(heap, (cost, next(arrival), number, legs, avoided))

    def in_turn(ends: list[Ends], avoided: list[frozenset[int]], turns: range) -> list[Ints] | None:
        """Each leg gives way altogether to those before it."""
        legs, taken = {}, frozenset[int]()
        for turn in turns:
            if (arcs := leg(ends[turn], avoided[turn] | taken)) is None:
                return None
            legs[turn], taken = arcs, taken.union(graph.heads[arcs].tolist())
        return [legs[turn] for turn in sorted(legs)]

    for number, ends in enumerate(itineraries):
        if sum(len(set(pair)) for pair in ends) == len(stops):  # else two legs share a stop
            offer(number, [stops.difference(pair) for pair in ends])
    for conflicts in count():
        if not heap or heap[0][0] >= record:
            return
        _, _, number, legs, avoided = heapq.heappop(heap)
        if (conflict := _first_conflict(graph, legs)) is None:
            yield number, legs
            return
        (node, *pair), ends, turns = conflict, itineraries[number], range(len(legs))
        # A record only settles ties, so is sought rarely.
        if record == math.inf or conflicts.bit_count() == 1:
            for found in (in_turn(ends, avoided, order) for order in (turns, turns[::-1])):
                if found is not None and total(found) < record:
                    record = total(found)
                    yield number, found
        if conflicts >= effort * _MOST_CONFLICTS:
            raise Hard
        if record == math.inf:
            apart = [avoided[turn] for turn in pair]
            if not may_pass(graph, costs, apart, [ends[turn] for turn in pair]):
                continue
            avoided[pair[0]], avoided[pair[1]] = apart
        for turn in pair:
            offer(number, [*avoided[:turn], avoided[turn] | {node}, *avoided[turn + 1 :]])


def _first_conflict(graph: Digraph, legs: list[Ints]) -> tuple[int, int, int] | None:
    """A node, and two legs that share it."""
    visitor: dict[int, int] = {}
    for turn, arcs in enumerate(legs):
        for node in graph.heads[arcs].tolist():
            if visitor.setdefault(node, turn) != turn:
                return node, visitor[node], turn
    return None
