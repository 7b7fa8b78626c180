"""Any matching problem as a flow on a small table. It gives the same answers compiled and as Python.

A row has one slot for each pair that it may take. The nodes are the columns, then one where idle slots go,
then the sink, to which each of the others sends between its `low` and its `high`. A step from one column
to another moves a slot there. The prices keep each loose slot's cost plus price at or under that of every
cell that is open to its row, which makes the flow optimal.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from .._jit._marks import Int32s, inlined
from .._jit._vectors import least_key, relax

NOWHERE = -1
_FROM_SINK = -2
_RANK = 1 << 32  # of equally near nodes, first those that lack flow, then those with room


class Network(NamedTuple):
    """One problem under one set of weights."""

    costs: Floats  # rows by padded nodes; the last row holds the arcs out of the sink
    open: Floats  # the same, with inf for what is in use or banned
    slot_row: Ints
    low: Ints  # of each node but the sink
    high: Ints


class Flow(NamedTuple):
    node: Ints  # of each slot
    loose: Ints  # whether each slot may move
    sent: Ints  # by each node to the sink
    may_idle: Ints  # how many more slots of each row
    price: Floats  # of each padded node


class Work(NamedTuple):
    """Scratch space for `complete`, which the ranking borrows in between."""

    distance: Floats
    keys: Floats
    reached_at: Floats
    held_price: Floats
    entered: Floats  # for each row, the least base that it was read with
    via: Int32s  # the slot that moves to a node, or _FROM_SINK; for the sink, a node
    reached: Int32s
    lack: Int32s
    first: Int32s  # each node's loose slots form a list
    after: Int32s


@inlined
def complete(net: Network, flow: Flow, work: Work) -> bool:
    """Close the cells in use, and place the slots that are nowhere. False if one has no place."""
    size, sink = len(flow.price), len(net.low)
    work.first.fill(NOWHERE)
    work.lack[sink], work.keys[sink] = len(flow.node), sink
    for node in range(sink):
        work.lack[node] = flow.sent[node]
        work.lack[sink] -= flow.sent[node]
    for slot in range(len(flow.node)):
        node = flow.node[slot]
        if node != NOWHERE:
            net.open[net.slot_row[slot] * size + node] = np.inf
            work.lack[node] -= 1
            if flow.loose[slot]:
                work.after[slot], work.first[node] = work.first[node], slot
    for row in range(len(flow.may_idle)):
        net.open[row * size + sink - 1] = 0.0 if flow.may_idle[row] else np.inf
    for node in range(sink):
        _update(net, flow, work, node)
    for slot in range(len(flow.node)):
        if flow.node[slot] == NOWHERE:
            target = _search(net, flow, work, slot)
            if target == NOWHERE:
                return False
            _send(net, flow, work, target)
    return True


@inlined
def _update(net: Network, flow: Flow, work: Work, node: int) -> None:
    """Bring a node's key, and the arc to it from the sink, in line with its flow."""
    work.keys[node] = node + _RANK * (0 if work.lack[node] else 1 if flow.sent[node] < net.high[node] else 2)
    net.open[len(net.open) - len(flow.price) + node] = 0.0 if flow.sent[node] > net.low[node] else np.inf


@inlined
def _search(net: Network, flow: Flow, work: Work, source: int) -> int:
    """The nearest node that lacks flow, from a slot. It raises the prices of those that are nearer."""
    size, sink, table = len(flow.price), len(net.low), net.open
    price, distance, via, entered = flow.price, work.distance, work.via, work.entered
    distance.fill(np.inf)
    shared = len(net.slot_row) > len(entered)  # a row with several slots is reached through each of them
    if shared:
        entered.fill(np.inf)
    start = net.slot_row[source] * size
    least = relax((table, start, size, 1.0, np.inf), 0.0, 0.0, price, distance, via, source)
    target, count = NOWHERE, 0
    while least < np.inf:
        node, now = int(least_key(work.keys, distance, least)) & (_RANK - 1), least
        if work.lack[node]:
            target = node
            break
        own = price[node]
        work.reached[count], work.reached_at[count], work.held_price[count] = node, now, own
        count += 1
        price[node] = distance[node] = np.inf
        if node < sink and flow.sent[node] < net.high[node] and now + (price[sink] - own) < distance[sink]:
            distance[sink], via[sink] = now + (price[sink] - own), node
            if work.lack[sink] and distance[sink] <= now:
                target = sink
                break
        slot, stale = work.first[node], True
        while slot != NOWHERE:
            row = net.slot_row[slot]
            base = now - (net.costs[row * size + node] + own)
            if not shared or base < entered[row]:
                least = relax((table, row * size, size, 1.0, np.inf), base, 0.0, price, distance, via, slot)
                entered[row], stale = base, False
            slot = work.after[slot]
        if stale:  # only the sink has more arcs; any other node just needs the next distance
            base, start = now - own if node == sink else np.inf, len(table) - size
            least = relax((table, start, size, 1.0, np.inf), base, 0.0, price, distance, via, _FROM_SINK)
    for at in range(count):
        price[work.reached[at]] = work.held_price[at] + (least - work.reached_at[at])
    return target


@inlined
def _send(net: Network, flow: Flow, work: Work, node: int) -> None:
    """Send one unit down the path that the last search found to this node."""
    sink = len(net.low)
    work.lack[node] -= 1
    while node != NOWHERE:
        step = int(work.via[node])
        if node == sink:
            flow.sent[step] += 1
            node = step
            continue
        if step == _FROM_SINK:
            flow.sent[node] -= 1
        _update(net, flow, work, node)
        node = sink if step == _FROM_SINK else _move(net, flow, work, step, node)


@inlined
def _move(net: Network, flow: Flow, work: Work, slot: int, node: int) -> int:
    """Returns the node that the slot left."""
    row, left, idle = net.slot_row[slot], int(flow.node[slot]), len(net.low) - 1
    start = row * len(flow.price)
    if left != NOWHERE:
        net.open[start + left] = net.costs[start + left]
        before = work.first[left]
        if before == slot:
            work.first[left] = work.after[slot]
        else:
            while work.after[before] != slot:
                before = work.after[before]
            work.after[before] = work.after[slot]
    flow.node[slot], work.after[slot], work.first[node] = node, work.first[node], slot
    flow.may_idle[row] += int(left == idle) - int(node == idle)
    net.open[start + node] = np.inf
    net.open[start + idle] = 0.0 if flow.may_idle[row] else np.inf
    return left
