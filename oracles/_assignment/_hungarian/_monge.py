"""A guess for tables that have Monge's property in some order, as products and distances on a line do.

An auction is at its slowest on them, though the best matching is just the diagonal in that order.
"""

import numpy as np

from ._network import Flow, Graph, priced_flow


def diagonal_flow(graph: Graph) -> Flow | None:
    """For a full square table of one to one. None unless a sample of it has the property."""
    size = len(graph.demand)
    table = graph.weights.reshape(size, size)
    cols = (graph.sign * table[0] - graph.sign * table[-1]).argsort()
    rows = (graph.sign * table[:, cols[0]] - graph.sign * table[:, cols[-1]]).argsort()
    stride = 1 + size // 16
    sample = graph.sign * table[np.ix_(rows[::stride], cols[::stride])]
    own, right, left = (
        graph.sign * table[ends] for ends in ((rows, cols), (rows[:-1], cols[1:]), (rows[1:], cols[:-1]))
    )
    low, high = own[:-1] - right, left - own[1:]  # the limits on each price less the one before
    rounding = 2.0**-50 * np.abs(own).max()
    if (low > high + rounding).any() or (np.diff(np.diff(sample), axis=0) > rounding).any():
        return None
    prices = np.zeros(size)
    prices[cols[1:]] = ((low + high) / 2).cumsum()
    flow = priced_flow(graph, prices)
    flow.col[rows], flow.cost[rows] = cols, own
    return flow
