"""Cheap first prices, as in Jonker and Volgenant's method."""

import numpy as np

from ..._arrays import Floats
from .._jit._marks import Kernel
from ._network import EMPTY, Flow, Graph
from ._shortlists import Shortlists

_BIDS = 12  # for each row; more would place few more rows


@Kernel
def reduce_rows(graph: Graph, lists: Shortlists, flow: Flow) -> None:
    """Start an empty flow of one to one. A row takes its best column, and prices it up to its second best."""
    rows, price = len(flow.col), flow.price
    owner, queue = flow.after[rows:], flow.before  # the next check of the duals builds these again
    owner.fill(EMPTY)
    for row in range(rows):
        queue[row] = row
    front, back = 0, rows
    for _ in range(_BIDS * rows):
        if front == back:
            break
        row, chosen, best, second = queue[front], np.uintp(0), np.inf, np.inf
        front = front + 1 if front < rows else 0
        for entry in range(np.uintp(lists.first[row]), np.uintp(lists.first[row + 1])):
            value = lists.cost[entry] + price[np.uintp(lists.col[entry])]
            worse = value if value > best else best
            second = worse if worse < second else second
            chosen = np.uintp(entry) if value < best else chosen
            best = value if value < best else best
        if not best < lists.floor[row]:
            continue
        col, cost = lists.col[chosen], lists.cost[chosen]
        if owner[col] != EMPTY:
            if second == best:
                continue
            flow.col[owner[col]], queue[back] = EMPTY, owner[col]
            back = back + 1 if back < rows else 0
        # The second best may be a huge penalty, and a price that large would round the costs away.
        price[col] += min(0.999 * (min(second, lists.floor[row]) - best), 16 * abs(cost))
        flow.col[row], flow.cost[row], owner[col] = col, cost, row


@Kernel
def reduce_columns(graph: Graph, lists: Shortlists, price: Floats) -> None:
    """Raise each price until no row prefers that column to its cheapest."""
    for row in range(len(lists.floor)):
        arcs, least = slice(graph.first_arc[row], graph.first_arc[row + 1]), np.inf
        for cost in lists.cost[lists.first[row] : lists.first[row + 1]]:
            least = min(least, cost)
        weights, cols = graph.weights[arcs], graph.arc_col[arcs]
        for at in range(len(weights) if least < np.inf else 0):
            col = cols[at] if len(cols) else at
            price[col] = max(price[col], least - graph.sign * weights[at])
