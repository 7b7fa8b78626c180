"""The observer set that a learner takes when it is given none."""

from weakref import WeakKeyDictionary

from .._game import Game
from ._rank_greedy import rank_greedy
from ._rotation import rotation, rotation_obstacle
from ._set import ObserverSet

# A search can take thousands of solves, and comparisons build many learners on one game.
_built: WeakKeyDictionary[Game, ObserverSet] = WeakKeyDictionary()


def default_observers(game: Game) -> ObserverSet:
    if game not in _built:
        _built[game] = rank_greedy(game) if rotation_obstacle(game) else rotation(game)
    return _built[game]
