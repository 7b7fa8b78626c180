"""What the report needs of a study."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Protocol

from .._learners import BaseLearner
from .._model import Action, Game
from ..oracles import Solution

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


class Latest(Protocol):
    """The newest action, and the step that it was asked for."""

    @property
    def action(self) -> Action: ...
    @property
    def game(self) -> Game: ...
    @property
    def unavailable(self) -> Any: ...
    @property
    def pin(self) -> list[Any]: ...
    @property
    def own_game(self) -> bool: ...
    @property
    def outdated(self) -> bool: ...


class Earlier(Protocol):
    """Any action, by its id."""

    def solution(self, number: int) -> Solution: ...
    def game(self, number: int) -> Game: ...


class Status(Protocol):
    """Where the study stands. Its `name` holds no password."""

    @property
    def name(self) -> str: ...
    @property
    def asked(self) -> int: ...
    @property
    def told(self) -> int: ...
    @property
    def latest(self) -> Latest | None: ...
    @property
    def earlier(self) -> Earlier: ...
