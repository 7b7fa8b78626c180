"""What only a server can do to a study. The other tests of a study run on it too."""

import socket
import threading
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

import cpmsolve as cpm
from tests.study.helpers import contents, play, roster, seen, sql, write_lock
from tests.study.server import PASSWORD

pytestmark = pytest.mark.release


def test_a_crash_of_the_server_loses_no_acknowledged_tell_and_the_same_study_goes_on(server, url):
    studies, acknowledged, errors = [cpm.Study(url, roster(), seed=0, timeout=5) for _ in range(2)], [], []

    def work(study):
        try:
            while True:
                action = study.ask()
                study.tell(action, action.id % 3)
                acknowledged.append(action.id)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=work, args=(study,)) for study in studies]
    for thread in threads:
        thread.start()
    while len(acknowledged) < 20 and not errors:
        time.sleep(0.01)
    server.crash()
    try:
        for thread in threads:
            thread.join()
        with pytest.raises(
            ConnectionError, match=r"no connection to postgresql://ops@127.*Nothing was changed"
        ):
            studies[0].ask()
    finally:
        server.start()
    assert [type(error) for error in errors] == [ConnectionError] * 2
    told = studies[0].history().set_index("id")["y"]
    assert told[acknowledged].tolist() == [number % 3 for number in acknowledged]
    expected = cpm.Study(url).learner.ask()
    assert seen(studies[1].ask()) == seen(expected)


def test_a_server_that_never_answers_is_an_error_within_the_timeout(server):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ConnectionError, match="timeout"):
        cpm.Study(f"postgresql://ops@127.0.0.1:{silent.getsockname()[1]}/postgres", roster(), timeout=2)


def test_the_timeout_covers_all_the_hosts_and_leaves_time_for_the_last(server, url):
    cpm.Study(url, roster())
    with ExitStack() as stack:
        listening = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        silent = ",".join(f"127.0.0.1:{each.getsockname()[1]}" for each in listening)
        assert cpm.Study(url.replace("@127", f"@{silent},127"), timeout=4).ask().id == 0
        start = time.monotonic()
        with pytest.raises(ConnectionError, match="timeout"):
            cpm.Study(f"postgresql://ops@{silent}/postgres", timeout=3)
        assert time.monotonic() - start < 6  # which is the least that the driver gives three hosts


def test_a_statement_timeout_is_a_timeout(url):
    cpm.Study(url, roster())
    study = cpm.Study(f"{url}&options=-c%20statement_timeout=500")
    with write_lock(url), pytest.raises(TimeoutError, match=r"time limit.*Nothing was changed"):
        study.ask()
    assert study.ask().id == 0


@pytest.mark.parametrize(
    "option", ["colour=red", "sslmode=often", "connect_timeout=x", "options=-c%20colour=red"]
)
def test_a_bad_option_is_a_value_error(url, option):
    with pytest.raises(ValueError, match="option"):
        cpm.Study(f"{url}&{option}", roster())


def test_a_database_with_no_encoding_keeps_any_name(server):
    import psycopg

    with psycopg.connect(server.url, autocommit=True) as db:
        db.execute("CREATE DATABASE plain ENCODING 'SQL_ASCII' TEMPLATE template0")
    url = server.url.removesuffix("postgres") + "plain?study=Köln"
    study = cpm.Study(url, roster(["Zoë", "李", "cy"]))
    study.import_log(pd.DataFrame({"worker": ["李"], "task": "sales", "score": 1}), source="Köln")
    assert cpm.Study(url).history()[["observed", "source"]].to_numpy().tolist() == [
        [[[("李", "sales")]], "Köln"]
    ]


def test_an_open_study_holds_one_connection_and_a_closed_one_none(url):
    query = "SELECT pid FROM pg_stat_activity WHERE application_name = 'counted'"
    with cpm.Study(f"{url}&application_name=counted", roster()) as study:
        ((first,),) = sql(url, query)
        play(study, 2)
        assert sql(url, query) == [(first,)]
        sql(url, f"SELECT pg_terminate_backend({first}, 5000)")
        assert study.ask().id == 2
    deadline = time.monotonic() + 10
    while sql(url, query):
        assert time.monotonic() < deadline


