"""Problems as they come in the field: new jobs, drift, a price on changes, open bounds and road networks."""

import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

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


def commute(rng):
    """One trip across a grid of 1,740 roads, again and again. It shows only its total time."""
    roads = ShortestPath(nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30)), 0, 899)
    game, delays = cpm.Game(roads, cpm.TotalReward(), (1, None)), rng.gamma(0.7, 0.7, roads.n)
    regressors = sparse.eye_array(roads.n, format="csr")
    while True:
        yield game, 1 + delays, 1 + delays * rng.gamma(4, 0.25, roads.n), regressors


# With each: the steps, and what the peer is told of the typical mean, the means' spread and the noise's.
WORLDS = {
    "new tickets, known by features": (tickets, 400, (0.4, 0.25, 0.4)),
    "people who slump": (slumps, 2000, (0.7, 0.2, 0.4)),
    "a price on changes": (priced, 1500, (0.5, 0.29, 0.4)),
    "call times with no upper bound": (calls, 800, (180, 46, 180)),
    "trips with their own ends": (trips, 500, (1.5, 0.6, 0.4)),
    "one trip across 1,740 roads": (commute, 500, (1.5, 0.6, 0.4)),
}
