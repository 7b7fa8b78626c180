"""The items that each row of a log names, as the game's labels."""

from __future__ import annotations

from functools import cache
from itertools import chain

import numpy as np

from ..oracles._toolkit import Grid, Labels
from ._cells import EMPTY, Cell, is_gap
from ._spellings import Spellings
from ._table import Table


def spellings_by_side(labels: Labels) -> list[Spellings]:
    """One for each cell that an item takes: two for a pair or an edge."""
    if isinstance(labels, Grid):
        return [Spellings(labels.rows), Spellings(labels.cols)]
    if all(isinstance(name, tuple) for name in labels) and len(set(map(len, labels))) == 1:
        return [Spellings(dict.fromkeys(chain.from_iterable(labels)))] * len(labels[0])
    return [Spellings(labels)]


def in_order_of_sides(table: Table, columns: list[int], sides: list[Spellings]) -> list[int]:
    """A log of pairs may have its tasks first. The names that the game knows show it."""
    if len(columns) != 2 or len(sides) != 2:
        return columns
    first, second = ({*table.texts(column)} for column in columns)

    def known(workers: set[str], tasks: set[str]) -> int:
        return sum(map(sides[0].knows, workers)) + sum(map(sides[1].knows, tasks))

    return columns[::-1] if known(first, second) == 0 < known(second, first) else columns


def items_by_row(table: Table, labels: Labels, sides: list[Spellings]) -> list[list[Cell]]:
    """The table has only the columns of items. A name that the game lacks stays as it was written."""
    columns = [table.cells(column) for column in range(len(table.header))]
    if len(columns) == 1 and all(_lists_items(cell, labels) for cell in columns[0]):
        return [[tuple(i) if isinstance(i, list | np.ndarray) else i for i in cell] for cell in columns[0]]
    if not columns or len(columns) % (width := len(sides)):
        advice = f"pick them from {table.header} with items=[...]"
        raise table.error(None, f"an item takes {len(sides)} columns: {advice}")

    blank = (table.kinds == EMPTY).reshape(len(table.rows), -1, width)
    if len(partial := np.argwhere(blank.any(axis=2) & ~blank.all(axis=2))):
        row, item = partial[0].tolist()
        cells = tuple(column[row] for column in columns[item * width :][:width])
        raise table.error(row, f"the item {cells!r} lacks a name")

    @cache
    def label(*cells: Cell) -> list[Cell]:
        """A list of it, or an empty one for gaps."""
        if all(is_gap(cell) and not side.knows(cell) for side, cell in zip(sides, cells, strict=True)):
            return []
        parts = [side(cell) for side, cell in zip(sides, cells, strict=True)]
        return [tuple(parts) if width > 1 else parts[0]]

    by_item = [map(label, *columns[start : start + width]) for start in range(0, len(columns), width)]
    return [[*chain(*row)] for row in zip(*by_item, strict=True)]


def _lists_items(cell: Cell, labels: Labels) -> bool:
    if isinstance(cell, tuple):  # which may be one label
        return any(isinstance(part, list) for part in cell) or cell not in labels
    return isinstance(cell, list | set | np.ndarray)
