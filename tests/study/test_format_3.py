"""Files of format 3 open for good. If a change breaks these tests, add a migration: never remake the files."""

import shutil
from datetime import date
from pathlib import Path

import pytest

import cpmsolve as cpm
from tests.study.format_3.make import LOG, OPTIONS, REPEATED_HOUR, Flat, request, slots, week
from tests.study.helpers import play, roster, skills
from tests.study.test_format import layout

FOLDER = Path(__file__).parent / "format_3"


@pytest.fixture
def stored(file):
    return lambda name: shutil.copyfile(FOLDER / f"{name}.db", file)


def test_new_files_have_the_tables_of_format_3(file):
    assert layout(cpm.Study(file, roster()).path) == layout(FOLDER / "rounds.db")


def test_a_file_of_requests_keeps_its_features_its_budget_and_its_holdouts(stored):
    study = cpm.Study(stored("requests"), request(0), options=OPTIONS, seed=7)
    assert study.history()["kind"].tolist() == ["import", "observe", "tell", "tell", "tell"]
    assert study.import_log(LOG).repeated == 2
    study.observe([("small", "request 0")], 1, count=3, key="spot check")
    assert len(study.history()) == 5
    actions = [study.ask(date(2026, 3, day), game=request(day)) for day in range(1, 7)]
    assert study.pending() == actions[-1:]
    assert {action.holdout for action in actions} == {False, True}
    spent = sum(action.solution.x @ [1, 4] for action in actions if action.id != 3)
    assert study.learner.spending().spent == spent
    assert study.gain().so_far.proved
    assert study.ask(game=request(7), baseline=[("small", "request 7")]).id == 6


def test_a_file_of_shared_outcomes_needs_no_function(stored):
    study = cpm.Study(file := stored("shared"))
    assert study.history()[["y", "weight"]].to_numpy().tolist() == [[2.5, 3]]
    assert study.estimate[0] == study.estimate[1] > 0.7 > study.estimate[2]
    assert cpm.Study(file, week()).ask().id == 1


def test_a_file_with_a_model_needs_it_again_and_knows_what_is_in_force(stored):
    file = stored("own_model")
    with pytest.raises(ValueError, match="Flat"):
        cpm.Study(file)
    study = cpm.Study(file, slots(), options={"model": Flat()})
    assert study.recommend().solution.items == [REPEATED_HOUR]
    assert study.game.features.shape == (3, 500)


def test_a_file_of_gcb_keeps_its_rounds(stored):
    study, plain = cpm.Study(stored("rounds")), cpm.GCB(roster())
    assert study.estimate == pytest.approx(skills(study.game))
    assert play(study, 1)[0].observed == play(plain, 14)[-1].observed
