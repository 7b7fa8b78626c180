"""Feedback matrices, in a form that costs next to nothing to make at every step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import NO_INDICES, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, slots=True)
class Rows:
    """Compressed sparse rows, laid out as in scipy."""

    indptr: Ints
    indices: Ints
    data: Floats

    @classmethod
    def none(cls) -> Rows:
        return cls(np.zeros(1, dtype=np.intp), NO_INDICES, np.empty(0))

    @classmethod
    def total(cls, indices: Ints, amounts: Floats | None = None) -> Rows:
        """One row, which adds these outcomes up."""
        amounts = np.ones(len(indices)) if amounts is None else amounts
        return cls(np.array([0, len(indices)]), indices, amounts)

    @classmethod
    def each(cls, indices: Ints) -> Rows:
        """A row for each of these outcomes."""
        return cls(np.arange(len(indices) + 1), indices, np.ones(len(indices)))

    @classmethod
    def from_entries(cls, count: int, row: Ints, indices: Ints, data: Floats) -> Rows:
        order = np.argsort(row, kind="stable")
        return cls(offsets(np.bincount(row, minlength=count)), indices[order], data[order])

    @classmethod
    def stack(cls, parts: Sequence[Rows]) -> Rows:
        parts = [cls.none(), *parts]
        return cls(
            offsets(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.indices for part in parts]),
            np.concatenate([part.data for part in parts]),
        )

    @property
    def sizes(self) -> Ints:
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def row_of_entry(self) -> Ints:
        return np.arange(len(self)).repeat(self.sizes)

    def take(self, rows: Ints) -> Rows:
        sizes = self.indptr[rows + 1] - self.indptr[rows]
        indptr = offsets(sizes)
        entries = np.arange(indptr[-1]) + (self.indptr[rows] - indptr[:-1]).repeat(sizes)
        return Rows(indptr, self.indices[entries], self.data[entries])

    def between(self, start: int, stop: int) -> Rows:
        indptr = self.indptr[start : stop + 1]
        entries = slice(indptr[0], indptr[-1])
        return Rows(indptr - indptr[0], self.indices[entries], self.data[entries])

    def same_as(self, other: Rows) -> bool:
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in self.__slots__)

    def add_up(self, per_entry: Floats) -> Floats:
        """Each row's sum of a number given per entry."""
        return np.bincount(self.row_of_entry, per_entry, len(self)).astype(np.float64, copy=False)

    def reach(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the most that each row can show, with outcomes between `low` and `high`."""
        ends = self.data * low[self.indices], self.data * high[self.indices]
        return self.add_up(np.minimum(*ends)), self.add_up(np.maximum(*ends))

    def dense(self, n: int) -> Floats:
        matrix = np.zeros((len(self), n))
        matrix[self.row_of_entry, self.indices] = self.data
        return matrix

    def sparse(self, n: int) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=(len(self), n), copy=True)

    def __matmul__(self, outcomes: Floats) -> Floats:
        return self.add_up(self.data * outcomes[self.indices])

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def __iter__(self) -> Iterator[tuple[Ints, Floats]]:
        """Each row's outcomes and their coefficients."""
        for start, stop in pairwise(self.indptr.tolist()):
            yield self.indices[start:stop], self.data[start:stop]


def offsets(sizes: Ints | Sequence[int]) -> Ints:
    """Where each of these consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, dtype=np.intp)
    np.cumsum(sizes, out=starts[1:])
    return starts
