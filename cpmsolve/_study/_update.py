"""Move a study on to another game, learner or options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._belief._prior import as_features
from .._learners import RoundLearner
from .._model import (
    Game,
    Rows,
    SemiBandit,
    checked_means,
    outcomes_of,
    positions_in,
)
from ..oracles import Subset
from ..oracles._arrays import Floats
from ._replay._replica import Replica
from ._storage._codec import loads
from ._storage._log import Log
from ._storage._setup import Setup, given_options, learner_class, learner_name, same_options, self_contained

# The options with an entry per outcome, and how the learners read them.
_PER_OUTCOME: dict[str, Callable[[Any, Game], Floats]] = {
    "prior": lambda means, game: checked_means(game, means, "prior"),
    "features": as_features,
}


def add_game(log: Log, replica: Replica, setup: Setup) -> None:
    version = log.insert("games", departed="[]", **setup.columns)
    log.add_event("game", detail={"version": version})
    replica.adopt(setup)


def update(log: Log, replica: Replica, game: Game, learner: Any, options: Any) -> None:
    stored = log.last_game()
    # A few probes cannot show that a function is unchanged, so a new one always makes a new version.
    comparable = self_contained(stored) or game is replica.offered
    version, same_game = stored["version"], comparable and not replica.difference(stored, game)
    # The old game may hold a function that the user no longer has.
    at_hand = self_contained(stored) or (replica.offered and not replica.difference(stored, replica.offered))
    if at_hand:
        replica.catch_up()
    old = log.outline(version)

    name = stored["learner"] if learner is None else learner_name(learner)
    given = given_options(options)
    kept = loads(stored["options"]) if name == stored["learner"] else {}
    kept = {option: value for option, value in kept.items() if option not in given}
    options = (
        kept
        if same_game
        else _carried(
            kept,
            replica.game if at_hand else Game(Subset(old.labels, 1), SemiBandit(), (old.low, old.high)),
            game,
        )
    ) | given
    if same_game and name == stored["learner"] and same_options(options, stored):
        return
    learner = learner_class(name, learner or replica.offered_learner)
    if same_game and stored["observers"] and issubclass(learner, RoundLearner):
        options = {"observers": replica.setup.observers} | options
    setup = Setup.checked(game, learner, options)

    adaptive = not stored["observers"]
    if adaptive and setup.observers and log.one("SELECT 1 FROM feedback"):
        raise ValueError(f"{name} can use only its own observers' feedback: start a new study for it")
    gone = np.flatnonzero(positions_in(game.oracle.labels, old.labels) < 0)
    if len(gone) == old.n:
        raise ValueError(
            f"nothing would carry over: the new game has none of the old names, such as "
            f"{old.labels[0]!r}, but has {game.oracle.labels[0]!r}"
        )
    if setup.columns["bounds"] != stored["bounds"]:
        _check_bounds(log, game)
    add_game(log, replica, setup)


def _check_bounds(log: Log, game: Game) -> None:
    outcomes, observations = outcomes_of(game), log.observations()
    rows = Rows.stack([observation.renumbered(outcomes) for observation in observations])
    y = np.concatenate([[], *(observation.y for observation in observations)])
    whole = np.flatnonzero(rows.add_up((rows.indices < 0).astype(float)) == 0)
    try:
        outcomes.checked(rows.take(whole), y[whole])
    except ValueError as error:
        raise ValueError(f"the new bounds rule out earlier feedback: {error}") from None


def _carried(options: Mapping[str, Any], old: Game, new: Game) -> dict[str, Any]:
    """The options for the new game. Those with an entry per outcome follow the outcomes' names."""
    carried = dict(options)
    for name in sorted(options.keys() & _PER_OUTCOME):
        source = positions_in(old.oracle.labels, new.oracle.labels)
        if (source < 0).any():
            label = new.oracle.labels[source.argmin()]
            raise ValueError(f"{name} has no entry for {label!r}: give it anew in options, or as None")
        carried[name] = _PER_OUTCOME[name](options[name], old)[source]
    return carried
