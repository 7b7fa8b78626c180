"""How far the run is ahead of its baselines, by a regression that does not trust the learner's model.

A model shrinks a very good baseline towards the average, and so thinks little is lost by leaving it. Here the
baseline's lead over the other items is a fixed effect, which only the reports decide:

    a name that lasts:  mean = first guess + level + lead * [in the baseline] + row + column + own effect
    any other item:     mean = forecast + a + b * (its deviation) + c * (forecast - the step's average)

The forecast and its deviation are the model's, from before the outcome was seen. There is one (a, b, c) for the
baseline's items, and one for the others. The level is a random walk over time if the reports favour that, so
that a good or a bad season is not taken for a gain or a loss.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._models import Posterior
from .._problem import FEATURES, Features, Observation, Outcomes, Played, positions_in
from .._state import Stateful
from ..oracles import Solution
from ..oracles._toolkit import NO_INDICES, Bools, Floats, Ints
from ._gain import Gain, lead_of
from ._regression import Fit, Regression

_EPOCHS = 8 * 1.5 ** np.arange(24)  # the times at which the level may move
_FIXED = 8 + len(_EPOCHS)  # effects: the level, the lead, (a, b, c) twice, and the level's moves
_MOST_OWN_EFFECTS = 400  # an ask costs the cube of it
_SAMPLE = 1000  # items, from which a posterior's scales are read
_BLOCK = 1000  # rows that are made dense at once


@dataclass(frozen=True)
class _Sum:
    """A gain, as a linear function of the unknowns. Those of several steps add up."""

    effects: Floats
    """The weights of the regression's coefficients."""
    errors: Floats
    """By standing outcome, the deviation of the forecasts' error. It repeats whenever the outcome is used."""
    numbers: Floats
    """The known part; the variance of errors that do not repeat; the least and the most that the bounds allow,
    and for each of those the number of steps in which it is infinite."""

    def plus(self, other: _Sum, times: float = 1) -> _Sum:
        return _Sum(*(mine + times * vars(other)[name] for name, mine in vars(self).items()))


class _Design(NamedTuple):
    """What the regression says of some items."""

    offset: Floats
    fixed: Floats
    own: Bools
    """Which of them have effects of their own."""
    columns: Ints
    """For each of those, its own effect, and for a pair those of its row and its column."""
    place: Ints
    """Among the standing outcomes, or -1."""
    deviation: Floats
    """Of the forecast, where one is used."""


