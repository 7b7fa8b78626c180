"""`Learner` beside a baseline, under limits on change, and on a budget of solves."""

import math
import os
import threading
import time
from itertools import pairwise

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve._models import one_thread
from cpmsolve.oracles import Assignment, Custom, Explicit, Solution, Subset
from tests.conftest import at_release
from tests.learners.bayesian import play

DIAGONAL = [(0, 0), (1, 1), (2, 2)]


def test_the_gain_on_known_outcomes_counts_volumes_prices_and_what_really_ran():
    means = np.array([0.25, 0.5, 1.0])
    game = cpm.Game(
        Subset(3, 1), cpm.SemiBandit(), (means, means), volume=4, known=[0, 0, -1], change_cost=0.125
    )
    learner = cpm.Learner(game, baseline=[0])
    learner.tell(learner.ask(), 1.0)  # 3 against 1, less one change
    learner.tell(learner.ask(game=game.replace(volume=8)), 0.5, ran=[1])  # 4 against 2, less one change
    learner.cancel(learner.ask(previous=[2]), used=False)
    gain = learner.gain()
    assert (gain.low, gain.estimate, gain.high, gain.so_far.estimate) == (2, 2, 2, 3.75)
    assert learner.gain(against=[1]).estimate == 1


@pytest.mark.release
def test_it_starts_from_the_baseline_and_leaves_a_bad_one():
    learner = cpm.Learner(cpm.Game(Assignment(3, 3), cpm.AuditedSum(2)), baseline=DIAGONAL, seed=0)
    assert learner.recommend().solution == learner.baseline
    means = 0.8 - 0.6 * np.eye(3).ravel()
    so_far = sum((action.solution.x - learner.baseline.x) @ means for action in play(learner, means, 200))
    gain = learner.gain(confidence=0.99)
    assert 0 < gain.low < 1.8 < gain.high
    assert gain.so_far.low < so_far < gain.so_far.high


@pytest.mark.release
def test_the_loss_against_a_good_baseline_stays_within_max_loss():
    game, means = cpm.Game(Subset(8, 1), cpm.SemiBandit()), np.r_[0.6, np.full(7, 0.3)]
    free, held = (
        sum(
            0.6 - action.solution.x @ means
            for action in play(cpm.Learner(game, baseline=[0], max_loss=most, seed=0), means, 100)
        )
        for most in (None, 2)
    )
    assert 0 < held <= 2 < free


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": [(0, 0), (1, 0), (2, 2)]}, "baseline is not a solution"),
        ({"baseline": [(0, 9)]}, "baseline has unknown names"),
        ({"max_loss": -1}, "max_loss"),
        ({"half_life": 0}, "half_life"),
        ({"solves": 0}, "solves"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cpm.Learner(cpm.Game(Assignment(3, 3), cpm.SemiBandit()), **options)


@pytest.mark.parametrize(("horizon", "ends_on"), [(3, 0), (400, 1)])
def test_a_change_is_made_only_if_it_repays_its_price_in_the_steps_left(horizon, ends_on):
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit(), ([0.5, 0.6], [0.5, 0.6]), change_cost=1)
    learner = cpm.Learner(game, horizon=horizon, baseline=[0])
    assert [learner.ask() for _ in range(3)][-1].solution.items == [ends_on]


def test_a_limit_on_changes_does_not_trap_it():
    means = np.array([[0.5, 0.7, 0], [0, 0.5, 0.7], [0.7, 0, 0.5]])  # every swap is worse, but two are better
    game = cpm.Game(Assignment(3, 3), cpm.SemiBandit(), (means, means), max_changes=2)
    learner = cpm.Learner(game, horizon=100, baseline=DIAGONAL, seed=0)
    played = [set(DIAGONAL), *(set(learner.ask().solution.items) for _ in range(4))]
    assert max(len(after - before) for before, after in pairwise(played)) == 2
    assert played[-1] == {(0, 1), (1, 2), (2, 0)}


def counting(calls, **options):
    def top_item(weights):
        calls.append(weights)
        if len(calls) > options.get("patience", math.inf):
            raise cpm.TimeLimit("out of time")
        return np.eye(4)[weights.argmax()]

    return cpm.Game(Custom(top_item, 4), cpm.SemiBandit())


@pytest.mark.parametrize("make", [cpm.Thompson, lambda game, seed: cpm.Learner(game, seed=seed, solves=1)])
def test_one_solve_an_ask_is_enough_to_learn(make):
    calls = []
    learner = make(counting(calls), seed=0)
    for seed in range(50):
        calls.clear()
        play(learner, [0.1, 0.2, 0.9, 0.3], 1, seed=seed)
        assert len(calls) <= 1
    assert learner.recommend().solution.items == [2]


