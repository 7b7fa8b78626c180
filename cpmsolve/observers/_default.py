"""The observer set that a learner takes: the one that it is given, if that fits, or the default."""

from copy import copy
from weakref import WeakKeyDictionary

import numpy as np

from .._model import Game
from ._probe import Prober
from ._rank_greedy import rank_greedy
from ._rotation import rotation, rotation_obstacle
from ._set import ObserverSet, Round, round_of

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
    one_round = round_of(observers)
    oracle, theirs = game.oracle, one_round.oracle
    if one_round.feedback != game.feedback or (theirs is not oracle and theirs.labels != oracle.labels):
        raise ValueError("observers were built for another game: its outcomes or its feedback differ")
    if theirs is oracle:
        return observers
    fitted = copy(one_round)
    try:
        fitted.oracle, fitted.solutions = oracle, [oracle.solution(each.x) for each in one_round.solutions]
    except ValueError as error:
        raise ValueError(f"observers were built for another game: in this one, {error}") from None
    if observers.rank < game.n and not (oracle.linear and _sees_differences(fitted, game)):
        raise ValueError("observers were built for another game: they cannot tell this one's solutions apart")
    return ObserverSet(fitted)


def _sees_differences(one_round: Round, game: Game) -> bool:
    """Solutions are level along a random direction that the rows do not see, unless they differ unseen."""
    prober = Prober(game)
    direction = prober.rng.standard_normal(game.n)
    direction -= one_round.inverse @ (one_round.rows @ direction)
    first, last = prober.extremes(direction)
    difference = first.x - last.x
    return bool(abs(difference @ direction) <= 1e-6 * np.linalg.norm(difference))
