"""Find solutions that may be best, or may teach much, in a few calls of the oracle."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._belief import TUNING, Prediction
from ..._problem import Game, Step
from ...observers import Unobservable
from ...observers._default import default_observers
from ...oracles import Solution, TimeLimit
from ...oracles._toolkit import Floats, Ints
from ._pool import Candidates

_MOST_OBSERVED = 3000  # outcomes, up to which the search for an observer set is affordable


class Search:
    """The solves of one ask. They stop at the `budget`, or when the oracle first runs out of time."""

    def __init__(
        self, prediction: Prediction, lasting: Any, rng: np.random.Generator, budget: float = math.inf
    ) -> None:
        self._prediction, self._lasting, self._rng, self.budget = prediction, lasting, rng, budget
        self.timeout: TimeLimit | None = None

    def greedy(self, step: Step) -> list[Solution]:
        return self._attempt(lambda: step.solve(self._prediction.mean))

    def sampled(self, step: Step, scale: float) -> list[Solution]:
        """The best under a posterior draw whose error is scaled."""
        return self._shifted(step, lambda: scale * self._prediction.draw(self._rng, self._lasting))

    def long_shot(self, step: Step) -> list[Solution]:
        return self.sampled(step, math.exp(self._rng.uniform(*np.log(TUNING.draw_scales))))

    def hopeful(self, step: Step, steps_left: float, claims: Ints) -> list[Solution]:
        """The best if each mean is better than believed, by an index after Lai (1987) for a finite horizon.

        That is about √(2 ln(steps left / draws seen)) deviations, and less while feedback on it is due.
        """
        prediction, n = self._prediction, step.game.n
        draws = 1 + prediction.noise(np.arange(n)) / (prediction.variance + 1e-200)
        z = TUNING.hope * np.sqrt(2 * np.log1p(TUNING.hope_steps * steps_left / draws))
        z /= np.sqrt(1 + np.bincount(claims[claims >= 0], minlength=n) / draws)
        return self._shifted(step, lambda: prediction.reach(step.sign * z))

    def pushed(self, step: Step, item: int | None) -> list[Solution]:
        """A bonus brings an item in, or up, under any oracle. Half the time the item is any doubtful one."""
        means, variances = self._prediction.mean.copy(), self._prediction.variance
        if not variances.any():
            return []
        if item is None or self._rng.random() < 0.5:
            item = lottery(variances, self._rng)
        means[item] += step.sign * (4 * np.ptp(means) + 12 * math.sqrt(variances.max()) + 4 * step.price)
        return self._attempt(lambda: step.solve(means))

    def nearest(self, step: Step, target: Solution) -> list[Solution]:
        return self._attempt(lambda: step.nearest(target.indices, self._prediction.mean))

    def nonempty(self, pool: Candidates) -> Candidates:
        """With nothing to fall back on, the oracle's time limit is the ask's."""
        if not pool and self.timeout is not None:
            raise self.timeout
        return pool

    def _shifted(self, step: Step, shift: Callable[[], Floats]) -> list[Solution]:
        return self._attempt(lambda: step.solve(np.clip(self._prediction.mean + shift(), *step.game.bounds)))

    def _attempt(self, solve: Callable[[], Solution]) -> list[Solution]:
        if self.budget < 1:
            return []
        self.budget -= 1
        try:
            return [solve()]
        except TimeLimit as error:
            self.timeout, self.budget = error, 0
            return []


def lottery(odds: Floats, rng: np.random.Generator) -> int:
    totals = odds.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1]))


def observers_of(game: Game) -> list[Solution]:
    """Solutions that together show all that matters, if any can be found."""
    if game.n <= _MOST_OBSERVED:
        with contextlib.suppress(Unobservable, TimeLimit):
            return list(dict.fromkeys(action.solution for action in default_observers(game).actions))
    return []
