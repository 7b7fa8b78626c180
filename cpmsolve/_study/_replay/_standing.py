"""The standing game and learner that are stored, and what the user has brought to match them."""

from __future__ import annotations

from typing import NamedTuple

from ..._learners import BaseLearner, Options
from ..._problem import Game
from ...oracles._toolkit import Ints
from .._database import Row
from .._storage._games import description_in, difference, follows_objective, game_from, reordering
from .._storage._probes import answers_alike
from .._storage._reader import value_in
from .._storage._setup import Setup, learner_class, objects_in


def has_function(row: Row) -> bool:
    return row["oracle"] is None or row["feedback"] is None


class _Match(NamedTuple):
    """A user's game that has been found to be the one in a row of the table `games`."""

    row: Row
    game: Game
    order: Ints | None


class Standing:
    """Builds the `Setup` of a stored row. The code that no database holds comes from what the user has offered."""

    def __init__(self, game: Game | None, learner: type[BaseLearner] | None, options: Options | None) -> None:
        self.offered_game, self.offered_learner, self.offered_objects = game, learner, objects_in(options)
        self._stored: tuple[Row, Game] | None = None
        self._match: _Match | None = None
        self.last_setup: Setup | None = None  # the last one that could be served

    def offer(self, game: Game, learner: type[BaseLearner] | None, options: Options | None) -> None:
        self.offered_game, self.offered_learner = game, learner or self.offered_learner
        self.offered_objects |= objects_in(options)

    def difference(self, row: Row, game: Game) -> str | None:
        """What tells `game` from the stored one. A match is remembered, as it can take several solves."""
        if not self._has_matched(row, game):
            stored, order = self.stored_game(row), None
            if (cause := difference(stored, game)) and (order := reordering(stored, game)) is None:
                return cause
            if not answers_alike(game, value_in(row, "probes") or []):
                return "its function answers differently"
            self._match = _Match(row, game, order)
        return None

    def matches(self, setup: Setup) -> bool:
        """Whether the offered game has been found to be this one."""
        return self._has_matched(setup.row, self.offered_game)

    def order(self, setup: Setup) -> Ints | None:
        """Where the offered game has each stored edge, if it lists the same graph in another order."""
        return self._match.order if self._match and self.matches(setup) else None

    def stored_game(self, row: Row) -> Game:
        """The game in this row, without any function that it held."""
        if self._stored is None or self._stored[0] != row:
            self._stored = row, game_from(description_in(row))
        return self._stored[1]

    def setup(self, row: Row) -> Setup:
        """The game and learner of this row. An error if they need something that has not been offered."""
        if self.last_setup is None or self.last_setup.row != row:
            learner = learner_class(row["learner"], self.offered_learner)
            setup = Setup.read(row, self._game(row), learner, self.offered_objects)
            setup.require_objects(needs_estimator=False)
            self.last_setup = setup
        return self.last_setup

    def adopt(self, setup: Setup, given: Game) -> None:
        """Take a setup that has just been stored, from the game that was `given`."""
        self.last_setup, self._match = setup, _Match(setup.row, given, None)
        if not has_function(setup.row):
            self._stored = setup.row, setup.game

    def _has_matched(self, row: Row, game: Game | None) -> bool:
        return self._match is not None and self._match.game is game and self._match.row == row

    def _game(self, row: Row) -> Game:
        if not has_function(row):
            return self.stored_game(row)
        if (game := self.offered_game) is None:
            raise ValueError("this study's game holds a function, which a file cannot: pass the game again")
        if cause := self.difference(row, game):
            raise ValueError(f"the study has moved on to another game ({cause}): open it again with that")
        if follows_objective(game) and not value_in(row, "details").get("follows_objective"):
            return game.replace(known=game.known)  # the study has never taken it as a guess
        return game
