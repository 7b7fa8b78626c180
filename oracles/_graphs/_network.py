"""A snapshot of a user's graph, and what all oracles on one share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arrays import Floats, Ints
from .._checks import listing
from .._errors import Infeasible
from .._labels import Labels, as_labels
from .._oracle import Oracle, holding
from .._restrictions import Restrictions
from .._solution import Solution, solution_of


class _Undirected(Labels):
    """Edges that may be named from either end."""

    def find(self, name: Any) -> int | None:
        position = super().find(name)
        if position is None and isinstance(name, tuple) and len(name) >= 2:
            return super().find((name[1], name[0], *name[2:]))
        return position


@dataclass(frozen=True)
class Network:
    """Nodes and edges by number. Those that are absent keep their numbers."""

    nodes: Labels
    tails: list[int]
    heads: list[int]
    keys: list[Any] | None  # of a multigraph's edges
    directed: bool
    absent_nodes: list[int] = field(default_factory=list)
    absent_edges: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, graph: Any) -> Network:
        if isinstance(graph, Network):
            return graph
        import networkx as nx

        if not isinstance(graph, nx.Graph):
            raise TypeError(f"graph must be a networkx graph, not {type(graph).__name__}")
        if not (edges := list(graph.edges)):
            raise ValueError("graph has no edges")
        number = {node: position for position, node in enumerate(graph)}
        return cls(
            as_labels(list(graph), "graph"),
            [number[edge[0]] for edge in edges],
            [number[edge[1]] for edge in edges],
            [edge[2] for edge in edges] if graph.is_multigraph() else None,
            graph.is_directed(),
        )

    @cached_property
    def labels(self) -> Labels:
        names = list(self.nodes)
        columns = [[names[node] for node in ends] for ends in (self.tails, self.heads)]
        edges = list(zip(*columns, *([self.keys] if self.keys else []), strict=True))
        return Labels(edges) if self.directed else _Undirected(edges)

    @cached_property
    def usable(self) -> Ints:
        """The edges that are neither absent nor loops, which no path, tree or matching has."""
        ends = np.array([self.tails, self.heads])
        usable = (ends[0] != ends[1]) & ~np.isin(ends, self.absent_nodes).any(axis=0)
        usable[self.absent_edges] = False
        return np.flatnonzero(usable)

    @property
    def degrees(self) -> Ints:
        ends = np.array([self.tails, self.heads])[:, self.usable]
        return np.bincount(ends.ravel(), minlength=len(self.nodes))

    def locate(self, names: Iterable[Any]) -> Restrictions:
        nodes: set[int] = set()
        edges: set[int] = set()
        unknown = []
        for name in names:
            if (edge := self.labels.find(name)) is not None:
                edges.add(edge)
            elif (node := self.nodes.find(name)) is not None:
                nodes.add(node)
            elif parallel := self._between(name):
                edges.update(parallel)
            else:
                unknown.append(name)
        if unknown:
            raise ValueError(
                f"unavailable has names that are neither edges nor nodes: {listing(unknown, len(unknown))}"
            )
        closed = np.array(sorted(nodes), dtype=np.intp)
        absent = np.isin(self.tails, closed) | np.isin(self.heads, closed)
        absent[list(edges)] = True
        return Restrictions(names, np.flatnonzero(absent), {"nodes": closed} if nodes else {})

    def without(self, restrictions: Restrictions) -> Network:
        return replace(
            self,
            absent_nodes=sorted({*self.absent_nodes, *map(int, restrictions.closed.get("nodes", ()))}),
            absent_edges=sorted({*self.absent_edges, *restrictions.absent.tolist()}),
        )

    def _between(self, pair: Any) -> list[int]:
        """All the edges of a multigraph that join a pair of nodes."""
        return [
            position
            for position, (tail, head, *_) in enumerate(self.labels)
            if pair == (tail, head) or (not self.directed and pair == (head, tail))
        ]

    def describe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


class GraphOracle(Oracle):
    """A subclass takes the graph first, and lists its other arguments in `_options`."""

    _options: tuple[str, ...] = ("maximize",)

    def __init__(self, graph: Any) -> None:
        self._network = Network.of(graph)
        self.labels = self._network.labels

    def _locate(self, names: Any) -> Restrictions:
        return self._network.locate(names)

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        graph = self._network.without(restrictions).describe()
        return holding(self._rebuild(self._describe() | {"graph": graph}), restrictions)

    def _need_undirected(self) -> None:
        if self._network.directed:
            raise TypeError(
                f"graph must be undirected for {type(self).__name__}: pass graph.to_undirected(), "
                "or networkx.MultiGraph(list(graph.edges())) to keep opposite edges apart"
            )

    def _allowed(self, include: Ints, exclude: Ints) -> Ints:
        """The usable edges that are neither included nor excluded."""
        usable = self._network.usable
        if not len(include) and not len(exclude):
            return usable
        free = np.zeros(self.n, dtype=bool)
        free[usable] = True
        if len(bad := include[~free[include]]):
            raise Infeasible(f"the edge {self.labels[bad[0]]!r} is a loop, or unavailable")
        free[include] = free[exclude] = False
        return np.flatnonzero(free)

    def _of_edges(self, edges: list[int], weights: Floats) -> Solution:
        indices = np.array(sorted(edges), dtype=np.intp)
        order = np.array(edges, dtype=np.intp) if self.ordered else None
        return solution_of(self.labels, indices, float(weights[indices].sum()), order=order)

    def _describe(self) -> dict[str, Any]:
        return {"graph": self._network.describe()} | {name: getattr(self, name) for name in self._options}

    @classmethod
    def _rebuild(cls, description: dict[str, Any]) -> Self:
        graph = description["graph"]
        network = Network(**graph | {"nodes": as_labels(graph["nodes"], "graph")})
        return cls(**description | {"graph": network})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self._network.nodes)} nodes, {self.n} edges)"
