"""Files of format 2 open for good. If a change breaks these tests, add a migration: never remake the files."""

import shutil
from datetime import date
from pathlib import Path

import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment
from tests.study.format_2.make import LOG, OPTIONS, best_of, monday, orders, staffing, trip
from tests.study.helpers import contents, play, roster, skills, sql
from tests.study.test_format import layout

FOLDER = Path(__file__).parent / "format_2"


def load(file, url):
    """Put a file's tables into PostgreSQL as they are, in the way that its release laid them out there."""
    import psycopg

    server, _, name = url.partition("?study=")
    with psycopg.connect(server) as db:
        db.execute(f"CREATE SCHEMA cpmsolve_{name}; SET search_path = cpmsolve_{name}")
        db.execute(f"CREATE TABLE format AS SELECT {sql(file, 'PRAGMA user_version')[0][0]} AS version")
        for kind, table, statement in sql(
            file, "SELECT type, name, sql FROM sqlite_master WHERE sql NOTNULL"
        ):
            db.execute(statement.replace("INTEGER", "BIGINT").replace("BLOB", "BYTEA"))
            for row in sql(file, f"SELECT * FROM {table}") if kind == "table" else ():
                db.execute(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", row)


@pytest.fixture
def stored(path):
    def copy(name):
        if isinstance(path, Path):
            return shutil.copyfile(FOLDER / f"{name}.db", path)
        load(FOLDER / f"{name}.db", path)
        return path

    return copy


def test_a_migrated_study_has_the_tables_of_a_new_one(stored, tmp_path):
    cpm.Study(path := stored("trips")).ask()
    if isinstance(path, Path):
        assert layout(path) == layout(cpm.Study(tmp_path / "new.db", roster()).path)
        return
    columns = "SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema"
    indexes = "SELECT indexname FROM pg_indexes WHERE schemaname"
    cpm.Study(new := f"{path}2", roster())
    for query in columns, indexes:
        assert sorted(sql(path, f"{query} = current_schema()")) == sorted(
            sql(new, f"{query} = current_schema()")
        )


@pytest.mark.parametrize("name", ["every_kind_of_step", "trips", "rounds", "migrated"])
def test_reading_changes_nothing_and_a_migration_loses_nothing(stored, name):
    before = contents(path := stored(name))
    with cpm.Study(path, read_only=True) as reader:
        expected = reader.history(), reader.pending(), reader.estimate.tolist()
        with pytest.raises(ValueError, match="never asked"):
            cpm.Study(path).cancel(99)
        assert contents(path) == before
        cpm.Study(path).expire(keep=99)
        assert contents(path) != before
        for study in reader, cpm.Study(path):
            assert study.history().equals(expected[0])
            assert (study.pending(), study.estimate.tolist()) == expected[1:]


@pytest.mark.release
def test_a_migration_on_postgresql_keeps_grants_and_views(url):
    load(FOLDER / "trips.db", url)
    sql(url, "CREATE VIEW scores AS SELECT y FROM feedback; GRANT SELECT ON actions TO PUBLIC")
    cpm.Study(url).ask()
    assert sql(url, "SELECT y FROM scores") == [("[3.0]",)]
    assert sql(url, "SELECT has_table_privilege('public', 'actions', 'SELECT')") == [(True,)]


def test_a_file_with_every_kind_of_step_opens_whole_and_goes_on(stored):
    study = cpm.Study(path := stored("every_kind_of_step"), staffing(), options=OPTIONS, seed=7)
    history = study.history()
    assert history[["y", "count", "weight"]].to_numpy().tolist() == [
        [0.82, 50, 1],
        [0.9, 10, 1],
        [1.5, 3, 2],
        [0.9, 10, 1],
    ]
    assert [moment.date() for moment in history["time"][:3]] == [date(2026, 2, day) for day in (1, 9, 20)]
    assert history["ran"].iloc[-1] == [("dee", "billing"), ("eli", "sales")]
    assert study.import_log(LOG).repeated == 2
    assert study.ask(date(2026, 3, 2), game=monday()).solution.items == [("ann", "billing"), ("eli", "sales")]
    assert study.pending() == [study.action("2026-03-03")]
    assert study.predict(monday())[-1] > 0.7
    today = cpm.Study(path).game.replace(oracle=Assignment(["eli", "cy"], ["sales"], demand=2))
    assert (today.known.tolist(), today.change_cost, today.max_changes) == ([-0.5, -0.3], 0.05, 2)
    assert study.ask(game=today).id == 2


def test_a_file_of_trips_knows_its_edges_from_either_end(stored):
    study = cpm.Study(stored("trips"))
    assert study.history()["observed"].tolist() == [[[((0, 0), (0, 1))]]]
    study.tell(study.ask("south", game=trip((1, 0))), {((1, 0), (0, 0)): 1})
    with pytest.raises(ValueError, match="no solution of this game"):
        study.ask("east", game=trip((1, 0)))
    assert study.ask(game=trip((2, 1))).id == 2


def test_a_file_is_told_of_a_step_whose_function_is_gone(stored):
    study = cpm.Study(stored("function"), best_of("abc"))
    study.tell(study.action("other"), {"x": 0.9, "y": 0.1}, count=200)
    assert study.predict(best_of("yx")) == pytest.approx([0.1, 0.9], abs=0.1)


def test_a_file_of_gcb_keeps_its_rounds_and_its_volume(stored):
    study = cpm.Study(stored("rounds"), roster().replace(volume=2))
    assert study.learner.rounds == 1
    assert study.estimate == pytest.approx(skills(study.game))
    assert play(study, 1)[0].id == 13


def test_a_model_keeps_the_meaning_that_it_had(stored):
    study = cpm.Study(stored("model"), game := orders(amounts=False))
    study.tell(study.action("own"), {"all": 1})
    action = study.ask(game=game)
    assert action.solution.amounts.max() == 2
    assert action.matrix.data.tolist() == [1] * len(action.solution.items)
    assert study.game.outcomes.objective is None
    assert study.history()["weight"].tolist() == [2, 2]


def test_a_file_with_rows_of_both_formats_opens_whole(stored):
    assert cpm.Study(stored("migrated")).history()["count"].tolist() == [1] * 23 + [5]
