"""Sparse observer sets for feedback that shows chosen items: cover the items with a few solutions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import overload

import numpy as np

from .._problem import Rows, offsets
from ..oracles import Oracle, Solution
from ..oracles._toolkit import Floats, Ints, Survey
from ._inverse import require_room
from ._probe import Prober
from ._rotation import audit_rows, audits_within, in_groups, leave_one_out
from ._set import Round

_ATTEMPTS = 3  # at a quick solution through an item


def covering_round(prober: Prober) -> Round | None:
    """A round that covers the items. None if the feedback is of another kind, or cannot isolate an item."""
    oracle, view = prober.game.oracle, prober.step.view
    if (s := view.audit_size) is None and not view.itemised:
        return None
    if not oracle.linear or oracle.ranges[0].min() < 0:
        return None
    if s is None or view.itemised:
        return _itemised(prober, s)
    return _summed(prober, s)


def _itemised(prober: Prober, s: int | None) -> Round | None:
    """Each solution is played until all its new items are seen, s at a time. None stands for all at once."""
    solutions, plays, audits, entries = _StoredAsChanges(prober.game.oracle), [], [], 0
    for solution, new in _covering_solutions(prober, 1):
        items = solution.indices
        groups = [items] if s is None or len(items) <= s else list(in_groups(new, items, s))
        require_room(entries := entries + sum(map(len, groups)))
        plays += [len(solutions)] * len(groups)
        audits += groups
        solutions.append(solution)
    if not audits:
        return None
    rows = Rows.each(np.concatenate(audits))
    return Round(prober.game, solutions, np.array(plays), rows, offsets([*map(len, audits)]), prober.proved)


def _summed(prober: Prober, s: int) -> Round | None:
    """One audit per item."""
    game = prober.game
    require_room(game.n * (s + 1))
    enough = 1 if s == 1 else s + 1
    solutions, known, audits = _StoredAsChanges(game.oracle), _KnownItems(game.n), []
    for solution, new in _covering_solutions(prober, enough):
        if len(solution.indices) < enough:
            return None
        audits.append(known.determine(new, solution.indices, s))
        solutions.append(solution)
    if not audits:
        return None
    plays = np.arange(len(audits)).repeat([len(part) for part in audits])
    return Round(
        game, solutions, plays, audit_rows(np.vstack(audits)), np.arange(len(plays) + 1), prober.proved
    )


def _covering_solutions(prober: Prober, enough: int) -> Iterator[tuple[Solution, Ints]]:
    """Solutions, each with the items that it is the first to use, until no solution has another.

    They have `enough` items where that is easy.
    """
    uncovered = np.ones(prober.game.n)
    with prober.stopwatch.stage("finding observers", len(uncovered)) as advance:
        for solution in _using_uncovered(prober, enough, uncovered):
            new = solution.indices[uncovered[solution.indices] > 0]
            uncovered[new] = 0
            advance(len(new))
            yield solution, new


def _using_uncovered(prober: Prober, enough: int, uncovered: Floats) -> Iterator[Solution]:
    """The caller updates `uncovered` after each."""
    # Too small to outweigh a new item. It breaks ties, and prefers large solutions close to the first.
    unit = 0.3 / max(prober.game.oracle.max_items, 1)
    if prober.survey is not None:
        yield from _through_each_item(prober, prober.survey, enough, uncovered)
        unit = -unit  # a large solution is what is slow to find
    nudge = unit * prober.rng.random(len(uncovered))
    while uncovered.any():
        solution = prober.furthest(uncovered + nudge)
        if not uncovered[solution.indices].any():
            solution = prober.furthest(uncovered)
        if not uncovered[solution.indices].any():
            if solution.bound is None or solution.bound > 1e-6:
                prober.give_up()
            return
        if uncovered.all():
            nudge[solution.indices] += 2 * unit
        yield solution


def _through_each_item(prober: Prober, survey: Survey, enough: int, uncovered: Floats) -> Iterator[Solution]:
    """Cheap routes through new items, as the route with the most is a longest path."""
    for attempt in range(_ATTEMPTS):
        for item in np.flatnonzero(uncovered).tolist():
            prober.stopwatch.seconds_left()
            if uncovered[item] and attempt and survey.rules_out(item):
                uncovered[item] = 0
            if uncovered[item]:
                costs = prober.rng.random(len(uncovered)) ** 4 if attempt else 1.1 - uncovered
                routes = (route for route in survey.through(costs, item) if len(route.indices) >= enough)
                yield from islice(routes, 1)


class _KnownItems:
    """The items that the audits so far determine, with the block of the matrix that each belongs to."""

    def __init__(self, n: int) -> None:
        self._block = np.arange(n)
        self._depth = np.zeros(n, dtype=np.intp)  # the length of the chain of estimates that it rests on

    def determine(self, new: Ints, items: Ints, s: int) -> Ints:
        """As many audits as there are `new` items, all within one solution's `items`."""
        if s == 1 or len(new) > s:
            audits = new[audits_within(len(new), s)]
            in_blocks = len(new) - len(new) % (s + 1)
            self._block[new[:in_blocks]] = new[: in_blocks : s + 1].repeat(s + 1)
            self._block[new[in_blocks:]] = self._block[audits[in_blocks:, 0]]
            self._depth[new[in_blocks:]] = 1
            return audits
        own = new[leave_one_out(len(new))] if len(new) > 1 else new[None]
        helpers = self._helpers(np.setdiff1d(items, new), s - own.shape[1])
        self._block[np.isin(self._block, self._block[np.concatenate([helpers, new])])] = new[0]
        self._depth[new] = self._depth[helpers].max() + 1
        return np.hstack([own, np.tile(helpers, (len(new), 1))])

    def _helpers(self, known: Ints, count: int) -> Ints:
        """Short chains keep β small, and taking all from one small block keeps the inverse sparse."""
        known = known[self._depth[known] <= np.sort(self._depth[known])[count - 1]]
        block = self._block[known]
        at_hand, size = np.bincount(block)[block], np.bincount(self._block)[block]
        ranked: Ints = known[np.lexsort((block, size, -np.minimum(at_hand, count)))]
        return ranked[:count]


class _StoredAsChanges(Sequence[Solution]):
    """Solutions kept as their differences from the first: a hub's many near copies then take little memory."""

    _MOST_CACHED_ITEMS = 1_000_000

    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self._first = np.empty(0)
        self._changes: list[tuple[Ints, Floats]] = []
        self._cache: dict[int, Solution] = {}

    def append(self, solution: Solution) -> None:
        x = solution.x
        if not self._changes:
            self._first = x
        changed = np.flatnonzero(x != self._first)
        self._changes.append((changed, x[changed]))

    def __len__(self) -> int:
        return len(self._changes)

    @overload
    def __getitem__(self, position: int) -> Solution: ...

    @overload
    def __getitem__(self, position: slice) -> list[Solution]: ...

    def __getitem__(self, position: int | slice) -> Solution | list[Solution]:
        if isinstance(position, slice):
            return [self[place] for place in range(len(self))[position]]
        if (solution := self._cache.get(position)) is None:
            changed, amounts = self._changes[position]
            x = self._first.copy()
            x[changed] = amounts
            if len(self._cache) * self._oracle.max_items > self._MOST_CACHED_ITEMS:
                self._cache.clear()
            solution = self._cache[position] = self._oracle.solution(x)
        return solution
