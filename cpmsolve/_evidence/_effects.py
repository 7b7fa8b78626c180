"""The effects of a regression that sets the baseline's items against the others, and does not trust the model.

A model shrinks a very good baseline towards the average, and so thinks that little is lost by leaving it. Here the
baseline's lead is a fixed effect, which only the reports decide:

    a name that lasts:  mean = first guess + level + lead * [in the baseline] + row + column + own effect
    any other item:     mean = forecast + a + b * (its deviation) + c * (forecast - the step's average)

The forecast and its deviation are the model's, from before the outcome was seen. There is one (a, b, c) for the
baseline's items, and one for the others. The level may move, so that a good season is not taken for a gain.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._models import Posterior
from .._problem import FEATURES, Features, Outcomes, Played, positions_in
from ..oracles import Solution
from ..oracles._toolkit import NO_INDICES, Bools, Floats, Ints

_EPOCHS = 8 * 1.5 ** np.arange(24)  # the times at which the level may move
SHARED = 8 + len(_EPOCHS)
"""The effects that belong to no name come first, in this order:"""
_LEVEL, _LEAD, _IN_BASELINE, _OUTSIDE, _MOVES = 0, 1, slice(2, 5), slice(5, 8), slice(8, SHARED)

_MOST_OWN_EFFECTS = 400  # an ask costs the cube of it
_SAMPLE = 1000  # items, from which a posterior's scales are read
_DEVIATIONS = 2  # by about which the best of many items leads them, and a forecast may be off for that reason
_LEAST_OWN, _LEAST_NOISE = 1 / 25, 1e-4  # each variance as a share of the other, however sure the model is
_MOVE = 1 / 4  # the variance of one move of the level, as a share of that of the own effects


class Design(NamedTuple):
    """What the regression says of some items."""

    offset: Floats
    """The first guess or the forecast."""
    shared: Floats
    """A row for each item, and a column for each of the shared effects."""
    own: Bools
    """Which of the items have effects of their own."""
    columns: Ints
    """For each of those: its own effect, and for a pair those of its row and its column."""
    place: Ints
    """Among the standing outcomes, or -1."""
    deviation: Floats
    """Of the forecast, where one is used."""
    uncertain: Bools
    """False where the bounds fix the outcome."""


class Prior(NamedTuple):
    """The variance of each effect if the level is still and if it moves, and that of one outcome."""

    still: Floats
    moving: Floats
    noise: float


class Effects:
    """Each outcome of a small standing game has an effect of its own. In a large one, only the baseline's have.

    Args:
        standing: The standing game's outcomes.
        guesses: At the means of `standing.named`, made before any data.
        baseline: The standing baseline, if there is one.
    """

    def __init__(self, standing: Outcomes, guesses: Floats, baseline: Solution | None) -> None:
        self._standing, self._guesses, named = standing.named, guesses, standing.named
        names = NO_INDICES if baseline is None else np.unique(_names_of(standing, baseline.indices))
        self._baseline = names[names >= 0]
        self._own, lines = NO_INDICES, None
        if named.n <= _MOST_OWN_EFFECTS:
            self._own, lines = np.arange(named.n), named.lines
        elif len(self._baseline) <= _MOST_OWN_EFFECTS:
            self._own = self._baseline
        self.covers_baseline = len(self._own) >= len(self._baseline)
        columns, start = [SHARED + np.arange(len(self._own))], SHARED + len(self._own)
        if lines is not None:
            columns += [start + lines.row, start + len(lines.rows) + lines.col]
        self._columns = np.column_stack(columns)
        self.size = int(self._columns.max(initial=SHARED - 1)) + 1

    def notes(self, played: Played, posterior: Posterior) -> dict[str, Any]:
        """The forecasts that `design` will need of a step, where its items have no effects of their own."""
        assert played.baseline is not None
        items = np.union1d(played.solution.indices, played.baseline.indices)
        if (self._among_own(self._places(played.outcomes, items)) >= 0).all():
            return {}
        return {
            "forecasts": [items, posterior.mean[items], np.sqrt(posterior.variance[items])],
            "average": float(posterior.mean.mean()),
            "noise": float(posterior.noise[items].mean()),
        }

    def design(self, outcomes: Outcomes, items: Ints, times: Floats, played: Played | None) -> Design:
        """Of some items of a step, or with no `played` step, of feedback that was not asked for."""
        uncertain = outcomes.low[items] < outcomes.high[items]
        place = np.where(uncertain, self._places(outcomes, items), -1)
        among_own = self._among_own(place)
        own, forecast = among_own >= 0, uncertain & (among_own < 0)
        if played is None or played.baseline is None:
            in_baseline = np.isin(place, self._baseline)
        else:
            in_baseline = np.isin(_names_of(outcomes, items), _names_of(outcomes, played.baseline.indices))

        offset = np.where(own, self._guesses[place], outcomes.middle[items])
        deviation, shared = np.zeros(len(items)), np.zeros((len(items), SHARED))
        shared[:, _LEVEL], shared[:, _LEAD] = own, own & in_baseline
        shared[:, _MOVES] = own[:, None] & (times[:, None] >= _EPOCHS)
        if forecast.any():
            offset[forecast], deviation[forecast], average = _forecasts(played, outcomes, items[forecast])
            terms = np.column_stack([np.ones(len(items)), deviation, offset - average])
            shared[:, _IN_BASELINE] = terms * (forecast & in_baseline)[:, None]
            shared[:, _OUTSIDE] = terms * (forecast & ~in_baseline)[:, None]
        return Design(offset, shared, own, self._columns[among_own[own]], place, deviation, uncertain)

    def prior(self, outcomes: Outcomes, posterior: Posterior) -> Prior | None:
        """From the sizes that a posterior gives the noise and the differences. None while it knows no scale."""
        items = np.arange(0, outcomes.n, 1 + outcomes.n // _SAMPLE)
        items = items[outcomes.low[items] < outcomes.high[items]]
        if not posterior.has_scale or not len(items):
            return None
        place = self._places(outcomes, items)
        effects = posterior.mean[items] - np.where(place >= 0, self._guesses[place], outcomes.middle[items])
        noise, unlearned = float(posterior.noise[items].mean()), float(posterior.variance[items].mean())
        spread = float(effects.var()) + unlearned
        if not spread + noise > 0:
            return None

        still = np.zeros(self.size)
        still[_LEVEL] = 100 * (spread + noise + effects.mean() ** 2)  # as good as flat
        # What the model takes for noise may be part of the mean of an item that comes only once.
        still[_IN_BASELINE] = still[_OUTSIDE] = spread + noise, _DEVIATIONS**2, 1
        if (place >= 0).all():
            for lines in self._columns.T[1:]:  # what rows and columns explain is no part of the own effects
                line = lines[place]
                means = (np.bincount(line, effects) / np.bincount(line).clip(1))[line]
                still[lines] = means.var() + unlearned / 4
                effects = effects - means
        own = max(float(effects.var()) + unlearned, _LEAST_OWN * noise)
        still[self._columns[:, 0]], still[_LEAD] = own, _DEVIATIONS**2 * own
        moving = still.copy()
        moving[_MOVES] = _MOVE * own
        return Prior(still, moving, max(noise, _LEAST_NOISE * spread))

    def _places(self, outcomes: Outcomes, items: Ints) -> Ints:
        """Where the items' outcomes stand in the standing game. A name with other features is another outcome."""
        names, named = _names_of(outcomes, items), outcomes.named
        if not _described_alike(named, self._standing):
            return np.full(len(items), -1)
        if named.labels is self._standing.labels:
            return names
        return np.where(
            names < 0, -1, positions_in(self._standing.labels, named.labels.take(names.clip(min=0)))
        )

    def _among_own(self, places: Ints) -> Ints:
        found = self._own.searchsorted(places)
        return np.where(np.append(self._own, -2)[found] == places, found, -1)


