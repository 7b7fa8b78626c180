"""The games whose names unasked feedback may use."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ..._problem import Outcomes
from ...oracles._toolkit import Grid, Labels, edge_labels
from .._replay._books import WINDOW
from .._storage._log import Log
from .._storage._reader import origin


class Origin(NamedTuple):
    game: int
    step_outcomes: str | None
    outcomes: Outcomes


class UnknownItems(ValueError):
    """No game had all these items."""

    def __init__(self, names: list[Hashable]) -> None:
        super().__init__(names)

    def __str__(self) -> str:
        return f"items has names that the game does not: {', '.join(map(repr, self.args[0]))}"


def origins_in(log: Log) -> Iterator[Origin]:
    """The standing game, the last step's, those of pending steps, and then earlier standing games."""
    version, asks = log.tip.game, log.tip.actions
    yield Origin(version, None, log.outcomes(version))
    rows = [*log.tables.among("actions", [asks - 1]).values(), *log.tables.pending(first=asks - WINDOW)]
    steps = dict.fromkeys(origin(row) for row in rows if row["step_outcomes"])
    for place in *steps, *((earlier, None) for earlier in range(version - 1, 0, -1)):
        yield Origin(*place, log.outcomes(*place))


def first_with(names: list[Hashable], origins: Iterable[Origin], standing: Outcomes) -> Origin:
    """The first of the games that has all these names."""
    for each in origins:
        if all(map(each.outcomes.knows, names)):
            return each
    raise UnknownItems([name for name in names if not standing.knows(name)])


def every_name(origins: list[Origin]) -> Labels:
    """The labels with which to read a log that may speak of leavers, or of a step's own names."""
    standing, every = origins[0].outcomes, [each.outcomes.labels for each in origins]
    if len(origins) == 1:
        return standing.labels
    if isinstance(standing.labels, Grid):
        grids = [labels for labels in every if isinstance(labels, Grid)]
        rows, cols = _union(grid.rows for grid in grids), _union(grid.cols for grid in grids)
        return Grid(Labels(rows), Labels(cols))
    kind, names = standing.kind, _union(every)
    return edge_labels(names, kind) if kind == "arcs" or kind == "edges" else Labels(names)


def _union(parts: Iterable[Labels]) -> list[Hashable]:
    return list(dict.fromkeys(chain.from_iterable(parts)))
