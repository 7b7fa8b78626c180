"""A model as it was read from a file or from another library."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from highspy import Highs
    from scipy.sparse import csr_array

Index = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Source:
    """The arguments of `MILP`, and what they cannot say."""

    arguments: dict[str, Any]
    row_names: Sequence[str | None] = ()
    indices: dict[int, Index] = field(default_factory=dict)
    """By column, the pair or longer tuple that a variable is indexed by."""
    logic: str | None = None


@dataclass
class RowList:
    """Constraints, gathered one at a time."""

    names: list[str | None] = field(default_factory=list)
    lower: list[float] = field(default_factory=list)
    upper: list[float] = field(default_factory=list)
    columns: list[int] = field(default_factory=list)
    coefficients: list[float] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])

    def add(
        self,
        name: str | None,
        columns: Iterable[int],
        coefficients: Iterable[float],
        lower: float | None,
        upper: float | None,
    ) -> None:
        """A limit of None is no limit."""
        self.names.append(name)
        lower, upper = open_ends(lower, upper)
        self.lower.append(lower)
        self.upper.append(upper)
        self.columns.extend(columns)
        self.coefficients.extend(coefficients)
        self.starts.append(len(self.columns))

    def constraints(self, width: int) -> tuple[csr_array, list[float], list[float]]:
        from scipy import sparse

        entries = np.array(self.coefficients, float), np.array(self.columns, np.intp), self.starts
        return sparse.csr_array(entries, shape=(len(self.names), width)), self.lower, self.upper


def open_ends(low: float | None, high: float | None) -> tuple[float, float]:
    """Modelling libraries write None for no limit."""
    if low is None:
        low = -np.inf
    if high is None:
        high = np.inf
    return low, high


def distinct(names: Sequence[str]) -> list[str]:
    """Models allow missing and repeated names. Those get the variable's position: "x#3"."""
    if not len(names):
        raise ValueError("model has no variables")
    counts = Counter(names)
    return [name if name and counts[name] == 1 else f"{name}#{place}" for place, name in enumerate(names)]


def from_highs(highs: Highs) -> Source:
    """The model that a `highspy.Highs` holds."""
    import highspy
    from scipy import sparse

    if highs.getHessianNumNz():
        raise ValueError("model must be linear, but its objective is quadratic")
    lp = highs.getLp()
    stored, n = lp.a_matrix_, lp.num_col_
    layout = sparse.csc_array if stored.format_ == highspy.MatrixFormat.kColwise else sparse.csr_array
    matrix = layout((stored.value_, stored.index_, stored.start_), shape=(lp.num_row_, n))
    arguments = {
        "constraints": (matrix, np.array(lp.row_lower_), np.array(lp.row_upper_)),
        "integrality": np.array([int(kind) for kind in lp.integrality_] or [0] * n),
        "bounds": (np.array(lp.col_lower_), np.array(lp.col_upper_)),
        "objective": np.array(lp.col_cost_),
        "constant": lp.offset_,
        "maximize": lp.sense_ == highspy.ObjSense.kMaximize,
        "names": distinct(lp.col_names_ + [""] * (n - len(lp.col_names_))),
    }
    return Source(arguments, lp.row_names_)
