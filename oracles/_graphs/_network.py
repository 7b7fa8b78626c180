"""A snapshot of a user's graph, with its nodes and edges by number."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

import numpy as np

from .._arrays import NO_INDICES, Bools, Ints, frozen
from .._checks import listing
from .._labels import Labels, as_labels
from .._restrictions import Restrictions
from .._types import Description
from ._digraph import Digraph, neighbours_first
from ._disjoint import DisjointPaths

if TYPE_CHECKING:
    import networkx as nx


class _Arcs(Labels):
    """The edges of a directed graph."""


class _Undirected(Labels):
    """Edges that may be named from either end."""

    def find(self, name: Hashable) -> int | None:
        position = super().find(name)
        if position is None and isinstance(name, tuple) and len(name) >= 2:
            return super().find((name[1], name[0], *name[2:]))
        return position


def edge_kind(labels: Labels) -> Literal["arcs", "edges"] | None:
    """Whether these name the edges of a directed graph, of an undirected one, or neither."""
    if isinstance(labels, _Arcs):
        return "arcs"
    return "edges" if isinstance(labels, _Undirected) else None


def edge_labels(names: list[Hashable], kind: Literal["arcs", "edges"]) -> Labels:
    return _Arcs(names) if kind == "arcs" else _Undirected(names)


@dataclass(frozen=True, eq=False)
class Topology:
    """What stays the same whatever is unavailable."""

    nodes: Labels
    tails: Ints
    heads: Ints
    keys: list[Hashable] | None  # of a multigraph's edges
    directed: bool

    @cached_property
    def labels(self) -> Labels:
        keys = [self.keys] if self.keys else []
        edges = list(zip(self.nodes.take(self.tails), self.nodes.take(self.heads), *keys, strict=True))
        return _Arcs(edges) if self.directed else _Undirected(edges)

    @cached_property
    def places(self) -> Ints:
        """Each node's number in `arcs`. A search of a large graph is faster if neighbours lie together."""
        return neighbours_first(len(self.nodes), self.tails, self.heads)

    @cached_property
    def arcs(self) -> Digraph:
        """An arc for each direction in which an edge can be travelled."""
        ends, edges = self.places[np.array([self.tails, self.heads])], np.arange(len(self.tails))
        if not self.directed:
            ends, edges = np.hstack([ends, ends[::-1]]), np.tile(edges, 2)
        return Digraph.of(len(self.nodes), ends[0], ends[1], edges)

    @cached_property
    def description(self) -> Description:
        ends = {"tails": self.tails.tolist(), "heads": self.heads.tolist()}
        return {"nodes": self.nodes, **ends, "keys": self.keys, "directed": self.directed}

    def joining(self, pair: Hashable) -> list[int]:
        """All the edges of a multigraph between a pair of nodes."""
        if not isinstance(pair, tuple) or len(pair) != 2:
            return []
        tail, head = map(self.nodes.find, pair)
        joins = (self.tails == tail) & (self.heads == head)
        if not self.directed:
            joins |= (self.tails == head) & (self.heads == tail)
        return list(np.flatnonzero(joins).tolist())


