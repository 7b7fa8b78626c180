"""How often the 95% gap bound and the 95% intervals hold, and whether the bound shrinks.

python benchmarks/gap_coverage.py [--runs 40]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Ranking

EXAMPLES = Path(__file__).parent.parent / "examples"
# Steps at the two looks. A proof needs whole rounds of an observer set, and many of them.
LOOKS = {cpm.Learner: (30, 200), cpm.Thompson: (30, 200), cpm.GCB: (10**4, 10**6), cpm.PEGE: (10**4, 10**5)}


def table(name):
    means = pd.read_csv(EXAMPLES / name, index_col=0).to_numpy()
    return cpm.Game(Assignment(*means.shape), cpm.AuditedSum(3)), lambda rng: means.ravel()


PROBLEMS = {
    "people 6 x 6, audit 3": table("skills_6x6.csv"),
    "people 57 x 16, audit 3": table("skills_57x16.csv"),
    "uniform 4 x 4, total": (cpm.Game(Assignment(4, 4), cpm.TotalReward()), lambda rng: rng.random(16)),
    "uniform ranking of 8, top 1": (cpm.Game(Ranking(8), cpm.TopItems(1)), lambda rng: rng.random(8)),
}


def run(make, game, draw_means, seed):
    """At each look: the gap, the bound, whether it holds, and the share of the intervals that hold."""
    rng = np.random.default_rng(seed)
    means, learner, looks = draw_means(rng), make(game, seed=seed), []
    best = game.oracle.best(means).value
    for steps in np.diff(LOOKS[make], prepend=0):
        cpm.simulate(learner, cpm.Bernoulli(means), steps, seed=int(rng.integers(2**32)), progress=False)
        recommendation, (low, high) = learner.recommend(), learner.intervals(0.95)
        bound, gap = recommendation.gap_bound(0.95), best - recommendation.solution.x @ means
        looks.append((gap, bound, gap <= bound + 1e-9, np.mean((low <= means) & (means <= high))))
    return looks


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    warnings.filterwarnings("ignore", "the horizon .* is too short for GCB")
    print("| problem | learner | steps | mean gap | mean bound | bound holds | intervals hold |")
    print("|---|---|---|---|---|---|---|")
    for name, (game, draw_means) in PROBLEMS.items():
        for make, steps in LOOKS.items():
            gaps, bounds, holds, intervals = np.mean(
                [run(make, game, draw_means, s) for s in range(runs)], axis=0
            ).T
            columns = (steps, ",d"), (gaps, ".2f"), (bounds, ".2f"), (holds, ".1%"), (intervals, ".1%")
            cells = " | ".join(f"{early:{form}} → {late:{form}}" for (early, late), form in columns)
            print(
                f"| {name} | `{make.__name__}` | {cells} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
