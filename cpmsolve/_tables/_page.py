"""All the cells of a file, a sheet or a DataFrame, before anything is known of their meaning."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..oracles._toolkit import Floats, listing
from ._cells import EMPTY, Cell, kind_of

Kinds: TypeAlias = NDArray[np.uint8]

MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Page:
    """The rows that hold anything. Those of a text file may differ in length."""

    rows: Sequence[Sequence[Cell]]
    kinds: Kinds
    """Of each cell. Short rows are filled up with `EMPTY`."""
    parsed: Floats
    """The numbers that a library has read already, and NaN for the other cells."""
    origin: str
    """The start of a row's place, such as "scores.csv, line"."""
    lines: Sequence[Hashable]
    """The end of each row's place: its line number, or its label in a DataFrame."""
    is_file: bool = True
    """Only a file may hold more than its table."""
    decimal: str = ""
    """The decimal mark that goes with a text file's separator. Its `parsed` numbers have it."""
    merged: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that only repeats the one above, with which it is merged."""
    left_out: list[str] = field(default_factory=list)
    """What the user must be told."""

    def cell(self, row: int, column: int) -> Cell:
        return "" if self.kinds[row, column] == EMPTY else self.rows[row][column]

    def first_cell(self, row: int) -> Cell:
        """The first one that is filled."""
        return self.rows[row][int(np.argmax(self.kinds[row] != EMPTY))]

    def are_equal(self, row: int, other: int) -> bool:
        starts_alike = self.first_cell(row) == self.first_cell(other)
        return starts_alike and list(self.rows[row]) == list(self.rows[other])

    def place(self, row: int) -> str:
        return f"{self.origin} {self.lines[row]}"

    def shown(self, row: int) -> str:
        filled = np.flatnonzero(self.kinds[row]).tolist()
        return listing((self.rows[row][column] for column in filled), len(filled), most=4)

    def leave_out(self, row: int) -> None:
        self.left_out.append(f"{self.place(row)}: left out {self.shown(row)}")

    def follows_blank(self, row: int) -> bool:
        """Whether a file has an empty line above it."""
        return row > 0 and self.lines[row] != self.lines[row - 1] + 1  # type: ignore[operator]


def kinds_of(rows: Sequence[Sequence[Cell]], width: int, source: object) -> Kinds:
    """For rows of a file, which are at most so wide."""
    if len(rows) * width > MOST_CELLS:
        raise ValueError(
            f"{source} has {len(rows):,} rows by {width:,} columns: the limit is {MOST_CELLS:,} cells"
        )
    kinds = np.zeros((len(rows), width), np.uint8)
    present = np.arange(width, dtype=np.int32) < np.fromiter(map(len, rows), np.int32)[:, None]
    kinds[present] = np.fromiter(map(cache(kind_of), chain.from_iterable(rows)), np.uint8)
    return kinds
