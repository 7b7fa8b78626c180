import errno
import itertools
import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath
from unittest.mock import Mock

import pytest

import cpmsolve as cpm
from cpmsolve._study._database._sqlite import uri_of
from tests.conftest import ROOT, at_release
from tests.study.helpers import before_each_statement, play, roster, seen, sql, write_lock

posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def scenario(name, path):
    """Forking is safe only in a process with no threads, which pytest's may not be."""
    command = [sys.executable, "-m", "tests.study.scenarios", name, str(path)]
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | threads, capture_output=True, text=True, timeout=170
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def replayed_in_memory(path, learner):
    """The learner that the study must equal: one given the logged calls in order."""
    events = "SELECT kind, e.action, y FROM events e LEFT JOIN feedback ON event = number ORDER BY number"
    for kind, action, y in sql(path, events):
        if kind == "ask":
            learner.ask()
        elif kind == "tell":
            learner.tell(action, json.loads(y))
    return learner


@posix
@pytest.mark.release
def test_100_kills_or_more_lose_no_acknowledged_tell(path, tmp_path):
    if isinstance(path, Path):  # on a real disk, many kills fall within a commit
        path = tmp_path / "roster.db"
    result = scenario("kills", path)
    study = cpm.Study(path)
    history = study.history().set_index("id")["y"]
    assert result["kills"] >= 100
    if isinstance(path, Path):
        assert result["torn"] > 0
        assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert len(result["acknowledged"]) >= 10
    assert history[result["acknowledged"]].tolist() == [number % 3 for number in result["acknowledged"]]
    assert seen(study.ask()) == seen(replayed_in_memory(path, cpm.Thompson(roster(), seed=0)).pending()[-1])


@pytest.mark.release
@posix
@pytest.mark.parametrize("name", ["processes", "inherited"])
def test_four_processes_lose_and_repeat_nothing(path, name):
    results, study = scenario(name, path), cpm.Study(path)
    assert sorted(number for own, _ in results for number in own) == sorted(
        set(range(105)) - set(results[0][1])
    )
    assert all(shared == results[0][1] for _, shared in results)
    history = study.history()
    assert sorted(history["id"]) == list(range(105))
    assert (history["y"] == history["id"] % 3).all()
    estimate = study.estimate.tolist()
    sql(path, "DELETE FROM snapshot")
    assert cpm.Study(path).estimate.tolist() == estimate


@pytest.mark.release
@posix
def test_a_full_disk_is_named_and_damages_nothing(file):
    result = scenario("full_disk", file)
    assert all("disk is full" in message for message in result["errors"])
    assert len(result["errors"]) >= 3
    assert sql(file, "PRAGMA integrity_check") == [("ok",)]
    assert [
        list(map(list, action.observed[0])) for action in play(cpm.Thompson(roster(), seed=0), 120)
    ] == result["observed"]
    assert cpm.Study(file).history()["id"].tolist() == list(range(120))


@posix
@pytest.mark.release
def test_a_read_only_file_can_be_read_and_refuses_a_write(file):
    result = scenario("read_only", file)
    assert result["told"] == 2
    assert "read-only" in result["error"]


@pytest.mark.parametrize("shared", [True, *at_release(False)], ids=["one object", "one each"])
def test_four_threads_lose_and_repeat_nothing(path, shared):
    study = cpm.Study(path, roster(), seed=0)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: play(study if shared else cpm.Study(path), 10), range(4)))
    assert (
        sorted(action.id for run in runs for action in run)
        == sorted(study.history()["id"])
        == list(range(40))
    )
    assert study.estimate.tolist() == cpm.Study(path).estimate.tolist()


FORK_DURING_A_CALL = """
import cpmsolve as cpm
import logging, os, signal, sys, threading

def best(weights):
    if threading.current_thread() is not threading.main_thread():
        solving.set(), forking.wait(), logging.getLogger("oracle")
    return weights >= weights.max()

signal.alarm(50)  # a fork gives up its wait after a minute
solving, forking = threading.Event(), threading.Event()
study = cpm.Study(sys.argv[1], cpm.Game(cpm.oracles.Custom(best, 3), cpm.SemiBandit()), learner=cpm.Thompson)
os.register_at_fork(before=forking.set)
threading.Thread(target=study.ask).start()
solving.wait()
if not os.fork():
    print(len(study.pending()), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.release
@posix
def test_a_fork_waits_for_a_call_that_logs_in_another_thread(file):
    command = [sys.executable, "-c", FORK_DURING_A_CALL, str(file)]
    assert subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=170).stdout == "1\n"


def interrupt_each_statement(call):
    """A Ctrl-C comes before the call's first statement, then before its second, and so on. Gives how many came."""
    for statements in itertools.count():
        interrupt = Mock(side_effect=[*[None] * statements, KeyboardInterrupt])
        with suppress(KeyboardInterrupt), before_each_statement(interrupt):
            call()
            break
    return statements


