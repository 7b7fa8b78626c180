"""Thompson sampling on the same posterior as `Learner`."""

from __future__ import annotations

import numpy as np

from ..._model import Choice, Step
from ._bayesian import BayesianLearner


class Thompson(BayesianLearner):
    """Plays the best solution under one draw from the posterior, and audits its most doubtful items.

    It never plays a solution only for what it shows, so it can get stuck where the good solutions show
    nothing. `Learner` does not. `prior` and `features` are as for `Learner`.
    """

    def choose(self, step: Step) -> Choice:
        posterior = self._posterior
        solution = step.solve(posterior.mean + posterior.draw(self.rng))
        exploring, items = solution != step.solve(posterior.mean), solution.indices
        if len(items) <= (step.view.audit_size or len(items)):
            return step.play(solution, exploring=exploring)
        doubt = posterior.variance[items] / (1 + self._awaited(items)) * self.rng.uniform(1, 1.05, len(items))
        return step.play(solution, audit=items[np.argsort(-doubt)], exploring=exploring)
