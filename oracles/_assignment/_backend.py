"""What `Assignment` asks of a solver."""

import math
from abc import ABC, abstractmethod

import numpy as np

from .._arrays import NO_INDICES, Floats, Ints
from .._errors import NotFinite
from .._lawler import lawler
from .._solution import Solution, solution_of
from ._jit._marks import HUGE
from ._problem import Problem

Matchings = Ints | list[Ints]
"""The pairs of each; as one array, which is quicker, only if all have equally many."""


class Backend(ABC):
    """A solver for one problem. It raises a bare `Infeasible`, for which the oracle works out the reason.

    Weights come unchecked, so that a large table is read once less: one that is not finite raises `NotFinite`.
    """

    def __init__(self, problem: Problem, maximize: bool) -> None:
        self.problem, self.maximize = problem, maximize
        self.sign = -1.0 if maximize else 1.0  # turns weights into costs

    @abstractmethod
    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        """The outcome indices of the best matching, in any order."""

    def many(self, stack: Floats, include: Ints, exclude: Ints) -> Matchings:
        """`pairs` for each row of weights."""
        return [self.pairs(weights, include, exclude) for weights in stack]

    def ranked(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> Matchings:
        """`pairs` for up to k matchings, best first."""
        nested = self.problem.partial
        ranked = lawler(self._best, weights, k, include, exclude, maximize=self.maximize, nested=nested)
        return [solution.indices.copy() for solution in ranked]

    def fresh(self, problem: Problem) -> "Backend":
        """A solver of this kind, with no warm start."""
        return type(self)(problem, self.maximize)

    def cost_factor(self, weights: Floats) -> float:
        """What turns these weights into costs whose sums cannot overflow."""
        low, high = weights.item(weights.argmin()), weights.item(weights.argmax())
        if not math.isfinite(low) or not math.isfinite(high):
            raise NotFinite
        return self.sign * (2.0**-100 if high > HUGE or low < -HUGE else 1.0)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        pairs = np.sort(self.pairs(weights, include, exclude))
        return solution_of(self.problem.grid, pairs, float(weights[pairs].sum()))


class Empty(Backend):
    """For a problem with no pair."""

    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        return NO_INDICES.copy()
