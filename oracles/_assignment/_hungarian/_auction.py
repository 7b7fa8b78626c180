"""Bertsekas's auction with ε-scaling. It only guesses prices: exactness comes from what follows it.

A column has one seat per unit of demand, and its price is that of its cheapest seat. In a partial
matching each row also has a column of its own, which stands for going without. Idle bidders, who
value all seats alike, take the seats that the slots leave, but never those of a column's minimum.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from .._jit._heap import Heap, empty_heap, pop, push
from .._jit._marks import Kernel, inlined
from .._jit._vectors import prefetch
from ._network import EMPTY, Flow, Graph, close, optional_seats, seats
from ._shortlists import Shortlists, refresh

_NOBODY, _IDLE = -1, -2
_ULPS = 2.0**-50  # the least rise, as a share of the terms that it must show beside


class Market(NamedTuple):
    price: Floats  # of each column
    first_seat: Ints  # of each column, then the end; empty if each has one seat
    paid: Floats  # for each seat; a column's seats form a heap, cheapest first
    owner: Ints  # of each seat: a slot, _NOBODY or _IDLE
    vacancies: Ints  # of each column: how many more idle bidders it takes
    queue: Ints  # a ring of the slots that have no seat
    heap: Heap


def open_market(graph: Graph, prices: Floats) -> Market:
    counts = seats(graph)
    price = np.where(counts > 0, 0.0, np.inf)
    price[: len(graph.demand)] = prices[: len(graph.demand)]
    paid, owner = np.empty(counts.sum()), np.empty(counts.sum(), np.intp)
    queue = np.empty(len(graph.slot_row), np.intp)
    first_seat = counts[:0] if (counts == 1).all() else np.append(0, counts.cumsum())
    return Market(price, first_seat, paid, owner, np.empty_like(counts), queue, empty_heap(len(price)))


def clear_seats(graph: Graph, market: Market, flow: Flow) -> None:
    market.vacancies[:] = optional_seats(graph)
    if len(market.first_seat):
        market.paid[:] = market.price.repeat(np.diff(market.first_seat))
    market.owner[:], flow.col[:] = _NOBODY, EMPTY


@inlined
def _take_seat(market: Market, col: int, bidder: int, rise: float) -> int:
    """Outbid the owner of a column's cheapest seat, and return that owner."""
    if len(market.first_seat) == 0:
        evicted, market.owner[col] = market.owner[col], bidder
        market.price[col] += rise
        return int(evicted)
    span = slice(market.first_seat[col], market.first_seat[col + 1])
    paid, owner = market.paid[span], market.owner[span]
    evicted, offer, at = owner[0], paid[0] + rise, 0
    while 2 * at + 1 < len(paid):
        below = 2 * at + 1
        below += below + 1 < len(paid) and paid[below + 1] < paid[below]
        if paid[below] >= offer:
            break
        paid[at], owner[at] = paid[below], owner[below]
        at = below
    paid[at], owner[at] = offer, bidder
    market.price[col] = paid[0]
    return int(evicted)


@inlined
def _two_best(
    graph: Graph, lists: Shortlists, flow: Flow, price: Floats, row: int
) -> tuple[int, float, float]:
    """The shortlist's cheapest entry that the row does not hold, its value, and the next value.

    The entry is -1 if going without is cheapest.
    """
    several = graph.first_slot[row + 1] - graph.first_slot[row] > 1
    if several:
        close(graph, flow, row, lists.closed, np.True_)
    chosen, best, second = -1, price[len(graph.demand) + row] if graph.partial else np.inf, np.inf
    for entry in range(lists.first[row], lists.first[row + 1]):
        value = lists.cost[entry] + price[lists.col[entry]]
        if several and lists.closed[lists.col[entry]]:
            value = np.inf
        second = min(second, max(best, value))
        chosen = entry if value < best else chosen
        best = min(best, value)
    if several:
        close(graph, flow, row, lists.closed, np.False_)
    return chosen, best, second


@inlined
def _look_ahead(graph: Graph, lists: Shortlists, queue: Ints) -> None:
    """Fetch what the next bidders will need: in a large problem a bid mostly waits for memory."""
    if len(queue) > 6:
        prefetch(graph.slot_row, queue[6])
    if len(queue) > 4:
        row = graph.slot_row[queue[4]]
        prefetch(graph.first_slot, row)
        prefetch(lists.first, row)
        prefetch(lists.floor, row)
    if len(queue) > 2:
        start = lists.first[graph.slot_row[queue[2]]]
        for entry in start, start + 8, start + 15:
            prefetch(lists.col, entry)
            prefetch(lists.cost, entry)


@Kernel
def bid(graph: Graph, lists: Shortlists, flow: Flow, market: Market, step: float, budget: int) -> bool:
    """Bid until everyone has a seat, or `budget` is spent. Returns whether everyone has."""
    price, queue, heap = market.price, market.queue, market.heap
    front = waiting = size = work = 0
    for slot in range(len(flow.col)):
        if flow.col[slot] == EMPTY:
            queue[waiting] = slot
            waiting += 1
    idle = len(market.owner) - len(flow.col)
    for col in range(len(price) if idle else 0):
        heap.place[col] = -1
        if market.vacancies[col]:
            size = push(heap, size, col, price[col])
    for owner in market.owner:
        idle -= owner == _IDLE
    while (waiting or idle) and work < budget:
        if idle:  # the heap's keys may be out of date, but only ever too low
            col, stale = heap.nodes[0], heap.keys[0] < price[heap.nodes[0]]
            evicted = _IDLE if stale else _take_seat(market, col, _IDLE, step + _ULPS * abs(price[col]))
            size = pop(heap, size)
            market.vacancies[col] -= 1
            idle -= 1
        else:
            slot, row = queue[front], graph.slot_row[queue[front]]
            _look_ahead(graph, lists, queue[front : front + waiting])
            entry, best, second = _two_best(graph, lists, flow, price, row)
            if best > lists.floor[row] + step:
                refresh(graph, lists, price, row)
                work += (graph.first_arc[row + 1] - graph.first_arc[row]) >> 2
                continue
            if best == np.inf:
                break
            # Just short of the margin, so that the bidder strictly prefers its seat and passes the exact check.
            rise = min(max(0.98 * (min(second, lists.floor[row]) - best), step), 64 * step)
            col = len(graph.demand) + row if entry < 0 else lists.col[entry]
            flow.col[slot], flow.cost[slot] = col, 0.0 if entry < 0 else lists.cost[entry]
            evicted = _take_seat(market, col, slot, max(rise, _ULPS * (abs(best) + abs(price[col]))))
            front, waiting = front + 1 if front + 1 < len(queue) else 0, waiting - 1
        if evicted >= 0:
            flow.col[evicted], back = EMPTY, front + waiting
            queue[back if back < len(queue) else back - len(queue)] = evicted
            waiting += 1
        elif evicted == _IDLE:
            market.vacancies[col] += 1
            idle += 1
        if len(market.owner) > len(flow.col) and market.vacancies[col] and heap.place[col] < 0:
            size = push(heap, size, col, price[col])
        work += 16
    return not (waiting or idle)
