"""The ways to deal a list of amounts out to items, best first. Rankings and subsets are both such deals."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from ._arrays import Bools, Floats


def arrangements(weights: Floats, amounts: Floats) -> Iterator[Floats]:
    """Each distinct order of `amounts`, by falling product with `weights`. Both come sorted, largest first.

    Swapping a larger amount with the smaller one after it never gains. So the orders form a tree, in which
    an order's parent undoes its first such swap, and a best-first walk costs one sort of n for each.
    """
    drops = weights[:-1] - weights[1:]
    arrival = count()
    heap: list[tuple[float, int, Floats, Iterator[tuple[float, Floats]]]] = []

    def offer_next(siblings: Iterator[tuple[float, Floats]]) -> None:
        if child := next(siblings, None):
            heapq.heappush(heap, (child[0], next(arrival), child[1], siblings))

    offer_next(iter([(0.0, amounts)]))
    while heap:
        loss, _, order, siblings = heapq.heappop(heap)
        yield order
        offer_next(siblings)
        offer_next(_children(order, loss, drops))


def arrangements_showing(weights: Floats, amounts: Floats, pinned: Bools, k: int) -> Iterator[Floats]:
    """The k best orders that give no pinned item 0. `amounts` is the best one, and has none below 0.

    Swaps that never lose lead from any such order to the best, so a best-first walk over swaps misses none.
    """
    heap, seen = [(0.0, amounts.tobytes())], {amounts.tobytes()}
    for _ in range(k):
        if not heap:
            return
        loss, key = heapq.heappop(heap)
        order = np.frombuffer(key)
        yield order
        shown = np.flatnonzero(order)
        larger, smaller = np.nonzero((order[shown, None] > order) & ~(pinned[shown, None] & (order == 0)))
        larger = shown[larger]
        losses = (order[larger] - order[smaller]) * (weights[larger] - weights[smaller])
        for swap in np.argsort(losses, kind="stable")[:k]:
            child, pair = order.copy(), [larger[swap], smaller[swap]]
            child[pair] = order[pair[::-1]]
            if (key := child.tobytes()) not in seen:
                seen.add(key)
                heapq.heappush(heap, (loss + losses[swap], key))
        if len(heap) > 2 * k:  # only the best k can be reached
            heap.sort()
            seen.difference_update(key for _, key in heap[k:])
            del heap[k:]


def _children(order: Floats, loss: float, drops: Floats) -> Iterator[tuple[float, Floats]]:
    """The orders one swap away in which that swap is the first rise, with their losses, ascending."""
    steps = order[:-1] - order[1:]
    rises = np.flatnonzero(steps < 0)
    first = rises[0] if len(rises) else len(steps)
    places = np.flatnonzero(steps[:first] > 0)
    if first + 1 < len(steps) and steps[first + 1] > 0 and order[first] >= order[first + 2]:
        places = np.append(places, first + 1)
    losses = loss + drops[places] * steps[places]
    for choice in np.argsort(losses, kind="stable"):
        place, child = places[choice], order.copy()
        child[place], child[place + 1] = order[place + 1], order[place]
        yield losses[choice], child
