"""How `Learner` explores."""

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Custom, Explicit, Ranking, Subset
from tests.learners.bayesian import play, regrets

MEANS = np.array([[0.2, 0.9], [0.8, 0.3]])


def silent(observers):
    """Only matchings of one pair report, and they are never the best."""
    feedback = cpm.Linear(lambda s: [s.x] if len(s.indices) == 1 else [], observers)
    return cpm.Game(Assignment(2, 2, partial=True), feedback)


@pytest.mark.release
@pytest.mark.parametrize("observers", [np.eye(4), None])
def test_it_pays_for_feedback_where_good_solutions_show_none(observers):
    lost = regrets(cpm.Learner(silent(observers), horizon=600, seed=0), MEANS, 600)
    assert lost.sum() < 80  # a coin flip between the two full matchings loses 360
    assert lost[300:].sum() < lost[:300].sum() / 2


def test_it_finds_an_informative_solution_that_no_weights_make_best():
    feedback = cpm.Linear(lambda s: np.eye(2) if s.x[0] == 0.4 else [])
    learner = cpm.Learner(cpm.Game(Explicit([[1, 0], [0, 1], [0.4, 0.4]]), feedback), horizon=1000, seed=0)
    play(learner, [0.2, 0.8], 40)
    assert learner.estimate[1] - learner.estimate[0] > 0.3


def test_an_unavailable_observer_is_not_played():
    learner = cpm.Learner(silent(np.eye(4)), horizon=1000, seed=0)
    assert {learner.ask(unavailable=[(0, 0), (0, 1), (1, 0)]).solution.items[0] for _ in range(4)} == {(1, 1)}


def test_a_game_that_shows_nothing_is_played_on_the_prior():
    game = cpm.Game(Subset(3, 1), cpm.Linear(lambda s: []))
    actions = play(cpm.Learner(game, prior=[0.2, 0.6, 0.5], seed=0), [0.5] * 3, 5)
    assert [action.solution.items for action in actions] == [[1]] * 5


def test_it_buys_no_information_that_the_steps_left_cannot_repay():
    short, long = (cpm.Learner(silent(np.eye(4)), horizon=horizon, seed=0) for horizon in (3, 3000))
    assert not any(action.exploring for action in play(short, MEANS, 3))
    assert all(action.exploring for action in play(long, MEANS, 3))
    assert any(action.exploring for action in play(short, MEANS, 100)), "past the horizon, it learns again"


@pytest.mark.release
def test_a_misleading_prior_is_overcome():
    means = np.linspace(0.2, 0.9, 5)
    learner = cpm.Learner(cpm.Game(Ranking(5), cpm.TopItems(1)), prior=means[::-1], seed=0)
    play(learner, means, 250)
    assert learner.recommend().solution.items[0] == 4


@pytest.mark.release
def test_it_loses_less_than_thompson_sampling_when_few_pairs_are_audited():
    game, tables = cpm.Game(Assignment(8, 8), cpm.AuditedSum(2)), np.random.default_rng(0).random((4, 64))
    ours, theirs = (
        sum(regrets(make(game, seed=0), means, 500).sum() for means in tables)
        for make in (cpm.Learner, cpm.Thompson)
    )
    assert ours < 0.85 * theirs


@pytest.mark.release
def test_a_step_takes_few_solves_and_fewer_as_the_run_goes_on():
    calls, most = [], 4.5

    def top_item(weights):
        calls.append(weights)
        return np.eye(4)[weights.argmax()]

    learner = cpm.Learner(cpm.Game(Custom(top_item, 4), cpm.SemiBandit()), seed=0)
    play(learner, [0.1, 0.2, 0.9, 0.3], 40)
    assert len(calls) < most * 40
    play(learner, [0.1, 0.2, 0.9, 0.3], 960)
    assert len(calls) < most * 150
    assert learner.recommend().solution.items == [2]
