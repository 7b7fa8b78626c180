"""What `Assignment` asks of a solver."""

from abc import ABC, abstractmethod

from .._arrays import Floats, Ints
from .._lawler import lawler
from .._solution import Solution, solution_of
from ._problem import Problem


class Backend(ABC):
    """A solver for one problem. It raises a bare `Infeasible`: the oracle works out the reason."""

    def __init__(self, problem: Problem, maximize: bool) -> None:
        self.problem, self.maximize = problem, maximize
        self.sign = -1.0 if maximize else 1.0  # turns weights into costs

    @abstractmethod
    def pairs(self, weights: Floats, include: Ints, exclude: Ints) -> Ints:
        """The outcome indices of the best matching, in any order."""

    def best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        return self.solution(self.pairs(weights, include, exclude), weights)

    def top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        nested = self.problem.partial
        return lawler(self.best, weights, k, include, exclude, maximize=self.maximize, nested=nested)

    def solution(self, pairs: Ints, weights: Floats) -> Solution:
        pairs.sort()
        return solution_of(self.problem.grid, pairs, float(weights[pairs].sum()))
