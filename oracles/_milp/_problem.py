"""A feasible set, and the questions and answers that pass between the oracle and a solver."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._types import Description

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOLERANCE = 1e-9
"""How far a row may be missed, as a share of the size of its terms."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Points with `row_lower <= matrix @ x <= row_upper` and `lower <= x <= upper`."""

    matrix: csr_array  # with sorted indices and no stored zeros
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    integer: Bools
    logic: str | None = None
    """A CP-SAT model of the same variables, in text format, that the points must also satisfy."""
    row_names: Mapping[int, str] = field(default_factory=dict)
    """For messages, the rows that have a name."""

    def describe(self) -> Description:
        """Plain data for `rebuild`, the same for equal problems. Row names are no part of it."""
        limits = {name: getattr(self, name) + 0.0 for name in ("row_lower", "row_upper", "lower", "upper")}
        matrix = self.matrix.data, self.matrix.indices.astype(np.int32), self.matrix.indptr.astype(np.int32)
        return {"matrix": matrix, **limits, "integer": self.integer, "logic": self.logic}

    @classmethod
    def rebuild(cls, plain: Description, row_names: Mapping[int, str]) -> Self:
        from scipy import sparse

        shape = len(plain["row_lower"]), len(plain["lower"])
        matrix = sparse.csr_array(tuple(plain["matrix"]), shape=shape)
        return cls(**{**plain, "matrix": matrix}, row_names=row_names)

    def with_row(
        self, columns: Ints, coefficients: Floats, lower: float, upper: float, name: str = ""
    ) -> Self:
        from scipy import sparse

        rows, order, old = len(self.row_lower), np.argsort(columns), self.matrix
        entries = np.append(old.data, coefficients[order]), np.append(old.indices, columns[order])
        starts = np.append(old.indptr, old.nnz + len(columns))
        return replace(
            self,
            matrix=sparse.csr_array((*entries, starts), shape=(rows + 1, len(self.lower))),
            row_lower=np.append(self.row_lower, lower),
            row_upper=np.append(self.row_upper, upper),
            row_names={**self.row_names, rows: name} if name else self.row_names,
        )

    def with_only(self, rows: Ints) -> Self:
        lower, upper = self.row_lower[rows], self.row_upper[rows]
        return replace(self, matrix=self.matrix[rows], row_lower=lower, row_upper=upper, row_names={})

    def fixed_sum(self, columns: Ints) -> float | None:
        """The sum of these variables, where rows such as "each job exactly once" settle it."""
        inside = np.zeros(len(self.lower), dtype=bool)
        inside[columns] = True
        foreign = self.row_sums((self.matrix.data != 1) | ~inside[self.matrix.indices])
        counting = (self.row_lower == self.row_upper) & (foreign == 0)
        times = np.bincount(self.matrix.indices[counting[self.entry_rows]], minlength=len(inside))[columns]
        if not len(times) or not 0 < times.min() == times.max():
            return None
        return float(self.row_upper[counting].sum() / times[0])

    def columns_of(self, row: int) -> Ints:
        return np.asarray(self.matrix.indices[self.matrix.indptr[row] : self.matrix.indptr[row + 1]])

    @cached_property
    def entry_rows(self) -> Ints:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.matrix.shape[0]), np.diff(self.matrix.indptr))

    @property
    def reach(self) -> Floats:
        """The largest size of each variable."""
        return np.maximum(np.abs(self.lower), np.abs(self.upper))

    def row_sums(self, entries: Floats | Bools) -> Floats:
        """Add up, row by row, a number for each stored entry."""
        return np.asarray(np.bincount(self.entry_rows, entries, self.matrix.shape[0]), dtype=float)

    def allowance(self, size: Floats, continuous_tolerance: float = TOLERANCE) -> Floats:
        """How far each row may be missed by variables of this size, so that 0.1 + 0.2 <= 0.3 holds.

        The cap keeps rows of large whole numbers exact, and a big M from buying slack for its neighbours.
        """
        coefficients, columns = np.abs(self.matrix.data), self.matrix.indices
        terms = self.row_sums(coefficients * (size + 1e-5)[columns])  # a limit of 0 has rounding error too
        continuous = self.row_sums(coefficients * ((size + 1) * ~self.integer)[columns])
        rounding = np.minimum(1e-15 * terms, np.where(terms < 2.0**53, 0.25, math.inf))
        return np.asarray(np.minimum(TOLERANCE * terms, 1e-6) + rounding + continuous_tolerance * continuous)

    def broken_rows(self, x: Floats, continuous_tolerance: float = TOLERANCE) -> Ints:
        activity = self.matrix @ x
        excess = np.maximum(self.row_lower - activity, activity - self.row_upper)
        if (excess > 0).any():
            excess -= self.allowance(np.abs(x), continuous_tolerance)
        return np.flatnonzero(excess > 0)


