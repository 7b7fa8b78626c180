"""What the report needs of a study."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .._learners import BaseLearner
from .._problem import Action, Game
from ..oracles import Solution
from ..oracles._toolkit import Label, Names

if TYPE_CHECKING:
    from pandas import DataFrame


class Source(Protocol):
    """The study's public calls."""

    @property
    def path(self) -> str | os.PathLike[str]: ...
    @property
    def learner(self) -> BaseLearner: ...
    def history(self, *, split: bool) -> DataFrame: ...
    def pending(self) -> list[Action]: ...
    def estimates(self) -> DataFrame: ...


class Latest(NamedTuple):
    """The newest action, and the step that it was asked for."""

    action: Action
    game: Game
    """If it held a function that is no longer at hand, solving it is a `ValueError`."""
    unavailable: Names
    pin: list[Label]
    own_game: bool
    outdated: bool
    """The study has been updated since."""


class Status(NamedTuple):
    """Where the study stands."""

    name: str
    """It holds no password."""
    asked: int
    told: int
    latest: Latest | None
    solution_of: Callable[[int], Solution]
    game_of: Callable[[int], Game]
    """Both read any action by its id, when it is wanted."""
