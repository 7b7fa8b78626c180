import math
import pickle
from itertools import islice, pairwise, permutations

import networkx as nx
import numpy as np
import pytest

from cpmsolve.oracles import Custom, Infeasible, Matching, ShortestPath, Solution, SpanningTree, TimeLimit
from cpmsolve.oracles._graphs import edge_order
from tests.conftest import at_release
from tests.oracles.problems import NO_SOLVER, assert_ranked, indicators


def weighted(edges, kind=nx.Graph):
    graph = kind()
    graph.add_weighted_edges_from(edges)
    return graph, lengths(graph, "weight")


def lengths(graph, name):
    return np.array([length for *_, length in graph.edges(data=name)])


def values(solutions):
    return [each.value for each in solutions]


def test_parallel_edges_stay_apart(case):
    given = case("csgraph_parallel_edges_summed")
    graph, weights = weighted(given["edges"], nx.MultiDiGraph)
    assert values(ShortestPath(graph, given["s"], given["t"]).top(weights, 9)) == given["expected"]["values"]


def test_a_tree_keeps_an_edge_of_weight_zero(case):
    given = case("mst_zero_edge")
    graph, weights = weighted(given["edges"])
    found = [(each.value, each.items) for each in SpanningTree(graph).top(weights, 2)]
    assert found == [(value, [(u, v) for u, v, _ in edges]) for value, edges in given["expected"]]


def test_a_matching_is_exact_to_the_last_bit(case):
    given = case("nx_matching_float_ulp")
    graph, weights = weighted(given["edges"])
    assert set(map(frozenset, Matching(graph).best(weights).items)) == {
        frozenset(edge[:2]) for edge in given["expected"]
    }


def test_a_cheapest_matching_need_not_be_a_largest(case):
    given = case("nx_min_matching_forces_cardinality")
    graph, weights = weighted(given["edges"])
    best = Matching(graph, maximize=False).best(weights)
    assert (best.value, best.items) == (given["expected"][0], [(1, 2)])


@pytest.mark.parametrize(
    ("name", "source", "target", "known"),
    [
        ("germany50", "Aachen", "Berlin", [608.66, 615.06]),
        ("Abilene", "New York", "Los Angeles", [4536.01, 5039.79]),
    ],
)
def test_real_networks_give_the_known_routes(data, name, source, target, known):
    graph = nx.read_gml(data / "networks" / f"{name}.gml")
    oracle = ShortestPath(graph, source, target)
    ranked = oracle.top(lengths(graph, "dist"), 30)
    assert values(ranked[:2]) == pytest.approx(known)
    yen = islice(nx.shortest_simple_paths(graph, source, target, "dist"), 30)
    assert [oracle.nodes(each) for each in ranked] == list(yen)


def test_non_negative_weights_and_acyclic_graphs_need_no_solver():
    grid, random = nx.grid_2d_graph(7, 7), np.random.default_rng(0)
    for graph, low in (grid, 0), (nx.DiGraph(list(grid.edges)), -1):
        oracle = ShortestPath(graph, (0, 0), (6, 6), **NO_SOLVER)
        weights = random.uniform(low, 1, oracle.n)
        nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
        ranked = oracle.top(weights, 10)
        assert ranked[0].value == pytest.approx(nx.bellman_ford_path_length(graph, (0, 0), (6, 6)))
        assert values(ranked) == sorted(values(ranked))
        assert 40 in oracle.best(weights, include=[40]).indices
    assert oracle.log_size == pytest.approx(math.log(math.comb(12, 6)))


@pytest.mark.parametrize("kind", [nx.DiGraph, *at_release(nx.Graph)])
def test_paths_too_many_to_list_are_exact_through_the_milp(kind):
    graph, random = nx.complete_graph(9, kind), np.random.default_rng(0)
    oracle = ShortestPath(graph, 0, 8)
    paths = [list(map(oracle.labels.index, edges)) for edges in nx.all_simple_edge_paths(graph, 0, 8)]
    rows = np.zeros((len(paths), oracle.n))
    for row, edges in zip(rows, paths, strict=True):
        row[edges] = 1
    assert oracle.log_size > math.log(len(rows))  # only a bound, as they were not listed
    assert oracle.max_items >= rows.sum(axis=1).max()
    for weights in random.integers(-2, 3, oracle.n), random.normal(size=oracle.n) * 1e300:
        assert_ranked(oracle.top(weights, 3), rows, weights, False, 3)
        for include in [0, 1], paths[5000][::2], paths[9000][1:3]:  # the first two both leave the source
            if len(left := rows[rows[:, include].all(axis=1)]):
                assert_ranked([oracle.best(weights, include=include)], left, weights, False, 1)
            else:
                with pytest.raises(Infeasible, match="no path from"):
                    oracle.best(weights, include=include)


