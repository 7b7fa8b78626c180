"""How often the 95% gap bound and the 95% intervals hold, and how tight the bound is."""

import itertools
import warnings
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from field_worlds import calls, commute, flips, slumps
from page import ROOT, header, main, row, worst

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Ranking, ShortestPath, Subset

EXAMPLES = ROOT / "examples"


def still(game, means=None):
    """A world of coin flips, whose means are uniform unless given."""

    def world(rng):
        true = rng.random(game.n) if means is None else means
        while True:
            yield game, true, flips(rng, true), None

    return world


def table(name):
    means = pd.read_csv(EXAMPLES / name, index_col=0).to_numpy()
    return still(cpm.Game(Assignment(*means.shape), cpm.AuditedSum(3)), means.ravel())


# With each: the steps at which `Learner` is looked at.
STILL = {
    "people 6 x 6, audit 3": (table("skills_6x6.csv"), (200, 1000)),
    "people 57 x 16, audit 3": (table("skills_57x16.csv"), (200, 1000)),
    "uniform 4 x 4, total": (still(cpm.Game(Assignment(4, 4), cpm.TotalReward())), (30, 200)),
    "uniform ranking of 8, top 1": (still(cpm.Game(Ranking(8), cpm.TopItems(1))), (30, 200)),
}
FIELD = {
    "people who slump": (slumps, (700, 1400)),
    "call times with no upper bound": (calls, (100, 500)),
    "one trip across 1,740 roads": (commute, (100, 400)),
}


def rare(rng):
    """Most pairs succeed a few times in a hundred, and some far more often."""
    return still(cpm.Game(Assignment(8, 8), cpm.SemiBandit()), rng.beta(0.7, 6, 64))(rng)


def sales(rng):
    """Counts, whose means span two orders of magnitude."""
    game, means = cpm.Game(Subset(30, 5), cpm.SemiBandit(), (0, None)), rng.lognormal(1, 1.2, 30)
    while True:
        yield game, means, rng.poisson(means), None


def tolls(rng):
    """A fifth of the roads are free, so their means lie on the bound."""
    roads = ShortestPath(nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5)), 0, 24)
    game, means = cpm.Game(roads, cpm.SemiBandit(), (0, None)), rng.uniform(2, 10, roads.n)
    means[rng.random(roads.n) < 0.2] = 0
    while True:
        yield game, means, means * rng.gamma(9, 1 / 9, roads.n), None


def profits(rng):
    """Either sign, with heavy tails both in the means and in the noise."""
    game, means = cpm.Game(Assignment(5, 5), cpm.AuditedSum(2), (None, None)), 40 * rng.standard_t(4, 25)
    while True:
        yield game, means, means + 50 * rng.standard_t(3, 25), None


# No number of the model was chosen on these.
UNSEEN = {
    "rare successes 8 x 8, each seen": (rare, (50, 300)),
    "sales of 5 of 30, counts": (sales, (30, 200)),
    "a trip with free roads": (tolls, (20, 100)),
    "profits 5 x 5, audit 2, heavy tails": (profits, (60, 300)),
}


def look(learner, means):
    """The gap, the bound, whether it holds, and the share of the intervals that hold."""
    recommendation, (low, high) = learner.recommend(), learner.intervals(0.95)
    gap = abs(learner.game.oracle.best(means).value - recommendation.solution.x @ means)
    bound = recommendation.gap_bound(0.95)
    return gap, bound, gap <= bound + 1e-9, np.mean((low <= means) & (means <= high))


def learner_looks(world, looks, seed):
    learner, steps = None, itertools.islice(world(np.random.default_rng(seed)), looks[-1])
    for step, (game, means, outcomes, _) in enumerate(steps, 1):
        learner = learner or cpm.Learner(game, seed=seed)
        action = learner.ask()
        learner.tell(action, action.matrix @ outcomes)
        if step in looks:
            yield look(learner, means)


def proof_looks(make, world, looks, seed):
    """A proof needs many rounds of an observer set, which `simulate` draws in bulk."""
    rng = np.random.default_rng(seed)
    game, means, *_ = next(world(rng))
    learner = make(game, seed=seed)
    for steps in np.diff(looks, prepend=0):
        cpm.simulate(learner, cpm.Bernoulli(means), steps, seed=int(rng.integers(2**32)), progress=False)
        yield look(learner, means)


def report(cases, seeds):
    """Each case has a name, a learner's name, the steps of two looks, and a function from a seed to those looks."""
    print(f"Each row looks early and late in {seeds} runs.")
    header("problem", "learner", "steps", "mean gap", "mean bound", "bound holds", "intervals hold")
    bounds_held, intervals_held = {}, {}
    for name, learner, looks, run in cases:
        gaps, bounds, holds, intervals = np.mean([list(run(seed)) for seed in range(seeds)], axis=0).T
        columns = (looks, ",d"), (gaps, ".3g"), (bounds, ".3g"), (holds, ".0%"), (intervals, ".0%")
        row(name, f"`{learner}`", *(f"{early:{form}} → {late:{form}}" for (early, late), form in columns))
        bounds_held[name] = min(*holds, bounds_held.get(name, 1))
        intervals_held[name] = min(*intervals, intervals_held.get(name, 1))
    worst(bounds_held, "share of bounds that hold", ".0%", min)
    worst(intervals_held, "share of intervals that hold", ".0%", min)


def believed(worlds, *, seeds=40):
    cases = [
        (name, "Learner", looks, partial(learner_looks, world, looks))
        for name, (world, looks) in worlds.items()
    ]
    report(cases, seeds)


def proved(*, seeds=40):
    warnings.filterwarnings("ignore", "the horizon .* is too short for GCB")
    cases = [
        (name, make.__name__, looks, partial(proof_looks, make, world, looks))
        for name, (world, _) in STILL.items()
        for make, looks in ((cpm.GCB, (10**4, 10**6)), (cpm.PEGE, (10**4, 10**5)))
    ]
    report(cases, seeds)


if __name__ == "__main__":
    main(believed=partial(believed, STILL | FIELD), unseen=partial(believed, UNSEEN), proved=proved)
