"""Proofs that two paths, each between its own ends, must share a node."""

from __future__ import annotations

import math
from itertools import count, pairwise

from .._arrays import Bools, Floats
from ._digraph import Digraph

Ends = tuple[int, int]
Links = list[tuple[int, int]]


def may_pass(graph: Digraph, costs: Floats, avoided: list[frozenset[int]], ends: list[Ends]) -> bool:
    """False if they are proved to meet. Adds to each one's `avoided` the nodes that the other cannot avoid."""

    def open_arcs(side: int) -> Bools:
        return graph.avoiding(costs, list(avoided[side])) < math.inf

    for turn in count():
        side = turn % 2
        if not (nodes := _unavoidable(graph.links(open_arcs(side)), *ends[side])):
            return False
        if turn and avoided[1 - side].issuperset(nodes):
            break
        avoided[1 - side] = avoided[1 - side].union(nodes)
    usable = [graph.between(open_arcs(side), *ends[side]) for side in (0, 1)]
    return not _must_cross(graph.links(usable[0] | usable[1]), graph.size, *ends)


def _unavoidable(links: Links, start: int, end: int) -> list[int]:
    """The nodes on every path, or none if there is no path."""
    import rustworkx

    roads = rustworkx.PyDiGraph()
    roads.extend_from_edge_list([(start, start), (end, end), *links])
    dominators, nodes = rustworkx.immediate_dominators(roads, start), [end]
    if end not in dominators:
        return []
    while nodes[-1] != start:
        nodes.append(dominators[nodes[-1]])
    return nodes


def _must_cross(links: Links, size: int, one: Ends, other: Ends) -> bool:
    """True if the graph can be drawn in a disc with the paths' ends alternating round its rim.

    No search could list all the ways to try, as with a street that runs backwards along the edge of a town.
    """
    import rustworkx

    rim, drawing = [one[0], other[0], one[1], other[1]], rustworkx.PyGraph(multigraph=False)
    drawing.extend_from_edge_list([*links, *pairwise([*rim, rim[0]]), *((node, size) for node in rim)])
    return rustworkx.is_planar(drawing)
