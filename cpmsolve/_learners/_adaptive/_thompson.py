"""Thompson sampling on the same belief as `Learner`."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

import numpy as np

from ..._problem import Choice, Game, Step
from ...oracles import TimeLimit
from ...oracles._toolkit import altered
from ._bayesian import BayesianLearner
from ._pool import Pool, candidates, is_allowed


class Thompson(BayesianLearner):
    """Plays the best solution under one draw from the posterior, and audits its most doubtful items.

    It solves once an ask. It never plays a solution only for what it shows, so it can get stuck where the good
    solutions show nothing; `Learner` does not. The arguments are as for `Learner`.
    """

    def __init__(
        self,
        game: Game,
        *,
        prior: Any = None,
        features: Any = None,
        seed: int | None = None,
        half_life: float | timedelta | None = None,
        baseline: Any = None,
    ) -> None:
        super().__init__(
            game, prior=prior, features=features, seed=seed, half_life=half_life, baseline=baseline
        )
        self._leader = Pool(self._standing)  # the best under the mean, of the solutions that it has played
        self._leader.keep(
            candidates(self._standing, [] if self.baseline is None else [self.baseline]).values()
        )

    def _choose(self, step: Step) -> Choice:
        prediction, recurs = self._belief.predict(step.outcomes, step.time), self._leader.serves(step)
        held = (
            [each for each in self._leader.offer(step).values() if step.within_limit(each.solution)]
            if recurs
            else []
        )
        try:
            solution = step.solve(prediction.mean + prediction.draw(self.rng))
        except TimeLimit:
            if not held or not is_allowed(step, held[0]):
                raise
            solution = held[0].solution
        rivals = [*candidates(step, [solution]).values(), *held]
        leader = max(rivals, key=lambda each: step.sign * step.value(each.solution, prediction.mean))
        items, awaited = solution.indices, self._awaited(step)
        claims = awaited.searchsorted(items, "right") - awaited.searchsorted(items)
        doubt = prediction.variance[items] / (1 + claims) * self.rng.uniform(1, 1.05, len(items))
        solution = altered(solution, value=step.value(solution, prediction.mean))
        choice = step.play(
            solution, audit=items[np.argsort(-doubt)], exploring=not held or solution != leader.solution
        )
        if recurs:
            self._leader.keep([leader])
        return choice
