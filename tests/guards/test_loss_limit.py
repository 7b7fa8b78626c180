"""The loss limit holds whatever the model believes, and still lets a poor baseline go."""

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Subset
from tests.conftest import at_release
from tests.learners.bayesian import Averages, Stubborn, play

GOOD_FIRST = np.r_[np.full(4, 0.7), np.full(8, 0.4)]
MISLED = 1 - GOOD_FIRST


def losses(learner, means, steps, **options):
    """The running loss against the baseline, with the price of changes."""
    played = np.array(
        [learner.baseline.x, *(each.solution.x for each in play(learner, means, steps, **options))]
    )
    changes = (np.diff(played, axis=0) > 0).sum(axis=1)
    lost = (played[0] - played[1:]) @ means * (1 if learner.game.oracle.maximize else -1)
    return np.cumsum(lost + learner.game.change_cost * changes)


@pytest.mark.parametrize(
    ("feedback", "options", "delay"),
    [
        (cpm.SemiBandit(), {}, 0),
        (cpm.SemiBandit(), {}, 20),
        (cpm.TotalReward(), {}, 0),
        (cpm.AuditedSum(2), {}, 0),
        (cpm.SemiBandit(), {"max_changes": 1}, 0),
        (cpm.SemiBandit(), {"change_cost": 0.1}, 0),
    ],
)
@pytest.mark.parametrize("seed", [0, *at_release(1)])
def test_it_holds_against_a_model_that_is_sure_and_wrong(feedback, options, delay, seed):
    game = cpm.Game(Subset(12, 4), feedback, **options)
    learner = cpm.Learner(game, baseline=range(4), max_loss=8, model=Stubborn(MISLED), seed=seed)
    assert 0 < losses(learner, GOOD_FIRST, 50, seed=seed, delay=delay).max() <= 8


def test_it_holds_for_costs():
    game = cpm.Game(Subset(12, 4, maximize=False), cpm.SemiBandit())
    learner = cpm.Learner(game, baseline=range(4), max_loss=5, model=Stubborn(GOOD_FIRST), seed=0)
    assert 0 < losses(learner, MISLED, 50).max() <= 5


def test_asks_that_are_never_told_count_in_full():
    game = cpm.Game(Subset(12, 4), cpm.SemiBandit())
    learner = cpm.Learner(game, baseline=range(4), max_loss=5, model=Stubborn(MISLED), seed=0)
    lost = 0
    for turn in range(30):
        action = learner.ask()
        lost += (learner.baseline.x - action.solution.x) @ GOOD_FIRST
        if turn % 2:
            learner.cancel(action)
    assert 0 < lost <= 5


def test_it_leaves_a_poor_baseline_by_small_moves_where_a_whole_one_is_too_risky():
    means, game = np.r_[np.full(20, 0.2), np.full(20, 0.7)], cpm.Game(Subset(40, 20), cpm.SemiBandit())
    learner = cpm.Learner(game, baseline=range(20), max_loss=4, model=Averages(), seed=0)
    moves = [int(action.solution.x[20:].sum()) for action in play(learner, means, 40)]
    assert 0 < next(filter(None, moves)) <= 4
    assert moves[-1] >= 18


def test_a_limit_of_zero_moves_only_to_what_is_known_to_be_better():
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit())
    learner = cpm.Learner(game, baseline=[0], max_loss=0, model=Averages(), seed=0)
    assert {action.solution.items[0] for action in play(learner, [0.3, 0.8], 20)} == {0}
    learner.observe([1], 0.8, count=100), learner.observe([0], 0.3, count=100)
    assert learner.ask().solution.items == [1]


@pytest.mark.release
@pytest.mark.parametrize(("sight", "least", "most"), [(1, 0, 6), (-1, -200, -40)])
def test_with_new_names_it_keeps_near_an_old_rule_that_sees_all_and_leaves_a_bad_one(sight, least, most):
    rng, learner, lost = np.random.default_rng(0), None, [0]
    for turn in range(120):
        jobs, means = [f"job {turn}.{place}" for place in range(3)], rng.random(6)
        game = cpm.Game(Assignment(["a", "b"], jobs, capacity=3), cpm.SemiBandit())
        learner, old = learner or cpm.Learner(game, max_loss=6, seed=0), game.oracle.best(sight * means)
        action = learner.ask(game=game, baseline=old)
        learner.tell(action, action.matrix @ (rng.random(6) < means))
        lost.append(lost[-1] + (old.x - action.solution.x) @ means)
    assert max(lost) <= 6
    assert least < lost[-1] <= most


def test_with_open_bounds_it_plays_the_baseline_until_a_report_gives_the_scale():
    learner = cpm.Learner(
        cpm.Game(Subset(4, 2), cpm.SemiBandit(), (None, None)), baseline=[2, 3], max_loss=50
    )
    assert [learner.ask().solution.items for _ in range(3)] == [[2, 3]] * 3


def test_it_needs_a_baseline():
    with pytest.raises(ValueError, match="max_loss needs a baseline"):
        cpm.Learner(cpm.Game(Subset(2, 1), cpm.SemiBandit()), max_loss=1).ask()
