"""Find the quickest way to work, when only each trip's total time is seen."""

import networkx as nx
import numpy as np

import cpmsolve as cpm
from cpmsolve.oracles import ShortestPath

# An invented town, with each road's mean time in minutes. The learner never sees the times.
town = nx.Graph()
town.add_weighted_edges_from(
    [
        ("home", "market", 9),
        ("home", "park", 6),
        ("home", "ring road", 12),
        ("park", "market", 7),
        ("park", "school", 5),
        ("market", "bridge", 14),
        ("market", "station", 16),
        ("ring road", "station", 11),
        ("ring road", "office", 26),
        ("school", "bridge", 6),
        ("school", "harbour", 13),
        ("bridge", "station", 5),
        ("bridge", "office", 10),
        ("harbour", "office", 15),
        ("station", "office", 12),
        ("bridge", "harbour", 4),
    ]
)
minutes = np.array([time for *_, time in town.edges(data="weight")])

routes = ShortestPath(town, "home", "office")
learner = cpm.Learner(cpm.Game(routes, cpm.TotalReward(), bounds=(0, 40)), seed=0)

random, trips = np.random.default_rng(0), []
for _ in range(300):
    action = learner.ask()
    today = minutes * random.uniform(0.5, 1.5, routes.n)
    trips.append(action.solution.x @ today)
    learner.tell(action, trips[-1])

learned = learner.recommend().solution
print("learned:", " > ".join(routes.nodes(learned)))
print(
    f"its mean time: {learned.x @ minutes:.0f} min; the best possible: {routes.best(minutes).value:.0f} min"
)
print(f"first 30 trips: {np.mean(trips[:30]):.1f} min; last 100: {np.mean(trips[-100:]):.1f} min")
