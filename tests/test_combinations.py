"""Every learner with every oracle and feedback model: it learns, or is refused at once with the reason."""

from functools import cache, partial

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import cpmsolve as cpm
from cpmsolve import oracles
from tests.reference import play

DIAMOND = nx.Graph([(0, 1), (0, 2), (1, 3), (2, 3), (1, 2)])
PAIRS = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1]])


def weakest(x, means):
    return means[x > 0].min()


def by_weakest(weights):
    return sorted(PAIRS, key=lambda x: -weakest(x, weights))


ORACLES = {
    "Assignment": lambda: oracles.Assignment(2, 3),
    "b-matching": lambda: oracles.Assignment(
        3, 2, allowed=[[1, 1], [1, 1], [0, 1]], demand=[1, 2], partial=True
    ),
    "MILP": lambda: oracles.MILP(LinearConstraint([[2, 3, 4, 2]], ub=7)),
    "integer MILP": lambda: oracles.MILP(
        LinearConstraint([[1, 1, 1, 1]], ub=4), bounds=(0, 2), unknown=[0, 1, 2], objective=[0, 0, 0, 0.3]
    ),
    "mixed MILP": lambda: oracles.MILP(LinearConstraint([[1, 1, 1]], ub=1.5), integrality=[1, 1, 0]),
    "ShortestPath": lambda: oracles.ShortestPath(DIAMOND, 0, 3),
    "SpanningTree": lambda: oracles.SpanningTree(DIAMOND),
    "Matching": lambda: oracles.Matching(DIAMOND),
    "Subset": lambda: oracles.Subset(4, 2),
    "Ranking": lambda: oracles.Ranking(3),
    "Explicit": lambda: oracles.Explicit([[2, -1, 0], [0, 1, 1], [1, 0, 3]]),
    "Custom": lambda: oracles.Custom(lambda w: PAIRS[np.argmax(PAIRS @ w)], 3),
    "non-linear": lambda: oracles.Custom(
        lambda w: by_weakest(w)[0], 3, second_best=lambda w: by_weakest(w)[1], reward=weakest, lipschitz=1
    ),
}
FEEDBACK = {
    "AuditedSum": lambda oracle: cpm.AuditedSum(1),
    "SemiBandit": lambda oracle: cpm.SemiBandit(),
    "TotalReward": lambda oracle: cpm.TotalReward(),
    "TopItems": lambda oracle: cpm.TopItems(1),
    "GroupSums": lambda oracle: cpm.GroupSums({"one": members(oracle)[:1], "rest": members(oracle)[1:]}),
    "Linear": lambda oracle: cpm.Linear(lambda s: np.diag(s.x)[s.indices]),
}
LEARNERS = {
    "GCB": partial(cpm.GCB, alpha=0.01),
    "PEGE": cpm.PEGE,
    "PEGE2": partial(cpm.PEGE2, horizon=30),
    "BestSearch": partial(cpm.BestSearch, epsilon=0.5),
    "Thompson": cpm.Thompson,
    "Learner": cpm.Learner,
}
REFUSED = {
    ("mixed MILP", "GCB"): "finitely many.*Learner",
    ("mixed MILP", "PEGE2"): "finitely many.*Learner",
    ("non-linear", "Thompson"): "GCB",
    ("non-linear", "Learner"): "GCB",
}
# A path's later edges are never first, and every ranking has the same items in each group.
UNOBSERVABLE = {("ShortestPath", "TopItems"), ("Ranking", "GroupSums")}


def members(oracle):
    return list(oracle.labels if oracle.grid is None else oracle.grid.rows)


@cache
def game_of(oracle_name, feedback_name):
    oracle = ORACLES[oracle_name]()
    return cpm.Game(oracle, FEEDBACK[feedback_name](oracle))


def means_of(game):
    return np.array([0.9, 0.15, 0.65, 0.3, 0.8, 0.45])[: game.n]


@pytest.mark.release
@pytest.mark.parametrize("learner_name", LEARNERS)
@pytest.mark.parametrize("feedback_name", FEEDBACK)
@pytest.mark.parametrize("oracle_name", ORACLES)
def test_it_runs_or_is_refused_at_construction(oracle_name, feedback_name, learner_name):
    if feedback_name == "TopItems" and ORACLES[oracle_name]().binary and oracle_name != "ShortestPath":
        with pytest.raises(ValueError, match="rank order"):
            game_of(oracle_name, feedback_name)
        return
    game = game_of(oracle_name, feedback_name)
    if reason := REFUSED.get((oracle_name, learner_name)):
        with pytest.raises(ValueError, match=reason):
            LEARNERS[learner_name](game)
        return
    adaptive = learner_name in ("Thompson", "Learner")
    if (oracle_name, feedback_name) in UNOBSERVABLE and not adaptive:
        with pytest.raises(cpm.Unobservable, match="never seen"):
            LEARNERS[learner_name](game)
        return
    learner, means = LEARNERS[learner_name](game, seed=0), means_of(game)
    for action in play(learner, [means] * 8):
        assert game.oracle.solution(action.solution.x) == action.solution
    advice = learner.recommend()
    gap = abs(game.oracle.best(means).value - game.oracle.value(advice.solution, means))
    assert advice.proved != adaptive
    assert gap <= advice.gap_bound(0.99) + 1e-6
    assert adaptive or gap < 1e-6  # one noiseless round is enough


@pytest.mark.parametrize("oracle_name", [name for name in ORACLES if name != "mixed MILP"])
def test_gcb_ends_on_the_optimum_under_noise(oracle_name):
    game = game_of(oracle_name, "TotalReward")
    learner, means = cpm.GCB(game, alpha=0.3, tolerance=0.05), means_of(game)
    cpm.simulate(learner, cpm.Beta(means, 3), 3000, seed=0)
    assert learner.recommend().solution == game.oracle.best(means)


@pytest.mark.parametrize("oracle_name", ORACLES)
def test_a_game_that_shows_one_outcome_only_is_unobservable(oracle_name):
    oracle = ORACLES[oracle_name]()
    with pytest.raises(cpm.Unobservable, match="never seen"):
        cpm.PEGE(cpm.Game(oracle, cpm.GroupSums({"one": members(oracle)[:1]})))
