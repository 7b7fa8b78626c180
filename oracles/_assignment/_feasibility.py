"""Whether a matching exists and, if none does, who blocks it."""

from typing import Any

import numpy as np

from .._arrays import NO_INDICES, Ints
from .._checks import listing
from .._errors import Infeasible
from ._problem import Problem

_QUICK_PAIRS = 100_000  # a maximum flow over more would cost as much as a solve


def check_quickly(problem: Problem) -> None:
    """Raise `Infeasible` where that is cheap to prove. The first solve finds the other cases."""
    if problem.partial:
        return
    one_to_one = problem.grid.cells is None and not problem.many_to_many
    lacks_room = min(room.sum() for room in problem.room) < problem.size
    if lacks_room or (not one_to_one and len(problem.grid) <= _QUICK_PAIRS):
        check(problem)


def check(problem: Problem, include: Ints = NO_INDICES, exclude: Ints = NO_INDICES) -> None:
    """Raise `Infeasible` if there is no matching, and name a set that breaks Hall's condition."""
    room = problem.room_after(include)
    if problem.partial:
        return
    from scipy.sparse.csgraph import breadth_first_order

    ends = problem.grid.coordinates(_open_pairs(problem, include, exclude))
    limits = problem.capacity, problem.demand
    sides = (0, 1) if limits[0].sum() == limits[1].sum() else (problem.filled_side,)
    blocks = []
    for side in sides:
        need = limits[side] - (problem.room[side] - room[side])
        residual, missing = _maximum_flow(ends[side], ends[1 - side], need, room[1 - side])
        if not missing:
            return
        reached = breadth_first_order(residual, residual.shape[0] - 2, return_predecessors=False)
        blocked = np.sort(reached[reached < len(need)])
        blocks.append((len(blocked), side, blocked, int(need[blocked].sum())))
    count, side, blocked, needed = min(blocks)
    partners = np.unique(ends[1 - side][np.isin(ends[side], blocked)])
    kinds, names = ("rows", "columns"), (problem.grid.rows, problem.grid.cols)
    reach = f"only the {kinds[1 - side]} {listing(names[1 - side].take(partners), len(partners))}"
    raise Infeasible(
        f"no feasible matching: the {kinds[side]} {listing(names[side].take(blocked), count)} "
        f"need {needed:,} pair{'s' * (needed > 1)} but can get {needed - missing:,}, "
        f"from {reach if len(partners) else f'no {kinds[1 - side]}'}; partial=True lets them go without"
    )


def unusable_pairs(problem: Problem, include: Ints, exclude: Ints) -> Ints:
    """The pairs that are in no matching: unused in one, and on no cycle of its residual graph."""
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


def _open_pairs(problem: Problem, include: Ints, exclude: Ints) -> Ints:
    return np.delete(np.arange(len(problem.grid)), np.append(include, exclude))


def _maximum_flow(tail: Ints, head: Ints, need: Ints, room: Ints) -> tuple[Any, int]:
    """Its residual graph, on the tails, the heads, the source and the sink; and the need that stays unmet."""
    from scipy.sparse import csgraph, csr_array

    tails, heads = np.arange(len(need)), len(need) + np.arange(len(room))
    source, sink = heads[-1] + 1, heads[-1] + 2
    starts = np.concatenate([np.full_like(tails, source), tail, heads])
    ends = np.concatenate([tails, heads[head], np.full_like(heads, sink)])
    limits = np.concatenate([need, np.ones_like(tail), room])
    graph = csr_array((limits, (starts, ends)), shape=(sink + 1, sink + 1), dtype=np.int32)
    result = csgraph.maximum_flow(graph, source, sink)
    return graph - result.flow > 0, int(need.sum() - result.flow_value)
