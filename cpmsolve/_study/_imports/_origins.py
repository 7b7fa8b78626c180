"""The games whose names unasked feedback may use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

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

    def __init__(self, names: list[Any]) -> None:
        super().__init__(names)

    def __str__(self) -> str:
        return f"items has names that the game does not: {', '.join(map(repr, self.args[0]))}"


class Origins:
    """The standing game, the last step's, those of pending steps, and then earlier standing games."""

    def __init__(self, log: Log) -> None:
        self._found: list[Origin] = []
        self._rest = (Origin(*place, log.outcomes(*place)) for place in _places(log))

    def __iter__(self) -> Iterator[Origin]:
        """Each is read only once it is needed."""
        yield from self._found
        for each in self._rest:
            self._found.append(each)
            yield each

    @property
    def standing(self) -> Outcomes:
        return next(iter(self)).outcomes

    def loaded(self) -> Origins:
        """Read them all now, for use after the transaction."""
        self._found += self._rest
        return self

    def having(self, names: list[Any]) -> Origin:
        for each in self:
            if all(map(each.outcomes.knows, names)):
                return each
        raise UnknownItems([name for name in names if not self.standing.knows(name)])

    def every_name(self) -> Labels:
        """For reading a log that speaks of leavers, or of a step's own names."""
        standing, *others = (each.outcomes for each in self)
        every = [standing.labels, *(each.labels for each in others)]
        if not others:
            return standing.labels
        if isinstance(standing.labels, Grid):
            grids = [labels for labels in every if isinstance(labels, Grid)]
            rows, cols = _union(grid.rows for grid in grids), _union(grid.cols for grid in grids)
            return Grid(Labels(rows), Labels(cols))
        kind, names = standing.kind, _union(every)
        return edge_labels(names, kind) if kind == "arcs" or kind == "edges" else Labels(names)


def _places(log: Log) -> Iterator[tuple[int, str | None]]:
    version, asks = log.tip.game, log.tip.actions
    yield version, None
    rows = [*log.tables.among("actions", [asks - 1]).values(), *log.tables.pending(first=asks - WINDOW)]
    yield from dict.fromkeys(origin(row) for row in rows if row["step_outcomes"])
    yield from ((earlier, None) for earlier in range(version - 1, 0, -1))


def _union(parts: Iterable[Labels]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(parts)))
