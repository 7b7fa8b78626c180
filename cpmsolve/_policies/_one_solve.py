"""The base of the policies that play the best solution under some imagined means."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from ..oracles import Solution
from ..oracles._toolkit import Floats, in_order
from ._protocol import Outlook, Policy, audited

_LARGE = 50_000  # outcomes


class OneSolve(Policy):
    """It says that it is exploring if another solution looks better under the posterior's own means.

    Args:
        solves: The most calls of the oracle in one ask. With one, or on a large game, that other solution is
            the best that it has played.
    """

    _remembered = ("_leader",)

    def __init__(self, solves: float) -> None:
        self._solves = solves
        self._leader: Solution | None = None

    @abstractmethod
    def imagined(
        self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator
    ) -> Floats:
        """The means to solve under."""

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        solution, means = step.solve(self.imagined(step, posterior, outlook, rng)), posterior.mean
        checks = self._solves > 1 and step.game.n < _LARGE
        leader = step.solve(means) if checks else self._leader
        behind = leader is not None and len(leader.labels) == step.game.n
        if leader is not None and behind:
            behind = step.sign * (step.value(leader, means) - step.value(solution, means)) > 0
            behind = behind and (checks or _is_solution(leader, step))
        choice = audited(step, posterior, outlook, solution, exploring=behind)
        return choice if behind or checks else choice._replace(notes={"leads": True})

    def record(self, played: Played) -> None:
        if played.notes.get("leads"):
            self._leader = played.solution


def _is_solution(earlier: Solution, step: Step) -> bool:
    labels = step.outcomes.labels
    if earlier.labels is not labels and earlier.items != labels.take(in_order(earlier)):
        return False
    try:
        step.oracle.solution(earlier.x)
    except ValueError:
        return False
    return True
