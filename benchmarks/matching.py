"""Learning large matchings with three hidden traits: time, memory, stalls, and the coverage of intervals.

Times are CPU times of ask plus tell. Run `cpmsolve compile` first.
"""

import resource
import sys
import time
from dataclasses import dataclass

import numpy as np
from page import header, main, row, worst
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.special import expit

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

TRAITS = 3
OWN_EFFECT = 0.2
"""The standard deviation, in log-odds, of what the traits do not explain."""


@dataclass(frozen=True)
class World:
    """A square table of success rates. `means` has one for each allowed pair, row after row."""

    size: int
    means: np.ndarray
    allowed: sparse.csr_array | None = None

    def learner(self, team, horizon, seed):
        """One that sees a sum for each `team` rows."""
        feedback = cpm.SemiBandit()
        if team > 1:
            rows = range(self.size)
            feedback = cpm.GroupSums({first: rows[first : first + team] for first in rows[::team]})
        game = cpm.Game(Assignment(self.size, self.size, allowed=self.allowed), feedback)
        return cpm.Learner(game, horizon=horizon, seed=seed)

    def scipy_optimum(self):
        if self.allowed is None:
            table, solve = self.means.reshape(self.size, self.size), linear_sum_assignment
        else:
            table = sparse.csr_array(
                (self.means, self.allowed.indices, self.allowed.indptr), self.allowed.shape
            )
            solve = min_weight_full_bipartite_matching
        return table[solve(table, maximize=True)].sum()


def dense_world(size, seed=0):
    rng = np.random.default_rng(seed)
    rows, cols = rng.normal(size=(2, size, TRAITS))
    return World(size, success_rates((rows @ cols.T).ravel(), rng))


def sparse_world(size, degree, seed=0):
    """Each row may take its own column, so that a full matching exists, and `degree - 1` random others."""
    rng = np.random.default_rng(seed)
    shifts = [[0, *1 + rng.choice(size - 1, degree - 1, replace=False)] for _ in range(size)]
    partners = np.sort((np.arange(size)[:, None] + shifts) % size).astype(np.int32)
    starts = degree * np.arange(size + 1, dtype=np.int32)
    allowed = sparse.csr_array((np.ones(partners.size, bool), partners.ravel(), starts), (size, size))
    rows, cols = rng.normal(size=(2, size, TRAITS))
    return World(size, success_rates(np.einsum("ik,ijk->ij", rows, cols[partners]).ravel(), rng), allowed)


def success_rates(products, rng):
    return expit(products / TRAITS**0.5 + rng.normal(0, OWN_EFFECT, len(products)))


def play(learner, world, steps, seed=0):
    """The CPU seconds of each step, without the drawing of outcomes."""
    rng, outcomes, seconds = np.random.default_rng([seed, 1]), np.zeros(len(world.means)), []
    for _ in range(steps):
        start = time.process_time()
        action = learner.ask()
        asking = time.process_time() - start
        chosen = action.solution.indices
        outcomes[chosen] = rng.random(len(chosen)) < world.means[chosen]
        start = time.process_time()
        learner.tell(action, action.matrix @ outcomes)
        seconds.append(asking + time.process_time() - start)
    return np.array(seconds)


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def feedback_of(team):
    return "single scores" if team == 1 else f"sums of {team}"


def at_scale(name, world, team, steps):
    learner = world.learner(team, steps, seed=0)
    seconds = play(learner, world, steps)
    recommended = world.means[learner.recommend().solution.indices].sum()
    peak = peak_gigabytes()
    start = time.process_time()
    best = world.scipy_optimum()
    solve = time.process_time() - start
    random = world.size * world.means.mean()

    header(f"{name}, {feedback_of(team)}, {steps:,} steps", "measured")
    row("the mean step", f"{seconds.mean():.2f} s")
    row("the median step, and the slowest", f"{np.median(seconds):.2f} s, {seconds.max():.2f} s")
    row("one scipy solve", f"{solve:.2f} s")
    row("peak memory", f"{peak:.2f} GB")
    row("the recommendation, from random (0) to best (1)", f"{(recommended - random) / (best - random):.2f}")


def dense(*, size=1000, steps=300):
    at_scale(f"{size:,} x {size:,}", dense_world(size), 1, steps)


def teams(*, size=1000, steps=300):
    at_scale(f"{size:,} x {size:,}", dense_world(size), 10, steps)


def few_pairs(*, size=20_000, steps=50):
    degree = min(50, size)
    at_scale(f"{size:,} x {size:,}, {degree} pairs a row", sparse_world(size, degree), 1, steps)


def long(*, size=100, steps=200):
    world = dense_world(size)
    play(world.learner(1, 10, seed=0), world, 10)  # so that no timed step pays for an import
    header(f"{size} x {size}", "steps", "mean ms", "median ms", "slowest ms", "within ten times the median")
    for team in 1, 5:
        for horizon in steps, 10 * steps:
            times = 1e3 * play(world.learner(team, horizon, seed=0), world, horizon)
            figures = (f"{figure:,.1f}" for figure in (times.mean(), np.median(times), times.max()))
            row(feedback_of(team), f"{horizon:,}", *figures, f"{np.mean(times <= 10 * np.median(times)):.1%}")


def coverage(*, size=100, steps=200, seeds=4):
    """The chosen pairs are those of the recommendation."""
    shares = {}
    header(
        f"{size} x {size}, {seeds} runs", "step", "all pairs covered", "chosen pairs covered", "mean width"
    )
    looks = steps // 4, steps
    for team in 1, 5:
        runs = [list(coverage_at(looks, dense_world(size, seed), team, seed)) for seed in range(seeds)]
        for look, (overall, chosen, width) in zip(looks, np.mean(runs, axis=0), strict=True):
            row(feedback_of(team), f"{look:,}", f"{overall:.1%}", f"{chosen:.1%}", f"{width:.2f}")
            shares[f"{feedback_of(team)} at step {look:,}"] = min(overall, chosen)
    worst(shares, "coverage", ".1%", min)


def coverage_at(looks, world, team, seed):
    learner = world.learner(team, looks[-1], seed)
    for number, steps in enumerate(np.diff(looks, prepend=0)):
        play(learner, world, steps, seed * len(looks) + number)
        low, high = learner.intervals(0.95)
        covered = (low <= world.means) & (world.means <= high)
        yield covered.mean(), covered[learner.recommend().solution.indices].mean(), (high - low).mean()


if __name__ == "__main__":
    main(dense=dense, teams=teams, sparse=few_pairs, long=long, coverage=coverage)
