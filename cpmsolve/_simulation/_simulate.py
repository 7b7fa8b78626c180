"""Run one learner against an environment, and count its regret."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._learners import GCB, BaseLearner, RoundLearner, as_generator, skip_ahead
from .._model import Step, rows_of
from ..observers._set import Round
from ..oracles import Solution
from ..oracles._arrays import Floats, Ints
from ..oracles._checks import as_count
from ._draws import Draws
from ._environments import Environment

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

MAX_HORIZON = 10**15  # steps are counted in floats, which are exact to 2 ** 53
_CURVE_POINTS = 1000


@dataclass(frozen=True)
class Simulation:
    """The result of `simulate`."""

    regret: float
    """The expected reward lost against always playing the best solution, given the actions played."""
    horizon: int
    best: Solution
    """The best solution under the true means. Regret is measured from its bound if it is not proved optimal."""
    learner: BaseLearner = field(repr=False)
    _means: Floats = field(repr=False)
    _steps: Ints = field(repr=False)
    _regrets: Floats = field(repr=False)

    @property
    def curve(self) -> DataFrame:
        """The `regret` so far at up to 1,000 values of `step`, spaced for both linear and log axes."""
        import pandas as pd

        return pd.DataFrame({"step": self._steps, "regret": self._regrets})

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, bounds: bool = False, ax: Axes | None = None
    ) -> Figure:
        """Draw the regret, on `ax` or a new figure, and save it if a `path` is given.

        `bounds` adds the bounds of GCB's two theorems, on log axes.
        """
        from .._plots import _regret

        if bounds:
            return _regret.against_theorems(self.learner, self._means, self._steps, self._regrets, path, ax)
        return _regret.curves(self._steps, {type(self.learner).__name__: self._regrets[None]}, path, ax)


def simulate(
    learner: BaseLearner,
    environment: Environment,
    horizon: int,
    *,
    seed: int | None = None,
    progress: bool | None = None,
) -> Simulation:
    """Advance `learner` by `horizon` steps, with outcomes drawn from `environment`.

    Learners that explore in rounds skip ahead, with the same law as stepping, so billions of steps are
    within reach. A long run shows a progress bar on a terminal; `progress` forces it on or off.
    """
    environment, horizon = prepare(learner, environment, horizon)
    return play(learner, environment, horizon, as_generator(seed), progress)


def prepare(learner: BaseLearner, environment: Environment, horizon: int) -> tuple[Environment, int]:
    """Check the arguments of a run, and warn if it will show nothing."""
    if isinstance(learner, type) or not hasattr(learner, "ask"):
        raise TypeError(f"learner must be a learner on a game, such as Learner(game), not {learner!r}")
    if not isinstance(environment, Environment):
        raise TypeError(f"environment must be Bernoulli, Beta or Replay, not {type(environment).__name__}")
    if (horizon := as_count(horizon, "horizon")) > MAX_HORIZON:
        raise ValueError(f"horizon must be at most {MAX_HORIZON:.0e}, not {horizon:.3g}")
    fitted = environment._fitted(learner.game)
    _warn_if_never_exploiting(learner, fitted.means, horizon)
    return fitted, horizon


def play(
    learner: BaseLearner,
    environment: Environment,
    horizon: int,
    rng: np.random.Generator,
    progress: bool | None,
) -> Simulation:
    run = _Run(learner, environment, horizon, rng)
    with progress_bar(progress, total=horizon, unit="step", unit_scale=True) as advance:
        while run.step < horizon:
            advance(run.advance())
    return Simulation(run.regret, horizon, run.best, learner, run.means, run.checkpoints, np.array(run.curve))


@contextmanager
def progress_bar(progress: bool | None, **style: Any) -> Iterator[Callable[[int], object]]:
    """Gives the function that moves the bar on. By default, it shows on a terminal after two seconds."""
    if progress is False:  # even a disabled bar takes a lock, which an interrupted worker process leaks
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(delay=2, leave=False, disable=False if progress else None, **style) as bar:
        yield bar.update


def _warn_if_never_exploiting(learner: Any, means: Floats, horizon: int) -> None:
    if isinstance(learner, GCB) and not learner.rounds:
        steps = learner.first_exploit(means=means)
        if steps > horizon:
            warnings.warn(
                f"the horizon of {horizon:,} steps is too short for GCB, which first exploits after about "
                f"{steps:.2g} steps here: use Learner, or a smaller alpha",
                stacklevel=4,
            )


class _Run:
    def __init__(
        self, learner: Any, environment: Environment, horizon: int, rng: np.random.Generator
    ) -> None:
        self._learner, self._step, self._environment = learner, Step(learner.game), environment
        self._skips = isinstance(learner, RoundLearner) and all(
            getattr(getattr(learner, name), "__func__", None) is getattr(RoundLearner, name)
            for name in ("ask", "tell", "choose", "learn")
        )
        self._draws = Draws(rng.spawn(1)[0], learner.game.n)  # apart from a learner with the same seed
        self._horizon = horizon
        self._round_regret: Floats | None = None
        self.means: Floats = environment.means
        self.best: Solution = self._step.oracle.best(self.means)
        self._optimum = self.best.value if self.best.bound is None else self.best.bound
        self.step, self.regret = 0, 0.0
        self.checkpoints = _checkpoints(horizon)
        self.curve: list[float] = []

    def advance(self) -> int:
        """Take one step, or as many as the learner can take at once."""
        skipped = self._skips and skip_ahead(self._learner, self._horizon - self.step, self._play_rounds)
        played, steps = skipped or (self._play(), 1)
        cycle = self._cycle_regret(played)

        def regret_after(steps: int) -> float:
            cycles, rest = divmod(steps, len(cycle) - 1)
            return float(self.regret + cycles * cycle[-1] + cycle[rest])

        while (
            len(self.curve) < len(self.checkpoints) and self.checkpoints[len(self.curve)] <= self.step + steps
        ):
            self.curve.append(regret_after(int(self.checkpoints[len(self.curve)]) - self.step))
        self.regret = regret_after(steps)
        self.step += steps
        return int(steps)

    def _cycle_regret(self, played: Solution | Round) -> Any:
        """The regret after 0, 1, 2, ... steps of what is played over and over."""
        step = self._step
        if isinstance(played, Solution):
            return 0.0, max(step.sign * (self._optimum - step.value(played, self.means)), 0.0)
        if self._round_regret is None:
            self._round_regret = np.append(0.0, played.gaps(step, self.means, self._optimum).cumsum())
        return self._round_regret

    def _play(self) -> Solution:
        action = self._learner.ask()
        rows = rows_of(action)
        outcomes = self._environment._once(self._draws, self.step, rows.indices)
        self._learner.tell(action, rows.add_up(rows.data * outcomes))
        solution: Solution = action.solution
        return solution

    def _play_rounds(self, observers: Round, rounds: int) -> Floats:
        actions, outcomes, read = observers.draws
        if rounds == 1:
            totals = self._environment._once(self._draws, self.step + actions, outcomes)
        else:
            totals = self._environment._totals(self._draws, actions, outcomes, rounds)
        return observers.rows.add_up(observers.rows.data * totals[read])


def _checkpoints(horizon: int) -> Ints:
    if horizon <= _CURVE_POINTS:
        return np.arange(1, horizon + 1)
    spacings = [spacing(1, horizon, _CURVE_POINTS // 2) for spacing in (np.linspace, np.geomspace)]
    return np.unique(np.round(spacings).astype(np.intp))
