"""The best solution within a limit on changes, beside the same problem as a MILP in scipy."""

import time

import networkx as nx
import numpy as np
from page import header, main, row
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from cpmsolve.oracles import Assignment, ShortestPath
from cpmsolve.oracles._toolkit import Restrictions, restricted


def assignment(height, width):
    """The oracle, and its constraints as rows."""
    sums = sparse.vstack(
        [sparse.kron(sparse.eye(height), np.ones(width)), sparse.kron(np.ones(height), sparse.eye(width))]
    )
    totals = np.repeat([1, height // width], [height, width])
    return Assignment(height, width, demand=height // width), LinearConstraint(sums, totals, totals)


def town(side):
    graph = nx.grid_2d_graph(side, side).to_directed()
    flow = np.zeros(len(graph))
    flow[[0, -1]] = -1, 1
    rows = LinearConstraint(nx.incidence_matrix(graph, oriented=True), flow, flow)
    return ShortestPath(graph, (0, 0), (side - 1, side - 1)), rows


def uniform(random, previous):
    return random.random(len(previous))


def five_values(random, previous):
    return random.integers(1, 6, len(previous)) / 10


def crossed_teams(random, previous):
    """Everyone belongs in the queue next to their own, so moves come in pairs and gain almost alike."""
    return previous.reshape(-1, 4)[:, [1, 0, 3, 2]].ravel() + random.random(len(previous)) / 1000


PROBLEMS = {
    "roster 24 x 4, uniform": (assignment(24, 4), uniform, 3, 21),
    "roster 24 x 4, five values": (assignment(24, 4), five_values, 3, 21),
    "roster 24 x 4, teams that should trade places": (assignment(24, 4), crossed_teams, 3, 7),
    "roster 120 x 8, uniform": (assignment(120, 8), uniform, 5, 7),
    "assignment 200 x 200, uniform": (assignment(200, 200), uniform, 10, 1),
    "path, 960 edges, uniform": (town(16), uniform, 10, 7),
}


def seconds(oracle, rows, draw, most, random):
    """Ours and scipy's, on one draw. The solution in force is the best under unrelated weights."""
    previous = oracle.best(random.random(oracle.n))
    weights, sign = draw(random, previous.x), -1 if oracle.maximize else 1
    start = time.perf_counter()
    ours = restricted(oracle, Restrictions(previous=previous.indices, max_changes=most)).best(weights)
    middle = time.perf_counter()
    constraints = [rows, LinearConstraint(1 - previous.x, 0, most)]
    peer = milp(
        sign * weights, constraints=constraints, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}
    )
    end = time.perf_counter()
    if not ours.optimal or ours.x @ (1 - previous.x) > most or abs(ours.value - sign * peer.fun) > 1e-5:
        raise SystemExit(f"the answers differ: {ours} and {sign * peer.fun}")
    return middle - start, end - middle


def solves():
    header("problem", "changes", "draws", "median ms", "slowest ms", "scipy's median ms", "ratio")
    for name, (problem, draw, most, draws) in PROBLEMS.items():
        random = np.random.default_rng(0)
        times = 1e3 * np.array([seconds(*problem, draw, most, random) for _ in range(draws)])
        (ours, peer), slowest = np.median(times, axis=0), times[:, 0].max()
        row(name, most, draws, f"{ours:.1f}", f"{slowest:.1f}", f"{peer:,.1f}", f"{ours / peer:.2g}")


if __name__ == "__main__":
    main(solves=solves)
