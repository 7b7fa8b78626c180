"""The rounds of the auction: ever smaller steps, sized from the weights themselves."""

from collections.abc import Iterator

import numpy as np

from ..._arrays import Floats, Ints
from .._jit._marks import SLICE
from ._auction import bid, clear_seats, open_market
from ._network import EMPTY, Flow, Graph, priced_flow
from ._shortlists import Shortlists, expire

_SHRINK = 5  # of the step, from round to round
_FINE = 0.01  # a step this small beside the spacing of the values leaves few slots misplaced
_MOST_ROUNDS = 64  # enough to descend 44 orders of magnitude


class Auction:
    """Ever better guesses at the optimal flow, starting from one that shortest paths gave up on."""

    def __init__(self, graph: Graph, lists: Shortlists, flow: Flow) -> None:
        self._graph, self._lists, self._flow = graph, lists, flow
        self._market = open_market(graph, flow.price)
        self._slice = SLICE // (1 + int(np.diff(graph.first_slot).max()) // 16)  # long lists make slow bids

    def __iter__(self) -> Iterator[Flow]:
        """Each guess that may be good enough. It ends when the bidding stalls or the step is too small."""
        step, unit, restarted = self._first_step(), self._unit(), False
        for done in range(_MOST_ROUNDS):
            least = self._resolution()
            if not self._round(max(step, least), (1, 8, 512) if done else (1,)):
                if restarted:
                    return
                # Some row may have to take an arc far dearer than the usual ones.
                step, restarted = float(np.ptp(self._graph.sign * self._graph.weights)), True
                continue
            if unit and step <= _FINE * unit:  # the exact prices are multiples of it too
                yield from self._guess(np.rint(self._market.price / unit) * unit)
                unit = None
            if step <= least or step <= _FINE * self._spacing():
                yield from self._guess(self._market.price)
            if step <= least:
                return
            step /= _SHRINK

    def _round(self, step: float, rises: tuple[int, ...]) -> bool:
        """Seat every bidder afresh. While a bidding war lasts, the step is multiplied by the next rise."""
        graph, market = self._graph, self._market
        # One column that nobody wants drives all the others up. Near 0, they keep their small differences.
        centre = market.price.min() if graph.partial else _usual(market.price)
        market.price[:] -= centre
        self._lists.floor[:] -= centre
        clear_seats(graph, market, self._flow)
        budget = 400 * len(market.owner) + 4 * len(graph.weights)
        return any(
            bid.run(graph, self._lists, self._flow, market, step * rise, min(budget, self._slice))
            for rise in rises
            for _ in range(0, budget, self._slice)
        )

    def _guess(self, prices: Floats) -> Iterator[Flow]:
        flow = priced_flow(self._graph, prices)
        flow.col[:], flow.cost[:] = np.minimum(self._flow.col, len(self._graph.demand)), self._flow.cost
        yield flow
        expire(self._lists)  # they were rebuilt under the guess's prices

    def _unit(self) -> float | None:
        """What the shortlisted costs seem to differ by multiples of, as rounded scores do."""
        costs = self._lists.cost[:: 1 + len(self._lists.cost) // 2000]
        levels = _levels(np.append(costs, 0.0) if self._graph.partial else costs)
        gaps = np.diff(levels)
        gaps = gaps[gaps > 1e-9 * np.abs(levels[1:])]
        if not len(gaps):
            return 1e280  # all alike, so any unit will do, and this one flattens the prices
        span = float(levels[-1] - levels[0])
        if span > 1e6 * gaps.min():
            return None
        unit = span / round(span / float(gaps.min()))
        return unit if np.allclose(gaps / unit, np.rint(gaps / unit), rtol=0, atol=1e-6) else None

    def _first_step(self) -> float:
        """The more slots lack a place, the further down its list a row has to go."""
        graph, price, empty = self._graph, self._market.price, self._flow.col == EMPTY
        share, reaches = min(empty.mean(), 0.25), []
        for row in _sample(graph.slot_row[empty]):
            arcs = slice(graph.first_arc[row], graph.first_arc[row + 1])
            prices = price[graph.arc_col[arcs]] if len(graph.arc_col) else price[: len(graph.demand)]
            values = _levels(graph.sign * graph.weights[arcs] + prices)
            if len(values) > 1:
                reaches.append(values[1 + int(share * (len(values) - 1))] - values[0])
        return 0.4 * _middle(reaches)

    def _spacing(self) -> float:
        """The usual distance between neighbouring values at the top of a row."""
        lists, gaps = self._lists, []
        for row in _sample(self._graph.slot_row):
            entries = slice(lists.first[row], lists.first[row + 1])
            values = (lists.cost[entries] + self._market.price[lists.col[entries]]).tolist()
            values = sorted(set(values) - {np.inf})[:4]
            if len(values) > 1:
                gaps.append(float(values[-1] - values[0]) / (len(values) - 1))
        return _middle(gaps)

    def _resolution(self) -> float:
        """The least step that rounding would not swallow in the usual bid."""
        costs = np.abs(self._flow.cost)
        usual = max(_usual(np.abs(self._market.price)), _usual(costs))
        return 2.0**-49 * max(usual, 2.0**-46 * float(costs.max()), 1e-290)


def _sample(rows: Ints) -> Ints:
    return rows[:: 1 + len(rows) // 16]


def _middle(numbers: list[float]) -> float:
    return float(sorted(numbers)[len(numbers) // 2]) if numbers else 0.0


def _usual(values: Floats) -> float:
    """The median of a sample of the finite values."""
    finite = values[values < np.inf]
    return _middle(finite[:: 1 + len(finite) // 64].tolist())


def _levels(values: Floats) -> Floats:
    levels = np.sort(values[values < np.inf])
    return np.concatenate([levels[:1], levels[1:][levels[1:] > levels[:-1]]])
