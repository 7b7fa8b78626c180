"""Shortest paths in the residual graph: to complete a flow, and to price the loss of each pair."""

from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from .._jit._heap import Heap, empty_heap, pop, push
from .._jit._marks import Int32s, Kernel, helper, inlined
from ._network import EMPTY, Flow, Graph, can_idle, close, move
from ._shortlists import Shortlists

STUCK = -1
"""What `augment` returns when an excess has nowhere to go."""
_ROUNDING = 2.0**-50


class Search(NamedTuple):
    """The workspace of Dijkstra's method."""

    distance: Floats  # of each node; inf between searches
    parent: Ints
    step: Floats  # the cost of the arc from the parent
    scanned: Bools
    reached: Ints  # the nodes with a distance
    ready: Ints  # a queue of the nodes as near as the one in hand, which skip the heap
    heads: Ints  # the arcs out of the node in hand
    costs: Floats
    gathered: Bools  # the nodes in `heads`
    heap: Heap


def empty_search(nodes: int) -> Search:
    parent, reached, ready, heads = np.empty((4, nodes), np.intp)
    step, costs = np.empty((2, nodes))
    scanned, gathered = np.zeros((2, nodes), bool)
    distance = np.full(nodes, np.inf)
    return Search(distance, parent, step, scanned, reached, ready, heads, costs, gathered, empty_heap(nodes))


@inlined
def _arcs_of_row(
    graph: Graph, lists: Shortlists, flow: Flow, search: Search, row: int, ahead: float, limit: float
) -> int:
    """Gather the open arcs that could shorten a path: the shortlist at a row's first scan, all at its second.

    A path through an arc is as long as `ahead` plus its value.
    """
    sink, count, distance = len(graph.demand), 0, search.distance
    close(graph, flow, row, lists.closed, np.True_)
    if search.scanned[sink + 1 + row]:
        start = graph.first_arc[row]
        weights = graph.weights[start : graph.first_arc[row + 1]]
        for at in range(len(weights)):
            col, cost = (
                np.uintp(graph.arc_col[start + at] if len(graph.arc_col) else at),
                graph.sign * weights[at],
            )
            search.heads[np.uintp(count)], search.costs[np.uintp(count)] = col, cost
            count += (cost + flow.price[col] + ahead < min(limit, distance[col])) & ~lists.closed[col]
    else:
        for entry in range(np.uintp(lists.first[row]), np.uintp(lists.first[row + 1])):
            col, cost = np.uintp(lists.col[entry]), lists.cost[entry]
            search.heads[np.uintp(count)], search.costs[np.uintp(count)] = col, cost
            count += (cost + flow.price[col] + ahead < min(limit, distance[col])) & ~lists.closed[col]
    close(graph, flow, row, lists.closed, np.False_)
    search.heads[count], search.costs[count] = sink, 0.0
    return count + (graph.partial and can_idle(graph, flow, row))


@inlined
def _arcs_back(graph: Graph, flow: Flow, search: Search, node: int) -> int:
    """Gather the arcs that undo the flow into a column or the sink, and a column's arc to the sink."""
    sink, count = len(graph.demand), 0
    if node == sink:
        for col in range(sink):
            search.heads[count], search.costs[count] = col, 0.0
            count += flow.spare[col] < graph.optional[col]
    elif flow.spare[node]:
        search.heads[0], search.costs[0], count = sink, 0.0, 1
    slot = flow.after[len(flow.col) + node]
    while slot < len(flow.col):
        head = sink + 1 + graph.slot_row[slot]
        if not search.gathered[head]:  # the sink may hold many slots of one row
            search.heads[count], search.costs[count], search.gathered[head] = head, -flow.cost[slot], True
            count += 1
        slot = flow.after[slot]
    for at in range(count):
        search.gathered[search.heads[at]] = False
    return count


