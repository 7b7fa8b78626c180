import enum
from collections import namedtuple
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve import oracles
from tests.conftest import at_release
from tests.study.games import GAMES, best_of, showing
from tests.study.helpers import TASKS, WORKERS, contents, exact, play, roster, seen, skills, sql

LEARNERS = {
    "Learner": {"horizon": 200},
    "Thompson": {},
    "GCB": {"alpha": 0.002},
    "PEGE": {},
    "PEGE2": {"horizon": 60},
    "BestSearch": {"epsilon": 2.9},
}


def script(learner_at, steps, adaptive):
    """Feedback that is noisy, late, out of order, cancelled or lost. `learner_at()` serves each call."""
    rng, waiting, actions = np.random.default_rng(1), [], []
    for step in range(steps):
        absent = [WORKERS[step % 4]] if adaptive and step % 5 == 0 else []
        waiting.append(learner_at().ask(unavailable=absent))
        actions.append(seen(waiting[-1]))
        while waiting and rng.random() < 0.6:
            action = waiting.pop(rng.integers(len(waiting)))
            if rng.random() < 0.1:
                learner_at().cancel(action.id)
            else:
                learner_at().tell(action.id, rng.binomial(2, exact(action) / 2))
        if adaptive and step % 7 == 0:
            learner_at().observe([("cy", "sales")], 1)
    return actions, learner_at().estimate.tolist()


@pytest.mark.parametrize(
    "closed", [True, pytest.param(False, marks=pytest.mark.release)], ids=["closed", "abandoned"]
)
@pytest.mark.parametrize(
    "name",
    [
        name if name in ("Learner", "GCB") else pytest.param(name, marks=pytest.mark.release)
        for name in LEARNERS
    ],
)
def test_a_study_reopened_before_every_call_acts_as_a_learner_in_memory(path, name, closed):
    learner, options = getattr(cpm, name), LEARNERS[name]
    studies = [cpm.Study(path, roster(), learner=learner, options=options, seed=3)]

    def reopened():
        if closed:
            studies[0].close()
        studies[0] = cpm.Study(path)
        return studies[0]

    plain = learner(roster(), seed=3, **options)
    assert script(reopened, 32, name in ("Learner", "Thompson")) == script(
        lambda: plain, 32, name in ("Learner", "Thompson")
    )


@pytest.mark.release
def test_studies_that_share_a_file_act_as_one_learner(path):
    studies, rng = [cpm.Study(path, roster(), seed=3) for _ in range(3)], np.random.default_rng(0)
    plain = cpm.Learner(roster(), seed=3)
    assert script(lambda: studies[rng.integers(3)], 45, True) == script(lambda: plain, 45, True)


@pytest.mark.parametrize("learner", [cpm.PEGE, *at_release(cpm.Learner)])
def test_reopening_changes_no_action_after_an_amendment_or_an_update(tmp_path, learner):
    def run(path, reopen):
        study, actions = cpm.Study(path, roster(partial=True), learner=learner, seed=0), []
        for step in range(24):
            study = cpm.Study(path) if reopen else study
            actions.append(study.ask())
            if step >= 3:
                study.tell(actions[-3], exact(actions[-3]))
            if step % 8 == 5:
                study.amend(actions[-4], exact(actions[-4]) / 2)
            if step == 14:
                study.update(roster(["eve", *WORKERS[1:]], partial=True))
        return [*map(seen, actions)], study.estimate.tolist()

    assert run(tmp_path / "a.db", True) == run(tmp_path / "b.db", False)


@pytest.mark.release
def test_a_large_problem_reopens_as_exactly_as_a_small_one(path):
    game = roster(40, 40)
    cpm.Study(path, game, seed=0)
    actions = []
    for _ in range(4):
        with cpm.Study(path) as study:
            actions += play(study, 2)
    assert [*map(seen, actions)] == [*map(seen, play(cpm.Learner(game, seed=0), 8))]


def test_looking_at_a_study_changes_no_action(path):
    study, plain = cpm.Study(path, roster(), seed=1), cpm.Learner(roster(), seed=1)

    def looked_at():
        study.recommend(), study.intervals(), study.learner.ask()
        return study

    assert script(looked_at, 15, True) == script(lambda: plain, 15, True)


def test_a_study_with_no_seed_draws_one_and_keeps_it(path, tmp_path):
    cpm.Study(path, roster(), learner=cpm.Thompson)
    cpm.Study(path).copy_to(copy := tmp_path / "copy.db")
    assert [*map(seen, play(cpm.Study(path), 5))] == [*map(seen, play(cpm.Study(copy), 5))]


