"""The paths between two nodes of a network, by number."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints
from ._layers import cheapest_with_few
from ._legs import Search, cheaper_legs
from ._network import Network
from ._ranked_paths import ranked_paths
from ._routes import Hard, Outgoing, bellman_ford, outgoing_arcs

_WORTH_LIMITING = 5000  # nodes; below, a whole search is nearly as quick as finding where it may stop
_MOST_STRETCHES = 4  # whose every order is tried
_ARCS_PER_EFFORT = 50


class Trip:
    """Weights come one for each edge, and a path is its edges in travel order."""

    def __init__(self, network: Network, source: int, target: int) -> None:
        self._network, self._source = network, source
        self.topology, self.graph = network.topology, network.arcs
        self.start, self.end = int(self.topology.places[source]), int(self.topology.places[target])

    @property
    def possible(self) -> bool:
        components = self.graph.components
        return bool(
            components[self.start] == components[self.end] or self.graph.reaching(self.end)[self.start]
        )

    @cached_property
    def useful(self) -> Bools:
        """The arcs that the start leads to, and that lead on to the end."""
        return self.graph.between(np.ones(len(self.graph.edges), dtype=bool), self.start, self.end)

    @cached_property
    def outgoing(self) -> Outgoing:
        """The useful arcs."""
        return outgoing_arcs(self.graph, np.flatnonzero(self.useful), self.start)

    @cached_property
    def acyclic(self) -> bool:
        graph = self.graph.only(self.useful)
        return bool((graph.components[graph.tails] != graph.components[graph.heads]).all())

    def most_edges(self) -> int:
        """An upper bound on the length of a path, exact on a directed graph with no cycle between the ends."""
        if not self.topology.directed:
            return int(np.count_nonzero(self.graph.components == self.graph.components[self.start])) - 1
        if not self.acyclic:
            return int(np.count_nonzero(np.bincount(self.graph.heads[self.useful])))
        steps = dict.fromkeys(self.outgoing, 0)
        for node, leaving in reversed(self.outgoing.items()):
            steps[node] = max([steps[onward] + 1 for onward, _ in leaving], default=0)
        return steps[self.start]

    def count_if_acyclic(self) -> int:
        ways = Counter({self.start: 1})
        for node, leaving in self.outgoing.items():
            for onward, _ in leaving:
                ways[onward] += ways[node]
        return ways[self.end]

    def cheapest(self, weights: Floats, include: Ints, exclude: Ints) -> Ints | None:
        """The cheapest path, or None if there is none. Raises `Hard` where only a MILP could tell."""
        costs, signed = self._costs(weights, exclude)
        if len(include):
            edges = self._including(costs, signed, include)
            return None if edges is None else np.array(edges, dtype=np.intp)
        if signed:
            arcs = bellman_ford(self.outgoing, costs, self.start, self.end)
        else:
            arcs = self.graph.cheapest(costs, self.start, self.end, self._limit(costs))
        return None if arcs is None else self.graph.edges[arcs]

    def cheapest_with_few(self, weights: Floats, exclude: Ints, marked: Bools, most: int) -> Ints | None:
        """The cheapest path with at most `most` marked edges. None where this method cannot tell."""
        (costs, signed), graph = self._costs(weights, exclude), self.graph
        if signed:
            return None
        arcs = cheapest_with_few(graph, costs, marked[graph.edges], most, self.start, self.end)
        return None if arcs is None else graph.edges[arcs]

    def ranked(self, weights: Floats, exclude: Ints) -> Iterator[Ints]:
        """All the paths, cheapest first, for weights of 0 or more."""
        for arcs in ranked_paths(self.graph, self._costs(weights, exclude)[0], self.start, self.end):
            yield self.graph.edges[arcs]

    def follow(self, edges: Ints, node: int) -> tuple[list[int], list[int]]:
        """The nodes and edges of a walk along these edges, for as long as they lead to new nodes."""
        tails, heads = self.topology.tails[edges].tolist(), self.topology.heads[edges].tolist()
        leaving: dict[int, list[tuple[int, int]]] = {}
        for tail, head, edge in zip(tails, heads, edges.tolist(), strict=True):
            leaving.setdefault(tail, []).append((head, edge))
            if not self.topology.directed:
                leaving.setdefault(head, []).append((tail, edge))
        trail = {node: -1}
        while step := next((step for step in leaving.get(node, ()) if step[0] not in trail), None):
            node, trail[step[0]] = step
        return list(trail), list(trail.values())[1:]

    def _costs(self, weights: Floats, exclude: Ints) -> tuple[Floats, bool]:
        """The cost of each arc, and whether any may be negative."""
        low, high = np.minimum.reduce(weights, initial=0), np.maximum.reduce(weights, initial=0)
        if max(high, -low) > 2.0**900:  # no sum may overflow, as infinity stands for a closed arc
            weights = weights * 2.0**-64
        if len(exclude):
            weights = weights.copy()
            weights[exclude] = math.inf
        return weights.take(self.graph.edges, mode="wrap"), low < 0

    def _limit(self, costs: Floats) -> float:
        """The search need go no further than any one path is long. A short trip then sees little of the graph."""
        if self.graph.size < _WORTH_LIMITING:
            return math.inf
        return float(costs[self._direct].sum()) * (1 + 1e-9)

    @cached_property
    def _direct(self) -> Ints:
        return self.graph.fewest_arcs(self.start, self.end)

    def _including(self, costs: Floats, signed: bool, include: Ints) -> list[int] | None:
        """The cheapest path with the included edges, which must be usable."""
        graph, places = self.graph, self.topology.places
        # Lawler's partition includes the start of a path, which only moves the source.
        nodes, prefix = self.follow(include, self._source)
        *behind, start = places[nodes].tolist()
        stretches = list(self._stretches(set(include.tolist()).difference(prefix)))
        passed = behind + [node for stretch in stretches for node in stretch.nodes[1:-1]]
        stops = [node for stretch in stretches for node in (stretch.nodes[0], stretch.nodes[-1])]
        if len({*passed, start, *stops}) < len(passed) + 1 + len(stops) or self.end in passed:
            return None
        if signed and not {start, *stops} <= self.outgoing.keys():
            return None
        search = partial(bellman_ford, self.outgoing) if signed else graph.cheapest
        if not 0 < len(stretches) <= _MOST_STRETCHES or (signed and not self.topology.directed):
            if (arcs := search(graph.avoiding(costs, behind), start, self.end)) is None:
                return None
            edges: list[int] = prefix + graph.edges[arcs].tolist()
            if not set(include.tolist()).issubset(edges):
                raise Hard
            return edges
        costs = graph.avoiding(costs, passed) if passed else costs
        if len(stretches) == 1 and not self.topology.directed:
            rest = self._by_flow(costs, start, stretches[0])
        else:
            rest = self._by_branching(search, costs, start, stretches)
        return None if rest is None else prefix + rest

    def _stretches(self, edges: set[int]) -> Iterator[_Stretch]:
        while edges:
            left = np.array(sorted(edges), dtype=np.intp)
            tails, heads = self.topology.tails[left].tolist(), self.topology.heads[left].tolist()
            if self.topology.directed:
                beginnings = set(tails).difference(heads)
            else:
                beginnings = {node for node, degree in Counter(tails + heads).items() if degree == 1}
            nodes, run = self.follow(left, min(beginnings, default=tails[0]))
            yield _Stretch(self.topology.places[nodes].tolist(), run)
            edges = edges.difference(run)

    def _by_flow(self, costs: Floats, start: int, stretch: _Stretch) -> list[int] | None:
        ends = stretch.nodes[0], stretch.nodes[-1]
        if (legs := self._network.disjoint_paths.cheapest(costs, (start, self.end), ends)) is None:
            return None
        before, after = (self.graph.edges[arcs].tolist() for arcs in legs)
        joint = self.graph.heads[legs[0][-1]] if before else start
        return [*before, *(stretch if joint == ends[0] else stretch.turned).edges, *after[::-1]]

    def _by_branching(
        self, search: Search, costs: Floats, start: int, stretches: list[_Stretch]
    ) -> list[int] | None:
        ways = [[each] if self.topology.directed else [each, each.turned] for each in stretches]
        orders = [order for chosen in product(*ways) for order in permutations(chosen)]
        itineraries = [
            list(
                zip(
                    [start, *(each.nodes[-1] for each in order)],
                    [*(each.nodes[0] for each in order), self.end],
                    strict=True,
                )
            )
            for order in orders
        ]
        # The MILP that comes next is far slower on a large graph, so there the search goes on longer.
        effort = 1 + len(costs) // _ARCS_PER_EFFORT
        if not (found := list(cheaper_legs(self.graph, search, costs, itineraries, effort))):
            return None
        number, legs = found[-1]
        edges: list[int] = self.graph.edges[legs[0]].tolist()
        for stretch, arcs in zip(orders[number], legs[1:], strict=True):
            edges += stretch.edges + self.graph.edges[arcs].tolist()
        return edges


class _Stretch(NamedTuple):
    """Included edges that follow each other."""

    nodes: list[int]
    edges: list[int]

    @property
    def turned(self) -> _Stretch:
        return _Stretch(self.nodes[::-1], self.edges[::-1])
