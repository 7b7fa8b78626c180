"""The observer set that a learner takes: the one that it is given, if that fits, or the default."""

from copy import copy
from weakref import WeakKeyDictionary

import numpy as np

from .._game import Game
from ._probe import Prober
from ._rank_greedy import rank_greedy
from ._rotation import rotation, rotation_obstacle
from ._set import ObserverSet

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
    oracle, theirs = game.oracle, observers._oracle
    if observers._feedback != game.feedback or (theirs is not oracle and theirs.labels != oracle.labels):
        raise ValueError("observers were built for another game: its outcomes or its feedback differ")
    if theirs is oracle:
        return observers
    fitted = copy(observers)
    try:
        fitted._oracle, fitted._solutions = oracle, [oracle.solution(each.x) for each in observers._solutions]
    except ValueError as error:
        raise ValueError(f"observers were built for another game: in this one, {error}") from None
    if observers.rank < game.n and not (oracle.linear and _sees_differences(observers, game)):
        raise ValueError("observers were built for another game: they cannot tell this one's solutions apart")
    return fitted


def _sees_differences(observers: ObserverSet, game: Game) -> bool:
    """Solutions are level along a random direction that the rows do not see, unless they differ unseen."""
    prober = Prober(game)
    direction = prober.rng.standard_normal(game.n)
    direction -= observers._inverse @ (observers._rows @ direction)
    first, last = prober.extremes(direction)
    difference = first.x - last.x
    return bool(abs(difference @ direction) <= 1e-6 * np.linalg.norm(difference))
