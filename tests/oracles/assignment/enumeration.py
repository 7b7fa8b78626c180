"""Small random problems, and all their matchings by brute force."""

from functools import cache

import numpy as np

from cpmsolve.oracles import Assignment


def small_problem(rng):
    """Arguments for `Assignment`, with at most 12 pairs."""
    rows, cols = [(1, 1), (1, 3), (2, 2), (3, 3), (3, 3), (2, 5), (3, 4), (4, 3), (4, 4)][rng.integers(9)]
    allowed = rng.random((rows, cols)) < rng.choice([0.6, 0.85, 1, 1])
    allowed[0, 0] = True
    allowed.flat[rng.permutation(np.flatnonzero(allowed))[12:]] = False
    capacity, demand = (rng.integers(0, 4, size) if rng.random() < 0.5 else 1 for size in (rows, cols))
    return {
        "rows": rows,
        "cols": cols,
        "allowed": allowed,
        "capacity": capacity,
        "demand": demand,
        "min_capacity": np.minimum(rng.choice([0, 0, 1, 1, 2], rows), capacity) if rng.random() < 0.3 else 0,
        "min_demand": np.minimum(rng.choice([0, 0, 1, 1, 2], cols), demand) if rng.random() < 0.3 else 0,
        "partial": [False, True, "largest"][rng.integers(3)],
        "maximize": rng.random() < 0.5,
    }


def small_weights(rng, n):
    kinds = [
        rng.normal(size=n),
        rng.random(n),
        rng.integers(-2, 3, n),
        np.zeros(n),
        rng.integers(9, size=n) / 10,
    ]
    return kinds[rng.integers(len(kinds))] * rng.choice([1, 1, 1e-12, 1e12])


def matchings(rows, cols, allowed, capacity, demand, min_capacity, min_demand, partial, absent=(), **_):
    """Every solution's x, one a row."""
    row, col = np.nonzero(allowed)
    x = (np.arange(2 ** len(row))[:, None] >> np.arange(len(row))) & 1
    x = x[~x[:, list(absent)].any(axis=1)]
    for end, size, least, most in (row, rows, min_capacity, capacity), (col, cols, min_demand, demand):
        loads = x @ np.eye(size)[end]
        x = x[((least <= loads) & (loads <= most)).all(axis=1)]
    if partial is True:
        return x
    full = min(np.broadcast_to(capacity, rows).sum(), np.broadcast_to(demand, cols).sum())
    return x[x.sum(axis=1) == (x.sum(axis=1).max(initial=0) if partial else full)]


@cache
def _enumerated(seed, count):
    rng = np.random.default_rng(seed)
    problems = [small_problem(rng) for _ in range(count)]
    return [(problem, matchings(**problem)) for problem in problems]


def feasible_problems(seed, count, backend="auto"):
    rng = np.random.default_rng([seed, count])
    for problem, solutions in _enumerated(seed, count):
        if len(solutions):
            yield rng, Assignment(**problem, backend=backend), solutions
