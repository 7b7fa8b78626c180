"""How good the average item of a plan is, by volume."""

from __future__ import annotations

import numpy as np

from .._problem import Game, as_amounts, positions_in
from ..oracles import Solution
from ..oracles._toolkit import Floats, Label


def item_mean(game: Game, means: Floats, items: Solution | list[Label]) -> float:
    """The mean outcome, by volume, of those of the items that the game has. NaN if there is none."""
    names, amounts = as_amounts(items, "items")
    places = positions_in(game.oracle.labels, names)
    places, amounts = places[places >= 0], amounts[places >= 0]
    work = amounts * game.volume[places]
    return float(work @ means[places] / work.sum()) if work.sum() > 0 else np.nan


def at_random(game: Game, means: Floats, side: int) -> Floats:
    """For each pair, the mean over all who may do its work, which is the name on this side. NaN for other games."""
    if (lines := game.outcomes.lines) is None or not game.oracle.binary:
        return np.full(game.n, np.nan)
    work = (lines.row, lines.col)[side]
    by_work: Floats = np.bincount(work, means) / np.bincount(work).clip(1)
    return by_work[work]
