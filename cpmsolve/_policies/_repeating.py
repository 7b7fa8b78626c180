"""A guard that plans only when there is something new to plan on, so that steps get cheaper as a run goes on."""

from __future__ import annotations

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Rows, Step
from ..oracles import Solution
from ._protocol import Outlook, Policy
from ._standing import is_whole
from ._tuning import TUNING


class Repeating(Policy):
    """Repeats an action until its feedback has added a set share to what is known of it.

    This is the rarely switching rule of Abbasi-Yadkori, Pál and Szepesvári (2011). It applies to the plain
    standing game, and only while each ask is answered before the next and nothing else is heard.
    """

    _remembered = ("_policy", "_solution", "_plan")

    def __init__(self, policy: Policy, standing: Step) -> None:
        self._policy, self._standing = policy, standing
        self._solution: Solution | None = None
        self._plan: tuple[int, int, list[int], bool] | None = None
        """The repeats that are left, the observations heard by the next, its audit, and whether it explores."""

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        plain = step.known is self._standing.known and step.game is self._standing.game and is_whole(step)
        if not plain or len(outlook.pending):
            return self._policy.choose(step, posterior, outlook, rng)
        if self._plan is not None and self._solution is not None and not step.changes(self._solution):
            left, heard, audit, exploring = self._plan
            if heard == outlook.observations:
                choice = step.play(self._solution, audit=audit or None, exploring=exploring)
                return _repeated(choice, step, left - 1, outlook)
        choice = self._policy.choose(step, posterior, outlook, rng)
        most = TUNING.repeat_steps * min(outlook.steps_done, posterior.memory)
        if most < 2:
            return choice
        steps = min(TUNING.repeat_precision / outlook.count / _information(choice.rows, posterior), most)
        return _repeated(choice, step, int(steps) - 1, outlook)

    def record(self, played: Played) -> None:
        self._plan = played.notes.get("repeat")
        self._solution = None if self._plan is None else played.solution
        self._policy.record(played)


def _repeated(choice: Choice, step: Step, times: int, outlook: Outlook) -> Choice:
    if times < 1:
        return choice
    audit = choice.rows.indices.tolist() if step.view.audit_size else []
    plan = times, outlook.observations + 1, audit, bool(choice.exploring)
    return choice._replace(notes={**choice.notes, "repeat": plan})


def _information(rows: Rows, posterior: Posterior) -> float:
    """The most that one draw on any of these rows adds, as a share of the precision that its mean has."""
    variances, noise = (
        rows.add_up(rows.data**2 * each[rows.indices]) for each in (posterior.variance, posterior.noise)
    )
    if len(rows) == 1 < len(rows.indices):  # a total may be well known though its items are not
        variances = posterior.covariance(rows.indices, rows.data[None]) @ rows.data
    return float((variances / (noise + 1e-200)).max(initial=0)) + 1e-9
