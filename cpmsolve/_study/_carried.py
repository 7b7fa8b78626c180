"""The options that speak of a game's outcomes, for the game that follows it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from .._learners import as_played
from .._problem import Game, Guesses, Step, as_amounts, as_features, positions_in
from ..oracles._toolkit import Ints, is_frame, is_positional, is_series


def carried(options: Mapping[str, Any], old: Game, new: Game) -> dict[str, Any]:
    """They follow the names. A new name starts with no guess and no features."""
    options, source = dict(options), positions_in(old.oracle.labels, new.oracle.labels)
    if not np.array_equal(source, np.arange(old.n)):
        if "prior" in options:
            options["prior"] = new.outcomes.by_item(
                Guesses(options["prior"], old.oracle, old.outcomes).over(new.outcomes)
            )
        if "features" in options:
            options["features"] = _features(options["features"], old, new, source)
    if "baseline" in options:
        options["baseline"] = _baseline(options["baseline"], new)
    return options


def _features(given: Any, old: Game, new: Game, source: Ints) -> Any:
    if (is_frame(given) or is_series(given)) and not is_positional(given.index, None):
        with suppress(ValueError):  # a table may have rows for the new names already
            as_features(given, new.oracle.labels, "features")
            return given
    if (table := as_features(given, old.oracle.labels, "features")) is None:
        return None
    return table.take(source)


def _baseline(given: Any, new: Game) -> Any:
    """If it is no longer a solution, the one that keeps most of it."""
    with suppress(ValueError):
        as_played(given, new, "baseline")
        return given
    names, amounts = as_amounts(given, "baseline")
    if new.oracle.ordered and (amounts == 1).all():  # a ranking that was given as a list
        amounts = np.linspace(2, 1, len(names))
    kept, step, x = positions_in(new.oracle.labels, names), Step(new), np.zeros(new.n)
    x[kept[kept >= 0]] = amounts[kept >= 0]
    if not new.oracle.binary:  # as in a ranking, the larger amounts stay the larger
        return new.oracle.best(step.sign * x)
    return step.nearest(np.flatnonzero(x), step.outcomes.middle)
