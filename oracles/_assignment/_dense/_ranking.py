"""Murty's ranking. Each matching found splits the rest of its part into children, one for each loose slot.

Child s gives up slot s's place, and holds the slots before it, the idle ones coming last. Its best matching
is one shortest path away, which is sought only when its turn comes.
"""

import numpy as np

from ..._arrays import Floats, Ints
from .._jit._heap import Heap, pop, push
from .._jit._marks import Int32s, Kernel, inlined
from .._jit._vectors import LANES, bypass, padded, set_moves
from ._flow import NOWHERE, Flow, Network, Work, complete

_PARENT, _BAN = -1, -2  # the last two of a part's integers


def storage(net: Network, start: Ints, k: int) -> tuple[Ints, Floats, Int32s]:
    """For `rank`. `start` is the empty flow's integers, and each of the k parts begins with its slots' nodes."""
    slots, size = len(net.slot_row), padded(len(net.low) + 1)
    span = padded(len(start))  # at least the nodes, the rows and the slots
    ints = np.empty(k * (len(start) + 2), np.intp)
    ints[: len(start)] = start
    chains = slots * size if k > 1 else 0
    floats = np.empty(LANES + 5 * span + chains + k * (size + slots + 2))
    return ints, floats, np.empty(5 * span, np.int32)


def empty_start(slots: int, low: Ints, may_idle: Ints) -> Ints:
    start = np.empty(2 * slots + len(low) + len(may_idle) + 2, np.intp)
    start[:slots], start[slots:] = NOWHERE, 1
    start[2 * slots : 2 * slots + len(low)], start[2 * slots + len(low) : _BAN] = low, may_idle
    return start


