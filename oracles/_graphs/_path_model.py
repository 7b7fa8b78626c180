"""Simple paths as a MILP, for the cases that are NP-hard: negative cycles, and included edges."""

from __future__ import annotations

import numpy as np

from .._milp import MILP
from ._routes import Arcs


def path_model(arcs: Arcs, n: int, source: int, target: int) -> MILP:
    """The variables are the n edges, which are its outcomes; then the arcs; then each node's place."""
    from scipy import sparse

    number = {node: position for position, node in enumerate(arcs)}
    tails, heads, edges = np.array(
        [(number[tail], number[head], edge) for tail, outgoing in arcs.items() for head, edge in outgoing]
    ).T
    nodes, count = len(arcs), len(edges)
    leaves, enters, along = (
        sparse.csr_array((np.ones(count), (rows, np.arange(count))), shape=(height, count))
        for rows, height in [(tails, nodes), (heads, nodes), (edges, n)]
    )
    supply = np.zeros(nodes)
    supply[number[source]], supply[number[target]] = 1, -1
    blocks, lower, upper = zip(
        ([-sparse.eye_array(n), along, None], np.zeros(n), np.zeros(n)),
        ([None, leaves - enters, None], supply, supply),
        ([None, enters, None], np.zeros(nodes), np.ones(nodes)),
        # Miller, Tucker and Zemlin: places rise along a chosen arc, so no cycle can stand beside the path.
        (
            [None, nodes * sparse.eye_array(count), (leaves - enters).T],
            np.full(count, -np.inf),
            np.full(count, nodes - 1),
        ),
        strict=True,
    )
    return MILP(
        (sparse.block_array(blocks, format="csr"), np.r_[lower], np.r_[upper]),
        bounds=(0, np.concatenate([np.ones(n + count), np.full(nodes, nodes - 1)])),
        unknown=range(n),
        maximize=False,
    )
