"""Learn a quick delivery round with a heuristic as the oracle: OR-Tools' routing solver."""

from itertools import combinations

import numpy as np
from ortools.constraint_solver import pywrapcp

import cpmsolve as cpm
from cpmsolve.oracles import Custom

STOPS = 12
legs = list(combinations(range(STOPS), 2))
starts, ends = np.array(legs).T


def quick_round(minutes):
    """A good round through all the stops, as 0 or 1 for each leg. It is not always the best."""
    # The solver wants whole numbers of 0 or more. All rounds have as many legs, so a shift changes nothing.
    costs = np.zeros((STOPS, STOPS), dtype=int)
    costs[starts, ends] = costs[ends, starts] = 1e9 * (minutes - minutes.min()) / (np.ptp(minutes) or 1)
    stops = pywrapcp.RoutingIndexManager(STOPS, 1, 0)
    model = pywrapcp.RoutingModel(stops)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(costs.tolist()))
    plan = model.SolveWithParameters(pywrapcp.DefaultRoutingSearchParameters())
    driven = np.zeros((STOPS, STOPS))
    for index in range(model.Size()):
        driven[stops.IndexToNode(index), stops.IndexToNode(plan.Value(model.NextVar(index)))] = 1
    return (driven + driven.T)[starts, ends]


# An invented town, where traffic makes some legs far slower than they look. The learner never sees this.
random = np.random.default_rng(0)
places = random.uniform(0, 10, (STOPS, 2))
distances = np.linalg.norm(places[starts] - places[ends], axis=1)
minutes = distances * random.uniform(1, 3, len(legs))

rounds = Custom(quick_round, len(legs), labels=legs, maximize=False, exact=False)
game = cpm.Game(rounds, cpm.SemiBandit(), bounds=(0, 60))
learner = cpm.Learner(game, features=distances[:, None], seed=0)

for _ in range(40):
    action = learner.ask()
    today = minutes * random.uniform(0.8, 1.2, len(legs))
    learner.tell(action, today[action.solution.indices])

learned = learner.recommend().solution
print(f"planned from the map: {rounds.best(distances).x @ minutes:.1f} min")
print(f"learned in 40 days:   {learned.x @ minutes:.1f} min (proved best: {learned.optimal})")
print(f"with the true times:  {rounds.best(minutes).value:.1f} min")
