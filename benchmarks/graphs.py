"""Graph oracles beside scipy and rustworkx, and the time to find observers. Takes about two minutes."""

import time
from functools import cache

import networkx as nx
import numpy as np
import rustworkx
from page import header, main, row
from scipy.sparse import csgraph, csr_array
from scipy.spatial import Delaunay

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Matching, ShortestPath, SpanningTree


class Mesh:
    """Random points in a square, triangulated. Lengths are whole numbers, as rustworkx's matching needs."""

    def __init__(self, size):
        points = np.random.default_rng(size).random((size, 2))
        self.graph = nx.empty_graph(size)
        for triangle in Delaunay(points).simplices.tolist():
            nx.add_cycle(self.graph, triangle)
        tails, heads = np.array(self.graph.edges, dtype=np.int32).T
        self.lengths = np.ceil(1e8 * np.hypot(*(points[tails] - points[heads]).T))
        self.one_way = csr_array((self.lengths, (tails, heads)), shape=(size, size))
        self.two_way = self.one_way + self.one_way.T
        self.source, self.target = (int(np.hypot(*(points - at).T).argmin()) for at in (0.2, 0.8))
        self.compiled = rustworkx.PyGraph()
        self.compiled.extend_from_weighted_edge_list(
            list(zip(tails.tolist(), heads.tolist(), self.lengths.tolist(), strict=True))
        )


mesh = cache(Mesh)


def path(m):
    oracle, ends = ShortestPath(m.graph, m.source, m.target), (m.source, m.target)
    return lambda: oracle.best(m.lengths).value, {
        "scipy": lambda: csgraph.dijkstra(m.two_way, indices=m.source, return_predecessors=True)[0][m.target],
        "rustworkx": lambda: rustworkx.dijkstra_shortest_path_lengths(m.compiled, ends[0], float, ends[1])[
            ends[1]
        ],
    }


def ten_paths(m):
    oracle = ShortestPath(m.graph, m.source, m.target)
    return lambda: [each.value for each in oracle.top(m.lengths, 10)], {
        "scipy": lambda: csgraph.yen(m.two_way, m.source, m.target, 10).tolist()
    }


def tree(m):
    oracle = SpanningTree(m.graph)
    return lambda: oracle.best(m.lengths).value, {
        "scipy": lambda: csgraph.minimum_spanning_tree(m.one_way).sum(),
        "rustworkx": lambda: sum(rustworkx.minimum_spanning_tree(m.compiled, float).edges()),
    }


def matching(m):
    oracle = Matching(m.graph)

    def peer():
        pairs = rustworkx.max_weight_matching(m.compiled, weight_fn=int)
        return sum(m.compiled.get_edge_data(*pair) for pair in pairs)

    return lambda: oracle.best(m.lengths).value, {"rustworkx": peer}


def least_times(jobs):
    """Each job's least time, and its answer. They take turns, so that a busy moment slows them all."""
    times, answers, start, turns = dict.fromkeys(jobs, np.inf), {}, time.perf_counter(), 0
    while (turns := turns + 1) <= 3 or time.perf_counter() - start < 0.5:
        for name, job in jobs.items():
            begun = time.perf_counter()
            answers[name] = job()
            times[name] = min(times[name], time.perf_counter() - begun)
    return times, answers


def solves():
    header("job", "nodes", "ours, ms", "fastest peer", "its time, ms", "ours over the peer's")
    for name, contest, sizes in [
        ("shortest path", path, (100, 1000, 10_000, 100_000)),
        ("top 10 paths", ten_paths, (100, 1000, 10_000)),
        ("spanning tree", tree, (100, 1000, 10_000, 100_000)),
        ("matching", matching, (100, 1000, 3000)),
    ]:
        for size in sizes:
            ours, peers = contest(mesh(size))
            times, answers = least_times({"ours": ours} | peers)
            if any(answer != answers["ours"] for answer in answers.values()):
                raise AssertionError(f"{name}: the answers differ: {answers}")
            peer = min(peers, key=times.get)
            mine, theirs = 1e3 * times["ours"], 1e3 * times[peer]
            row(name, f"{size:,}", f"{mine:.3g}", peer, f"{theirs:.3g}", f"{mine / theirs:.2f}")


def trips():
    m = mesh(1000)
    oracle = ShortestPath(m.graph, m.source, m.target)
    best = oracle.best(m.lengths)
    aside = next(edge for edge in range(oracle.n // 2, oracle.n) if edge not in best.indices)
    times, answers = least_times(
        {
            "`between(source, target)`": lambda: oracle.between(m.target, m.source),
            "`ShortestPath(graph, source, target)`, on a graph seen before": lambda: ShortestPath(
                m.graph, 0, 1
            ),
            "`without` one edge": lambda: oracle.without(best.items[:1]),
            "`best` through a given edge": lambda: oracle.best(m.lengths, include=[aside]),
        }
    )
    back, _, closed, forced = answers.values()
    if back.best(m.lengths) != best or closed.best(m.lengths) == best or aside not in forced.indices:
        raise AssertionError("a path is wrong")
    header(f"call, on {oracle.n:,} edges", "ms")
    for name, seconds in times.items():
        row(name, f"{1e3 * seconds:.2g}")


def observers():
    def grid(side, kind=nx.Graph):
        return ShortestPath(kind(nx.grid_2d_graph(side, side)), (0, 0), (side - 1, side - 1))

    header("game", "feedback", "outcomes", "observers", "seconds")
    # The ranks follow from the shapes. No path runs backwards along the rim of a grid. Its totals cannot part
    # the two edges at a free corner, nor the edges at the start from those at the end.
    for name, oracle, feedback, rank in [
        ("paths in a 30 × 30 grid", grid(30), cpm.SemiBandit(), 1740),
        ("the same, each direction apart", grid(30, nx.DiGraph), cpm.SemiBandit(), 3480 - 4 * 29),
        ("paths in a 22 × 22 grid", grid(22), cpm.TotalReward(), 924 - 3),
        ("paths in a 32 × 32 grid", grid(32), cpm.TotalReward(), 1984 - 3),
        ("44 × 44 assignment", Assignment(44, 44), cpm.TotalReward(), 43**2 + 1),
    ]:
        start = time.perf_counter()
        found = cpm.observers.rank_greedy(cpm.Game(oracle, feedback), progress=False)
        seconds = time.perf_counter() - start
        if found.rank != rank or not found.proved:
            raise AssertionError(f"{name}: {found} should have rank {rank}")
        row(name, f"`{type(feedback).__name__}`", f"{oracle.n:,}", f"{len(found):,}", f"{seconds:.1f}")


if __name__ == "__main__":
    main(solves=solves, trips=trips, observers=observers)
