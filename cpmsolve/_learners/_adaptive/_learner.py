"""The recommended learner."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._belief import Posterior
from ..._model import Choice, Game, Observation, Rows, Step
from ...oracles import Solution
from ...oracles._arrays import Floats
from ...oracles._checks import as_count
from ._bayesian import BayesianLearner
from ._planner import Planner

# An action is repeated until it adds this share to the precision of what it shows, or to the steps so far.
_STRETCH_PRECISION, _STRETCH_STEPS = 0.15, 0.05
_LONGEST_STRETCH = 1000


class Learner(BayesianLearner):
    """The recommended learner. It takes any feedback, needs no tuning, and of the oracle needs only `best`.

    It weighs what an action costs now against what its feedback saves later. `horizon` is the number of
    steps planned: it explores early, and not once that cannot be repaid. With none, or past it, it never
    stops learning. `prior` is a guess at the means, and `features` has a row of numbers per outcome; the
    data decide how far either is trusted.
    """

    def __init__(
        self,
        game: Game,
        *,
        horizon: int | None = None,
        prior: Any = None,
        features: Any = None,
        seed: int | None = None,
    ) -> None:
        self.horizon = None if horizon is None else as_count(horizon, "horizon")
        super().__init__(game, prior=prior, features=features, seed=seed)
        self._planner = Planner(self._standing, self._posterior, self.rng, self._awaited)
        # One plan serves a stretch of action ids. Their reports are held, and cost one update together.
        self._plan: tuple[Solution, Rows, bool] | None = None
        self._stretch = (0, 0)
        self._held: list[Floats] = []

    def choose(self, step: Step) -> Choice:
        whole, told = not step.restrictions, self._stretch[0] + len(self._held)
        if self._plan is not None and whole and told == self._ledger.next_id < self._stretch[1]:
            return Choice(*self._plan)
        if not whole:
            step.solve(self._posterior.mean)  # raises `Infeasible` before anything changes
        self._end_stretch()
        before = self._planner.state()
        try:
            choice = self._planner.plan(step, self._ledger.steps, self._remaining())
        except BaseException:
            self._planner.restore(before)
            raise
        if whole:
            self._plan = choice.solution, choice.rows, choice.exploring
            self._stretch = self._ledger.next_id, self._ledger.next_id + self._stretch_length(choice.rows)
        return choice

    def _remaining(self) -> int:
        if self.horizon is not None and self._ledger.steps < self.horizon:
            return self.horizon - self._ledger.steps - 1
        return self._ledger.steps + 10 * self.game.n  # as long again, and long enough to learn something

    def _stretch_length(self, rows: Rows) -> int:
        noise = rows.add_up(rows.data**2 * self._posterior.noise(rows.indices))
        rate = (self._posterior.row_variances(rows)[noise > 0] / noise[noise > 0]).max(initial=1e-9)
        return max(
            1, int(min(_STRETCH_PRECISION / rate, _STRETCH_STEPS * self._ledger.steps, _LONGEST_STRETCH))
        )

    def learn(self, observation: Observation) -> None:
        asked = observation.asked
        if (
            asked
            and asked.rows.same_as(observation.rows)
            and self._plan is not None
            and self._stretch[0] <= asked.id < self._stretch[1]
        ):
            self._held.append(observation.y)
            if asked.id + 1 == self._stretch[1]:
                self._end_stretch()
        else:
            self._end_stretch()
            super().learn(observation)

    def _end_stretch(self) -> None:
        if self._plan is not None and self._held:
            self._posterior.add(self._plan[1], np.array(self._held))
        self._plan, self._held = None, []

    def _belief(self) -> Posterior:
        if self._plan is not None and self._held:
            return self._posterior.preview(self._plan[1], np.array(self._held))
        return self._posterior
