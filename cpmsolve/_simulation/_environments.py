"""Environments: laws for the outcomes, with known means."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._model import Game, checked_means
from ..oracles._arrays import Floats, Ints
from ..oracles._checks import as_floats, as_number
from ._draws import Draws

_CHUNK = 1_000_000  # numbers drawn at a time


class Environment(ABC):
    """The base of the environments."""

    means: Any
    _low: Floats
    _width: Floats
    _unit_means: Floats

    def _fitted(self, game: Game) -> Self:
        """A copy whose `means` are flat and checked against the game."""
        fitted = copy(self)
        fitted.means = checked_means(game, self.means)
        fitted._low, fitted._width = game.bounds[0], game.bounds[1] - game.bounds[0]
        fitted._unit_means = np.clip((fitted.means - fitted._low) / fitted._width, 0, 1)
        return fitted

    @abstractmethod
    def _once(self, draws: Draws, steps: Ints | int, outcomes: Ints) -> Floats:
        """The value of each outcome at the step beside it."""

    @abstractmethod
    def _totals(self, draws: Draws, actions: Ints, outcomes: Ints, plays: int) -> Floats:
        """Each outcome's sum over many plays of the action beside it. `actions` ascends."""


class Bernoulli(Environment):
    """Independent outcomes, each at one end or the other of the game's `bounds`, with the given means."""

    def __init__(self, means: ArrayLike) -> None:
        self.means = means

    def _once(self, draws: Draws, steps: Ints | int, outcomes: Ints) -> Floats:
        high = draws.uniform(steps, outcomes) < self._unit_means[outcomes]
        return self._low[outcomes] + self._width[outcomes] * high

    def _totals(self, draws: Draws, actions: Ints, outcomes: Ints, plays: int) -> Floats:
        highs = draws.rng.binomial(plays, self._unit_means[outcomes])
        return plays * self._low[outcomes] + self._width[outcomes] * highs


class Beta(Environment):
    """Independent outcomes spread over the game's `bounds`.

    The variance is that of `Bernoulli` divided by `concentration + 1`.
    """

    def __init__(self, means: ArrayLike, concentration: float = 10) -> None:
        self.means = means
        self.concentration = as_number(concentration, "concentration")

    def _once(self, draws: Draws, steps: Ints | int, outcomes: Ints) -> Floats:
        from scipy.special import betaincinv

        unit: Floats = betaincinv(*self._shapes(outcomes), draws.uniform(steps, outcomes))
        return self._low[outcomes] + self._width[outcomes] * unit

    def _totals(self, draws: Draws, actions: Ints, outcomes: Ints, plays: int) -> Floats:
        # A sum of Beta variables has no closed form, so every one is drawn.
        total, chunk = np.zeros(len(outcomes)), max(_CHUNK // max(len(outcomes), 1), 1)
        for start in range(0, plays, chunk):
            size = min(chunk, plays - start), len(outcomes)
            total += draws.rng.beta(*self._shapes(outcomes), size).sum(axis=0)
        return plays * self._low[outcomes] + self._width[outcomes] * total

    def _shapes(self, outcomes: Ints) -> tuple[Floats, Floats]:
        means = self._unit_means[outcomes].clip(1e-15, 1 - 1e-15)  # the law needs positive shapes
        return self.concentration * means, self.concentration * (1 - means)


class Replay(Environment):
    """Each step is one of the recorded `samples`, drawn at random, so outcomes keep their correlations.

    A sample has a value for every outcome, in any layout that the oracle takes for weights. If a
    DataFrame's columns are the outcomes' labels, they may come in any order.
    """

    def __init__(self, samples: ArrayLike) -> None:
        self.samples = as_floats(samples, "samples")
        if self.samples.ndim < 2 or not len(self.samples):
            raise ValueError(
                f"samples must hold a row of outcomes per sample, not shape {self.samples.shape}"
            )
        self.means = self.samples.mean(axis=0)
        self._columns = list(getattr(samples, "columns", ()))

    def _fitted(self, game: Game) -> Self:
        samples, labels = self.samples, game.oracle.labels
        if len(self._columns) == game.n and all(name in labels for name in self._columns):
            samples = samples[:, np.argsort(labels.positions(self._columns, "samples"))]
        flat = type(self)([checked_means(game, sample, "samples") for sample in samples])
        return Environment._fitted(flat, game)

    def _once(self, draws: Draws, steps: Ints | int, outcomes: Ints) -> Floats:
        chosen = draws.uniform(steps, np.zeros_like(outcomes)) * len(self.samples)
        return self.samples[chosen.astype(np.intp), outcomes]

    def _totals(self, draws: Draws, actions: Ints, outcomes: Ints, plays: int) -> Floats:
        chances = np.full(len(self.samples), 1 / len(self.samples))
        by_action = np.split(outcomes, np.flatnonzero(np.diff(actions)) + 1)
        return np.concatenate(
            [draws.rng.multinomial(plays, chances) @ self.samples[:, seen] for seen in by_action]
        )
