"""`Learner` on problems as they come in the field, and how well it knows what it has gained.

python benchmarks/field.py [regret] [baseline] [bounds] [--runs 6]
"""

import argparse
import itertools
import math
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, ShortestPath

PEOPLE = pd.read_csv(Path(__file__).parent.parent / "examples" / "skills_57x16.csv", index_col=0).to_numpy()


def people(rng, rows, cols):
    return rng.permutation(rng.permutation(PEOPLE), axis=1)[:rows, :cols]


def flips(rng, means):
    return 1.0 * (rng.random(means.size) < means.ravel())


# A world yields each step's game, its true means, its outcomes, and the regressors of the peer.


def tickets(rng):
    """Six new tickets a step. Each agent is best at tickets near some point in the space of features."""
    best_at = rng.normal(size=(4, 3))
    for step in itertools.count():
        names, features = [f"{step}.{place}" for place in range(6)], rng.normal(size=(6, 3))
        means = expit(2 - 0.6 * ((best_at[:, None] - features) ** 2).sum(axis=2))
        oracle = Assignment(4, names, capacity=2)
        game = cpm.Game(oracle, cpm.AuditedItems(3), col_features=features * [1, 60, 0.01])
        regressors = np.kron(np.eye(4), np.column_stack([np.ones(6), features, features**2 / 2]) / 2)
        yield game, means.ravel(), flips(rng, means), regressors


def slumps(rng):
    """Real people, one of whom slumps or recovers every 250 steps."""
    odds, game = logit(people(rng, 10, 5).clip(0.02, 0.98)), cpm.Game(Assignment(10, 5), cpm.AuditedSum(2))
    regressors, low = np.hstack([np.eye(50) / 2, np.eye(10).repeat(5, axis=0)]), np.zeros(10)
    for step in itertools.count(1):
        means = expit(odds - 2 * low[:, None])
        yield game, means.ravel(), flips(rng, means), regressors
        if step % 250 == 0:
            low = np.abs(low - np.eye(10)[rng.integers(10)])


def priced(rng):
    means, game = rng.random(36), cpm.Game(Assignment(6, 6), cpm.AuditedSum(2), change_cost=0.3)
    while True:
        yield game, means, flips(rng, means), np.eye(36)


def calls(rng, high=None):
    """Exponential handling times, of about three minutes."""
    means = rng.uniform(100, 260, 36)
    game = cpm.Game(Assignment(3, 12, capacity=4, maximize=False), cpm.AuditedSum(2), (0, high))
    while True:
        yield game, means, np.minimum(rng.exponential(means), 1800), np.eye(36)


def trips(rng):
    """Each trip has its own ends, on a grid of 264 roads, and shows only its total time."""
    roads = ShortestPath(nx.convert_node_labels_to_integers(nx.grid_2d_graph(12, 12)), 0, 143)
    delays = rng.gamma(0.7, 0.7, roads.n)
    while True:
        game = cpm.Game(
            roads.between(*rng.choice(144, 2, replace=False).tolist()), cpm.TotalReward(), (1, None)
        )
        yield game, 1 + delays, 1 + delays * rng.gamma(4, 0.25, roads.n), np.eye(roads.n)


# With each: the steps, and what the peer is told of the typical mean, the means' spread and the noise's.
WORLDS = {
    "new tickets, known by features": (tickets, 400, (0.4, 0.25, 0.4)),
    "people who slump": (slumps, 2000, (0.7, 0.2, 0.4)),
    "a price on changes": (priced, 1500, (0.5, 0.29, 0.4)),
    "call times with no upper bound": (calls, 800, (180, 46, 180)),
    "trips with their own ends": (trips, 500, (1.5, 0.6, 0.4)),
}


def library(steps, seed, first):
    learner = cpm.Learner(first, horizon=steps, seed=seed)

    def play(game, outcomes, regressors):
        action = learner.ask(game=game)
        learner.tell(action, action.matrix @ outcomes)
        return action.solution

    return play


def kalman(scales, explore, memory, hold):
    """A Kalman filter, played under a scaled draw. It holds each plan for a share of the steps so far."""
    centre, spread, noise = scales

    def build(steps, seed, first):
        rng, turns = np.random.default_rng(seed), itertools.count()
        mean = covariance = solution = None
        due = 0

        def play(game, outcomes, regressors):
            nonlocal mean, covariance, solution, due
            design, keep, size = spread * regressors, math.exp(-1 / memory), regressors.shape[1]
            mean = np.zeros(size) if mean is None else keep * mean
            covariance = (
                np.eye(size) if covariance is None else keep**2 * covariance + (1 - keep**2) * np.eye(size)
            )
            if (turn := next(turns)) >= due:
                error = explore * np.linalg.cholesky(covariance) @ rng.normal(size=size) if explore else 0
                guess = (centre + design @ (mean + error)).clip(*game.bounds)
                solution, due = game.oracle.best(guess + 1e-6 * rng.random(game.n)), turn * (1 + hold)
            items = solution.indices
            doubt = (design[items] @ covariance * design[items]).sum(axis=1)
            seen = (
                items
                if isinstance(game.feedback, cpm.TotalReward)
                else items[np.argsort(-doubt)[: game.feedback.s]]
            )
            for part in seen[:, None] if isinstance(game.feedback, cpm.AuditedItems) else [seen]:
                row = design[part].sum(axis=0)
                gain, total = covariance @ row, row @ covariance @ row + len(part) * noise**2
                mean += gain * ((outcomes[part] - centre).sum() - row @ mean) / total
                covariance -= np.outer(gain, gain) / total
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
        gain, *shares = np.mean([year(seed, noise, **options) for seed in range(4 * runs)], axis=0)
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
            regret(library, lambda rng, high=high: calls(rng, high), 800, seed) for seed in range(2 * runs)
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