def _forecasts(played: Played | None, outcomes: Outcomes, items: Ints) -> tuple[Floats, Floats, float]:
    """The forecasts and their deviations, and the step's average, which stands in for any that is missing."""
    if played is None or "forecasts" not in played.notes:
        return outcomes.middle[items], np.zeros(len(items)), float(outcomes.middle.mean())
    (noted, means, deviations), average = played.notes["forecasts"], played.notes["average"]
    at = noted.searchsorted(items).clip(max=len(noted) - 1)
    found = noted[at] == items
    return np.where(found, means[at], average), np.where(found, deviations[at], deviations.max()), average


def _names_of(outcomes: Outcomes, items: Ints) -> Ints:
    return items if outcomes.name_of_item is None else outcomes.name_of_item[items]


def _described_alike(one: Outcomes, other: Outcomes) -> bool:
    if one is other:
        return True
    if one.prior is not None and (other.prior is None or not _equal(one.prior, other.prior)):
        return False
    return all(_same_features(getattr(one, name), getattr(other, name)) for name in FEATURES)


def _same_features(one: Features | None, other: Features | None) -> bool:
    if one is None or other is None or one is other:
        return one is other
    return not one.vectors and _equal(one.numbers, other.numbers) and one.categories == other.categories


def _equal(one: Floats, other: Floats) -> bool:
    return np.array_equal(one, other, equal_nan=True)
