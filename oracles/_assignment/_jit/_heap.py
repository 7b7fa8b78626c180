"""A binary heap of nodes whose keys can fall. The caller keeps its size."""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ._marks import inlined


class Heap(NamedTuple):
    keys: Floats
    nodes: Ints
    place: Ints  # of each node, or -1


def empty_heap(nodes: int) -> Heap:
    return Heap(np.empty(nodes), np.empty(nodes, np.intp), np.full(nodes, -1))


@inlined
def push(heap: Heap, size: int, node: int, key: float) -> int:
    """Add a node, or lower its key. Returns the new size."""
    keys, nodes, place = heap
    at = place[node]
    if at < 0:
        at = size
        size += 1
    while at > 0 and keys[(at - 1) >> 1] > key:
        above = (at - 1) >> 1
        keys[at], nodes[at] = keys[above], nodes[above]
        place[nodes[at]] = at
        at = above
    keys[at], nodes[at], place[node] = key, node, at
    return size


@inlined
def pop(heap: Heap, size: int) -> int:
    """Drop the node in front. Returns the new size."""
    keys, nodes, place = heap
    size -= 1
    first, node, key = nodes[0], nodes[size], keys[size]
    at = 0
    while 2 * at + 1 < size:
        below = 2 * at + 1
        below += keys[below + 1] < keys[below]
        if keys[below] >= key:
            break
        keys[at], nodes[at] = keys[below], nodes[below]
        place[nodes[at]] = at
        at = below
    keys[at], nodes[at], place[node] = key, node, at
    place[first] = -1
    return size
