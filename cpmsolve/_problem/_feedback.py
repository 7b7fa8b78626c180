"""Feedback models: which linear view of the outcomes a solution shows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..oracles import Oracle, Solution
from ..oracles._toolkit import (
    NO_INDICES,
    Floats,
    Ints,
    Labels,
    as_count,
    as_floats,
    as_pandas,
    in_order_of,
    is_frame,
    is_sparse,
    rows_in_order,
    table_in_order,
)
from ._naming import Naming
from ._rows import Rows


@dataclass(frozen=True)
class View:
    """A feedback model, fitted to an oracle."""

    rows: Callable[[Solution], Rows]
    """What a solution shows. Where the learner picks the audit, that of its first items."""
    audit_size: int | None = None
    """The learner picks this many of the chosen items."""
    itemised: bool = False
    """Each item is seen apart from the others."""
    covers_solution: bool = False
    """Its rows are meant to take in all the chosen items."""
    informative: Floats | None = None
    """Solutions that the user knows to show something, one a row."""
    searchable: bool = True
    """If the oracle's extremes show nothing new, nothing does."""
    names: list[Hashable] | None = None
    """Of its rows, where these are groups."""
    groups: Feedback | None = None
    """The same `GroupSums` as plain data, with the mapping that a function gave."""
    ungrouped: Ints = field(default_factory=lambda: NO_INDICES)
    """The items that a mapping of groups does not mention."""

    def audit(self, items: Ints) -> Rows:
        return Rows.each(items) if self.itemised else Rows.total(items)


class Feedback(ABC):
    """The base of the feedback models. `Linear` covers any that the others do not."""

    @abstractmethod
    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        """Check that the model fits the oracle."""


def bound_to(feedback: Feedback, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
    if not isinstance(feedback, Feedback):
        raise TypeError(f"feedback must be a model such as AuditedSum(3) or SemiBandit(), not {feedback!r}")
    return feedback._bind(oracle, volume, naming)


@dataclass(frozen=True)
class _Audit(Feedback):
    s: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "s", as_count(self.s, "s"))

    def _require_room(self, oracle: Oracle) -> None:
        if self.s > oracle.max_items:
            raise ValueError(
                f"an audit of s = {self.s} is too large: a solution has at most {oracle.max_items} items"
            )


@dataclass(frozen=True)
class AuditedSum(_Audit):
    """One number: the sum over `s` chosen items, which the learner picks. Nothing if fewer are chosen.

    Args:
        s: How many items an audit covers.

    Raises:
        ValueError: If `s` is less than 1.
    """

    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        self._require_room(oracle)
        return View(self._first_items, self.s)

    def _first_items(self, solution: Solution) -> Rows:
        return Rows.total(solution.indices[: self.s]) if len(solution.indices) >= self.s else Rows.none()


@dataclass(frozen=True)
class AuditedItems(_Audit):
    """The outcome of each of `s` chosen items, which the learner picks. All of them if fewer are chosen.

    Args:
        s: How many items an audit covers.

    Raises:
        ValueError: If `s` is less than 1.
    """

    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        self._require_room(oracle)
        return View(self._first_items, self.s, itemised=True)

    def _first_items(self, solution: Solution) -> Rows:
        return Rows.each(solution.indices[: self.s])


@dataclass(frozen=True)
class SemiBandit(Feedback):
    """Each chosen item's outcome, in `solution.indices` order."""

    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        return View(_each_item, itemised=True, covers_solution=True)


def _each_item(solution: Solution) -> Rows:
    return Rows.each(solution.indices)


@dataclass(frozen=True)
class TotalReward(Feedback):
    """One number: `x @ (volume * v)`. Known parts, of the game or of a MILP's objective, are not in it."""

    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        return View(partial(_total, volume), covers_solution=True)


def _total(volume: Floats, solution: Solution) -> Rows:
    amounts = solution.amounts * volume[solution.indices]
    return Rows.total(solution.indices[amounts != 0], amounts[amounts != 0])


@dataclass(frozen=True)
class TopItems(Feedback):
    """The outcomes of the `k` top-ranked items, in rank order.

    Args:
        k: How many items are seen.

    Raises:
        ValueError: If `k` is less than 1.
    """

    k: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", as_count(self.k, "k"))

    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        if oracle.binary and not oracle.ordered:
            raise ValueError(
                "TopItems needs solutions in rank order, as Ranking gives, but these are unordered sets: "
                "use AuditedSum or SemiBandit"
            )
        if self.k > oracle.max_items:
            raise ValueError(f"k = {self.k} is too large: a solution has at most {oracle.max_items} items")
        return View(self._top_items)

    def _top_items(self, solution: Solution) -> Rows:
        order = solution.order
        if order is None:
            order = solution.indices[np.argsort(-solution.amounts, kind="stable")]
        return Rows.each(order[: self.k])


class Linear(Feedback):
    """Any linear view of the outcomes `v`: `matrix_of(solution) @ v`.

    Args:
        matrix_of: A function from a solution to a dense or sparse matrix, with a column for each item. It may
            have no rows.
        observers: The `x` vectors of solutions known to be informative. Give them where such solutions are
            rare, or are never the best under any weights.

    Raises:
        TypeError: If `matrix_of` is not a function.
    """

    def __init__(self, matrix_of: Callable[[Solution], Any], observers: ArrayLike | None = None) -> None:
        if not callable(matrix_of):
            raise TypeError(f"matrix_of must be a function of a solution, not a {type(matrix_of).__name__}")
        self.matrix_of, self._named_observers = matrix_of, observers if is_frame(observers) else None
        self.observers = None if observers is None else as_floats(observers, "observers")

    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        if self.observers is not None and self.observers.shape[1:] != (oracle.n,):
            raise ValueError(
                f"observers must be x vectors of length {oracle.n}, not shape {self.observers.shape}"
            )
        observers = self.observers
        if self._named_observers is not None:
            observers = table_in_order(None, oracle.labels, self._named_observers, "observers")
        return View(partial(self._rows, oracle.labels), informative=observers, searchable=False)

    def _rows(self, labels: Labels, solution: Solution) -> Rows:
        given, n = self.matrix_of(solution), len(labels)
        if is_sparse(given):
            entries = given.reshape(-1, given.shape[-1]).tocoo(copy=True)
            entries.sum_duplicates()
            entries.eliminate_zeros()
            shape, row, col, data = entries.shape, entries.row, entries.col, entries.data.astype(float)
        else:
            argument = "the result of matrix_of"
            if is_frame(given := as_pandas(given)):
                given = table_in_order(None, labels, given, argument)
            given = rows_in_order(labels, given, argument)
            matrix = as_floats(in_order_of(labels, given, argument), argument)
            matrix = matrix.reshape(0, n) if matrix.shape == (0,) else np.atleast_2d(matrix)
            row, col = np.nonzero(matrix)[:2]
            shape, data = matrix.shape, matrix[row, col]
        if shape[1:] != (n,):
            raise ValueError(f"matrix_of must return a matrix with {n} columns, not shape {shape}")
        if not np.isfinite(data).all():
            raise ValueError(f"matrix_of returned NaN or an infinite number for {solution!r}")
        return Rows.from_entries(shape[0], row, col.astype(np.intp), data)

    def __repr__(self) -> str:
        return f"Linear({getattr(self.matrix_of, '__name__', self.matrix_of)})"
