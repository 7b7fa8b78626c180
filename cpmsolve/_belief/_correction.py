"""Mend what the filter loses by taking effects as independent, without ever forming their covariance.

Effects that always come in the same sum cannot be told apart by it. The filter misses that, and grows sure of each.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..oracles._toolkit import Floats
from ._effects import Effects, Evidence

_MOST_ITERATIONS = 300


def corrected(
    after: Effects, before: Effects, evidence: Evidence, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The exact means of `after`, which the filter made of `before` and `evidence`, and each one's own variance.

    One random probe measures how far each kind's variances really fell in all (Hutchinson's trace estimate).
    Those are for fitting scales. The filter's smaller ones are nearer the truth about the sums that were seen.
    """
    alone = before.slot < 0
    probe = np.sqrt(before.variance) * rng.choice([-1.0, 1.0], len(alone)) * alone
    gain = _gain(before, evidence)
    shift, echo = gain(evidence.y - evidence.rows @ before.mean), gain(evidence.rows @ probe)
    if shift is None or echo is None:
        return after.mean, after.marginals()
    fall = (before.variance - after.variance) * alone
    real, claimed = np.bincount(before.kinds, probe * echo), np.bincount(before.kinds, fall)
    overstated = 1 - real.clip(0, claimed) / (claimed + 1e-300)
    return before.mean + shift, after.marginals() + fall * overstated[before.kinds]


def _gain(effects: Effects, evidence: Evidence) -> Callable[[Floats], Floats | None]:
    """How errors e move the means: P Hᵀ (H P Hᵀ + R)⁻¹ e, by conjugate gradients. None if those are too slow."""
    from scipy.sparse.linalg import LinearOperator, cg

    scale, size, rows = evidence.noise**-0.5, len(effects.joint), evidence.rows.sparse(len(effects.mean))

    def moved(pull: Floats) -> Floats:
        load = (scale * pull) @ rows
        shift: Floats = effects.variance * load
        shift[effects.joint] = effects.covariance[:size, :size] @ load[effects.joint]
        return shift

    total = LinearOperator((len(scale),) * 2, lambda pull: pull + scale * (rows @ moved(pull)), dtype=float)

    def gain(errors: Floats) -> Floats | None:
        pull, failed = cg(total, scale * errors, rtol=1e-3, maxiter=_MOST_ITERATIONS)
        return None if failed else moved(pull)

    return gain
