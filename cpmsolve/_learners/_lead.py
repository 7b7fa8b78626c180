"""The lead of the best solution over the second best, which GCB and PEGE2 test."""

import math

from .._game import Game
from ..observers import ObserverSet
from ..oracles import Solution, TimeLimit
from ..oracles._arrays import Floats


def require_second_best(game: Game, learner: str) -> None:
    oracle = game.oracle
    if math.isinf(oracle.log_size):
        need = "finitely many solutions, and the oracle's log_size is infinite"
    elif not oracle.ranks:
        need = "the second-best solution: give the oracle `second_best`"
    elif not oracle.linear and oracle.lipschitz is None:
        need = "a Lipschitz constant for a non-linear reward: give the oracle `lipschitz`"
    else:
        return
    others = "Learner, Thompson and PEGE take" if oracle.linear else "PEGE takes"
    raise ValueError(f"{learner} needs {need}. {others} this game as it is")


def proved_lead(game: Game, means: Floats) -> tuple[Solution, float, bool]:
    """The best solution, by how much at least it beats every other, and whether that figure is exact."""
    try:
        best, *others = game.oracle.top(means, 2)
    except TimeLimit:  # which is not the same as having no second solution
        return game.oracle.best(means), -math.inf, False
    if not others:
        return (best, math.inf, True) if best.optimal else (best, -math.inf, False)
    second = others[0]
    lead = -math.inf if second.bound is None else game._sign * (best.value - second.bound)
    if not game.oracle.repeatable and abs(lead) <= 1e-9 * game._scale:
        best = game._greedy(means)
    return best, lead, second.optimal


def lead_drift(game: Game, observers: ObserverSet, rounds: int, more: int) -> float:
    """The most that `more` rounds can add to the lead.

    Two rounds' estimates lie within 2β of each other, and a difference of rewards is 2L-Lipschitz.
    """
    return 4 * game._lipschitz * observers.beta * game._scale * more / (rounds + more)
