"""The games that a user gives, beside the study's own copy of the standing game."""

from __future__ import annotations

from contextlib import suppress

from ..._learners import BayesianLearner
from ..._problem import Game, require_game
from ...oracles._toolkit import Floats, Ints
from .._storage._games import described, self_contained
from ._replica import Replica


def shown_order(replica: Replica) -> Ints | None:
    """A graph can list its edges in another order in each process. Learners that go by name follow the user's."""
    return replica.standing.order(replica.setup) if isinstance(replica.learner, BayesianLearner) else None


def shown_game(replica: Replica) -> Game:
    return (shown_order(replica) is not None and replica.standing.offered_game) or replica.game


def shown(replica: Replica, values: Floats) -> Floats:
    """A copy, in the order of `shown_game`."""
    return values.copy() if (order := shown_order(replica)) is None else values[order.argsort()]


def own_game(replica: Replica, given: Game | None) -> Game | None:
    """A step's own game, or None if it is the standing one."""
    if (game := shown_game(replica) if given is None else given) is replica.game:
        return None
    require_game(game)
    if game.n != replica.game.n or not self_contained(description := described(game)):
        return game
    with suppress(TypeError):  # what cannot be stored is another game
        if replica.log.parts.digest(description) == replica.log.parts.digest(replica.setup.description):
            return None
    return game
