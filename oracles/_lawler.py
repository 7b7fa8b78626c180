"""Lawler's partition: the top k sets of items, from a solver that can include and exclude items."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from itertools import chain, count, pairwise

import numpy as np

from ._arrays import Floats, Ints
from ._errors import Infeasible, TimeLimit
from ._solution import Solution, altered, in_order

Solve = Callable[[Floats, Ints, Ints], Solution]


def lawler(
    solve: Solve, weights: Floats, k: int, include: Ints, exclude: Ints, *, maximize: bool, nested: bool
) -> list[Solution]:
    """Up to k solutions, best first. `nested` says that one solution may contain another.

    With a solver that proves nothing, they are those that it found, and there may be more.
    """
    sign = 1 if maximize else -1
    ranked = [last := solve(weights, include, exclude)]
    arrival = count()
    parts: list[tuple[float, int, Solution, Ints, Ints]] = []
    discarded_bound = -math.inf  # the most that a part may gain that was given up without proof
    all_proved = True
    while len(ranked) < k:
        children = _dropping_an_item(last, include, exclude)
        if nested and _has_superset(solve, sign, last, exclude):
            children = chain(children, _adding_an_item(last, len(weights), exclude))
        for child in children:
            try:
                best = solve(weights, *child)
            except Infeasible:
                continue
            except TimeLimit:
                discarded_bound = math.inf
                continue
            all_proved &= best.optimal
            heapq.heappush(parts, (-sign * best.value, next(arrival), best, *child))
            if len(parts) > 2 * k:  # only the best k can be reached, so memory grows no faster than k
                parts.sort()
                discarded_bound = max(discarded_bound, *(_missed_gain(part[2], sign) for part in parts[k:]))
                del parts[k:]
        if not parts:
            # A list of one would say that there is no other.
            if len(ranked) == 1 and discarded_bound == math.inf:
                raise TimeLimit("the search found no second solution, but one may exist")
            break
        upper_bound = discarded_bound
        if not all_proved:
            upper_bound = max(upper_bound, *(_missed_gain(part[2], sign) for part in parts))
        _, _, last, include, exclude = heapq.heappop(parts)
        ranked.append(last if upper_bound == -math.inf else _unproved(last, upper_bound, sign))
    return best_first(ranked, sign)


def best_first(ranked: list[Solution], sign: int) -> list[Solution]:
    """Sort solutions by value. Without proof a later find may beat an earlier one, whose bound holds for all."""
    neighbours = pairwise(ranked)
    if all(earlier.optimal or sign * earlier.value >= sign * later.value for earlier, later in neighbours):
        return ranked
    upper_bound = max(sign * ranked[0].value, _missed_gain(ranked[0], sign))
    return [
        _unproved(each, upper_bound, sign) for each in sorted(ranked, key=lambda each: -sign * each.value)
    ]


def _dropping_an_item(solution: Solution, include: Ints, exclude: Ints) -> Iterator[tuple[Ints, Ints]]:
    # In travel order where there is one, so that the included part of a path is always a prefix.
    order = in_order(solution)
    free = order[~np.isin(order, include)]
    for place, item in enumerate(free):
        yield np.concatenate([include, free[:place]]), np.append(exclude, item)


def _adding_an_item(solution: Solution, n: int, exclude: Ints) -> Iterator[tuple[Ints, Ints]]:
    free = np.setdiff1d(np.arange(n), np.concatenate([solution.indices, exclude]))
    for place, item in enumerate(free):
        yield np.append(solution.indices, item), np.concatenate([exclude, free[:place]])


def _has_superset(solve: Solve, sign: int, solution: Solution, exclude: Ints) -> bool:
    """One solve that often saves one for every unused item."""
    try:
        largest = solve(np.full(len(solution.labels), float(sign)), solution.indices, exclude)
    except TimeLimit:
        return True
    inconclusive = not largest.optimal or largest.variables  # a MILP's known objective can outweigh the count
    return bool(inconclusive) or len(largest.indices) > len(solution.indices)


def _missed_gain(solution: Solution, sign: int) -> float:
    """The most that a solution which its search missed may gain."""
    if solution.optimal:
        return -math.inf
    return math.inf if solution.bound is None else sign * solution.bound


def _unproved(solution: Solution, upper_bound: float, sign: int) -> Solution:
    bound = sign * max(sign * solution.value, upper_bound) if upper_bound < math.inf else None
    return altered(solution, optimal=False, bound=bound)