@pytest.mark.parametrize("make", [cpm.Learner, cpm.Thompson])
def test_an_oracle_that_runs_out_of_time_leaves_a_solution_that_is_held(make):
    assert len(play(make(counting([], patience=2), seed=0), [0.5] * 4, 5)) == 5
    with pytest.raises(cpm.TimeLimit):
        make(counting([], patience=0)).ask()


def test_a_restricted_step_takes_few_solves():
    calls = []
    learner = cpm.Learner(counting(calls), seed=0)
    learner.ask()
    calls.clear()
    for _ in range(20):
        learner.tell(learner.ask(unavailable=[0]), 1)
    assert 0 < len(calls) <= 4 * 20


def test_printing_starts_no_long_work():
    calls = []

    def slow(weights):
        calls.append(time.sleep(0.02))
        return np.eye(4)[weights.argmax()]

    assert "call gap_bound()" in str(cpm.Learner(cpm.Game(Custom(slow, 4), cpm.SemiBandit())).recommend())
    assert len(calls) == 1


def test_an_unknown_gap_is_not_called_zero():
    class Stubborn:
        n = 2

        def best(self, weights):
            return Solution([1, 0], weights[0], optimal=False)

    for oracle in Stubborn(), Custom(lambda weights: [1, 0], 2, exact=False):
        recommendation = cpm.Learner(cpm.Game(oracle, cpm.SemiBandit())).recommend()
        assert recommendation.gap_bound() == math.inf
        assert "that the oracle can find" in str(recommendation)


def test_unused_outcomes_do_not_stop_exploration():
    vectors = np.zeros((3, 1400))
    vectors[:, :2] = [[1, 0], [0, 1], [0.4, 0.4]]
    feedback = cpm.Linear(lambda solution: np.eye(2, 1400) if solution.x[0] == 0.4 else [])
    learner = cpm.Learner(cpm.Game(Explicit(vectors), feedback), horizon=1000, seed=0)
    play(learner, np.r_[0.2, 0.8, np.full(1398, 0.5)], 40)
    assert learner.estimate[1] > learner.estimate[0] + 0.2


def test_too_many_outcomes_are_refused_with_the_limit():
    with pytest.raises(ValueError, match="limited to 10,000,000 outcomes"):
        cpm.Learner(cpm.Game(Subset(10_000_001, 1), cpm.SemiBandit()))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_forked_while_another_thread_learns_does_not_hang():
    import multiprocessing

    learner = cpm.Learner(cpm.Game(Subset(3, 1), cpm.SemiBandit()))
    learner.ask()
    inside, done = threading.Event(), threading.Event()

    def busy():
        with one_thread:
            inside.set()
            done.wait()

    threading.Thread(target=busy).start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(target=learner.ask)
    child.start()
    done.set()
    child.join(20)
    code = child.exitcode
    child.kill()
    assert code == 0


@pytest.mark.parametrize("seed", [0, *at_release(1, 2, 3, 4)])
def test_max_loss_keeps_enough_to_pay_for_the_way_back(seed):
    rng, means = np.random.default_rng(seed), np.array([0.6, 0.6, 0.3, 0.3])
    game = cpm.Game(Subset(4, 2), cpm.SemiBandit(), change_cost=1)
    learner = cpm.Learner(game, baseline=[0, 1], max_loss=3, seed=seed)
    played = [learner.baseline.x]
    for _ in range(60):
        action = learner.ask()
        learner.tell(action, action.matrix @ rng.normal(means, 0.05))
        played.append(action.solution.x)
    losses = (played[0] - played[1:]) @ means + (np.diff(played, axis=0) > 0).sum(axis=1)
    assert losses.cumsum().max() <= 3


def test_the_gain_so_far_pays_for_the_changes_that_really_ran(tmp_path):
    game, options = cpm.Game(Subset(4, 2), cpm.SemiBandit(), change_cost=10), {"baseline": [0, 1]}
    study = cpm.Study(tmp_path / "s.db", game, options=options)
    for learner in cpm.Learner(game, **options), study:
        for day in range(9):
            learner.tell(learner.ask(), [0.5, 0.5], ran=[[0, 1], [2, 3]][day % 2])
        assert learner.gain().so_far.estimate == pytest.approx(-8 * 2 * 10, abs=1)
    relearned = cpm.Study(tmp_path / "s.db", game, options=options | {"horizon": 99}, update=True)
    assert relearned.gain().so_far.estimate == pytest.approx(-8 * 2 * 10, abs=1)
