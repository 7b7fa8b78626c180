"""Problems that several tests share."""

import numpy as np
import pytest

each_solver = pytest.mark.parametrize("solver", ["cpsat", "highs", "scip"])
each_mixed_solver = pytest.mark.parametrize("solver", ["auto", "highs", "scip"])


def generalised_assignment(resources, capacities):
    agents, jobs = resources.shape
    loads = np.kron(np.eye(agents), np.ones(jobs)) * resources.ravel()
    return [(np.tile(np.eye(jobs), agents), 1, 1), (loads, -np.inf, capacities)]


def market_split(rows, columns, *, exact=True):
    """Halve several sums at once. From 6 x 50 on, no solver finds an exact split, or the best, in a test's time."""
    matrix = np.random.default_rng(0).integers(0, 100, (rows, columns))
    half = matrix.sum(axis=1) // 2
    return matrix, half if exact else 0, half
