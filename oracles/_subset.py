"""Exactly k of the items."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice

import numpy as np

from ._arrangements import arrangements
from ._arrays import Floats, Ints
from ._checks import as_count, as_flag
from ._errors import Infeasible
from ._labels import as_labels
from ._oracle import Oracle
from ._solution import Solution, solution_of
from ._types import Description


class Subset(Oracle):
    """Choose exactly k of some items.

    Args:
        items: Their names, or a count.
        k: How many to choose.
        maximize: Whether a higher value is better.

    Raises:
        Infeasible: If there are fewer than k items.
        ValueError: If names repeat.
    """

    _nested = False

    def __init__(self, items: int | Iterable[Hashable], k: int, *, maximize: bool = True) -> None:
        self.labels = as_labels(items, "items")
        self.k = as_count(k, "k", least=0)
        self.maximize = as_flag(maximize, "maximize")
        if self.k > self.n:
            raise Infeasible(f"k is {self.k}, but there are only {self.n} items")

    @property
    def log_size(self) -> float:
        return math.lgamma(self.n + 1) - math.lgamma(self.k + 1) - math.lgamma(self.n - self.k + 1)

    @cached_property
    def max_items(self) -> int:
        return self.k

    @property
    def _ranked_size(self) -> int:
        return self.n + self.k

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        free = self._free(weights, include, exclude)
        return self._choose(weights, include, free[: self.k - len(include)])

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        free = self._free(weights, include, exclude)
        gains = weights[free] if self.maximize else -weights[free]
        chosen = (np.arange(len(free)) < self.k - len(include)).astype(np.float64)
        return [self._choose(weights, include, free[x > 0]) for x in islice(arrangements(gains, chosen), k)]

    def _free(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        """The items that are neither included nor excluded, best first."""
        if len(include) > self.k:
            raise Infeasible(f"{len(include)} items are required, but k is {self.k}")
        if self.n - len(exclude) < self.k:
            raise Infeasible(f"only {self.n - len(exclude)} items are left, but k is {self.k}")
        order = (-weights if self.maximize else weights).argsort(kind="stable")
        if not len(include) and not len(exclude):
            return order
        free = np.ones(self.n, dtype=bool)
        free[include] = free[exclude] = False
        return order[free[order]]

    def _choose(self, weights: Floats, include: Ints, others: Ints) -> Solution:
        indices = np.concatenate([include, others])
        indices.sort()
        return solution_of(self.labels, indices, float(weights[indices].sum()))

    def describe(self) -> Description:
        return {"items": self.labels, "k": self.k, "maximize": self.maximize}

    def __repr__(self) -> str:
        return f"Subset({self.k} of {self.n} items)"