def test_a_writer_waits_for_its_own_study_only_and_readers_for_none(server, url):
    first, second = cpm.Study(url, roster()), cpm.Study(url, timeout=0)
    other = cpm.Study(f"{server.url}?study=Köln-2.b", roster(s=1), timeout=0)
    with write_lock(url):
        with pytest.raises(TimeoutError, match="locked"):
            second.ask()
        assert (second.pending(), other.ask().id) == ([], 0)
    assert second.ask().id == 0
    assert (first.game.feedback.s, other.game.feedback.s) == (2, 1)


def test_a_missing_study_a_newer_one_and_a_foreign_schema_are_named(server, url):
    with pytest.raises(FileNotFoundError, match="give a game"):
        cpm.Study(url)
    cpm.Study(url, roster()).ask("a long key " * 1000)
    sql(url, "UPDATE format SET version = 4")
    with pytest.raises(ValueError, match=r"version 4.*upgrade"):
        cpm.Study(url)
    sql(url, "DROP TABLE format")
    with pytest.raises(ValueError, match="not a cpmsolve study"):
        cpm.Study(url, roster())


def test_a_user_can_do_only_what_the_server_grants(server, url):
    play(cpm.Study(url, roster()), 2)
    sql(url, "CREATE USER analyst PASSWORD 'x'")
    with pytest.raises(PermissionError, match="not open to this user"):
        cpm.Study(theirs := f"postgresql://analyst:x@{url.partition('@')[2]}")
    sql(url, "GRANT pg_read_all_data TO analyst")
    study = cpm.Study(theirs)
    assert len(study.history()) == 2
    with pytest.raises(PermissionError, match="not open to this user"):
        study.ask()


def test_a_study_copied_there_and_back_goes_on_as_the_original(file, url, tmp_path):
    study = cpm.Study(file, roster(), seed=0)
    play(study, 5)
    waiting = study.ask("monday", game=study.game.replace(known=2))
    study.copy_to(url)
    cpm.Study(url).copy_to(back := tmp_path / "back.db")
    copies = [study, cpm.Study(url), cpm.Study(back)]
    assert all(each.history().equals(study.history()) for each in copies)
    runs = [(each.tell(waiting, 1), *map(seen, play(each, 4))) for each in copies]
    assert runs[0] == runs[1] == runs[2]
    before = contents(url)
    with pytest.raises(FileExistsError, match="already a study"):
        study.copy_to(url)
    assert contents(url) == before


def chain(error):
    while error is not None:
        yield "".join(traceback.format_exception_only(error)) + repr(error) + repr(vars(error))
        error = error.__cause__ or error.__context__


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ops:hunter2@{}/postgres",
        "postgres://ops@{}/postgres?password=hunter2",
        "postgresql+psycopg://ops:hun@hunter2@{}/postgres",
        "postgresql://ops:hunter2/hunter2@{}/postgres",
        "postgresql://ops:12?hunter2=hunter2@{}/postgres",
        "postgresql://ops:hunter2#hunter2@{}/postgres",
        "postgresql://ops:hunter2%zz@{}/postgres?sslmode=sometimes",
        "postgresql://ops:hunter2@{}/postgres?study=a%20b",
        "postgresql://ops@{}/postgres?password=a&hunter2",
        "postgresql://ops:hunter2",
        "mysql://ops:hunter2@{}/postgres",
        Path("postgresql://ops:hunter2@localhost/postgres"),
    ],
)
def test_no_error_holds_the_password(server, address):
    with pytest.raises((ValueError, OSError)) as caught:
        cpm.Study(
            address if isinstance(address, Path) else address.format(f"127.0.0.1:{server.port}"), roster()
        )
    assert "hunter2" not in "".join(chain(caught.value))
    assert caught.value.__context__ is None


def test_nothing_that_a_study_shows_holds_the_password(url, tmp_path):
    play(study := cpm.Study(url, roster()), 2)
    study.report(page := tmp_path / "report.html")
    shown = repr(study) + study.path + page.read_text(encoding="utf-8")
    assert "127.0.0.1" in shown
    assert PASSWORD[:4] not in shown
