"""A solution as a user names it, such as a baseline."""

from __future__ import annotations

import numpy as np

from .._problem import Game, Items, as_amounts
from ..oracles import Solution


def as_played(given: Items, game: Game, argument: str) -> Solution:
    """The game's solution with these items."""
    oracle, (names, amounts) = game.oracle, as_amounts(given, argument)
    is_ranking = oracle.ordered and not oracle.binary
    if is_ranking and (amounts == 1).all():  # its places keep their discounts
        places = as_amounts(oracle.best(np.zeros(oracle.n)), argument)[1]
        amounts = np.append(places, np.zeros(len(names)))[: len(names)]
    x = np.zeros(game.n)
    x[oracle.labels.positions(names, argument)] = amounts
    try:
        return oracle.solution(x)
    except ValueError as error:
        raise ValueError(f"{argument}{str(error).removeprefix('x')}") from None
