"""How far the run is ahead of its baselines, by a regression on the reports."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._models import Posterior
from .._problem import Observation, Outcomes, Played
from .._state import State, Stateful
from ..oracles import Solution
from ..oracles._toolkit import Floats
from ._anytime import anytime_radius
from ._effects import SHARED, Effects
from ._gain import Gain, lead_of
from ._regression import Fit, Regression, averaged

_ODDS = 4, 1  # of a still level against a moving one, before any report
_BLOCK = 1000  # rows that are made dense at once


class _Sum(NamedTuple):
    """A gain, as a linear function of the unknowns. Those of several steps add up."""

    effects: Floats
    """The weight of each of the regression's effects."""
    errors: Floats
    """By standing outcome, the deviation of its forecasts' error, which repeats whenever it is used."""
    known: float
    weight: float
    """The sum of the sizes of its weights on the outcomes."""
    variance: float
    """Of the errors that do not repeat."""
    reach: Floats
    """The least and the most that the bounds allow, over the steps in which that is finite."""
    unbounded: Floats
    """For each of those ends, the number of other steps."""

    def plus(self, other: _Sum, times: float) -> _Sum:
        return _Sum(
            self.effects + times * other.effects,
            self.errors + times * other.errors,
            self.known + times * other.known,
            self.weight + times * other.weight,
            self.variance + times * other.variance,
            self.reach + times * other.reach,
            self.unbounded + times * other.unbounded,
        )


class Lead(Stateful):
    """The total gain of the steps that had a baseline. Its memory does not grow with them.

    Args:
        standing: The standing game's outcomes.
        sign: 1 for rewards, and -1 for costs.
        guesses: At the means of `standing.named`, made before any data.
        baseline: The standing baseline, if there is one.
    """

    _remembered = ("steps", "_regression")
    _total: _Sum

    def __init__(self, standing: Outcomes, sign: int, guesses: Floats, baseline: Solution | None) -> None:
        self.effects, self._sign, self._names = Effects(standing, guesses, baseline), sign, standing.named.n
        self._clear()

    def count(self, played: Played, times: int) -> None:
        """Add a step that has a baseline, or with `times` of -1 take it away."""
        self.steps += times
        self._total = self._total.plus(self._sum(played), times)

    def learn(self, observation: Observation, played: Played | None) -> None:
        """Take in feedback. With no `played` step it has no forecasts, and only names that last can use it."""
        for start in range(0, len(observation.rows), _BLOCK):
            block = slice(start, min(start + _BLOCK, len(observation.rows)))
            rows = observation.rows.between(block.start, block.stop)
            row = rows.row_of_entry
            design = self.effects.design(
                observation.outcomes, rows.indices, observation.time[block][row], played
            )
            matrix = np.zeros((len(rows), self.effects.size))
            np.add.at(matrix[:, :SHARED], row, rows.data[:, None] * design.shared)
            np.add.at(matrix, (row[design.own, None], design.columns), rows.data[design.own, None])

            sizes = rows.add_up(rows.data**2 * design.uncertain)
            usable = sizes > 0
            if played is None:
                usable[row[design.uncertain & ~design.own]] = False
            residuals = observation.y[block] - rows.add_up(rows.data * design.offset)
            weights = observation.count[block][usable] / sizes[usable]
            self._regression.add(matrix[usable], residuals[usable], weights)

    def gain(self, outcomes: Outcomes, posterior: Posterior, error: float) -> Gain:
        """The total so far, with an interval that ever misses it with the chance `error`.

        Only the scales of the `posterior` are used.
        """
        return self._interval(self._total, self._fits(outcomes, posterior), error, wary=True)

    def lower_ends(
        self, outcomes: Outcomes, posterior: Posterior, error: float
    ) -> Callable[[Played, float], float]:
        """A function that gives a lower bound on the total if a step is played so many more times.

        It is less wary than `gain`, or a run might never take its first step away from the baseline.
        """
        fits = self._fits(outcomes, posterior)

        def lower_end(played: Played, times: float) -> float:
            step = self._sum(played._replace(notes=self.effects.notes(played, posterior)))
            return self._interval(self._total.plus(step, times), fits, error, wary=False).low

        return lower_end

    def state(self) -> State:
        """Nothing while it is unused, as its arrays can be large."""
        if not self._regression.rows and not self.steps:
            return {}
        return super().state() | {"total": self._total._asdict()}

    def restore(self, state: State) -> None:
        self._clear()
        if state:
            super().restore({name: state[name] for name in self._remembered})
            self._total = _Sum(**state["total"])

    def _clear(self) -> None:
        self.steps = 0
        self._regression = Regression(self.effects.size)
        self._total = _Sum(
            np.zeros(self.effects.size), np.zeros(self._names), 0, 0, 0, np.zeros(2), np.zeros(2)
        )

    def _sum(self, played: Played) -> _Sum:
        assert played.baseline is not None
        items, weights, known = lead_of(played, played.baseline, self._sign)
        design = self.effects.design(played.outcomes, items, np.array([played.time]), played)
        effects, errors, lasts = np.zeros(self.effects.size), np.zeros(self._names), design.place >= 0
        effects[:SHARED] = weights @ design.shared
        np.add.at(effects, design.columns, weights[design.own, None])
        np.add.at(errors, design.place[lasts], (weights * design.deviation)[lasts])
        # A displaced item that comes only once is never seen, and its noise may be part of its mean.
        scatter = design.deviation**2 + played.notes.get("noise", 0) * (self._sign * weights < 0)
        variance = float((weights**2 * scatter)[~lasts & design.uncertain].sum())

        ends = weights * np.array([played.outcomes.low[items], played.outcomes.high[items]])
        reach = known + np.sort(ends, axis=0).sum(axis=1)
        unbounded = np.isinf(reach)
        known += float(weights @ design.offset)
        weight, reach = float(np.abs(weights[design.uncertain]).sum()), np.where(unbounded, 0, reach)
        return _Sum(effects, errors, known, weight, variance, reach, unbounded.astype(float))

    def _fits(self, outcomes: Outcomes, posterior: Posterior) -> list[Fit]:
        if (prior := self.effects.prior(outcomes, posterior)) is None:
            return []
        return [Fit(self._regression, variances, prior.noise) for variances in (prior.still, prior.moving)]

    def _interval(self, total: _Sum, fits: list[Fit], error: float, *, wary: bool) -> Gain:
        least, most = np.where(total.unbounded, [-math.inf, math.inf], total.reach).tolist()
        estimate, radius = float(total.known), math.inf
        if fits:
            mean, variance = averaged(fits, _ODDS, total.effects)
            estimate += mean
            variance += total.variance + float(total.errors @ total.errors)
            radius = anytime_radius(error, variance, total.weight, fits[0].noise, wary=wary)
        estimate = min(max(estimate, least), most)
        return Gain(estimate, max(estimate - radius, least), min(estimate + radius, most), steps=self.steps)
