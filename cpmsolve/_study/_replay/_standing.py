"""The standing game and learner that are stored, and what the user has brought to match them."""

from __future__ import annotations

from typing import Any

from ..._problem import Game
from ...oracles._toolkit import Ints
from .._database import Row
from .._storage._games import difference, reordering
from .._storage._log import Log
from .._storage._probes import answers_alike
from .._storage._setup import Setup, is_own, learner_class


def has_function(row: Row) -> bool:
    return row["oracle"] is None or row["feedback"] is None


class Standing:
    """A database holds no code, so a game with a function and a user's learner are offered at each opening."""

    def __init__(self, log: Log, game: Game | None, learner: Any) -> None:
        self._log, self.offered_game, self.offered_learner = log, game, learner
        self._stored: tuple[Row, Game] | None = None
        self._match: tuple[Row, Game, Ints | None] | None = None
        self._setup: Setup | None = None

    def offer(self, game: Game, learner: Any) -> None:
        self.offered_game, self.offered_learner = game, learner or self.offered_learner

    def difference(self, row: Row, game: Game) -> str | None:
        """What tells `game` from the stored one. A match is remembered, as it can take several solves."""
        if self._match is None or self._match[:2] != (row, game):
            stored, order = self.stored_game(row), None
            if (cause := difference(stored, game)) and (order := reordering(stored, game)) is None:
                return cause
            if not answers_alike(game, self._log.value(row, "probes") or []):
                return "its function answers differently"
            self._match = row, game, order
        return None

    def order(self, setup: Setup) -> Ints | None:
        """Where the offered game has each stored edge, if it lists the same graph in another order."""
        return self._match[2] if self._match and self._match[:2] == (setup.row, self.offered_game) else None

    def stored_game(self, row: Row) -> Game:
        if self._stored is None or self._stored[0] != row:
            self._stored = row, self._log.game(row)
        return self._stored[1]

    def setup(self, row: Row) -> Setup:
        if self._setup is None or self._setup.row != row:
            game = self._game(row)
            own = learner_class(row["learner"], self.offered_learner) if is_own(row["learner"]) else None
            with self._log.decoding(row):
                self._setup = Setup.read(row, game, own or learner_class(row["learner"]))
                if row["crc"] is None:
                    self._setup.new_learner(0)
        return self._setup

    def adopt(self, setup: Setup) -> None:
        """One that has just been stored."""
        self._setup = setup
        if not has_function(setup.row):
            self._stored = setup.row, setup.game

    def _game(self, row: Row) -> Game:
        if not has_function(row):
            return self.stored_game(row)
        if self.offered_game is None:
            raise ValueError("this study's game holds a function, which a file cannot: pass the game again")
        if cause := self.difference(row, self.offered_game):
            raise ValueError(f"the study has moved on to another game ({cause}): open it again with that")
        return self.offered_game
