"""One solution of a combinatorial problem."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats, Ints, frozen
from ._checks import as_floats, listing
from ._labels import Labels
from ._types import Label
from ._variables import Values


class Solution:
    """A vector `x` and its `value`. Immutable, hashable, and equal to another when `x` is equal.

    Args:
        x: The amount of each item.
        value: Its reward under the weights that it was found for.
        optimal: Whether the solver proved that nothing it was asked to search is better. By default it did,
            unless `bound` says that something better may exist.
        bound: A value that nothing there beats, or None if none is known. An optimal solution's is its `value`.

    Attributes:
        indices: The positions of the non-zero entries of `x`, ascending.
        value: The reward under the weights that it was found for.
        offset: The part of `value` that does not depend on the weights.
        optimal: Whether it is proved best.
        labels: The names of all the oracle's items.
        order: `indices` in rank or travel order, or None where the items have no order.

    Raises:
        ValueError: If `x` is not a flat array of finite numbers, or `value` is NaN.
    """

    indices: Ints
    value: float
    offset: float = 0.0
    optimal: bool = True
    labels: Labels
    _bound: float | None = None
    _amounts: Floats | None = None  # x at `indices`; None for all ones
    order: Ints | None = None
    _variables: Mapping[str, float] | None = None

    def __init__(
        self, x: ArrayLike, value: float, *, optimal: bool | None = None, bound: float | None = None
    ) -> None:
        value, bound = _as_value(value, "value"), None if bound is None else _as_value(bound, "bound")
        if optimal is None:
            optimal = bound is None or math.isclose(bound, value)
        x = as_floats(x, "x")
        if x.ndim != 1 or not np.isfinite(x).all():
            raise ValueError(
                f"x must be a flat array of finite numbers, not {np.array2string(x, threshold=8)}"
            )
        indices = np.flatnonzero(x)
        vars(self).update(
            indices=frozen(indices),
            value=value,
            optimal=bool(optimal),
            labels=Labels(range(len(x))),
            _bound=bound,
            _amounts=None if (x[indices] == 1).all() else frozen(x[indices]),
        )

    @property
    def x(self) -> Floats:
        """The amount of each item, in the order of `labels`."""
        x = np.zeros(len(self.labels))
        x[self.indices] = 1.0 if self._amounts is None else self._amounts
        return frozen(x)

    @property
    def amounts(self) -> Floats:
        """The non-zero entries of `x`, in `indices` order."""
        return np.ones(len(self.indices)) if self._amounts is None else frozen(self._amounts)

    @property
    def is_set(self) -> bool:
        """Whether every amount is 1."""
        return self._amounts is None

    @property
    def items(self) -> list[Label]:
        """The chosen labels: in rank order for a ranking, travel order for a path, index order elsewhere."""
        return self.labels.take(in_order(self))

    @property
    def bound(self) -> float | None:
        """A value that no solution beats, or None if none is known. It is `value` if this one is optimal."""
        return self.value if self.optimal else self._bound

    @cached_property
    def variables(self) -> Mapping[Label, float]:
        """Every variable of a MILP by name, known ones included. Empty for other oracles.

        It also takes the model's own variable as a key, or an index that only one variable has.
        """
        if not self._variables:
            return Values({}, Labels([]), np.empty(0))
        return Values(self._variables, self.labels, self.x)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Solution):
            return NotImplemented
        return (
            len(self.labels) == len(other.labels)
            and np.array_equal(self.indices, other.indices)
            and (self._amounts is other._amounts or np.array_equal(self.amounts, other.amounts))
        )

    def __hash__(self) -> int:
        return hash((self.indices.astype(np.intp, copy=False).tobytes(), self.amounts.tobytes()))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Solution is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Solution is immutable")

    def __repr__(self) -> str:
        unproved = "" if self.optimal else f", optimal=False, bound={self.bound}"
        return f"Solution([{listing(self.items, len(self.indices))}], value={self.value:.6g}{unproved})"


def _as_value(number: float, name: str) -> float:
    try:
        value = float(number)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be one number, not {number!r}") from None
    if math.isnan(value):
        raise ValueError(f"{name} must be a number, not NaN")
    return value


_ATTRIBUTES = {name: name for name in ("indices", "value", "offset", "optimal", "labels", "order")} | {
    name: f"_{name}" for name in ("bound", "amounts", "variables")
}


def solution_of(labels: Labels, indices: Ints, value: float, **fields: object) -> Solution:
    """Build one from sorted indices, unchecked and without forming `x`. `fields` are as for `altered`."""
    solution = Solution.__new__(Solution)
    attributes = vars(solution)
    attributes["labels"], attributes["indices"], attributes["value"] = labels, frozen(indices), value
    for name, field in fields.items():
        attributes[_ATTRIBUTES[name]] = field
    return solution


def altered(solution: Solution, **fields: object) -> Solution:
    """A copy with other fields. `amounts` is None for all ones, and `order` is `indices` in rank order."""
    copy = Solution.__new__(Solution)
    vars(copy).update(vars(solution), **{_ATTRIBUTES[name]: field for name, field in fields.items()})
    vars(copy).pop("variables", None)  # cached, and its fields may have changed
    return copy


def dot(solution: Solution, weights: Floats) -> float:
    """`x @ weights`, without forming `x`."""
    chosen = weights[solution.indices]
    return float(chosen.sum() if solution._amounts is None else chosen @ solution._amounts)


def in_order(solution: Solution) -> Ints:
    """The indices of its `items`."""
    return solution.indices if solution.order is None else solution.order