class Lead(Stateful):
    """The total gain of the steps that had a baseline.

    Args:
        standing: The standing game's outcomes.
        sign: 1 for rewards, and -1 for costs.
        guesses: At the means of `standing.named`, made before any data.
        baseline: The standing baseline, if there is one.
    """

    _remembered = ("steps", "departures", "_regression")

    def __init__(self, standing: Outcomes, sign: int, guesses: Floats, baseline: Solution | None) -> None:
        self._standing, self._sign, self._guesses, self._baseline = standing, sign, guesses, baseline
        own = np.arange(standing.named.n)
        if len(own) > _MOST_OWN_EFFECTS:
            own = NO_INDICES if baseline is None else np.unique(_names_of(standing, baseline.indices))
        self._own = own[own >= 0] if len(own) <= _MOST_OWN_EFFECTS else NO_INDICES
        self.steps = self.departures = 0  # the latter did not play their baseline
        self._columns = _FIXED + np.arange(len(self._own))[:, None]
        if len(self._own) == standing.named.n and (lines := standing.named.lines) is not None:
            start = _FIXED + len(self._own)
            self._columns = np.column_stack(
                [self._columns, start + lines.row, start + len(lines.rows) + lines.col]
            )
        size = int(self._columns.max(initial=_FIXED - 1)) + 1
        self._regression = Regression(size)
        self._total = _Sum(np.zeros(size), np.zeros(standing.named.n), np.zeros(6))

    def notes(self, played: Played, posterior: Posterior) -> dict[str, Any]:
        """The forecasts that a step needs, where its items have no effects of their own."""
        assert played.baseline is not None
        items = np.union1d(played.solution.indices, played.baseline.indices)
        if (self._among_own(self._places(played.outcomes, items)) >= 0).all():
            return {}
        deviations = np.sqrt(posterior.variance[items])
        return {
            "forecasts": [items, posterior.mean[items], deviations],
            "average": float(posterior.mean.mean()),
            "noise": float(posterior.noise[items].mean()),
        }

    def count(self, played: Played, times: int) -> None:
        """Add a step that has a baseline, or with `times` of -1 take it away."""
        self.steps += times
        self.departures += times * (played.solution != played.baseline)
        self._total = self._total.plus(self._sum(played), times)

    def learn(self, observation: Observation, played: Played | None) -> None:
        """Take in feedback. With no `played` step it has no forecasts, and only names that last can use it."""
        for start in range(0, len(observation.rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            rows = observation.rows.between(start, min(start + _BLOCK, len(observation.rows)))
            row = rows.row_of_entry
            design = self._design(observation.outcomes, rows.indices, observation.time[block][row], played)
            matrix = np.zeros((len(rows), len(self._regression.moments)))
            np.add.at(matrix[:, :_FIXED], row, rows.data[:, None] * design.fixed)
            own = design.own
            np.add.at(matrix, (row[own, None], design.columns), rows.data[own, None])

            uncertain = _uncertain(observation.outcomes, rows.indices)
            sizes = rows.add_up(rows.data**2 * uncertain)
            usable = sizes > 0
            if played is None:
                usable &= rows.add_up((uncertain & ~own).astype(float)) == 0
            residuals = observation.y[block] - rows.add_up(rows.data * design.offset)
            weights = observation.count[block][usable] / sizes[usable]
            self._regression.add(matrix[usable], residuals[usable], weights)

    def gain(self, outcomes: Outcomes, posterior: Posterior, z: float) -> Gain:
        """The total so far, give or take `z` deviations. Only the scales of the `posterior` are used."""
        return self._interval(self._total, self._fit(outcomes, posterior), z)

    def lower_ends(
        self, outcomes: Outcomes, posterior: Posterior, z: float
    ) -> Callable[[Played, float], float]:
        """A function that gives the lower end of `gain` if a step is played so many more times."""
        fit = self._fit(outcomes, posterior)

        def lower_end(played: Played, times: float) -> float:
            step = self._sum(played._replace(notes=self.notes(played, posterior)))
            return self._interval(self._total.plus(step, times), fit, z).low

        return lower_end

    def state(self) -> dict[str, Any]:
        return super().state() | {"total": vars(self._total)}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore({name: state[name] for name in self._remembered})
        self._total = _Sum(**state["total"])

    def _sum(self, played: Played) -> _Sum:
        assert played.baseline is not None
        items, weights, known = lead_of(played, played.baseline, self._sign)
        design, outcomes = (
            self._design(played.outcomes, items, np.array([played.time]), played),
            played.outcomes,
        )
        lasts = design.place >= 0
        effects, errors = np.zeros(len(self._total.effects)), np.zeros(len(self._total.errors))
        effects[:_FIXED] = weights @ design.fixed
        np.add.at(effects, design.columns, weights[design.own, None])
        np.add.at(errors, design.place[lasts], (weights * design.deviation)[lasts])
        # What the model takes for noise may be part of the mean of an item that comes only once.
        scatter = design.deviation**2 + played.notes.get("noise", 0) * (self._sign * weights < 0)
        variance = (weights**2 * scatter)[~lasts & _uncertain(outcomes, items)].sum()

        ends = np.sort([weights * outcomes.low[items], weights * outcomes.high[items]], axis=0)
        reach = known + ends.sum(axis=1)
        infinite = np.isinf(reach)
        numbers = [known + weights @ design.offset, variance, *np.where(infinite, 0, reach), *infinite]
        return _Sum(effects, errors, np.array(numbers))

    def _interval(self, total: _Sum, fit: Fit | None, z: float) -> Gain:
        estimate, variance, least, most, open_below, open_above = total.numbers.tolist()
        least, most = -math.inf if open_below else least, math.inf if open_above else most
        radius = math.inf
        if fit is not None:
            mean, fitted_variance = fit.predict(total.effects)
            estimate += mean
            radius = z * math.sqrt(max(variance + fitted_variance + total.errors @ total.errors, 0))
        estimate = min(max(estimate, least), most)
        return Gain(estimate, max(estimate - radius, least), min(estimate + radius, most), steps=self.steps)

    def _fit(self, outcomes: Outcomes, posterior: Posterior) -> Fit | None:
        """The posterior says how large the noise and the own effects are. None if nothing does yet."""
        items = np.arange(0, outcomes.n, 1 + outcomes.n // _SAMPLE)
        items = items[_uncertain(outcomes, items)]
        if not posterior.has_scale or not len(items):
            return None
        place = self._places(outcomes, items)
        surprises = posterior.mean[items] - np.where(place >= 0, self._guesses[place], outcomes.middle[items])
        noise, variance = float(posterior.noise[items].mean()), float(posterior.variance[items].mean())
        spread = float(surprises.var()) + variance
        if not spread + noise > 0:
            return None
        variances = np.zeros(len(self._regression.moments))
        level = 100 * (spread + noise + float(surprises.mean()) ** 2)
        if self._columns.shape[1] > 1 and (place >= 0).all():
            for side in 1, 2:  # what rows and columns explain is no part of the own effects
                line = self._columns[place, side]
                effects = (np.bincount(line, surprises) / np.bincount(line).clip(1))[line]
                variances[self._columns[:, side]], surprises = (
                    effects.var() + variance / 4,
                    surprises - effects,
                )
        # A model that is too sure of either must not make the regression so.
        own, noise = max(float(surprises.var()) + variance, noise / 25), max(noise, spread / 1e4)
        variances[self._columns[:, 0]] = own
        # The best of many items leads them by about two deviations, and forecasts may be as far off.
        variances[:8] = level, 4 * own, *[max(own, spread), 4, 1] * 2
        moving = variances.copy()
        moving[8:_FIXED] = own / 4
        still, moved = Fit(self._regression, variances, noise), Fit(self._regression, moving, noise)
        return moved if moved.log_evidence > still.log_evidence + 1 else still

    def _design(self, outcomes: Outcomes, items: Ints, times: Floats, played: Played | None) -> _Design:
        uncertain = _uncertain(outcomes, items)
        place = np.where(uncertain, self._places(outcomes, items), -1)
        among_own = self._among_own(place)
        own, forecast = among_own >= 0, uncertain & (among_own < 0)
        if played is not None and played.baseline is not None:
            in_baseline = np.isin(_names_of(outcomes, items), _names_of(outcomes, played.baseline.indices))
        else:
            standing = NO_INDICES if self._baseline is None else self._baseline.indices
            in_baseline = np.isin(place, _names_of(self._standing, standing))

        offset = np.where(own, self._guesses[place], outcomes.middle[items])
        deviation, fixed = np.zeros(len(items)), np.zeros((len(items), _FIXED))
        fixed[:, 0], fixed[:, 1] = own, own & in_baseline
        fixed[:, 8:] = own[:, None] & (times[:, None] >= _EPOCHS)
        if forecast.any():
            offset[forecast], deviation[forecast], average = _forecasts(played, outcomes, items[forecast])
            terms = np.column_stack([np.ones(len(items)), deviation, offset - average])
            fixed[:, 2:5] = terms * (forecast & in_baseline)[:, None]
            fixed[:, 5:8] = terms * (forecast & ~in_baseline)[:, None]
        return _Design(offset, fixed, own, self._columns[among_own[own]], place, deviation)

    def _places(self, outcomes: Outcomes, items: Ints) -> Ints:
        """Where the items' outcomes stand in the standing game. A name with other features is another outcome."""
        names, named, standing = _names_of(outcomes, items), outcomes.named, self._standing.named
        if not _described_alike(named, standing):
            return np.full(len(items), -1)
        if named.labels is standing.labels:
            return names
        return np.where(names < 0, -1, positions_in(standing.labels, named.labels.take(names.clip(min=0))))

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


def _uncertain(outcomes: Outcomes, items: Ints) -> Bools:
    return outcomes.low[items] < outcomes.high[items]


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
