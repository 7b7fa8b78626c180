"""GCB's regret bounds. Equation numbers are those of the paper's supplement; results are in reward units."""

import math

import numpy as np

from ..._problem import Step, tie_break
from ...observers._set import Round
from ...oracles import Solution
from ...oracles._toolkit import Floats
from ._lead import proved_lead


def largest_gap(step: Step, observers: Round) -> float:
    """R_max: an upper bound on the regret of one step, whatever the means."""
    oracle, sign, middle, (low, high) = step.oracle, step.sign, step.outcomes.middle, step.game.bounds
    swing = step.lipschitz * float(np.linalg.norm(high - low))  # of a gap, from the middle
    if oracle.linear:
        monotone = oracle.ranges[0].min() >= 0
        good, bad = step.game.bounds[::-sign] if monotone else (middle, middle)
        if (worst := oracle.worst_bound(step.weights(bad))) is not None:
            return sign * (_proved(oracle.best(step.weights(good))) - worst) + (0 if monotone else swing)
    # No worst solution is known, but only observers and the best under some estimate are played.
    exploring = swing + observers.gaps(step, middle, _proved(oracle.best(step.weights(middle)))).max()
    clipped = observers.rank == step.game.n
    exploiting = 2 * (swing if clipped else step.lipschitz * observers.beta * step.outcomes.scale)
    return float(max(exploring, exploiting))


def require_exact(step: Step) -> None:
    """An oracle of a user's may admit that it is inexact only in its answers."""
    low, high = step.game.bounds
    trials = step.outcomes.middle, low + (high - low) * tie_break(step.game.n)
    if not step.oracle.exact or not all(step.best(means).optimal for means in trials):
        raise ValueError(
            "the theorems need an oracle that is exact, with no gap and no time limit. With this one, only "
            "recommend().gap_bound() can be proved, and only if the oracle gives bounds"
        )


def worst_case_regret(step: Step, observers: Round, horizon: int) -> float:
    """Theorem 4.1, equation 72. Equation 78 sums 4Lβ t^(-1/3) to (8/3) Lβ T^(2/3); the integral gives 6."""
    size, log_size, r_max = len(observers), step.oracle.log_size, largest_gap(step, observers)
    exploring = r_max * size * horizon ** (2 / 3) * (math.log(horizon) + 2 * log_size)
    exploiting = 6 * step.lipschitz * observers.beta * step.outcomes.scale * horizon ** (2 / 3)
    return float(exploring + exploiting + r_max * (size + 4 * _rare(step)))


def instance_regret(step: Step, observers: Round, alpha: float, horizon: int, means: Floats) -> float:
    """Theorem 4.2, equation 184. Its L²β² is written α/24, as in equation 193, so a larger α is covered."""
    oracle = step.oracle
    best, lead, _ = proved_lead(step, means)
    if lead <= 1e-12 * step.outcomes.scale:
        raise ValueError(
            "Theorem 4.2 needs a unique best solution, and under these means none is proved to be"
        )
    least_gap = lead / step.outcomes.scale
    worst = oracle.worst_bound(step.weights(means)) if oracle.linear else None
    most_gap = largest_gap(step, observers) if worst is None else step.sign * (best.value - worst)
    log_t = math.log(horizon)
    rounds = 4 * alpha / least_gap**2 * (log_t + 2 * oracle.log_size) + 4 * _rare(step) * log_t + 1
    early_steps = 3 * _rare(step) + 941 * (alpha / 24) ** 1.5 / least_gap**3
    return float(observers.gaps(step, means, best.value).sum() * rounds + most_gap * early_steps)


def _rare(step: Step) -> float:
    """e² / |X|⁴"""
    return math.exp(2 - 4 * step.oracle.log_size)


def _proved(solution: Solution) -> float:
    if solution.bound is None:
        raise ValueError("the oracle gave neither an optimum nor a bound, so no regret bound can be proved")
    return solution.bound