@dataclass(frozen=True, eq=False)
class Network:
    """A topology, less what is absent. Absent nodes and edges keep their numbers."""

    topology: Topology
    absent_nodes: Ints = field(default_factory=lambda: NO_INDICES)
    absent_edges: Ints = field(default_factory=lambda: NO_INDICES)

    @cached_property
    def is_usable(self) -> Bools:
        """False for absent edges, and for loops, which no path, tree or matching has."""
        usable: Bools = self.topology.tails != self.topology.heads
        usable[self._edges_at(self.absent_nodes)] = usable[self.absent_edges] = False
        return frozen(usable)

    @cached_property
    def usable(self) -> Ints:
        return frozen(np.flatnonzero(self.is_usable))

    @cached_property
    def arcs(self) -> Digraph:
        """The arcs of the usable edges."""
        arcs, usable = self.topology.arcs, self.is_usable
        return arcs if usable.all() else arcs.only(usable[arcs.edges])

    @cached_property
    def disjoint_paths(self) -> DisjointPaths:
        return DisjointPaths(self.arcs)

    @property
    def degrees(self) -> Ints:
        ends = np.append(self.topology.tails[self.usable], self.topology.heads[self.usable])
        return np.bincount(ends, minlength=len(self.topology.nodes))

    @cached_property
    def description(self) -> Description:
        """Shared by every oracle on this network: never write to it."""
        absent = {"absent_nodes": self.absent_nodes.tolist(), "absent_edges": self.absent_edges.tolist()}
        return self.topology.description | absent

    def locate(self, names: Iterable[Hashable]) -> Restrictions:
        nodes, edges, unknown = [], [], []
        for name in names:
            if (edge := self.topology.labels.find(name)) is not None:
                edges.append(edge)
            elif (node := self.topology.nodes.find(name)) is not None:
                nodes.append(node)
            elif parallel := self.topology.joining(name):
                edges += parallel
            else:
                unknown.append(name)
        if unknown:
            raise ValueError(
                f"unavailable has names that are neither edges nor nodes: {listing(unknown, len(unknown))}"
            )
        closed = _merged(nodes)
        return Restrictions(names, _merged(edges, self._edges_at(closed)), {"nodes": closed} if nodes else {})

    def without(self, restrictions: Restrictions) -> Network:
        nodes = restrictions.closed.get("nodes", NO_INDICES)
        if not len(nodes) and not len(restrictions.absent):
            return self
        return Network(
            self.topology, _merged(self.absent_nodes, nodes), _merged(self.absent_edges, restrictions.absent)
        )

    def _edges_at(self, nodes: Ints) -> Ints:
        if not len(nodes):
            return NO_INDICES
        named = np.zeros(len(self.topology.nodes), dtype=bool)
        named[nodes] = True
        return np.flatnonzero(named[self.topology.tails] | named[self.topology.heads])


def _merged(*groups: Iterable[int]) -> Ints:
    return np.array(sorted(set(chain(*groups))), dtype=np.intp)


# Programs build an oracle for each trip on one graph, and comparing is far quicker than reading it again.
_snapshots: WeakKeyDictionary[nx.Graph, tuple[object, Network]] = WeakKeyDictionary()


def network_of(graph: nx.Graph | Network) -> Network:
    """The same network for as long as the graph stays as it is."""
    if isinstance(graph, Network):
        return graph
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise TypeError(f"graph must be a networkx graph, not {type(graph).__name__}")
    if not isinstance(graph, Hashable):  # a subclass that compares by content
        return _read(graph)
    shape = _shape(graph)
    known, network = _snapshots.get(graph, (None, None))
    if network is None or known != shape:
        _snapshots[graph] = shape, (network := _read(graph))
    return network


def described_network(description: Description) -> Network:
    keys = "tails", "heads", "absent_nodes", "absent_edges"
    tails, heads, absent_nodes, absent_edges = (np.array(description[key], dtype=np.intp) for key in keys)
    nodes = as_labels(description["nodes"], "graph")
    topology = Topology(nodes, tails, heads, description["keys"], description["directed"])
    return Network(topology, absent_nodes, absent_edges)


def _shape(graph: nx.Graph) -> object:
    """All that decides the names and the order of nodes and edges."""
    around = [neighbours for _, neighbours in graph.adjacency()]
    keys = [tuple(keys) for each in around for keys in each.values()] if graph.is_multigraph() else None
    return list(graph), list(map(len, around)), list(chain.from_iterable(around)), keys


def _read(graph: nx.Graph) -> Network:
    edges = list(iter(graph.edges))  # `iter` spares a pass that would only count them
    number = {node: position for position, node in enumerate(graph)}
    tails, heads = (np.array([number[edge[end]] for edge in edges], dtype=np.intp) for end in (0, 1))
    keys = [edge[2] for edge in edges] if graph.is_multigraph() else None
    return Network(Topology(as_labels(list(graph), "graph"), tails, heads, keys, graph.is_directed()))