@pytest.mark.parametrize("learner", [cpm.GCB, *at_release(cpm.Thompson)])
def test_an_interrupt_at_any_statement_leaves_the_learner_where_the_study_is(path, learner):
    study, plain = cpm.Study(path, roster(), learner=learner, seed=0), learner(roster(), seed=0)
    play(study, 3), play(plain, 3)
    assert interrupt_each_statement(lambda: study.ask("monday")) > 5
    assert interrupt_each_statement(lambda: study.tell(3, 2)) > 5
    plain.tell(plain.ask(), 2)
    assert [*map(seen, play(study, 5))] == [*map(seen, play(plain, 5))]
    assert interrupt_each_statement(lambda: study.update(roster(s=1))) > 5
    assert study.estimate.tolist() == cpm.Study(path, roster(s=1)).estimate.tolist()


def test_a_lock_held_too_long_is_a_timeout(file):
    study = cpm.Study(file, roster(), timeout=0.01)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(TimeoutError, match="locked"):
            study.ask()
    assert study.ask().id == 0


@posix
def test_ctrl_c_is_heard_during_the_wait_for_a_lock(file):
    study = cpm.Study(file, roster(), timeout=1000)
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with write_lock(file), pytest.raises(KeyboardInterrupt):  # noqa: PT012
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGUSR1]).start()
            study.expire(keep=0)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert study.ask().id == 0


def test_a_missing_file_a_folder_and_an_empty_file(file):
    with pytest.raises(FileNotFoundError, match="give a game"):
        cpm.Study(file)
    with pytest.raises(FileNotFoundError):
        cpm.Study(file, roster(), read_only=True)
    with pytest.raises(FileNotFoundError, match="no folder"):
        cpm.Study(file / "deeper.db", roster())
    with pytest.raises(IsADirectoryError):
        cpm.Study(file.parent, roster())
    with pytest.raises(ValueError, match="must name a file"):
        cpm.Study(":memory:", roster())
    assert not file.exists()
    file.touch()
    with pytest.raises(ValueError, match="empty"):
        cpm.Study(file)
    assert cpm.Study(file, roster()).ask().id == 0


def test_a_study_is_one_file_of_any_name_and_read_only_never_writes(tmp_path):
    path = tmp_path / "a #1 %20 é.db"
    play(cpm.Study(path, roster()), 2)
    sql(path, "DELETE FROM snapshot")
    before = path.read_bytes()
    with cpm.Study(path, read_only=True) as study:
        assert len(study.history()) == 2
        with pytest.raises(PermissionError, match="read_only"):
            study.ask()
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_very_long_timeout_still_waits(file):
    study = cpm.Study(file, roster(), timeout=1e7)
    with closing(sqlite3.connect(file, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (timer := threading.Timer(0.1, other.rollback)).start()
        assert study.ask().id == 0
        timer.join()


def test_after_an_interrupt_that_follows_the_commit_a_retry_repeats_nothing(file, monkeypatch):
    study = cpm.Study(file, roster(), seed=0)
    calls = (
        lambda: study.ask("monday"),
        lambda: study.tell(0, 1),
        lambda: study.observe([("cy", "sales")], 1, key=7),
    )
    for call in calls:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(os, "fsync", Mock(side_effect=KeyboardInterrupt))
            call()
        call()
    assert study.history()["key"].tolist() == ["monday", 7]
    assert study.ask().id == 1


@posix
def test_a_folder_that_cannot_be_synced_is_no_failure_and_a_failing_one_says_what_was_stored(
    file, monkeypatch
):
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.EINVAL, "Invalid argument")))
    action = (study := cpm.Study(file, roster())).ask()
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.EIO, "Input/output error")))
    with pytest.raises(OSError, match="was stored"):
        study.tell(action, 1)
    assert len(study.history()) == 1


def test_a_windows_share_is_named_without_a_host():
    assert uri_of(PureWindowsPath(r"\\server\share\s.db")) == "file:////server/share/s.db"
    assert uri_of(PureWindowsPath(r"C:\s.db")) == "file:///C:/s.db"


@posix
@pytest.mark.release
def test_a_kill_at_any_point_of_a_migration_leaves_a_whole_file_of_one_format(file):
    outcomes = scenario("migration", file)
    assert {tuple(each) for each in outcomes} == {(1, 23), (3, 24)}
    assert len(outcomes) > 40
