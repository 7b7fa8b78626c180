"""An oracle from a user's function."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from .._arrays import Floats, Ints
from .._checks import as_count, as_flag, as_number
from .._errors import Infeasible, SolverError, TimeLimit
from .._labels import as_labels
from .._lawler import best_first
from .._oracle import Oracle
from .._solution import Solution, altered, dot
from .._solver import without_offset
from .._types import Weights

_ROUNDING = 1e-6  # how far from 0 or 1 a user's solver may leave an entry
_GAP = 1e-3  # a solver's default optimality gap is well below this; a heuristic's is not
_HUGE = 2.0**500  # above this, weights are scaled down so that sums of penalties stay finite


class BadAnswer(SolverError, ValueError):
    """A user's code broke its promise: the fault of a solver, and of the argument that gave it."""


class Custom(Oracle):
    """An oracle from your own solver.

    Args:
        function: From weights of any sign to the best solution, as a vector of length `n`. If `binary`, that is
            enough for `second_best`, `top`, `include` and `exclude`.
        n: The number of items.
        maximize: Whether a higher value is better.
        binary: Whether every entry of a solution is 0 or 1.
        labels: The items' names.
        log_size: An upper bound on the natural logarithm of the number of solutions.
        second_best: From weights to the runner-up's vector, or to None if there is only one solution.
        reward: A non-linear expected reward `reward(x, means)`, which `function` optimises.
        lipschitz: The most that `reward` changes per unit of Euclidean distance between means.
        exact: False declares a heuristic: no answer is then called optimal, and nothing derived from one proved.

    Raises:
        TypeError: If a function is not callable.
        ValueError: If `labels` does not have `n` distinct names.
    """

    repeatable = False
    _source = "function"

    def __init__(
        self,
        function: Callable[[Floats], Weights | Solution],
        n: int,
        *,
        maximize: bool = True,
        binary: bool = True,
        labels: Iterable[Hashable] | None = None,
        log_size: float | None = None,
        second_best: Callable[[Floats], Weights | Solution | None] | None = None,
        reward: Callable[[Floats, Floats], float] | None = None,
        lipschitz: float | None = None,
        exact: bool = True,
    ) -> None:
        for name, given in [("function", function), ("second_best", second_best), ("reward", reward)]:
            if not callable(given) and (given is not None or name == "function"):
                raise TypeError(f"{name} must be callable, not {given!r}")
        n = as_count(n, "n", least=0)
        self.labels = as_labels(n if labels is None else labels, "labels")
        if self.n != n:
            raise ValueError(f"labels has {self.n} names, but n is {n}")
        self._function, self._runner_up, self.reward = function, second_best, reward
        self.maximize, self.binary = as_flag(maximize, "maximize"), as_flag(binary, "binary")
        self.linear, self.exact = reward is None, as_flag(exact, "exact")
        self.ranks = second_best is not None or (self.binary and self.linear)
        if log_size not in (None, math.inf):
            log_size = as_number(log_size, "log_size", zero=True)
        self._log_size = log_size
        self.lipschitz = None if lipschitz is None else as_number(lipschitz, "lipschitz")

    @property
    def log_size(self) -> float:
        return super().log_size if self._log_size is None else self._log_size

    @property
    def ranks_beyond_two(self) -> bool:
        return self.binary and self.linear

    def value(self, solution: Solution, means: Weights) -> float:
        if self.reward is None:
            return super().value(solution, means)
        value = self.reward(solution.x.copy(), self.as_flat(means, "means").copy())
        if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf" or not np.isfinite(value):
            raise BadAnswer(f"reward must return one finite number, not {value!r}")
        return float(value)

    def worst(self, weights: Weights) -> Solution:
        self._need_linear("worst")
        return super().worst(weights)

    def extreme(self, direction: Weights) -> Solution:
        self._need_linear("extreme")
        return super().extreme(direction)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        if len(include) or len(exclude):
            return self._forced(weights, include, exclude)
        return self._checked(self._function(weights.copy()), weights, self._source)

    def _forced(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        """Give the forced items a weight that all the others together cannot make up for."""
        self._need_linear("include or exclude")
        tilted = weights.copy()
        tilted[include] = tilted[exclude] = 0
        scale = _HUGE if np.abs(tilted).max(initial=0) > _HUGE else 1.0
        tilted /= scale
        prize = (2 * np.abs(tilted).sum() or 1.0) * (1 if self.maximize else -1)
        tilted[include], tilted[exclude] = prize, -prize
        found = self._checked(self._function(tilted.copy()), tilted, self._source)
        without_offset(found, "`include` and `exclude` parameters of `best`")
        if not obeys(found, include, exclude):
            if not found.optimal:
                raise TimeLimit(
                    f"{self._source} found no solution with the included items and none of the excluded, "
                    "but one may exist"
                )
            raise Infeasible("no solution has the included items and none of the excluded")
        value = dot(found, weights)
        bound = None if found.bound is None else value + (found.bound - found.value) * scale
        return altered(found, value=value, bound=bound)

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        if k == 1:
            return [self._best(weights, include, exclude)]
        if k == 2 and self._runner_up is not None and not len(include) and not len(exclude):
            first, answer = self._best(weights, include, exclude), self._runner_up(weights.copy())
            if answer is None:
                return [first]
            if (second := self._checked(answer, weights, "second_best")) == first:
                raise BadAnswer(f"second_best returned the best solution, {first}: on a tie, return another")
            return self._in_order([first, second], weights)
        if self.binary and self.linear:
            try:
                return self._in_order(super()._top(weights, k, include, exclude), weights)
            except Infeasible:
                self._best(weights, include, exclude)  # raises if there really is no solution
                raise self._inexact("it misses a solution that it returned before") from None
        reason = "the solutions are not binary" if self.linear else "the reward is not linear"
        if self._runner_up is None:
            raise ValueError(f"the second best cannot be derived, as {reason}: give second_best")
        raise ValueError(f"only the best and the second best are known, as {reason}")

    def _in_order(self, ranked: list[Solution], weights: Floats) -> list[Solution]:
        first, sign = ranked[0], 1 if self.maximize else -1
        for later in ranked[1:] if first.optimal else []:
            size = np.abs(weights).max(initial=0) + abs(first.value)
            if sign * (later.value - first.value) > _GAP * size:
                raise self._inexact(f"it returned {first}, but {later} is better")
        return best_first(ranked, sign)

    def _inexact(self, evidence: str) -> BadAnswer:
        return BadAnswer(
            f"{self._source} is not exact: {evidence}. With maximize={self.maximize}, it must "
            f"{'maximise' if self.maximize else 'minimise'} under weights of any sign. "
            "If it is a heuristic, declare exact=False"
        )

    def _solution(self, x: Floats) -> Solution:
        if self.binary and self.linear and self.exact:
            return super()._solution(x)
        return self._named(Solution(x, 0.0))  # no call could refute it

    def _checked(self, answer: Weights | Solution | None, weights: Floats, source: str) -> Solution:
        """A user's vector or `Solution`, with our labels and a value that we computed."""
        given = answer if isinstance(answer, Solution) else None
        if answer is None:
            raise BadAnswer(f"{source} returned None: return a vector, or raise Infeasible")
        try:
            x = self.as_weights(answer if given is None else given.x, f"the answer of {source}")
        except (TypeError, ValueError) as error:
            raise BadAnswer(str(error)) from None
        if self.binary:
            x, exact = (x > 0.5).astype(np.float64), x
            if len(bad := np.flatnonzero(np.abs(x - exact) > _ROUNDING)):
                raise BadAnswer(
                    f"{source} returned {exact[bad[0]]} for {self.labels[bad[0]]!r}, but binary=True "
                    "allows only 0 and 1: return one entry per outcome, or declare binary=False"
                )
        solution = Solution(x, 0.0)
        if given is not None:
            solution = altered(
                given, indices=solution.indices, amounts=None if solution.is_set else solution.amounts
            )
        solution = self._named(solution)
        value = self.value(solution, weights)
        if given is not None and self.linear:
            size = np.abs(weights) @ np.maximum(np.abs(x), 1) + abs(value)
            if not abs(given.value - value) <= _ROUNDING * size:
                raise BadAnswer(
                    f"{source} returned value {given.value}, but x @ weights is {value}: "
                    "a reward that is not linear must be declared as `reward`"
                )
        return altered(solution, value=value)

    def _named(self, solution: Solution) -> Solution:
        """With our labels, and no claim that a heuristic cannot make."""
        if solution.optimal and not self.exact:
            solution = altered(solution, optimal=False, bound=None)
        order = solution.order
        if self.ordered and order is None:
            order = solution.indices[np.argsort(-solution.amounts, kind="stable")]
        return altered(solution, labels=self.labels, order=order)

    def __repr__(self) -> str:
        return f"Custom({getattr(self._function, '__qualname__', self._function)}, {self.n})"


def obeys(solution: Solution, include: Ints, exclude: Ints) -> bool:
    x = solution.x
    return bool(x[include].all() and not x[exclude].any())
