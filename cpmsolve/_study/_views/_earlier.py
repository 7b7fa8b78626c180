"""Earlier actions by their ids, each read when it is wanted."""

from __future__ import annotations

from ..._model import Game
from ...oracles import Solution
from .._handle import Handle


class Earlier:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def solution(self, number: int) -> Solution:
        with self._handle.transaction(write=False) as log:
            return log.entries(id=number)[0].action.solution

    def game(self, number: int) -> Game:
        with self._handle.transaction(write=False) as log:
            return self._handle.replica.game_of(log.tables.rows("actions", id=number)[0])
