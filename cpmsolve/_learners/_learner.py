"""The recommended learner."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from .._action import Action
from .._game import Game
from .._rows import Rows
from ..oracles import Oracle, Solution
from ..oracles._arrays import Floats
from ..oracles._checks import as_count
from ._base import Choice
from ._bayesian import BayesianLearner, solve
from ._planner import Planner
from ._posterior import Posterior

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

    _remembered: ClassVar[tuple[str, ...]] = (
        *BayesianLearner._remembered,
        *("_planner", "_plan", "_stretch", "_held"),
    )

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
        self._planner = Planner(game, self._posterior, self._rng, self._awaited)
        # One plan serves a stretch of action ids. Their reports are held, and cost one update together.
        self._plan: tuple[Solution, Rows, bool] | None = None
        self._stretch = (0, 0)
        self._held: list[Floats] = []

    def _choose(self, oracle: Oracle) -> Choice:
        whole, told = oracle is self.game.oracle, self._stretch[0] + len(self._held)
        if self._plan is not None and whole and told == self._next_id < self._stretch[1]:
            return Choice(*self._plan)
        if not whole:
            solve(self.game, self._posterior.mean, oracle)  # raises `Infeasible` before anything changes
        self._end_stretch()
        choice = self._planner.plan(oracle, self._steps, self._steps_left())
        if whole:
            self._plan = choice.solution, choice.rows, choice.exploring
            self._stretch = self._next_id, self._next_id + self._stretch_length(choice.rows)
        return choice

    def _steps_left(self) -> int:
        if self.horizon is not None and self._steps < self.horizon:
            return self.horizon - self._steps - 1
        return self._steps + 10 * self.game.n  # as long again, and long enough to learn something

    def _stretch_length(self, rows: Rows) -> int:
        noise = rows.add_up(rows.data**2 * self._posterior.noise(rows.indices))
        rate = (self._posterior.row_variances(rows)[noise > 0] / noise[noise > 0]).max(initial=1e-9)
        return max(1, int(min(_STRETCH_PRECISION / rate, _STRETCH_STEPS * self._steps, _LONGEST_STRETCH)))

    def _learn(self, action: Action, y: Floats) -> None:
        if self._plan is not None and self._stretch[0] <= action.id < self._stretch[1]:
            self._held.append(y)
            if action.id + 1 == self._stretch[1]:
                self._end_stretch()
        else:
            self._observe(action._rows, y)

    def _observe(self, rows: Rows, y: Floats) -> None:
        self._end_stretch()
        super()._observe(rows, y)

    def _end_stretch(self) -> None:
        if self._plan is not None and self._held:
            self._posterior.add(self._plan[1], np.array(self._held))
        self._plan, self._held = None, []

    def _belief(self) -> Posterior:
        if self._plan is not None and self._held:
            return self._posterior.preview(self._plan[1], np.array(self._held))
        return self._posterior
