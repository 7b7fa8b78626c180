"""The best roster within a limit on changes, by dynamic programming over the head counts of its queues.

Branch and bound is quicker as a rule, but slow where many moves gain alike: two teams that should trade places,
under an odd limit. This takes the same time whatever the weights, and suits few queues and few changes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._changes import ChangeLimit
from ._problem import Problem

_MOST_QUEUES = 60  # a state is one 64-bit number
_MOVES_A_SOLVE = 5000  # a move is one state, person and queue; this many take about as long as a solve


def pairs_within(
    problem: Problem, gains: Floats, include: Ints, exclude: Ints, limit: ChangeLimit, effort: int
) -> Ints | None:
    """The best matching within the limit. None unless one side, the people, takes at most one pair each."""
    side = int(problem.grid.shape[0] < problem.grid.shape[1])
    person, queue = problem.ends[side], problem.ends[1 - side]
    working, places = problem.room[side], problem.room[1 - side]
    if working.max() > 1 or len(places) > _MOST_QUEUES:
        return None
    pairs = np.full((len(working), len(places) + 1), -1)
    pairs[person, queue] = np.arange(len(gains))
    allowed = (working[person] > 0) & (places[queue] > 0)
    allowed[exclude] = False
    table = np.where((pairs >= 0) & allowed[pairs], gains[pairs], -np.inf)
    everyone = not problem.partial and problem.size == working.sum()
    table[:, -1] = np.where((working if everyone else problem.need[side]) > 0, -np.inf, 0)
    table[person[include]] = -np.inf
    table[person[include], queue[include]] = gains[include]
    benched = (0, len(working)) if problem.partial else (len(working) - problem.size,) * 2
    full = not problem.partial and problem.size == places.sum()
    least = np.append(places if full else problem.need[1 - side], benched[0])
    roster = _Roster(table, (pairs >= 0) & limit.new[pairs], least, np.append(places, benched[1]))
    chosen = _best_places(roster, limit.most, effort * _MOVES_A_SOLVE)
    if chosen is None:
        return None
    found: Ints = pairs[np.arange(len(working)), chosen]
    return found[found >= 0]


@dataclass(frozen=True, eq=False)
class _Roster:
    """Each person takes one place. The last queue is the bench, and stands for no pair."""

    gains: Floats
    """People by queues, with -inf where a place is not allowed."""
    new: Bools
    """The places that count as a change."""
    least: Ints
    most: Ints


def _best_places(roster: _Roster, max_changes: int, most_moves: int) -> Ints | None:
    """Each person's queue. None if there is no such roster, or if it would take too long.

    A state is the head counts, with everyone still to come in their old place, and the changes so far.
    """
    people, queues = roster.gains.shape
    bench = queues - 1
    old = (roster.gains[:, :bench] > -np.inf) & ~roster.new[:, :bench]
    homes = np.where(old.any(axis=1), old.argmax(axis=1), bench)
    counts = np.bincount(homes, minlength=queues)[None, :]
    digits = (counts[0, :bench] + max_changes + 1).tolist()
    if old.sum(axis=1).max() > 1 or math.prod(digits) * (max_changes + 1) >= 2**63:
        return None
    units = np.append(np.cumprod([max_changes + 1, *digits[:-1]], dtype=np.int64), 0)
    totals, changes = np.zeros(1), np.zeros(1, dtype=np.intp)
    trail: list[tuple[Ints, Ints]] = []
    work = 0
    for person, home in enumerate(homes.tolist()):
        # The states grow in number, so the people to come will cost at least as much each.
        if work + counts.size * (people - person) > most_moves:
            return None
        work += counts.size
        counts[:, home] -= 1
        # Only a change fills an empty place in a queue, or takes a person off the bench.
        short = roster.least[:bench] - counts[:, :bench]
        needed = np.maximum(short, 0).sum(axis=1, keepdims=True) - np.c_[short > 0, np.zeros(len(short), int)]
        idle = counts[:, bench:] - roster.most[bench] + (np.arange(queues) == bench)
        used = changes[:, None] + roster.new[person]
        viable = (used + np.maximum(needed, idle) <= max_changes) & (roster.gains[person] > -np.inf)
        state, place = np.nonzero(viable)
        if not len(state):
            return None
        totals, changes = totals[state] + roster.gains[person, place], used[state, place]
        keys = (counts @ units)[state] + units[place] + changes
        order = np.lexsort((-totals, keys))
        kept = order[np.diff(keys[order], prepend=-1) != 0]
        state, place, totals, changes = state[kept], place[kept], totals[kept], changes[kept]
        counts = counts[state]
        counts[np.arange(len(kept)), place] += 1
        trail.append((state, place))
    complete = np.flatnonzero(((roster.least <= counts) & (counts <= roster.most)).all(axis=1))
    if not len(complete):
        return None
    places, last = np.empty(people, dtype=np.intp), complete[totals[complete].argmax()]
    for person in reversed(range(people)):
        last, places[person] = (column[last] for column in trail[person])
    return places
