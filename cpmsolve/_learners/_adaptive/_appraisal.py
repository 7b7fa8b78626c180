"""Weigh what each candidate costs in this step against what its feedback saves later."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._belief import TUNING, Prediction, one_thread
from ..._problem import Choice, Rows, Step
from ...oracles._toolkit import Floats, Ints, altered
from ._information import Information
from ._pool import Candidates


@dataclass(frozen=True)
class Situation:
    """What a plan depends on, besides the solutions kept."""

    step: Step
    prediction: Prediction
    lasting: Any
    """Marks the effects that later steps will meet again."""
    claims: Ints
    """The outcomes that pending feedback will show, sorted."""
    reports: int
    steps: int
    steps_left: float
    """In which what is learned now can be used."""
    steps_held: float
    """How long a change that is made now can be expected to last,"""
    steps_sure: float
    """and how long if it is beyond doubt the right one."""
    unsized: bool
    """Nothing yet says how large the outcomes are."""


class Appraisal:
    """A candidate's cost is its gap to the leader, plus the price of its changes over the steps that they last.

    Its information ratio is (the leader's regret + its cost) / the value of its feedback.
    """

    def __init__(self, situation: Situation, pool: Candidates, view: Callable[[float], Rows]) -> None:
        self.step = step = situation.step
        self.keys, self.solutions = list(pool), [each.solution for each in pool.values()]
        views = [] if step.view.audit_size else [view(key) for key in pool]
        with one_thread():
            self.information = found = Information(
                step, situation.prediction, self.solutions, views, situation.lasting, situation.claims
            )
            self.values, self._audits = found.value_of_feedback()
        self.regret, self.costs = float(found.improvements.sum()), found.gaps
        if step.price and step.previous is not None:
            prices = step.price * (found.vectors @ ~np.isin(found.outcomes, step.previous))
            self.costs = found.gaps + prices / situation.steps_held
            if self.regret < TUNING.sure * found.gaps[self.costs.argmin()]:
                self.costs = found.gaps + prices / situation.steps_sure
        self.greedy = int(self.costs.argmin())
        self.ratios: Floats = (self.regret + self.costs) / (self.values + 1e-200)

    def best(self, steps_left: float) -> int:
        """Of those that repay their extra cost, the one with the least information ratio."""
        savings = TUNING.follow_up * steps_left * (self.values - self.values[self.greedy])
        repays = np.flatnonzero(savings > self.costs - self.costs[self.greedy])
        return min([self.greedy, *repays.tolist()], key=self.ratios.__getitem__)

    def choice(self, pick: int, means: Floats, *, exploring: bool) -> Choice:
        solution = altered(self.solutions[pick], value=self.step.value(self.solutions[pick], means))
        return self.step.play(
            solution, audit=None if self._audits is None else self._audits[pick], exploring=exploring
        )
