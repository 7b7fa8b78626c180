"""The best set of items within a limit on changes, from a solver that can include and exclude items.

A price on each change turns the limit into plain weights, and every price gives an upper bound (the Lagrangian
relaxation). Where no price closes the gap, branch and bound does.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ._arrays import Bools, Floats, Ints
from ._errors import Infeasible, TimeLimit
from ._lawler import Solve
from ._restrictions import too_many_changes
from ._solution import Solution, altered

_ULPS = 64  # the rounding error of a sum
_DROWNED = 2.0**-12  # weights this small beside the price lose digits to it, so it proves nothing
_HIGHEST_PRICE = 1e305
_MOST_WORK = 400_000_000  # solves times outcomes: some seconds. A count, so that answers repeat
_OVERHEAD = 20_000  # the fixed cost of a solve, in outcomes
_FEWEST_SOLVES = 100  # allowed however large the problem
_TURNS = 16, 128, 1024  # solves; most searches end within the first
_UNPROVED_SOLVES = 12  # no number of unproved answers makes a proof, and each may be slow
_NOTHING = Solution([], 0.0)


@dataclass(frozen=True, eq=False)
class ChangeLimit:
    """A solution has at most `most` of the outcomes that are marked `new`."""

    new: Bools
    most: int

    def changes(self, solution: Solution) -> int:
        return int(np.count_nonzero(self.new[solution.indices]))

    def charge(self, *, maximize: bool) -> Floats:
        """Weights under which each change loses 1."""
        return np.where(self.new, -1.0 if maximize else 1.0, 0.0)


class _Point(NamedTuple):
    gain: float
    spare: int
    """The changes that are left: negative past the limit."""
    size: float
    """The size of the terms that make up the gain, which sets its rounding error."""
    solution: Solution


class _Part(NamedTuple):
    """Some of the solutions. `over` and `within` are the latest found on either side of the limit."""

    include: Ints
    exclude: Ints
    over: _Point | None
    within: _Point | None
    bound: float


class ChangeSearch:
    """One search. Gains are values with the sign that makes more better.

    It gives up its proof after `most_solves`, which by default take some seconds.
    """

    def __init__(
        self,
        solve: Solve,
        weights: Floats,
        limit: ChangeLimit,
        *,
        maximize: bool,
        most_solves: int | None = None,
    ) -> None:
        self._most_solves = most_solves or max(_MOST_WORK // (len(weights) + _OVERHEAD), _FEWEST_SOLVES)
        self._solve, self._weights, self._limit = solve, weights, limit
        self._sign = 1 if maximize else -1
        self._charge = limit.charge(maximize=maximize)
        self._solves, self._proved = 0, True
        self._best = _Point(-math.inf, 0, 0.0, _NOTHING)  # the best so far that is within the limit
        self._ceiling = math.inf  # what the solver's own bounds prove about all the solutions
        self._parts: list[tuple[float, int, _Part]] = []
        self._latest = count(0, -1)  # among parts with equal bounds, go deeper

    def best(self, include: Ints, exclude: Ints, own_method: Callable[[int], Solution | None]) -> Solution:
        """The best solution within the limit.

        `own_method` is exact or returns None. Where branching is slow, it gets as much effort in turn.
        """
        free = self._priced(0.0, include, exclude, whole=True)
        if free.spare >= 0:
            return free.solution
        self._consider(_Part(include, exclude, free, self._fewest(include, exclude), free.gain), whole=True)
        for effort in _TURNS:
            if self._branch(min(effort, self._most_solves)) or not self._proved:
                break
            if (found := own_method(effort)) is not None:
                return found
        done = self._branch(self._most_solves)
        if done and self._proved:
            return self._best.solution
        bound = max(-self._parts[0][0] if self._proved else self._ceiling, self._best.gain)
        return altered(
            self._best.solution, optimal=False, bound=self._sign * bound if bound < math.inf else None
        )

    def _fewest(self, include: Ints, exclude: Ints) -> _Point:
        """The solution with the fewest changes, if that is few enough."""
        found = self._solve(self._charge, include, exclude)
        if (point := self._point(found)).spare >= 0:
            return point
        most, needed = self._limit.most, self._limit.changes(found)
        if found.optimal and not found.offset:
            raise too_many_changes(most, needed)
        raise TimeLimit(
            f"max_changes is {most}, but the search found no solution with fewer than {needed} changes; "
            "one may exist"
        )

    def _branch(self, most_solves: int) -> bool:
        """Split the most promising part, again and again. False if some are left at the limit on work."""
        while self._parts and not self._beaten(-self._parts[0][0]):
            if self._solves >= (most_solves if self._proved else _UNPROVED_SOLVES):
                return False
            for half in self._halves(heapq.heappop(self._parts)[2]):
                self._consider(half)
        return True

    def _consider(self, part: _Part, *, whole: bool = False) -> None:
        try:
            if (open_part := self._tighten(part, whole=whole)) is not None:
                heapq.heappush(self._parts, (-open_part.bound, next(self._latest), open_part))
        except Infeasible:
            pass
        except TimeLimit:
            self._proved = False

    def _halves(self, part: _Part) -> list[_Part]:
        """Split on one item, with and without it."""
        assert part.over is not None
        assert part.within is not None
        item = self._disputed(part.over.solution, part.within.solution, part.include)

        def known(point: _Point | None, used: bool) -> _Point | None:
            return point if point is not None and (item in point.solution.indices) == used else None

        def half(include: Ints, exclude: Ints, used: bool) -> _Part:
            return _Part(include, exclude, known(part.over, used), known(part.within, used), part.bound)

        return [
            half(np.append(part.include, item), part.exclude, used=True),
            half(part.include, np.append(part.exclude, item), used=False),
        ]

    def _disputed(self, over: Solution, within: Solution, include: Ints) -> int:
        if (order := over.order) is not None and len(free := order[~np.isin(order, include)]):
            return int(free[0])  # the included part of a path stays a prefix
        # Whether an old item stays settles far more than whether one of the many new ones comes.
        dropped = np.setdiff1d(within.indices, over.indices, assume_unique=True)
        if len(old := dropped[~self._limit.new[dropped]]):
            return int(old[np.argmin(self._sign * self._weights[old])])
        added = np.setdiff1d(over.indices, within.indices, assume_unique=True)
        return int(added[self._limit.new[added]][0])

    def _tighten(self, part: _Part, *, whole: bool) -> _Part | None:
        """Search for the price with the lowest bound. None if the part cannot beat the best so far."""
        include, exclude, over, within, bound = part
        if np.count_nonzero(self._limit.new[include]) > self._limit.most:
            return None
        while not self._beaten(bound):
            # At each price a known solution puts a floor under the bound. Try where that floor is lowest,
            # or, with one side unknown, where it falls to the best gain so far.
            if over is not None and within is not None:
                price = max((over.gain - within.gain) / (within.spare - over.spare), 0.0)
            elif (only := over or within) is not None and only.spare:
                price = max((self._best.gain - only.gain) / only.spare, 0.0)
            else:
                price = 0.0
            point = self._priced(price, include, exclude, whole=whole)
            reached = point.gain + price * point.spare
            rounding = (_ULPS + abs(point.spare)) * math.ulp(point.size + price * abs(point.spare))
            if not 0 < point.size + self._best.size < price * _DROWNED:
                bound = min(bound, reached)
                if self._beaten(min(bound, reached - rounding)):
                    break
            if over and within and reached <= over.gain + price * over.spare + rounding:
                return _Part(include, exclude, over, within, bound)
            if point.spare < 0:
                over = point
            else:
                within = point
        return None

    def _priced(self, price: float, include: Ints, exclude: Ints, *, whole: bool) -> _Point:
        if not price < _HIGHEST_PRICE:
            raise ValueError("weights are too large to price changes: rule an item out with an infinite one")
        weights = self._weights + price * self._charge if price else self._weights
        found = self._solve(weights, include, exclude)
        self._solves += 1
        self._proved &= found.optimal
        point = self._point(found)
        if whole and found.bound is not None:
            self._ceiling = min(self._ceiling, self._sign * found.bound + price * self._limit.most)
        return point

    def _point(self, found: Solution) -> _Point:
        """Value a solution by the true weights, and keep it if it is the best that is allowed."""
        terms = self._weights[found.indices]
        value, size = float(terms.sum()) + found.offset, float(np.abs(terms).sum()) + abs(found.offset)
        solution = found if value == found.value else altered(found, value=value)
        point = _Point(self._sign * value, self._limit.most - self._limit.changes(found), size, solution)
        if point.spare >= 0 and point.gain > self._best.gain:
            self._best = point
        return point

    def _beaten(self, bound: float) -> bool:
        return bound <= self._best.gain + _ULPS * math.ulp(self._best.size)
