"""MILP oracles against `scipy.optimize.milp`, and the cost of a problem that is built anew for each step.

The parts `integer` and `mixed` read public data from the folder that CPMSOLVE_DATA names.
"""

import csv
import os
import sys
import time
from pathlib import Path
from statistics import geometric_mean, mean

import highspy
import numpy as np
from page import header, main, row
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from cpmsolve.oracles import MILP

PUBLISHED = {"egout": 568.1007, "rgn": 82.2, "flugpl": 1201500}


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def table(headings, rows):
    header(*headings)
    for name, ours, theirs in rows:
        row(name, f"{1000 * ours:.1f} ms", f"{1000 * theirs:.1f} ms", f"{ours / theirs:.2f}")


def public_data():
    if "CPMSOLVE_DATA" not in os.environ:
        sys.exit("set CPMSOLVE_DATA to the folder of public data, which docs/architecture.md describes")
    return Path(os.environ["CPMSOLVE_DATA"])


def averaged(name, seconds, average=geometric_mean):
    return name, *map(average, zip(*seconds, strict=True))


def assignment_rows(resources, capacities):
    agents, jobs = resources.shape
    loads = np.kron(np.eye(agents), np.ones(jobs)) * resources.ravel()
    return [LinearConstraint(np.tile(np.eye(jobs), agents), 1, 1), LinearConstraint(loads, ub=capacities)]


def generalised_assignment(rng, agents, jobs):
    """Type C of Chu and Beasley."""
    resources = rng.integers(5, 26, (agents, jobs))
    return assignment_rows(resources, np.floor(0.8 * resources.sum(axis=1) / agents))


def facility_location(rng, sites=10, customers=30):
    """Capacitated, after Cornuéjols, Sridharan and Thizy: the costs, and the rest of scipy's arguments."""
    demand, capacity = rng.integers(5, 36, customers), rng.uniform(10, 160, sites)
    capacity *= 3 * demand.sum() / capacity.sum()
    opening = rng.uniform(100, 110, sites) * np.sqrt(capacity) + rng.uniform(0, 90, sites)
    distance = np.linalg.norm(rng.random((sites, 1, 2)) - rng.random((customers, 2)), axis=2)
    served = np.hstack([np.zeros((customers, sites)), np.tile(np.eye(customers), sites)])
    loads = np.hstack([-np.diag(capacity), np.kron(np.eye(sites), demand)])
    return np.append(opening, 10 * distance * demand), {
        "constraints": [LinearConstraint(served, 1, 1), LinearConstraint(loads, ub=0)],
        "integrality": np.arange(served.shape[1]) < sites,
        "bounds": (0, 1),
    }


def miplib(path):
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    lp = highs.getLp()
    matrix = sparse.csc_array((lp.a_matrix_.value_, lp.a_matrix_.index_, lp.a_matrix_.start_))
    return np.array(lp.col_cost_), {
        "constraints": LinearConstraint(matrix, lp.row_lower_, lp.row_upper_),
        "integrality": [int(kind) for kind in lp.integrality_],
        "bounds": (lp.col_lower_, lp.col_upper_),
    }


def or_library(path):
    numbers = map(int, path.read_text().split())
    for _ in range(next(numbers)):
        agents, jobs = next(numbers), next(numbers)
        profits, resources = (np.fromiter(numbers, float, agents * jobs) for _ in range(2))
        yield profits, assignment_rows(resources.reshape(agents, jobs), np.fromiter(numbers, float, agents))


def by_scipy(profits, rows, gap=0):
    found = milp(-profits, constraints=rows, integrality=1, bounds=(0, 1), options={"mip_rel_gap": gap})
    return found.x.round()


