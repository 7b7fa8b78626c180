"""What holds for every learner."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment
from tests.conftest import at_release
from tests.reference import bernoulli, play

LEARNERS = {
    "GCB": partial(cpm.GCB, alpha=0.05, tolerance=0.1),
    "PEGE": cpm.PEGE,
    "PEGE2": partial(cpm.PEGE2, horizon=100),
    "BestSearch": partial(cpm.BestSearch, epsilon=2.5),
    "Thompson": cpm.Thompson,
    "Learner": cpm.Learner,
}
OUTCOMES = bernoulli(0.2 + 0.6 * np.eye(3), 80)


@pytest.fixture(params=LEARNERS)
def make(request):
    def learner(bounds=(0, 1), **options):
        oracle = Assignment(["ann", "bo", "cy"], ["a", "b", "c"], **options)
        return LEARNERS[request.param](cpm.Game(oracle, cpm.AuditedSum(2), bounds), seed=0)

    return learner


def seen(actions):
    return [(action.solution, action.observed, action.exploring) for action in actions]


def test_before_any_data_the_estimate_is_the_middle_and_the_gap_is_open(make):
    learner = make((10, 30))
    assert learner.estimate == pytest.approx([20] * 9)
    assert 0 < learner.recommend().gap_bound() <= 60 + 1e-6


def test_an_action_names_what_its_matrix_adds_up(make):
    learner = make()
    action = learner.ask()
    assert action.matrix.shape == (1, 9)
    assert action.observed == [[learner.game.oracle.labels[i] for i in action.matrix.indices]]
    assert set(action.observed[0]) < set(action.solution.items)


REFUSED = [
    (2.5, "outside its possible range.*0 to 2"),
    (-0.1, "outside its possible range"),
    (np.nan, "nan"),
    ([1, 1], "length 1"),
    ([], "length 1"),
    ("1", "real numbers"),
    (None, "cancel"),
]


def test_refused_feedback_names_the_cause_and_changes_nothing(make):
    learner, untouched = make(), make()
    action = learner.ask()
    for y, message in REFUSED:
        with pytest.raises((ValueError, TypeError), match=message):
            learner.tell(action, y)
    learner.tell(action, 1)
    untouched.tell(untouched.ask(), 1)
    assert seen(play(learner, OUTCOMES[:10])) == seen(play(untouched, OUTCOMES[:10]))


def test_an_action_is_answered_once_and_only_to_its_own_learner(make):
    learner = make()
    told, cancelled, waiting = learner.ask(), learner.ask(), learner.ask()
    learner.tell(told.id, [1])
    learner.cancel(cancelled)
    assert learner.pending() == [waiting]
    for action, message in (
        (told, "already"),
        (cancelled, "already"),
        (7, "never asked"),
        (make().ask(), "this learner"),
    ):
        with pytest.raises(ValueError, match=f"unknown action.*{message}"):
            learner.tell(action, 1)
        with pytest.raises(ValueError, match="unknown action"):
            learner.cancel(action)


def test_looking_changes_no_later_action(make):
    watched, actions = make(), []
    for v in OUTCOMES[:14]:
        actions += play(watched, [v])
        watched.recommend().gap_bound(), watched.intervals(), watched.estimate
    assert seen(actions) == seen(play(make(), OUTCOMES[:14]))


@pytest.mark.parametrize(
    "duplicate", [lambda learner: pickle.loads(pickle.dumps(learner)), *at_release(copy.deepcopy)]
)
def test_a_copy_goes_on_as_the_original_does(make, duplicate):
    learner = make()
    play(learner, OUTCOMES[:14])
    assert seen(play(duplicate(learner), OUTCOMES[14:30])) == seen(play(learner, OUTCOMES[14:30]))


@pytest.mark.release
def test_actions_do_not_depend_on_the_oracles_earlier_calls(make):
    fresh, used = make(backend="hungarian"), make(backend="hungarian")
    actions = []
    for step, v in enumerate(OUTCOMES):
        used.game.oracle.best(np.random.default_rng(step).random(9))
        actions += play(used, [v.round()])
    assert seen(actions) == seen(play(fresh, OUTCOMES))


def test_confidence_is_a_share(make):
    with pytest.raises(ValueError, match="confidence must be between 0 and 1"):
        make().recommend().gap_bound(95)
