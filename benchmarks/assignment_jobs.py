"""The problems that assignment.py times, and the other solvers. All are costs, to be minimised."""

import lap
import lapcpp
import laprust
import numpy as np
import ot
from ortools.graph.python.linear_sum_assignment import SimpleLinearSumAssignment
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist


def boxes(rng, n):
    """One less the overlap of boxes in two frames of a video. A tenth of the boxes are new."""
    field, size = 60 * np.sqrt(n), rng.uniform(30, 60, (n, 2))
    old = rng.uniform(0, field, (n, 2))
    new = old + rng.normal(0, 5, (n, 2))
    new[: n // 10] = rng.uniform(0, field, (n // 10, 2))
    low, high = np.maximum(old[:, None], new), np.minimum((old + size)[:, None], new + size)
    common, area = np.maximum(high - low, 0).prod(axis=2), size.prod(axis=1)
    return rng.permutation(1 - common / (np.add.outer(area, area) - common))


def embeddings(rng, n):
    """Vectors around 20 centres."""
    return np.random.default_rng(0).normal(size=(20, 128))[rng.integers(20, size=n)] + rng.normal(
        0, 0.5, (n, 128)
    )


def duplicates(rng, n):
    vectors = embeddings(rng, n)
    return cdist(vectors, rng.permutation(vectors + rng.normal(0, 0.2, vectors.shape)), "cosine")


def distances(rng, n, m):
    return cdist(rng.random((n, 2)), rng.random((m, 2)), "sqeuclidean")


def affinities(rng, reviewers, papers):
    topics = rng.dirichlet([0.2] * 25, reviewers + papers)
    return -topics[:reviewers] @ topics[reviewers:].T


FAMILIES = {
    "uniform": lambda rng, n: rng.random((n, n)),
    "float32": lambda rng, n: rng.random((n, n), np.float32),
    "wide": lambda rng, n: rng.random((n, 8 * n)),
    "11 levels": lambda rng, n: rng.integers(11, size=(n, n)) / 10,
    "integers": lambda rng, n: rng.integers(1, 101, (n, n)).astype(float),
    "distances": lambda rng, n: distances(rng, n, n),
    "products": lambda rng, n: np.outer(np.arange(n) + 1.0, np.arange(n) + 1.0),
    "noisy products": lambda rng, n: (
        -np.clip(np.outer(*rng.random((2, n))) + rng.normal(0, 0.02, (n, n)), 0, 1)
    ),
    "row plus column": lambda rng, n: np.add.outer(*rng.random((2, n))),
    "clusters": lambda rng, n: cdist(embeddings(rng, n), embeddings(rng, n), "cosine"),
    "duplicates": duplicates,
    "boxes": boxes,
}


def neighbours(rng, n, blur):
    """A point may take its own blurred copy, or one of the ten copies nearest to it."""
    points, order = rng.random((n, 2)), rng.permutation(n)
    copies = np.empty_like(points)
    copies[order] = points + rng.normal(0, blur / np.sqrt(n), (n, 2))
    table = with_columns(np.column_stack([order, KDTree(copies).query(points, 10)[1]]))
    row, col = table.tocoo().coords
    table.data = 0.01 + n * np.square(points[row] - copies[col]).sum(axis=1)
    return table


def random_sparse(rng, n):
    """Ten pairs a row, one of which belongs to a hidden perfect matching."""
    table = with_columns(np.column_stack([rng.permutation(n), rng.integers(n, size=(n, 9))]))
    table.data = rng.random(table.nnz)
    return table


def with_columns(cols):
    rows = np.indices(cols.shape, np.int32)[0]
    return sparse.coo_array((np.ones(cols.size), (rows.ravel(), cols.ravel().astype(np.int32)))).tocsr()


def dense_peers(costs, slow):
    """For each name, a call that returns the least cost. The slow ones would take seconds on large tables."""
    options = {"extend_cost": costs.shape[0] != costs.shape[1], "return_cost": False}
    peers = {
        "lapcpp": lambda: costs[lapcpp.lapjv(costs, **options)].sum(dtype=float),
        "laprust": lambda: costs[laprust.lapjv(costs, **options)].sum(dtype=float),
    }
    if slow:
        peers["scipy"] = lambda: scipy_cost(costs)
        if len(costs) > 200 and not options["extend_cost"]:
            ones = np.ones(len(costs))
            peers["POT"] = lambda: ot.emd2(ones, ones, costs, numItermax=10**9)
    return peers


def scipy_cost(costs):
    return costs[linear_sum_assignment(costs)].sum(dtype=float)


def lapmod(table):
    n, arrays = table.shape[0], (table.data, table.indptr, table.indices)
    return lambda: table[np.arange(n), lap.lapmod(n, *arrays, return_cost=False)[0]].sum()


def ortools_assignment(table):
    row, col = table.tocoo().coords
    prices = np.rint(table.data * 1e6).astype(np.int64)

    def solve():
        solver = SimpleLinearSumAssignment()
        solver.add_arcs_with_cost(row, col, prices)
        solver.solve()
        return solver.optimal_cost() / 1e6

    return solve


def ortools_flow(row, col, costs, capacity, demand, least=0):
    """Every column gets its demand, and each row gives from `least` to `capacity`."""
    height, width = row.max() + 1, col.max() + 1
    source = height + width
    tails, heads = np.append(row, np.full(height, source)), np.append(height + col, np.arange(height))
    limits = np.append(np.ones(len(row), int), np.full(height, capacity - least))
    prices = np.append(np.rint(costs * (1e8 / np.abs(costs).max())), np.zeros(height)).astype(np.int64)
    supplies = np.repeat([least, -demand, width * demand - height * least], [height, width, 1])

    def solve():
        solver = SimpleMinCostFlow()
        arcs = solver.add_arcs_with_capacity_and_unit_cost(tails, heads, limits, prices)
        solver.set_nodes_supplies(np.arange(source + 1), supplies)
        solver.solve()
        return costs @ solver.flows(arcs[: len(row)])

    return solve
