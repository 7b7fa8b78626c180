"""How a learner's `prior`, `features` and `baseline` carry over when a study is updated to another game."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from .._learners import Options, as_played
from .._problem import Features, FeatureTable, Game, Guesses, Items, Outcomes, Step, as_amounts, positions_in
from ..oracles._toolkit import Table, Weights, is_frame, is_mapping, is_positional, is_series
from ._storage._codec import Plain


def options_for_new_game(options: Options, old: Game, new: Game) -> Options:
    """They follow the names, and a new name starts with no guess and no features."""
    options = dict(options)
    if old.oracle.labels != new.oracle.labels or not _same_naming(old.outcomes, new.outcomes):
        if "prior" in options:
            options["prior"] = _prior(options["prior"], old, new)
        if "features" in options:
            options["features"] = _features(options["features"], old, new)
    if "baseline" in options:
        options["baseline"] = _baseline(options["baseline"], new)
    return options


def _same_naming(old: Outcomes, new: Outcomes) -> bool:
    if old.name_of_item is None or new.name_of_item is None:
        return old.name_of_item is new.name_of_item
    return old.named.labels == new.named.labels and np.array_equal(old.name_of_item, new.name_of_item)


def _prior(given: Weights, old: Game, new: Game) -> Weights:
    guesses = Guesses(given, old.oracle, old.outcomes).over(new.outcomes)
    if _goes_by_name(given):  # it may hold names that are still to come
        with suppress(ValueError):
            if np.array_equal(
                Guesses(given, new.oracle, new.outcomes).over(new.outcomes), guesses, equal_nan=True
            ):
                return given
    return new.outcomes.by_item(guesses)


def _features(given: Table, old: Game, new: Game) -> Table | Features:
    if _goes_by_name(given):
        with suppress(ValueError):  # it may have rows for the new names already
            FeatureTable(given, new.outcomes)
            return given
    return FeatureTable(given, old.outcomes).over(new.outcomes)


def _goes_by_name(given: Plain) -> bool:
    if is_frame(given) or is_series(given):
        return not is_positional(given.index, None)
    return is_mapping(given)


def _baseline(given: Items, new: Game) -> Items:
    """The baseline, or if that is no longer a solution, the one that keeps most of it."""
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
