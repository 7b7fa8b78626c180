"""The set of matchings, apart from any weights."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._arrays import Ints, frozen
from .._checks import listing
from .._errors import Infeasible
from .._labels import Grid

Sides = tuple[Ints, Ints]
"""One number for each row, and one for each column."""
KINDS = "rows", "columns"


@dataclass(frozen=True, eq=False)
class Problem:
    """Which pairs exist, and how many of them each row and column takes."""

    grid: Grid
    most: Sides
    least: Sides | None  # None if all are 0
    partial: bool

    @cached_property
    def ends(self) -> Sides:
        """The row and the column of every allowed pair."""
        cells = np.arange(len(self.grid)) if self.grid.cells is None else self.grid.cells
        row = cells // len(self.most[1])
        return row, cells - row * len(self.most[1])

    @cached_property
    def degrees(self) -> Sides:
        """The number of allowed pairs of each row, and of each column."""
        height, width = self.grid.shape
        if self.grid.cells is None:
            return np.full(height, width), np.full(width, height)
        row, col = self.ends
        return np.bincount(row, minlength=height), np.bincount(col, minlength=width)

    @cached_property
    def room(self) -> Sides:
        """`most`, cut to what the allowed pairs can fill."""
        height, width = self.grid.shape
        degrees = (width, height) if self.grid.cells is None else self.degrees
        return np.minimum(self.most[0], degrees[0]), np.minimum(self.most[1], degrees[1])

    @cached_property
    def total_room(self) -> tuple[int, int]:
        return _sums(self.room)

    @cached_property
    def totals(self) -> tuple[int, int]:
        """The most pairs that each side takes."""
        return self.total_room if self.partial else _sums(self.most)

    @property
    def size(self) -> int:
        """The number of pairs in a matching; if `partial`, an upper bound."""
        return min(self.totals)

    @property
    def filled_side(self) -> int:
        """0 for rows, 1 for columns: the side with less room, which is filled unless `partial`."""
        return int(self.totals[0] > self.totals[1])

    @cached_property
    def minimums(self) -> Sides:
        height, width = self.grid.shape
        return self.least or (frozen(np.zeros(height, np.intp)), frozen(np.zeros(width, np.intp)))

    @cached_property
    def need(self) -> Sides:
        """The fewest pairs of each row and column: its minimum, or all its room on the side that is filled."""
        rows, cols = self.minimums
        if self.partial:
            return rows, cols
        return (rows, self.most[1]) if self.filled_side else (self.most[0], cols)

    @cached_property
    def one_to_one(self) -> bool:
        """Every row and column takes at most one pair, and has no minimum."""
        rows, cols = self.most
        return self.least is None and not (np.count_nonzero(rows != 1) or np.count_nonzero(cols != 1))

    @cached_property
    def many_to_many(self) -> bool:
        """Both sides take several pairs, so copies of rows and columns could repeat a pair."""
        rows, cols = self.room
        return bool(np.count_nonzero(rows > 1) and np.count_nonzero(cols > 1))

    def room_after(self, pairs: Ints) -> Sides:
        """What is left of `room` once these pairs are taken. `Infeasible` if they do not fit."""
        if not len(pairs):
            return self.room
        row, col = self.grid.coordinates(pairs)
        rows = self.room[0] - np.bincount(row, minlength=len(self.room[0]))
        cols = self.room[1] - np.bincount(col, minlength=len(self.room[1]))
        for kind, names, left in zip(KINDS, (self.grid.rows, self.grid.cols), (rows, cols), strict=True):
            if left[left.argmin()] < 0:
                over = names.take(np.flatnonzero(left < 0))
                raise Infeasible(f"too many pairs for the {kind} {listing(over, len(over))}")
        return rows, cols

    def check_limits(self, pairs: Ints) -> None:
        """Raise `Infeasible` if these pairs are too many, or too few, for some row or column."""
        lacking = self.reduced(self.minimums, self.room_after(pairs))
        for kind, names, lack in zip(KINDS, (self.grid.rows, self.grid.cols), lacking, strict=True):
            if len(short := np.flatnonzero(lack)):
                raise Infeasible(f"too few pairs for the {kind} {listing(names.take(short), len(short))}")

    def only(self, pairs: Ints) -> Problem:
        """With just these pairs allowed, which must be in order."""
        grid = self.grid
        return replace(
            self, grid=Grid(grid.rows, grid.cols, pairs if grid.cells is None else grid.cells[pairs])
        )

    def without(self, rows: Ints, cols: Ints) -> Problem:
        """These rows and columns take no pair."""

        def closed(limits: Sides) -> Sides:
            of_rows, of_cols = limits[0].copy(), limits[1].copy()
            of_rows[rows] = of_cols[cols] = 0
            return frozen(of_rows), frozen(of_cols)

        return Problem(self.grid, closed(self.most), self.least and closed(self.least), self.partial)

    def reduced(self, need: Sides, room: Sides) -> Sides:
        """What is left of a need, when so much of `room` is left."""
        rows, cols = (np.maximum(need[side] - self.room[side] + room[side], 0) for side in (0, 1))
        return rows, cols

    def limits_after(self, pairs: Ints) -> tuple[Sides, Sides]:
        """The need and the room that these pairs leave. A bare `Infeasible` if mere counting shows no matching."""
        if not self.adds_up:
            raise Infeasible
        if not len(pairs):
            return self.need, self.room
        room = self.room_after(pairs)
        need = self.reduced(self.need, room)
        if self.least is not None and (need[0].sum() > room[1].sum() or need[1].sum() > room[0].sum()):
            raise Infeasible
        return need, room

    @cached_property
    def adds_up(self) -> bool:
        """Whether each need fits in its own room, and in all that the other side has."""
        if self.least is None:
            return self.partial or min(self.total_room) == self.size
        return all(
            (need <= self.room[side]).all() and need.sum() <= self.total_room[1 - side]
            for side, need in enumerate(self.need)
        )

    def positions(self, row: Ints, col: Ints) -> Ints:
        """The outcome index of each of these allowed pairs."""
        cells = row * len(self.most[1]) + col
        return cells if self.grid.cells is None else self.grid.cells.searchsorted(cells)


def _sums(sides: Sides) -> tuple[int, int]:
    return int(np.add.reduce(sides[0])), int(np.add.reduce(sides[1]))  # twice as quick as `sum` on a few
