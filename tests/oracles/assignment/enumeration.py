"""Small random problems, and all their matchings by brute force."""

import numpy as np


def small_problem(rng):
    """Arguments for `Assignment`, with at most 12 pairs."""
    rows, cols = [(1, 1), (1, 3), (2, 2), (3, 3), (3, 3), (2, 5), (3, 4), (4, 3), (4, 4)][rng.integers(9)]
    allowed = rng.random((rows, cols)) < rng.choice([0.6, 0.85, 1, 1])
    allowed[0, 0] = True
    allowed.flat[rng.permutation(np.flatnonzero(allowed))[12:]] = False
    return {
        "rows": rows,
        "cols": cols,
        "allowed": allowed,
        "capacity": rng.integers(0, 4, rows) if rng.random() < 0.4 else 1,
        "demand": rng.integers(0, 4, cols) if rng.random() < 0.4 else 1,
        "partial": rng.random() < 0.4,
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


def matchings(rows, cols, allowed, capacity, demand, partial, **_):
    """Every solution's x, one a row."""
    row, col = np.nonzero(allowed)
    x = (np.arange(2 ** len(row))[:, None] >> np.arange(len(row))) & 1
    capacity, demand = np.broadcast_to(capacity, rows), np.broadcast_to(demand, cols)
    fits = (x @ np.eye(rows)[row] <= capacity).all(axis=1) & (x @ np.eye(cols)[col] <= demand).all(axis=1)
    return x[fits if partial else fits & (x.sum(axis=1) == min(capacity.sum(), demand.sum()))]
