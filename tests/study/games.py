"""A game of each kind. The stored files were made from these, so add to them but change none."""

from datetime import date
from uuid import UUID

import networkx as nx
import numpy as np

import cpmsolve as cpm
from cpmsolve import oracles
from tests.study.helpers import TASKS, WORKERS

GRID = nx.grid_2d_graph(2, 3)
ODD_NAMES = [
    "007",
    7,
    7.5,
    None,
    ("a", (1, 2)),
    date(2025, 1, 2),
    UUID(int=5),
    b"\0",
    frozenset("ab"),
    "'; --é",
]
GAMES = {
    "assignment": lambda: cpm.Game(
        oracles.Assignment(WORKERS, TASKS, allowed=np.arange(12).reshape(4, 3) != 4, demand=[2, 1, 1]),
        cpm.GroupSums({"z": ["ann", "cy"], 1: ["bob", "dee"]}),
    ),
    "milp": lambda: cpm.Game(
        oracles.MILP(([[1, 2, 1]], -np.inf, 3), bounds=(0, 2), unknown=[0, 1], objective=[0, 0, 0.3]),
        cpm.TotalReward(),
    ),
    "path": lambda: cpm.Game(oracles.ShortestPath(GRID, (0, 0), (1, 2)), cpm.TotalReward()),
    "tree": lambda: cpm.Game(oracles.SpanningTree(nx.MultiGraph([(0, 1), (0, 1), (1, 2)])), cpm.SemiBandit()),
    "matching": lambda: cpm.Game(oracles.Matching(GRID), cpm.SemiBandit()),
    "subset": lambda: cpm.Game(oracles.Subset(ODD_NAMES, 3), cpm.AuditedSum(2), (0, np.arange(1, 11))),
    "ranking": lambda: cpm.Game(oracles.Ranking(list("abcd")), cpm.TopItems(2)),
    "explicit": lambda: cpm.Game(oracles.Explicit([[1, 0.5, 0], [0, -1, 2], [1, 1, 1]]), cpm.TotalReward()),
}


def best_of(k):
    return cpm.Game(oracles.Custom(lambda w: w >= np.sort(w)[-k], 5), cpm.SemiBandit())


def showing(factor):
    return cpm.Game(oracles.Subset(4, 2), cpm.Linear(lambda solution: factor * np.diag(solution.x)))
