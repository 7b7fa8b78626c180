"""Run several learners many times, on common random draws and on any of joblib's back ends."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._learners import BaseLearner, as_generator, built
from .._problem import Game
from ..oracles._toolkit import Floats, Ints
from ._run import (
    UNPROVED,
    Player,
    Run,
    acts_as_learner,
    checkpoints_to,
    progress_bar,
    warn_if_unsuited,
)
from ._world import Scenario, World

if TYPE_CHECKING:
    from pandas import DataFrame

Factory = Callable[..., BaseLearner]


class Ending(NamedTuple):
    """What is kept of a run. The learner itself may be large, and stays with its worker."""

    regrets: Floats
    gap: float
    proved: bool
    kept: Any


@dataclass(frozen=True)
class Race:
    """Each learner's runs, in the order of their seeds."""

    seeds: tuple[int, ...]
    steps: Ints
    endings: dict[str, list[Ending]]

    @property
    def curves(self) -> dict[str, Floats]:
        """A row of regrets for each run."""
        return {name: np.array([end.regrets for end in ends]) for name, ends in self.endings.items()}

    @property
    def proved(self) -> bool:
        return all(end.proved for ends in self.endings.values() for end in ends)

    def summary(self) -> DataFrame:
        import pandas as pd

        finals = pd.DataFrame(
            [(name, end.regrets[-1], end.gap) for name, ends in self.endings.items() for end in ends],
            columns=["learner", "regret", "gap"],
        )
        means = finals.groupby("learner", sort=False).agg(
            regret=("regret", "mean"), error=("regret", "sem"), gap=("gap", "mean")
        )
        return means.sort_values("regret", kind="stable")


def race(
    factories: dict[str, Factory],
    game: Game,
    scenario: Scenario,
    horizon: int,
    runs: int,
    seed: int | None,
    n_jobs: int | None,
    *,
    progress: bool | None = None,
    keep: Callable[[BaseLearner], object] | None = None,
) -> Race:
    """Run each learner under each seed. `keep` takes what the caller needs from a learner after its first run."""
    from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects
    from joblib.parallel import get_active_backend

    steps, seeds = checkpoints_to(horizon), tuple(as_generator(seed).integers(2**32, size=runs).tolist())
    for name, factory in factories.items():  # any refusal or warning comes before the first run
        if not acts_as_learner(learner := built(factory, game, horizon, 0), "recommend"):
            raise TypeError(
                f"{name} must give a learner, with a game, ask, tell and recommend, but gave {learner!r:.80}"
            )
        world = World(scenario, _true_game(game, learner), as_generator(seeds[0]))
        warn_if_unsuited(learner, world, horizon, stacklevel=3)

    backend, alone = get_active_backend()[0], effective_n_jobs(n_jobs) == 1
    threaded = not alone and getattr(backend, "supports_sharedmem", False)
    run = partial(_run, game, scenario, steps, threaded, progress if alone else False)
    tasks = [  # the multiprocessing back end cannot send a lambda by itself
        delayed(wrap_non_picklable_objects(partial(run, factory, each, None if place else keep), False))()
        for factory in factories.values()
        for place, each in enumerate(seeds)
    ]
    return_as = "generator" if backend.supports_return_generator else "list"
    endings = []
    with progress_bar(len(tasks) > 1 and progress, total=len(tasks), unit="run") as advance:
        for ending in Parallel(n_jobs, return_as=return_as)(tasks):
            endings.append(ending)
            advance(1)
    by_learner = {name: endings[at * runs : (at + 1) * runs] for at, name in enumerate(factories)}
    result = Race(seeds, steps, by_learner)
    if not result.proved:
        warnings.warn(UNPROVED, stacklevel=3)
    return result


def _run(
    game: Game,
    scenario: Scenario,
    steps: Ints,
    threaded: bool,
    progress: bool | None,
    factory: Factory,
    seed: int,
    keep: Callable[[BaseLearner], object] | None,
) -> Ending:
    import scipy.linalg  # noqa: F401 (the limit below reaches only the libraries that are loaded)
    from threadpoolctl import threadpool_limits

    if threaded:
        game = copy.deepcopy(game)  # threads must not share an oracle's warm start
    with threadpool_limits(1):  # BLAS rounds differently on more threads
        learner = built(factory, game, int(steps[-1]), seed)
        run = Run(learner, World(scenario, _true_game(game, learner), as_generator(seed)), steps)
        run.finish(progress)
        return Ending(np.array(run.curve), run.final_gap(), run.proved, keep(learner) if keep else None)


def _true_game(game: Game, learner: Player) -> Game:
    """A learner that was given other prices or bounds for the same oracle still pays the true ones."""
    return game if learner.game.oracle is game.oracle else learner.game
