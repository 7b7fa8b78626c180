"""`Assignment` beside the fastest other solver for each job. Takes about three minutes."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import assignment_jobs as jobs
import lapcpp
import numpy as np
from page import header, main, row
from threadpoolctl import threadpool_limits

from cpmsolve.oracles import Assignment

Cheapest = partial(Assignment, maximize=False)
DENSE = [("uniform", n) for n in (10, 20, 50, 100, 200, 500, 1000, 2000, 4000)] + [
    ("float32", 2000),
    ("wide", 500),
    ("11 levels", 2000),
    ("integers", 200),
    *((name, 1000) for name in ("distances", "products", "noisy products", "row plus column")),
    *((name, 1000) for name in ("clusters", "duplicates", "boxes")),
]


def timed(call, prepare=lambda: None):
    """The least time of up to 30 runs, and the answer."""
    times = []
    while len(times) < 30 and (sum(times) < 0.2 or (len(times) < 3 and sum(times) < 1)):
        prepare()
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def check(value, reference):
    if not np.allclose(value, reference, rtol=1e-6, atol=0):  # OR-Tools takes rounded costs
        raise AssertionError(f"{value!r} is not {reference!r}")


def race(job, ours, peers, calls=1, prepare=lambda: None):
    seconds, value = timed(ours, prepare)
    results = {name: timed(peer) for name, peer in peers.items()}
    for _, reference in results.values():
        check(value, reference)
    peer = min(results, key=lambda name: results[name][0])
    report(job, seconds / calls, peer, results[peer][0] / calls)


def report(job, ours, peer, theirs):
    times = [
        f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}" for seconds in (ours, theirs)
    ]
    digits = 2 if ours > theirs / 100 else 3
    row(job, times[0], peer, times[1], f"{ours / theirs:.{digits}f}")


def first_solves(rng, family, n):
    tables = [jobs.FAMILIES[family](rng, n) for _ in range(1 if n > 200 else 2000 // n)]
    shape, kept = tables[0].shape, Cheapest(*tables[0].shape)
    each = [jobs.dense_peers(table, slow=n < 2000) for table in tables]
    race(
        f"{family} {shape[0]} × {shape[1]}",
        lambda: [(Cheapest(*shape) if n > 200 else kept).best(table).value for table in tables],
        {name: lambda name=name: [peers[name]() for peers in each] for name in each[0]},
        len(tables),
    )


def dense(rng):
    for family, n in DENSE:
        first_solves(rng, family, n)
    costs = jobs.boxes(rng, 1000)
    gains = costs - 0.7
    race(
        "boxes 1000 × 1000, only costs under 0.7",
        lambda: Cheapest(1000, 1000, partial=True).best(gains).value,
        {"lapcpp": lambda: gains[lapcpp.lapjv(costs, cost_limit=0.7, return_cost=False)].sum()},
    )
    stack, oracle = rng.random((500, 50, 50)), Cheapest(50, 50)
    with threadpool_limits(1):
        race(
            "`best_many`, 500 of 50 × 50, one thread",
            lambda: [one.value for one in oracle.best_many(stack)],
            {"lapcpp": lambda: lapcpp.lapjv_batch(stack, n_threads=1)[0]},
        )


def with_loads(name, costs, capacity, demand, least=0):
    rows, cols = np.indices(costs.shape).reshape(2, -1)
    race(
        f"{name} {len(costs):,} × {costs.shape[1]:,}, {f'{least} to ' * bool(least)}{capacity:,} each",
        lambda: (
            Cheapest(*costs.shape, capacity=capacity, min_capacity=least, demand=demand).best(costs).value
        ),
        {"OR-Tools": jobs.ortools_flow(rows, cols, costs.ravel(), capacity, demand, least)},
    )


def loads(rng):
    with_loads("reviewers", jobs.affinities(rng, 40, 80), 6, 3)
    with_loads("reviewers", jobs.affinities(rng, 1000, 2000), 6, 3)
    with_loads("reviewers", jobs.affinities(rng, 1000, 2000), 10, 3, least=4)
    with_loads("depots", jobs.distances(rng, 20, 10_000), 500, 1)
    with_loads("depots", jobs.distances(rng, 5, 20_000), 4000, 1)


def sparse(rng):
    def solve(table, k=1):
        return lambda: Cheapest(*table.shape, allowed=table).top(table.data, k)[0].value

    table = jobs.neighbours(rng, 10_000, 0.2)
    race("near neighbours, 10,000 rows", solve(table), {"lap": jobs.lapmod(table)})
    table = jobs.neighbours(rng, 50_000, 1)
    flow = jobs.ortools_flow(*table.tocoo().coords, table.data, 1, 1)
    race("blurred neighbours, 50,000 rows", solve(table), {"OR-Tools": flow})
    for n in 10_000, 100_000:
        table = jobs.random_sparse(rng, n)
        peer = {"OR-Tools, best alone": jobs.ortools_assignment(table)}
        race(f"top 2, random sparse, {n:,} rows", solve(table, 2), peer)


def ranking(costs, k, name, allowed=None):
    """The matchings must be distinct, and scipy must agree on the best that lacks a pair that the second lacks."""
    build = partial(Cheapest, *costs.shape, allowed=allowed)
    ranked, oracle = build().top(costs, k), build()
    if len({oracle.solution(one.x) for one in ranked}) != len(ranked):
        raise AssertionError("a matching is repeated")
    if allowed is None:
        banned = costs.copy()
        banned.flat[np.setdiff1d(ranked[0].indices, ranked[1].indices)[0]] = np.inf
        check(ranked[1].value, jobs.scipy_cost(banned))
    peer = {"scipy, best alone": lambda: jobs.scipy_cost(costs)}
    if len(costs) > 1000:
        peer = {"our `best`": lambda: build().best(costs).value}
    job = f"top {k}, {name} {len(costs)} × {len(costs)}"
    race(job, lambda: (build() if len(costs) > 200 else oracle).top(costs, k)[0].value, peer)


def after_a_change(rng, family):
    costs, oracle = jobs.FAMILIES[family](rng, 2000), Cheapest(2000, 2000)
    changed = costs.copy()
    changed.flat[rng.choice(oracle.best(costs).indices, 10, replace=False)] += 0.1
    peer = {"scipy": lambda: jobs.scipy_cost(changed)}
    job = f"solve again, {family} 2000 × 2000"
    race(job, lambda: oracle.best(changed).value, peer, prepare=lambda: oracle.best(costs))


def again(rng):
    for n, k in (100, 2), (200, 20), (1000, 2), (1000, 100), (2000, 2):
        ranking(rng.random((n, n)), k, "uniform")
    ranking(jobs.FAMILIES["11 levels"](rng, 1000), 2, "11 levels")
    ranking(rng.random((1500, 1500)), 2, "triangular", np.tri(1500, dtype=bool))
    for family in "uniform", "noisy products", "distances":
        after_a_change(rng, family)


def start(_):
    """Whole programs, each in a process of its own."""

    def run(code, n=300):
        table = f"import numpy as np; costs = np.random.default_rng(0).random(({n}, {n}))"
        command, settings = (
            [sys.executable, "-c", f"{table}\n{code}"],
            os.environ | {"NUMBA_CACHE_DIR": cache},
        )
        return lambda: float(subprocess.check_output(command, env=settings))

    ours = "from cpmsolve.oracles import Assignment\n"
    ours += "print(Assignment(*costs.shape, maximize=False{}).best(costs).value)"
    scipy = "from scipy.optimize import linear_sum_assignment as solve; print(costs[solve(costs)].sum())"
    with tempfile.TemporaryDirectory() as cache:
        for n in 300, 1500:
            race(f"a program with one solve, {n} × {n}", run(ours.format(""), n), {"scipy": run(scipy, n)})
        for state in "compiling", "from the cache":
            compiled = run(ours.format(", backend='hungarian'"))
            race(f'the same at 300 × 300 with `"hungarian"`, {state}', compiled, {"scipy": run(scipy)})
    if Path("/proc/self/status").exists():
        peak = subprocess.check_output([sys.executable, "-c", PEAK], cwd=Path(__file__).parent)
        print(f"\nThe top 2 of 100,000 sparse rows take a process to {int(peak) / 1e6:.2f} GB.")


PEAK = """
import numpy as np, assignment_jobs
from cpmsolve.oracles import Assignment
table = assignment_jobs.random_sparse(np.random.default_rng(0), 100_000)
Assignment(*table.shape, allowed=table).top(table.data, 2)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def measure(part):
    Cheapest(2, 2, backend="hungarian").best(np.eye(2))  # loads the compiled code
    header("job", "ours, ms", "fastest peer", "its time, ms", "ours over the peer's")
    part(np.random.default_rng(0))


if __name__ == "__main__":
    main(**{part.__name__: partial(measure, part) for part in (dense, loads, sparse, again, start)})
