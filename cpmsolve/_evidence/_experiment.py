"""The gain so far, proved by steps that were drawn at random to play the baseline.

A step's gain is what its solution gave, which is seen, less what the baseline's displaced items would have given.
That is a forecast plus an error, and the error is seen on the steps drawn: the doubly robust estimator of Robins,
Rotnitzky and Zhao (1994). Whatever no report shows is taken at its bounds, so late and lost feedback only widen it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .._problem import Observation, Outcomes, Played, Rows, Step
from .._state import Stateful
from ..oracles import Solution
from ..oracles._toolkit import NO_INDICES, Bools, Floats, Ints
from ._betting import Betting
from ._gain import Gain, added, lead_of


class Experiment(Stateful):
    """The books of a holdout. `sign` is 1 for rewards, and -1 for costs."""

    _remembered = ("_steps", "_unbounded", "_estimate", "_shown", "_errors")

    def __init__(self, sign: int) -> None:
        self._sign = sign
        self._steps = self._unbounded = 0  # the latter have an open bound, where nothing can be proved
        self._estimate = 0.0
        self._shown: Floats = np.zeros(2)  # the least and the most of all but the forecasts' errors
        self._errors = Betting()

    @staticmethod
    def notes(step: Step, solution: Solution, means: Floats, share: float) -> dict[str, Any]:
        """What must be fixed before the draw: the baseline's items that `solution` displaces, and their forecast."""
        assert step.baseline is not None
        items, amounts = step.baseline.indices, step.baseline.amounts
        if step.view.itemised:  # what both have cancels out
            differing, differences = added((items, amounts), (solution.indices, -solution.amounts))
            displaced = np.isin(items, differing[differences != 0])
            items, amounts = items[displaced], amounts[displaced]
        elif solution == step.baseline:
            items, amounts = NO_INDICES, np.empty(0)
        weights = amounts * step.volume[items]
        forecast = float(weights @ means[items].clip(step.outcomes.low[items], step.outcomes.high[items]))
        return {"share": share, "displaced": [items, weights, forecast]}

    def count(self, played: Played, times: int, observation: Observation | None = None) -> None:
        """Add a step that has a baseline, with its feedback if that has come. With `times` of -1, take it away."""
        assert played.baseline is not None
        items, weights, known = lead_of(played, played.baseline, self._sign)
        share = played.notes.get("share", 0.0)
        displaced, worth, forecast = played.notes.get("displaced", (NO_INDICES, np.empty(0), 0.0))
        worth, forecast = self._sign * worth, self._sign * forecast
        if not played.holdout:
            items, weights = added((items, weights), (displaced, worth))
            known -= forecast
        shown = known + _span(items, weights, played.outcomes, observation)
        reach = forecast + _span(displaced, -worth, played.outcomes, None)
        self._steps += times
        if not np.isfinite([shown, reach]).all():
            self._unbounded += times
            return

        error = forecast + _span(displaced, -worth, played.outcomes, observation) if played.holdout else None
        self._shown = self._shown + times * shown
        self._errors.count(reach, share, error, times)
        if observation is not None:
            correction = 0 if error is None else (1 / share - 1) * error.mean()
            self._estimate += times * float(shown.mean() + correction)

    def gain(self, confidence: float) -> Gain | None:
        """Of the outcomes as they fell, over all the steps. None if an open bound leaves nothing proved."""
        if self._unbounded:
            return None
        low, high = (self._shown + self._errors.interval(1 - confidence)).tolist()
        return Gain(min(max(self._estimate, low), high), low, high, proved=True, steps=self._steps)


def shows_total(step: Step, solution: Solution) -> bool:
    """Whether a solution's feedback gives its total reward."""
    items = solution.indices
    weights = solution.amounts * step.volume[items]
    _, shown = _explained(items, weights, step.view.rows(solution))
    return bool((shown | (weights == 0) | (step.outcomes.low[items] == step.outcomes.high[items])).all())


def _span(items: Ints, weights: Floats, outcomes: Outcomes, observation: Observation | None) -> Floats:
    """The least and the most that a weighted sum of outcomes can have been."""
    total, rest = 0.0, weights != 0
    if observation is not None:
        multiples, shown = _explained(items, weights, observation.rows)
        total, rest = float(multiples @ observation.y), rest & ~shown
    least, most = Rows.total(items[rest], weights[rest]).reach(outcomes.low, outcomes.high)
    return total + np.concatenate([least, most])


def _explained(items: Ints, weights: Floats, rows: Rows) -> tuple[Floats, Bools]:
    """The multiple of each row that is a part of a weighted sum over sorted items, and the items in those parts."""
    if not len(items):
        return np.zeros(len(rows)), np.zeros(0, bool)
    row, at = rows.row_of_entry, items.searchsorted(rows.indices).clip(max=len(items) - 1)
    ratios = np.where(items[at] == rows.indices, weights[at], 0) / rows.data
    multiples = np.zeros(len(rows))
    multiples[row] = ratios
    # A row is of no use if it is out of proportion, or has an item that an earlier row has.
    fits = np.zeros(len(row), bool)
    fits[np.unique(rows.indices, return_index=True)[1]] = True
    fits &= np.abs(ratios - multiples[row]) <= 1e-12 * np.abs(ratios)
    multiples[row[~fits]] = 0
    shown = np.zeros(len(items), bool)
    shown[at[multiples[row] != 0]] = True
    return multiples, shown
