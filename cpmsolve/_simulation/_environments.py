"""Environments: how outcomes come about, as a user says it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from .._problem import Game, checked_means
from .._problem._arguments import per_item
from ..oracles import Oracle
from ..oracles._toolkit import (
    Floats,
    Labels,
    Table,
    Weights,
    as_floats,
    as_number,
    as_pandas,
    is_frame,
    is_series,
    table_in_order,
)
from ._laws import BernoulliLaw, BetaLaw, EmpiricalLaw, Law, NoisyLaw

Means: TypeAlias = "Weights | Callable[[int], Weights]"


class Environment(ABC):
    """The base of the environments."""

    means: Means

    @abstractmethod
    def _law(self, game: Game, means: Weights) -> Law:
        """The distribution of this game's outcomes, under one step's means."""

    def _require_two_ends(self, game: Game) -> None:
        low, high = game.bounds
        if not (closed := np.isfinite(high - low)).all():
            raise ValueError(
                f"{type(self).__name__} draws between two bounds, but those of "
                f"{game.oracle.labels[int(closed.argmin())]!r} are open: use Noisy(means, sd) or Replay(samples)"
            )


def law_of(environment: Environment, game: Game, step: int) -> Law:
    means = environment.means
    return environment._law(game, means(step) if callable(means) else means)


class Bernoulli(Environment):
    """Independent outcomes, each at one end or the other of the game's `bounds`.

    Args:
        means: In any layout that the oracle takes for weights. If they move, a function of the step's number,
            from 0.
    """

    def __init__(self, means: Means) -> None:
        self.means = means

    def _law(self, game: Game, means: Weights) -> Law:
        self._require_two_ends(game)
        return BernoulliLaw(game, checked_means(game, means))


class Beta(Environment):
    """Independent outcomes spread over the game's `bounds`.

    Args:
        means: As for `Bernoulli`.
        concentration: The variance is that of `Bernoulli` divided by `concentration + 1`.

    Raises:
        ValueError: If `concentration` is not above 0.
    """

    def __init__(self, means: Means, concentration: float = 10) -> None:
        self.means = means
        self.concentration = as_number(concentration, "concentration")

    def _law(self, game: Game, means: Weights) -> Law:
        self._require_two_ends(game)
        return BetaLaw(game, checked_means(game, means), self.concentration)


class Noisy(Environment):
    """Independent outcomes under any `bounds`, open ones included.

    An outcome is normal if it has no bound, log-normal away from one, and Beta between two.

    Args:
        means: As for `Bernoulli`.
        sd: The standard deviation, for all outcomes or for each. Where two bounds leave no room for it, it is less.
    """

    def __init__(self, means: Means, sd: Weights) -> None:
        self.means, self.sd = means, sd

    def _law(self, game: Game, means: Weights) -> Law:
        if ((sd := per_item(self.sd, game.oracle, game.outcomes.naming, "sd")) < 0).any():
            raise ValueError(f"sd must not be negative, but has {sd.min():g}")
        return NoisyLaw(game, checked_means(game, means), sd)


class Replay(Environment):
    """Each step is one of the recorded `samples`, drawn at random, so outcomes keep their correlations.

    Args:
        samples: Each has a value for every outcome, in any layout that the oracle takes for weights. A DataFrame
            has a row for each sample, and the outcomes' labels as its columns, in any order.

    Raises:
        ValueError: If there is no sample.
    """

    def __init__(self, samples: Table | Sequence[Weights]) -> None:
        self._given = as_pandas(samples)
        self.samples = as_floats(self._given, "samples")
        if self.samples.ndim < 2 or not len(self.samples):
            raise ValueError(
                f"samples must hold a row of outcomes per sample, not shape {self.samples.shape}"
            )
        labelled = isinstance(samples, list | tuple) and all(is_frame(s) or is_series(s) for s in samples)
        self.means = sum(self._given) / len(self.samples) if labelled else self.samples.mean(axis=0)
        self._last: tuple[Labels, Floats, list[Floats]] | None = None  # a changing world fits it every step

    def _law(self, game: Game, means: Weights) -> Law:
        last = self._last  # threads may share an environment
        if last is None or last[0] is not game.oracle.labels:
            flat = self._flat(game.oracle)
            summary = [flat.min(axis=0), flat.max(axis=0), flat.mean(axis=0)]
            last = self._last = game.oracle.labels, flat, summary
        _, flat, (least, most, mean) = last
        for extreme in least, most:
            checked_means(game, extreme, "samples")
        return EmpiricalLaw(game, checked_means(game, mean, "samples"), flat)

    def _flat(self, oracle: Oracle) -> Floats:
        samples, labels = self._given, oracle.labels
        if is_frame(samples):
            unnamed = labels == range(oracle.n) and not any(name in labels for name in samples.columns)
            samples = self.samples if unnamed else table_in_order(None, labels, samples, "samples")
        elif not isinstance(samples, list | tuple):
            samples = self.samples
        return np.array([oracle.as_weights(sample, "samples") for sample in samples])