def test_a_negative_cycle_beside_the_path_is_not_taken():
    cycle = [("a", "b", -5), ("b", "c", -5), ("c", "a", -5)]
    # A dear district, with too many paths to list.
    district = [("s", 0, 99), (8, "t", 99), *((*edge, 99) for edge in permutations(range(9), 2))]
    graph, weights = weighted([("s", "t", 1), ("s", "a", 9), ("c", "t", 9), *cycle, *district], nx.DiGraph)
    assert values(ShortestPath(graph, "s", "t").top(weights, 3)) == [1, 8, 297]


def test_a_path_lists_its_edges_in_travel_order():
    oracle = ShortestPath(nx.path_graph("abcd"), "d", "a")
    best = oracle.best(np.ones(3))
    assert best.items == [("c", "d"), ("b", "c"), ("a", "b")]
    assert oracle.nodes(best) == list("dcba")
    assert [oracle.labels.index(step) for step in pairwise("dcba")] == [2, 1, 0]


def test_the_only_path_from_a_node_to_itself_is_empty():
    assert [each.items for each in ShortestPath(nx.cycle_graph(3), 1, 1).top(-np.ones(3), 5)] == [[]]


def test_weights_near_the_largest_float_do_not_hide_a_path():
    with np.errstate(over="ignore"):
        assert len(ShortestPath(nx.path_graph(4), 0, 3).best(np.full(3, 1e308)).items) == 3


@pytest.mark.parametrize("build", [lambda graph: ShortestPath(graph, 0, 2), SpanningTree, Matching])
def test_the_graph_is_copied_and_left_alone(build):
    graph = nx.cycle_graph(5)
    oracle = build(graph)
    before = oracle.top(np.arange(5) - 2, 3)
    assert nx.utils.graphs_equal(graph, nx.cycle_graph(5))
    graph.clear()
    assert oracle.top(np.arange(5) - 2, 3) == before


def test_without_takes_nodes_and_edges_from_either_end():
    graph, ones = nx.MultiGraph(["ab", "ab", "bc", "cd", "da"]), np.ones(5)
    route = ShortestPath(graph, "a", "c")
    for names in ["b"], [("b", "a")], [("c", "b", 0)], [["b", "a", 0], ["a", "b", 1]]:
        assert [route.nodes(each) for each in route.without(names).top(ones, 9)] == [list("adc")]
    assert SpanningTree(graph).without(["b"]).best(ones).items == [("a", "d", 0), ("c", "d", 0)]
    assert SpanningTree(graph).without(["d"]).log_size == pytest.approx(math.log(2))
    assert Matching(graph).without(["a"]).without(["d"]).best(ones).items == [("b", "c", 0)]
    with pytest.raises(Infeasible, match="target 'c' is unavailable"):
        route.without(["c"])
    with pytest.raises(ValueError, match="neither edges nor nodes: 'z'"):
        route.without(["z"])


def test_bounds_on_matchings_skip_none_of_the_top_k():
    """Only a graph of 30 nodes or more is worth bounding, and nodes with no edge count."""
    for seed in range(30):
        random, graph = np.random.default_rng(seed), nx.gnm_random_graph(7, 10, seed)
        weights, maximize, k = random.integers(-2, 4, 10), seed % 3 > 0, 2 + seed % 4
        expected = values(Matching(graph, maximize).top(weights, k))
        graph.add_nodes_from(range(30))
        assert values(Matching(graph, maximize).top(weights, k)) == expected


def test_the_top_trees_of_a_larger_graph_match_networkx():
    graph = nx.petersen_graph()
    weights = np.random.default_rng(0).integers(-3, 4, 15)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.tolist(), strict=True)), "weight")
    expected = [each.size("weight") for each in islice(nx.SpanningTreeIterator(graph), 40)]
    ranked = SpanningTree(graph).top(weights, 3000)
    assert values(ranked[:40]) == expected
    assert len(set(ranked)) == len(ranked) == 2000


