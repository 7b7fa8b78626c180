"""Each row's few cheapest arcs, and the check of the duals that comes with finding them.

An arc's value is its cost plus its column's price. Prices only rise, so the largest value that made
a shortlist stays a floor under all the arcs that did not, and they can wait until that floor is reached.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from .._jit._marks import HUGE, FixedFloats, Int32s, Kernel, helper, inlined
from ._network import EMPTY, Flow, Graph, can_idle, close, first_banned, link

_EXTRA = 15  # arcs listed beyond a row's capacity
_LANES = 64


class Shortlists(NamedTuple):
    first: Ints  # entry of each row, then the end
    col: Int32s
    cost: Floats  # inf in unused entries
    floor: Floats  # of each row; inf if no arc is left out
    values: Floats  # the rest is scratch for the row in hand
    lows: Floats
    near: Ints
    closed: Bools


def empty_shortlists(graph: Graph) -> Shortlists:
    lengths = np.minimum(np.diff(graph.first_slot) + _EXTRA, np.diff(graph.first_arc))
    first, cols = np.append(0, lengths.cumsum()), len(graph.demand)
    return Shortlists(
        first=first,
        col=np.empty(first[-1], np.int32),
        cost=np.empty(first[-1]),
        floor=np.full(len(lengths), -np.inf),
        values=np.empty(cols),
        lows=np.empty(cols),
        near=np.empty(cols + _LANES + 2, np.intp),
        closed=np.zeros(cols, bool),
    )


def expire(lists: Shortlists) -> None:
    """Void the floors, before prices change other than by rising."""
    lists.floor[lists.floor < np.inf] = -np.inf


@Kernel
def has_odd(weights: FixedFloats) -> bool:
    """Whether a weight is huge or not finite."""
    usual = 0
    for at in range(len(weights)):
        usual += abs(weights[at]) <= HUGE
    return usual < len(weights)


@inlined
def _fill_values(graph: Graph, price: Floats, row: int, values: Floats) -> None:
    start, stop = graph.first_arc[row], graph.first_arc[row + 1]
    weights, cols = graph.weights[start:stop], graph.arc_col[start:stop]
    if len(cols):
        for at in range(len(weights)):
            values[at] = graph.sign * weights[at] + price[cols[at]]
    else:
        for at in range(len(weights)):
            values[at] = graph.sign * weights[at] + price[at]
    for arc in graph.banned[first_banned(graph, start) :]:
        if arc >= stop:
            break
        values[arc - start] = np.inf


@inlined
def _narrow(values: Floats, lists: Shortlists, row: int, count: int) -> int:
    """Put in `near` a few places among which are the `count` least values, and return how many.

    The values are dealt into lanes. `count` lanes have their least value at or under some cutoff, and
    only those lanes are read again. No step branches on the data, and most run as vector operations.
    """
    lows, near = lists.lows, lists.near
    if len(values) <= _LANES or count > _LANES:
        for at in range(len(values)):
            near[at] = at
        return len(values)
    for at in range(_LANES):
        lows[at] = values[at]
    rest = values[_LANES:]
    for at in range(len(rest)):
        lows[at + _LANES] = rest[at] if rest[at] < lows[at] else lows[at]
    last, cutoff = lows[len(rest) :], np.inf
    for lane in range(_LANES):
        rank = 0
        for other in range(_LANES):
            rank += last[other] <= last[lane]
        cutoff = min(cutoff, last[lane] if rank >= count else np.inf)
    lanes, found, kept = near[len(values) + 1 :], 0, 0
    for turn in range(_LANES):
        lane = (turn + row) & (_LANES - 1)  # rows start at different lanes, to spread their ties
        lanes[found] = (lane + len(rest)) & (_LANES - 1)
        found += (last[lane] < cutoff) | ((last[lane] == cutoff) & (found < count))
    for lane in lanes[:found]:
        for at in range(np.uintp(lane), np.uintp(len(values)), np.uintp(_LANES)):
            near[np.uintp(kept)] = at
            kept += values[at] <= cutoff
    return kept


@inlined
def _keep_least(values: Floats, found: Int32s, keys: Floats) -> None:
    """Fill a long list with the least values, as a heap with the largest in front."""
    for place in range(len(keys)):
        keys[place] = np.inf
    for at in range(len(values)):
        if values[at] < keys[0]:
            place = 0
            while 2 * place + 1 < len(keys):
                below = 2 * place + 1
                below += below + 1 < len(keys) and keys[below + 1] > keys[below]
                if keys[below] <= values[at]:
                    break
                keys[place], found[place] = keys[below], found[below]
                place = below
            keys[place], found[place] = values[at], at


@helper
def refresh(graph: Graph, lists: Shortlists, price: Floats, row: int) -> None:
    """Rebuild one row's shortlist. A list with room for the whole row needs no order."""
    start, degree = graph.first_arc[row], graph.first_arc[row + 1] - graph.first_arc[row]
    values, entries = lists.values[:degree], slice(lists.first[row], lists.first[row + 1])
    found, keys = lists.col[entries], lists.cost[entries]
    _fill_values(graph, price, row, values)
    count, bar = 0, np.inf
    if _LANES < len(found) < degree:  # insertion would take quadratic time
        _keep_least(values, found, keys)
        count, bar, near = len(found), keys[0], lists.near[:0]
    else:
        near = lists.near[: _narrow(values, lists, row, len(found))]
    skip = row // _LANES % max(len(near), 1)  # rows that share a first lane start at different places in it
    for turn in range(skip - len(near), skip):
        at = near[turn]
        value = values[at]
        if value < bar:
            count += count < len(found)
            place = count - 1
            while len(found) < degree and place > 0 and keys[place - 1] > value:
                keys[place], found[place] = keys[place - 1], found[place - 1]
                place -= 1
            keys[place], found[place] = value, at
            if count == len(found) < degree:
                bar = keys[count - 1]
    lists.floor[row] = bar
    for place in range(len(found)):
        filled = place < count and keys[place] < np.inf
        at = found[place] if filled else 0
        keys[place] = graph.sign * graph.weights[start + at] if filled else np.inf
        found[place] = graph.arc_col[start + at] if len(graph.arc_col) else at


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


