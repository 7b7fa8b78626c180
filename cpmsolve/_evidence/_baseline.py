"""What the old rule would play on a step."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from .._models import Posterior
from .._problem import Game, Played, Step, positions_in
from ..oracles import Oracle, Solution
from ..oracles._toolkit import solution_of


class StandingBaseline:
    """A solution of the standing game, or None, and what becomes of it in other steps.

    `resolve` may solve, so what it finds is noted with the ask, and `recall` reads it back.
    """

    def __init__(self, standing: Game, solution: Solution | None) -> None:
        self._standing, self.solution = standing, solution
        # A study may be given another baseline later, and the notes on this one then no longer apply.
        names = [] if solution is None else sorted(map(repr, solution.items))
        self._fingerprint = zlib.crc32(repr(names).encode())

    def resolve(self, step: Step, posterior: Posterior) -> Solution | None:
        """The step's own baseline or else the standing one, with the best stand-ins for what is absent.

        It is None where neither applies. Limits on change do not bind it.
        """
        free = step.unlimited()
        if step.baseline is not None:
            return _allowed(free, step.baseline, posterior)
        return solution_in_step(self.solution, self._standing, free, posterior)

    def notes(self, step: Step, resolved: Solution | None) -> dict[str, Any]:
        """Nothing, unless the step's baseline is not the one that was given."""
        given = self.solution if step.baseline is None else step.baseline
        if resolved is given:
            return {}
        fields = None if resolved is None else [resolved.indices, resolved.amounts, resolved.offset]
        return {"baseline": fields, "baseline_for": self._fingerprint}

    def recall(self, played: Played) -> Solution | None:
        """The baseline of a step that was played."""
        notes = played.notes
        if "baseline" in notes and (
            played.baseline is not None or notes["baseline_for"] == self._fingerprint
        ):
            if notes["baseline"] is None:
                return None
            indices, amounts, offset = notes["baseline"]
            return solution_of(played.outcomes.labels, indices, 0.0, amounts=amounts, offset=offset)
        if played.baseline is not None:
            return played.baseline
        if self.solution is None or notes.get("other_oracle"):
            return None
        return _credited(self.solution, played)


def solution_in_step(
    solution: Solution | None, standing: Game, step: Step, posterior: Posterior
) -> Solution | None:
    """A solution of the standing game in another step, or None if it is none there.

    A game that only lacks some of the standing game's names counts as one with absences.
    """
    if solution is None:
        return None
    oracle = step.game.oracle
    if oracle is standing.oracle:
        return _allowed(step, solution, posterior)
    positions = positions_in(oracle.labels, solution.labels.take(solution.indices))
    if (positions >= 0).all():
        x = np.zeros(oracle.n)
        x[positions] = solution.amounts
        try:
            same = oracle.solution(x)
        except ValueError:
            return None
        return _allowed(step, same, posterior)
    if not oracle.binary or (positions_in(standing.oracle.labels, oracle.labels) < 0).any():
        return None
    return step.nearest(np.sort(positions[positions >= 0]), posterior.mean)


def _allowed(step: Step, solution: Solution, posterior: Posterior) -> Solution:
    return solution if step.allows(solution) else step.nearest(solution.indices, posterior.mean)


def _credited(baseline: Solution, played: Played) -> Solution | None:
    """For a step that was asked for before this baseline was known. Its stand-ins are as good as its average item."""
    labels = played.outcomes.labels
    if labels is baseline.labels and not len(played.absent):
        return baseline
    positions = positions_in(labels, baseline.labels.take(baseline.indices))
    present = np.flatnonzero((positions >= 0) & ~np.isin(positions, played.absent))
    if not len(present):
        return None
    present = present[positions[present].argsort()]
    amounts = baseline.amounts[present]
    scale = stand_in_scale(baseline.amounts.sum(), amounts.sum(), played.solution.amounts.sum())
    return solution_of(labels, positions[present], 0.0, amounts=scale * amounts, offset=baseline.offset)


def stand_in_scale(whole: float, present: float, played: float) -> float:
    """By how much to scale the `present` part of a solution, so that it has as many stand-ins as were `played`."""
    if present <= 0 or whole <= present:
        return 1.0
    return float(np.clip(played, present, whole) / present)


def same_oracle(one: Oracle, other: Oracle) -> bool:
    """Whether two oracles describe the same solutions. A study that is opened again has new objects."""
    if one is other:
        return True
    if type(one) is not type(other) or one.n != other.n or (description := one.describe()) is None:
        return False
    return _equal(description, other.describe())


def _equal(one: object, other: object) -> bool:
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        # Small parts first: two trips differ in their ends, and share a large network.
        keys = sorted(one, key=lambda key: isinstance(one[key], dict))
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in keys)
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return bool(np.array_equal(np.asarray(one), np.asarray(other)))
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other)
