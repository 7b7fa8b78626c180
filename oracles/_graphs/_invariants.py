"""Sums of arcs that are the same on every simple path between two nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Bools, Ints
from ._digraph import Digraph

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def in_block(graph: Digraph, start: int, end: int) -> Bools:
    """The arcs that, whichever way they point, lie on a cycle with a link from the end back to the start."""
    import rustworkx

    pairs = graph.links()
    links = rustworkx.PyGraph(multigraph=False)
    links.extend_from_edge_list([*pairs, (end, start)])
    blocks = dict(rustworkx.biconnected_components(links).items())
    blocks |= {(head, tail): block for (tail, head), block in blocks.items()}
    return np.array([blocks[pair] == blocks[end, start] for pair in pairs], dtype=bool)


def invariants(graph: Digraph, start: int, end: int) -> csr_array:
    """A sparse matrix with a column of coefficients for each such sum. There may be others.

    A path leaves each node that it enters, and leaves a district with two gates by the other gate.
    """
    from scipy.sparse import csr_array

    arcs = np.arange(len(graph.edges))
    entries = [(arcs, graph.heads, np.ones(len(arcs))), (arcs, graph.tails, -np.ones(len(arcs)))]
    sums = graph.size
    for gate, other_gate, district in _districts(graph, start, end):
        inside = np.zeros(graph.size, dtype=bool)
        inside[district] = True
        entering = (graph.tails == gate) & inside[graph.heads]
        leaving = inside[graph.tails] & (graph.heads == other_gate)
        signs = entering.astype(np.float64) - leaving
        used = np.flatnonzero(signs)
        entries.append((used, np.full(len(used), sums), signs[used]))
        sums += 1
    rows, columns, signs = map(np.concatenate, zip(*entries, strict=True))
    return csr_array((signs, (rows, columns)), shape=(len(arcs), sums))


def _districts(graph: Digraph, start: int, end: int) -> Iterator[tuple[int, int, Ints]]:
    """Pairs of nodes, each with a set of others that they cut off from the start and the end."""
    import rustworkx

    pairs = [*graph.links(), (end, start)]
    links = rustworkx.PyDiGraph(multigraph=False)
    links.extend_from_edge_list(pairs + [(head, tail) for tail, head in pairs])
    for gate in sorted(set(graph.tails.tolist()) - {start, end}):
        closed = links.copy()
        closed.remove_node(gate)
        dominators = rustworkx.immediate_dominators(closed, end)
        ways_out = {node: _way_out(node, dominators) for node in sorted(links.successor_indices(gate))}
        for neighbour, way in ways_out.items():
            # The smallest districts that hold this neighbour, alone or with another. Larger ones add nothing.
            joins = {next((node for node in way[1:] if node in other), end) for other in ways_out.values()}
            for other_gate in sorted(joins - {start, end}):
                both_closed = closed.copy()
                both_closed.remove_node(other_gate)
                yield gate, other_gate, np.array([neighbour, *rustworkx.descendants(both_closed, neighbour)])


def _way_out(node: int, dominators: dict[int, int]) -> list[int]:
    """A node, and those that every path from it to the end must pass, in order."""
    way = [node]
    while dominators.get(way[-1], way[-1]) != way[-1]:
        way.append(dominators[way[-1]])
    return way
