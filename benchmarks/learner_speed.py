"""The time that `Learner` takes on small problems, and that it does not get stuck."""

import time

import numpy as np
import pandas as pd
from page import ROOT, header, main, row

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Ranking


def seconds_per_step(learner, means, steps):
    """Ask plus tell, without the drawing of outcomes."""
    rng, spent = np.random.default_rng(1), 0.0
    for _ in range(steps):
        outcomes = 1.0 * (rng.random(means.size) < means.ravel())
        start = time.process_time()
        action = learner.ask()
        learner.tell(action, action.matrix @ outcomes)
        spent += time.process_time() - start
    return spent / steps


def steps():
    header("the sum of 3 audited pairs", "steps", "CPU ms of an ask and a tell")
    people = pd.read_csv(ROOT / "examples" / "skills_57x16.csv", index_col=0).to_numpy()
    for means, horizon in (np.random.default_rng(0).random((10, 10)), 3000), (people, 1000):
        learner = cpm.Learner(cpm.Game(Assignment(*means.shape), cpm.AuditedSum(3)), horizon=horizon, seed=0)
        milliseconds = 1e3 * seconds_per_step(learner, means, horizon)
        row(f"{len(means)} x {means.shape[1]}", f"{horizon:,}", f"{milliseconds:.2f}")


def late(*, seeds=5, early=20_000):
    """With no horizon given, so that exploration does not simply stop."""
    print(f"The mean regret a step in {seeds} runs with no `horizon`.")
    header("problem", f"the first {early:,} steps", f"the next {4 * early:,}")
    lone_pairs = cpm.Linear(lambda s: [s.x] if len(s.indices) == 1 else [], np.eye(25))
    games = {
        "ranking of 20, top 1": cpm.Game(Ranking(20), cpm.TopItems(1)),
        "silent 5 x 5": cpm.Game(Assignment(5, 5, partial=True), lone_pairs),
    }
    for name, game in games.items():
        before = after = 0.0
        for seed in range(seeds):
            learner = cpm.Learner(game, seed=seed)
            world = cpm.Bernoulli(np.random.default_rng(seed).random(game.n))
            before += cpm.simulate(learner, world, early, seed=seeds + seed).regret / early
            after += cpm.simulate(learner, world, 4 * early, seed=2 * seeds + seed).regret / (4 * early)
        row(name, f"{before / seeds:.3f}", f"{after / seeds:.3f}")


if __name__ == "__main__":
    main(steps=steps, late=late)
