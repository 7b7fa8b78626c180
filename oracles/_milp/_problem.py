"""A feasible set, and the questions and answers that pass between the oracle and a solver."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arrays import Bools, Floats, Ints

TOLERANCE = 1e-9
"""How far a row may be missed, as a share of its terms' size. Rows of whole numbers get none."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Points with `row_lower <= matrix @ x <= row_upper` and `lower <= x <= upper`."""

    matrix: Any  # a CSR array with sorted indices and no stored zeros
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    integer: Bools
    logic: str | None = None
    """A CP-SAT model of the same variables, in text format, that the points must also satisfy."""

    @cached_property
    def entry_rows(self) -> Ints:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.matrix.shape[0]), np.diff(self.matrix.indptr))

    def rows_with(self, entries: Bools) -> Bools:
        """The rows that hold any of these stored entries."""
        return np.bincount(self.entry_rows[entries], minlength=self.matrix.shape[0]) > 0

    def broken_rows(self, x: Floats) -> Ints:
        activity = self.matrix @ x
        excess = np.maximum(self.row_lower - activity, activity - self.row_upper)
        if not (excess > 0).any():
            return np.empty(0, dtype=np.intp)
        mixed = self.rows_with(~self.integer[self.matrix.indices])
        whole = ~mixed & ~self.rows_with(self.matrix.data != np.rint(self.matrix.data))
        slack = TOLERANCE * (abs(self.matrix) @ (np.abs(x) + ~self.integer))
        return np.flatnonzero(excess > np.where(whole, np.minimum(slack, 1e-6), slack))


@dataclass(frozen=True, eq=False)
class Exclusion:
    """At least one of these integer variables must differ from its value."""

    columns: Ints
    values: Floats

    def forbids(self, x: Floats) -> bool:
        return bool((x[self.columns] == self.values).all())


@dataclass(frozen=True, eq=False)
class Query:
    """Maximise `gain @ x` over the problem's points that lie within these bounds and are not excluded."""

    gain: Floats
    lower: Floats
    upper: Floats
    exclusions: tuple[Exclusion, ...] = ()
    deadline: float = math.inf  # by `time.monotonic`

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    def within(self, columns: Ints | int, lower: Floats | float, upper: Floats | float) -> Self:
        low, high = self.lower.copy(), self.upper.copy()
        low[columns], high[columns] = np.maximum(low[columns], lower), np.minimum(high[columns], upper)
        return replace(self, lower=low, upper=high)

    def excluding(self, columns: Ints, values: Floats) -> Self:
        """Variables that cannot take their value meet the exclusion already, so it is left out."""
        if ((values < self.lower[columns]) | (values > self.upper[columns])).any():
            return self
        return replace(self, exclusions=(*self.exclusions, Exclusion(columns, values)))


@dataclass(frozen=True, eq=False)
class Answer:
    """The best point found, if any. Nothing that was asked for and is better than it exceeds `bound`."""

    x: Floats | None
    bound: float = -math.inf

    @property
    def proved(self) -> bool:
        """The point is optimal, or there is proved to be none."""
        return self.bound == -math.inf


INFEASIBLE = Answer(None)
UNKNOWN = Answer(None, math.inf)
