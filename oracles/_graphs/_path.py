"""Simple paths between two nodes."""

from __future__ import annotations

import math
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Floats, Ints
from .._checks import listing
from .._errors import Infeasible
from .._explicit import Explicit
from .._oracle import Oracle
from .._solution import Solution
from ._network import GraphOracle
from ._path_model import path_model
from ._routes import Arcs, Hard, Route, Search, all_paths, bellman_ford, dijkstra, through

_MOST_LISTED = 1_000_000  # paths times edges


class ShortestPath(GraphOracle):
    """The simple paths from `source` to `target` in any networkx graph. Outcomes follow `graph.edges`.

    Answers are exact for weights of any sign. With a negative cycle (in an undirected graph, any negative
    edge makes one) or with included edges, the problem is NP-hard and may go to a MILP.
    """

    maximize = False
    ordered = True
    _nested = False
    _signs_are_slow = True
    _options = ("source", "target")

    def __init__(self, graph: Any, source: Any, target: Any) -> None:
        super().__init__(graph)
        self._start, self._end = self._node(source, "source"), self._node(target, "target")
        self.source, self.target = self._network.nodes[self._start], self._network.nodes[self._end]
        self._arcs = self._useful_arcs()

    def nodes(self, solution: Solution) -> list[Any]:
        """The nodes that a path visits, from `source` to `target`."""
        route = self._follow(self.solution(solution.x).indices)
        return [self.source, *(self._network.nodes[node] for node, _ in route)]

    @cached_property
    def log_size(self) -> float:
        """Exact if the graph is acyclic or small. Otherwise a bound: two paths differ by a sum of cycles."""
        if self._acyclic:
            ways = Counter({self._start: 1})
            for node, outgoing in self._arcs.items():
                for onward, _ in outgoing:
                    ways[onward] += ways[node]
            return math.log(ways[self._end])
        if self._listed is not None:
            return self._listed.log_size
        return (float(self.ranges[1].sum()) - len(self._arcs) + 1) * math.log(2)

    @cached_property
    def max_items(self) -> int:
        if self._acyclic:
            return len(self.extreme(np.ones(self.n)).indices)
        return len(self._arcs) - 1 if self._listed is None else self._listed.max_items

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        upper = np.zeros(self.n)
        upper[[edge for outgoing in self._arcs.values() for _, edge in outgoing]] = 1
        return np.zeros(self.n), upper

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        try:
            route = self._search(weights, include, exclude)
        except Hard:
            route = None
            with suppress(Infeasible):
                route = self._follow(self._general.best(weights, include=include, exclude=exclude).indices)
        if route is None:
            raise Infeasible(
                f"no path from {self.source!r} to {self.target!r} has the included edges "
                f"[{listing(self.labels.take(include), len(include))}] and none of the excluded"
            )
        return self._of_edges([edge for _, edge in route], weights)

    def _worst_bound(self, weights: Floats) -> float | None:
        if self._acyclic or self._listed is not None:
            return super()._worst_bound(weights)
        # The longest path is NP-hard, but none has more edges than `max_items`.
        return float(np.sort(weights * self.ranges[1])[::-1][: self.max_items].clip(min=0).sum())

    def _search(self, weights: Floats, include: Ints, exclude: Ints) -> Route | None:
        # No sum of costs may overflow, as infinity stands for a missing edge.
        low, high = weights.min(), weights.max()
        costs = (weights * 2.0**-64 if max(high, -low) > 2.0**900 else weights).tolist()
        search: Search = dijkstra if low >= 0 else bellman_ford
        for edge in exclude.tolist():
            costs[edge] = math.inf
        if not len(include):
            return search(self._arcs, costs, self._start, self._end, ())
        # Lawler's partition includes the start of a path, which only moves the source.
        prefix = self._follow(include)
        *behind, start = [self._start, *(node for node, _ in prefix)]
        missing = set(include.tolist()).difference(edge for _, edge in prefix)
        if len(missing) == 1:
            rest = through(search, self._arcs, costs, start, self._end, set(behind), min(missing))
        else:
            rest = search(self._arcs, costs, start, self._end, behind)
        if rest is not None and missing.difference(edge for _, edge in rest):
            raise Hard
        return None if rest is None else prefix + rest

    def _solution(self, x: Floats) -> Solution:
        edges = np.flatnonzero(x)
        route = self._follow(edges)
        if len(route) < len(edges) or (route[-1][0] if route else self._start) != self._end:
            raise Infeasible(f"its edges are not a simple path from {self.source!r} to {self.target!r}")
        return self._of_edges([edge for _, edge in route], np.zeros(self.n))

    def _follow(self, edges: Ints) -> Route:
        """Walk from the source along these edges, for as long as they lead to new nodes."""
        given, node = set(edges.tolist()), self._start
        trail = {node: -1}
        while step := next(
            (arc for arc in self._arcs[node] if arc[1] in given and arc[0] not in trail), None
        ):
            node, trail[step[0]] = step
        return list(trail.items())[1:]

    def _node(self, name: Any, argument: str) -> int:
        try:
            node = self._network.nodes.find(name)
        except TypeError:
            node = None
        if node is None:
            raise ValueError(f"{argument} {name!r} is not a node of the graph: {self._network.nodes}")
        if node in self._network.absent_nodes:
            raise Infeasible(f"the {argument} {name!r} is unavailable")
        return node

    def _useful_arcs(self) -> Arcs:
        """The arcs that lie between source and target, by node, in topological order if there is one."""
        import networkx as nx

        network = self._network
        arcs = [(network.tails[edge], network.heads[edge], edge) for edge in network.usable.tolist()]
        if not network.directed:
            arcs += [(head, tail, edge) for tail, head, edge in arcs]
        arcs = [arc for arc in arcs if arc[0] != self._end and arc[1] != self._start]
        graph = nx.DiGraph()
        graph.add_nodes_from([self._start, self._end])
        graph.add_edges_from(arc[:2] for arc in arcs)
        arriving = nx.ancestors(graph, self._end) | {self._end}
        if self._start not in arriving:
            raise Infeasible(f"no path leads from {self.source!r} to {self.target!r}")
        finished = list(nx.dfs_postorder_nodes(graph, self._start))
        useful: Arcs = {node: [] for node in reversed(finished) if node in arriving}
        for tail, head, edge in arcs:
            if tail in useful and head in useful:
                useful[tail].append((head, edge))
        return useful

    @cached_property
    def _acyclic(self) -> bool:
        place = {node: position for position, node in enumerate(self._arcs)}
        return all(place[tail] < place[head] for tail, outgoing in self._arcs.items() for head, _ in outgoing)

    @cached_property
    def _listed(self) -> Explicit | None:
        """All the paths, if they are so few that comparing them beats starting a solver."""
        try:
            paths = all_paths(self._arcs, self._start, self._end)
        except Hard:
            return None
        if len(paths) * self.n > _MOST_LISTED:
            return None
        vectors = np.zeros((len(paths), self.n))
        for vector, path in zip(vectors, paths, strict=True):
            vector[path] = 1
        return Explicit(vectors, maximize=False)

    @cached_property
    def _general(self) -> Oracle:
        """The same paths, in an oracle that takes the hard cases."""
        return self._listed or path_model(self._arcs, self.n, self._start, self._end)

    def __repr__(self) -> str:
        return f"ShortestPath({self.source!r} to {self.target!r}, {self.n} edges)"
