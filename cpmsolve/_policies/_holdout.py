"""The guard that plays the baseline on a random share of the steps, so that the gain can be proved."""

from __future__ import annotations

import numpy as np

from .._evidence import Experiment, shows_total
from .._models import Posterior
from .._problem import Choice, Played, Step
from ..oracles import Solution
from ._pacing import is_affordable
from ._protocol import Outlook, Policy, audited, in_place_of


class Holdout(Policy):
    """Lets another policy choose, and only then draws whether the baseline is played in its place."""

    _remembered = ("_policy",)

    def __init__(self, policy: Policy, share: float) -> None:
        self._policy, self._share = policy, share

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        assert step.baseline is not None
        require_testable(step, step.baseline)
        choice = self._policy.choose(step, posterior, outlook, rng)
        if not is_affordable(step, step.baseline, choice):
            return choice
        notes = Experiment.notes(step, choice.solution, posterior.mean, self._share)
        if rng.random() < self._share:
            choice = in_place_of(choice, audited(step, posterior, outlook, step.baseline))._replace(
                holdout=True
            )
        return choice._replace(notes={**choice.notes, **notes})

    def record(self, played: Played) -> None:
        self._policy.record(played)


def require_testable(step: Step, solution: Solution) -> None:
    """Refuse a game in which a holdout could prove nothing, judged by one of its solutions."""
    if step.game.max_changes is not None:
        raise ValueError(
            "holdout must be free to play the baseline on any step, which max_changes does not allow: "
            "use change_cost, or leave holdout out"
        )
    if not shows_total(step, solution):
        raise ValueError(
            f"holdout needs feedback that shows a step's total reward, but {step.game.feedback!r} shows only a "
            "part of it here: use SemiBandit or TotalReward, or leave holdout out"
        )
