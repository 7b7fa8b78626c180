"""Learning a generalised assignment problem from totals, with few solves or rough ones.

python benchmarks/milp_learning.py [small] [large] [steps]
"""

import sys
import time

import numpy as np
from milp import generalised_assignment, table
from scipy.optimize import LinearConstraint

import cpmsolve as cpm
from cpmsolve.oracles import MILP


def game_of(rows, agents, jobs, **settings):
    pairs = [(f"agent {agent}", f"job {job}") for agent in range(agents) for job in range(jobs)]
    return cpm.Game(MILP(rows, names=pairs, **settings), cpm.TotalReward())


def played(learner, means, steps, seed):
    """Each step's expected reward, and the seconds that all took."""
    rng, rewards, start = np.random.default_rng([seed, 1]), [], time.perf_counter()
    for _ in range(steps):
        action = learner.ask()
        learner.tell(action, action.solution.x @ (rng.random(len(means)) < means))
        rewards.append(action.solution.x @ means)
    return np.array(rewards), time.perf_counter() - start


def compare(model, agents, jobs, learners, seeds):
    """`learners` has each one's class, its options, the oracle's settings and its steps."""
    print(f"| {agents} x {jobs} | steps | regret in the first 200 | regret in all | seconds |")
    print("|---|---|---|---|---|")
    for name, (make, options, settings, steps) in learners.items():
        runs = []
        for seed in seeds:
            rng = np.random.default_rng(seed)
            rows, means = model(rng, agents, jobs), rng.random(agents * jobs)
            learner = make(game_of(rows, agents, jobs, **settings), seed=seed, **options)
            rewards, seconds = played(learner, means, steps, seed)
            regrets = MILP(rows).best(means).value - rewards
            runs.append((regrets[:200].sum(), regrets.sum(), seconds))
        first, total, seconds = np.mean(runs, axis=0)
        print(f"| {name} | {steps:,} | {first:,.0f} | {total:,.0f} | {seconds:.1f} |", flush=True)
    print()


def workshop(rng, agents, jobs):
    """The model of examples/generalised_assignment.py."""
    hours = np.ravel([[4, 2, 3, 3, 5], [3, 3, 2, 4, 4], [5, 2, 4, 2, 3]])
    return [(np.tile(np.eye(jobs), agents), 1, 1), (np.kron(np.eye(agents), np.ones(jobs)) * hours, 0, 8)]


def small():
    learners = {
        "`Learner`": (cpm.Learner, {"horizon": 300}, {}, 300),
        "`Learner(solves=1)`": (cpm.Learner, {"horizon": 300, "solves": 1}, {}, 300),
    }
    compare(workshop, 3, 5, learners, range(20))


def large():
    learners = {
        "`Learner(solves=1)`, `gap=0.02`": (cpm.Learner, {"horizon": 1000, "solves": 1}, {"gap": 0.02}, 1000),
        "`Thompson`, exact": (cpm.Thompson, {}, {}, 200),
    }
    compare(generalised_assignment, 10, 60, learners, range(2))


def steps():
    """An ask that brings other right-hand sides. They differ so little that its solve is no harder."""
    rng, fixed_seconds, new_seconds = np.random.default_rng(0), [], []
    (demands, loads), means = generalised_assignment(rng, 10, 60), rng.random(600)
    standing = game_of([demands, loads], 10, 60, gap=0.02)
    fixed, changing = (cpm.Thompson(standing, seed=0) for _ in range(2))
    for _ in range(300):
        outcomes = 1.0 * (rng.random(600) < means)
        today = LinearConstraint(loads.A, ub=loads.ub + rng.uniform(0, 0.01, 10))
        start = time.perf_counter()
        action = fixed.ask()
        middle = time.perf_counter()
        other = changing.ask(game=game_of([demands, today], 10, 60, gap=0.02))
        fixed_seconds.append(middle - start)
        new_seconds.append(time.perf_counter() - middle)
        assert (loads.A @ other.solution.x <= today.ub).all()
        fixed.tell(action, action.matrix @ outcomes)
        changing.tell(other, other.matrix @ outcomes)
    row = "10 x 60, `gap=0.02`", np.median(new_seconds), np.median(fixed_seconds)
    table(["problem", "an ask with its own game", "an ask of the standing game", "ratio"], [row])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, large, steps)}
    for name in sys.argv[1:] or parts:
        parts[name]()
