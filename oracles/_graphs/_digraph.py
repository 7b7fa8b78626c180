"""Numbered arcs, laid out once for scipy's compiled searches.

scipy drops zeros and sums parallel arcs when it converts a matrix, so it is handed one that is ready.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Digraph:
    """Arcs in the order of their heads, then of their tails. Costs are one for each arc; infinity closes it."""

    size: int
    tails: Ints
    heads: Ints
    edges: Ints
    """What each arc stands for."""

    @classmethod
    def of(cls, size: int, tails: Ints, heads: Ints, edges: Ints) -> Digraph:
        order = np.argsort(heads * size + tails, kind="stable")
        return cls(size, tails[order], heads[order], edges[order])

    def only(self, kept: Bools) -> Digraph:
        return Digraph(self.size, self.tails[kept], self.heads[kept], self.edges[kept])

    @cached_property
    def reversed(self) -> Digraph:
        """The graph with each arc turned round. Its `edges` are the numbers of the arcs here."""
        return Digraph.of(self.size, self.heads, self.tails, np.arange(len(self.edges)))

    @cached_property
    def starts(self) -> Ints:
        """The arcs into node v are those from `starts[v]` to `starts[v + 1]`."""
        return _starts(self.size, self.heads)

    @cached_property
    def components(self) -> Ints:
        """A number for each node, equal for those that can reach each other."""
        components: Ints = _csgraph().connected_components(self._matrix, connection="strong")[1]
        return components

    def reaching(self, end: int) -> Bools:
        """The nodes with a path to `end`."""
        reaching = np.zeros(self.size, dtype=bool)
        reaching[_csgraph().breadth_first_order(self._matrix, end, return_predecessors=False)] = True
        return reaching

    def fewest_arcs(self, start: int, end: int) -> Ints:
        """A path with the fewest arcs. There must be one."""
        onward = _csgraph().breadth_first_order(self._matrix, end)[1]
        return self.along(np.zeros(len(self.edges)), onward, start)

    def toward(self, costs: Floats, ends: int | list[int], limit: float = math.inf) -> Tree:
        """Dijkstra's method, for costs of 0 or more: each node's way to the nearest end, if within `limit`."""
        matrix = object.__new__(type(self._matrix))  # a shallow copy: the constructor is slow
        cheapest = costs if self._bundles is None else np.minimum.reduceat(costs, self._bundles[:-1])
        vars(matrix).update(vars(self._matrix), data=cheapest)
        found = _csgraph().dijkstra(
            matrix, indices=ends, return_predecessors=True, limit=limit, min_only=True
        )
        return Tree(found[0], found[1])

    def cheapest(self, costs: Floats, start: int, end: int, limit: float = math.inf) -> Ints | None:
        """The arcs of a cheapest path, for costs of 0 or more. None if there is none."""
        distances, onward = self.toward(costs, end, limit)
        return self.along(costs, onward, start) if distances[start] < math.inf else None

    def along(self, costs: Floats, onward: Ints, node: int) -> Ints:
        """The arcs that lead `onward` from a node to the end. Of parallel ones, the first that is cheapest."""
        following, size, steps = onward.data, self.size, []
        while (head := following[node]) >= 0:
            steps.append(head * size + node)
            node = head
        pairs = self._pairs.searchsorted(steps)
        if self._bundles is None:
            return pairs
        arcs, stops = self._bundles[pairs], self._bundles[pairs + 1]
        for step in np.flatnonzero(stops - arcs > 1).tolist():
            arcs[step] += costs[arcs[step] : stops[step]].argmin()
        return arcs

    def between(self, arcs: Bools, start: int, end: int) -> Bools:
        """Those of `arcs` that, by others of them, `start` leads to and that lead on to `end`."""
        arcs = arcs & (self.tails != end) & (self.heads != start)
        costs = np.where(arcs, 0, math.inf)
        reached = self.reversed.toward(costs[self.reversed.edges], start).distances == 0
        arriving: Bools = self.toward(costs, end).distances == 0
        useful: Bools = arcs & reached[self.tails] & arriving[self.heads]
        return useful

    def links(self, arcs: Bools | None = None) -> list[tuple[int, int]]:
        """The tail and head of each of these arcs, or of all, as rustworkx takes them."""
        chosen = slice(None) if arcs is None else arcs
        return list(zip(self.tails[chosen].tolist(), self.heads[chosen].tolist(), strict=True))

    def avoiding(self, costs: Floats, nodes: Ints | list[int]) -> Floats:
        """Costs under which no arc leaves or enters these nodes."""
        closed = np.zeros(self.size, dtype=bool)
        closed[nodes] = True
        return np.where(closed[self.tails] | closed[self.heads], math.inf, costs)

    @cached_property
    def _bundles(self) -> Ints | None:
        """Where each run of parallel arcs starts, and the last ends. None if no arcs are parallel."""
        differs = (self.tails[1:] != self.tails[:-1]) | (self.heads[1:] != self.heads[:-1])
        return None if differs.all() else np.flatnonzero(np.concatenate([[True], differs, [True]]))

    @cached_property
    def _pairs(self) -> Ints:
        """The pairs of nodes that arcs join, each as one number, ascending."""
        pairs = self.heads * self.size + self.tails
        return pairs if self._bundles is None else pairs[self._bundles[:-1]]

    @cached_property
    def _matrix(self) -> csr_array:
        """A row for each head, so that searches run backwards from the end."""
        from scipy.sparse import csr_array

        firsts = slice(None) if self._bundles is None else self._bundles[:-1]
        tails, starts = self.tails[firsts].astype(np.int32), _starts(self.size, self.heads[firsts])
        return csr_array((np.ones(len(tails)), tails, starts.astype(np.int32)), shape=(self.size,) * 2)


class Tree(NamedTuple):
    """For each node, its distance to the end and the next node on the way, negative if there is none."""

    distances: Floats
    onward: Ints

    def reduced(self, graph: Digraph, costs: Floats) -> Floats:
        """What each arc loses against the best way on from its tail: exactly 0 along the tree."""
        ahead = costs + self.distances[graph.heads]
        return np.subtract(ahead, self.distances[graph.tails], out=ahead, where=ahead < math.inf)


def neighbours_first(size: int, tails: Ints, heads: Ints) -> Ints:
    """Each node's place in a breadth-first order from the busiest node. Those that it misses come last."""
    from scipy.sparse import csr_array

    matrix = csr_array((np.ones(len(tails)), (tails.astype(np.int32), heads.astype(np.int32))), (size, size))
    busiest = int(np.bincount(np.append(tails, heads), minlength=size).argmax())
    order = _csgraph().breadth_first_order(matrix, busiest, directed=False, return_predecessors=False)
    places = np.full(size, -1)
    places[order] = np.arange(len(order))
    places[places < 0] = np.arange(len(order), size)
    return places


def _starts(size: int, heads: Ints) -> Ints:
    return np.concatenate([[0], np.bincount(heads, minlength=size).cumsum()])


@cache
def _csgraph() -> ModuleType:
    from scipy.sparse import csgraph

    module: ModuleType = csgraph
    return module
