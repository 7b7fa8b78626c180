"""The time that `Learner` takes on small problems and long histories, and that it does not get stuck.

python benchmarks/learner_speed.py [steps] [history] [late]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve._problem import History, Observation, Rows
from cpmsolve.oracles import Assignment, Ranking

EXAMPLES = Path(__file__).parent.parent / "examples"


def report(job, figure):
    print(f"| {job} | {figure} |", flush=True)


def seconds_per_step(learner, means, steps):
    """Ask plus tell, without the drawing of outcomes."""
    rng, spent = np.random.default_rng(1), 0.0
    for _ in range(steps):
        outcomes = 1.0 * (rng.random(means.size) < means.ravel())
        start = time.perf_counter()
        action = learner.ask()
        learner.tell(action, action.matrix @ outcomes)
        spent += time.perf_counter() - start
    return spent / steps


def audited(means, steps):
    learner = cpm.Learner(cpm.Game(Assignment(*means.shape), cpm.AuditedSum(3)), horizon=steps, seed=0)
    taken = 1e3 * seconds_per_step(learner, means, steps)
    job = f"ask plus tell, {len(means)} x {means.shape[1]}, audit 3, {steps:,} steps"
    report(job, f"{taken:.2f} ms")


def late_regret(name, game, runs=5):
    """With no horizon given, so that exploration does not simply stop."""
    early = late = 0.0
    for seed in range(runs):
        learner, world = (
            cpm.Learner(game, seed=seed),
            cpm.Bernoulli(np.random.default_rng(seed).random(game.n)),
        )
        early += cpm.simulate(learner, world, 20_000, seed=runs + seed).regret / 20_000
        late += cpm.simulate(learner, world, 80_000, seed=2 * runs + seed).regret / 80_000
    job = f"{name}: regret per step from 20,000 to 100,000, over that before"
    report(job, f"{late / early:.2f}")


def history(records=10_000):
    """What a study does after a correction, and when it is opened."""
    rng, game = np.random.default_rng(0), cpm.Game(Assignment(50, 20), cpm.AuditedSum(3))
    means, starts = rng.random(game.n), rng.integers(game.n - 60, size=(records, 1))
    items = starts + rng.integers(1, 20, (records, 3)).cumsum(axis=1)
    y, rows = (
        (rng.random(items.shape) < means[items]).sum(axis=1),
        Rows(3 * np.arange(records + 1), items.ravel(), np.ones(items.size)),
    )
    learner, start = cpm.Learner(game), time.perf_counter()
    learner.relearn(History([Observation(game.outcomes, rows, 1.0 * y, np.ones(records), np.zeros(records))]))
    report(f"learn {records:,} records at once, 50 x 20", f"{time.perf_counter() - start:.2f} s")
    start = time.perf_counter()
    cpm.Learner(game).restore(learner.state())
    report("restore that learner", f"{time.perf_counter() - start:.2f} s")


def steps():
    audited(np.random.default_rng(0).random((10, 10)), 3000)
    audited(pd.read_csv(EXAMPLES / "skills_57x16.csv", index_col=0).to_numpy(), 1000)


def late():
    late_regret("ranking of 20, top 1", cpm.Game(Ranking(20), cpm.TopItems(1)))
    lone_pairs = cpm.Linear(lambda s: [s.x] if len(s.indices) == 1 else [], np.eye(25))
    late_regret("silent 5 x 5", cpm.Game(Assignment(5, 5, partial=True), lone_pairs))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, history, late)}
    print("| job | measured |\n|---|---|")
    for name in sys.argv[1:] or parts:
        parts[name]()
