"""`Learner` on problems as they come in the field, and how well it knows what it has gained.

python benchmarks/field.py [regret] [baseline] [bounds] [--runs 6]
"""

import argparse
import itertools
import math
import time

import numpy as np
import pandas as pd
from field_worlds import WORLDS, calls, flips, people, priced, slumps
from scipy.linalg.blas import dger
from threadpoolctl import threadpool_limits

import cpmsolve as cpm
from cpmsolve.oracles import Assignment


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
                row, variance = design[part].sum(axis=0), len(part) * noise**2
                gain = covariance @ row
                total = row @ gain + variance
                mean += gain * ((outcomes[part] - centre).sum() - row @ mean) / total
                errors += np.outer(gain / total, rng.normal(0, math.sqrt(variance), 64) - row @ errors)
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


def regrets(runs):
    print(
        "| problem | steps | `Learner` | tuned Kalman filter | ratio | ms a step |\n|---|---|---|---|---|---|"
    )
    for name, (world, steps, scales) in WORLDS.items():
        start = time.process_time()
        ours = np.mean([regret(library, world, steps, seed) for seed in range(runs)])
        taken = 1e3 * (time.process_time() - start) / runs / steps
        memories, holds = (
            (500, 3000) if world is slumps else (math.inf,),
            (0.01, 0.05) if world is priced else (0,),
        )
        peers = (kalman(scales, *setting) for setting in itertools.product((0, 0.3, 0.7), memories, holds))
        theirs = min(np.mean([regret(peer, world, steps, seed) for seed in range(runs)]) for peer in peers)
        print(
            f"| {name} | {steps:,} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} | {taken:.1f} |",
            flush=True,
        )


def year(seed, noise, *, told=True, max_loss=None):
    """The gain a day over the baseline, the worst loss so far, and whether the two intervals of `gain` hold."""
    rng = np.random.default_rng(seed)
    means = people(rng, 24, 4).ravel()
    game = cpm.Game(Assignment(24, 4, demand=6), cpm.AuditedSum(3))
    baseline = game.oracle.best(means + noise * rng.normal(size=96))
    options = {"baseline": baseline, "max_loss": max_loss} if told else {}
    learner, gains = cpm.Learner(game, horizon=365, seed=seed, **options), []
    for _ in range(365):
        action = learner.ask()
        learner.tell(action, action.matrix @ flips(rng, means))
        gains.append((action.solution.x - baseline.x) @ means)
    gain, true = learner.gain(baseline), (learner.recommend().solution.x - baseline.x) @ means
    holds = (
        gain.low - 1e-9 <= true <= gain.high + 1e-9,
        gain.so_far.low - 1e-9 <= sum(gains) <= gain.so_far.high + 1e-9,
    )
    return np.mean(gains), -np.cumsum(gains).min() <= (max_loss or np.inf), *holds


def baselines(runs):
    print("| roster in use | options | gain a day | within `max_loss` | `gain` holds | `so_far` holds |")
    print("|---|---|---|---|---|---|")
    cases = [(0.2, {"told": False}), (0.2, {}), (0.2, {"max_loss": 20}), (100, {"told": False}), (100, {})]
    for noise, options in cases:
        gain, *shares = np.mean([year(seed, noise, **options) for seed in range(16 * runs)], axis=0)
        given = "none" if "told" in options else "`baseline`" + ", `max_loss=20`" * ("max_loss" in options)
        cells = [f"{share:.0%}" for share in shares]
        cells[0] *= "max_loss" in options
        print(
            f"| {'decent' if noise < 1 else 'random'} | {given} | {gain:+.2f} | {' | '.join(cells)} |",
            flush=True,
        )


def bounds(runs):
    print("| upper bound on a call of about 180 s | regret |\n|---|---|")
    for high in 1800, 180_000, None:
        totals = [
            regret(library, lambda rng, high=high: calls(rng, high), 800, seed) for seed in range(4 * runs)
        ]
        print(
            f"| {f'{high:,} s' if high else 'none'} | {np.mean(totals):,.0f} ± {pd.Series(totals).sem():,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    parts = {"regret": regrets, "baseline": baselines, "bounds": bounds}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=6)
    args = parser.parse_args()
    with threadpool_limits(1):
        for part in args.parts:
            parts[part](args.runs)
            print()
