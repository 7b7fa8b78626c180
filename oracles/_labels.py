"""Names of outcomes, workers and tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from typing import SupportsIndex

import numpy as np

from ._arrays import Ints, union
from ._checks import as_count, listing
from ._types import Label


class Labels(Sequence[Label]):
    """Distinct names in a fixed order. It compares equal to a list of them, and looks one up at once."""

    def __init__(self, names: Sequence[Label]) -> None:
        self._names = names

    @cached_property
    def _positions(self) -> dict[Label, int]:
        return {name: position for position, name in enumerate(self._names)}

    @cached_property
    def _by_day(self) -> dict[Label, int]:
        """A day is the same name as a date, as midnight and as numpy's datetime64."""
        return {_day_or_name(name): position for position, name in enumerate(self._names)}

    def find(self, name: Label) -> int | None:
        """The position of a name, or None."""
        position = self._positions.get(name)
        if position is None and _is_dated(name):
            return self._by_day.get(_day_or_name(python_value(name)))
        return position

    def take(self, positions: Ints) -> list[Label]:
        return [self._names[position] for position in positions.tolist()]

    def positions(self, names: Iterable[Label], argument: str) -> Ints:
        """The position of each name. An unknown one is an error that blames `argument`."""
        if isinstance(names, str):
            raise TypeError(f"{argument} must be a list of names, not the string {names!r}")
        names = [tuple(name) if isinstance(name, list) else name for name in names]
        try:
            found = [self.find(name) for name in names]
        except TypeError as error:
            raise TypeError(f"{argument} has something that cannot be a name: {error}") from None
        if unknown := [name for name, position in zip(names, found, strict=True) if position is None]:
            raise ValueError(f"{argument} has {self._fault_of(unknown)}")
        return np.array(found, dtype=np.intp)

    def _fault_of(self, unknown: list[Label]) -> str:
        known = listing(self, len(self), most=3)
        return f"unknown names: {listing(unknown, len(unknown))}; the known ones are {known}"

    def index(self, value: Label, start: int = 0, stop: int | None = None) -> int:
        position = self.find(value)
        if position is None or position not in range(len(self))[start:stop]:
            raise ValueError(f"{value!r} is not a label")
        return position

    def __getitem__(self, position: SupportsIndex | slice) -> Label:
        chosen = range(len(self))[position]
        if isinstance(chosen, range):
            return self.take(np.array(chosen, dtype=np.intp))
        return self.take(np.array([chosen]))[0]

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._names)

    def __contains__(self, name: object) -> bool:
        return self.find(name) is not None

    def __eq__(self, other: object) -> bool:
        if other is self:
            return True
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"[{listing(self, len(self))}]"


def python_value(name: Label) -> Label:
    """Python's own value for one of numpy's."""
    if type(name) is tuple and np.datetime64 in map(type, name):
        return tuple(map(python_value, name))
    if isinstance(name, np.datetime64 | np.timedelta64) and np.datetime_data(name.dtype)[0] == "ns":
        name = name.astype(name.dtype.str.replace("ns", "us"))  # or `item` gives a count of nanoseconds
    return name.item() if isinstance(name, np.generic) else name


def _is_dated(name: Label) -> bool:
    parts = name if isinstance(name, tuple) else (name,)
    return any(isinstance(part, date | np.datetime64 | np.timedelta64) for part in parts)


def _day_or_name(name: Label) -> Label:
    if isinstance(name, tuple):
        return tuple(map(_day_or_name, name))
    is_midnight = (
        isinstance(name, datetime) and name == name and name.tzinfo is None and name.time() == time()
    )
    return name.date() if is_midnight else name


def as_labels(names: int | Iterable[Label], argument: str) -> Labels:
    """Labels from names or from a count, which stands for 0, 1, 2, ..."""
    if isinstance(names, Labels):
        return names
    if isinstance(names, str | bytes | set | frozenset):
        raise TypeError(f"{argument} must be a count or a list of names in order, not {names!r}")
    if not isinstance(names, Iterable) or not np.iterable(names):
        return Labels(range(as_count(names, argument, least=0)))
    plain = [*map(python_value, names)]
    try:
        repeated = [name for name, count in Counter(plain).items() if count > 1]
    except TypeError as error:
        raise TypeError(f"the names in {argument} must be hashable: {error}") from None
    if repeated:
        raise ValueError(f"{argument} has duplicate names: {listing(repeated, len(repeated))}")
    return Labels(plain)


@dataclass(frozen=True, eq=False, repr=False)
class Grid(Labels):
    """The labels of outcomes that are (row, column) pairs. They may be millions: none is stored."""

    rows: Labels
    cols: Labels
    cells: Ints | None = None
    """Each outcome's row * len(cols) + column, ascending. None stands for all the pairs."""

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.cols)

    def coordinates(self, positions: Ints | None = None) -> tuple[Ints, Ints]:
        """The row and the column of the given outcomes, or of all."""
        if positions is None:
            positions = np.arange(len(self))
        return np.divmod(positions if self.cells is None else self.cells[positions], len(self.cols))

    def within(self, rows: Ints, cols: Ints) -> Ints:
        """The outcomes that lie in any of these rows or columns."""
        height, width = self.shape
        if self.cells is None:
            across, down = rows[:, None] * width + np.arange(width), np.arange(height)[:, None] * width + cols
            return union(across, down)
        row, col = self.coordinates()
        return np.flatnonzero(np.isin(row, rows) | np.isin(col, cols))

    def find(self, name: Label) -> int | None:
        if not isinstance(name, tuple) or len(name) != 2:
            return None
        row, col = self.rows.find(name[0]), self.cols.find(name[1])
        if row is None or col is None:
            return None
        cell = row * len(self.cols) + col
        if self.cells is None:
            return cell
        position = int(np.searchsorted(self.cells, cell))
        return position if position < len(self) and self.cells[position] == cell else None

    def take(self, positions: Ints) -> list[Label]:
        row, col = self.coordinates(positions)
        return list(zip(self.rows.take(row), self.cols.take(col), strict=True))

    def _fault_of(self, unknown: list[Label]) -> str:
        whole = Grid(self.rows, self.cols)
        if all(name in whole for name in unknown):
            return f"pairs that are not allowed: {listing(unknown, len(unknown))}"
        return super()._fault_of(unknown)

    def __eq__(self, other: object) -> bool:
        """Grids are compared without listing their pairs, where their rows and columns settle it."""
        if not isinstance(other, Grid) or not len(self) or len(self) != len(other):
            return super().__eq__(other)
        same_lines = self.rows == other.rows and self.cols == other.cols
        if self.cells is None and other.cells is None:
            return same_lines
        if not same_lines:  # they may differ in a row that has no pair
            return super().__eq__(other)
        return self.cells is None or other.cells is None or np.array_equal(self.cells, other.cells)

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1] if self.cells is None else len(self.cells)

    def __iter__(self) -> Iterator[Label]:
        for start in range(0, len(self), 4096):
            yield from self[start : start + 4096]
