"""Improve an observer set by swapping actions so that its determinant grows.

At a local maximum the rows form a barycentric spanner, which keeps the inverse, and so β_σ, small.
"""

import numpy as np

from .._model import Rows
from ..oracles import Solution
from ..oracles._arrays import Floats
from ._probe import Prober

_SWEEPS = 2
_WORTHWHILE = 1.1


def improved_by_swaps(
    prober: Prober, actions: list[tuple[Solution, Rows]], basis: Floats
) -> list[tuple[Solution, Rows]] | None:
    """Actions that span the same `basis`, or None if no swap helped."""
    if not len(basis):
        return None
    improved = list(actions)
    shown = [_per_unit_of_noise(rows, basis.shape[1]) @ basis.T for _, rows in actions]
    for _ in range(_SWEEPS):
        pseudo_inverse = np.linalg.pinv(np.vstack(shown))
        covariance = pseudo_inverse @ pseudo_inverse.T
        before = list(improved)
        for place, old in enumerate(shown):
            # What this action alone shows: a replacement should reach further along it.
            direction = prober.rng.choice([-1.0, 1.0], len(old)) @ old @ covariance @ basis
            if not direction.any():  # its rows cancelled
                continue
            for solution in prober.detours(direction) or prober.extremes(direction):
                rows = prober.view(solution, direction)
                matrix = _per_unit_of_noise(rows, basis.shape[1])
                new = matrix @ basis.T
                if not np.isclose(np.linalg.norm(new), np.linalg.norm(matrix), rtol=1e-12, atol=0):
                    continue  # it leaves the span
                if (updated := _swapped(covariance, shown[place], new)) is not None:
                    covariance, shown[place], improved[place] = updated, new, (solution, rows)
        if improved == before:
            break
    return None if improved == actions else improved


def _per_unit_of_noise(rows: Rows, n: int) -> Floats:
    matrix = rows.dense(n)[rows.sizes > 0]
    scaled: Floats = matrix / np.abs(matrix).sum(axis=1, keepdims=True)
    return scaled


def _swapped(covariance: Floats, old: Floats, new: Floats) -> Floats | None:
    """(MᵀM)⁻¹ with `new` rows for `old`, by Woodbury's identity, if that raises det(MᵀM) enough."""
    both = np.vstack([new, old])
    signs = np.repeat([1.0, -1.0], [len(new), len(old)])
    reach = both @ covariance
    core = np.diag(signs) + reach @ both.T
    if np.linalg.det(core) * signs.prod() < _WORTHWHILE:
        return None
    return covariance - reach.T @ np.linalg.solve(core, reach)
