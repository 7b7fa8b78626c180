"""The recommended learner, and the one place where its parts are picked."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING

from ..._models import Model
from ..._policies import Budget, Fallback, Holdout, LossLimit, Paced, Policy, default_policy, require_testable
from ..._problem import Game, Items
from ...oracles._toolkit import Table, Weights, as_count, as_number
from ._bayesian import BayesianLearner
from ._model import model_for

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class Learner(BayesianLearner):
    """The recommended learner. It takes any feedback, needs no tuning, and of the oracle needs only `best`.

    It weighs what an action costs now against what its feedback saves later.

    Args:
        game: The standing game.
        horizon: The number of steps planned. It explores early, and not once that cannot be repaid. With
            none, or past it, it never stops learning.
        prior: A guess at the means, which may name outcomes that come later. The data decide how far it is trusted.
        features: What describes each outcome of the standing game, as for `Game`.
        seed: The same seed and feedback give the same actions.
        half_life: How fast the past fades: in steps, or a `timedelta`. None fits it, and `math.inf` never forgets.
        baseline: The solution in use today, as items or a `Solution`.
        max_loss: The most total reward that the run may be behind its baselines at any step, at 95% belief.
        solves: The most calls of the oracle that the policy makes in one `ask`.
        model: Your own `Model`, in place of the default one and of its options.
        estimator: A scikit-learn regressor, classifier or pipeline, as one more term of the default model.
        budget: A `Budget` on what `Game(spend=)` counts. Spending is paced, and never passes it.
        holdout: The share of steps, drawn at random, that play the baseline, so that the gain can be proved.

    Raises:
        TypeError: If an option is of the wrong kind.
        ValueError: If an option does not fit the game, the reward is not linear, or the game is too large.
    """

    def __init__(
        self,
        game: Game,
        *,
        horizon: int | None = None,
        prior: Weights | None = None,
        features: Table | None = None,
        seed: int | None = None,
        half_life: float | timedelta | None = None,
        baseline: Items | None = None,
        max_loss: float | None = None,
        solves: int | None = None,
        model: Model | None = None,
        estimator: BaseEstimator | None = None,
        budget: Budget | None = None,
        holdout: float = 0,
    ) -> None:
        self.horizon = None if horizon is None else as_count(horizon, "horizon")
        self.max_loss = None if max_loss is None else as_number(max_loss, "max_loss", zero=True)
        self.budget, self.holdout = _as_budget(budget), _as_share(holdout)
        super().__init__(game, prior=prior, baseline=baseline, seed=seed)
        if self.holdout:
            require_testable(self._standing, self.baseline or self._standing.solve(game.outcomes.middle))
        self.ledger.clock.real = isinstance(half_life, timedelta)
        self.model = model_for(
            self._standing,
            model,
            prior=self._prior,
            features=features,
            baseline=self.baseline,
            half_life=half_life,
            horizon=self.horizon,
            estimator=estimator,
        )
        self._policy = self._guarded_policy(None if solves is None else as_count(solves, "solves"))

    def _guarded_policy(self, solves: int | None) -> Policy:
        """Each guard wraps those before it."""
        policy: Policy = Fallback(default_policy(self._standing, solves), self._standing)
        if self._accounts.purse is not None:
            policy = Paced(policy, self._accounts.purse)
        if self.max_loss is not None:
            policy = LossLimit(policy, self._accounts.lead, self.max_loss, searches=solves is None)
        if self.holdout:
            policy = Holdout(policy, self.holdout)
        return policy


def _as_budget(budget: object) -> Budget | None:
    """A study stores a budget as its fields."""
    if isinstance(budget, Mapping):
        return Budget(**budget)
    if budget is None or isinstance(budget, Budget):
        return budget
    raise TypeError(f'budget must be a Budget, such as Budget(500, period="month"), not {budget!r}')


def _as_share(holdout: float) -> float:
    share = as_number(holdout, "holdout", zero=True)
    if share >= 1:
        raise ValueError(
            f"holdout is a share of the steps, such as 0.1, so it must be below 1, not {holdout}"
        )
    return share
