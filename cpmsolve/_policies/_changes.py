"""Guards for games in which changing the solution in force has a price or a limit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from ._protocol import Outlook, Policy, audited
from ._standing import is_whole
from ._tuning import TUNING


class Amortised(Policy):
    """Spreads the price of a change over the steps that the change is likely to last.

    It plans once in an epoch, and epochs grow with the run (Agrawal, Hegde and Teneketzis, 1988). Between plans, a
    change must pay for itself at once. A planned change is taken to last as long as the run so far, since the next
    plans mostly keep it, and one that is beyond doubt to the end.

    Args:
        policy: The one that it wraps.
        planner: The one that opens each epoch. Plans are few, so each should try many items.
        standing: The standing game's step.
        searches: Whether it may solve once more, to look for a change beyond doubt.
    """

    _remembered = ("_policy", "_planner", "_age")

    def __init__(self, policy: Policy, planner: Policy, standing: Step, *, searches: bool) -> None:
        self._policy, self._planner, self._standing, self._searches = policy, planner, standing, searches
        self._age = 0  # of the last plan

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        epoch = max(TUNING.epoch * min(outlook.steps_done, posterior.memory), TUNING.shortest_epoch)
        if not step.price:
            return self._policy.choose(step, posterior, outlook, rng)
        if 0 < self._age < epoch:
            # Until the next plan it pays for no exploring, unless that is the only way to see anything.
            shows = step.view.covers_solution or step.view.audit_size
            return self._policy.choose(
                step, posterior, replace(outlook, steps_left=0) if shows else outlook, rng
            )
        lasts = min(outlook.steps_done + epoch, outlook.steps_left + 1)
        choice = self._planner.choose(step.priced(step.price / lasts), posterior.lasting(), outlook, rng)
        # What suits one step's volumes or absences may not suit the next.
        if (
            not step.changes(choice.solution)
            and self._searches
            and step.game is self._standing.game
            and is_whole(step)
        ):
            z = np.full(step.game.n, -step.sign * TUNING.sure)
            z[step.previous] *= -1
            solution = step.priced(step.price / (outlook.steps_left + 1)).solve(posterior.quantile(z))
            choice = audited(step, posterior, outlook, solution)
        return choice._replace(notes={**choice.notes, "planned": True})

    def record(self, played: Played) -> None:
        self._age = 1 if played.notes.get("planned") else self._age + bool(played.price)
        self._policy.record(played)
        self._planner.record(played)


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
