"""The regret of `Learner` on problems as they come in the field."""

import itertools
import math
import time
from functools import partial

import numpy as np
import pandas as pd
from field_worlds import WORLDS, calls, priced, slumps
from page import header, main, row, worst
from scipy.linalg.blas import dger
from threadpoolctl import threadpool_limits

import cpmsolve as cpm


def library(steps, seed, first):
    learner = cpm.Learner(first, horizon=steps, seed=seed)

    def play(game, outcomes, regressors):
        action = learner.ask(game=game)
        learner.tell(action, action.matrix @ outcomes)
        return action.solution

    return play


def kalman(scales, explore, memory, hold):
    """A Kalman filter, played under a scaled draw. It holds each plan for a share of the steps so far.

    A draw is a mix of some `errors`, which the filter moves as it moves its mean.
    """
    centre, spread, noise = scales
    keep = math.exp(-1 / memory)

    def build(steps, seed, first):
        rng, turns = np.random.default_rng(seed), itertools.count()
        mean = covariance = errors = solution = None
        due = 0

        def play(game, outcomes, regressors):
            nonlocal mean, covariance, errors, solution, due
            design, size = spread * regressors, regressors.shape[1]
            if mean is None:
                mean, covariance, errors = (
                    np.zeros(size),
                    np.eye(size, order="F"),
                    rng.normal(size=(size, 64)),
                )
            elif keep < 1:
                mean, covariance = keep * mean, keep**2 * covariance + (1 - keep**2) * np.eye(size, order="F")
                errors = keep * errors + math.sqrt(1 - keep**2) * rng.normal(size=errors.shape)
            if (turn := next(turns)) >= due:
                error = explore * errors @ rng.normal(size=64) / 8
                guess = (centre + design @ (mean + error)).clip(*game.bounds)
                solution, due = game.oracle.best(guess + 1e-6 * rng.random(game.n)), turn * (1 + hold)
            seen = solution.indices
            if not isinstance(game.feedback, cpm.TotalReward):
                doubt = (design[seen] @ covariance * design[seen]).sum(axis=1)
                seen = seen[np.argsort(-doubt)[: game.feedback.s]]
            for part in seen[:, None] if isinstance(game.feedback, cpm.AuditedItems) else [seen]:
                summed, variance = design[part].sum(axis=0), len(part) * noise**2
                gain = covariance @ summed
                total = summed @ gain + variance
                mean += gain * ((outcomes[part] - centre).sum() - summed @ mean) / total
                errors += np.outer(gain / total, rng.normal(0, math.sqrt(variance), 64) - summed @ errors)
                covariance = dger(-1 / total, gain, gain, a=covariance, overwrite_a=True)
            return solution

        return play

    return build


def regret(build, world, steps, seed):
    """Expected regret, with the price of changes."""
    total, play, last = 0.0, None, None
    for game, means, outcomes, regressors in itertools.islice(world(np.random.default_rng(seed)), steps):
        play = play or build(steps, seed, game)
        solution = play(game, outcomes, regressors)
        total += abs(game.oracle.best(means).value - solution.x @ means)
        total += game.change_cost * (0 if last is None else len(np.setdiff1d(solution.indices, last.indices)))
        last = solution
    return total


def regrets(*, seeds=6):
    print(f"The mean of {seeds} runs. Times are CPU times, and include the simulation.")
    header("problem", "steps", "`Learner`", "tuned Kalman filter", "ratio", "ms a step")
    ratios = {}
    for name, (world, steps, scales) in WORLDS.items():
        start = time.process_time()
        ours = np.mean([regret(library, world, steps, seed) for seed in range(seeds)])
        taken = 1e3 * (time.process_time() - start) / seeds / steps
        memories, holds = (
            (500, 3000) if world is slumps else (math.inf,),
            (0.01, 0.05) if world is priced else (0,),
        )
        peers = (kalman(scales, *setting) for setting in itertools.product((0, 0.3, 0.7), memories, holds))
        theirs = min(np.mean([regret(peer, world, steps, seed) for seed in range(seeds)]) for peer in peers)
        ratios[name] = ours / theirs
        row(name, f"{steps:,}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ratios[name]:.2f}", f"{taken:.1f}")
    worst(ratios, "ratio")


def bounds(*, seeds=24):
    print(f"800 steps of call times of about 180 s. The mean of {seeds} runs, with its standard error.")
    header("upper bound", "regret")
    for high in 1800, 180_000, None:
        totals = pd.Series([regret(library, partial(calls, high=high), 800, seed) for seed in range(seeds)])
        row(f"{high:,} s" if high else "none", f"{totals.mean():,.0f} ± {totals.sem():,.0f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(regret=regrets, bounds=bounds)
