"""The guard that answers an ask even when the oracle runs out of time."""

from __future__ import annotations

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from ..oracles import Solution, TimeLimit
from ..oracles._toolkit import altered
from ._protocol import Outlook, Policy, audited
from ._standing import recurs


class Fallback(Policy):
    """If another policy finds no solution in time, it plays the last one of the standing game, or the baseline."""

    _remembered = ("_policy", "_last")

    def __init__(self, policy: Policy, standing: Step) -> None:
        self._policy, self._standing = policy, standing
        self._last: Solution | None = None

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        try:
            return self._policy.choose(step, posterior, outlook, rng)
        except TimeLimit:
            held = [step.baseline]
            if self._last is not None and recurs(self._standing, step):
                held.insert(0, altered(self._last, labels=step.outcomes.labels))
            for solution in held:
                if solution is not None and step.allows(solution):
                    return audited(step, posterior, outlook, altered(solution, optimal=False, bound=None))
            raise

    def record(self, played: Played) -> None:
        self._policy.record(played)
        if played.outcomes is self._standing.outcomes and not len(played.absent):
            self._last = played.solution
