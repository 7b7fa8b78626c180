"""The recommended learner."""

from __future__ import annotations

from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np

from ..._belief import TUNING, Belief, Prediction, one_thread
from ..._problem import Choice, Game, Observation, Played, Rows, Step
from ..._state import Stateful
from ...oracles import Solution
from ...oracles._toolkit import Floats, altered, as_count, as_number
from ._account import believed
from ._appraisal import Situation
from ._bayesian import BayesianLearner
from ._planner import Planner
from ._pool import signature

_MOST_REPEATS = 1000


class Repetition(Stateful):
    """One action of the standing game that serves several asks. Its reports are held, and cost one update."""

    _remembered = ("choice", "restrictions", "start", "stop", "held")

    def __init__(self) -> None:
        self.choice: tuple[Solution, Rows, bool] | None = None
        self.restrictions = self.start = self.stop = 0  # their signature, and the ids of the asks
        self.held: list[list[float]] = []  # for each ask: the time, and then y

    def serves(self, step: Step, ask: int) -> bool:
        """Only while each report comes back at once."""
        if self.choice is None or not self.start + len(self.held) == ask < self.stop:
            return False
        return signature(step) == self.restrictions and not step.changes(self.choice[0])

    def takes(self, observation: Observation) -> bool:
        asked = observation.asked
        if self.choice is None or asked is None or not self.start <= asked.id < self.stop:
            return False
        return observation.rows.same_as(self.choice[1]) and bool((observation.count == 1).all())

    def observations(self, standing: Step) -> list[Observation]:
        if self.choice is None or not self.held:
            return []
        held, rows = np.array(self.held), self.choice[1]
        y, all_rows = held[:, 1:].ravel(), rows.take(np.tile(np.arange(len(rows)), len(held)))
        return [Observation(standing.outcomes, all_rows, y, np.ones(len(y)), held[:, 0].repeat(len(rows)))]


class Learner(BayesianLearner):
    """The recommended learner. It takes any feedback, needs no tuning, and of the oracle needs only `best`.

    It weighs what an action costs now against what its feedback saves later.

    Args:
        horizon: The number of steps planned. It explores early, and not once that cannot be repaid. With
            none, or past it, it never stops learning.
        prior: A guess at the means. The data decide how far it is trusted.
        features: What describes each outcome of the standing game, as for `Game`.
        half_life: How fast the past fades: in steps, or a `timedelta`. None fits it, and `math.inf` never forgets.
        baseline: The solution in use today, as items or a `Solution`.
        max_loss: The most total reward that the run may be behind the baseline at any step, at 95% belief.
        solves: The most calls of the oracle in one `ask`.
    """

    def __init__(
        self,
        game: Game,
        *,
        horizon: int | None = None,
        prior: Any = None,
        features: Any = None,
        seed: int | None = None,
        half_life: float | timedelta | None = None,
        baseline: Any = None,
        max_loss: float | None = None,
        solves: int | None = None,
    ) -> None:
        self.horizon = None if horizon is None else as_count(horizon, "horizon")
        self.max_loss = None if max_loss is None else as_number(max_loss, "max_loss", zero=True)
        if max_loss is not None and baseline is None:
            raise ValueError("max_loss counts the loss against a baseline: give `baseline` too")
        super().__init__(
            game, prior=prior, features=features, seed=seed, half_life=half_life, baseline=baseline
        )
        solves = None if solves is None else as_count(solves, "solves")
        self._planner = Planner(self._standing, self.rng, solves, self.baseline)
        self._repetition = Repetition()
        self._changed_at = 0  # the step at which the solution in force came in
        self._last_effects = np.empty(0, np.uint64)  # those of the last game that were new to the belief

    def _choose(self, step: Step) -> Choice:
        ask, repetition = self.ledger.next_id, self._repetition
        if step.game is self.game and repetition.serves(step, ask) and repetition.choice is not None:
            solution, rows, exploring = repetition.choice
            return Choice(solution, rows, exploring)
        belief = self._informed()
        prediction = belief.predict(step.outcomes, step.time)
        new = prediction.unseen & ~belief.lasting(prediction.design)
        is_safe = partial(self._is_safe, belief, step)
        choice = self._planner.plan(self._situation(belief, step, prediction, new), is_safe)

        self._belief, self._last_effects = belief, prediction.design.keys[new]
        self._changed_at = self.ledger.steps if step.changes(choice.solution) else self._changed_at
        self._repetition = self._repetition_of(choice, step, prediction)
        return choice

    def _situation(self, belief: Belief, step: Step, prediction: Prediction, new: Any) -> Situation:
        steps, lasting = self.ledger.steps, np.ones(len(new), bool)
        if new.any():  # a name that comes twice running is likely to stay
            lasting[new] = np.isin(prediction.design.keys[new], self._last_effects)
        left: float = steps + 10 * self.game.n  # as long again, and long enough to learn something
        if self.horizon is not None and steps < self.horizon:
            left = self.horizon - steps - 1
        left = min(left, belief.memory)
        held = float(np.clip((steps - self._changed_at) / TUNING.patience, 1, left + 1))
        # What suits one step's volumes or absences may not suit the next.
        sure = left + 1 if step.game is self.game and not signature(step) else held
        # Before any data the leader is arbitrary, so its items deserve no second audit yet.
        claims = self._awaited(step).repeat(1 if belief.count else 3)
        return Situation(
            step, prediction, lasting, claims, belief.count, steps, left, held, sure, belief.unsized
        )

    def _is_safe(self, belief: Belief, step: Step, solution: Solution) -> bool:
        """Whether the run, with this step and the way back, is believed to be within `max_loss` of the baseline."""
        if self.max_loss is None or self.baseline is None:
            return True
        account = self._account.with_step(Played.of(step, solution), belief.catalogue)
        then = belief.predict(self._standing.outcomes, account.time / account.steps)
        lead = believed(then, *account.lead(self.baseline, step.sign), TUNING.safety).low
        if price := step.game.change_cost:
            lead -= price * len(np.setdiff1d(step.named_alike(self.baseline).indices, solution.indices))
        return lead >= -self.max_loss

    def _repetition_of(self, choice: Choice, step: Step, prediction: Prediction) -> Repetition:
        repetition, rows = Repetition(), choice.rows
        most = min(TUNING.repeat_steps * self.ledger.steps, _MOST_REPEATS)
        if most < 2 or step.game is not self.game or self.max_loss is not None:
            return repetition
        noise: Floats = rows.add_up(rows.data**2 * prediction.noise(rows.indices))
        with one_thread():
            learned = (prediction.row_variances(rows)[noise > 0] / noise[noise > 0]).max(initial=1e-9)
        if (length := int(min(TUNING.repeat_precision / learned, most))) > 1:
            unpriced = altered(choice.solution, value=step.priced(0).value(choice.solution, prediction.mean))
            repetition.choice, repetition.restrictions = (unpriced, rows, choice.exploring), signature(step)
            repetition.start, repetition.stop = self.ledger.next_id, self.ledger.next_id + length
        return repetition

    def _learn(self, observation: Observation) -> None:
        repetition, asked = self._repetition, observation.asked
        if asked is not None and repetition.takes(observation):
            repetition.held.append([asked.time, *observation.y.tolist()])
            if asked.id + 1 < repetition.stop:
                return
            self._belief.learn(repetition.observations(self._standing))
        else:
            self._belief.learn([*repetition.observations(self._standing), observation])
        self._repetition = Repetition()

    def _informed(self) -> Belief:
        if not self._repetition.held:
            return self._belief
        belief = self._belief.copy()
        belief.learn(self._repetition.observations(self._standing))
        return belief
