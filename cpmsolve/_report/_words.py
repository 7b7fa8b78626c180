"""A study's things and numbers, as their owner would call them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from .._learners import day_of
from .._problem import Game
from .._wording import count, decimals, name_of
from ..oracles import ShortestPath
from ..oracles._toolkit import Label

_JOINS = {"pairs": " → ", "arcs": " → ", "edges": " to "}
_PERIODS = {1: "day", 7: "week"}


class Words:
    """The names and number formats of one study. `plan` is what a solution is called, and `step` a decision."""

    def __init__(self, game: Game, keys: Sequence[object], typical: float, *, stream: bool) -> None:
        """`typical` is the size of an outcome, which sets the number of decimals."""
        outcomes, oracle = game.outcomes, game.oracle
        self._kind, self._style = outcomes.kind, decimals(typical, 3)
        self.route = isinstance(oracle, ShortestPath)
        self._start = oracle.source if isinstance(oracle, ShortestPath) else None
        self.pairs = outcomes.kind == "pairs" and oracle.binary
        self.plan = "plan"
        if self.route:
            self.plan = "route"
        elif self.pairs and not stream:
            self.plan = "roster"
        self.step = _period(keys) or ("trip" if self.route else "decision")
        unit_range = ((outcomes.low == 0) & (outcomes.high == 1)) | (outcomes.low == outcomes.high)
        within = (outcomes.low >= 0) & (outcomes.high <= 1)
        has_amounts = not oracle.binary and not oracle.ordered
        self.percent = not self.route and not has_amounts and bool((unit_range & within).all())

    def steps(self, number: int) -> str:
        return count(number, self.step)

    def result(self, value: float) -> str:
        """One item's outcome."""
        return f"{value:.0%}" if self.percent else f"{value:{self._style}}"

    def between(self, low: float, high: float) -> str:
        if math.isinf(low) or math.isinf(high):
            return "unknown"
        return f"{self.result(low)} to {self.result(high)}"

    def item(self, label: Label) -> str:
        if self._kind not in _JOINS:
            return name_of(label)
        ends = _JOINS[self._kind].join(map(name_of, label[:2]))
        return ends + "".join(f" ({name_of(key)})" for key in label[2:])

    def items(self, labels: Sequence[Label], most: int = 4) -> str:
        if self.route and (stops := _stops(labels, self._start)):
            return self.way(stops if len(stops) <= 2 * most else [*stops[:most], "…", *stops[-most:]])
        return some(map(self.item, labels[:most]), len(labels))

    def way(self, stops: Iterable[Label]) -> str:
        return " → ".join(map(name_of, stops))


def _stops(stretches: Sequence[Label], start: Label) -> list[Label] | None:
    """The places along these stretches of road, if they join up into one way."""
    import networkx as nx

    way = nx.Graph(stretch[:2] for stretch in stretches)
    ends = [place for place, degree in way.degree if degree == 1]
    if len(stretches) < 2 or len(ends) != 2 or not nx.is_tree(way):
        return None
    leaving = {stretch[0] for stretch in stretches}
    return list(nx.dfs_preorder_nodes(way, max(ends, key=lambda end: (end == start, end in leaving))))


def some(shown: Iterable[str], total: int) -> str:
    """A list in a sentence, of which these are the first."""
    names = list(shown)
    names += [f"{total - len(names):,} more"] if total > len(names) else []
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def key_name(key: object, number: int) -> str:
    """A decision goes by the user's key, if it has one."""
    return f"no. {number}" if key is None else name_of(key)


def _period(keys: Sequence[object]) -> str | None:
    days = [day.toordinal() for key in keys if (day := day_of(key))]
    return _PERIODS.get(int(np.median(np.diff(sorted(days))))) if len(days) > 1 else None
