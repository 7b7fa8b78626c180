"""Every learner with every oracle and feedback model: it learns, or is refused at once with the reason."""

from functools import cache, partial
from itertools import product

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
    "AuditedItems": lambda oracle: cpm.AuditedItems(2),
    "SemiBandit": lambda oracle: cpm.SemiBandit(),
    "TotalReward": lambda oracle: cpm.TotalReward(),
    "TopItems": lambda oracle: cpm.TopItems(1),
    "GroupSums": lambda oracle: cpm.GroupSums(
        {"one": members(oracle)[:1], "rest": members(oracle)[1:]}, amounts=False
    ),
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


def bound_grows_with_confidence(advice):
    return advice.gap_bound(0.5) <= advice.gap_bound(0.99) + 1e-12  # equal bounds may round differently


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
    assert adaptive or gap < 1e-6  # one noiseless round is enough
    assert bound_grows_with_confidence(advice)


@pytest.mark.release
@pytest.mark.parametrize("learner_name", ["GCB", "PEGE", "Thompson", "Learner"])
@pytest.mark.parametrize("oracle_name", ORACLES)
def test_a_study_reopens_with_what_it_has_learned(tmp_path, oracle_name, learner_name):
    game, learner = game_of(oracle_name, "SemiBandit"), getattr(cpm, learner_name)
    if reason := REFUSED.get((oracle_name, learner_name)):
        with pytest.raises(ValueError, match=reason):
            cpm.Study(tmp_path / "study.db", game, learner=learner)
        return
    with cpm.Study(tmp_path / "study.db", game, learner=learner, seed=0) as study:
        for _ in range(3):
            action = study.ask()
            study.tell(action, action.matrix @ means_of(game))
        estimate = study.learner.estimate
    with cpm.Study(tmp_path / "study.db", game) as study:
        np.testing.assert_array_equal(study.learner.estimate, estimate)
        assert game.oracle.solution((solution := study.ask().solution).x) == solution


@pytest.mark.release
@pytest.mark.parametrize("learner_name", ["Learner", "Thompson"])
def test_a_believed_gap_bound_holds_as_often_as_it_says_over_all_oracles(learner_name):
    """A belief may fail in any one run, so it is the share that counts."""
    held = []
    for oracle_name, feedback_name in product(
        ORACLES.keys() - {"non-linear"}, FEEDBACK.keys() - {"TopItems"}
    ):
        game = game_of(oracle_name, feedback_name)
        learner, means = LEARNERS[learner_name](game, seed=0), means_of(game)
        list(play(learner, [means] * 8))
        advice = learner.recommend()
        gap = abs(game.oracle.best(means).value - game.oracle.value(advice.solution, means))
        held.append(gap <= advice.gap_bound(0.95) + 1e-6)
    assert np.mean(held) >= 0.95


def options_for(game, item):
    """Each new option, as the changes to the game, to the learner and to `ask`."""
    n, plan = game.n, game.oracle.best(means_of(game))
    return {
        "open bounds": ({"bounds": (0, None)}, {}, {}),
        "no bounds": ({"bounds": (None, None)}, {}, {}),
        "a known outcome": ({"bounds": (np.r_[0.9, np.zeros(n - 1)], np.r_[0.9, np.ones(n - 1)])}, {}, {}),
        "volume and known": ({"volume": np.arange(1, n + 1), "known": np.linspace(0, 1, n)}, {}, {}),
        "features": ({"features": np.arange(n) % 2}, {}, {}),
        "change_cost": ({"change_cost": 0.1}, {}, {}),
        "max_changes": ({"max_changes": 1}, {}, {}),
        "baseline": ({}, {"baseline": plan, "half_life": 20}, {}),
        "max_loss": ({}, {"baseline": plan, "max_loss": 0.5}, {}),
        "a step's baseline": ({}, {"max_loss": 0.5}, {"baseline": plan}),
        "holdout": ({"feedback": cpm.TotalReward()}, {"baseline": plan, "holdout": 0.3}, {}),
        "budget": ({"spend": np.arange(n)}, {"budget": cpm.Budget(5 * plan.x @ np.arange(n), steps=5)}, {}),
        "solves": ({}, {"solves": 1}, {}),
        "pin": ({}, {}, {"pin": [item]}),
        "unavailable": ({}, {}, {"unavailable": [item]}),
        "game": ({}, {}, {"game": game.replace(feedback=cpm.SemiBandit())}),
    }


