"""How paths can differ, found without longest paths, which are NP-hard."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._oracle import Oracle
from .._solution import Solution
from ._invariants import in_block, invariants
from ._legs import cheaper_legs
from ._routes import Hard
from ._trip import Trip

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_EXPLAINED = 1e-8  # of a direction's largest entry: less than this is rounding error
_QUICK = 0.005  # of the effort that may go into telling whether any path has an arc


class PathSurvey:
    def __init__(
        self, trip: Trip, solution: Callable[[Ints], Solution], general: Callable[[float | None], Oracle]
    ) -> None:
        """`solution` makes one of edges in travel order, and `general` takes any weights within a time limit."""
        self._trip, self._solution, self._general = trip, solution, general
        graph = trip.graph.only(trip.useful)
        self._graph = graph if trip.start == trip.end else graph.only(in_block(graph, trip.start, trip.end))
        self.proved = True
        self._known: dict[int, Ints] = {}  # for an arc, the first path found that has it
        # An arc is closed if no path has it. That is NP-hard to tell, so also if a long search found none.
        self._closed = np.zeros(len(self._graph.edges), dtype=bool)

    def through(self, costs: Floats, item: int) -> Iterator[Solution]:
        """A path for each direction in which the edge can be travelled."""
        edges = self._graph.edges
        for arc in np.flatnonzero((edges == item) & ~self._closed).tolist():
            try:
                arcs = self._search(costs[edges], arc, 0 if arc in self._known else _QUICK)
            except Hard:
                arcs = self._known.get(arc)
            if arcs is not None:
                yield self._solution(edges[arcs])

    def rules_out(self, item: int) -> bool:
        return not any(map(self._is_possible, np.flatnonzero(self._graph.edges == item).tolist()))

    def unexplained(self, direction: Floats) -> Floats:
        """What is left of a direction after the nearest mix of sums that no path can change."""
        from scipy.sparse.linalg import lsqr

        left = np.zeros(len(direction))
        if direction[self._graph.edges[~self._closed]].any():
            edges = self._graph.edges[self._possible]
            wanted = direction[edges] / np.abs(direction).max()
            mix = lsqr(self._invariants, wanted, atol=1e-14, btol=1e-14, iter_lim=20 * len(edges) + 100)[0]
            np.maximum.at(left, edges, np.abs(wanted - self._invariants @ mix))
        return np.where(left > _EXPLAINED, left, 0)

    def extreme(self, direction: Floats, time_limit: float | None) -> Solution:
        return self._general(time_limit).extreme(direction)

    @cached_property
    def _possible(self) -> Bools:
        return np.array([*map(self._is_possible, range(len(self._closed)))], dtype=bool)

    @cached_property
    def _invariants(self) -> csr_array:
        return invariants(self._graph.only(self._possible), self._trip.start, self._trip.end)

    def _is_possible(self, arc: int) -> bool:
        if arc not in self._known and not self._closed[arc]:
            costs = np.full(len(self._closed), 0.1)
            costs[list(self._known)] = 1  # so that one path settles many arcs
            try:
                self._search(costs, arc, 1)
            except Hard:
                self._closed[arc], self.proved = True, False
        return arc in self._known

    def _search(self, costs: Floats, arc: int, effort: float) -> Ints | None:
        graph, trip, costs = self._graph, self._trip, np.where(self._closed, np.inf, costs)
        ends = [(trip.start, int(graph.tails[arc])), (int(graph.heads[arc]), trip.end)]
        for _, (before, after) in cheaper_legs(graph, graph.cheapest, costs, [ends], effort):
            arcs = np.concatenate([before, [arc], after])
            for each in arcs.tolist():
                self._known.setdefault(each, arcs)
            return arcs
        self._closed[arc] = True
        return None