@pytest.mark.parametrize("name", GAMES)
def test_a_game_of_built_in_parts_reopens_from_the_file_alone(path, name):
    game = GAMES[name]()
    plain = cpm.Thompson(game, seed=0)
    with cpm.Study(path, game, learner=cpm.Thompson, seed=0) as study:
        assert [*map(seen, play(study, 2))] == [*map(seen, play(plain, 2))]
        study.ask()
    expected, study = plain.ask(), cpm.Study(path)
    (stored,) = study.pending()
    assert seen(stored) == seen(expected)
    assert (stored.matrix != expected.matrix).nnz == 0
    for field in "value", "offset", "optimal", "bound", "variables":
        assert getattr(stored.solution, field) == getattr(expected.solution, field)
    assert [*map(type, study.game.oracle.labels)] == [*map(type, game.oracle.labels)]
    assert seen(study.ask()) == seen(plain.ask())
    assert len(cpm.Study(path, GAMES[name]()).history()) == 2
    assert len(study.plan()) == sum(study.explain(label).chosen for label in game.oracle.labels)


@pytest.mark.parametrize("label", [object(), namedtuple("Pair", "a b")(1, 2), float("nan")])
def test_a_label_that_would_not_come_back_is_refused_before_a_file_is_made(path, label):
    with pytest.raises((TypeError, ValueError), match="cannot store"):
        cpm.Study(path, cpm.Game(oracles.Subset(["a", label], 1), cpm.SemiBandit()))
    assert contents(path) is None


class Shift(enum.StrEnum):
    DAY = "day"


class Line(enum.IntEnum):
    NORTH = 1


REPEATED_HOUR = datetime(2026, 11, 1, 1, tzinfo=ZoneInfo("America/New_York"))
SKIPPED_HOUR = datetime(2026, 3, 8, 2, 30, tzinfo=ZoneInfo("America/New_York"))


@pytest.mark.parametrize(
    "label", [Shift.DAY, Line.NORTH, REPEATED_HOUR, REPEATED_HOUR.replace(fold=1), SKIPPED_HOUR]
)
def test_a_label_is_known_again_as_a_learner_in_memory_knows_it(path, label):
    game = cpm.Game(oracles.Assignment([label, "other"], ["job"]), cpm.SemiBandit())
    cpm.Study(path, game).ask(label, pin=[(label, "job")])
    study = cpm.Study(path, game)
    assert study.action(label).solution.items == [(label, "job")]
    study.tell(0, {(label, "job"): 1})
    assert study.ask(unavailable=[label]).solution.items == [("other", "job")]


@pytest.mark.parametrize("game", [best_of, showing])
def test_a_game_with_a_function_is_needed_again_and_another_is_refused(path, game):
    plain = cpm.Thompson(game(2), seed=0)
    play(cpm.Study(path, game(2), learner=cpm.Thompson, seed=0), 3), play(plain, 3)
    with pytest.raises(ValueError, match="pass the game again"):
        cpm.Study(path)
    with pytest.raises(ValueError, match="function answers differently"):
        cpm.Study(path, game(3))
    assert seen(cpm.Study(path, game(2)).ask()) == seen(plain.ask())


def test_a_function_that_answers_at_random_does_not_lock_its_owner_out(path):
    rng = np.random.default_rng(0)
    game = cpm.Game(oracles.Custom(lambda w: w + rng.normal(size=40) > 0.5, 40), cpm.SemiBandit())
    asked = cpm.Study(path, game, learner=cpm.Thompson).ask()
    assert cpm.Study(path, game).pending() == [asked]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"game": roster(WORKERS[::-1])}, "labels differ"),
        ({"game": roster(capacity=2)}, "oracle differs"),
        ({"game": roster(s=1)}, "feedback differs"),
        ({"game": roster(bounds=(0, 2))}, "bounds differ"),
        ({"learner": cpm.PEGE}, "learner is PEGE, but the study runs GCB"),
        ({"options": {"alpha": 2}}, "options differ"),
        ({"seed": 5}, "began with 4"),
    ],
)
def test_reopening_with_anything_different_is_refused(path, given, message):
    cpm.Study(path, roster(), learner=cpm.GCB, options={"alpha": 1}, seed=4)
    before = contents(path)
    with pytest.raises(ValueError, match=message):
        cpm.Study(path, **given)
    assert contents(path) == before
    assert cpm.Study(path, roster(), learner=cpm.GCB, options={"alpha": 1}, seed=4).learner.alpha == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"game": "roster"}, "game must be a Game"),
        ({"learner": lambda game: None}, "learner must be one of"),
        ({"options": {"alhpa": 1}}, "alhpa"),
        ({"options": {"seed": 1}}, "seed to the study"),
        ({"options": [1]}, "options must map"),
        ({"learner": cpm.PEGE2}, "horizon"),
        ({"learner": cpm.GCB, "options": {"alpha": -1}}, "alpha"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_argument_leaves_no_file(path, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cpm.Study(path, **{"game": roster()} | given)
    assert contents(path) is None


def test_tables_and_observers_are_stored_as_options(path, tmp_path):
    game = roster()
    prior = pd.DataFrame(skills(game).reshape(4, 3), WORKERS, TASKS).iloc[::-1]
    cpm.Study(path, game, options={"prior": prior})
    assert (
        cpm.Study(path, options={"prior": prior}).estimate.tolist()
        == cpm.Learner(game, prior=prior).estimate.tolist()
    )

    observers = cpm.observers.rank_greedy(game)
    cpm.Study(tmp_path / "gcb.db", game, learner=cpm.GCB, options={"observers": observers})
    reopened = cpm.Study(tmp_path / "gcb.db", options={"observers": observers})
    assert [*map(seen, play(reopened, 5))] == [*map(seen, play(cpm.GCB(game, observers=observers), 5))]


@pytest.mark.parametrize("index", [None, [0, 1, 2]], ids=["by position", "by name"])
def test_a_stored_series_goes_by_position_or_by_name_as_it_did(path, index):
    game, prior = cpm.Game(oracles.Subset([2, 0, 1], 1), cpm.SemiBandit()), pd.Series([0.1, 0.5, 0.9], index)
    cpm.Study(path, game, options={"prior": prior})
    expected = cpm.Learner(game, prior=prior).estimate.tolist()
    assert cpm.Study(path, options={"prior": prior}).estimate.tolist() == expected


def test_reopening_does_not_search_for_observers_again(path):
    solves = []

    def best(weights):
        solves.append(weights)
        return weights >= np.sort(weights)[-2]

    def game():
        return cpm.Game(oracles.Custom(best, 12), cpm.TotalReward())

    cpm.Study(path, game(), learner=cpm.PEGE)
    solves.clear()
    assert len(cpm.Study(path, game()).learner.observers) == 12
    assert len(solves) < 12


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM snapshot",
        "UPDATE snapshot SET version = 0",
        "UPDATE snapshot SET content = substr(content, 2)",
    ],
)
@pytest.mark.parametrize("name", ["GCB", "PEGE", *at_release("Learner")])
def test_the_log_alone_restores_what_was_learned(path, name, damage):
    with cpm.Study(path, roster(), learner=getattr(cpm, name), seed=0) as study:
        play(study, 14)
        waiting, before = study.ask(), study.learner
    sql(path, damage)
    study = cpm.Study(path)
    assert study.estimate.tolist() == before.estimate.tolist()
    assert study.pending() == [waiting]
    study.tell(waiting, exact(waiting))
    assert study.ask().id == 15


