"""The base of the policies that play the best solution under some imagined means."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from ..oracles import Solution
from ..oracles._toolkit import Floats
from ._protocol import Outlook, Policy, audited
from ._standing import is_whole, recurs

_LARGE = 50_000  # outcomes


class OneSolve(Policy):
    """It says that it is exploring if another solution looks better under the posterior's own means.

    Args:
        standing: The standing game's step.
        solves: The most calls of the oracle in one ask. With one, or on a large game, that other solution is
            the best that it has played of the standing problem.
    """

    _remembered = ("_leader",)

    def __init__(self, standing: Step, solves: float) -> None:
        self._standing, self._solves = standing, solves
        self._leader: Solution | None = None

    @abstractmethod
    def imagined(
        self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator
    ) -> Floats:
        """The means to solve under."""

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        solution, means = step.solve(self.imagined(step, posterior, outlook, rng)), posterior.mean
        checks = self._solves > 1 and step.game.n < _LARGE
        remembers = not checks and is_whole(step) and recurs(self._standing, step)
        leader = self._leader if remembers else None
        if checks:
            leader = step.solve(means)
        behind = (
            leader is not None and step.sign * (step.value(leader, means) - step.value(solution, means)) > 0
        )
        choice = audited(step, posterior, outlook, solution, exploring=behind)
        return choice._replace(notes={"leads": True}) if remembers and not behind else choice

    def record(self, played: Played) -> None:
        if played.notes.get("leads"):
            self._leader = played.solution
