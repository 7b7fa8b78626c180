"""Thompson sampling on the same model as `Learner`."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from ..._models import Model
from ..._policies import Fallback, ThompsonSampling
from ..._problem import Game, Items
from ...oracles._toolkit import Table, Weights
from ._bayesian import BayesianLearner
from ._model import model_for

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class Thompson(BayesianLearner):
    """Plays the best solution under one draw from the posterior, and audits its least certain items.

    It solves once an ask. It never plays a solution only for what it shows, so it can get stuck where the good
    solutions show nothing; `Learner` does not.

    Args:
        game: The standing game.
        prior: A guess at the means, which may name outcomes that come later.
        features: What describes each outcome of the standing game, as for `Game`.
        seed: The same seed and feedback give the same actions.
        half_life: How fast the past fades: in steps, or a `timedelta`. None fits it, and `math.inf` never forgets.
        baseline: The solution in use today, as items or a `Solution`.
        model: Your own `Model`, in place of the default one and of its options.
        estimator: A scikit-learn regressor, classifier or pipeline, as one more term of the default model.

    Raises:
        TypeError: If an option is of the wrong kind.
        ValueError: If an option does not fit the game, the reward is not linear, or the game is too large.
    """

    def __init__(
        self,
        game: Game,
        *,
        prior: Weights | None = None,
        features: Table | None = None,
        seed: int | None = None,
        half_life: float | timedelta | None = None,
        baseline: Items | None = None,
        model: Model | None = None,
        estimator: BaseEstimator | None = None,
    ) -> None:
        super().__init__(game, prior=prior, baseline=baseline, seed=seed)
        self.ledger.clock.real = isinstance(half_life, timedelta)
        self.model = model_for(
            self._standing,
            model,
            prior=self._prior,
            features=features,
            baseline=self.baseline,
            half_life=half_life,
            estimator=estimator,
        )
        self._policy = Fallback(ThompsonSampling(self._standing), self._standing)
