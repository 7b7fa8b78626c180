"""GCB's regret bounds. Equation numbers are those of the paper's supplement; results are in reward units."""

import math

import numpy as np

from .._game import Game
from ..observers import ObserverSet
from ..oracles import Solution
from ..oracles._arrays import Floats
from ..oracles._oracle import worst_bound
from ._lead import proved_lead


def largest_gap(game: Game, observers: ObserverSet) -> float:
    """R_max: an upper bound on the regret of one step, whatever the means."""
    oracle, sign = game.oracle, game._sign
    swing = game._lipschitz * float(np.linalg.norm(game._high - game._low))  # of a gap, from the middle
    if oracle.linear:
        monotone = oracle.ranges[0].min() >= 0
        good, bad = game.bounds[::-sign] if monotone else (game._middle, game._middle)
        if (worst := worst_bound(oracle, bad)) is not None:
            return sign * (_proved(oracle.best(good)) - worst) + (0 if monotone else swing)
    # No worst solution is known, but only observers and the best under some estimate are played.
    exploring = swing + observers._gaps(game, game._middle, _proved(oracle.best(game._middle))).max()
    clipped = observers.rank == game.n
    exploiting = 2 * (swing if clipped else game._lipschitz * observers.beta * game._scale)
    return float(max(exploring, exploiting))


def worst_case_regret(game: Game, observers: ObserverSet, horizon: int) -> float:
    """Theorem 4.1, equation 72. Equation 78 sums 4Lβ t^(-1/3) to (8/3) Lβ T^(2/3); the integral gives 6."""
    size, log_size, r_max = len(observers), game.oracle.log_size, largest_gap(game, observers)
    exploring = r_max * size * horizon ** (2 / 3) * (math.log(horizon) + 2 * log_size)
    exploiting = 6 * game._lipschitz * observers.beta * game._scale * horizon ** (2 / 3)
    return float(exploring + exploiting + r_max * (size + 4 * _rare(game)))


def instance_regret(game: Game, observers: ObserverSet, alpha: float, horizon: int, means: Floats) -> float:
    """Theorem 4.2, equation 184. Its L²β² is written α/24, as in equation 193, so a larger α is covered."""
    oracle = game.oracle
    best, lead, _ = proved_lead(game, means)
    if lead <= 1e-12 * game._scale:
        raise ValueError(
            "Theorem 4.2 needs a unique best solution, and under these means none is proved to be"
        )
    least_gap = lead / game._scale
    worst = worst_bound(oracle, means) if oracle.linear else None
    most_gap = largest_gap(game, observers) if worst is None else game._sign * (best.value - worst)
    log_t = math.log(horizon)
    rounds = 4 * alpha / least_gap**2 * (log_t + 2 * oracle.log_size) + 4 * _rare(game) * log_t + 1
    early_steps = 3 * _rare(game) + 941 * (alpha / 24) ** 1.5 / least_gap**3
    return float(observers._gaps(game, means, best.value).sum() * rounds + most_gap * early_steps)


def _rare(game: Game) -> float:
    """e² / |X|⁴"""
    return math.exp(2 - 4 * game.oracle.log_size)


def _proved(solution: Solution) -> float:
    if solution.bound is None:
        raise ValueError("the oracle gave neither an optimum nor a bound, so no regret bound can be proved")
    return solution.bound