@dataclass(frozen=True, eq=False)
class Exclusion:
    """At least one of these integer variables must differ from its value."""

    columns: Ints
    values: Floats

    def forbids(self, x: Floats) -> bool:
        return bool((x[self.columns] == self.values).all())

    def inside(self, query: Query) -> Bools:
        """Which variables could move either way. Where none can, the exclusion is one linear row."""
        return (query.lower[self.columns] < self.values) & (self.values < query.upper[self.columns])


@dataclass(frozen=True, eq=False)
class Query:
    """Maximise `gain @ x` over the problem's points that lie within these bounds and are not excluded."""

    gain: Floats
    lower: Floats
    upper: Floats
    exclusions: tuple[Exclusion, ...] = ()
    deadline: float = math.inf  # by `time.monotonic`
    gap: float = 0.0
    """A point will do if none beats it by more than this share of its `gain @ x + constant`."""
    constant: float = 0.0
    start: Floats | None = None
    """A point that the solver may start from."""

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    @property
    def ideal(self) -> Floats:
        """The best point within the bounds alone, with 0 where there is no gain."""
        return np.where(self.gain > 0, self.upper, np.where(self.gain < 0, self.lower, 0))

    def scaled(self, factor: float) -> Self:
        return replace(self, gain=self.gain * factor, constant=self.constant * factor)

    def is_met_by(self, answer: Answer) -> bool:
        """Whether the answer is within the gap."""
        if answer.x is None:
            return answer.proved
        value = float(self.gain @ answer.x)
        return bool(answer.bound - value <= self.gap * abs(value + self.constant))

    def within(self, columns: Ints | int, lower: Floats | float, upper: Floats | float) -> Self:
        low, high = self.lower.copy(), self.upper.copy()
        low[columns], high[columns] = np.maximum(low[columns], lower), np.minimum(high[columns], upper)
        return replace(self, lower=low, upper=high)

    def excluding(self, columns: Ints, values: Floats) -> Self:
        return replace(self, exclusions=(*self.exclusions, Exclusion(columns, values)))


@dataclass(frozen=True, eq=False)
class Answer:
    """The best point found, if any. Nothing that was asked for and is better than it exceeds `bound`."""

    x: Floats | None
    bound: float = -math.inf

    @property
    def proved(self) -> bool:
        """The point is optimal, or there is proved to be none."""
        return bool(self.bound == -math.inf)


INFEASIBLE = Answer(None)
UNKNOWN = Answer(None, math.inf)


def better(first: Answer, second: Answer, gain: Floats) -> Answer:
    """The better point and the lower bound, of two answers to the same query."""
    if first.x is None or second.x is None:
        x = first.x if second.x is None else second.x
    else:
        x = second.x if gain @ (second.x - first.x) >= 0 else first.x
    bound = min(first.bound, second.bound)
    return Answer(x, bound if x is None or bound > gain @ x else -math.inf)


def is_empty(lower: Floats, upper: Floats) -> Bools:
    return np.asarray((lower > upper) | (lower == math.inf) | (upper == -math.inf))