def integer():
    def ours(profits, rows):
        return [solution.value for solution in MILP(rows).top(profits, 2)]

    def theirs(profits, rows):
        best = by_scipy(profits, rows)
        second = by_scipy(profits, [*rows, LinearConstraint(1 - 2 * best, lb=1 - best.sum())])
        return [profits @ best, profits @ second]

    data = public_data()
    published = list(csv.DictReader((data / "orlib" / "gap_optima.csv").read_text().splitlines()))
    seconds = {"gap1": [], "gap2": [], "gap4": []}
    for name, times in seconds.items():
        optima = [float(line["published"]) for line in published if line["file"] == f"{name}.txt"]
        for problem, optimum in zip(or_library(data / "orlib" / f"{name}.txt"), optima, strict=True):
            (found, our_time), (expected, their_time) = timed(ours, *problem), timed(theirs, *problem)
            assert found == expected, (name, found, expected)
            assert found[0] == optimum, (name, found, optimum)
            times.append((our_time, their_time))
    seconds["all"] = [pair for times in seconds.values() for pair in times]
    table(
        ["problems", "`top(w, 2)`", "two scipy solves", "ratio"],
        [averaged(*each) for each in seconds.items()],
    )


def mixed():
    def ours(costs, arguments):
        return MILP(**arguments, maximize=False).best(costs).value

    def theirs(costs, arguments):
        return milp(costs, **arguments, options={"mip_rel_gap": 0}).fun

    problems = {
        "facility location, 10 x 30": [facility_location(np.random.default_rng(seed)) for seed in range(5)]
    }
    problems |= {name: [miplib(public_data() / "milp" / f"{name}.mps")] * 3 for name in PUBLISHED}
    rows = []
    for name, listed in problems.items():
        seconds = []
        for problem in listed:
            (found, our_time), (expected, their_time) = timed(ours, *problem), timed(theirs, *problem)
            assert np.allclose(found, [expected, PUBLISHED.get(name, expected)], rtol=1e-6), (name, found)
            seconds.append((our_time, their_time))
        rows.append(averaged(name, seconds))
    table(["problems", "`best`", "scipy", "ratio"], [*rows, averaged("all", [each[1:] for each in rows])])


def gap():
    rows = []
    for share in 0.02, 0.01:
        seconds = []
        for seed in range(12):
            rng = np.random.default_rng(seed)
            limits, profits = generalised_assignment(rng, 10, 60), rng.random(600)
            found, our_time = timed(MILP(limits, gap=share).best, profits)
            other, their_time = timed(by_scipy, profits, limits, share)
            assert max(profits @ other, found.value) - 1e-9 <= found.bound <= (1 + share) * found.value, seed
            seconds.append((our_time, their_time))
        rows += [
            averaged(f"{share:.0%}, mean", seconds, mean),
            averaged(f"{share:.0%}, slowest", seconds, max),
        ]
    table(["gap", "`best`", "scipy", "ratio"], rows)


def anew():
    def stepped(arguments, weights):
        oracle = MILP(**arguments)
        assert oracle.max_items  # a game with audits reads it
        return oracle.best(weights)

    rng, rows = np.random.default_rng(0), []
    costs, located = facility_location(rng)
    problems = {
        "generalised assignment, 5 x 20": (1, 100, {"constraints": generalised_assignment(rng, 5, 20)}),
        "10 x 60, with a gap of 2%": (
            1,
            600,
            {"constraints": generalised_assignment(rng, 10, 60), "gap": 0.02},
        ),
        "facility location, 10 x 30": (-costs, len(costs), located),
    }
    for name, (scale, n, arguments) in problems.items():
        seconds, (demands, loads) = [], arguments["constraints"]
        for _ in range(30):
            today = LinearConstraint(loads.A, ub=loads.ub + rng.integers(0, 6, len(loads.ub)))
            given, weights = arguments | {"constraints": [demands, today]}, scale * rng.uniform(0.1, 1, n)
            fixed = MILP(**given)
            fixed.best(weights + 1e-3 * weights.mean())  # so that its solver is built
            (found, new_time), (expected, fixed_time) = (
                timed(stepped, given, weights),
                timed(fixed.best, weights),
            )
            assert found == expected, name
            seconds.append((new_time, fixed_time))
        rows.append(averaged(name, seconds, mean))
    table(["problem", "built and solved", "only solved", "ratio"], rows)


if __name__ == "__main__":
    MILP(([1, 1], 0, 1)).best([1, 2])  # imports the solvers
    main(integer=integer, mixed=mixed, gap=gap, anew=anew)
