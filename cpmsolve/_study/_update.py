"""Move a study on to another game, learner or options."""

from __future__ import annotations

import inspect
from dataclasses import replace

import numpy as np

from .._learners import BaseLearner, BayesianLearner, Options, RoundLearner
from .._problem import FEATURES, Game, Outcomes, positions_in
from ._database import Row
from ._handle import Handle
from ._options import options_for_new_game
from ._replay._standing import Standing, has_function
from ._storage._games import follows_objective
from ._storage._log import Log
from ._storage._reader import value_in
from ._storage._setup import (
    Setup,
    given_options,
    is_own,
    learner_class,
    learner_name,
    objects_in,
    same_options,
)

_PROMISES = "budget", "max_loss", "holdout"


def update(
    handle: Handle,
    game: Game,
    learner: type[BaseLearner] | None,
    options: Options | None,
    *,
    new_direction: bool,
) -> None:
    """The new setup is worked out with the database free, as that can take many solves."""
    with handle.lock:
        handle.require_open(write=True)
        while True:
            with handle.transaction(write=False) as log:
                stored = log.game
            setup = _next_setup(stored, handle.standing, game, learner, given_options(options), new_direction)
            if setup is None or _store(handle, stored, setup, game):
                break
        handle.standing.offer(game, learner, options)
        if setup is not None:
            handle.checkpoint()


def _store(handle: Handle, stored: Row, setup: Setup, given: Game) -> bool:
    """Make `setup` follow the `stored` one. False if another update has come first."""
    with handle.transaction(write=True) as log:
        if log.game != stored:
            return False
        if setup.observers and not stored["observers"] and log.tip.records:
            name = setup.row["learner"]
            raise ValueError(f"{name} can use only its own observers' feedback: start a new study for it")
        if _may_move_bounds(stored, setup.row):
            _check_bounds(log, given.outcomes)
        with handle.appending():
            log.add_event("game", detail={"version": setup.version})
            (row,) = log.tables.insert("games", [setup.row])
            handle.standing.adopt(replace(setup, row=row), given)
            log.begin(log.tables)
    return True


def _next_setup(
    stored: Row,
    standing: Standing,
    game: Game,
    learner: type[BaseLearner] | None,
    given: Options,
    new_direction: bool,
) -> Setup | None:
    """The setup that is to follow the `stored` one, checked. None if nothing would change."""
    old = standing.stored_game(stored)
    if game.oracle.maximize != old.oracle.maximize and not new_direction and _knows_direction(stored):
        aims = ("lowest", "highest") if game.oracle.maximize else ("highest", "lowest")
        raise ValueError(
            f"the study seeks the {aims[0]} total, and the new game the {aims[1]}: check its `maximize`. If that "
            "is meant, call update(game, new_direction=True)"
        )
    name = stored["learner"] if learner is None else learner_name(learner)
    same_game = _is_same_game(standing, stored, game)
    same_objects = all(standing.offered_objects.get(option) is it for option, it in objects_in(given).items())
    before = value_in(stored, "options")
    kept = {option: value for option, value in before.items() if option not in given}
    for option in [option for option, value in given.items() if value is None and option not in before]:
        accepted = inspect.signature(learner_class(name, learner or standing.offered_learner)).parameters
        if option not in accepted:
            raise TypeError(f"options do not fit {name}: there is no {option!r} to remove")
    if same_game and same_objects and name == stored["learner"] and same_options(kept | given, stored):
        return None

    learner = learner_class(name, learner or standing.offered_learner)
    if name != stored["learner"]:
        kept = _taken_over(kept, stored["learner"], learner)
    kept |= {option: it for option, it in standing.offered_objects.items() if option in kept}
    options = options_for_new_game(kept, old, game) | given
    in_rounds = stored["observers"] and issubclass(learner, RoundLearner)
    if in_rounds and same_game and game.oracle.labels == old.oracle.labels:
        options = {"observers": Setup.read(stored, game, learner, {}).observers} | options
    setup = Setup.checked(stored["version"] + 1, game, learner, options)
    setup.require_objects(needs_estimator=False)

    if not _related(old.outcomes.named, game.outcomes.named):
        raise ValueError(
            f"nothing would carry over: the new game has none of the old names, such as "
            f"{old.outcomes.named.labels[0]!r}, but has {game.outcomes.named.labels[0]!r}"
        )
    return setup


def _knows_direction(stored: Row) -> bool:
    return stored["oracle"] is not None or "traits" in value_in(stored, "details")


def _is_same_game(standing: Standing, stored: Row, game: Game) -> bool:
    # A few probes cannot show that a function is unchanged, so a new one always makes a new version.
    if has_function(stored) and game is not standing.offered_game:
        return False
    same_guess = follows_objective(game) == value_in(stored, "details").get("follows_objective", False)
    return same_guess and not standing.difference(stored, game)


def _taken_over(options: Options, old: str, new: type[BaseLearner]) -> Options:
    """The options that mean the same to another learner. A promise is never dropped in silence."""
    if is_own(old) or not issubclass(learner_class(old), BayesianLearner):
        return {}
    accepted = inspect.signature(new).parameters if issubclass(new, BayesianLearner) else {}
    for name in _PROMISES:
        if name in options and name not in accepted:
            raise ValueError(
                f"{new.__name__} takes no {name}: to give it up, pass options={{{name!r}: None}}"
            )
    return {name: value for name, value in options.items() if name in accepted}


def _related(old: Outcomes, new: Outcomes) -> bool:
    """Whether anything carries over: by features, or by the name of a row, a column or an outcome."""
    if not old.n or not new.n or any(getattr(old, name) and getattr(new, name) for name in FEATURES):
        return True
    sides = [(old.labels, new.labels)]
    if old.lines and new.lines:
        sides = [(old.lines.rows, new.lines.rows), (old.lines.cols, new.lines.cols)]
    return any((positions_in(now, before) >= 0).any() for before, now in sides)


def _may_move_bounds(old: Row, new: Row) -> bool:
    """Bounds that are listed by item move with the labels."""
    are_listed = any(isinstance(end, list) for end in value_in(new, "bounds"))
    return bool(old["bounds"] != new["bounds"] or (are_listed and old["labels"] != new["labels"]))


def _check_bounds(log: Log, outcomes: Outcomes) -> None:
    """Refuse bounds that rule out earlier feedback. A step that brought its own game had bounds of its own."""
    counting = [row for row in log.tables.rows("feedback") if row["retracted"] is None]
    for numbers in log.runs([row for row in counting if not row["step_outcomes"]]):
        rows = outcomes.renumber(numbers.rows, numbers.outcomes)
        whole = np.flatnonzero(rows.add_up((rows.indices < 0).astype(float)) == 0)
        try:
            outcomes.checked(rows.take(whole), numbers.y[whole])
        except ValueError as error:
            raise ValueError(f"the new bounds rule out earlier feedback: {error}") from None