@Kernel
def rank(net: Network, ints: Ints, floats: Floats, lists: Int32s, k: int, first: int, stop: int) -> int:
    """Find the matchings from place `first` up to `stop`, of k. Returns how many are then found."""
    slots, size = len(net.slot_row), padded(len(net.low) + 1)
    length, span = len(ints) // k - 2, len(lists) // 5
    floats = floats[(-floats.ctypes.data >> 3) % LANES :]  # so that no vector straddles two cache lines
    work = Work(
        distance=floats[:size],
        keys=floats[span : span + size],
        via=lists[:size],
        first=lists[span : span + size],
        reached_at=floats[2 * span :],
        held_price=floats[3 * span :],
        entered=floats[4 * span : 4 * span + len(net.costs) // size - 1],
        reached=lists[2 * span :],
        lack=lists[3 * span :],
        after=lists[4 * span :],
    )
    chains = floats[5 * span :]
    prices = chains[slots * size if k > 1 else 0 :]
    losses = prices[k * size :]  # of each part's children
    kept = losses[k * slots :][: k - 1]  # a heap of the least losses so far, the largest in front
    parts = Heap(losses[k * slots + k :], ints[k * length :], ints[k * length + k :])  # by their least loss
    for part in range(first, stop):
        own, price = ints[part * length : (part + 1) * length], prices[part * size : (part + 1) * size]
        sent = own[2 * slots :]
        flow = Flow(own[:slots], own[slots : 2 * slots], sent, sent[len(net.low) : _BAN], price)
        loss, parts.place[part] = 0.0, -1
        if part == 0:
            price[: len(net.low) + 1].fill(0.0)
            price[len(net.low) + 1 :].fill(np.inf)
            kept.fill(np.inf)
        else:
            parent, loss = parts.nodes[0], parts.keys[0]
            if loss == np.inf:
                return part
            siblings = losses[parent * slots : (parent + 1) * slots]
            child = _least(siblings)
            siblings[child] = np.inf
            push(parts, pop(parts, part), parent, siblings[_least(siblings)])
            for at in range(length):
                own[at] = ints[parent * length + at]
            for at in range(size):
                price[at] = prices[parent * size + at]
            own[_PARENT], own[_BAN] = parent, net.slot_row[child] * size + flow.node[child]
            _branch(net, flow, child)
        _set_bans(net, ints, length, part, np.True_)
        if not complete(net, flow, work):
            return part
        if part + 1 < k:
            children = losses[part * slots : (part + 1) * slots]
            _price_children(net, flow, work, chains, loss, kept, children)
            push(parts, part, part, children[_least(children)] if slots else np.inf)
            for slot in range(slots):
                cell = net.slot_row[slot] * size + flow.node[slot]
                net.open[cell] = net.costs[cell]
            _set_bans(net, ints, length, part, np.False_)
    return stop


@inlined
def _least(values: Floats) -> int:
    place, least = 0, np.inf
    for at in range(len(values)):
        if values[at] < least:
            place, least = at, values[at]
    return place


@inlined
def _branch(net: Network, flow: Flow, child: int) -> None:
    idle, slots = len(net.low) - 1, len(flow.node)
    last = child + slots * (flow.node[child] == idle)
    for slot in range(slots):
        flow.loose[slot] &= slot + slots * (flow.node[slot] == idle) >= last
    if flow.node[child] == idle:
        flow.may_idle[net.slot_row[child]] = 0
    flow.node[child] = NOWHERE


@inlined
def _set_bans(net: Network, ints: Ints, length: int, part: int, banned: np.bool_) -> None:
    while part:
        cell = ints[(part + 1) * length + _BAN]
        net.open[cell] = np.inf if banned else net.costs[cell]
        part = ints[(part + 1) * length + _PARENT]


@inlined
def _price_children(
    net: Network, flow: Flow, work: Work, chains: Floats, loss: float, kept: Floats, losses: Floats
) -> None:
    """A child whose loss does not get into `kept` has an infinite one.

    Row s of `chains` is what it costs for slot s to move and set off a chain of moves that ends in each node.
    The slots join the chains from last to first, as in Floyd and Warshall's method. So when a slot's turn comes,
    its chain to its own node uses later slots alone, and is its child's loss.
    """
    size, idle = len(flow.price), len(net.low) - 1
    losses.fill(np.inf)
    if kept[0] <= loss:
        return
    to_sink, from_sink = work.distance, net.open[len(net.open) - size :]
    to_sink.fill(np.inf)
    for node in range(idle + 1):
        if flow.sent[node] < net.high[node]:
            to_sink[node] = 0.0
    children = work.after[: _list_children(net, flow, work.after)]
    for child in range(len(children)):
        start, node = net.slot_row[children[child]] * size, flow.node[children[child]]
        if node == idle:  # the row's busy slots have had their turn to go there
            net.open[start + idle] = np.inf
        moves, held = chains[child * size : (child + 1) * size], net.costs[start + node] + flow.price[node]
        set_moves(moves, net.open[start : start + size], flow.price, held, to_sink, from_sink)
    for child in range(len(children) - 1, -1, -1):
        node = flow.node[children[child]]
        gap = chains[child * size + node]
        if gap < kept[0] - loss:
            losses[children[child]] = loss + gap
            _replace_largest(kept, loss + gap)
            if kept[0] <= loss:
                return
        bypass(chains, size, child, node, kept[0] - loss, work.lack)


@inlined
def _list_children(net: Network, flow: Flow, children: Int32s) -> int:
    """List the loose slots, and return how many. A row's idle slots are alike, and make one child."""
    idle, count, idler = len(net.low) - 1, 0, NOWHERE
    for slot in range(len(flow.node)):
        if flow.loose[slot] and flow.node[slot] != idle:
            children[count], count = slot, count + 1
    for slot in range(len(flow.node)):
        if flow.node[slot] == idle and flow.loose[slot] and net.slot_row[slot] != idler:
            children[count], count, idler = slot, count + 1, net.slot_row[slot]
    return count


@inlined
def _replace_largest(heap: Floats, value: float) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        below = 2 * at + 1
        if below + 1 < len(heap) and heap[below + 1] > heap[below]:
            below += 1
        if heap[below] <= value:
            break
        heap[at], at = heap[below], below
    heap[at] = value
