"""All the cells of a file, a sheet or a DataFrame, before anything is known of their meaning.

Each distinct cell is kept and examined once, and an array of codes says where it stands.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..oracles._toolkit import Floats, Ints, listing
from ._cells import Cell, kind_of

MOST_CELLS = 100_000_000

PARSED = 1
"""The code of every number that pandas has parsed. That of an empty cell is 0."""


class Pool:
    """The distinct cells, by code."""

    def __init__(self) -> None:
        self.cells: list[Cell] = ["", 0.0]
        self._codes: dict[Hashable, int] = {(str, ""): 0}

    def code(self, cell: Cell) -> int:
        # Other cells of a DataFrame, such as lists, may have no hash.
        key = (type(cell), cell) if isinstance(cell, str | int | float | date) else object()
        if (code := self._codes.setdefault(key, len(self.cells))) == len(self.cells):
            self.cells.append(cell)
        return code


def empty_codes(height: int, width: int, origin: str) -> Ints:
    if height * width > MOST_CELLS:
        raise ValueError(
            f"{origin} has {height:,} rows by {width:,} columns: the limit is {MOST_CELLS:,} cells"
        )
    return np.zeros((height, width), np.int32, order="F")


@dataclass
class Page:
    pool: Pool
    codes: Ints
    origin: str
    """The start of a row's place, such as "scores.csv, line"."""
    lines: NDArray[np.generic]
    """The end of each row's place: its line number, or its label in a DataFrame."""
    widths: Ints | None = None
    """How many cells each line of a text file has."""
    parsed: Floats | None = None
    """The values of the `PARSED` cells, and NaN for gaps."""
    written: Callable[[Ints, int], Iterable[Cell]] = lambda rows, column: ()
    """Fetches `PARSED` cells as they were written, as 007 may turn out to be a name."""
    is_file: bool = True
    """Only a file may hold more than its table."""
    decimal: str | None = None
    """The decimal mark that the user stated."""
    usual_decimal: str = ""
    """The one that goes with a text file's separator."""
    merged: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that only repeats the one above, with which it is merged."""
    left_out: list[str] = field(default_factory=list)
    """What the user must be told."""

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return np.fromiter(map(kind_of, self.pool.cells), np.uint8).take(self.codes.T).T

    def cell(self, row: int, column: int) -> Cell:
        if (code := self.codes[row, column]) == PARSED:
            return next(iter(self.written(np.array([row]), column)))
        return self.pool.cells[code]

    def row(self, row: int, columns: Sequence[int] | None = None) -> list[Cell]:
        return [self.cell(row, j) for j in (range(self.codes.shape[1]) if columns is None else columns)]

    def spelled_out(self, column: int) -> Ints:
        """The codes of a column, none of them `PARSED`."""
        if len(rows := np.flatnonzero(self.codes[:, column] == PARSED)):
            self.codes[rows, column] = [*map(self.pool.code, self.written(rows, column))]
        return self.codes[:, column]

    def first_cell(self, row: int) -> Cell:
        """The first one that is filled."""
        return self.cell(row, int(np.argmax(self.codes[row] != 0)))

    def place(self, row: int) -> str:
        return f"{self.origin} {self.lines[row]}"

    def shown(self, row: int) -> str:
        filled = np.flatnonzero(self.codes[row]).tolist()
        return listing(self.row(row, filled[:5]), len(filled), most=4)

    def leave_out(self, rows: Ints) -> None:
        self.left_out += [f"{self.place(row)}: left out {self.shown(row)}" for row in rows.tolist()]

    def follows_blank(self) -> NDArray[np.bool_]:
        """For each row of a file, whether an empty line stands between it and the row before."""
        return np.diff(self.lines, prepend=self.lines[0]) > 1