def test_a_recount_goes_on_with_the_observers_that_were_due(path):
    study = cpm.Study(path, roster(), learner=cpm.GCB)
    play(study, 15)
    study.cancel(study.ask())
    study.ask()
    plain = study.learner
    sql(path, "DELETE FROM snapshot")
    assert [*map(seen, play(cpm.Study(path), 14))] == [*map(seen, play(plain, 14))]


def test_catching_up_solves_nothing(path):
    solves = []

    def best(weights):
        solves.append(weights)
        return weights >= np.sort(weights)[-2]

    game = cpm.Game(oracles.Custom(best, 5), cpm.SemiBandit())
    first, second = (cpm.Study(path, game, seed=0) for _ in range(2))
    play(first, 6)
    solves.clear()
    assert second.estimate.tolist() == first.estimate.tolist()
    assert not solves


@pytest.mark.parametrize("moved", [False, True], ids=["copied over it", "moved into its place"])
def test_an_open_study_follows_a_file_restored_from_a_backup(file, moved):
    study = cpm.Study(file, roster(), seed=0)
    play(study, 2)
    backup = file.read_bytes()
    later = play(study, 3)
    if moved:
        file.unlink()
    file.write_bytes(backup)
    assert [*map(seen, play(study, 3))] == [*map(seen, later)]


class Counting(cpm.BaseLearner):
    """It counts its asks in `choose`, and on its class all the reports that any instance takes in."""

    reports = 0

    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.asks = 0

    def choose(self, step):
        self.asks += 1
        return step.play(step.solve(self.predict(step.game)))

    def learn(self, observation):
        Counting.reports += 1

    def predict(self, game):
        return np.zeros(game.n)


def test_an_opening_takes_in_few_reports_where_each_is_large(file):
    study = cpm.Study(file, cpm.Game(oracles.Subset(600, 500), cpm.SemiBandit()), learner=Counting)
    play(study, 20)
    Counting.reports = 0
    assert cpm.Study(file, learner=Counting).learner.asks == 20
    assert Counting.reports <= 3


def test_an_open_study_skips_an_import_of_another_by_its_snapshot(file):
    game = cpm.Game(oracles.Subset(["a", "b"], 1), cpm.SemiBandit())
    importer, server = (cpm.Study(file, game, learner=Counting) for _ in range(2))
    server.ask()
    importer.import_log(pd.DataFrame({"item": ["a", "b"] * 1000, "y": 1}))
    Counting.reports = 0
    server.ask()
    assert Counting.reports == 0


@pytest.mark.release
def test_a_long_log_alone_restores_what_a_learner_changed_as_it_chose(file):
    play(cpm.Study(file, roster(), learner=Counting), 1001)
    sql(file, "DELETE FROM snapshot")
    assert cpm.Study(file, learner=Counting).learner.asks == 1001


class Unstorable(Counting):
    def learn(self, observation):
        self.fitted = object()


def test_a_snapshot_that_cannot_be_written_fails_no_call(file):
    study = cpm.Study(file, roster(), learner=Unstorable)
    with pytest.warns(UserWarning, match="whole log again.*cannot store"):
        play(study, 33)
    assert len(study.history()) == 33
    assert cpm.Study(file, learner=Unstorable).ask().id == 33
