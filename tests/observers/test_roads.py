"""Observer sets for paths, whose extremes are longest paths and so out of reach."""

import networkx as nx
import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.observers import rank_greedy
from cpmsolve.oracles import ShortestPath
from tests.oracles.problems import NO_SOLVER

rank = np.linalg.matrix_rank


class GivingUp(ShortestPath):
    def survey(self):
        survey = super().survey()
        survey.proved = False
        return survey


class ExplainingNothing(ShortestPath):
    def survey(self):
        survey = super().survey()
        survey.unexplained = np.abs
        return survey


def with_dead_end(graph, node, length):
    """It makes a network large, and adds no path."""
    nx.add_path(graph, [node, *(f"lane {number}" for number in range(length))])
    return graph


def village(seed):
    """An oracle with dead ends, bends, parallel roads and perhaps one-way streets, and all its paths."""
    random = np.random.default_rng(seed)
    graph = nx.MultiGraph(nx.path_graph(9))
    graph.add_edges_from(random.integers(9, size=(random.integers(2, 8), 2)).tolist())
    nx.add_path(graph, [int(random.integers(9)), "bend", int(random.integers(9))])
    if seed % 2:
        graph = graph.to_directed()
        graph.remove_edges_from([edge for edge in graph.edges if "bend" in edge and random.random() < 0.3])
    oracle = ShortestPath(graph, *random.choice(9, 2, replace=False).tolist())
    paths = nx.all_simple_edge_paths(graph, oracle.source, oracle.target)
    return oracle, np.array(
        [np.isin(range(oracle.n), [*map(oracle.labels.index, path)]) for path in paths]
    ) * 1.0


@pytest.mark.parametrize("feedback", [cpm.TotalReward(), cpm.SemiBandit()])
def test_observers_span_all_the_simple_paths(feedback):
    for seed in range(10):
        oracle, paths = village(seed)
        observers = rank_greedy(cpm.Game(oracle, feedback))
        assert observers.proved
        assert observers.rank == rank(np.vstack([paths - paths[0], observers.matrix.toarray()]))
        assert all((paths == action.solution.x).all(axis=1).any() for action in observers.actions)


def test_no_direction_is_called_level_in_which_two_paths_differ():
    explained = 0
    for seed in range(40):
        oracle, paths = village(seed)
        survey, differences = oracle.survey(), paths - paths[0]
        directions, varying = np.linalg.svd(differences)[2], rank(differences)
        level = np.random.default_rng(0).normal(size=oracle.n - varying) @ directions[varying:]
        explained += not survey.unexplained(level).any()
        assert all(survey.unexplained(level + 1e-3 * each).any() for each in directions[:varying])
    assert explained >= 38


@pytest.mark.parametrize("feedback", [cpm.SemiBandit(), cpm.AuditedSum(2), cpm.AuditedItems(4)])
def test_a_large_grid_is_covered_and_bounded_with_no_longest_path(feedback):
    oracle = ShortestPath(nx.grid_2d_graph(30, 30), (0, 0), (29, 29), **NO_SOLVER)
    learner = cpm.GCB(cpm.Game(oracle, feedback))
    assert learner.observers.rank == oracle.n
    assert learner.regret_bound(1) >= 898 * len(learner.observers)  # the edges of a longest path


def test_totals_on_a_grid_are_proved_complete_with_no_longest_path():
    oracle = ShortestPath(nx.grid_2d_graph(7, 7), (0, 0), (6, 6), **NO_SOLVER)
    observers = rank_greedy(cpm.Game(oracle, cpm.TotalReward()))
    # The two edges at each free corner go together, and a path has one edge at either end.
    assert (observers.rank, observers.proved) == (oracle.n - 3, True)
    other = cpm.Game(oracle.between((6, 6), (0, 0)), cpm.TotalReward())
    assert cpm.GCB(other, observers=observers).observers.proved


def test_two_way_streets_are_covered_in_every_direction_that_a_path_can_take():
    oracle = ShortestPath(nx.grid_2d_graph(12, 12).to_directed(), (0, 0), (11, 11), **NO_SOLVER)
    observers = rank_greedy(cpm.Game(oracle, cpm.SemiBandit()))
    assert (observers.rank, observers.proved) == (oracle.n - 44, True)  # none runs backwards along the rim


def test_groups_that_hide_a_road_are_refused_with_no_longest_path():
    oracle = ShortestPath(nx.grid_2d_graph(7, 7), (0, 0), (6, 6), **NO_SOLVER)
    with pytest.raises(cpm.Unobservable, match="never seen"):
        rank_greedy(cpm.Game(oracle, cpm.GroupSums({"west": oracle.labels[:4]})))


def test_nothing_is_called_proved_after_a_search_that_gave_up(tmp_path):
    game = cpm.Game(GivingUp(nx.grid_2d_graph(3, 3), (0, 0), (2, 2)), cpm.SemiBandit())
    learner = cpm.GCB(game)
    assert "proved=False" in repr(learner.observers)
    assert not learner.recommend().proved
    with pytest.raises(ValueError, match="observers that are proved"):
        learner.regret_bound(10)
    cpm.Study(tmp_path / "s.db", game, learner=cpm.GCB).close()
    with cpm.Study(tmp_path / "s.db", game) as study:
        assert not study.recommend().proved


@pytest.mark.parametrize(("lanes", "proved"), [(0, True), (200, False)])
def test_a_direction_without_a_proof_goes_to_the_solver_only_on_a_small_graph(lanes, proved):
    oracle = ExplainingNothing(with_dead_end(nx.cycle_graph(5), 4, lanes), 0, 2)
    observers = rank_greedy(cpm.Game(oracle, cpm.TotalReward()))
    assert (observers.rank, observers.proved) == (2, proved)


def test_noisy_totals_on_a_large_network_never_ask_for_a_negative_road():
    oracle = ShortestPath(with_dead_end(nx.grid_2d_graph(6, 6), (2, 2), 150), (0, 0), (5, 5), **NO_SOLVER)
    game, random = cpm.Game(oracle, cpm.TotalReward()), np.random.default_rng(0)
    means = random.random(oracle.n)
    means[oracle.labels.positions([((0, 0), (0, 1)), ((0, 0), (1, 0))], "first")] = 0, 1
    means[oracle.labels.positions([((5, 5), (5, 4)), ((5, 5), (4, 5))], "last")] = 1, 1
    for noise in 1, 0:
        learner = cpm.GCB(game)
        while not learner.rounds:
            action = learner.ask()
            learner.tell(action, action.matrix @ (random.random(oracle.n) < means if noise else means))
        assert 0 <= learner.estimate.min() <= learner.estimate.max() <= 1
        learner.ask()
        plan = learner.recommend()
        assert plan.solution.x @ means - oracle.best(means).value <= plan.gap_bound() < np.inf
    matrix = learner.observers.matrix
    assert matrix @ learner.estimate == pytest.approx(matrix @ means)


def test_a_district_is_known_when_bends_hide_its_gates_from_each_other():
    graph = nx.Graph(["sa", "sb", "at", "bt", "xy"])
    for gate, corner in "ax", "ay", "bx", "by":
        nx.add_path(graph, [gate, gate + corner, corner])
    oracle = ShortestPath(graph, "s", "t")
    crossings = np.zeros(oracle.n)
    crossings[oracle.labels.positions([("a", "ax"), ("a", "ay"), ("b", "bx"), ("b", "by")], "")] = (
        1,
        1,
        -1,
        -1,
    )
    assert not oracle.survey().unexplained(crossings).any()
