"""Run one learner against an environment, and count its regret."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from .._learners import BaseLearner, as_generator
from ..oracles import Solution
from ..oracles._toolkit import Floats, Ints
from ._run import UNPROVED, Run, acts_as_learner, checkpoints_to, warn_if_unsuited
from ._world import Scenario, World

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True)
class Simulation:
    """The result of `simulate`.

    Attributes:
        regret: The expected worth lost against each step's best solution, plus the price of the changes made.
        horizon: The number of steps played.
        best: The best solution of the last step under its true means, valued with volumes and known parts.
        proved: False if some step's best was not proved optimal. Regret then counts from its bound, or else from
            its value.
        learner: The learner, as the last step left it.
    """

    regret: float
    horizon: int
    best: Solution
    proved: bool
    learner: BaseLearner = field(repr=False)
    _fixed_means: Floats | None = field(repr=False)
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
        """Draw the regret over the steps.

        Args:
            path: Where to save the figure, if anywhere.
            bounds: Whether to add the bounds of GCB's two theorems, on log axes.
            ax: The axes to draw on, in place of a new figure.

        Returns:
            The figure.

        Raises:
            ValueError: If `bounds` is asked for where the theorems do not apply.
        """
        from .._plots import _regret

        if not bounds:
            curves = {type(self.learner).__name__: self._regrets[None]}
            return _regret.curves(self._steps, curves, path, ax, proved=self.proved)
        if self._fixed_means is None:
            raise ValueError("bounds are those of GCB's theorems, which do not cover a world that changes")
        return _regret.against_theorems(self.learner, self._fixed_means, self._steps, self._regrets, path, ax)


def simulate(
    learner: BaseLearner,
    environment: Scenario,
    horizon: int,
    *,
    seed: int | None = None,
    progress: bool | None = None,
) -> Simulation:
    """Advance `learner` by `horizon` steps, with outcomes drawn from `environment`.

    In a world that stays the same, learners that explore in rounds skip ahead, with the same law as stepping.

    Args:
        learner: A learner, or anything with its `game`, `ask` and `tell`, such as a `Study`.
        environment: The law of the outcomes. For a world that changes, a function of a random generator that
            yields each step: an environment, alone or in a pair with a dict of that step's `game`,
            `unavailable`, `pin` and `baseline`.
        horizon: The number of steps.
        seed: That of the world. The learner has its own.
        progress: Whether to show a progress bar. By default a long run shows one on a terminal.

    Returns:
        The regret, against each step's best solution whatever it would spend of a budget.

    Raises:
        TypeError: If `learner` or `environment` is of the wrong kind.
        ValueError: If the environment does not fit the game, or ends before the horizon.
    """
    if not acts_as_learner(learner):
        raise TypeError(f"learner must be a learner on a game, such as Learner(game), not {learner!r}")
    checkpoints = checkpoints_to(horizon)
    world = World(environment, learner.game, as_generator(seed))
    warn_if_unsuited(learner, world, checkpoints[-1], stacklevel=2)
    run = Run(learner, world, checkpoints)
    run.finish(progress)
    if not run.proved:
        warnings.warn(UNPROVED, stacklevel=2)
    now, regrets = world.now, np.array(run.curve)
    means = now.law.means if world.fixed else None
    return Simulation(run.regret, int(run.steps), now.best, run.proved, learner, means, checkpoints, regrets)
