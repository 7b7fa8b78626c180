"""Simple paths between two nodes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Hashable
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Self

import numpy as np

from .._arrays import Floats, Ints
from .._changes import ChangeLimit
from .._checks import as_time_limit, listing
from .._errors import Infeasible
from .._explicit import Explicit
from .._lawler import lawler
from .._oracle import Oracle, restricted
from .._restrictions import Restrictions
from .._solution import Solution, altered
from .._types import Description, Label
from ._oracle import GraphOracle
from ._path_model import path_model
from ._path_survey import PathSurvey
from ._routes import Hard, all_paths
from ._trip import Trip

if TYPE_CHECKING:
    import networkx as nx

_MOST_LISTED = 1_000_000  # paths times edges
_QUICKLY_LISTED = 40  # edges
_TIME_LIMIT = 60.0


class ShortestPath(GraphOracle):
    """The simple paths between two nodes. Answers are exact for weights of any sign.

    With a negative cycle (in an undirected graph, any negative edge makes one) or with included edges, the
    problem is NP-hard and may go to a MILP.

    Args:
        graph: Any networkx graph. The items are `graph.edges`, in their order.
        source: The node where a path starts.
        target: The node where it ends.
        time_limit: The seconds that such a MILP may take for each path. It then gives a warning and a path with
            `optimal=False`, or raises `TimeLimit`.

    Raises:
        ValueError: If `source` or `target` is not a node.
        Infeasible: If no path joins them.
    """

    maximize = False
    ordered = True
    _nested = False
    _options = ("source", "target")

    def __init__(
        self, graph: nx.Graph, source: Hashable, target: Hashable, *, time_limit: float | None = _TIME_LIMIT
    ) -> None:
        super().__init__(graph)
        self.time_limit = as_time_limit(time_limit)
        self._start, self._end = self._node(source, "source"), self._node(target, "target")
        self.source, self.target = self._topology.nodes.take(np.array([self._start, self._end]))
        self._trip = Trip(self._network, self._start, self._end)
        if not self._trip.possible:
            raise Infeasible(f"no path leads from {self.source!r} to {self.target!r}")

    def between(self, source: Hashable, target: Hashable) -> Self:
        """Pose another trip on the same network. Nothing is copied.

        Args:
            source: The node where it starts.
            target: The node where it ends.

        Returns:
            An oracle with the same items.

        Raises:
            ValueError: If either is not a node, or no path joins them.
        """
        return type(self)(self._network, source, target, time_limit=self.time_limit)

    def nodes(self, solution: Solution) -> list[Label]:
        """List the nodes that a path visits.

        Args:
            solution: A solution of this oracle.

        Returns:
            The nodes, from `source` to `target`.

        Raises:
            ValueError: If it is no path between them.
        """
        nodes, _ = self._trip.follow(self.solution(solution.x).indices, self._start)
        return self._topology.nodes.take(np.array(nodes))

    @cached_property
    def log_size(self) -> float:
        """ln of the number of paths, if the graph is acyclic or small. Else a bound: paths differ by sums of cycles."""
        if self._trip.acyclic:
            return math.log(self._trip.count_if_acyclic())
        if self._listed is not None:
            return self._listed.log_size
        return (float(self.ranges[1].sum()) - len(self._trip.outgoing) + 1) * math.log(2)

    @cached_property
    def max_items(self) -> int:
        """Every game reads it, so it is tight only where that is quick."""
        return self._longest if self.n <= _QUICKLY_LISTED else self._trip.most_edges()

    @cached_property
    def max_norm(self) -> float:
        return math.sqrt(self._longest)

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        upper = np.zeros(self.n)
        upper[self._trip.graph.edges[self._trip.useful]] = 1
        return np.zeros(self.n), upper

    @property
    def _arguments(self) -> Description:
        if self.time_limit == _TIME_LIMIT:
            return super()._arguments
        return super()._arguments | {"time_limit": self.time_limit}

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        try:
            return self._easy_best(weights, include, exclude)
        except Hard:
            return self._hard_top(weights, 1, include, exclude)[0]

    def _easy_best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        usable = not len(include) or self._network.is_usable[include].all()
        if not usable or (edges := self._trip.cheapest(weights, include, exclude)) is None:
            raise self._no_path(include)
        return self._of_edges(edges, weights)

    def _hard_top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        """One search for each path, where Lawler's partition would take one for each of its edges."""
        try:
            if k == 1:
                ranked = [self._general.best(weights, include=include, exclude=exclude)]
            else:
                forced = Restrictions(absent=np.sort(exclude), pinned=np.sort(include))
                ranked = restricted(self._general, forced).top(weights, k)
        except Infeasible:
            raise self._no_path(include) from None
        if not all(found.optimal for found in ranked):
            warnings.warn(
                f"the search for a path stopped at time_limit={self.time_limit:g} s, so a shorter one may "
                "exist: pass time_limit=None to ShortestPath to search to the end",
                stacklevel=2,
            )
        return [self._in_travel_order(found, weights) for found in ranked]

    def _in_travel_order(self, found: Solution, weights: Floats) -> Solution:
        path = self._of_edges(self._trip.follow(found.indices, self._start)[1], weights)
        return altered(path, optimal=found.optimal, bound=found.bound)

    def _best_within(
        self, weights: Floats, include: Ints, exclude: Ints, limit: ChangeLimit, effort: int
    ) -> Solution | None:
        edges = self._trip.cheapest_with_few(weights, exclude, limit.new, limit.most)
        return self._of_edges(edges, weights) if edges is not None and np.isin(include, edges).all() else None

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        if len(include) or weights.min(initial=0) < 0:
            try:
                return lawler(self._easy_best, weights, k, include, exclude, maximize=False, nested=False)
            except Hard:
                return self._hard_top(weights, k, include, exclude)
        ranked = [self._of_edges(edges, weights) for edges in islice(self._trip.ranked(weights, exclude), k)]
        if not ranked:
            raise self._no_path(include)
        return sorted(ranked, key=lambda path: path.value)  # near ties round either way

    def survey(self) -> PathSurvey:
        return PathSurvey(self._trip, partial(self._of_edges, weights=np.zeros(self.n)), self._general_within)

    def worst_bound(self, weights: Floats) -> float | None:
        if self._trip.acyclic or self._listed is not None:
            return super().worst_bound(weights)
        # The longest path is NP-hard, but none has more edges than `_longest`.
        return float(np.sort(weights * self.ranges[1])[::-1][: self._longest].clip(min=0).sum())

    def _solution(self, x: Floats) -> Solution:
        given = np.flatnonzero(x)
        nodes, edges = self._trip.follow(given[self._network.is_usable[given]], self._start)
        if len(edges) < len(given) or nodes[-1] != self._end:
            raise Infeasible(f"its edges are not a simple path from {self.source!r} to {self.target!r}")
        return self._of_edges(edges, np.zeros(self.n))

    def _no_path(self, include: Ints) -> Infeasible:
        trip = f"no path from {self.source!r} to {self.target!r}"
        if not len(include):
            return Infeasible(f"{trip} avoids the excluded edges")
        included = listing(self.labels.take(include), len(include))
        return Infeasible(f"{trip} has the included edges [{included}] and none of the excluded")

    def _node(self, name: Hashable, argument: str) -> int:
        try:
            node = self._topology.nodes.find(name)
        except TypeError:
            node = None
        if node is None:
            raise ValueError(f"{argument} {name!r} is not a node of the graph: {self._topology.nodes}")
        if node in self._network.absent_nodes.tolist():
            raise Infeasible(f"the {argument} {name!r} is unavailable")
        return node

    @cached_property
    def _longest(self) -> int:
        """A bound on the edges of a path, exact if the graph is acyclic or small."""
        if self._topology.directed and self._trip.acyclic:
            return self._trip.most_edges()
        return len(self._trip.outgoing) - 1 if self._paths is None else max(map(len, self._paths))

    @cached_property
    def _paths(self) -> list[list[int]] | None:
        """The arcs of all the paths, if they are few."""
        try:
            paths = all_paths(self._trip.outgoing, self._trip.start, self._trip.end)
        except Hard:
            return None
        return paths if len(paths) * self.n <= _MOST_LISTED else None

    @cached_property
    def _listed(self) -> Explicit | None:
        """All the paths, if they are so few that comparing them beats starting a solver."""
        if self._paths is None:
            return None
        vectors = np.zeros((len(self._paths), self.n))
        for vector, arcs in zip(vectors, self._paths, strict=True):
            vector[self._trip.graph.edges[arcs]] = 1
        return Explicit(vectors, maximize=False)

    @cached_property
    def _general(self) -> Oracle:
        return self._general_within(None)

    def _general_within(self, time_limit: float | None) -> Oracle:
        """The same paths, in an oracle that takes the hard cases."""
        return self._listed or path_model(self._trip, self.n, time_limit or self.time_limit)

    def __repr__(self) -> str:
        return f"ShortestPath({self.source!r} to {self.target!r}, {self.n} edges)"
