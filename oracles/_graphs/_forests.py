"""Lightest spanning forests. On a tie the earlier edge wins, so both methods give the same one."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Bools, Floats, Ints

_WORTH_A_ROUND = 120  # edges; with fewer, a Python loop is quicker than numpy's calls


def lightest_forest(size: int, tails: Ints, heads: Ints, costs: Floats) -> Bools:
    """Which edges it has. Borůvka's rounds shrink the graph, and Kruskal's method ends the work."""
    chosen, edges = np.zeros(len(costs), dtype=bool), np.arange(len(costs))
    while len(edges) > _WORTH_A_ROUND:
        lightest, merged, size = _boruvka_round(size, tails, heads, costs)
        chosen[edges[lightest]] = True
        tails, heads = merged[tails], merged[heads]
        apart = (tails != heads).nonzero()[0]
        tails, heads, costs, edges = tails[apart], heads[apart], costs[apart], edges[apart]
    order, join = costs.argsort(kind="stable"), Forest(size).join
    chosen[edges[order]] = list(map(join, tails[order].tolist(), heads[order].tolist()))
    return chosen


def _boruvka_round(size: int, tails: Ints, heads: Ints, costs: Floats) -> tuple[Ints, Ints, int]:
    """Each node's lightest edge, the group that those edges put each node in, and the number of groups."""
    least, lightest = np.full(size, math.inf), np.full(size, len(costs))
    for ends in tails, heads:
        np.minimum.at(least, ends, costs)
    for ends in tails, heads:
        tied = (costs == least[ends]).nonzero()[0]
        np.minimum.at(lightest, ends[tied], tied)
    nodes = (lightest < len(costs)).nonzero()[0]
    lightest, parents = lightest[nodes], np.arange(size)
    parents[nodes] = others = tails[lightest] + heads[lightest] - nodes
    # In each group exactly two nodes chose each other. The lower is its root.
    roots = nodes[(parents[others] == nodes) & (nodes < others)]
    parents[roots] = roots
    while ((above := parents[parents]) != parents).any():
        parents = above[above]
    groups = np.zeros(size, dtype=np.intp)
    groups[roots] = np.arange(len(roots))
    return lightest, groups[parents], len(roots)


class Forest:
    """Disjoint sets without path compression, so that each link still tells when it was made."""

    def __init__(self, size: int) -> None:
        self._parent, self._size, self._linked_at = list(range(size)), [1] * size, [size] * size
        self._links = 0

    def root(self, node: int) -> int:
        while (parent := self._parent[node]) != node:
            node = parent
        return node

    def join(self, small: int, large: int) -> bool:
        """Connect two nodes. False if they were connected already."""
        parent = self._parent
        while parent[small] != small:
            small = parent[small]
        while parent[large] != large:
            large = parent[large]
        if small == large:
            return False
        if self._size[small] > self._size[large]:
            small, large = large, small
        parent[small], self._linked_at[small] = large, self._links
        self._size[large] += self._size[small]
        self._links += 1
        return True

    def joined_at(self, early: int, late: int) -> int:
        """The number of the link that connected two nodes."""
        time = 0
        while early != late:
            if self._linked_at[early] > self._linked_at[late]:
                early, late = late, early
            time, early = self._linked_at[early], self._parent[early]
        return time
