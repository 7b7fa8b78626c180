"""Before a study starts: how much of the possible gain would its feedback win?"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._learners import BaseLearner, Learner, as_generator
from .._model import Game, Step, checked_means, require_game
from .._wording import count
from ..oracles._arrays import Floats
from ..oracles._checks import as_count, as_number
from ._environments import Bernoulli
from ._simulate import simulate

if TYPE_CHECKING:
    from pandas import DataFrame

_RANDOM_SOLUTIONS = 100
_BAND = 10, 90  # percentiles of the runs


@dataclass(frozen=True)
class Forecast:
    """The result of `forecast`: shares of the possible gain, where a random solution has 0 and the best has 1."""

    steps: tuple[int, ...]
    possible_gain: float
    """How much the best solution beats a random one by, per step, in reward units: the mean over the runs."""
    assumption: str
    _earned: Floats = field(repr=False)  # a row per run, a column per horizon
    _plan: Floats = field(repr=False)

    def to_frame(self) -> DataFrame:
        """By `steps`: the share `earned` until then, and that of the `plan` recommended then.

        Each is a mean over the runs, and its `_low` and `_high` columns hold 80% of them between.
        """
        import pandas as pd

        columns: dict[str, Floats] = {}
        for name, shares in ("earned", self._earned), ("plan", self._plan):
            low, high = np.percentile(shares, _BAND, axis=0)
            columns |= {name: shares.mean(axis=0), f"{name}_low": low, f"{name}_high": high}
        return pd.DataFrame(columns, index=pd.Index(self.steps, name="steps"))

    def __str__(self) -> str:
        lines = [
            f"A forecast from {count(len(self._plan), 'simulation')}, not a guarantee. "
            f"It assumes {self.assumption}.",
            f"The best solution beats a random one by {self.possible_gain:.3g} a step. The share of that gain",
            f"{'steps':>8}  {'earned until then':<22}  in the plan by then (80% of runs)",
        ]
        for steps, row in self.to_frame().iterrows():
            earned, plan = (
                f"{row[name]:.0%} ({row[name + '_low']:.0%} to {row[name + '_high']:.0%})"
                for name in ("earned", "plan")
            )
            lines.append(f"{steps:>8,}  {earned:<22}  {plan}")
        return "\n".join(lines)


def forecast(
    game: Game,
    means: ArrayLike | Callable[[np.random.Generator], ArrayLike] | None = None,
    *,
    steps: Iterable[int] = (30, 90, 365),
    spread: float = 0.15,
    learner: Callable[..., BaseLearner] | None = None,
    options: dict[str, Any] | None = None,
    runs: int = 10,
    seed: int | None = None,
) -> Forecast:
    """Simulate how much of the gain over a random solution is won after so many `steps`.

    Feedback comes at once, and each outcome is at one end of its bounds or the other, the noisiest case.

    Args:
        means: A guess at the true means, which the learner is not shown, or a function that draws one from
            a random generator. By default each run draws them around the middle of the bounds.
        spread: The standard deviation of those default means, as a share of the bounds' range. In an
            assignment, a third of the variance each comes from the row, the column and the pair.
        learner: A learner's class, `Learner` by default. `options` are its keyword arguments.
    """
    require_game(game)
    horizons = sorted(
        {as_count(each, "steps") for each in (steps if isinstance(steps, Iterable) else [steps])}
    )
    if not horizons:
        raise ValueError("steps is empty")
    spread, make = as_number(spread, "spread"), learner or Learner
    results = []
    for rng in as_generator(seed).spawn(as_count(runs, "runs")):
        given = _drawn(game, spread, rng) if means is None else means(rng) if callable(means) else means
        fresh = make(game, seed=int(rng.integers(2**63)), **(options or {}))
        results.append(_run(fresh, checked_means(game, given), horizons, rng))
    gains, earned, plan = map(np.array, zip(*results, strict=True))
    source = "the given means" if means is not None else f"means that spread by {spread:.0%} of their range"
    assumption = f"{source}, and prompt feedback"
    return Forecast(tuple(horizons), float(gains.mean()), assumption, earned, plan)


def _drawn(game: Game, spread: float, rng: np.random.Generator) -> Floats:
    deviation, (low, high) = rng.standard_normal(game.n), game.bounds
    if (grid := game.oracle.grid) is not None:
        effects = (
            rng.standard_normal(size)[line] for size, line in zip(grid.shape, grid.coordinates(), strict=True)
        )
        deviation = (deviation + sum(effects)) / np.sqrt(3)
    return np.clip((low + high) / 2 + spread * (high - low) * deviation, low, high)


def _run(
    learner: BaseLearner, means: Floats, horizons: list[int], rng: np.random.Generator
) -> tuple[float, list[float], list[float]]:
    game, oracle, step = learner.game, learner.game.oracle, Step(learner.game)
    best = oracle.best(means).value
    randoms = (step.best(rng.uniform(*game.bounds)) for _ in range(_RANDOM_SOLUTIONS))
    gain = step.sign * (best - float(np.mean([oracle.value(each, means) for each in randoms])))
    if gain <= 1e-9 * step.outcomes.scale:
        raise ValueError(
            "under these means a random solution is as good as the best, so there is no gain to win"
        )
    earned, plan, regret, done = [], [], 0.0, 0
    for horizon in horizons:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the horizon")  # the forecast shows just that
            run = simulate(learner, Bernoulli(means), horizon - done, seed=int(rng.integers(2**63)))
        regret, done = regret + run.regret, horizon
        earned.append(1 - regret / (horizon * gain))
        plan.append(1 - step.sign * (best - oracle.value(learner.recommend().solution, means)) / gain)
    return gain, earned, plan
