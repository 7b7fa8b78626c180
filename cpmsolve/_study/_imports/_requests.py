"""Past requests: records that bring their own features, and so need no game that knows their names."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from ..._problem import FEATURES, Features, Outcomes, positions_in
from ..._tables import Record
from ...oracles._toolkit import Labels, edge_labels
from ._origins import UnknownItems

_BATCH = 256  # items, which share one stored description
_SIDES = {"row_features": 0, "col_features": 1}

_Lines = dict[str, dict[Hashable, int]]
"""For each table that the log has, the line that describes each name."""


class Requests:
    """Where the log has a table's columns, they describe its names. The standing game describes the rest."""

    def __init__(self, standing: Outcomes, logged: dict[str, Features]) -> None:
        self._standing, self._named, self._logged = standing, standing.named, logged

    def by_outcome(self, record: Record) -> Record:
        """The record, with the names of its outcomes. An error if the log does not describe one that is new."""
        names = [self._outcome_of(item) for item in record.items]
        if unknown := [name for name in names if not self._is_described(name)]:
            raise UnknownItems(unknown)
        return record._replace(items=names)

    def described(self, records: list[Record]) -> Iterator[Outcomes]:
        """The outcomes of each record. Neighbours share them, until a name comes again with other features."""
        items: dict[Hashable, None] = {}
        lines: _Lines = {table: {} for table in self._logged}
        waiting = 0
        for record in records:
            if waiting and (len(items) >= _BATCH or self._conflicts(record, lines)):
                yield from [self._outcomes(list(items), lines)] * waiting
                items, lines, waiting = {}, {table: {} for table in self._logged}, 0
            items |= dict.fromkeys(record.items)
            for table, name, line in self._mentions(record):
                lines[table].setdefault(name, line)
            waiting += 1
        if waiting:
            yield from [self._outcomes(list(items), lines)] * waiting

    def _outcome_of(self, item: Hashable) -> Hashable:
        standing = self._standing
        if (place := standing.labels.find(item)) is None:
            return item
        shared = -1 if standing.name_of_item is None else standing.name_of_item[place]
        name: Hashable = standing.labels[place] if shared < 0 else self._named.labels[shared]
        return name

    def _is_described(self, name: Hashable) -> bool:
        if (lines := self._named.lines) is None:
            return True
        if not isinstance(name, tuple) or len(name) != 2:
            return False
        sides = (
            name[0] in lines.rows or "row_features" in self._logged,
            name[1] in lines.cols or "col_features" in self._logged,
        )
        return all(sides) or (any(sides) and "features" in self._logged)

    def _mentions(self, record: Record) -> Iterator[tuple[str, Hashable, int]]:
        for item, line in zip(record.items, record.rows, strict=True):
            for table in self._logged:
                if table in _SIDES and isinstance(item, tuple):
                    yield table, item[_SIDES[table]], line
                else:
                    yield table, item, line

    def _conflicts(self, record: Record, lines: _Lines) -> bool:
        return any(
            not _same_rows(self._logged[table], line, lines[table].get(name, line))
            for table, name, line in self._mentions(record)
        )

    def _outcomes(self, items: list[Hashable], lines: _Lines) -> Outcomes:
        named, kind = self._named, self._named.kind
        labels = edge_labels(items, kind) if kind == "arcs" or kind == "edges" else Labels(items)
        known = positions_in(named.labels, items)
        low = np.where(known >= 0, named.low[known], named.low.min())
        high = np.where(known >= 0, named.high[known], named.high.max())
        outcomes, tables = Outcomes(labels, low, high, kind), {}
        for table in FEATURES:
            if table in self._logged:
                rows = np.array([lines[table][name] for name in _names_for(table, outcomes)])
                tables[table] = self._logged[table].take(rows)
            elif (standing := getattr(named, table)) is not None:
                tables[table] = standing.take(
                    positions_in(_names_for(table, named), _names_for(table, outcomes))
                )
        return outcomes.amended(**tables)


def _names_for(table: str, outcomes: Outcomes) -> Labels:
    if table == "features" or outcomes.lines is None:
        return outcomes.labels
    return outcomes.lines.rows if table == "row_features" else outcomes.lines.cols


def _same_rows(features: Features, one: int, other: int) -> bool:
    if one == other:
        return True
    blocks = [features.numbers, *features.vectors.values()]
    same_numbers = all(block[one].tobytes() == block[other].tobytes() for block in blocks)
    return same_numbers and all(column[one] == column[other] for column in features.categories.values())
