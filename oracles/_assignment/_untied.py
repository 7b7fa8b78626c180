"""Quick answers to small problems, for a process that lacks the compiled code.

They come from other solvers, which break ties in other ways. So each answer is given only if no other matching
comes near it, and is None otherwise.
"""

import numpy as np

from .._arrays import Floats, Ints
from ._backend import Backend
from ._problem import Problem
from ._scipy import scipy_assign

_NEAR = 2.0**-24  # of the largest cost: more than OR-Tools' rounding of a small problem
_NEAR_IN_FLOATS = 1e-11
_MOST_PEOPLE = 256


def mostly_differ(weights: Floats) -> bool:
    """If not, a tie is so likely that the quick answers are not worth trying."""
    in_order = np.sort(weights)
    return 2 * int(np.count_nonzero(in_order[1:] != in_order[:-1])) >= len(weights)


def untied_pairs(solver: Backend, weights: Floats, include: Ints, exclude: Ints) -> Ints | None:
    """The best matching, if it stays so when each of its pairs gets a little worse and each other a little better."""
    costs = solver.cost_factor(weights) * weights
    pairs, margin = solver.pairs(weights, include, exclude), _margin(costs, _NEAR)
    costs -= margin
    costs[pairs] += 2 * margin
    return pairs if np.array_equal(pairs, solver.pairs(solver.sign * costs, include, exclude)) else None


def _margin(costs: Floats, share: float) -> float:
    return max(share * float(np.abs(costs).max()), 1e-300)


class Seating:
    """A problem with no minimums, in which each of one side, the people, takes one place at most.

    Those who take none sit on a bench, which is the last place.
    """

    def __init__(self, problem: Problem, side: int) -> None:
        self._people = np.flatnonzero(problem.room[side])
        self._everyone = np.arange(len(self._people))
        bench = len(self._people) if problem.partial else len(self._people) - problem.size
        self._room = np.append(problem.room[1 - side], bench)
        self._seats = np.arange(len(self._room)).repeat(self._room)
        # Each person's pair with each place, as an index into the costs and, after them, the bench's and a ban.
        count = len(problem.grid)
        pairs = np.full((problem.grid.shape[side], len(self._room)), count + 1)
        pairs[problem.ends[side], problem.ends[1 - side]], pairs[:, -1] = np.arange(count), count
        self._pairs = pairs[self._people]

    @classmethod
    def of(cls, problem: Problem) -> "Seating | None":
        sides = [side for side in (0, 1) if problem.room[side].max() == 1]
        if problem.least is not None or not sides or not problem.adds_up:
            return None
        side = min(sides, key=problem.total_room.__getitem__)
        return cls(problem, side) if problem.total_room[side] <= _MOST_PEOPLE else None

    def untied_top_two(self, costs: Floats, exclude: Ints) -> list[Ints] | None:
        margin = _margin(costs, _NEAR_IN_FLOATS)
        prices = np.concatenate([costs, (0.0, np.inf)])
        prices[exclude] = np.inf
        table = prices[self._pairs]
        best = self._solve(table)
        if (losses := self._losses(table, best, margin)) is None:
            return None
        mover = losses.index(min(losses))
        if (loss := losses.pop(mover)) == np.inf:
            return [self._matching(best, costs)]
        if losses and min(losses) <= loss + margin:
            return None
        table[mover, best[mover]] = np.inf
        second = self._solve(table)
        table[self._everyone, second] += margin
        if np.count_nonzero(self._solve(table) != second):
            return None
        return [self._matching(best, costs), self._matching(second, costs)]

    def _solve(self, table: Floats) -> Ints:
        """Each person's place."""
        return self._seats[scipy_assign(table.take(self._seats, axis=1))[1]]

    def _losses(self, table: Floats, places: Ints, margin: float) -> list[float] | None:
        """What it costs to move each person while those before stay. None if that is within the margin for one."""
        moves = table - table[self._everyone, places][:, None]
        moves[self._everyone, places] = np.inf
        has_room = np.bincount(places, minlength=len(self._room)) < self._room
        to_free_seat = np.minimum.reduce(moves, 1, where=has_room, initial=np.inf, keepdims=True)
        chains = np.minimum(moves.take(places, axis=1), to_free_seat)  # for each person to displace each
        for last in reversed(range(len(places))):  # Floyd and Warshall's method
            if chains.item(last, last) <= margin:
                return None
            earlier = chains[:last, :last]
            np.minimum(earlier, chains[:last, last, None] + chains[last, :last], out=earlier)
        losses: list[float] = chains.diagonal().tolist()
        return losses

    def _matching(self, places: Ints, costs: Floats) -> Ints:
        pairs = self._pairs[self._everyone, places]
        return pairs[pairs < len(costs)]
