"""The promises that every model keeps, and that learners and studies rely on."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._learners import Thompson
from .._models import Model, Posterior
from .._problem import Asked, AuditedSum, Game, Observation, SemiBandit, Step, require_game, told
from .._study._storage._codec import Codec
from ..oracles import Assignment, Subset
from ..oracles._toolkit import Floats, as_count
from ._claims import require

_DRAWS = 400
_MOST_ITEMS = 50  # whose covariances are checked


def check_model(
    model: Model | Callable[[Game], Model], game: Game | None = None, *, steps: int = 60, seed: int = 0
) -> None:
    """Check that a model keeps the promises of `Model` and `Posterior`.

    It is taught the feedback of random solutions. It may refuse some, such as sums, with a `ValueError`.

    Args:
        model: One that has learned nothing yet, or a function of the game that makes one.
        game: The game to try it on. By default there are two small ones, and then other names are tried too.
        steps: How many observations it is taught.
        seed: That of the solutions and their outcomes.

    Raises:
        AssertionError: If it breaks a promise, which the message names.
    """
    steps = as_count(steps, "steps")
    if game is not None:
        require_game(game)
        _Trial(model, game, seed).run(steps)
        return
    _Trial(model, Game(Assignment(3, 3), AuditedSum(2)), seed).run(steps)
    trial = _Trial(model, Game(Subset(list("abcd"), 2), SemiBandit()), seed)
    trial.run(steps)
    trial.check_names(Game(Subset(list("edcba"), 2), SemiBandit()))


class _Trial:
    def __init__(self, given: Model | Callable[[Game], Model], game: Game, seed: int) -> None:
        self._given, self._game, self._rng = given, game, np.random.default_rng(seed)
        self._labels, self._time = game.oracle.labels, 0
        low, high = game.bounds
        middle = game.outcomes.middle
        self._low = np.where(np.isfinite(low), low, middle - 1)
        self._high = np.where(np.isfinite(high), high, middle + 1)
        self._shares = game.outcomes.by_item(self._rng.uniform(0.1, 0.9, game.outcomes.named.n))
        self._model = self._new()

    def run(self, steps: int) -> None:
        first = self._posterior(self._model)
        self._check_posterior(first)
        as_given = _moments(first)
        taken = [observation for _ in range(steps) if self._teach(observation := self._observation())]
        _require(
            np.array_equal(_moments(first), as_given),
            "later observations do not change a posterior: copy its arrays",
        )
        self._check_posterior(self._posterior(self._model))
        if not taken:
            return
        heir = self._new()
        heir.relearn(taken)
        for model, call in (self._model, "learn"), (heir, "relearn"):
            before, after = (self._misfit(each, taken) for each in (first, self._posterior(model)))
            _require(after < before or not before, f"`{call}` moves the means towards the feedback")

    def check_names(self, other: Game) -> None:
        """`other` has the game's names in another order, and a new one."""
        ours, theirs = self._posterior(self._model), self._model.posterior(Step(other, time=self._time))
        _require(
            theirs.mean.shape == (other.n,), "a posterior has a mean for each item of the step's own game"
        )
        _require(np.isfinite(_moments(theirs)).all(), "a new name has a finite mean, variance and noise")
        places = other.oracle.labels.positions(self._game.oracle.labels, "labels")
        _require(np.allclose(theirs.mean[places], ours.mean), "what is learned goes by name, not by position")

    def _new(self) -> Model:
        model = self._given if isinstance(self._given, Model) else self._given(self._game)
        _require(isinstance(model, Model), "a model is a subclass of Model")
        return Thompson(self._game, model=model).model

    def _posterior(self, model: Model) -> Posterior:
        posterior = model.posterior(Step(self._game, time=self._time))
        _require(isinstance(posterior, Posterior), "`posterior` returns a Posterior")
        _require(posterior.mean.shape == (self._game.n,), "a posterior has one mean for each item, flat")
        return posterior

    def _observation(self) -> Observation:
        rng, step = self._rng, Step(self._game)
        solution = step.solve(rng.uniform(self._low, self._high))
        rows = step.play(solution, audit=rng.permutation(solution.indices)).rows
        shares = self._shares + rng.uniform(-0.1, 0.1, self._game.n)
        asked = Asked(self._time, rows, None, step.outcomes, self._time)
        self._time += 1
        return told(
            asked, lambda: self._game, rows @ (self._low + shares.clip(0, 1) * (self._high - self._low))
        )

    def _teach(self, observation: Observation) -> bool:
        """A twin that is restored from the state, and is never read, must learn the same. False if it is refused."""
        state, twin = self._saved(self._model), self._new()
        twin.restore(Codec(self._labels, state[1]).loads(state[0]))
        before = _moments(self._posterior(self._model))
        _require(self._saved(self._model) == state, "`posterior` changes nothing")
        try:
            self._model.learn(observation)
        except ValueError:
            unchanged = np.array_equal(_moments(self._posterior(self._model)), before)
            _require(unchanged, "an observation that is refused changes nothing")
            return False
        twin.learn(observation)
        alike = np.array_equal(_moments(self._posterior(twin)), _moments(self._posterior(self._model)))
        _require(alike, "a new model that restores the state goes on as the old one does")
        return True

    def _saved(self, model: Model) -> tuple[str, bytearray]:
        arrays = bytearray()
        try:
            return Codec(self._labels, arrays).dumps(model.state()), arrays
        except TypeError as error:
            raise AssertionError(f"a broken promise: the state is plain values. But {error}") from None

    def _check_posterior(self, posterior: Posterior) -> None:
        _require(np.isfinite(_moments(posterior)).all(), "means, variances and noise are finite")
        _require((_moments(posterior)[1:] >= 0).all(), "variances and noise are not negative")
        items = np.arange(min(self._game.n, _MOST_ITEMS))
        covariance, variance = posterior.covariance(items, np.eye(len(items))), posterior.variance[items]
        rounding = 1e-6 * variance.max(initial=0)
        _require(covariance.shape == (len(items), len(items)), "`covariance` has the shape of its weights")
        _require(np.allclose(covariance, covariance.T, atol=rounding), "`covariance` is symmetric")
        _require(
            np.allclose(covariance.diagonal(), variance, 0.25, rounding),
            "`covariance` agrees with `variance`",
        )
        _require(
            np.linalg.eigvalsh(covariance).min() >= -rounding * len(items), "no sum has a negative variance"
        )
        _require((posterior.quantile(-1.0) <= posterior.quantile(1.0)).all(), "`quantile` rises with z")

        once, again = (posterior.draw(np.random.default_rng(0)) for _ in range(2))
        _require(np.array_equal(once, again), "`draw` takes its random numbers from `rng`")
        draws = np.array([posterior.draw(self._rng)[items] for _ in range(_DRAWS)])
        deviation, slack = np.sqrt(variance), 1e-9 * np.abs(draws).max(axis=0)
        centred = np.abs(draws.mean(axis=0) - posterior.mean[items]) <= deviation / 2 + slack
        spread = np.abs(draws.std(axis=0) - deviation) <= deviation / 2 + slack
        _require(
            not posterior.has_scale or (centred & spread).all(), "`draw` agrees with `mean` and `variance`"
        )

    def _misfit(self, posterior: Posterior, observations: list[Observation]) -> float:
        return sum(float(((each.y - each.rows @ posterior.mean) ** 2).sum()) for each in observations)


def _moments(posterior: Posterior) -> Floats:
    return np.array([posterior.mean, posterior.variance, posterior.noise])


def _require(kept: object, promise: str) -> None:
    require(kept, f"a broken promise: {promise}")
