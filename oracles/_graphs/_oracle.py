"""What all oracles on a graph share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np

from .._arrays import Floats, Ints
from .._errors import Infeasible
from .._oracle import Oracle, holding
from .._restrictions import Restrictions
from .._solution import Solution, solution_of
from .._types import Description, Names
from ._network import described_network, network_of

if TYPE_CHECKING:
    import networkx as nx


class GraphOracle(Oracle):
    """A subclass takes the graph first, and lists its other arguments in `_options`."""

    _options: tuple[str, ...] = ("maximize",)

    def __init__(self, graph: nx.Graph) -> None:
        self._network = network_of(graph)
        self._topology = self._network.topology
        self.labels = self._topology.labels

    @property
    def _arguments(self) -> Description:
        return {name: getattr(self, name) for name in self._options}

    def _locate(self, names: Names) -> Restrictions:
        return self._network.locate(names)

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        return holding(type(self)(self._network.without(restrictions), **self._arguments), restrictions)

    def _need_undirected(self) -> None:
        if self._topology.directed:
            raise TypeError(
                f"graph must be undirected for {type(self).__name__}: pass graph.to_undirected(), "
                "or networkx.MultiGraph(list(graph.edges())) to keep opposite edges apart"
            )

    def _allowed(self, include: Ints, exclude: Ints) -> Ints:
        """The usable edges that are neither included nor excluded."""
        usable = self._network.usable
        if not len(include) and not len(exclude):
            return usable
        free = self._network.is_usable.copy()
        if len(bad := include[~free[include]]):
            raise Infeasible(f"the edge {self.labels[bad[0]]!r} is a loop, or unavailable")
        free[include] = free[exclude] = False
        return np.flatnonzero(free)

    def _of_edges(self, edges: Ints | list[int], weights: Floats) -> Solution:
        order = np.asarray(edges, dtype=np.intp)
        indices = order.copy()
        indices.sort()
        value = float(np.add.reduce(weights[indices]))
        return solution_of(self.labels, indices, value, order=order if self.ordered else None)

    def describe(self) -> Description:
        return {"graph": self._network.description} | self._arguments

    @classmethod
    def rebuild(cls, description: Description) -> Self:
        return cls(**description | {"graph": described_network(description["graph"])})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self._topology.nodes)} nodes, {self.n} edges)"


def edge_order(oracle: Oracle, other: Oracle) -> Ints | None:
    """Where `other` has each edge of `oracle`, if both are one problem on one graph, listed in any order.

    A subgraph view, or a graph built from a set, lists its edges differently in each process.
    """
    if not isinstance(oracle, GraphOracle) or not isinstance(other, GraphOracle):
        return None
    if _apart_from_edges(oracle) != _apart_from_edges(other):
        return None
    found = [other.labels.find(edge) for edge in oracle.labels]
    if None in found:
        return None
    order = np.array(found, dtype=np.intp)
    return order if np.array_equal(np.sort(order[oracle._network.usable]), other._network.usable) else None


def _apart_from_edges(oracle: GraphOracle) -> object:
    nodes = oracle._topology.nodes
    present = set(nodes).difference(nodes.take(oracle._network.absent_nodes))
    return type(oracle), oracle._arguments, oracle.n, oracle._topology.directed, present
