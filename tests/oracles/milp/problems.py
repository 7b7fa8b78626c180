"""Problems that several tests share."""

import numpy as np
import pytest

from cpmsolve.oracles import MILP

each_solver = pytest.mark.parametrize("solver", ["CP-SAT", "SCIP"])


def solved_by(solver, constraint, **options):
    """A 0/1 MILP. One idle continuous variable sends it to SCIP."""
    matrix, lower, upper = constraint
    matrix = np.atleast_2d(matrix)
    n = matrix.shape[1]
    rows = np.pad(matrix, [(0, 0), (0, 1)]), lower, upper
    return MILP(rows, integrality=[1] * n + [solver == "CP-SAT"], unknown=range(n), **options)


def generalised_assignment(resources, capacities):
    agents, jobs = resources.shape
    loads = np.kron(np.eye(agents), np.ones(jobs)) * resources.ravel()
    return [(np.tile(np.eye(jobs), agents), 1, 1), (loads, -np.inf, capacities)]


def market_split(rows, columns, *, exact=True):
    """Halve several sums at once. From 6 x 50 on, no solver finds an exact split, or the best, in a test's time."""
    matrix = np.random.default_rng(0).integers(0, 100, (rows, columns))
    half = matrix.sum(axis=1) // 2
    return matrix, half if exact else 0, half
