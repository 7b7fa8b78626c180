"""A user's limits and absences, as the problem that a back end solves."""

import numpy as np

from .._arrays import NO_INDICES, Ints, union
from .._checks import listing
from .._errors import Infeasible
from . import _feasibility
from ._problem import Problem

_CHECKED_PAIRS = 100_000  # a maximum flow over more would cost as much as a solve


class Posed:
    """The matchings of `problem` that have the pairs `always` and lack the pairs `never`."""

    def __init__(self, given: Problem, absent: Ints, *, largest: bool, maximize: bool) -> None:
        self.given, self.absent, self.largest = given, absent, largest
        self.problem, self.always, self.never = given, NO_INDICES, absent
        self._advice = 'partial="largest" matches as many as it can'
        if maximize:  # where the weights are costs, partial=True matches nobody
            self._advice += ", and partial=True lets any go without"
        if not len(given.grid) and given.size:
            raise Infeasible(f"allowed has no pair in it; {self._advice}")
        if largest:
            _feasibility.check(given, NO_INDICES, absent, self._advice)
            self.problem, self.always, barred = _feasibility.largest(given, absent)
            self.never = union(absent, barred)

    def needs_check(self) -> bool:
        """False if a matching surely exists, or if finding out is better left to the first solve."""
        problem = self.problem
        if self.largest or (problem.partial and problem.least is None):
            return False
        if len(self.absent):
            return True
        if problem.grid.cells is None:
            return not (problem.one_to_one or _feasibility.fits_without_bans(problem))
        return len(problem.grid) <= _CHECKED_PAIRS or not problem.adds_up

    def check(self, include: Ints, exclude: Ints) -> None:
        """Raise `Infeasible`, with names, if no matching uses and avoids these pairs, which `forced` gave."""
        if self.largest:
            _feasibility.check(self.given, NO_INDICES, exclude, self._advice)
            self.given.room_after(include)
            try:
                return _feasibility.check(self.problem, include, exclude, self._advice)
            except Infeasible:
                raise Infeasible("no matching of the largest size uses and avoids these pairs") from None
        return _feasibility.check(self.problem, include, exclude, self._advice)

    def forced(self, include: Ints, exclude: Ints) -> tuple[Ints, Ints]:
        """With the pairs that every matching has, and those that none has."""
        if not len(self.never) and not len(self.always):
            return include, exclude
        for asked, fixed, fault in (
            (include, self.absent, "unavailable pairs:"),
            (include, self.never, "no matching of the largest size has"),
            (exclude, self.always, "every matching of the largest size has"),
        ):
            if len(asked) and len(both := np.intersect1d(asked, fixed, assume_unique=True)):
                raise Infeasible(f"{fault} {listing(self.given.grid.take(both), len(both))}")
        return (
            union(include, self.always) if len(include) else self.always,
            union(exclude, self.never) if len(exclude) else self.never,
        )
