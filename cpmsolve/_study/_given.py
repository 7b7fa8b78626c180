"""The games that a user gives, beside the study's own copy of the standing game."""

from __future__ import annotations

import warnings
from contextlib import suppress

from .._learners import BayesianLearner
from .._problem import Game, require_game
from ..oracles._toolkit import Floats, Ints
from ._handle import Handle
from ._storage._games import described, self_contained


def shown_order(handle: Handle) -> Ints | None:
    """Where the user's game has each stored edge, if arrays are to follow its order and not the stored one.

    A graph can list its edges in another order in each process. Only learners that go by name can follow that.
    """
    return handle.standing.order(handle.setup) if issubclass(handle.setup.learner, BayesianLearner) else None


def warn_of_order(handle: Handle) -> None:
    if handle.standing.order(handle.setup) is not None and shown_order(handle) is None:
        warnings.warn(
            "game lists the study's edges in another order: arrays follow study.game.oracle.labels",
            stacklevel=3,
        )


def shown_game(handle: Handle) -> Game:
    """The standing game. It is the user's own if the stored one has another order, or lacks its functions."""
    standing, offered = handle.standing, handle.standing.offered_game
    if offered is None or not standing.matches(handle.setup):
        return handle.setup.game
    if standing.order(handle.setup) is not None:
        return handle.setup.game if shown_order(handle) is None else offered
    namers = offered.given["outcome_of"], getattr(offered.feedback, "groups", None)
    return offered if any(map(callable, namers)) else handle.setup.game


def shown(handle: Handle, values: Floats) -> Floats:
    """A copy, in the order of `shown_game`."""
    return values.copy() if (order := shown_order(handle)) is None else values[order.argsort()]


def own_game(handle: Handle, game: Game | None) -> Game | None:
    """A step's own game, or None if it is the standing one."""
    setup, standing, parts = handle.setup, handle.standing, handle.log.parts
    if game is None and shown_order(handle) is not None:
        game = standing.offered_game
    if game is None or game is setup.game:
        return None
    require_game(game)
    if game is standing.offered_game and standing.matches(setup) and standing.order(setup) is None:
        return None
    if game.oracle.labels != setup.game.oracle.labels or not self_contained(description := described(game)):
        return game
    with suppress(TypeError):  # what cannot be stored is another game
        if parts.digest(description) == parts.digest(setup.description):
            return None
    return game
