"""What `gain` says, beside a standing baseline and beside those of single steps."""

import networkx as nx
import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, ShortestPath, Subset
from tests.learners.bayesian import Averages, Stubborn, play


def known_game(oracle, means, **options):
    return cpm.Game(oracle, cpm.SemiBandit(), (means, means), **options)


def test_a_gain_that_is_read_often_is_seldom_falsely_above_zero():
    false = 0
    for seed in range(12):
        learner = cpm.Learner(
            cpm.Game(Subset(6, 2), cpm.SemiBandit()), baseline=[0, 1], model=Averages(), seed=seed
        )
        lows = []
        for day in range(20):
            play(learner, [0.5] * 6, 2, seed=[seed, day])
            gain = learner.gain()
            lows += gain.low, gain.so_far.low
        false += max(lows) > 1e-9
    assert false <= 2


def test_the_gain_so_far_does_not_rest_on_the_model():
    means = np.array([0.8, 0.2, 0.5])
    learner = cpm.Learner(
        cpm.Game(Subset(3, 1), cpm.SemiBandit()), baseline=[0], model=Stubborn([0, 1, 0]), seed=0
    )
    learner.observe([0], 0.8, count=200)
    true = sum(action.solution.x @ means - 0.8 for action in play(learner, means, 200))
    gain = learner.gain()
    assert gain.low > 0
    assert gain.so_far.low < true < gain.so_far.high < 0


def test_each_step_is_counted_against_its_own_baseline_and_the_gain_is_the_latest_steps():
    def game(turn):
        return known_game(Assignment(["a", "b"], [f"job {turn}"]), [1 / turn, 0])

    learner = cpm.Learner(game(1), seed=0)
    with pytest.raises(ValueError, match="give `against`, or a `baseline`"):
        learner.gain()
    for turn, old in (1, "b"), (2, "a"), (4, "b"):
        learner.tell(learner.ask(game=game(turn), baseline=[(old, f"job {turn}")]), 1 / turn)
    gain = learner.gain()
    assert (gain.estimate, gain.so_far.estimate, gain.so_far.steps) == (0.25, 1.25, 3)


def test_other_trips_on_the_same_network_are_not_compared_with_the_standing_trips_route():
    oracle = ShortestPath(nx.path_graph(4), 0, 3)
    learner = cpm.Learner(known_game(oracle, [1, 1, 1]), seed=0)
    learner.ask()
    learner.ask(game=learner.game.replace(oracle=oracle.between(0, 1)))
    so_far = learner.gain(list(oracle.labels)).so_far
    assert (so_far.estimate, so_far.steps) == (0, 1)


def test_the_old_rule_pays_for_its_own_changes():
    learner = cpm.Learner(known_game(Subset(2, 1), [0.5, 0.5], change_cost=1), baseline=[0])
    for old in 1, 0, 0:
        learner.tell(learner.ask(baseline=[old]), 0.5)
    assert learner.gain().so_far.estimate == 2


def test_an_absent_item_of_the_baseline_gets_the_best_stand_in():
    learner = cpm.Learner(known_game(Subset(4, 2), [0.125, 0.25, 0.5, 1]), baseline=[0, 1])
    learner.tell(learner.ask(unavailable=[1]), [0.5, 1])
    assert learner.gain().so_far.estimate == 0.5 - 0.125


def demand(amount):
    oracle = MILP(
        ([[1, 1]], amount, amount), integrality=1, bounds=(0, 50), names=["north", "south"], maximize=False
    )
    return cpm.Game(oracle, cpm.SemiBandit(), bounds=(0, 10))


def test_a_baseline_that_does_not_meet_a_steps_demand_is_not_compared_with():
    learner = cpm.Learner(demand(10), baseline={"north": 10}, seed=0)
    for _ in range(5):
        action = learner.ask(game=demand(30))
        learner.tell(action, [4] * len(action.observed), count=20)
    for gain in learner.gain(), learner.gain({"south": 10}):
        assert (gain.so_far.low, gain.so_far.high, gain.so_far.steps) == (0, 0, 0)
    with pytest.raises(ValueError, match="baseline is no solution of this game"):
        learner.gain(game=demand(30))


@pytest.mark.parametrize("promise", [{"max_loss": 5}, {"holdout": 0.1}])
def test_a_promise_asks_for_the_steps_own_baseline_where_the_standing_one_is_no_solution(promise):
    learner = cpm.Learner(demand(10), baseline={"north": 10}, **promise)
    with pytest.raises(ValueError, match=r"ask\(baseline="):
        learner.ask(game=demand(30))
    assert learner.ask(game=demand(30), baseline={"north": 30}).id == 0


@pytest.mark.parametrize("against", [[("lev", "job 2")], "a Solution"])
def test_against_may_be_a_solution_of_the_given_game(against):
    learner = cpm.Learner(cpm.Game(Assignment(["ida", "lev"], ["job 1"]), cpm.SemiBandit()), seed=0)
    today = known_game(Assignment(["ida", "lev"], ["job 2"]), [0.75, 0.25])
    against = today.oracle.best([0, 1]) if against == "a Solution" else against
    assert learner.gain(against, game=today) == cpm.Gain(0.5, 0.5, 0.5)


def beside_an_old_rule_that_knows_what_the_model_cannot(seed):
    """The gain so far on new requests, and the true one."""
    rng, true = np.random.default_rng(seed), 0
    learner = None
    for turn in range(150):
        jobs = [f"job {turn}.{place}" for place in range(3)]
        game, means = cpm.Game(Assignment(["a", "b"], jobs, capacity=3), cpm.SemiBandit()), rng.random(6)
        learner, old = learner or cpm.Learner(game, seed=0), game.oracle.best(means)
        action = learner.ask(game=game, baseline=old)
        learner.tell(action, action.matrix @ (rng.random(6) < means))
        true += (action.solution.x - old.x) @ means
    return learner.gain().so_far, true


def test_the_gain_on_new_requests_covers():
    so_far, true = beside_an_old_rule_that_knows_what_the_model_cannot(0)
    assert so_far.low < true < so_far.high


@pytest.mark.release
def test_the_gain_on_new_requests_is_right_on_average():
    runs = [beside_an_old_rule_that_knows_what_the_model_cannot(seed) for seed in range(10)]
    assert all(so_far.low < true < so_far.high for so_far, true in runs)
    estimate, true = np.mean([(so_far.estimate, true) for so_far, true in runs], axis=0)
    assert estimate == pytest.approx(true, rel=0.3)


def test_the_gain_covers_beside_a_baseline_of_many_items_of_which_the_best_are_kept():
    rng = np.random.default_rng(0)
    game, means = cpm.Game(Subset(1000, 450), cpm.SemiBandit()), rng.random(1000)
    learner, true = cpm.Learner(game, baseline=range(450), model=Averages(), seed=0), 0
    for _ in range(6):
        action = learner.ask()
        learner.tell(action, rng.binomial(50, means[action.solution.indices]) / 50, count=50)
        true += (action.solution.x - learner.baseline.x) @ means
    so_far = learner.gain().so_far
    assert 0 < so_far.low < true < so_far.high
