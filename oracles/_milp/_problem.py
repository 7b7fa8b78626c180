"""A feasible set, and the questions and answers that pass between the oracle and a solver."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arrays import Bools, Floats, Ints

TOLERANCE = 1e-9
"""How far a row may be missed, as a share of the size of its terms."""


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

    def describe(self) -> dict[str, Any]:
        """Plain data for `rebuild`."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"matrix": (self.matrix.data, self.matrix.indices, self.matrix.indptr)}

    @classmethod
    def rebuild(cls, plain: dict[str, Any]) -> Self:
        from scipy import sparse

        shape = len(plain["row_lower"]), len(plain["lower"])
        return cls(**plain | {"matrix": sparse.csr_array(tuple(plain["matrix"]), shape=shape)})

    def with_zero_sum(self, columns: Ints) -> Self:
        """One more row, which holds these variables' sum at 0."""
        from scipy import sparse

        row = sparse.csr_array([np.bincount(columns, minlength=len(self.lower))])
        lower, upper = np.append(self.row_lower, 0), np.append(self.row_upper, 0)
        return replace(
            self, matrix=sparse.vstack([self.matrix, row], format="csr"), row_lower=lower, row_upper=upper
        )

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
        coefficients = abs(self.matrix)
        terms = coefficients @ (size + 1e-5)  # a limit of 0 may have rounding error too
        continuous = coefficients @ ((size + 1) * ~self.integer)
        return np.asarray(
            np.minimum(TOLERANCE * terms, 1e-6) + 1e-15 * terms + continuous_tolerance * continuous
        )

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

    @property
    def ideal(self) -> Floats:
        """The best point within the bounds alone, with 0 where there is no gain."""
        return np.where(self.gain > 0, self.upper, np.where(self.gain < 0, self.lower, 0))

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
        return self.bound == -math.inf


INFEASIBLE = Answer(None)
UNKNOWN = Answer(None, math.inf)
