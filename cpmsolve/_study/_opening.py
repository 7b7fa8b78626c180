"""Start a study, or check what its user has brought against one that exists."""

from __future__ import annotations

import secrets
import uuid
from dataclasses import replace

from .._learners import BaseLearner, Learner, Options
from .._problem import Game
from ._handle import Handle
from ._storage._log import event_row
from ._storage._reader import value_in
from ._storage._setup import Setup, learner_name, same_options


def create(
    handle: Handle, game: Game, learner: type[BaseLearner] | None, options: Options | None, seed: int | None
) -> None:
    """Start a study if there is none. What can be refused is tried before anything is made."""
    with handle.lock:
        if handle.database.has_study():
            return
        setup = Setup.checked(1, game, Learner if learner is None else learner, options)
        seed = secrets.randbits(63) if seed is None else seed
        with handle.database.transaction(write=True, create=True) as tables:
            if not tables.format:  # or else another process was first
                tables.create()
                tables.insert("study", [{"uid": uuid.uuid4().hex, "seed": str(seed)}])
                tables.insert("events", [event_row(1, "game", detail={"version": 1})])
                (row,) = tables.insert("games", [setup.row])
                handle.standing.adopt(replace(setup, row=row), game)


def verify(handle: Handle, seed: int | None) -> None:
    """Refuse a study that is damaged, or began with another seed."""
    with handle.transaction(write=False) as log:
        log.tables.verify(whole=False)
    if seed is not None and seed != log.seed:
        raise ValueError(f"seed is {seed}, but the study began with {log.seed}: leave it out")


def require_same(
    handle: Handle, game: Game | None, learner: type[BaseLearner] | None, options: Options | None
) -> None:
    """Refuse whatever is given and differs from what is stored."""
    stored = handle.log.game
    if game is not None and (cause := handle.standing.difference(stored, game)):
        problem = f"game is not the one in {handle.database.location}: {cause}"
    elif learner is not None and learner_name(learner) != stored["learner"]:
        problem = f"learner is {learner_name(learner)}, but the study runs {stored['learner']}"
    elif options is not None and not same_options(options, stored):
        problem = f"options differ from the study's, which are {value_in(stored, 'options')!r:.200}"
    else:
        return
    raise ValueError(f"{problem}. To change it and keep what was learned, call update or pass update=True")
