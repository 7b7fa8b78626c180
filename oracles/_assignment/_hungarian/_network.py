"""A matching as a minimum-cost flow.

Each row has as many slots as its capacity, and sends each one through a different column to the sink.
In a partial matching a slot may also go straight to the sink, at no cost. Nodes are numbered columns
first, then the sink, then rows. Every node has a price, and an arc's reduced cost is its cost plus the
price of its head minus that of its tail. A flow with no excess anywhere is optimal when no arc of
its residual graph has a negative reduced cost.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ._compile import inlined, kernel

EMPTY = -1
"""The column of a slot that goes nowhere yet."""


class Graph(NamedTuple):
    """One problem under one set of weights. An arc is an allowed pair; they are numbered row by row."""

    first_arc: Ints  # of each row, then the end
    arc_col: Ints  # empty if every row has every column
    cells: Ints  # each arc's row * columns + column; empty likewise
    weights: Floats
    sign: float  # an arc costs sign * weight
    banned: Ints  # arcs, ascending
    first_slot: Ints  # of each row, then the end
    slot_row: Ints
    demand: Ints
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
    return np.append(graph.demand, np.diff(graph.first_slot)) if graph.partial else graph.demand


def priced_flow(graph: Graph, prices: Floats) -> Flow:
    """An empty flow with these column prices, none below the highest at which a seat stays free."""
    asked = prices.repeat(seats(graph)[: len(prices)])
    free = max(len(asked) - len(graph.slot_row) - 1, 0)
    flow = empty_flow(graph)
    level, cols = np.partition(asked, free)[free], len(graph.demand)
    flow.price[:cols] += prices[:cols].clip(level) - level * graph.partial
    return flow


def copied(flow: Flow) -> Flow:
    return Flow._make(array.copy() for array in flow)


def arcs_of(graph: Graph, flow: Flow, slots: Ints) -> Ints:
    """The arcs that these slots use. Each must be at a column."""
    cells = graph.slot_row[slots] * len(graph.demand) + flow.col[slots]
    return graph.cells.searchsorted(cells) if len(graph.cells) else cells


def used_arcs(graph: Graph, flow: Flow) -> Ints:
    return arcs_of(graph, flow, np.flatnonzero(flow.col < len(graph.demand)))


@kernel
def is_huge(weights: Floats) -> bool:
    """Whether sums of these weights could overflow."""
    huge = 0
    for at in range(len(weights)):
        huge += abs(weights[at]) > 1e280
    return huge > 0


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
