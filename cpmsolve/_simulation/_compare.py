"""Run several learners many times, on common random draws."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._learners import BaseLearner, as_generator, built
from .._model import Game, Step, require_game
from .._wording import count
from ..oracles import Solution
from ..oracles._arrays import Floats, Ints
from ..oracles._checks import as_count
from ._environments import Environment
from ._simulate import play, prepare, progress_bar

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

Factory = Callable[..., BaseLearner]


class Ending(NamedTuple):
    """What is kept of a run. The learner itself may be large, and stays with its worker."""

    steps: Ints
    regrets: Floats
    recommended: Solution
    estimates: Floats  # of the recommended items
    gap: float
    gap_bound: float
    proved: bool


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`."""

    horizon: int
    seeds: tuple[int, ...]
    """Each run's seed, for the learner and for `simulate` alike."""
    _endings: dict[str, list[Ending]] = field(repr=False)

    def to_frame(self) -> DataFrame:
        """The regret curves, with the columns `learner`, `run`, `step` and `regret`."""
        import pandas as pd

        curves = [
            pd.DataFrame({"learner": name, "run": run, "step": ending.steps, "regret": ending.regrets})
            for name, endings in self._endings.items()
            for run, ending in enumerate(endings)
        ]
        return pd.concat(curves, ignore_index=True)

    def summary(self) -> DataFrame:
        """A row per learner, best first.

        `regret` is the mean at the horizon and `error` its standard error. `gap` is how far the final
        recommendation truly is from the best, on average.
        """
        import pandas as pd

        finals = pd.DataFrame(
            [(name, end.regrets[-1], end.gap) for name, endings in self._endings.items() for end in endings],
            columns=["learner", "regret", "gap"],
        )
        means = finals.groupby("learner", sort=False).agg(
            regret=("regret", "mean"), error=("regret", "sem"), gap=("gap", "mean")
        )
        return means.sort_values("regret", kind="stable")

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, log: bool = False, ax: Axes | None = None
    ) -> Figure:
        """Draw each learner's mean regret in a band that holds the middle 80% of its runs.

        It goes on `ax` or a new figure, with log axes if `log`, and is saved if a `path` is given.
        """
        from .._plots import _regret

        return _regret.curves(*self._curves(), path, ax, log=log)

    def _curves(self) -> tuple[Ints, dict[str, Floats]]:
        steps = next(iter(self._endings.values()))[0].steps
        return steps, {name: np.array([end.regrets for end in ends]) for name, ends in self._endings.items()}

    def __str__(self) -> str:
        table = self.summary().to_string(float_format="{:.4g}".format)
        return f"{count(len(self.seeds), 'run')} of {count(self.horizon, 'step')}\n{table}"


def compare(
    learners: Iterable[Factory] | Mapping[str, Factory],
    game: Game,
    environment: Environment,
    horizon: int,
    *,
    runs: int,
    seed: int | None = None,
    n_jobs: int | None = 1,
    progress: bool | None = None,
) -> Comparison:
    """Simulate each learner `runs` times. In any one run, all the learners face the same outcomes.

    `learners` are classes, or functions of the game, in a list or a dict by name. Each is given `seed` and
    `horizon` if it takes them. The runs go through joblib: `n_jobs` processes (-1 for one a core), or the
    cluster of an enclosing `joblib.parallel_config`. The results do not depend on which.
    """
    from joblib import Parallel, delayed, effective_n_jobs

    factories, runs, horizon = _by_name(learners), as_count(runs, "runs"), as_count(horizon, "horizon")
    require_game(game)
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of processes, or -1 for one a core, not {n_jobs!r}")
    seeds = tuple(as_generator(seed).integers(2**32, size=runs).tolist())
    for factory in factories.values():  # any refusal or warning comes before the first run
        prepare(built(factory, game, horizon, 0), environment, horizon)

    alone = effective_n_jobs(n_jobs) == 1
    run = delayed(partial(_run, game, environment, horizon, alone, progress if alone else False))
    tasks = [run(factory, run_seed) for factory in factories.values() for run_seed in seeds]
    endings = []
    with progress_bar(len(tasks) > 1 and progress, total=len(tasks), unit="run") as advance:
        for ending in Parallel(n_jobs, return_as="generator")(tasks):
            endings.append(ending)
            advance(1)
    by_name = {name: endings[place * runs : (place + 1) * runs] for place, name in enumerate(factories)}
    return Comparison(horizon, seeds, by_name)


def _run(
    game: Game,
    environment: Environment,
    horizon: int,
    alone: bool,
    progress: bool | None,
    factory: Factory,
    seed: int,
) -> Ending:
    import scipy.linalg  # noqa: F401 (the limit below reaches only the libraries that are loaded)
    from threadpoolctl import threadpool_limits

    if not alone:
        game = copy.deepcopy(game)  # threads must not share an oracle's warm start
    with threadpool_limits(1):  # BLAS rounds differently on more threads
        learner = built(factory, game, horizon, seed)
        fitted = environment._fitted(learner.game)
        result = play(learner, fitted, horizon, as_generator(seed), progress)
        recommendation = learner.recommend()
        solution, best, step = recommendation.solution, result.best, Step(learner.game)
        optimum = best.value if best.bound is None else best.bound
        gap = max(step.sign * (optimum - step.value(solution, fitted.means)), 0.0)
        return Ending(
            result._steps,
            result._regrets,
            solution,
            learner.estimate[solution.indices],
            gap,
            recommendation.gap_bound(),
            recommendation.proved,
        )


def _by_name(learners: Any) -> dict[str, Factory]:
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


def _name(factory: Any) -> str:
    if isinstance(factory, partial):
        options = ", ".join(f"{name}={value!r:.20}" for name, value in factory.keywords.items())
        return f"{_name(factory.func)}({options})"
    return str(getattr(factory, "__name__", type(factory).__name__))