OPTIONS = list(options_for(game_of("Subset", "SemiBandit"), 0))
NOT_SETS = {"integer MILP", "mixed MILP", "Ranking", "Explicit", "non-linear"}
FIXED_TAKE = {"a known outcome", "volume and known"}


def refusal(oracle_name, learner_name, option):
    """What the error must say, or None if the combination must work."""
    if option in ("change_cost", "max_changes") and oracle_name in NOT_SETS:
        return "sets of items|linear reward"
    if oracle_name == "non-linear" and option == "volume and known":
        return "linear reward"
    if learner_name == "PEGE":
        return None if option in FIXED_TAKE else "Use Learner|unexpected keyword"
    if learner_name == "Thompson" and option in (
        "max_loss",
        "a step's baseline",
        "holdout",
        "budget",
        "solves",
    ):
        return "unexpected keyword"
    return REFUSED.get((oracle_name, learner_name))


@pytest.mark.release
@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("learner_name", ["Learner", "Thompson", "PEGE"])
@pytest.mark.parametrize("feedback_name", ["AuditedItems", "TotalReward"])
@pytest.mark.parametrize("oracle_name", ORACLES)
def test_each_option_works_or_is_refused_at_once(oracle_name, feedback_name, learner_name, option):
    plain = game_of(oracle_name, feedback_name)
    item, means = plain.oracle.labels[1], means_of(plain)
    of_game, of_learner, of_ask = options_for(plain, item)[option]

    def started():
        learner = LEARNERS[learner_name](plain.replace(**of_game), seed=0, **of_learner)
        return learner, learner.ask(**of_ask)

    if reason := refusal(oracle_name, learner_name, option):
        with pytest.raises((ValueError, TypeError), match=reason):
            started()
        return
    learner, action = started()
    allowed = plain.oracle.without([item]) if option == "unavailable" else plain.oracle
    for _ in range(8):
        learner.tell(action, action.matrix @ means)
        before, action = set(action.solution.items), learner.ask(**of_ask)
        items = set(action.solution.items)
        assert allowed.solution(action.solution.x) == action.solution
        assert option not in ("pin", "unavailable") or (item in items) == (option == "pin")
        assert option != "max_changes" or len(items - before) <= 1
    assert np.isfinite(learner.estimate).all()
    of_ask.pop("baseline", None)
    best = learner.recommend(**of_ask)
    assert allowed.solution(best.solution.x) == best.solution
    assert option not in ("pin", "unavailable") or (item in best.solution.items) == (option == "pin")
    assert bound_grows_with_confidence(best)


@pytest.mark.parametrize("oracle_name", [name for name in ORACLES if name != "mixed MILP"])
def test_gcb_ends_on_the_optimum_under_noise(oracle_name):
    game = game_of(oracle_name, "TotalReward")
    learner, means = cpm.GCB(game, alpha=0.3, tolerance=0.05), means_of(game)
    cpm.simulate(learner, cpm.Beta(means, 3), 3000, seed=0)
    assert learner.recommend().solution == game.oracle.best(means)


@pytest.mark.release
@pytest.mark.parametrize("oracle_name", ORACLES)
def test_a_game_that_shows_one_outcome_only_is_unobservable(oracle_name):
    oracle = ORACLES[oracle_name]()
    with pytest.raises(cpm.Unobservable, match="never seen"):
        cpm.PEGE(cpm.Game(oracle, cpm.GroupSums({"one": members(oracle)[:1]}, amounts=False)))