def test_a_large_graph_bounds_its_number_of_trees():
    assert math.log(2000) <= SpanningTree(nx.cycle_graph(2000)).log_size < 2000


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: Matching([(0, 1)]), TypeError, "networkx graph, not list"),
        (lambda: SpanningTree(nx.empty_graph(2)), Infeasible, "nothing connects 0 and 1"),
        (lambda: Matching(nx.DiGraph([(0, 1)])), TypeError, "undirected"),
        (lambda: SpanningTree(nx.DiGraph([(0, 1)])), TypeError, "undirected"),
        (lambda: SpanningTree(nx.Graph(["ab", "cd"])), Infeasible, "nothing connects 'a' and 'c'"),
        (lambda: ShortestPath(nx.Graph(["ab"]), "a", "z"), ValueError, "target 'z' is not a node"),
        (lambda: ShortestPath(nx.Graph(["ab"]), ["a"], "b"), ValueError, "source .* is not a node"),
        (
            lambda: ShortestPath(nx.DiGraph([("a", "b")]), "b", "a"),
            Infeasible,
            "no path leads from 'b' to 'a'",
        ),
    ],
)
def test_a_bad_graph_is_refused_with_the_cause(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_other_ends_share_the_network_and_what_it_lacks():
    oracle = ShortestPath(nx.cycle_graph(6), 0, 1).without([(2, 3)])
    trip = oracle.between(2, 3)
    assert trip.nodes(trip.best(np.ones(6))) == [2, 1, 0, 5, 4, 3]
    assert (oracle.source, oracle.target) == (0, 1)
    assert trip.labels is oracle.labels
    assert trip.describe()["graph"] is oracle.describe()["graph"]
    for copy in ShortestPath.rebuild(trip.describe()), pickle.loads(pickle.dumps(trip)):
        assert copy.top(np.ones(6), 3) == [trip.best(np.ones(6))]
    with pytest.raises(ValueError, match="target 9 is not a node"):
        oracle.between(0, 9)
    with pytest.raises(Infeasible, match="no path leads from 2 to 0"):
        oracle.without([(1, 2)]).between(2, 0)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_graph_is_read_again_exactly_when_it_has_changed(kind):
    graph = nx.cycle_graph(5, kind)
    view = graph.subgraph(range(5))
    assert ShortestPath(graph, 0, 2).labels is ShortestPath(graph, 1, 3).labels
    changes = [
        lambda: graph.add_edge(0, 3),
        lambda: graph.add_edge(0, 3),
        lambda: (graph.remove_edge(0, 1), graph.add_edge(0, 1)),
        lambda: nx.relabel_nodes(graph, {4: "last"}, copy=False),
    ]
    for change in changes:
        change()
        for each in graph, view:
            assert ShortestPath(each, 0, 2).labels == list(each.edges)


def test_the_same_problem_is_known_whatever_the_order_of_its_edges():
    oracle = ShortestPath(nx.Graph(["ab", "bc", "ac", "cd"]), "a", "d")
    other = ShortestPath(nx.Graph(["dc", "ca", "cb", "ba"]), "a", "d")
    order = edge_order(oracle, other)
    assert list(map(set, other.labels.take(order))) == list(map(set, oracle.labels))
    for different in (
        other.between("a", "c"),
        other.without([("a", "b")]),
        ShortestPath(nx.Graph(["ab", "bd", "ac", "cd"]), "a", "d"),
        ShortestPath(nx.DiGraph(list(oracle.labels)), "a", "d"),
    ):
        assert edge_order(oracle, different) is None


def test_an_infinite_cost_closes_an_edge():
    oracle = ShortestPath(nx.MultiDiGraph([(1, 2), (1, 2), (2, 3)]), 1, 3)
    assert values(oracle.top([np.inf, 2, 3], 5)) == [5]
    with pytest.raises(Infeasible, match="no path from 1 to 3"):
        oracle.best([1, 2, np.inf])
    assert values(SpanningTree(nx.cycle_graph(3)).top([1, np.inf, 5], 5)) == [6]
    assert Matching(nx.path_graph(3)).best([-np.inf, 1]).items == [(1, 2)]


def test_a_graph_without_edges_has_the_empty_solution():
    lone = nx.empty_graph(1)
    for oracle in (
        ShortestPath(lone, 0, 0),
        SpanningTree(lone),
        SpanningTree(nx.Graph()),
        Matching(nx.empty_graph(3)),
        Matching(nx.Graph()),
    ):
        assert oracle.best([]).items == []
        assert values(oracle.top([], 3)) == [0]
        assert (oracle.max_items, oracle.log_size) == (0, 0)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_ranked_paths_and_paths_through_given_edges_match_enumeration(kind):
    for seed in range(8):
        random = np.random.default_rng(seed)
        graph = kind(nx.grid_2d_graph(3, 3 + seed % 2))
        nodes = list(graph)
        graph.add_edges_from((nodes[u], nodes[v]) for u, v in random.integers(9, size=(seed % 4, 2)))
        source, target = (nodes[node] for node in random.choice(9, 2, replace=False))
        if seed % 6 == 0:  # a search on a large graph stops early
            graph.add_nodes_from(range(5000))
        oracle = ShortestPath(graph, source, target)
        paths = [
            list(map(oracle.labels.index, edges)) for edges in nx.all_simple_edge_paths(graph, source, target)
        ]
        rows = indicators(oracle.n, paths)
        weights = random.integers(3, size=oracle.n) * 1e-300 if seed % 3 else random.random(oracle.n)
        assert_ranked(oracle.top(weights, 10_000), rows, weights, False, 10_000)
        assert oracle.top(weights, 1) == [oracle.best(weights)]
        stretches = [each[1:4] for each in paths[:: len(paths) // 4 + 1]]
        scattered = [each[::2][:3] for each in paths[::7][:4]] + random.integers(
            oracle.n, size=(6, 2)
        ).tolist()
        for include in [[edge] for edge in range(oracle.n)] + stretches + scattered:
            if len(left := rows[rows[:, include].all(axis=1)]):
                best = oracle.best(weights, include=include)
                assert_ranked([best], left, weights, False, 1)
                assert best.items == oracle.solution(best.x).items
            else:
                with pytest.raises(Infeasible):
                    oracle.best(weights, include=include)


def test_a_street_that_runs_backwards_along_the_edge_of_a_town_is_ruled_out_without_a_solver():
    oracle = ShortestPath(nx.grid_2d_graph(15, 15).to_directed(), (0, 0), (14, 14), **NO_SOLVER)
    with pytest.raises(Infeasible):
        oracle.best(np.ones(oracle.n), include=[oracle.labels.index(((0, 8), (0, 7)))])
    assert oracle.best(np.ones(oracle.n), include=[oracle.labels.index(((5, 8), (5, 7)))]).value == 30


def test_boruvkas_rounds_give_the_tree_that_kruskals_method_does():
    for seed in range(10):
        graph = nx.connected_watts_strogatz_graph(150, 6, 0.5, seed=seed)
        weights, edges = np.random.default_rng(seed).integers(-1, 2 + seed, 450), list(graph.edges)
        groups, expected = nx.utils.UnionFind(), []
        for edge in weights.argsort(kind="stable"):
            if len({groups[end] for end in edges[edge]}) == 2:
                groups.union(*edges[edge])
                expected.append(edge)
        assert SpanningTree(graph).best(weights).indices.tolist() == sorted(expected)


def test_larger_trees_and_matchings_match_networkx():
    graph = nx.connected_watts_strogatz_graph(120, 6, 0.3, seed=0)
    random = np.random.default_rng(0)
    for weights in random.integers(-1, 3, 360), random.integers(-(10**6), 10**9, 360):
        nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.tolist(), strict=True)), "weight")
        best = SpanningTree(graph).best(weights, include=[7])
        assert nx.is_tree(nx.Graph(best.items))
        assert len(best.items) == 119
        assert 7 in best.indices
        assert SpanningTree(graph).best(weights).value == nx.minimum_spanning_tree(graph).size("weight")
        best = Matching(graph).best(weights)
        assert nx.is_matching(graph, set(best.items))
        assert best.value == graph.edge_subgraph(nx.max_weight_matching(graph)).size("weight")
        assert Matching(graph).best(weights) == best