@inlined
def _rival(graph: Graph, lists: Shortlists, flow: Flow, row: int) -> tuple[float, float]:
    """The least value among a row's unused arcs, and the size of the terms in it."""
    rival, scale = 0.0 if graph.partial and can_idle(graph, flow, row) else np.inf, 0.0
    close(graph, flow, row, lists.closed, np.True_)
    for entry in range(lists.first[row], lists.first[row + 1]):
        cost, price = lists.cost[entry], flow.price[lists.col[entry]]
        if cost + price < rival and not lists.closed[lists.col[entry]]:
            rival, scale = cost + price, abs(cost) + abs(price)
    close(graph, flow, row, lists.closed, np.False_)
    return rival, scale


@inlined
def _still_best(graph: Graph, lists: Shortlists, flow: Flow, row: int, tolerance: float) -> bool:
    """Whether no arc beats the only slot of a dense row. That is quicker to see than its next best are."""
    slot = graph.first_slot[row]
    if len(graph.arc_col) or graph.first_slot[row + 1] != slot + 1 or flow.col[slot] == EMPTY:
        return False
    cost, price = flow.cost[slot], flow.price[flow.col[slot]]
    bar, under = cost + price - tolerance * (abs(cost) + abs(price)), 0
    if lists.floor[row] < bar:
        return False
    weights = graph.weights[graph.first_arc[row] : graph.first_arc[row + 1]]
    for col in range(len(weights)):
        under += graph.sign * weights[col] + flow.price[col] < bar
    return under == 0


@Kernel
def check_duals(graph: Graph, lists: Shortlists, flow: Flow, tolerance: float) -> None:
    """Look at every arc, price each row, empty the slots that an unused arc beats, and count the excesses.

    Only a column with a minimum may be cheaper than the sink, whose price is 0 in a partial matching.
    Afterwards no reduced cost is negative by more than `tolerance` times the terms in it, so a flow with no
    excess is proved optimal.
    """
    sink, price = len(graph.demand), flow.price
    for node in range(sink + 1):
        start = len(flow.col) + node
        flow.after[start] = flow.before[start] = start
        flow.excess[node] = 0
    for row in range(len(lists.floor)):
        if lists.floor[row] < np.inf and not _still_best(graph, lists, flow, row, tolerance):
            refresh(graph, lists, price, row)
        rival, scale = _rival(graph, lists, flow, row)
        empty, may_idle, dearest = 0, graph.may_idle[row], -np.inf
        for slot in range(graph.first_slot[row], graph.first_slot[row + 1]):
            col, cost = flow.col[slot], flow.cost[slot]
            slack = tolerance * (scale + abs(cost) + abs(price[col]))
            may_idle -= col == sink
            if col != EMPTY and cost + price[col] - rival <= slack and (col != sink or may_idle >= 0):
                dearest = max(dearest, cost + price[col])
                flow.excess[col] += 1
                link(flow, slot)
            else:
                flow.col[slot] = EMPTY
                empty += 1
        # Any price from the dearest used arc up to the rival will do. An empty slot needs the latter.
        price[sink + 1 + row] = rival if empty and rival < np.inf else dearest if dearest > -np.inf else 0.0
        flow.excess[sink + 1 + row] = empty
    for col in range(sink):
        least, most = graph.demand[col] - graph.optional[col], graph.demand[col]
        sent = most if price[col] > price[sink] else least if price[col] < price[sink] else flow.excess[col]
        sent = min(max(sent, least), most)
        flow.spare[col] = graph.demand[col] - sent
        flow.excess[col] -= sent
        flow.excess[sink] += sent
    flow.excess[sink] -= len(flow.col)
