"""Improve an observer set by swapping actions so that its determinant grows.

At a local maximum the rows form a barycentric spanner, which keeps the inverse, and so β_σ, small.
"""

from contextlib import suppress

import numpy as np

from ..oracles import TimeLimit
from ..oracles._toolkit import Floats, Ints
from ._probe import Prober
from ._span import Observer, scaled, times

_MOST_SWEPT_TWICE = 1000  # outcomes; a second sweep gains about a tenth, and takes seconds beyond that
_WORTHWHILE = 1.01
_MOST_PENDING = 64  # rows

Sparse = list[tuple[Ints, Floats]]


def improved_by_swaps(prober: Prober, observers: list[Observer], unseen: Floats) -> list[Observer] | None:
    """Observers that leave the same `unseen`, or None if no swap helped. When time runs out, the best so far."""
    improved, sweeps = list(observers), 2 if len(unseen) <= _MOST_SWEPT_TWICE else 1
    with (
        suppress(TimeLimit, np.linalg.LinAlgError),
        prober.stopwatch.stage("improving observers", sweeps * len(observers)) as advance,
    ):
        for _ in range(sweeps):
            before = list(improved)
            covariance = _Covariance([row for _, rows in improved for row in scaled(rows, 1)], unseen)
            for place, observer in enumerate(before):
                improved[place] = _replacement(prober, observer, covariance, unseen)
                advance(1)
            if improved == before:
                break
    return None if improved == observers else improved


class _Covariance:
    """(MᵀM)⁻¹, for rows that are scaled to equal noise, as rows are swapped.

    A pass over the matrix costs more than a solve, so corrections wait and are made many at a time.
    """

    def __init__(self, rows: Sparse, unseen: Floats) -> None:
        n = len(unseen)
        dense = np.zeros((len(rows), n))
        for row, (indices, data) in zip(dense, rows, strict=True):
            row[indices] = data
        # The unseen directions only make it invertible: no row has a part in them.
        self._matrix = np.asarray(np.linalg.inv(dense.T @ dense + unseen @ unseen.T), dtype=np.float64)
        self._left, self._right = np.empty((n, 0)), np.empty((0, n))

    def reach(self, rows: Sparse) -> Floats:
        """The rows times the covariance."""
        return times(rows, self._matrix) - times(rows, self._left) @ self._right

    def gain(self, old: Sparse, new: Sparse) -> float:
        """The factor by which det(MᵀM) would grow with `new` rows for `old`."""
        return float(np.linalg.det(self._core(old, new)[0])) * (-1.0) ** len(old)

    def swap(self, old: Sparse, new: Sparse) -> None:
        """Put `new` rows in the place of `old`, by Woodbury's identity."""
        core, reach = self._core(old, new)
        self._left = np.hstack([self._left, reach.T])
        self._right = np.vstack([self._right, np.linalg.solve(core, reach)])
        if len(self._right) >= _MOST_PENDING:
            self._matrix -= self._left @ self._right
            self._left, self._right = self._left[:, :0], self._right[:0]

    def _core(self, old: Sparse, new: Sparse) -> tuple[Floats, Floats]:
        reach = self.reach(new + old)
        return np.diag([1.0] * len(new) + [-1.0] * len(old)) + times(new + old, reach.T), reach


def _replacement(prober: Prober, observer: Observer, covariance: _Covariance, unseen: Floats) -> Observer:
    """The best action found for this one's place, which may be itself. Updates `covariance`."""
    old = scaled(observer[1], 1)
    # What this action alone shows: a replacement should reach further along it.
    direction = prober.rng.choice([-1.0, 1.0], len(old)) @ covariance.reach(old)
    if not direction.any():  # it has no rows, or they cancelled
        return observer
    most, best = _WORTHWHILE, None
    for solution in prober.far_along(direction):
        rows = prober.view(solution, direction)
        new = scaled(rows, 1)
        if np.linalg.norm(times(new, unseen)) < 1e-9 and (gain := covariance.gain(old, new)) > most:
            most, best, observer = gain, new, (solution, rows)
    if best is not None:
        covariance.swap(old, best)
    return observer
