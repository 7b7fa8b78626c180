"""Best plus second best on OR-Library's generalised assignment problems, against two scipy solves.

python benchmarks/milp.py DATA_FOLDER
"""

import csv
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from scipy.optimize import LinearConstraint, milp

from cpmsolve.oracles import MILP

GOAL = 1.5


def instances(path):
    numbers = map(int, path.read_text().split())
    for _ in range(next(numbers)):
        agents, jobs = next(numbers), next(numbers)
        profits, resources = (np.fromiter(numbers, float, agents * jobs) for _ in range(2))
        once = LinearConstraint(np.tile(np.eye(jobs), agents), 1, 1)
        loads = np.kron(np.eye(agents), np.ones(jobs)) * resources
        yield profits, [once, LinearConstraint(loads, ub=np.fromiter(numbers, float, agents))]


def ours(profits, constraints):
    return [solution.value for solution in MILP(constraints).top(profits, 2)]


def scipys(profits, constraints):
    def solve(rows):
        return milp(
            -profits, constraints=rows, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}
        ).x.round()

    best = solve(constraints)
    second = solve([*constraints, LinearConstraint(1 - 2 * best, lb=1 - best.sum())])
    return [profits @ best, profits @ second]


def timed(solver, instance):
    start = time.perf_counter()
    return solver(*instance), time.perf_counter() - start


def main(folder):
    table = list(csv.DictReader((folder / "gap_optima.csv").read_text().splitlines()))
    ours(*next(instances(folder / "gap1.txt")))  # imports OR-Tools
    rows, everything = [], []
    for name in "gap1.txt", "gap2.txt", "gap4.txt":
        optima = [float(row["published"]) for row in table if row["file"] == name]
        seconds = []
        for instance, optimum in zip(instances(folder / name), optima, strict=True):
            (found, our_time), (expected, their_time) = timed(ours, instance), timed(scipys, instance)
            assert found == expected, (name, found, expected)
            assert found[0] == optimum, (name, found, optimum)
            seconds.append((our_time, their_time))
        rows.append((name.removesuffix(".txt"), seconds))
        everything += seconds
    print("| problems | `MILP.top(w, 2)` | two scipy solves | speed-up | goal | |\n|---|---|---|---|---|---|")
    for name, seconds in [*rows, ("all", everything)]:
        our_time, their_time = map(geometric_mean, zip(*seconds, strict=True))
        ratio = their_time / our_time
        goal = f"at least {GOAL} | {'met' if ratio >= GOAL else 'missed'}" if name == "all" else " | "
        print(f"| {name} | {1000 * our_time:.0f} ms | {1000 * their_time:.0f} ms | {ratio:.1f} | {goal} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]) / "orlib")
