"""The matchings that are nearly as good as a given one, with costs from which the large parts have cancelled."""

from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints, union
from ._problem import Problem


class Face(NamedTuple):
    """Its matchings differ in `costs` just as in the original ones, and include every best matching."""

    problem: Problem
    costs: Floats
    include: Ints
    exclude: Ints


def face_of(
    problem: Problem, costs: Floats, coarse: Floats, error: float, pairs: Ints, free: Ints
) -> Face | None:
    """`pairs` is the best matching under the `coarse` costs, to within `error` a pair, if only `free` may change.

    Node prices that prove it so leave most pairs, rows and columns with no choice. None if there are no such prices.
    """
    height, width = problem.grid.shape
    hub, used = height + width, np.zeros(len(costs), bool)
    used[pairs] = True
    row, col = problem.grid.coordinates(free)
    col += height
    used_row, used_col = problem.grid.coordinates(pairs)
    load = np.bincount(np.append(used_row, height + used_col), minlength=hub)
    need, room, is_row = np.concatenate(problem.need), np.concatenate(problem.room), np.arange(hub) < height
    from_hub = np.flatnonzero(np.where(is_row, load < room, load > need))
    to_hub = np.flatnonzero(np.where(is_row, load > need, load < room))
    back = used[free]
    price = _prices(
        np.concatenate([np.where(back, col, row), np.full_like(from_hub, hub), to_hub]),
        np.concatenate([np.where(back, row, col), from_hub, np.full_like(to_hub, hub)]),
        np.concatenate([np.where(back, -coarse[free], coarse[free]), np.zeros(len(from_hub) + len(to_hub))]),
        hub + 1,
        error,
    )
    if price is None:
        return None
    price, reach = price[:hub] - price[hub], 2 * (hub + 1) * error  # no cycle wins back more than this
    near: Bools = np.abs(costs[free] + price[row] - price[col]) <= reach
    settled = (np.abs(price) > reach) | (need == room)
    price[~settled] = 0.0
    reduced, undecided = np.zeros(len(costs)), np.zeros(len(costs), bool)
    reduced[free[near]] = _exact_sum(costs[free[near]], price[row[near]], -price[col[near]])
    undecided[free[near]] = True
    need, room = np.where(settled, load, need), np.where(settled, load, room)
    narrowed = Problem(
        problem.grid, (room[:height], room[height:]), (need[:height], need[height:]), problem.partial
    )
    return Face(narrowed, reduced, np.flatnonzero(used & ~undecided), np.flatnonzero(~used & ~undecided))


def _prices(tails: Ints, heads: Ints, costs: Floats, nodes: int, error: float) -> Floats | None:
    """Bellman and Ford's distances, ignoring gains up to `error`. None if they go on falling."""
    order = tails.argsort(kind="stable")
    tails, heads, costs = tails[order], heads[order], costs[order]
    first, price, fallen = tails.searchsorted(np.arange(nodes + 1)), np.zeros(nodes), np.arange(nodes)
    for _ in range(2 * nodes):
        counts = first[fallen + 1] - first[fallen]
        arcs = np.arange(counts.sum()) + (first[fallen + 1] - counts.cumsum()).repeat(counts)
        offers, ends = price[tails[arcs]] + costs[arcs], heads[arcs]
        better = offers < price[ends] - error
        if not better.any():
            return price
        np.minimum.at(price, ends[better], offers[better])
        fallen = union(ends[better])
    return None


def _exact_sum(costs: Floats, one: Floats, other: Floats) -> Floats:
    """Knuth's two-sum recovers what rounding drops from `one + other`."""
    both = one + other
    share = both - one
    return (costs + both) + ((one - (both - share)) + (other - share))
