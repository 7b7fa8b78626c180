"""The policy of `Learner`: the one that suits each step's feedback, inside the guards on changes."""

from __future__ import annotations

import math

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from ._changes import Amortised, Gradual
from ._information_directed import InformationDirected
from ._optimistic import Optimistic
from ._protocol import Outlook, Policy
from ._repeating import Repeating
from ._standing import recurs
from ._thompson import ThompsonSampling
from ._tuning import TUNING

_POOLED = 2000  # outcomes


def default_policy(standing: Step, solves: int | None) -> Policy:
    """With at most `solves` calls of the oracle in one ask, or with about three if that is None."""
    most = solves or math.inf
    policy: Policy = ByFeedback(standing, most)
    planner: Policy = ThompsonSampling(standing, most, TUNING.epoch_tempering)
    if most > 3:
        policy, planner = Gradual(policy), Gradual(planner)
    return Repeating(Amortised(policy, planner, standing, searches=most > 3), standing)


class ByFeedback(Policy):
    """Information-directed sampling weighs a few changes at a time, which suits feedback on a part of the solution.

    Where all of it shows, many items are worth trying at once: by optimism if each shows by itself, and by
    Thompson sampling if they show in sums. A pool of rivals does better only in a small game.
    """

    _remembered = ("_directed", "_optimistic", "_sampling")

    def __init__(self, standing: Step, solves: float) -> None:
        self._standing = standing
        self._directed, self._optimistic = InformationDirected(standing, solves), Optimistic(standing, solves)
        self._sampling = ThompsonSampling(standing, solves, TUNING.tempering)

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        return self._policy_for(step, posterior).choose(step, posterior.lasting(), outlook, rng)

    def record(self, played: Played) -> None:
        for policy in self._directed, self._optimistic, self._sampling:
            policy.record(played)

    def _policy_for(self, step: Step, posterior: Posterior) -> Policy:
        # With no scale, a known cost may hide every item. Only a pool pushes one in, and its cost is quadratic.
        if not step.view.covers_solution or (not posterior.has_scale and step.game.n < _POOLED):
            return self._directed
        if step.view.itemised and step.game.oracle.binary:
            return self._optimistic
        small = step.game.n <= TUNING.few_outcomes and recurs(self._standing, step)
        return self._directed if small else self._sampling
