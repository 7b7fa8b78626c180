"""The set of matchings, apart from any weights."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Ints
from .._checks import listing
from .._errors import Infeasible
from .._labels import Grid


@dataclass(frozen=True, eq=False)
class Problem:
    """Which pairs exist, and how many of them each row and column takes."""

    grid: Grid
    capacity: Ints
    demand: Ints
    partial: bool

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The row and the column of every allowed pair."""
        cells = np.arange(len(self.grid)) if self.grid.cells is None else self.grid.cells
        row = cells // len(self.demand)
        return row, cells - row * len(self.demand)

    @cached_property
    def degrees(self) -> tuple[Ints, Ints]:
        """The number of allowed pairs of each row, and of each column."""
        height, width = self.grid.shape
        if self.grid.cells is None:
            return np.full(height, width), np.full(width, height)
        row, col = self.ends
        return np.bincount(row, minlength=height), np.bincount(col, minlength=width)

    @cached_property
    def room(self) -> tuple[Ints, Ints]:
        """Capacity and demand, cut to what the allowed pairs can fill."""
        return np.minimum(self.capacity, self.degrees[0]), np.minimum(self.demand, self.degrees[1])

    @cached_property
    def size(self) -> int:
        """The number of pairs in a matching; if `partial`, an upper bound."""
        limits = self.room if self.partial else (self.capacity, self.demand)
        return min(int(limit.sum()) for limit in limits)

    @cached_property
    def filled_side(self) -> int:
        """0 for rows, 1 for columns: the side with less room, which is filled unless `partial`."""
        capacity, demand = self.room if self.partial else (self.capacity, self.demand)
        return int(capacity.sum() > demand.sum())

    @cached_property
    def many_to_many(self) -> bool:
        """Both sides take several pairs, so copies of rows and columns could repeat a pair."""
        return all(room.max() > 1 for room in self.room)

    def room_after(self, pairs: Ints) -> tuple[Ints, Ints]:
        """What is left of `room` once these pairs are taken. `Infeasible` if they do not fit."""
        if not len(pairs):
            return self.room
        row, col = self.grid.coordinates(pairs)
        capacity, demand = self.room
        capacity = capacity - np.bincount(row, minlength=len(capacity))
        demand = demand - np.bincount(col, minlength=len(demand))
        for kind, names, left in ("rows", self.grid.rows, capacity), ("columns", self.grid.cols, demand):
            if left[left.argmin()] < 0:
                over = names.take(np.flatnonzero(left < 0))
                raise Infeasible(f"too many pairs for the {kind} {listing(over, len(over))}")
        return capacity, demand

    def positions(self, row: Ints, col: Ints) -> Ints:
        """The outcome index of each of these allowed pairs."""
        cells = row * len(self.demand) + col
        return cells if self.grid.cells is None else self.grid.cells.searchsorted(cells)

    @cached_property
    def log_size(self) -> float:
        """ln of the number of matchings: exact for one-to-one with all pairs allowed, else an upper bound."""
        height, width = (int(np.count_nonzero(room)) for room in self.room)
        bounds = [len(self.grid) * math.log(2)]
        for side in (0, 1):
            exactly = not self.partial and side == self.filled_side
            kinds = np.unique(np.stack([self.degrees[side], self.room[side]]), axis=1, return_counts=True)
            choices = [_log_subsets(degree, room, exactly) for degree, room in kinds[0].T.tolist()]
            bounds.append(float(kinds[1] @ choices))
        if all(room.max() <= 1 for room in self.room):
            sizes = range(min(height, width) + 1) if self.partial else [self.size]
            counts = [_log_choose(height, k) + _log_choose(width, k) + math.lgamma(k + 1) for k in sizes]
            bounds.append(float(np.logaddexp.reduce(counts)))
            if not self.partial and height == width:  # Bregman's bound on the permanent
                degrees = self.degrees[0][self.room[0] > 0].tolist()
                bounds.append(sum(math.lgamma(degree + 1) / degree for degree in degrees))
        return max(min(bounds), 0.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _log_subsets(n: int, most: int, exactly: bool) -> float:
    return float(np.logaddexp.reduce([_log_choose(n, k) for k in range(most if exactly else 0, most + 1)]))
