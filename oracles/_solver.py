"""The calls that solve, and the defaults that follow from `_best` alone."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

import numpy as np

from ._arrays import NO_INDICES, Floats, Ints, union
from ._checks import as_count, listing
from ._errors import Infeasible, NotFinite
from ._items import ItemSet
from ._labelled import filled
from ._lawler import lawler
from ._solution import Solution, altered, dot
from ._types import Weights

_MOST_RANKED = 100_000_000  # the numbers that one `top` may hold, at tens of bytes each
_Answer = TypeVar("_Answer")


class Solver(ItemSet, ABC):
    """The part of `Oracle` that solves. Each call checks its arguments, and passes them to an underscored twin."""

    linear: bool = True
    _absence_reshapes: bool = False  # without some items it has other solutions, not just fewer
    _nested: bool = True  # one solution may contain another

    @property
    def log_size(self) -> float:
        """ln of the number of solutions: exact where a formula exists, else an upper bound."""
        return self.n * math.log(2) if self.binary else math.inf

    def best(
        self,
        weights: Weights,
        *,
        other_than: Solution | None = None,
        include: Iterable[int] = (),
        exclude: Iterable[int] = (),
    ) -> Solution:
        """Find the best solution under some weights.

        Args:
            weights: A number for each item: flat, by label, or for an assignment as a table.
                An infinitely bad weight, or a masked one, rules its item out.
            other_than: A solution that the answer must differ from.
            include: The indices of items that it must use.
            exclude: The indices of items that it must leave out.

        Returns:
            The solution. Its `optimal` says whether it is proved best.

        Raises:
            Infeasible: If no solution is left.
            ValueError: If an argument does not fit the oracle.
            SolverError: If the solver fails, runs out of time, or finds no finite optimum.
        """
        used, avoided = self._indices(include, "include"), self._indices(exclude, "exclude")
        if len(used) and len(avoided) and len(both := np.intersect1d(used, avoided)):
            raise Infeasible(f"both included and excluded: {listing(self.labels.take(both), len(both))}")
        if other_than is None:
            return self._solving(_best_of, weights, used, avoided)
        if not isinstance(other_than, Solution):
            raise TypeError(f"other_than must be a Solution, not {type(other_than).__name__}")
        if len(other_than.labels) != self.n:
            raise ValueError(f"other_than has {len(other_than.labels)} outcomes, but the oracle has {self.n}")

        def other(solver: Solver, flat: Floats, include: Ints, exclude: Ints) -> Solution:
            return solver._other_than(flat, other_than, include, exclude)

        return self._solving(other, weights, used, avoided)

    def best_many(self, weights: Iterable[Weights]) -> list[Solution]:
        """Find the best solution for each of a stack of weights.

        Args:
            weights: A list or an array of weights, each in any layout that `best` takes.

        Returns:
            A solution for each, in order.

        Raises:
            ValueError: As `best` does.
        """
        stack = self._stack(weights)
        if len(stack) and self._seems_finite(stack):
            try:
                return self._best_many(stack)
            except NotFinite:
                pass
        return [self._solving(_best_of, flat, name=f"weights[{place}]") for place, flat in enumerate(stack)]

    def top(self, weights: Weights, k: int) -> list[Solution]:
        """Find the k best solutions.

        Args:
            weights: As for `best`.
            k: How many are wanted.

        Returns:
            Up to k distinct solutions, best first.

        Raises:
            ValueError: As `best` does, or if memory could not hold k solutions.
        """
        k = as_count(k, "k")
        if k > 2 and k * (3 * self.n + 100) > _MOST_RANKED:  # else spare the work of finding the sizes
            most = max(_MOST_RANKED // (self._ranked_size + 100), 2)
            if k > most and self.log_size > math.log(most):
                raise ValueError(f"k is limited to {most:,} for a problem of this size, by memory, not {k:,}")

        def ranked(solver: Solver, flat: Floats, include: Ints, exclude: Ints) -> list[Solution]:
            return solver._top(flat, k, include, exclude)

        return self._solving(ranked, weights)

    def second_best(self, weights: Weights) -> Solution | None:
        """Find the runner-up.

        Args:
            weights: As for `best`.

        Returns:
            On a tie, another solution of equal value. None if there is only one solution.

        Raises:
            ValueError: As `best` does.
        """
        ranked = self.top(weights, 2)
        return ranked[1] if len(ranked) == 2 else None

    def worst(self, weights: Weights) -> Solution:
        """Find the best solution in the opposite direction.

        Args:
            weights: As for `best`, but all finite.

        Returns:
            The worst solution.

        Raises:
            ValueError: If the weights do not fit, or the reward is not linear.
        """
        found = self.best(-self.as_weights(weights))
        return _negated(without_offset(found, "`worst`, `extreme` and `without`"))

    def extreme(self, direction: Weights) -> Solution:
        """Find the solution with the largest `x @ direction`, whatever `maximize` and any known objective say.

        Args:
            direction: A finite number for each item, given as weights are.

        Returns:
            That solution, with `x @ direction` as its value.

        Raises:
            ValueError: If the direction does not fit, or the reward is not linear.
        """
        found = self.best(direction) if self.maximize else self.worst(direction)
        return without_offset(found, "`extreme` and `without`")

    def value(self, solution: Solution, means: Weights) -> float:
        """Work out the expected reward of a solution.

        Args:
            solution: A solution of this oracle.
            means: The mean of each item's outcome, given as weights are.

        Returns:
            `x @ means + offset`, or the oracle's own non-linear reward.

        Raises:
            ValueError: If `means` does not fit the oracle.
        """
        return dot(solution, self.as_flat(means, "means")) + solution.offset

    def solution(self, x: Weights) -> Solution:
        """Check that a vector is a solution.

        Args:
            x: The amount of each item, given as weights are.

        Returns:
            The solution with this `x`, valued at zero weights.

        Raises:
            ValueError: If there is none.
        """
        vector = self.as_weights(x, "x")
        if self.binary and not ((vector == 0) | (vector == 1)).all():
            raise ValueError("x is not a solution: its entries must be 0 or 1")
        try:
            return self._solution(vector)
        except Infeasible as error:
            raise ValueError(f"x is not a solution: {error}") from None

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Lower and upper bounds on each entry of `x`: infinite where a heuristic can prove none."""
        if self.binary:
            return np.zeros(self.n), np.ones(self.n)
        reach = [[self._reach(sign * np.eye(1, self.n, i)[0]) for i in range(self.n)] for sign in (-1, 1)]
        return -np.array(reach[0]), np.array(reach[1])

    @cached_property
    def max_items(self) -> int:
        """An upper bound on the number of non-zeros in a solution."""
        if self.binary and self.linear:
            return math.floor(min(self._reach(np.ones(self.n)) + 1e-6, self.n))
        return self.n

    @cached_property
    def max_norm(self) -> float:
        """An upper bound on the Euclidean norm of `x`: the Lipschitz constant of a linear reward."""
        if self.binary:
            return math.sqrt(self.max_items)
        return float(np.linalg.norm(np.abs(self.ranges).max(axis=0)))

    @property
    def _ranked_size(self) -> int:
        """About how many numbers `_top` holds for each solution."""
        if self.grid is not None:
            return self.max_items + sum(self.grid.shape)
        return self.n if self._nested else self.max_items

    @abstractmethod
    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        """Arguments are checked, and `include` and `exclude` are disjoint, in any order."""

    @abstractmethod
    def _leaving_out(self, outcomes: Ints) -> Solver:
        """The problem without these outcomes, where `exclude` would not do."""

    def _best_many(self, stack: Floats) -> list[Solution]:
        """`stack` has at least one row of flat weights. It may be the caller's own array."""
        return [self._best(weights, NO_INDICES, NO_INDICES) for weights in stack]

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        return lawler(self._best, weights, k, include, exclude, maximize=self.maximize, nested=self._nested)

    def _other_than(self, weights: Floats, other: Solution, include: Ints, exclude: Ints) -> Solution:
        for solution in self._top(weights, 2, include, exclude):
            if solution != other:
                return solution
        raise Infeasible("other_than is the only solution")

    def _solution(self, x: Floats) -> Solution:
        """Raises `Infeasible` if `x` is no solution. This default serves sets of items."""
        return self._best(np.zeros(self.n), np.flatnonzero(x), np.flatnonzero(x == 0))

    def _reach(self, direction: Floats) -> float:
        bound = self.extreme(direction).bound
        return math.inf if bound is None else bound

    def _seems_finite(self, weights: Floats) -> bool:
        """An oracle whose solver reads every weight anyway may say True, and raise `NotFinite` from there."""
        return bool(np.count_nonzero(np.isfinite(weights)) == weights.size)  # quicker than `all`

    def _solving(
        self,
        method: Callable[[Solver, Floats, Ints, Ints], _Answer],
        weights: Weights,
        include: Ints = NO_INDICES,
        exclude: Ints = NO_INDICES,
        name: str = "weights",
    ) -> _Answer:
        """Call a method with finite weights, on the solutions that the others do not rule out."""
        flat = self.as_flat(filled(weights, self._ruled_out, name), name)
        if self._seems_finite(flat):
            try:
                return method(self, flat, include, exclude)
            except NotFinite:
                pass
        out = np.flatnonzero(flat == self._ruled_out)
        flat = flat.copy()
        flat[out] = 0
        self._need_finite(flat, name, f" (only {self._ruled_out} rules an item out)")
        ruled_out = listing(self.labels.take(out[:3]), len(out), most=3)
        try:
            if not self.binary or not self.linear or self._absence_reshapes:
                return method(self._leaving_out(out), flat, include, exclude)
            if len(both := include[np.isin(include, out)]):
                raise Infeasible(f"include has {listing(self.labels.take(both), len(both))}")
            return method(self, flat, include, union(exclude, out) if len(exclude) else out)
        except ValueError as error:
            error.args = (f"{error}; an infinite or masked weight rules out {ruled_out}",)
            raise


def _best_of(solver: Solver, weights: Floats, include: Ints, exclude: Ints) -> Solution:
    return solver._best(weights, include, exclude)


def without_offset(solution: Solution, remedy: str) -> Solution:
    """Guards whatever is derived from `best` by changing the weights."""
    if solution.offset:
        raise ValueError(f"the objective has a known part that weights cannot override: declare {remedy}")
    return solution


def _negated(solution: Solution) -> Solution:
    bound = solution.bound
    return altered(solution, value=-solution.value, bound=None if bound is None else -bound)
