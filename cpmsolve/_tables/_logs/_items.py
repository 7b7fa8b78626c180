"""The items that each row of a log names, as the game's labels."""

from __future__ import annotations

from itertools import chain

import numpy as np

from ...oracles._toolkit import Grid, Labels
from .._cells import EMPTY, Cell, is_gap
from .._spellings import Spellings
from .._table import Table


def spellings_by_side(labels: Labels) -> list[Spellings]:
    """One for each cell that an item takes: two for a pair or an edge."""
    if isinstance(labels, Grid):
        return [Spellings(labels.rows), Spellings(labels.cols)]
    if all(isinstance(name, tuple) for name in labels) and len(set(map(len, labels))) == 1:
        return [Spellings(dict.fromkeys(chain.from_iterable(labels)))] * len(labels[0])
    return [Spellings(labels)]


def items_by_row(table: Table, labels: Labels, sides: list[Spellings], advice: str) -> list[list[Cell]]:
    """The table has only the columns of items. A name that the game lacks stays as it was written.

    Args:
        advice: What else to try, if the columns make no whole items.
    """
    columns = [table.cells(column) for column in range(len(table.header))]
    if len(columns) == 1 and all(_lists_items(cell, labels) for cell in columns[0]):
        return [[tuple(i) if isinstance(i, list | np.ndarray) else i for i in cell] for cell in columns[0]]
    if not columns or len(columns) % (width := len(sides)):
        problem = f"an item takes {len(sides)} columns: pick them from {table.header} with items=[...]"
        raise table.error(None, f"{problem}. {advice}" if advice else problem)

    blank = (table.kinds == EMPTY).reshape(len(table.rows), -1, width)
    if len(partial := np.argwhere(blank.any(axis=2) & ~blank.all(axis=2))):
        row, item = partial[0].tolist()
        cells = tuple(column[row] for column in columns[item * width :][:width])
        raise table.error(row, f"the item {cells!r} lacks a name")

    named = [_names(column, sides[place % width]) for place, column in enumerate(columns)]
    listed: list[list[Cell]] = [[] for _ in table.rows]
    for start in range(0, len(columns), width):
        for items, parts in zip(listed, zip(*named[start : start + width], strict=True), strict=True):
            if not all(is_absent for _, is_absent in parts):
                label = tuple(name for name, _ in parts)
                items.append(label if width > 1 else label[0])
    return listed


def _names(cells: list[Cell], side: Spellings) -> list[tuple[Cell, bool]]:
    """Each cell's name, and whether it is a gap instead."""
    read = {cell: (side(cell), is_gap(cell) and not side.knows(cell)) for cell in set(cells)}
    return [read[cell] for cell in cells]


def _lists_items(cell: Cell, labels: Labels) -> bool:
    if isinstance(cell, tuple):  # which may be one label
        return any(isinstance(part, list) for part in cell) or cell not in labels
    return isinstance(cell, list | set | np.ndarray)
