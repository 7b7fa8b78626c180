"""Murty's ranking. Each matching found splits the rest of its part into children, one for each loose slot.

Child s gives up slot s's place, and holds the slots before it, the idle ones coming last. Its best matching
is one shortest path away.
"""

import numpy as np

from ..._arrays import Floats, Ints
from .._jit._heap import Heap, pop, push
from .._jit._marks import Int32s, Kernel, inlined
from .._jit._vectors import LANES, padded
from ._flow import NOWHERE, Flow, Network, Work, complete, search

_PARENT, _BAN = -1, -2  # the last two of a part's integers


def storage(net: Network, start: Ints, k: int) -> tuple[Ints, Floats, Int32s]:
    """For `rank`. `start` is the empty flow's integers, and each of the k parts begins with its slots' nodes."""
    slots, size = len(net.slot_row), padded(len(net.low) + 1)
    ints = np.empty(k * (len(start) + 2), np.intp)
    ints[: len(start)] = start
    floats = np.empty(k * (size + slots + 2) + 5 * size + len(start) + LANES)
    return ints, floats, np.empty(4 * size + slots, np.int32)


def empty_start(slots: int, low: Ints, may_idle: Ints) -> Ints:
    start = np.empty(2 * slots + len(low) + len(may_idle) + 2, np.intp)
    start[:slots], start[slots:] = NOWHERE, 1
    start[2 * slots : 2 * slots + len(low)], start[2 * slots + len(low) : _BAN] = low, may_idle
    return start


@Kernel
def rank(net: Network, ints: Ints, floats: Floats, lists: Int32s, k: int, first: int, stop: int) -> int:
    """Find the matchings from place `first` up to `stop`, of k. Returns how many are then found."""
    slots, size = len(net.slot_row), padded(len(net.low) + 1)
    length = len(ints) // k - 2
    floats = floats[(-floats.ctypes.data >> 3) % LANES :]  # so that no vector straddles two cache lines
    prices, losses = floats[5 * size :], floats[(5 + k) * size :]
    rest = losses[k * slots :]
    kept = rest[: k - 1]  # a heap of the least losses so far, the largest in front
    parts = Heap(rest[k : 2 * k], ints[k * length :], ints[k * length + k :])  # by their best child's loss
    work = Work(
        floats[:size],
        floats[size : 2 * size],
        floats[2 * size : 3 * size],
        floats[3 * size : 4 * size],
        rest[2 * k : 2 * k + len(net.costs) // size - 1],
        lists[:size],
        lists[size : 2 * size],
        lists[2 * size : 3 * size],
        lists[3 * size : 4 * size],
        lists[4 * size :],
    )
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
            trial = Flow(flow.node, flow.loose, flow.sent, flow.may_idle, floats[4 * size : 5 * size])
            for at in range(size):
                trial.price[at] = price[at]
            _price_children(net, trial, work, loss, kept, children)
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
def _price_children(net: Network, flow: Flow, work: Work, loss: float, kept: Floats, losses: Floats) -> None:
    """A child whose loss does not get into `kept` has an infinite one. It spoils the prices."""
    size, idle, slots = len(flow.price), len(net.low) - 1, len(flow.node)
    for node in range(idle + 1):
        work.first[node] = NOWHERE
    for turn in range(2 * slots - 1, -1, -1):  # in the children's order, so that each heads its list in turn
        slot = turn if turn < slots else turn - slots
        if flow.loose[slot] and (flow.node[slot] == idle) == (turn >= slots):
            work.after[slot], work.first[flow.node[slot]] = work.first[flow.node[slot]], slot
    for node in range(idle + 1):
        _hide_dead_end(net, flow, work, node)
    losses.fill(np.inf)
    idler = NOWHERE
    for turn in range(2 * slots):
        slot = turn if turn < slots else turn - slots
        node, row = flow.node[slot], net.slot_row[slot]
        if not flow.loose[slot] or (node == idle) != (turn >= slots):
            continue
        work.first[node] = work.after[slot]
        if node == idle:
            if row == idler:  # a row's idle slots are alike, and make one child
                continue
            idler, net.open[row * size + idle] = row, np.inf
        key, base = work.keys[node], -(net.costs[row * size + node] + flow.price[node])
        work.lack[node], work.keys[node] = 1, node
        target, gap = search(net, flow, work, slot, base, kept[0] - loss, np.False_)
        work.lack[node], work.keys[node] = 0, key
        _hide_dead_end(net, flow, work, node)
        if target != NOWHERE and loss < kept[0]:
            losses[slot] = loss + max(gap, 0.0)
            _replace_largest(kept, losses[slot])
        if kept[0] <= loss:
            return


@inlined
def _hide_dead_end(net: Network, flow: Flow, work: Work, node: int) -> None:
    if work.first[node] == NOWHERE and flow.sent[node] == net.high[node]:
        flow.price[node] = np.inf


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
