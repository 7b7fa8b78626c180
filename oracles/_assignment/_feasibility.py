"""Whether a matching exists and, if none does, who blocks it. And how large one can be."""

from typing import Any, NamedTuple

import numpy as np

from .._arrays import NO_INDICES, Bools, Ints, frozen
from .._checks import listing
from .._errors import Infeasible
from ._problem import KINDS, Problem

_MINIMUMS = "min_capacity", "min_demand"
_LIMITS = "capacity", "demand"


class _Shortfall(NamedTuple):
    """Rows or columns that need more pairs than they can get: a set that breaks Hall's condition."""

    members: int
    side: int
    message: str


def check(problem: Problem, include: Ints, exclude: Ints, advice: str) -> None:
    """Raise `Infeasible` if there is no matching, and name who is short. `advice` is for a side left unfilled.

    If each side's needs can be met alone, both can be met at once (Mendelsohn and Dulmage).
    """
    room = problem.room_after(include)
    if problem.partial and problem.least is None:
        return
    ends = problem.grid.coordinates(_open_pairs(problem, include, exclude))
    if problem.least is not None:
        for side, need in enumerate(problem.reduced(problem.least, room)):
            if short := _shortfall(problem, side, ends, need, room[1 - side]):
                remedy = f"lower {_MINIMUMS[side]}, raise {_LIMITS[1 - side]}, or allow more pairs"
                raise Infeasible(f"{short.message}; {remedy}")
    if not problem.partial:
        sides = (0, 1) if problem.totals[0] == problem.totals[1] else (problem.filled_side,)
        needs, shorts = problem.reduced(problem.most, room), []
        for side in sides:
            if not (short := _shortfall(problem, side, ends, needs[side], room[1 - side])):
                return
            shorts.append(short)
        raise Infeasible(f"{min(shorts).message}; {advice}")


def fits_without_bans(problem: Problem) -> bool:
    """Whether there is a matching if every pair is allowed, by Gale and Ryser's condition."""
    if not problem.adds_up:
        return False
    for side in (0, 1) if problem.many_to_many else ():
        need, room = problem.need[side], problem.room[1 - side]
        if room[room.argmin()] < room[room.argmax()] and np.count_nonzero(need):
            with_more_than = len(room) - np.bincount(room, minlength=len(need)).cumsum()[: len(need)]
            if (np.sort(need)[::-1].cumsum() > with_more_than.cumsum()).any():
                return False
    return True


def largest(problem: Problem, absent: Ints) -> tuple[Problem, Ints, Ints]:
    """The largest matchings of a partial problem: a problem, the pairs they all have, and pairs they all lack.

    They are those that fill a minimum cut, and send nothing back across it (Dulmage and Mendelsohn).
    """
    filled = Problem(problem.grid, problem.room, problem.least, False)
    if problem.grid.cells is None and not len(absent) and fits_without_bans(filled):
        return filled, NO_INDICES, NO_INDICES
    pairs = _open_pairs(problem, NO_INDICES, absent)
    row, col = problem.grid.coordinates(pairs)
    residual, missing = _maximum_flow(row, col, *problem.room)
    if problem.total_room[0] - missing == filled.size:
        return filled, NO_INDICES, NO_INDICES
    spare_row, full_col = np.split(_reached(residual)[:-2], [len(problem.room[0])])
    least = (
        np.where(spare_row, problem.need[0], problem.room[0]),
        np.where(full_col, problem.room[1], problem.need[1]),
    )
    forced, barred = pairs[spare_row[row] & ~full_col[col]], pairs[~spare_row[row] & full_col[col]]
    return Problem(problem.grid, problem.most, least, True), frozen(forced), frozen(barred)


def unusable_pairs(problem: Problem, include: Ints, exclude: Ints) -> Ints:
    """Pairs that are in no matching: unused in one, and on no cycle of its residual graph."""
    from scipy.sparse.csgraph import connected_components

    if problem.partial:
        return NO_INDICES
    pairs, room = _open_pairs(problem, include, exclude), problem.room_after(include)
    row, col = problem.grid.coordinates(pairs)
    residual, missing = _maximum_flow(row, col, *room)
    if room[0].sum() - missing < problem.size - len(include):
        raise Infeasible
    _, component = connected_components(residual, connection="strong")
    col += len(room[0])
    return np.compress((component[row] != component[col]) & residual[row, col], pairs)


def _shortfall(
    problem: Problem, side: int, ends: tuple[Ints, Ints], need: Ints, room: Ints
) -> _Shortfall | None:
    if not need.any():
        return None
    residual, missing = _maximum_flow(ends[side], ends[1 - side], need, room)
    if not missing:
        return None
    reached = _reached(residual)[: len(need)] & (need > 0)
    blocked, partners = np.flatnonzero(reached), np.unique(ends[1 - side][reached[ends[side]]])
    partners, needed = partners[room[partners] > 0], int(need[blocked].sum())
    names, others = (problem.grid.rows, problem.grid.cols), KINDS[1 - side]
    reach = f"only the {others} {listing(names[1 - side].take(partners[:8]), len(partners))}"
    message = (
        f"no feasible matching: the {KINDS[side]} {listing(names[side].take(blocked[:8]), len(blocked))} "
        f"need {needed:,} pair{'s' * (needed > 1)} but can get {needed - missing:,}, "
        f"from {reach if len(partners) else f'no {others}'}, and are {missing:,} short"
    )
    return _Shortfall(len(blocked), side, message)


def _open_pairs(problem: Problem, include: Ints, exclude: Ints) -> Ints:
    return np.delete(np.arange(len(problem.grid)), np.append(include, exclude))


def _reached(residual: Any) -> Bools:
    """The nodes on the source's side of the minimum cut."""
    from scipy.sparse.csgraph import breadth_first_order

    reached = np.zeros(residual.shape[0], bool)
    reached[breadth_first_order(residual, len(reached) - 2, return_predecessors=False)] = True
    return reached


def _maximum_flow(tail: Ints, head: Ints, need: Ints, room: Ints) -> tuple[Any, int]:
    """Its residual graph, on the tails, the heads, the source and the sink; and the need that stays unmet."""
    from scipy.sparse import csgraph, csr_array

    tails, heads = np.arange(len(need)), len(need) + np.arange(len(room))
    source, sink = len(need) + len(room), len(need) + len(room) + 1
    starts = np.concatenate([np.full_like(tails, source), tail, heads])
    ends = np.concatenate([tails, heads[head], np.full_like(heads, sink)])
    limits = np.concatenate([need, np.ones_like(tail), room])
    graph = csr_array((limits, (starts, ends)), shape=(sink + 1, sink + 1), dtype=np.int32)
    result = csgraph.maximum_flow(graph, source, sink)
    return graph - result.flow > 0, int(need.sum() - result.flow_value)
