"""How the outcomes of one game are drawn."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from .._problem import Game
from ..oracles._toolkit import Floats, Ints
from ._draws import Draws

_CHUNK = 1_000_000  # numbers drawn at a time
_TINY = 1e-15  # keeps shapes positive, and quantiles finite


class Law(ABC):
    """An environment, fitted to a game. Its `means` are flat and within the bounds."""

    def __init__(self, game: Game, means: Floats) -> None:
        self.means, (self.low, self.high) = means, game.bounds

    def once(self, draws: Draws, starts: Ints | int, outcomes: Ints) -> Floats:
        """The value of each outcome, in the step whose draws begin at the place beside it."""
        return self._quantiles(draws.uniform(starts + outcomes), outcomes)

    def totals(self, rng: np.random.Generator, actions: Ints, outcomes: Ints, plays: int) -> Floats:
        """Each outcome's sum over many plays of the action beside it. `actions` ascends."""
        total, chunk = np.zeros(len(outcomes)), max(_CHUNK // max(len(outcomes), 1), 1)
        for start in range(0, plays, chunk):
            total += self._sample(rng, min(chunk, plays - start), outcomes).sum(axis=0)
        return total

    @abstractmethod
    def _quantiles(self, uniform: Floats, outcomes: Ints) -> Floats: ...

    def _sample(self, rng: np.random.Generator, plays: int, outcomes: Ints) -> Floats:
        return self._quantiles(rng.random(plays * len(outcomes)), np.tile(outcomes, plays)).reshape(plays, -1)

    def _in_range(self, outcomes: Ints) -> tuple[Floats, Floats, Floats]:
        """The lower end, the width, and the mean as a share of it. A known outcome has no width."""
        low = self.low[outcomes]
        width = self.high[outcomes] - low
        return low, width, ((self.means[outcomes] - low) / np.where(width > 0, width, 1)).clip(0, 1)


class BernoulliLaw(Law):
    """Each outcome is at its lower or its upper bound."""

    def totals(self, rng: np.random.Generator, actions: Ints, outcomes: Ints, plays: int) -> Floats:
        low, width, share = self._in_range(outcomes)
        return plays * low + width * rng.binomial(plays, share)

    def _quantiles(self, uniform: Floats, outcomes: Ints) -> Floats:
        low, width, share = self._in_range(outcomes)
        return low + width * (uniform < share)


class BetaLaw(Law):
    """Beta distributions, with a concentration for each outcome."""

    def __init__(self, game: Game, means: Floats, concentration: Floats | float) -> None:
        super().__init__(game, means)
        self._concentration = np.broadcast_to(concentration, game.n)

    def _quantiles(self, uniform: Floats, outcomes: Ints) -> Floats:
        from scipy.special import betaincinv

        low, width, share = self._in_range(outcomes)
        unit: Floats = betaincinv(*self._shapes(share, outcomes), uniform)
        return low + width * unit

    def _sample(self, rng: np.random.Generator, plays: int, outcomes: Ints) -> Floats:
        low, width, share = self._in_range(outcomes)
        return low + width * rng.beta(*self._shapes(share, outcomes), (plays, len(outcomes)))

    def _shapes(self, share: Floats, outcomes: Ints) -> tuple[Floats, Floats]:
        share, concentration = share.clip(_TINY, 1 - _TINY), self._concentration[outcomes]
        return concentration * share, concentration * (1 - share)


class NoisyLaw(BetaLaw):
    """Given standard deviations: Beta between two bounds, log-normal away from one, and normal with none."""

    def __init__(self, game: Game, means: Floats, sd: Floats) -> None:
        low, high = game.bounds
        self._sd, self._closed = sd, np.isfinite(high - low)
        with np.errstate(divide="ignore", invalid="ignore"):
            concentration = (means - low) * (high - means) / sd**2 - 1
        super().__init__(game, means, np.nan_to_num(concentration).clip(1e-3, 1e12))

    _sample = Law._sample

    def _quantiles(self, uniform: Floats, outcomes: Ints) -> Floats:
        from scipy.special import ndtri

        means, sd, low, high = (each[outcomes] for each in (self.means, self._sd, self.low, self.high))
        normal = ndtri(uniform.clip(_TINY))
        values: Floats = means + sd * normal
        closed, end = self._closed[outcomes] & (sd > 0), np.where(np.isfinite(low), low, high)
        values[closed] = super()._quantiles(uniform[closed], outcomes[closed])
        half = np.isfinite(low) != np.isfinite(high)
        distance = (means - end)[half]
        variance = np.log1p((sd[half] / np.where(distance, distance, 1)) ** 2)
        values[half] = end[half] + distance * np.exp(np.sqrt(variance) * normal[half] - variance / 2)
        return values


class EmpiricalLaw(Law):
    """One of the rows of `samples` a step."""

    def __init__(self, game: Game, means: Floats, samples: Floats) -> None:
        super().__init__(game, means)
        self._samples = samples

    def once(self, draws: Draws, starts: Ints | int, outcomes: Ints) -> Floats:
        return self._quantiles(draws.uniform(starts + np.zeros_like(outcomes)), outcomes)

    def totals(self, rng: np.random.Generator, actions: Ints, outcomes: Ints, plays: int) -> Floats:
        chances = np.full(len(self._samples), 1 / len(self._samples))
        by_action = np.split(outcomes, np.flatnonzero(np.diff(actions)) + 1)
        totals = [rng.multinomial(plays, chances) @ self._samples[:, seen] for seen in by_action]
        return np.concatenate(totals)

    def _quantiles(self, uniform: Floats, outcomes: Ints) -> Floats:
        return self._samples[(uniform * len(self._samples)).astype(np.intp), outcomes]
