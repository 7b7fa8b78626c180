"""Lawler's partition: the top k sets of items, from a solver that can include and exclude items."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count

import numpy as np

from ._arrays import Floats, Ints
from ._errors import Infeasible
from ._solution import Solution, altered, in_order, labels_of

Solve = Callable[[Floats, Ints, Ints], Solution]


def lawler(
    solve: Solve, weights: Floats, k: int, include: Ints, exclude: Ints, *, maximize: bool, nested: bool
) -> list[Solution]:
    """Up to k solutions, best first. `nested` says that one solution may contain another."""
    sign = 1 if maximize else -1
    first = solve(weights, include, exclude)
    ranked = [first]
    arrival = count()
    parts: list[tuple[float, int, Solution, Ints, Ints]] = []
    last = first
    unproved: list[Solution] = []  # the best finds of the parts that were dropped without proof
    while len(ranked) < k:
        children = list(_dropping_an_item(last, include, exclude))
        if nested and _has_superset(solve, sign, last, exclude):
            children += _adding_an_item(last, len(weights), exclude)
        for child in children:
            with suppress(Infeasible):
                best = solve(weights, *child)
                heapq.heappush(parts, (-sign * best.value, next(arrival), best, *child))
        if not parts:
            break
        if len(parts) > 2 * k:  # only the best k can be reached, so memory grows no faster than k
            parts.sort()
            unproved += [part[2] for part in parts[k:] if not part[2].optimal]
            del parts[k:]
        doubts = unproved + [part[2] for part in parts if not part[2].optimal]
        _, _, last, include, exclude = heapq.heappop(parts)
        ranked.append(_within_bounds_of(last, doubts, sign) if doubts else last)
    return ranked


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
    largest = solve(np.full(len(labels_of(solution)), float(sign)), solution.indices, exclude)
    inconclusive = not largest.optimal or largest.variables  # a MILP's known objective can outweigh the count
    return bool(inconclusive) or len(largest.indices) > len(solution.indices)


def _within_bounds_of(solution: Solution, unproved: list[Solution], sign: int) -> Solution:
    """A part that was not searched to the end may hide a solution better than this one."""
    bounds = [np.inf if other.bound is None else sign * other.bound for other in unproved]
    return altered(solution, optimal=False, bound=sign * max(sign * solution.value, *bounds))
