"""Each row's few cheapest arcs, and the check of the duals that comes with finding them.

An arc's value is its cost plus its column's price. Prices only rise, so the largest value that made
a shortlist stays a floor under all the arcs that did not, and they can wait until that floor is reached.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from .._jit._marks import HUGE, Int32s, Kernel, helper, inlined
from .._jit._vectors import BLOCK, LANES, group_cutoff, list_under, set_distances
from ._network import EMPTY, Flow, Graph, can_idle, close, first_banned, link

_EXTRA = 15  # arcs listed beyond a row's capacity, at most
_LONG = 28  # a longer list needs more values than the groups give


class Shortlists(NamedTuple):
    first: Ints  # entry of each row, then the end
    col: Int32s
    cost: Floats  # inf in unused entries
    floor: Floats  # of each row; inf if no arc is left out
    values: Floats  # the rest is scratch for the row in hand
    near: Ints
    closed: Bools


def empty_shortlists(graph: Graph) -> Shortlists:
    lengths = np.minimum(np.diff(graph.first_slot) + _EXTRA, np.diff(graph.first_arc))
    first, cols = np.append(0, lengths.cumsum()), len(graph.demand)
    values = np.empty(cols + BLOCK + LANES)
    return Shortlists(
        first=first,
        col=np.empty(first[-1], np.int32),
        cost=np.empty(first[-1]),
        floor=np.full(len(lengths), -np.inf),
        values=values[(-values.ctypes.data >> 3) % LANES :],
        near=np.empty(len(values), np.intp),
        closed=np.zeros(cols, bool),
    )


def expire(lists: Shortlists) -> None:
    """Void the floors, before prices change other than by rising."""
    lists.floor[lists.floor < np.inf] = -np.inf


@inlined
def _fill_values(graph: Graph, price: Floats, row: int, values: Floats) -> bool:
    """False if a weight is huge or not finite."""
    start, stop = graph.first_arc[row], graph.first_arc[row + 1]
    sparse, usual = len(graph.arc_col) > 0, True
    whole = 0 if sparse else (stop - start) // LANES * LANES
    if whole:
        usual = not np.isnan(
            set_distances((graph.weights, start, whole, graph.sign, np.inf), price, values, 0.0)
        )
    for at in range(whole, stop - start):
        cost = graph.sign * graph.weights[np.uintp(start + at)]
        values[np.uintp(at)] = cost + price[np.uintp(graph.arc_col[np.uintp(start + at)] if sparse else at)]
        usual &= abs(cost) <= HUGE
    for arc in graph.banned[first_banned(graph, start) :]:
        if arc >= stop:
            break
        values[arc - start] = np.inf
    return usual


@inlined
def _few_least(lists: Shortlists, degree: int, start: int, room: int) -> tuple[int, float]:
    """Put in `near` the places of the least values, at most `room`. Returns how many, and a floor under the rest.

    The cutoff is one that a little fewer than `room` values usually pass, so nothing has to be sorted.
    The count is -1 if far too many pass.
    """
    values, near, rank = lists.values[: (degree + BLOCK - 1) // BLOCK * BLOCK], lists.near, room // 2 + 4
    values[degree:].fill(np.inf)
    cutoff = group_cutoff(values, rank)
    count = list_under(values, cutoff, near)
    if count > room + 8:
        return -1, cutoff
    if count < rank - 1 and cutoff < np.inf:
        for turn in range(start - degree, start):
            near[count] = turn + degree * (turn < 0)
            count += values[near[count]] == cutoff
            if count == room:
                break
    while count > room:
        worst, cutoff = 0, -np.inf
        for place in range(count):
            worst = place if values[near[place]] > cutoff else worst
            cutoff = max(cutoff, values[near[place]])
        count -= 1
        near[worst] = near[count]
    return count, cutoff


@inlined
def _keep_least(values: Floats, found: Ints, keys: Floats, start: int) -> None:
    """Fill a long list with the least values, as a heap with the largest in front."""
    for place in range(len(keys)):
        keys[place], found[place] = np.inf, -1
    for turn in range(start - len(values), start):
        at = turn + len(values) * (turn < 0)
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
def refresh(graph: Graph, lists: Shortlists, price: Floats, row: int) -> bool:
    """Rebuild one row's shortlist, which is in no order. False if a weight is huge or not finite."""
    start, degree = graph.first_arc[row], graph.first_arc[row + 1] - graph.first_arc[row]
    values, near, entries = lists.values, lists.near, slice(lists.first[row], lists.first[row + 1])
    cols, costs = lists.col[entries], lists.cost[entries]
    if not _fill_values(graph, price, row, values):
        return False
    count, floor = -1, np.inf
    first = row * len(cols) % max(degree, 1)  # rows start at different places, to spread their ties
    if len(cols) == degree:
        count = degree
        for at in range(degree):
            near[at] = at if values[at] < np.inf else -1
    elif len(cols) <= _LONG:
        count, floor = _few_least(lists, degree, first, len(cols))
    if count < 0:
        _keep_least(values[:degree], near, costs, first)
        count, floor = len(cols), costs[0]
    lists.floor[row] = floor
    for place in range(len(cols)):
        filled = (place < count) & (near[place] >= 0)
        arc = np.uintp(start + near[place] * filled)
        costs[place] = graph.sign * graph.weights[arc] + (0.0 if filled else np.inf)
        cols[place] = graph.arc_col[arc] if len(graph.arc_col) else near[place] * filled
    return True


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
def _above_floor(graph: Graph, lists: Shortlists, flow: Flow, row: int) -> bool:
    """Whether an arc that is not on a row's list might be worth taking."""
    floor = lists.floor[row]
    for slot in range(graph.first_slot[row], graph.first_slot[row + 1]):
        if flow.col[slot] == EMPTY or flow.cost[slot] + flow.price[flow.col[slot]] > floor:
            return bool(floor < np.inf)
    return bool(floor == -np.inf)


@Kernel
def check_duals(graph: Graph, lists: Shortlists, flow: Flow, tolerance: float) -> bool:
    """Price each row, empty the slots that an unused arc beats, and count the excesses.

    Only a column with a minimum may be cheaper than the sink, whose price is 0 in a partial matching.
    Afterwards no reduced cost is negative by more than `tolerance` times the terms in it, so a flow with no
    excess is proved optimal. False, at once, if a weight is huge or not finite.
    """
    sink, price = len(graph.demand), flow.price
    for node in range(sink + 1):
        start = len(flow.col) + node
        flow.after[start] = flow.before[start] = start
        flow.excess[node] = 0
    for row in range(len(lists.floor)):
        if _above_floor(graph, lists, flow, row) and not refresh(graph, lists, price, row):
            return False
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
        rival = min(rival, lists.floor[row])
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
    return True
