"""The regret of `Learner`, beside that of the best textbook method, picked per problem in hindsight."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from page import ROOT, header, main, row, worst
from regret_baselines import baselines
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Ranking


@dataclass(frozen=True)
class Problem:
    """`kind` is audit, total, semi, ranking (only the top item is seen) or silent (only one-pair matchings report)."""

    kind: str
    shape: tuple[int, ...]
    draw_means: Callable
    horizon: int
    audited: int = 0

    @property
    def n(self):
        return math.prod(self.shape)

    def best(self, weights):
        if self.kind == "ranking":
            return 1 / np.log2(2 + (-weights).argsort().argsort())
        x = np.zeros(self.shape)
        x[linear_sum_assignment(weights.reshape(self.shape), maximize=True)] = 1
        return x.ravel()

    def sums(self, x, doubt):
        """What a baseline sees. It audits its most doubtful pairs."""
        items = np.flatnonzero(x)
        if self.kind == "audit":
            return [items[np.argsort(doubt[items])[-self.audited :]]]
        return {"total": [items], "semi": items[:, None], "ranking": [[x.argmax()]]}[self.kind]

    def game(self):
        if self.kind == "ranking":
            return cpm.Game(Ranking(self.n), cpm.TopItems(1))
        if self.kind == "silent":
            lone_pairs = cpm.Linear(lambda s: [s.x] if len(s.indices) == 1 else [], np.eye(self.n))
            return cpm.Game(Assignment(*self.shape, partial=True), lone_pairs)
        if self.kind == "audit":
            return cpm.Game(Assignment(*self.shape), cpm.AuditedSum(self.audited))
        return cpm.Game(
            Assignment(*self.shape), cpm.SemiBandit() if self.kind == "semi" else cpm.TotalReward()
        )


def uniform(low, high):
    return lambda rng, shape: rng.uniform(low, high, shape)


def product(rng, shape):
    return np.clip(np.outer(rng.random(shape[0]), rng.random(shape[1])) + rng.normal(0, 0.02, shape), 0, 1)


def people(rng, shape):
    """Some of the people and tasks of the real table."""
    table = pd.read_csv(ROOT / "examples" / "skills_57x16.csv", index_col=0).to_numpy()
    return rng.permutation(rng.permutation(table), axis=1)[: shape[0], : shape[1]]


PROBLEMS = {
    "audit 2, 9 x 9, means 0 to 1": Problem("audit", (9, 9), uniform(0, 1), 4000, 2),
    "audit 4, 7 x 12, means 0.3 to 0.7": Problem("audit", (7, 12), uniform(0.3, 0.7), 3000, 4),
    "audit 3, 12 x 12, product form": Problem("audit", (12, 12), product, 1500, 3),
    "audit 2, 20 x 6, people": Problem("audit", (20, 6), people, 1000, 2),
    "total, 4 x 6, means 0.2 to 1": Problem("total", (4, 6), uniform(0.2, 1), 4000),
    "semi-bandit, 12 x 12, means 0 to 1": Problem("semi", (12, 12), uniform(0, 1), 600),
    "semi-bandit, 5 x 9, means 0 to 0.3": Problem("semi", (5, 9), uniform(0, 0.3), 1500),
    "ranking of 15, means 0.1 to 0.6": Problem("ranking", (15,), uniform(0.1, 0.6), 8000),
    "silent, 4 x 5, means 0 to 1": Problem("silent", (4, 5), uniform(0, 1), 8000),
}


def library(problem, rng):
    learner = cpm.Learner(problem.game(), horizon=problem.horizon, seed=int(rng.integers(2**32)))
    while True:
        action = learner.ask()
        sums = [learner.game.oracle.labels.positions(items, "observed") for items in action.observed]
        learner.tell(action, (yield action.solution.x, sums))


def regret_curve(policy, problem, seed):
    """Expected regret. Under one seed, every policy faces the same means and the same Bernoulli outcomes."""
    world, own = np.random.default_rng(seed).spawn(2)
    means = problem.draw_means(world, problem.shape).ravel()
    player, y, rewards = policy(problem, own), None, []
    for _ in range(problem.horizon):
        x, sums = player.send(y)
        outcomes = world.random(problem.n) < means
        y = np.array([outcomes[items].sum() for items in sums], dtype=float)
        rewards.append(x @ means)
    return np.cumsum(problem.best(means) @ means - np.array(rewards))


def regret(*, seeds=12):
    print(f"The mean of {seeds} runs, with its standard error.")
    header("problem", "steps", "`Learner`", "best peer", "its regret", "ratio")
    ratios = {}
    for name, problem in PROBLEMS.items():
        policies = {"Learner": library, **baselines(problem)}
        finals = pd.DataFrame(
            {
                label: [regret_curve(policy, problem, seed)[-1] for seed in range(1000, 1000 + seeds)]
                for label, policy in policies.items()
            }
        )
        rival = finals.mean().drop("Learner").idxmin()
        ours, theirs = (f"{finals[key].mean():,.0f} ± {finals[key].sem():,.0f}" for key in ("Learner", rival))
        ratios[name] = finals["Learner"].mean() / finals[rival].mean()
        row(name, f"{problem.horizon:,}", ours, rival, theirs, f"{ratios[name]:.2f}")
    row("geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios.values()):.2f}")
    worst(ratios, "ratio")


if __name__ == "__main__":
    with threadpool_limits(1):  # for the baselines' sake
        main(regret=regret)