@helper
def _nearest_deficit(
    graph: Graph, lists: Shortlists, flow: Flow, search: Search, source: int, limit: float, reprice: np.bool_
) -> tuple[int, float, int]:
    """The nearest node within `limit` that lacks flow, or -1; its distance; and the arcs looked at."""
    sink, price, distance, heap = len(graph.demand), flow.price, search.distance, search.heap
    distance[source], search.parent[source] = 0.0, EMPTY
    search.reached[0] = search.ready[0] = source
    target, now, work = -1, 0.0, 0
    reached, front, back, size = 1, 0, 1, 0
    while now < limit:
        if front < back:
            node = search.ready[front]
            front += 1
        elif size and heap.keys[0] < limit:
            node, now = heap.nodes[0], heap.keys[0]
            size = pop(heap, size)
        else:
            break
        if node > sink:
            row, ahead = node - sink - 1, distance[node] - price[node]
            count = _arcs_of_row(graph, lists, flow, search, row, ahead, limit)
            work += graph.first_slot[row + 1] - graph.first_slot[row] - 1
            if search.scanned[node]:
                work += (graph.first_arc[row + 1] - graph.first_arc[row]) >> 1
            elif ahead + lists.floor[row] < limit:  # the rest of the row is due when its floor is reached
                size = push(heap, size, node, max(now, ahead + lists.floor[row]))
            search.scanned[node] = True
        else:
            count = _arcs_back(graph, flow, search, node)
        work += count + 16
        for at in range(count):
            tail, head, cost = node, search.heads[at], search.costs[at]
            while True:
                reduced = cost + price[head] - price[tail]
                if reduced < _ROUNDING * (abs(cost) + abs(price[head])):
                    reduced = 0.0  # ties stay ties, and end a search early
                length = max(now, distance[tail] + reduced)
                if length >= distance[head] or length >= limit:
                    break
                if distance[head] == np.inf:
                    search.reached[reached] = head
                    reached += 1
                distance[head], search.parent[head], search.step[head] = length, tail, cost
                if flow.excess[head] < 0:
                    target, limit = head, length
                elif length > now or heap.place[head] >= 0:
                    size = push(heap, size, head, length)
                else:
                    search.ready[back] = head
                    back += 1
                if head >= sink or not flow.spare[head]:
                    break
                tail, head, cost = head, sink, 0.0  # on to the sink at once: it may end the search
    for node in search.reached[:reached]:
        if reprice and target >= 0 and distance[node] < limit:
            price[node] += limit - distance[node]
        distance[node], search.scanned[node], heap.place[node] = np.inf, False, -1
    return target, limit, work


@inlined
def _send(graph: Graph, flow: Flow, search: Search, target: int) -> None:
    """Send one unit down the path that the last search found."""
    sink, head = len(graph.demand), target
    while search.parent[head] != EMPTY:
        tail = search.parent[head]
        if tail > sink:
            slot = graph.first_slot[tail - sink - 1]
            while flow.col[slot] != search.parent[tail]:
                slot += 1
            move(flow, slot, head, search.step[head])
        elif head == sink:
            flow.spare[tail] -= 1
        elif head < sink:
            flow.spare[head] += 1
        head = tail
    flow.excess[head] -= 1
    flow.excess[target] += 1


@Kernel
def augment(graph: Graph, lists: Shortlists, flow: Flow, search: Search, sources: Ints, budget: int) -> int:
    """Route the excess of `sources` until none is left or `budget` is spent. Returns the work, or STUCK."""
    work = 0
    for source in sources:
        while flow.excess[source] > 0 and work < budget:
            target, _, looked = _nearest_deficit(graph, lists, flow, search, source, np.inf, np.True_)
            if target < 0:
                return STUCK
            _send(graph, flow, search, target)
            work += looked
    return work


@Kernel
def next_cycle(
    graph: Graph, lists: Shortlists, flow: Flow, search: Search, slots: Ints, limit: float, budget: int
) -> tuple[int, float]:
    """Hold `slots` in place one by one, until one could give up its pair for a loss under `limit`.

    Returns how many are now held, and the loss of the last: inf if the slots or the budget ran out first.
    """
    work = 0
    for done in range(len(slots)):
        slot = slots[done]
        col, row = flow.col[slot], len(graph.demand) + 1 + graph.slot_row[slot]
        undo = max(0.0, flow.price[row] - (flow.cost[slot] + flow.price[col]))
        flow.cost[slot], flow.excess[col] = -np.inf, -1
        target, length, looked = _nearest_deficit(graph, lists, flow, search, row, limit - undo, np.False_)
        flow.excess[col] = 0
        work += looked
        if target >= 0 or work >= budget:
            return done + 1, undo + length if target >= 0 else np.inf
    return len(slots), np.inf


@Kernel
def near_arcs(
    graph: Graph, lists: Shortlists, flow: Flow, search: Search, limit: float, first: Int32s, heads: Int32s
) -> None:
    """List, node by node, the residual arcs with a reduced cost under `limit`.

    A row whose shortlist may lack some gets an arc to one more node, which stands for every column.
    """
    sink, price, total = len(graph.demand), flow.price, 0
    for node in range(len(price)):
        first[node], bar = total, limit + price[node]
        if node > sink:
            count = _arcs_of_row(graph, lists, flow, search, node - sink - 1, -price[node], limit)
            heads[total] = len(price)
            total += lists.floor[node - sink - 1] < bar
        else:
            count = _arcs_back(graph, flow, search, node)
        for at in range(count):
            heads[total] = search.heads[at]
            total += search.costs[at] + price[search.heads[at]] < bar
    first[len(price)] = total


@Kernel
def displace(graph: Graph, flow: Flow, slot: int, col: int) -> None:
    """Empty a slot, or hold it at a new column, and leave the imbalance for `augment`."""
    flow.excess[flow.col[slot]] -= 1
    flow.excess[len(graph.demand) + 1 + graph.slot_row[slot] if col == EMPTY else col] += 1
    move(flow, slot, col, -np.inf)
