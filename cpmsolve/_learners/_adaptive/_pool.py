"""The solutions that a learner keeps from step to step, so that it needs few solves."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..._problem import Step, tie_break
from ..._state import Stateful
from ...oracles import Oracle, Solution
from ...oracles._toolkit import altered, dot


class Candidate(NamedTuple):
    solution: Solution
    origin: int
    """The `signature` of the step in which it was found."""


Candidates = dict[float, Candidate]
"""By fingerprint, which is far quicker to compare than a solution."""


def candidates(step: Step, solutions: Iterable[Solution]) -> Candidates:
    weights, origin = tie_break(step.game.n), signature(step)
    return {dot(solution, weights): Candidate(solution, origin) for solution in solutions}


def signature(step: Step) -> int:
    """Equal for steps that leave out and pin the same, and 0 for those that do neither."""
    limits = step.restrictions
    parts = [limits.absent, limits.pinned, *(limits.closed[kind] for kind in sorted(limits.closed))]
    if not any(map(len, parts)):
        return 0
    return 1 + zlib.crc32(repr([part.tolist() for part in parts]).encode())


class Pool(Stateful):
    """Solutions of the standing game's oracle. A step with another oracle neither uses nor changes them."""

    _remembered = ("_solutions", "_origins")

    def __init__(self, standing: Step) -> None:
        self._standing = standing
        self._solutions: list[Solution] = []
        self._origins: list[int] = []

    def serves(self, step: Step) -> bool:
        """By content, since a study that is opened again has new objects."""
        return _same_oracle(self._standing.game.oracle, step.game.oracle)

    def offer(self, step: Step) -> Candidates:
        """Those that use what the step pins, and nothing that it leaves out. `is_allowed` has the last word."""
        weights, limits = tie_break(step.game.n), step.restrictions
        kept = list(map(Candidate, self._solutions, self._origins))
        if len(limits.absent) or len(limits.pinned):
            marks = np.zeros(step.game.n)
            marks[limits.absent], marks[limits.pinned] = -np.inf, 1
            kept = [each for each in kept if marks[each.solution.indices].sum() == len(limits.pinned)]
        return {dot(each.solution, weights): each for each in kept}

    def keep(self, kept: Iterable[Candidate]) -> None:
        labels, kept = self._standing.outcomes.labels, list(kept)
        self._solutions = [altered(each.solution, labels=labels) for each in kept]
        self._origins = [each.origin for each in kept]


def is_surely_allowed(step: Step, candidate: Candidate) -> bool:
    """For one that the pool offered. Without some items, a problem may have solutions that it otherwise lacks."""
    return candidate.origin == signature(step) or not (candidate.origin or step.restrictions.closed)


def is_allowed(step: Step, candidate: Candidate) -> bool:
    try:
        return is_surely_allowed(step, candidate) or bool(step.oracle.solution(candidate.solution.x))
    except ValueError:
        return False


def _same_oracle(one: Oracle, other: Oracle) -> bool:
    if one is other:
        return True
    if type(one) is not type(other) or one.n != other.n or (description := one.describe()) is None:
        return False
    return _equal(description, other.describe())


def _equal(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        # Small parts first: two trips differ in their ends, and share a large network.
        keys = sorted(one, key=lambda key: isinstance(one[key], dict))
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in keys)
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return bool(np.array_equal(one, other))
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other)
