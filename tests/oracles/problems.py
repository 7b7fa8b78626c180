"""Small random problems, each as an oracle and all its solutions, found without the oracle."""

from functools import partial
from itertools import combinations, permutations

import networkx as nx
import numpy as np

from cpmsolve.oracles import Custom, Explicit, Matching, Ranking, ShortestPath, Solution, SpanningTree, Subset
from cpmsolve.oracles._custom import as_oracle

NO_SOLVER = {"time_limit": 1e-9}
"""Options under which `ShortestPath` raises `TimeLimit` if it needs a MILP."""


def indicators(n, sets):
    return np.array([np.isin(range(n), list(chosen)) for chosen in sets], dtype=float)


def argmax(rows, weights):
    return rows[np.argmax(rows @ weights)]


def argmin(rows, weights):
    return argmax(rows, -weights)


class Listed:
    """The least that a user's oracle can be."""

    def __init__(self, rows, **declared):
        self.rows, self.n = np.array(rows, dtype=float), len(rows[0])
        vars(self).update(declared)

    def best(self, weights):
        x = argmax(self.rows, weights)
        return Solution(x, x @ weights)


def coin(random):
    return bool(random.integers(2))


def family(random):
    return np.unique(random.integers(0, 2, (random.integers(1, 12), random.integers(1, 6))), axis=0) * 1.0


def subset(random):
    n = int(random.integers(1, 7))
    k = int(random.integers(1, n + 1))
    return Subset(n, k, maximize=coin(random)), indicators(n, combinations(range(n), k))


def ranking(random):
    n = int(random.integers(1, 5))
    discounts = random.integers(-1, 3, n) * 0.5 if coin(random) else None
    places = 1 / np.log2(1 + np.arange(1, n + 1)) if discounts is None else discounts
    return Ranking(n, discounts, maximize=coin(random)), np.unique(list(permutations(places)), axis=0)


def explicit(random):
    rows = family(random) if coin(random) else random.integers(-1, 3, (8, 2)) * 0.5
    return Explicit(rows, maximize=coin(random)), np.unique(rows, axis=0)


def custom(random):
    rows, maximize = family(random), coin(random)
    return Custom(partial(argmax if maximize else argmin, rows), rows.shape[1], maximize=maximize), rows


def adapted(random):
    rows = family(random)
    return as_oracle(Listed(rows)), rows


def graph(random, classes, nodes, extra):
    """A chain through all nodes, and more edges: loops, and parallel ones where the class allows."""
    result = classes[random.integers(len(classes))]()
    size = int(random.integers(2, nodes + 1))
    result.add_nodes_from(random.permutation(size).tolist())
    nx.add_path(result, range(size))
    result.add_edges_from(random.integers(size, size=(random.integers(extra + 1), 2)).tolist())
    return result


def path(random):
    network = graph(random, [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph], 6, 9)
    source, target = 0, int(random.integers(len(network) // 2, len(network)))
    number = {edge: position for position, edge in enumerate(network.edges)}
    reverse = {(head, tail, *key): position for (tail, head, *key), position in number.items()}
    paths = [
        map((reverse | number).get, edges) for edges in nx.all_simple_edge_paths(network, source, target)
    ]
    return ShortestPath(network, source, target), indicators(len(number), paths)


def tree(random):
    network = graph(random, [nx.Graph, nx.MultiGraph], 5, 5)
    ends = list(network.edges())
    trees = [
        chosen
        for chosen in combinations(range(len(ends)), len(network) - 1)
        if len(part := nx.MultiGraph([ends[edge] for edge in chosen])) == len(network) and nx.is_tree(part)
    ]
    return SpanningTree(network, coin(random)), indicators(len(ends), trees)


def matching(random):
    network = graph(random, [nx.Graph, nx.MultiGraph], 6, 4)
    ends = list(network.edges())
    matchings = [
        chosen
        for size in range(4)
        for chosen in combinations(range(len(ends)), size)
        if len({node for edge in chosen for node in ends[edge]}) == 2 * size
    ]
    return Matching(network, coin(random)), indicators(len(ends), matchings)


KINDS = [subset, ranking, explicit, custom, adapted, path, tree, matching]


def problems(kind, count):
    """Each with weights: tied, continuous or non-negative, at a scale from 1e-300 to 1e300."""
    for seed in range(count):
        random = np.random.default_rng(seed)
        oracle, rows = kind(random)
        n = oracle.n
        weights = [random.integers(-2, 3, n), random.normal(size=n), random.integers(0, 3, n)][seed % 3]
        yield oracle, rows, weights * [1.0, 1e-300, 0.1, 1e300][seed % 4], random


def assert_ranked(found, rows, weights, maximize, k):
    """`found` are the k best of `rows`."""
    values = np.sort(rows @ weights)[:: -1 if maximize else 1][:k]
    slack = 1e-12 * np.abs(weights).max()
    np.testing.assert_allclose([each.value for each in found], values, rtol=0, atol=slack)
    np.testing.assert_allclose([each.x @ weights for each in found], values, rtol=0, atol=slack)
    assert len(set(found)) == len(found)
    assert all((rows == each.x).all(axis=1).any() for each in found)
