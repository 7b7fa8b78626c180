"""Compare learners over many runs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from .._problem import Game, require_game
from .._wording import count
from ..oracles._toolkit import as_count
from ._race import Factory, Race, race
from ._run import UNPROVED
from ._world import Scenario

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`.

    Attributes:
        horizon: The number of steps in a run.
        seeds: Each run's seed, for the learner and for `simulate` alike.
        proved: False if regret was counted from a solution that the oracle did not prove optimal.
    """

    horizon: int
    seeds: tuple[int, ...]
    proved: bool
    _race: Race = field(repr=False)

    def to_frame(self) -> DataFrame:
        """List the regret curves.

        Returns:
            A long table, with the columns `learner`, `run`, `step` and `regret`.
        """
        import pandas as pd

        curves = [
            pd.DataFrame({"learner": name, "run": run, "step": self._race.steps, "regret": regrets})
            for name, runs in self._race.curves.items()
            for run, regrets in enumerate(runs)
        ]
        return pd.concat(curves, ignore_index=True)

    def summary(self) -> DataFrame:
        """Sum up each learner's runs.

        Returns:
            A row for each learner, best first. `regret` is the mean at the horizon, and `error` its standard
                error. `gap` is how far the last step's recommendation truly is from its best, on average.
        """
        return self._race.summary()

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, log: bool = False, ax: Axes | None = None
    ) -> Figure:
        """Draw each learner's mean regret in a band that holds the middle 80% of its runs.

        Args:
            path: Where to save the figure, if anywhere.
            log: Whether the axes are logarithmic.
            ax: The axes to draw on, in place of a new figure.

        Returns:
            The figure.
        """
        from .._plots import _regret

        return _regret.curves(self._race.steps, self._race.curves, path, ax, log=log, proved=self.proved)

    def __str__(self) -> str:
        table = self.summary().to_string(float_format="{:.4g}".format)
        note = "" if self.proved else f"\nNote: {UNPROVED}."
        return f"{count(len(self.seeds), 'run')} of {count(self.horizon, 'step')}\n{table}{note}"


def compare(
    learners: Iterable[Factory] | Mapping[str, Factory],
    game: Game,
    environment: Scenario,
    horizon: int,
    *,
    runs: int,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Simulate each learner `runs` times. In any one run, all the learners face the same steps and outcomes.

    Args:
        learners: Classes, or functions of the game, in a list or a dict by name. Each is given `seed` and
            `horizon` if it takes them.
        game: The standing game.
        environment: As for `simulate`.
        horizon: The number of steps in a run.
        runs: The number of runs.
        seed: The same seed gives the same comparison, in any number of processes.
        n_jobs: The number of processes, or -1 for one a core. By default it is what an enclosing
            `joblib.parallel_config` says, or else this process alone.
        progress: Whether to show a progress bar. By default a long comparison shows one on a terminal.

    Returns:
        Each learner's regret in each run.

    Raises:
        TypeError: If `learners` or `environment` is of the wrong kind.
        ValueError: If the environment does not fit the game.
    """
    factories, runs, horizon = _by_name(learners), as_count(runs, "runs"), as_count(horizon, "horizon")
    require_game(game)
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of processes, or -1 for one a core, not {n_jobs!r}")
    result = race(factories, game, environment, horizon, runs, seed, n_jobs, progress=progress)
    return Comparison(horizon, result.seeds, result.proved, result)


def _by_name(learners: Iterable[Factory] | Mapping[str, Factory]) -> dict[str, Factory]:
    if isinstance(learners, Mapping):
        named = [(str(name), factory) for name, factory in learners.items()]
    elif isinstance(learners, Iterable) and not isinstance(learners, str):
        named = [(_name(factory), factory) for factory in learners]
    else:
        raise TypeError(f"learners must be a list or a dict, such as [Learner, GCB], not {learners!r}")
    if not named:
        raise ValueError("learners is empty")
    factories: dict[str, Factory] = {}
    for name, factory in named:
        if not callable(factory):
            raise TypeError(
                f"learners must hold classes or functions of the game, such as GCB, not {factory!r}"
            )
        unique, copies = name, 1
        while unique in factories:
            copies += 1
            unique = f"{name} ({copies})"
        factories[unique] = factory
    return factories


def _name(factory: object) -> str:
    if isinstance(factory, partial):
        options = ", ".join(f"{name}={value!r:.20}" for name, value in factory.keywords.items())
        return f"{_name(factory.func)}({options})"
    return str(getattr(factory, "__name__", type(factory).__name__))
