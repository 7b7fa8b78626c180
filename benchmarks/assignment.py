"""`Assignment` against scipy, lap and OR-Tools: `python benchmarks/assignment.py`. Takes about 3 minutes.

Every time is the least of several runs, and every answer is checked against scipy's or OR-Tools'.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from statistics import geometric_mean

import lap
import numpy as np
from ortools.graph.python.linear_sum_assignment import SimpleLinearSumAssignment
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from cpmsolve.oracles import Assignment

SMOOTH = "uniform", "product", "geometric"


def draw(family, rows, cols):
    rng = np.random.default_rng(0)
    a, b = rng.random((rows, 1)), rng.random(cols)
    return {
        "uniform": lambda: rng.random((rows, cols)),
        "product": lambda: np.clip(a * b + 0.02 * rng.normal(size=(rows, cols)), 0, 1),
        "geometric": lambda: -np.hypot(a - rng.random(cols), rng.random((rows, 1)) - b),
        "ties": lambda: rng.integers(11, size=(rows, cols)) / 10,
        "rank one": lambda: a * b,
        "row plus column": lambda: a + b,
    }[family]()


def sparse_problem(n):
    """Ten pairs a row, one of which belongs to a hidden perfect matching."""
    rng = np.random.default_rng(0)
    cols = rng.integers(n, size=(n, 10))
    cols[:, 0] = rng.permutation(n)
    allowed = sparse.csr_array((np.ones(10 * n, bool), (np.arange(n).repeat(10), cols.ravel())), (n, n))
    return allowed, rng.random(allowed.nnz)


def timed(job, runs=7, prepare=lambda: None):
    """The least time and the answer. A job that takes over a second runs only twice."""
    times = []
    while len(times) < (runs if min(times, default=0) < 1 else min(runs, 2)):
        prepare()
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def check(value, reference, tolerance=1e-12):
    if not math.isclose(value, reference, rel_tol=tolerance):
        raise AssertionError(f"{value!r} is not {reference!r}")


def report(job, ours, peer, theirs, figure, goal="", met=None):
    verdict = "" if met is None else "met" if met else "missed"
    cells = job, f"{ours * 1e3:.4g}", peer, f"{theirs * 1e3:.4g}", figure, goal, verdict
    print("|", " | ".join(cells), "|", flush=True)


def time_scipy(weights, runs=5):
    costs = -weights
    seconds, pairs = timed(lambda: linear_sum_assignment(costs), runs)
    return seconds, weights[pairs].sum()


def time_ortools(row, col, weights, scale=1e9):
    costs = np.rint(weights * -scale).astype(np.int64)

    def solve():
        solver = SimpleLinearSumAssignment()
        solver.add_arcs_with_cost(row, col, costs)
        solver.solve()
        return solver.optimal_cost() / -scale

    return timed(solve, 3)


def time_peers(weights):
    seconds, value = time_scipy(weights)
    times, costs, square = {"scipy": seconds}, -weights, len(weights) == len(weights.T)
    times["lap"], answer = timed(lambda: lap.lapjv(costs, extend_cost=not square), 5)
    check(-answer[0], value, 1e-9)
    if square:  # OR-Tools takes no other shape
        times["OR-Tools"], answer = time_ortools(*np.indices(weights.shape).reshape(2, -1), weights.ravel())
        check(answer, value, 1e-6)
    return times, value


def first_solve(family, rows, cols, goal=None):
    weights = draw(family, rows, cols)
    peers, value = time_peers(weights)
    ours, best = timed(lambda: Assignment(rows, cols).best(weights), 15)
    check(best.value, value)
    peer = min(peers, key=peers.get)
    ratio = peers[peer] / ours
    verdict = (f"≥ {goal}", ratio >= goal) if goal else ()
    report(
        f"first solve, {family} {rows} × {cols}", ours, peer, peers[peer], f"{ratio:.1f} × as fast", *verdict
    )
    return weights, peers["scipy"]


def check_ranking(oracle, weights, ranked):
    """They are distinct matchings, and scipy agrees on the best that lacks a pair that the second lacks."""
    if len({oracle.solution(one.x) for one in ranked}) != len(ranked):
        raise AssertionError("a matching is repeated")
    banned = weights.copy()
    banned.flat[np.setdiff1d(ranked[0].indices, ranked[1].indices)[0]] = -np.inf
    check(ranked[1].value, time_scipy(banned, 1)[1])


def top_two(family, weights, goal, scipy_seconds=None):
    """Against scipy or, without its time, against our own `best`, run in turn so that drift hits both."""
    firsts, seconds = [], []
    for _ in range(15):
        firsts.append(timed(lambda: Assignment(*weights.shape).best(weights), 1)[0])
        elapsed, ranked = timed(lambda: Assignment(*weights.shape).top(weights, 2), 1)
        seconds.append(elapsed)
    ours = min(seconds)
    peer, theirs = ("scipy", scipy_seconds) if scipy_seconds else ("our `best`", min(firsts))
    check_ranking(Assignment(*weights.shape), weights, ranked)
    ratio = ours / theirs
    job = f"`top(w, 2)`, {family} {len(weights)} × {len(weights)}"
    report(job, ours, peer, theirs, f"{ratio:.2f} × the time", f"≤ {goal}", ratio <= goal)


def solve_again(family, weights):
    oracle, changed = Assignment(*weights.shape), weights.copy()
    changed.flat[np.random.default_rng(1).choice(oracle.best(weights).indices, 10, replace=False)] -= 0.1
    ours, best = timed(lambda: oracle.best(changed), prepare=lambda: oracle.best(weights))
    theirs, value = time_scipy(changed, 2)
    check(best.value, value)
    report(f"solve again, {family}", ours, "scipy", theirs, f"{theirs / ours:.0f} × as fast")
    return ours, theirs


def dense_jobs():
    again = []
    for family in SMOOTH:
        weights, _ = first_solve(family, 2000, 2000, 3)
        top_two(family, weights, 1.25)
        again.append(solve_again(family, weights))
    ours, theirs = (geometric_mean(times) for times in zip(*again, strict=True))
    ratio = theirs / ours
    report(
        "solve again, geometric mean", ours, "scipy", theirs, f"{ratio:.0f} × as fast", "≥ 20", ratio >= 20
    )
    weights, scipy_seconds = first_solve("ties", 2000, 2000, 0.9)
    top_two("ties", weights, 2, scipy_seconds)
    first_solve("uniform", 500, 4000, 0.9)
    first_solve("rank one", 1000, 1000)
    first_solve("row plus column", 1000, 1000)

    weights = draw("uniform", 1000, 1000)
    theirs, value = time_scipy(weights)
    top_two("uniform", weights, 1.5, theirs)
    ours, ranked = timed(lambda: Assignment(1000, 1000).top(weights, 100))
    check(ranked[0].value, value)
    check_ranking(Assignment(1000, 1000), weights, ranked)
    ratio = ours / theirs
    report(
        "`top(w, 100)`, uniform 1000 × 1000",
        ours,
        "scipy",
        theirs,
        f"{ratio:.2f} × the time",
        "≤ 3",
        ratio <= 3,
    )


def sparse_job(n, has_goal):
    allowed, weights = sparse_problem(n)
    ours, ranked = timed(lambda: Assignment(n, n, allowed=allowed).top(weights, 2), 5)
    theirs, value = time_ortools(*allowed.tocoo().coords, weights, 1e6)  # 1e9 overflows here
    check(ranked[0].value, value, 1e-7)
    verdict = ("≤ 1", ours <= theirs) if has_goal else ()
    job = f"`top(w, 2)`, sparse {n:,} × {n:,}"
    report(job, ours, "OR-Tools, best alone", theirs, f"{ours / theirs:.2f} × the time", *verdict)


def tiny_job(calls=5000):
    oracle, weights = Assignment(10, 10), draw("uniform", 10, 10)
    ours, answers = timed(lambda: [oracle.best(weights).value for _ in range(calls)])
    theirs, pairs = timed(lambda: [linear_sum_assignment(weights, maximize=True) for _ in range(calls)])
    check(answers[0], weights[pairs[0]].sum())
    extra = (ours - theirs) / calls * 1e6
    report(
        "10 × 10, per call",
        ours / calls,
        "scipy",
        theirs / calls,
        f"{extra:.1f} µs more",
        "≤ 30",
        extra <= 30,
    )


def in_new_process(job, **environment):
    command = [sys.executable, __file__, job]
    return float(subprocess.check_output(command, env=os.environ | environment))


def start_up():
    """Seconds for a first call that needs every compiled loop."""
    return timed(lambda: Assignment(300, 300).top(draw("rank one", 300, 300), 2), 1)[0]


def sparse_memory():
    """The peak of the whole process, in GB. Linux only."""
    allowed, weights = sparse_problem(100_000)
    Assignment(100_000, 100_000, allowed=allowed).top(weights, 2)
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1e6


def main():
    start_up()
    print("| job | ours, ms | peer | peer, ms | figure | goal | |\n|---|--:|---|--:|---|---|---|")
    dense_jobs()
    tiny_job()
    sparse_job(10_000, has_goal=False)
    sparse_job(100_000, has_goal=True)
    peak = in_new_process("sparse_memory")
    print(f"| peak memory, sparse 100,000 | | | | {peak:.2f} GB | < 1 | {'met' if peak < 1 else 'missed'} |")
    with tempfile.TemporaryDirectory() as cache:
        for state in "compiling", "from the cache":
            seconds = in_new_process("start_up", NUMBA_CACHE_DIR=cache)
            print(f"| first call in a process, {state} | {seconds * 1e3:.0f} | | | | | |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print({"start_up": start_up, "sparse_memory": sparse_memory}[sys.argv[1]]())
    else:
        main()
