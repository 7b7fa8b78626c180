"""Guards for games in which changing the solution in force has a price or a limit."""

from __future__ import annotations

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from ._protocol import Outlook, Policy, audited
from ._standing import is_whole
from ._tuning import TUNING


class Amortised(Policy):
    """Spreads the price of a change over the steps that the change is likely to last.

    Solutions are held for epochs that grow with the run (Agrawal, Hegde and Teneketzis, 1988): within one, a change
    must pay for itself at once. After that, the longer a solution has been in force, the cheaper it is to leave.
    A change that is beyond doubt lasts to the end of the run.

    Args:
        policy: The one that it wraps.
        standing: The standing game's step.
        searches: Whether it may solve once more, to look for a change beyond doubt.
    """

    _remembered = ("_policy", "_age")

    def __init__(self, policy: Policy, standing: Step, *, searches: bool) -> None:
        self._policy, self._standing, self._searches, self._age = policy, standing, searches, 0

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        if not step.price:
            return self._policy.choose(step, posterior, outlook, rng)
        # What suits one step's volumes or absences may not suit the next.
        if self._searches and step.game is self._standing.game and is_whole(step):
            z = np.full(step.game.n, -step.sign * TUNING.sure)
            z[step.previous] *= -1
            solution = step.priced(step.price / (outlook.steps_left + 1)).solve(posterior.quantile(z))
            if step.changes(solution):
                return audited(step, posterior, outlook, solution)
        epoch = TUNING.epoch * min(outlook.steps_done, posterior.memory)
        lasts = 1 if self._age < epoch else min(max(self._age / TUNING.age, epoch, 1), outlook.steps_left + 1)
        return self._policy.choose(step.priced(step.price / lasts), posterior, outlook, rng)

    def record(self, played: Played) -> None:
        self._age = 1 if played.paid else self._age + 1
        self._policy.record(played)


class Gradual(Policy):
    """Aims as if changes had no limit, and goes as far towards that solution as the limit allows.

    So a limit does not trap it where each allowed change is worse, but several together are better.
    """

    _remembered = ("_policy",)

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        aim = self._policy.choose(step.unlimited(), posterior, outlook, rng)
        if step.within_limit(aim.solution):
            return aim
        nearest = step.nearest(aim.solution.indices, posterior.mean)
        return audited(step, posterior, outlook, nearest, exploring=aim.exploring)._replace(notes=aim.notes)

    def record(self, played: Played) -> None:
        self._policy.record(played)
