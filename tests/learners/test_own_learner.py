"""A learner written on public names, and the check that tells a sound one from a broken one."""

import random
import re
from collections import Counter, OrderedDict, defaultdict
from functools import partial

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.testing import check_learner
from tests.conftest import ROOT, at_release
from tests.learners.test_interface import LEARNERS
from tests.study.helpers import exact, play, roster, seen, skills

_manual = {}
exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/your-learner.md").read_text("utf-8"), re.S)[1], _manual)
EpsilonGreedy = _manual["EpsilonGreedy"]


@pytest.mark.parametrize("learner", [*LEARNERS.values(), EpsilonGreedy], ids=[*LEARNERS, "the manual's"])
@pytest.mark.parametrize("everything", [False, *at_release(True)], ids=["briefly", "in full"])
def test_it_passes_the_check(learner, everything):
    options = {"steps": 20} if everything else {"game": roster(), "steps": 3}
    assert check_learner(learner, **options) is None


class OwnDice(EpsilonGreedy):
    def choose(self, step):
        return step.play(step.solve(np.array([random.random() for _ in range(step.game.n)])))


class Restless(EpsilonGreedy):
    def predict(self, game):
        self.reads = getattr(self, "reads", 0) + 1
        return np.random.default_rng(self.reads).random(game.n)


class Secretive(EpsilonGreedy):
    def state(self):
        return super().state() | {"totals": {}}


class Hasty(EpsilonGreedy):
    turn = 0

    def choose(self, step):
        self.turn += 1
        return step.play(step.solve(np.sin(self.turn * np.arange(step.game.n)) + 1))


class Careless(EpsilonGreedy):
    def choose(self, step):
        return step.play(step.game.oracle.best(self.predict(step.game)))


class Nosy(EpsilonGreedy):
    def choose(self, step):
        return step.play(step.solve(self.predict(step.game)), audit=[0, 1])


class Listy(EpsilonGreedy):
    def predict(self, game):
        return super().predict(game).tolist()


class Opaque(EpsilonGreedy):
    def learn(self, observation):
        self.model = object()


@pytest.mark.parametrize(
    ("learner", "promise"),
    [
        (OwnDice, "same seed"),
        (Restless, "changes no action"),
        (Secretive, "restores the state"),
        (Hasty, "fails in the oracle"),
        (Careless, "unavailable"),
        (Nosy, "only for the feedback"),
        (Listy, "numpy array"),
        (Opaque, "plain values"),
    ],
)
def test_the_check_names_a_broken_promise(learner, promise):
    with pytest.raises(AssertionError, match=promise):
        check_learner(learner, steps=20)


class Rotating(cpm.Learner):
    """Never uses a pair more than three times."""

    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.uses = Counter()

    def choose(self, step):
        worn = [self.uses[label] >= 3 for label in step.game.oracle.labels]
        solution = step.solve(self.predict(step.game) - worn)
        self.uses.update(solution.items)
        return step.play(solution)


class Caching(EpsilonGreedy):
    """One attribute starts as None, and becomes a game, which a study does not save."""

    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.last_game, self.size = None, 0

    def choose(self, step):
        if step.game is not self.last_game:
            self.last_game, self.size = step.game, step.game.n
        return step.play(step.solve(self.rng.random(self.size)))


@pytest.mark.parametrize("learner", [EpsilonGreedy, Rotating, Caching])
def test_a_reopened_study_of_a_users_class_acts_as_it_does_in_memory(tmp_path, learner):
    path, actions = tmp_path / "s.db", []
    cpm.Study(path, roster(), learner=learner, seed=1)
    for _ in range(8):
        with cpm.Study(path, learner=learner) as study:
            actions += play(study, 1)
    assert [*map(seen, actions)] == [*map(seen, play(learner(roster(), seed=1), 8))]
    with pytest.raises(ValueError, match="pass the learner again"):
        cpm.Study(path)


class Counting(EpsilonGreedy):
    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.by_worker, self.by_task, self.recent = defaultdict(Counter), [Counter()], OrderedDict()
        self.guesses = defaultdict(lambda: {"mean": self.rng.random()})

    def learn(self, observation):
        for worker, task in observation.observed[0]:
            self.by_worker[worker][task] += 1
            self.by_task[0][task] += 1
            self.recent[worker] = self.guesses[worker]["mean"]
            self.recent.move_to_end(worker)


def test_a_users_dicts_keep_their_classes_inside_other_containers(tmp_path):
    study, plain = (
        cpm.Study(tmp_path / "s.db", roster(), learner=Counting, seed=0),
        Counting(roster(), seed=0),
    )
    play(study, 1)
    play(plain, 1)
    restored = study.learner
    for learner in restored, plain:
        learner.observe([("ann", "sales"), ("bob", "sales")], 1)
        play(learner, 5)
    for name in "by_worker", "by_task", "recent":
        assert getattr(restored, name) == getattr(plain, name)
    assert restored.rng.random() == plain.rng.random()


def test_a_users_learner_forgets_what_was_amended(tmp_path):
    study = cpm.Study(tmp_path / "s.db", roster(), learner=EpsilonGreedy)
    (action,) = play(study, 1)
    study.amend(action, 2)
    assert exact(action) < 2
    assert list(study.learner.totals.values()) == [1, 1]


class Wrapper:
    def __init__(self, game, seed=None):
        self.inner = cpm.Thompson(game, seed=seed)

    def __getattr__(self, name):
        return getattr(self.inner, name)


def test_compare_takes_a_wrapper_and_a_users_class():
    learners = [Wrapper, cpm.Thompson, partial(EpsilonGreedy, epsilon=1)]
    summary = cpm.compare(learners, roster(), cpm.Bernoulli(skills(roster())), 30, runs=1, seed=0).summary()
    assert (
        summary.regret["Wrapper"] == summary.regret["Thompson"] != summary.regret["EpsilonGreedy(epsilon=1)"]
    )
