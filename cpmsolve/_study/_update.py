"""Move a study on to another game, learner or options."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from .._learners import RoundLearner
from .._problem import FEATURES, Game, Outcomes, positions_in
from ._carried import carried
from ._replay._replica import Replica
from ._replay._standing import has_function
from ._storage._log import Log, origin
from ._storage._setup import Setup, given_options, learner_class, learner_name, same_options


def add_game(log: Log, replica: Replica, setup: Setup) -> None:
    (row,) = log.tables.insert("games", [setup.row])
    log.add_event("game", detail={"version": setup.version})
    replica.adopt(replace(setup, row=row))


def update(log: Log, replica: Replica, game: Game, learner: Any, options: Any) -> None:
    stored, standing = log.last_game(), replica.standing
    # A few probes cannot show that a function is unchanged, so a new one always makes a new version.
    comparable = not has_function(stored) or game is standing.offered_game
    same_game, old = comparable and not standing.difference(stored, game), standing.stored_game(stored)

    name, given = stored["learner"] if learner is None else learner_name(learner), given_options(options)
    kept = log.value(stored, "options") if name == stored["learner"] else {}
    kept = {option: value for option, value in kept.items() if option not in given}
    if same_game and name == stored["learner"] and same_options(kept | given, stored):
        return
    options = carried(kept, old, game) | given
    learner = learner_class(name, learner or standing.offered_learner)
    in_rounds = stored["observers"] and issubclass(learner, RoundLearner)
    if in_rounds and same_game and game.oracle.labels == old.oracle.labels:
        options = {"observers": Setup.read(stored, game, learner).observers} | options
    setup = Setup.checked(stored["version"] + 1, game, learner, options)

    if setup.observers and not stored["observers"] and log.tables.last("feedback"):
        raise ValueError(f"{name} can use only its own observers' feedback: start a new study for it")
    if not _related(old.outcomes, game.outcomes):
        raise ValueError(
            f"nothing would carry over: the new game has none of the old names, such as "
            f"{old.oracle.labels[0]!r}, but has {game.oracle.labels[0]!r}"
        )
    if setup.row["bounds"] != stored["bounds"]:
        _check_bounds(log, game.outcomes)
    add_game(log, replica, setup)


def _related(old: Outcomes, new: Outcomes) -> bool:
    """By features, by the name of a row or a column, or by that of an outcome."""
    if not old.n or not new.n or any(getattr(old, name) and getattr(new, name) for name in FEATURES):
        return True
    sides = [(old.labels, new.labels)]
    if old.lines and new.lines:
        sides = [(old.lines.rows, new.lines.rows), (old.lines.cols, new.lines.cols)]
    return any((positions_in(now, before) >= 0).any() for before, now in sides)


def _check_bounds(log: Log, outcomes: Outcomes) -> None:
    """A step that brought its own game had bounds of its own."""
    for _, run in groupby([row for row in log.feedback() if not row["step_outcomes"]], key=origin):
        numbers = log.numbers(list(run))
        rows = outcomes.renumber(numbers.rows, numbers.outcomes)
        whole = np.flatnonzero(rows.add_up((rows.indices < 0).astype(float)) == 0)
        try:
            outcomes.checked(rows.take(whole), numbers.y[whole])
        except ValueError as error:
            raise ValueError(f"the new bounds rule out earlier feedback: {error}") from None
