"""A user's own model, in a learner, in a study and in the conformance suite."""

from functools import partial

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Subset
from cpmsolve.testing import check_learner, check_model
from tests.learners.bayesian import Averages, Stubborn, play

GAME, MEANS = cpm.Game(Subset(4, 2), cpm.SemiBandit()), [0.1, 0.9, 0.2, 0.8]


@pytest.mark.parametrize("make", [cpm.Learner, cpm.Thompson])
def test_a_learner_follows_its_own_copy_of_the_model(make):
    model = Averages()
    learner = make(GAME, model=model, seed=0)
    play(learner, MEANS, 60)
    assert learner.recommend().solution.items == [1, 3]
    assert not model.seen
    assert sum(draws for draws, _ in learner.model.seen.values()) == 120


def test_a_learner_with_it_and_every_guard_keeps_the_promises_of_a_learner():
    options = {"baseline": [0, 1], "max_loss": 5, "holdout": 0.2, "budget": cpm.Budget(50, steps=10)}
    check_learner(
        partial(cpm.Learner, model=Averages(), **options), GAME.replace(spend=[1, 2, 3, 4]), steps=20
    )


def test_a_study_saves_its_attributes_and_teaches_it_again_after_a_correction(tmp_path):
    path, options = tmp_path / "s.db", {"model": Averages()}
    with cpm.Study(path, GAME, options=options, seed=0) as study:
        first = play(study, MEANS, 10)
    with cpm.Study(path, options=options) as study:
        play(study, MEANS, 1)
        study.amend(first[0], [1, 1])
        assert sum(draws for draws, _ in study.learner.model.seen.values()) == 22


def test_feedback_that_it_refuses_changes_nothing():
    learner = cpm.Learner(cpm.Game(Subset(4, 2), cpm.TotalReward()), model=Averages(), baseline=[0, 1])
    action = learner.ask()
    with pytest.raises(ValueError, match="own outcome"):
        learner.tell(action, 1)
    assert learner.pending() == [action]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"model": Averages}, TypeError, "instance of a subclass"),
        ({"model": Averages(), "half_life": 5}, ValueError, "half_life is an option of the default model"),
        ({"model": Stubborn([0.5])}, TypeError, "one mean for each of the step's 4 items"),
    ],
)
def test_a_model_that_does_not_fit_is_named(options, error, message):
    with pytest.raises(error, match=message):
        cpm.Learner(GAME, **options).ask()


def test_the_default_model_and_a_sound_one_pass_the_suite():
    check_model(Averages())
    check_model(lambda game: cpm.Learner(game).model, steps=20)


class Restless(Averages):
    def posterior(self, step):
        self.noise *= 1.01
        return super().posterior(step)


class Forgetful(Averages):
    def state(self):
        return {}


class Unsaveable(Averages):
    def learn(self, observation):
        super().learn(observation)
        self.last = observation


class Positional(Averages):
    def posterior(self, step):
        found = super().posterior(step)
        return cpm.Posterior(
            found.mean[np.argsort(list(map(str, step.game.oracle.labels)))], found.variance, 1
        )


class Overconfident(Averages):
    def posterior(self, step):
        found = super().posterior(step)
        found.draw = lambda rng: found.mean
        return found


class Deaf(Averages):
    def learn(self, observation):
        pass


@pytest.mark.parametrize(
    ("model", "promise"),
    [
        (Restless, "changes nothing"),
        (Forgetful, "restores the state"),
        (Unsaveable, "plain values"),
        (Positional, "goes by name"),
        (Overconfident, "`draw` agrees"),
        (Deaf, "towards the feedback"),
    ],
)
def test_the_suite_names_the_promise_that_a_model_breaks(model, promise):
    with pytest.raises(AssertionError, match=promise):
        check_model(model())
