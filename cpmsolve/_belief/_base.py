"""What both forms of the posterior share: the noise model, and when to refit."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from .._model import Rows
from .._state import Stateful
from ..oracles._arrays import Floats, Ints
from ._prior import Prior
from ._threads import one_thread

Sampler = Callable[[np.random.Generator], Floats]
"""Draws one possible error of the mean."""

_LEAST_NOISE = 0.07  # of a squared range; a mean that looks close to a bound may not be


class Posterior(Stateful, ABC):
    """`mean` and `variance` are in the user's units. Updates replace them, and never write to them."""

    _remembered: ClassVar[tuple[str, ...]] = ("prior", "mean", "variance", "count", "_refit_at")
    variance: Floats
    _refit_growth: float
    draws: ClassVar[int]
    """How many draws a gap bound can afford to solve."""

    def __init__(self, prior: Prior) -> None:
        self.prior = prior
        self.mean = prior.centre
        self.count = 0  # rows seen
        self._refit_at = 4.0

    def add(self, rows: Rows, reports: Floats) -> None:
        """Take in feedback. Each line of `reports` is one report on all the rows."""
        prior = self.prior
        coin = rows.add_up(rows.data**2 * self._coin_variance(rows.indices))
        if not coin.all():  # an empty sum shows nothing
            shown = np.flatnonzero(coin)
            rows, reports, coin = rows.take(shown), reports[:, shown], coin[shown]
        if not len(rows):
            return
        average = reports.mean(axis=0)
        weights = len(reports) / coin
        with one_thread():
            self.count += reports.size
            self._record(rows, average, weights, ((reports - average) ** 2).sum(axis=0) / coin, len(reports))
            if self.count < self._refit_at:
                self._update(rows, average, prior.dispersion / weights)
            else:
                self._refit(thorough=self.count > 2 * self._refit_at)
                self._refit_at = self.count * self._refit_growth + 4

    def preview(self, rows: Rows, reports: Floats) -> Self:
        """A copy that has taken in this feedback too."""
        twin = copy.deepcopy(self)
        twin._refit_at = math.inf
        twin.add(rows, reports)
        return twin

    def noise(self, outcomes: Ints) -> Floats:
        """The variance of one draw of each of these outcomes."""
        return self.prior.dispersion * self._coin_variance(outcomes)

    def _coin_variance(self, outcomes: Ints) -> Floats:
        """The expected m (1 - m): the most that an outcome with mean m can vary within its bounds."""
        share, squared = self.prior.share(self.mean[outcomes], outcomes), self.prior.width[outcomes] ** 2
        return np.maximum(share * (1 - share) * squared - self.variance[outcomes], _LEAST_NOISE * squared)

    @abstractmethod
    def covariances(self, directions: Floats, outcomes: Ints) -> Floats:
        """The covariance of each direction, a vector over `outcomes`, with each of those outcomes."""

    @abstractmethod
    def row_variances(self, rows: Rows) -> Floats:
        """The variance of what each row is expected to show."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Floats:
        """One possible error of the mean."""

    @abstractmethod
    def frozen(self) -> Sampler:
        """`draw` as it is now, whatever is learned later."""

    @abstractmethod
    def _record(self, rows: Rows, average: Floats, weights: Floats, scatter: Floats, repeats: int) -> None:
        """Keep what a refit needs. `weights` and `scatter` (about the average) are in coin-flip variances."""

    @abstractmethod
    def _update(self, rows: Rows, average: Floats, noise: Floats) -> None:
        """Move the belief, with the prior's scales as they are."""

    @abstractmethod
    def _refit(self, *, thorough: bool) -> None:
        """Fit the scales again, and rebuild the belief. `thorough` says that the last fit is far off."""
