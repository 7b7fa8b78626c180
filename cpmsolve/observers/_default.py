"""The observer set that a learner takes: the one that it is given, if that fits, or the default."""

from copy import copy
from weakref import WeakKeyDictionary

import numpy as np

from .._problem import Game
from ..oracles import Solution
from ._probe import Prober
from ._rank_greedy import rank_greedy
from ._rotation import rotation, rotation_obstacle
from ._set import ObserverSet, Round
from ._stopwatch import Stopwatch

# A search can take thousands of solves, and comparisons build many learners on one game.
_built: WeakKeyDictionary[Game, ObserverSet] = WeakKeyDictionary()


def default_observers(game: Game) -> ObserverSet:
    if game not in _built:
        _built[game] = rank_greedy(game) if rotation_obstacle(game) else rotation(game)
    return _built[game]


def fitting(observers: ObserverSet, game: Game) -> ObserverSet:
    """A user's observers, checked against the game unless they were built on its very oracle."""
    if not isinstance(observers, ObserverSet):
        raise TypeError(
            "observers must come from cpmsolve.observers.rotation or rank_greedy, "
            f"not be a {type(observers).__name__}"
        )
    one_round = observers.round
    oracle, theirs = game.oracle, one_round.oracle
    if one_round.feedback != game.feedback or (theirs is not oracle and theirs.labels != oracle.labels):
        raise ValueError("observers were built for another game: its outcomes or its feedback differ")
    same_volume = np.array_equal(one_round.volume, game.volume)
    if theirs is oracle and same_volume:
        return observers
    fitted, prober = copy(one_round), Prober(game, Stopwatch())
    try:
        fitted.oracle, fitted.solutions = oracle, [oracle.solution(each.x) for each in one_round.solutions]
    except ValueError as error:
        raise ValueError(f"observers were built for another game: in this one, {error}") from None
    view, played = prober.step.view, map(fitted.observer, range(len(fitted)))
    volume_matters = not same_volume and view.audit_size is None
    if volume_matters and not all(view.rows(x).same_as(rows) for x, rows in played):
        raise ValueError("observers were built for another game: its volumes differ")
    if observers.rank < game.n and not (oracle.linear and _sees_differences(fitted, prober)):
        raise ValueError("observers were built for another game: they cannot tell this one's solutions apart")
    fitted.volume, fitted.proved = game.volume, prober.proved
    return ObserverSet(fitted)


def _sees_differences(one_round: Round, prober: Prober) -> bool:
    """Solutions are level along a random direction that the rows do not see, unless they differ unseen."""
    (direction,) = prober.random_directions(1)
    direction -= one_round.inverse @ (one_round.rows @ direction)

    def level(solutions: list[Solution]) -> bool:
        differences = [prober.volume * (other.x - solutions[0].x) for other in solutions[1:]]
        return all(abs(each @ direction) <= 1e-6 * np.linalg.norm(each) for each in differences)

    if prober.is_level(direction):
        return True
    if not level(list(prober.detours(direction))):
        return False
    ends = prober.exact_extremes(direction)
    if not all(end.optimal for end in ends):
        prober.give_up()
    return level(ends)
