"""How paths can differ, found without longest paths, which are NP-hard."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._oracle import Oracle
from .._solution import Solution
from ._invariants import in_block, invariants
from ._legs import cheaper_legs
from ._routes import Hard
from ._trip import Trip

_EXPLAINED = 1e-8  # of a direction's largest entry: less than this is rounding error


class PathSurvey:
    def __init__(
        self, trip: Trip, solution: Callable[[Ints], Solution], general: Callable[[float | None], Oracle]
    ) -> None:
        """`solution` makes one of edges in travel order, and `general` takes any weights within a time limit."""
        self._trip, self._solution, self._general = trip, solution, general
        graph = trip.graph.only(trip.useful)
        self._graph = graph if trip.start == trip.end else graph.only(in_block(graph, trip.start, trip.end))
        self.proved = True
        # An arc is closed if no path has it. That is NP-hard to tell, so also if a long search found none.
        self._used = np.zeros(len(self._graph.edges), dtype=bool)
        self._closed = np.zeros(len(self._graph.edges), dtype=bool)

    def through(self, costs: Floats, item: int) -> Iterator[Solution]:
        """A path for each direction in which the edge can be travelled."""
        edges = self._graph.edges
        for arc in np.flatnonzero((edges == item) & ~self._closed).tolist():
            if (arcs := self._through_arc(costs[edges], arc)) is not None:
                yield self._solution(edges[arcs])

    def rules_out(self, item: int) -> bool:
        return bool(self._closed[self._graph.edges == item].all())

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
        """All the arcs that some path has."""
        for arc in range(len(self._used)):
            if not self._used[arc] and not self._closed[arc]:
                self._through_arc(np.where(self._used, 1, 0.1), arc)
        return ~self._closed

    @cached_property
    def _invariants(self) -> Any:
        return invariants(self._graph.only(self._possible), self._trip.start, self._trip.end)

    def _through_arc(self, costs: Floats, arc: int) -> Ints | None:
        graph, trip = self._graph, self._trip
        ends = [(trip.start, int(graph.tails[arc])), (int(graph.heads[arc]), trip.end)]
        costs = np.where(self._closed, np.inf, costs)
        try:
            _, legs = next(cheaper_legs(graph, graph.cheapest, costs, [ends]), (0, None))
        except Hard:
            if self._used[arc]:
                return None
            legs, self.proved = None, False
        if legs is None:
            self._closed[arc] = True
            return None
        arcs = np.concatenate([legs[0], [arc], legs[1]])
        self._used[arcs] = True
        return arcs
