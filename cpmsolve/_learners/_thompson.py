"""Thompson sampling on the same posterior as `Learner`."""

from __future__ import annotations

import numpy as np

from .._rows import Rows
from ..oracles import Oracle
from ._base import Choice
from ._bayesian import BayesianLearner, solve


class Thompson(BayesianLearner):
    """Plays the best solution under one draw from the posterior, and audits its most doubtful items.

    It never plays a solution only for what it shows, so it can get stuck where the good solutions show
    nothing. `Learner` does not. `prior` and `features` are as for `Learner`.
    """

    def _choose(self, oracle: Oracle) -> Choice:
        game, posterior = self.game, self._posterior
        solution = solve(game, posterior.mean + posterior.draw(self._rng), oracle)
        exploring = solution != solve(game, posterior.mean, oracle)
        items, size = solution.indices, game.feedback._audit_size
        if size is None or len(items) <= size:
            return Choice(solution, game._view(solution), exploring)
        doubt = posterior.variance[items] / (1 + self._awaited(items))
        audit = np.argsort(-doubt * self._rng.uniform(1, 1.05, len(items)))[:size]
        return Choice(solution, Rows.total(np.sort(items[audit])), exploring)