def test_a_matching_is_exact_for_weights_too_far_apart_for_128_bits():
    oracle = Matching(nx.Graph(["ab", "cd", "de", "ef"]))
    assert oracle.best([1e200, 2e-200, 3e-200, 2e-200]).items == [("a", "b"), ("c", "d"), ("e", "f")]
    assert oracle.best([1e200, 1e-200, 3e-200, 1e-200]).items == [("a", "b"), ("d", "e")]


@pytest.mark.filterwarnings("error")
def test_a_hard_search_for_a_path_stops_at_its_time_limit_and_says_so():
    routes = ShortestPath(nx.grid_2d_graph(20, 20), (1, 1), (9, 9), time_limit=0.05).between((0, 0), (19, 19))
    routes = ShortestPath.rebuild(routes.without([(5, 5)]).describe())
    with pytest.raises((TimeLimit, UserWarning), match=r"time_limit=0\.05"):
        routes.top(np.random.default_rng(0).normal(size=routes.n), 2)


def test_a_path_that_was_not_proved_shortest_keeps_its_bound():
    class OutOfTime(ShortestPath):
        def _general_within(self, time_limit):
            x = np.array([1, 0, 1, 1, 0, 0])
            return Custom(lambda weights: Solution(x, x @ weights, bound=-9), 6, maximize=False)

    with pytest.warns(UserWarning, match="time_limit=60"):
        found = OutOfTime(nx.cycle_graph(6), 0, 3).best([1, 1, -1, 1, 1, 1])
    assert (found.items, found.optimal, found.bound) == ([(0, 1), (1, 2), (2, 3)], False, -9)
