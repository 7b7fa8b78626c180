"""Before a study starts: how much of the possible gain would its feedback win?"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._learners import BaseLearner, Learner, as_generator, as_played
from .._problem import Game, require_game
from .._wording import count
from ..oracles import Solution
from ..oracles._toolkit import Floats, Weights, as_count, as_number
from ._environments import Bernoulli, Environment
from ._reference import Baseline, Chance
from ._run import UNPROVED, Run
from ._world import World, is_function

if TYPE_CHECKING:
    from pandas import DataFrame

_BAND = 10, 90  # percentiles of the runs


@dataclass(frozen=True)
class Forecast:
    """The result of `forecast`. In its shares, the best solution has 1, and the baseline or a random one has 0.

    Attributes:
        steps: The numbers of steps after which the gain is given.
        possible_gain: How much the best solution beats that one by, per step, in reward units: the mean over the
            runs.
        assumption: What the simulations assumed, in words.
    """

    steps: tuple[int, ...]
    possible_gain: float
    assumption: str
    _against: str = field(repr=False)
    _proved: bool = field(repr=False)
    # In reward units a step, with a row per run and a column per horizon:
    _possible: Floats = field(repr=False)
    _earned: Floats = field(repr=False)
    _plan: Floats = field(repr=False)

    def to_frame(self) -> DataFrame:
        """Tabulate the forecast.

        Returns:
            A row for each of `steps`, with the share `earned` until then, the share of the `plan` recommended
                then, and the `gain` that was earned, in reward units a step. Each is taken over all the runs,
                and 80% of the runs lie between its `_low` and `_high` columns.
        """
        import pandas as pd

        columns: dict[str, Floats] = {}
        for name, won, unit in (
            ("earned", self._earned, self._possible),
            ("plan", self._plan, self._possible),
            ("gain", self._earned, np.ones_like(self._earned)),
        ):
            low, high = np.nanpercentile(won / np.where(unit > 0, unit, np.nan), _BAND, axis=0)
            columns |= {name: won.sum(axis=0) / unit.sum(axis=0), f"{name}_low": low, f"{name}_high": high}
        return pd.DataFrame(columns, index=pd.Index(self.steps, name="steps"))

    def __str__(self) -> str:
        lines = [
            f"A forecast from {count(len(self._plan), 'simulation')}, not a guarantee. "
            f"It assumes {self.assumption}.",
            f"The best solution beats {self._against} by {self.possible_gain:.3g} a step. The share of that gain",
            f"{'steps':>8}  {'earned until then':<24}  in the plan by then (80% of runs)",
        ]
        for steps, row in self.to_frame().iterrows():
            earned, plan = (
                f"{row[name]:.0%} ({row[name + '_low']:.0%} to {row[name + '_high']:.0%})"
                for name in ("earned", "plan")
            )
            lines.append(f"{steps:>8,}  {earned:<24}  {plan}")
        return "\n".join(lines if self._proved else [*lines, f"Note: {UNPROVED}."])


def forecast(
    game: Game,
    means: Weights | Environment | Callable[[np.random.Generator], object] | None = None,
    *,
    steps: Iterable[int] = (30, 90, 365),
    spread: float = 0.15,
    baseline: Iterable[Hashable] | Solution | None = None,
    learner: Callable[..., BaseLearner] | None = None,
    options: dict[str, Any] | None = None,
    runs: int = 10,
    seed: int | None = None,
) -> Forecast:
    """Simulate how much of the possible gain is won after so many `steps`, with feedback that comes at once.

    Args:
        game: The game to learn.
        means: A guess at the true means, which the learner is not shown. Each outcome is then at one end of
            its bounds or the other, the noisiest case. Or an environment, as for `simulate`. Or a function
            that draws either from a random generator. By default each run draws means around the middle of
            the bounds.
        steps: The numbers of steps after which the gain is given.
        spread: The standard deviation of those default means, as a share of the bounds' range. In an
            assignment, a third of the variance each comes from the row, the column and the pair.
        baseline: The solution in use today. The gain is measured over it, and not over a random solution.
            The learner is given it too, if it takes one.
        learner: A learner's class, `Learner` by default.
        options: Its keyword arguments.
        runs: How many runs are averaged.
        seed: The same seed gives the same forecast.

    Returns:
        The share of the possible gain that is won, at each of `steps`.

    Raises:
        ValueError: If the bounds are open and `means` is no environment, or there is no gain to win.
    """
    require_game(game)
    steps = steps if isinstance(steps, Iterable) else [steps]
    if not (horizons := sorted({as_count(each, "steps") for each in steps})):
        raise ValueError("steps is empty")
    spread, make, options = as_number(spread, "spread"), learner or Learner, dict(options or {})
    today = None
    if baseline is None:
        baseline = options.get("baseline")
    if baseline is not None:
        today = as_played(baseline, game, "baseline")
        if "baseline" in inspect.signature(make).parameters:
            options["baseline"] = today
    scenario = partial(_scenario, game, partial(_drawn, game, spread) if means is None else means)
    against = "a random one" if today is None else "the baseline"
    results, proved = [], True
    for rng in as_generator(seed).spawn(as_count(runs, "runs")):
        fresh = make(game, seed=int(rng.integers(2**63)), **options)
        world = World(scenario, game, rng)
        reference = Chance(rng) if today is None else Baseline(game.oracle, today, rng)
        if world.fixed and means is not None and not is_function(means):  # every run will be like this
            _require_gain(reference.regret(world), world, against)
        run = Run(fresh, world, np.array(horizons), today)
        results.append(_gains(run, reference))
        proved &= run.proved
    possible, earned, plan = np.array(results).transpose(2, 0, 1)
    _require_gain(possible.mean(axis=0).min(), world, against)
    source = "the given means" if means is not None else f"means that spread by {spread:.0%} of their range"
    if means is None and today is not None:
        source += ", a baseline that is no better than chance"
    assumption, gain = f"{source}, and prompt feedback", float(possible[:, -1].mean())
    return Forecast(tuple(horizons), gain, assumption, against, proved, possible, earned, plan)


def _require_gain(gain: float, world: World, against: str) -> None:
    if gain <= 1e-9 * np.abs(world.now.law.means).max(initial=0):
        raise ValueError(f"under these means no solution beats {against}, so there is no gain to win")


def _scenario(game: Game, means: Any, rng: np.random.Generator) -> Environment | Iterator[object]:
    given = means(rng) if is_function(means) else means
    if isinstance(given, Environment):
        return given
    if isinstance(given, Iterator):
        if given is means:
            raise TypeError("means is a generator: pass the function itself, and do not call it")
        return given
    _require_two_ends(game)
    return Bernoulli(given)


def _require_two_ends(game: Game) -> None:
    if np.isinf(game.outcomes.scale):
        raise ValueError(
            "open bounds do not say how large or how noisy the outcomes are: for means, give an environment "
            "such as Noisy(means, sd) or Replay(samples)"
        )


def _drawn(game: Game, spread: float, rng: np.random.Generator) -> Floats:
    _require_two_ends(game)
    deviation, (low, high) = rng.standard_normal(game.n), game.bounds
    if (lines := game.outcomes.lines) is not None:
        deviation += rng.standard_normal(len(lines.rows))[lines.row]
        deviation += rng.standard_normal(len(lines.cols))[lines.col]
        deviation /= np.sqrt(3)
    return np.clip((low + high) / 2 + spread * (high - low) * deviation, low, high)


def _gains(run: Run, reference: Chance | Baseline) -> list[tuple[float, float, float]]:
    """At each horizon, a step's gain over the reference: the possible one, the earned one and the plan's."""
    gains, lost = [], 0.0
    for horizon in run.checkpoints.tolist():
        while run.steps < horizon:
            steps = run.advance(horizon - run.steps)
            lost += steps * reference.regret(run.world)
        gains.append((lost / horizon, (lost - run.regret) / horizon, lost / horizon - run.final_gap()))
    return gains
