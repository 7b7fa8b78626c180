"""Files of format 1 open for good. If a change breaks these tests, add a migration: never remake the files."""

import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve._study._storage._codec import Codec, dumps, loads
from tests.study.format_1.make import DATED, KEYS, LOG, NUMBERED
from tests.study.games import GAMES, best_of
from tests.study.helpers import by_name, exact, play, roster, skill, skills, sql


@pytest.fixture
def stored(file):
    return lambda name: Path(shutil.copyfile(Path(__file__).parent / "format_1" / f"{name}.db", file))


def test_a_file_with_every_kind_of_event_opens_whole_and_goes_on(stored):
    study = cpm.Study(stored("events"), roster(["dee", "cy", "ann"]), learner=cpm.Learner, seed=7)
    history = study.history()
    assert history["kind"].tolist() == ["import"] * 20 + ["observe", "tell", "tell"]
    assert history.tail(2)[["id", "y", "amended"]].to_numpy().tolist() == [[2, 1, True], [4, 0, False]]
    assert history["observed"].iloc[0] == [[("ann", "sales"), ("bob", "billing")]]
    assert by_name(study)["ann", "sales"] > 0.8
    assert study.learner.horizon == 365
    assert study.import_log(LOG, source="last year").repeated == 20
    assert study.pending() == [study.ask(date(2025, 1, 2))]
    study.tell(1, 1)
    assert study.ask().id == 5


def test_a_file_knows_its_logs_and_keys_again_and_keeps_its_prior(stored):
    study = cpm.Study(stored("repeats"), learner=cpm.Thompson)
    assert study.import_log(DATED).repeated == study.import_log(NUMBERED, source="numbered").repeated == 2
    assert [study.ask(key) for key in KEYS] == study.pending()
    assert len(study.pending()) == len(KEYS)
    study.retract(study.history().index)
    assert study.estimate == pytest.approx(skills(study.game))


def test_a_file_knows_its_log_after_a_spreadsheet_has_spelled_the_dates_anew(stored):
    study = cpm.Study(stored("repeats"))
    assert study.import_log(DATED.assign(date=["1/1/2025", "1/2/2025"]), dayfirst=False).added == 0
    assert study.import_log(DATED.assign(date=["2025-01-03", "2025-01-04"])).added == 2
    with pytest.raises(ValueError, match="a different record with the id '7'"):
        study.import_log(NUMBERED.assign(y=0), source="numbered")


def test_a_file_of_gcb_keeps_its_rounds(stored):
    study = cpm.Study(stored("rounds"))
    assert (study.learner.rounds, study.learner.alpha) == (2, 5)
    assert study.estimate == pytest.approx(skills(study.game))
    play(study, 6)
    assert study.learner.rounds == 3


@pytest.mark.parametrize("name", GAMES)
def test_a_file_of_each_kind_of_game_opens_alone_and_knows_its_game(stored, name):
    study, game = cpm.Study(file := stored(name)), GAMES[name]()
    assert study.game.oracle.top(skills(game), 3) == game.oracle.top(skills(game), 3)
    assert study.history()["id"].tolist() == [0, 1, 2]
    (action,) = study.pending()
    assert game.oracle.solution(action.solution.x) == action.solution
    cpm.Study(file, game).tell(action, exact(action))
    assert study.ask().id == 4


def test_a_file_with_a_function_still_tells_its_game_from_another(stored):
    history = cpm.Study(file := stored("function"), best_of(2)).history(split=True)
    assert history["y"].tolist() == [skill(item) for (item,) in history["observed"]]
    with pytest.raises(ValueError, match="answers differently"):
        cpm.Study(file, best_of(3))


def layout(file):
    """Each table's columns and their types, the indexes, and what the file calls itself."""
    names = sql(file, "SELECT type, name FROM sqlite_master ORDER BY name")
    columns = [[column[1:4] for column in sql(file, f"PRAGMA table_info({name})")] for _, name in names]
    return names, columns, sql(file, "PRAGMA user_version"), sql(file, "PRAGMA application_id")


def test_a_migrated_file_has_the_tables_of_a_new_one(stored, tmp_path):
    cpm.Study(file := stored("events")).tell(1, 1, count=2)
    assert layout(file) == layout(cpm.Study(tmp_path / "new.db", roster()).path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("learner = 'simulate'", "does not have"),
        ("""options = '{"prior":{"$":"eval","is":"1"}}'""", "unknown kind"),
    ],
)
def test_a_file_can_name_nothing_outside_the_fixed_lists(stored, change, message):
    sql(file := stored("events"), f"UPDATE games SET {change}")
    with pytest.raises(ValueError, match=message):
        cpm.Study(file)


def test_values_come_back_exactly_from_standard_json(file):
    value = {"$": [(), 2**100, -np.inf, 0.1 + 0.2, "\ud800"], (1, "a"): {"$": "tuple", "is": []}}
    assert loads(dumps(value)) == value
    assert sql(file, f"SELECT json_valid('{dumps([value, np.array([np.nan])])}')") == [(1,)]


def test_raw_arrays_keep_their_memory_order_and_can_be_written_to():
    codec, array = Codec(buffer=bytearray()), np.arange(24.0).reshape(4, 6)
    for given in array, array.T, array.T[::2], array[:0], array > 3:
        back = codec.loads(codec.dumps(given))
        assert (back.tolist(), back.dtype, np.isfortran(back)) == (
            given.tolist(),
            given.dtype,
            np.isfortran(given),
        )
        assert back.flags.writeable


@pytest.mark.parametrize("name", ["events", "rounds", "path"])
def test_reading_changes_no_byte(stored, tmp_path, name):
    before = (file := stored(name)).read_bytes()
    with cpm.Study(file) as study:
        study.history(), study.plan(), study.pending(), study.copy_to(tmp_path / "copy.db")
    assert file.read_bytes() == before
    assert cpm.Study(tmp_path / "copy.db").history().equals(cpm.Study(file).history())


@pytest.mark.parametrize(
    "call",
    [
        lambda study: study.ask(),
        lambda study: study.ask(pin=[("cy", "sales")]),
        lambda study: study.ask(game=study.game.replace(volume=2)),
        lambda study: study.tell(1, {("cy", "sales"): 1}),
        lambda study: study.amend(2, 1, count=9),
        lambda study: study.observe({("cy", "sales"): 2}, 1),
        lambda study: study.observe([("cy", "sales")], 1, time=3),
        lambda study: study.import_log(DATED),
        lambda study: study.update(roster()),
    ],
)
def test_the_first_write_migrates_it_under_other_readers(stored, call):
    study, reader = cpm.Study(file := stored("events")), cpm.Study(file)
    before = study.history()
    call(study)
    assert sql(file, "PRAGMA user_version") == [(3,)]
    assert reader.history()["observed"].tolist()[: len(before)] == before["observed"].tolist()
    assert reader.estimate == pytest.approx(study.estimate, abs=1e-9)


def test_a_refused_call_does_not_migrate(stored):
    before = (file := stored("events")).read_bytes()
    study = cpm.Study(file)
    with pytest.raises(cpm.Infeasible):
        study.ask(game=study.game.replace(max_changes=0), previous=[])
    with pytest.raises(FileExistsError, match="already a study"):
        study.copy_to(file)
    assert file.read_bytes() == before
