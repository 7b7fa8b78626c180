"""A matching as a minimum-cost flow.

Each row has as many slots as its capacity, and sends each one through a different column to the sink.
In a partial matching some slots may also go straight to the sink, at no cost. Nodes are numbered columns
first, then the sink, then rows. Every node has a price, and an arc's reduced cost is its cost plus the
price of its head minus that of its tail. A flow with no excess anywhere is optimal when no arc of
its residual graph has a negative reduced cost.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from .._jit._marks import FixedFloats, FixedInts, inlined

EMPTY = -1
"""The column of a slot that goes nowhere yet."""


class Graph(NamedTuple):
    """One problem under one set of weights. An arc is an allowed pair; they are numbered row by row."""

    first_arc: Ints  # of each row, then the end
    arc_col: FixedInts  # empty if every row has every column
    cells: FixedInts  # each arc's row * columns + column; empty likewise
    weights: FixedFloats
    sign: float  # an arc costs sign * weight
    banned: Ints  # arcs, ascending
    first_slot: Ints  # of each row, then the end
    slot_row: Ints
    may_idle: Ints  # the slots of each row that may go straight to the sink
    demand: Ints
    optional: Ints  # the part of each column's demand that may stay unmet
    partial: bool


class Flow(NamedTuple):
    """Where each slot goes, and the duals."""

    col: Ints  # of each slot: a column, the sink or EMPTY
    cost: Floats  # of each slot's arc; -inf holds the slot in place
    price: Floats  # of each node
    excess: Ints  # of each node: what comes in less what goes out
    spare: Ints  # of each column: how much more it can send to the sink
    after: Ints  # rings of the slots in each column and in the sink; a ring starts at len(col) + its node
    before: Ints


def empty_flow(graph: Graph) -> Flow:
    """No slot placed and no price raised. Only `col`, `cost` and `price` count until the duals are checked."""
    slots, cols = len(graph.slot_row), len(graph.demand)
    price = np.zeros(cols + len(graph.first_slot))
    price[:cols][graph.demand == 0] = np.inf
    after, before = np.empty((2, slots + cols + 1), np.intp)
    excess = np.empty(len(price), np.intp)
    return Flow(np.full(slots, EMPTY), np.zeros(slots), price, excess, np.zeros(cols, np.intp), after, before)


def seats(graph: Graph) -> Ints:
    """The demand of each column and then, in a partial matching, the slots that each row can leave idle."""
    return np.append(graph.demand, graph.may_idle) if graph.partial else graph.demand


def optional_seats(graph: Graph) -> Ints:
    """How many of those may stay free."""
    return np.append(graph.optional, graph.may_idle) if graph.partial else graph.optional


def priced_flow(graph: Graph, prices: Floats) -> Flow:
    """An empty flow with these column prices. The sink's is the highest at which a seat stays free."""
    asked = prices.repeat(optional_seats(graph)[: len(prices)])
    free = min(max(seats(graph)[: len(prices)].sum() - len(graph.slot_row), 1), len(asked)) - 1
    level = np.partition(asked, free)[free] if len(asked) else prices.min()
    shift = level if graph.partial else 0.0
    return flow_at(graph, prices[: len(graph.demand)] - shift, level - shift)


def flow_at(graph: Graph, prices: Floats, sink: float) -> Flow:
    """An empty flow with these prices. Only a column that is held at a minimum may be cheaper than the sink."""
    flow, held = empty_flow(graph), (prices < sink) & (graph.optional < graph.demand)
    flow.price[: len(prices)] += np.where(held, prices, np.maximum(prices, sink))
    flow.price[len(prices)] = sink
    flow.spare[held] = graph.optional[held]
    return flow


def copied(flow: Flow) -> Flow:
    return Flow._make(array.copy() for array in flow)


def arcs_of(graph: Graph, flow: Flow, slots: Ints) -> Ints:
    """The arcs that these slots use. Each must be at a column."""
    cells = graph.slot_row[slots] * len(graph.demand) + flow.col[slots]
    return graph.cells.searchsorted(cells) if len(graph.cells) else cells


def used_arcs(graph: Graph, flow: Flow) -> Ints:
    return arcs_of(graph, flow, np.flatnonzero(flow.col < len(graph.demand)))


@inlined
def can_idle(graph: Graph, flow: Flow, row: int) -> bool:
    """Whether one more of a row's slots may go straight to the sink."""
    left = graph.may_idle[row]
    if 0 < left < graph.first_slot[row + 1] - graph.first_slot[row]:
        for slot in range(graph.first_slot[row], graph.first_slot[row + 1]):
            left -= flow.col[slot] == len(graph.demand)
    return bool(left > 0)


@inlined
def first_banned(graph: Graph, arc: int) -> int:
    """The place in `banned` of the first one from this arc on."""
    low, high = 0, len(graph.banned)
    while low < high:
        middle = (low + high) >> 1
        if graph.banned[middle] < arc:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def close(graph: Graph, flow: Flow, row: int, closed: Bools, state: np.bool_) -> None:
    """Mark, or unmark, the columns that a row holds or is banned from."""
    for slot in range(graph.first_slot[row], graph.first_slot[row + 1]):
        if 0 <= flow.col[slot] < len(graph.demand):
            closed[flow.col[slot]] = state
    for arc in graph.banned[first_banned(graph, graph.first_arc[row]) :]:
        if arc >= graph.first_arc[row + 1]:
            break
        closed[graph.arc_col[arc] if len(graph.arc_col) else arc - graph.first_arc[row]] = state


@inlined
def link(flow: Flow, slot: int) -> None:
    start = len(flow.col) + flow.col[slot]
    flow.after[slot], flow.before[slot] = flow.after[start], start
    flow.before[flow.after[start]] = slot
    flow.after[start] = slot


@inlined
def move(flow: Flow, slot: int, col: int, cost: float) -> None:
    """Send a slot elsewhere. The excesses are the caller's to mend."""
    if flow.col[slot] != EMPTY:
        flow.after[flow.before[slot]] = flow.after[slot]
        flow.before[flow.after[slot]] = flow.before[slot]
    flow.col[slot], flow.cost[slot] = col, cost
    if col != EMPTY:
        link(flow, slot)
