"""Which method to use when: shortest paths while they are short, and an auction once they are not."""

import math
from collections.abc import Iterator

import numpy as np

from ..._errors import Infeasible
from .._jit._marks import SLICE
from ._monge import diagonal_flow
from ._network import EMPTY, Flow, Graph, empty_flow, priced_flow, seats
from ._paths import STUCK, augment, empty_search
from ._reduction import reduce_columns, reduce_rows
from ._scaling import Auction
from ._shortlists import check_duals, empty_shortlists, expire

_TOLERANCE = 2.0**-48


class OddWeight(Exception):
    """A weight is huge, or not finite."""


class Solver:
    """One solve, and the workspace that its ranking goes on to use."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.lists = graph, empty_shortlists(graph)
        self.search = empty_search(len(graph.demand) + len(graph.first_slot))

    def solve(self, warm: Flow | None) -> Flow | None:
        """The optimal flow, with duals that passed their check; None if the quick methods all fail."""
        graph = self.graph
        # About what an auction would cost, in arcs looked at. Its idle bidders count too.
        patience = len(graph.weights) // 4 + 20 * int(seats(graph).sum() - len(graph.slot_row)) + 50_000
        capacity = np.diff(graph.first_slot)
        patience += 10 * int(capacity @ (capacity - 8).clip(0))  # each bid reads its row's whole shortlist
        if warm is not None and self._complete(warm, patience) and _is_precise(warm):
            return warm
        flow = empty_flow(graph)
        if self._complete(flow, patience, reduce=self._is_plain()):
            return flow
        if flow.excess.clip(0).sum() <= len(flow.col) / 1000:  # an auction would undo more than is left
            self._complete(flow, math.inf)
            return flow
        for guess, effort in self._guesses(flow, patience):
            if self._complete(guess, effort):
                return guess if _is_precise(guess) else None
        return None

    def solve_by_paths(self) -> Flow:
        """Slow at worst, but it always ends, and raises no price further than it must."""
        flow = empty_flow(self.graph)
        self._complete(flow, math.inf)
        return flow

    def _is_plain(self) -> bool:
        """A full table of one to one, in which every row is placed and no column has a minimum."""
        graph = self.graph
        if graph.partial or len(graph.arc_col):
            return False
        single = np.array_equal(graph.slot_row, np.arange(len(graph.may_idle))) and graph.demand.max() == 1
        return bool(single) and np.array_equal(graph.optional, graph.demand)

    def _guesses(self, flow: Flow, patience: float) -> Iterator[tuple[Flow, float]]:
        """Better starts than an abandoned flow, each with the work that it is worth spending on it."""
        graph = self.graph
        is_square = len(graph.weights) == len(graph.demand) ** 2 == len(graph.slot_row) ** 2
        if is_square and self._is_plain() and not len(graph.banned):
            diagonal = diagonal_flow(graph)
            if diagonal is not None:
                yield diagonal, patience
        if 2 * np.count_nonzero(np.bincount(self.lists.col)) < len(self.lists.floor):
            # All rows want the same columns, as when weights are a row's effect plus a column's.
            price = np.full(len(graph.demand), -np.inf)
            reduce_columns.run(graph, self.lists, price)
            price[price == -np.inf] = 0.0
            flow = priced_flow(graph, price)
            yield flow, patience
        guess = None
        for guess in Auction(graph, self.lists, flow):
            yield guess, 2 * patience + 50 * len(graph.slot_row)  # beyond that, another round is cheaper
        if guess is not None:
            yield guess, math.inf

    def _complete(self, flow: Flow, patience: float, *, reduce: bool = False) -> bool:
        """Mend a flow until its duals pass the check against all arcs. False if that takes too long."""
        graph, checks = self.graph, 0
        expire(self.lists)
        while True:
            self.lists.floor[:] -= _ground(graph, flow) * (1 + _TOLERANCE)  # rounding must not raise a floor
            # Should rounding keep failing the check, it gives way.
            if not check_duals.run(graph, self.lists, flow, _TOLERANCE * 2.0 ** max(checks - 4, 0)):
                raise OddWeight
            checks += 1
            if not flow.excess.any():
                return True
            if reduce and checks == 1:
                reduce_rows.run(graph, self.lists, flow)
                flow.spare[flow.col[flow.col != EMPTY]] = 0
                continue
            if flow.excess.clip(0).sum() <= len(flow.col) / 100:  # the last few paths are the longest
                patience += 200 * len(flow.col)
            # Where shortlists are full of ties, paths are short and an auction is at its worst.
            tied = self.lists.floor <= flow.price[len(graph.demand) + 1 :]
            if not self.balance(graph, flow, 16 * patience if tied.mean() > 0.5 else patience):
                return False

    def balance(self, graph: Graph, flow: Flow, patience: float = math.inf) -> bool:
        """Route every excess along shortest paths. False once the rest looks like too much work."""
        sources, spent = np.flatnonzero(flow.excess > 0)[::-1].copy(), 0
        left = flow.excess[sources].sum()
        while left:
            work = augment.run(graph, self.lists, flow, self.search, sources, int(min(patience / 4, SLICE)))
            if work == STUCK:
                raise Infeasible
            before, left, spent = left, flow.excess[sources].sum(), spent + work
            if left and (left * work / (before - left) > 2 * patience or spent > 8 * patience):
                return False
        return True


def _ground(graph: Graph, flow: Flow) -> float:
    """Give the sink and the columns with room the lowest price, 0 at most. Returns how far all prices fell.

    A column that is held at its minimum may stay cheaper.
    """
    price, has_room = flow.price[: len(graph.demand) + 1], flow.spare > 0
    level = price[-1] if graph.partial or has_room.any() or not len(flow.col) else price[:-1].min()
    fall = max(float(level), 0.0)
    held = np.flatnonzero(
        (flow.spare == graph.optional) & (graph.optional < graph.demand) & (price[:-1] < level)
    )
    cheaper = price[held] - fall
    np.maximum(price - fall, level - fall, out=price)
    price[-1] = price[:-1][has_room] = level - fall
    price[held] = cheaper
    return fall


def _is_precise(flow: Flow) -> bool:
    """Whether the prices are small enough, beside the chosen costs, not to have rounded those away."""
    sink = flow.price[len(flow.spare)]
    return bool(np.abs(flow.price[flow.col]).sum() + abs(sink) <= 2**14 * np.abs(flow.cost).sum())
