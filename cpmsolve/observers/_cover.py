"""Sparse observer sets for `SemiBandit` and `AuditedSum`: cover the items with a few solutions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._model import Game, Rows
from ..oracles import Infeasible, Oracle, Solution, TimeLimit
from ..oracles._arrays import Floats, Ints
from ._inverse import require_room
from ._rotation import audit_rows, audits_within, leave_one_out
from ._set import ObserverSet, Round


def semi_bandit_cover(game: Game) -> ObserverSet | None:
    actions, entries = [], 0
    for solution, _ in _covering_solutions(game.oracle, 1):
        require_room(entries := entries + len(solution.indices))
        actions.append((game.oracle.solution(solution.x), Rows.each(solution.indices)))
    return ObserverSet(Round.of(game, actions)) if actions else None


def audited_cover(game: Game, s: int) -> ObserverSet | None:
    """One audit per item. None if some item turns up in a solution too small to isolate it."""
    require_room(game.n * (s + 1))
    enough = 1 if s == 1 else s + 1
    solutions, known, audits = _StoredAsChanges(game.oracle), _KnownItems(game.n), []
    for solution, new in _covering_solutions(game.oracle, enough):
        if len(solution.indices) < enough:
            return None
        audits.append(known.determine(new, solution.indices, s))
        solutions.append(solution)
    if not audits:
        return None
    plays = np.arange(len(audits)).repeat([len(part) for part in audits])
    return ObserverSet(
        Round(game, solutions, plays, audit_rows(np.vstack(audits)), np.arange(len(plays) + 1))
    )


def _covering_solutions(oracle: Oracle, enough: int) -> Iterator[tuple[Solution, Ints]]:
    """Solutions, each with the items that it is the first to use, until no solution has another.

    They have `enough` items where that is easy.
    """
    uncovered = np.ones(oracle.n)
    if oracle._signs_are_slow:
        yield from _through_each_item(oracle, enough, uncovered)
    # Too small to outweigh a new item. It breaks ties, and prefers large solutions close to the first.
    unit = 0.3 / max(oracle.max_items, 1)
    nudge = unit * np.random.default_rng(0).random(oracle.n)
    while uncovered.any():
        solution = oracle.extreme(uncovered + nudge)
        if not uncovered[solution.indices].any():
            solution = oracle.extreme(uncovered)
        new = solution.indices[uncovered[solution.indices] > 0]
        if not len(new):
            if solution.bound is None or solution.bound > 1e-6:
                raise TimeLimit("time ran out in the search for observers: raise the oracle's time_limit")
            return
        if uncovered.all():
            nudge[new] += 2 * unit
        uncovered[new] = 0
        yield solution, new


def _through_each_item(oracle: Oracle, enough: int, uncovered: Floats) -> Iterator[tuple[Solution, Ints]]:
    """Cheap routes through new items, as the route with the most is a longest path. Updates `uncovered`."""
    for item in range(oracle.n):
        if not uncovered[item]:
            continue
        try:
            solution = oracle.best(1.1 - uncovered, include=[item])
        except Infeasible:
            uncovered[item] = 0
            continue
        if len(solution.indices) >= enough:
            new = solution.indices[uncovered[solution.indices] > 0]
            uncovered[new] = 0
            yield solution, new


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

    def __getitem__(self, position: Any) -> Any:
        if (solution := self._cache.get(position)) is None:
            changed, amounts = self._changes[position]
            x = self._first.copy()
            x[changed] = amounts
            if len(self._cache) * self._oracle.max_items > self._MOST_CACHED_ITEMS:
                self._cache.clear()
            solution = self._cache[position] = self._oracle.solution(x)
        return solution
