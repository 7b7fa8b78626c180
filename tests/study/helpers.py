import sqlite3
import sys
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

WORKERS, TASKS = ["ann", "bob", "cy", "dee"], ["billing", "sales", "repairs"]


def roster(workers=WORKERS, tasks=TASKS, s=2, bounds=(0, 1), **options):
    return cpm.Game(Assignment(workers, tasks, **options), cpm.AuditedSum(s), bounds)


def skill(label):
    """A true mean that follows the name, whatever the game."""
    return 0.1 + 0.8 * zlib.crc32(repr(label).encode()) / 2**32


def skills(game):
    return np.array([skill(label) for label in game.oracle.labels])


def exact(action):
    return action.matrix @ np.array([skill(label) for label in action.solution.labels])


def play(learner, steps):
    actions = []
    for _ in range(steps):
        actions.append(learner.ask())
        learner.tell(actions[-1], exact(actions[-1]))
    return actions


def seen(action):
    return action.id, action.solution.items, action.observed, action.exploring


def by_name(study):
    return dict(zip(study.game.oracle.labels, study.estimate, strict=True))


def sql(path, query):
    """The rows of a query, run behind the study's back."""
    if isinstance(path, Path):
        with closing(sqlite3.connect(path)) as db, db:
            return db.execute(query).fetchall()
    import psycopg

    server, _, name = path.partition("?study=")
    with psycopg.connect(server, options=f"-c search_path=cpmsolve_{name}") as db:
        cursor = db.execute(query)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def write_lock(path):
    """Hold the study as another writer would."""
    if isinstance(path, Path):
        with closing(sqlite3.connect(path, check_same_thread=False)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield
        return
    import psycopg

    server, _, name = path.partition("?study=")
    with psycopg.connect(server) as db:
        study = zlib.crc32(f"cpmsolve_{name}".encode()) >> 1
        db.execute(f"SELECT pg_advisory_xact_lock({int.from_bytes(b'CPMS')}, {study})")
        yield


@contextmanager
def before_each_statement(callback):
    """Call it whenever either driver is about to run a statement."""

    def watch(frame, event, function):
        if event == "c_call" and isinstance(
            getattr(function, "__self__", None), sqlite3.Connection | sqlite3.Cursor
        ):
            name = function.__name__
        elif event == "call" and frame.f_globals.get("__name__") == "psycopg.cursor":
            name = frame.f_code.co_name
        else:
            return
        if name.startswith("execute"):
            callback()

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)


def contents(path):
    """All that is stored, or None."""
    if isinstance(path, Path):
        return path.read_bytes() if path.exists() else None
    tables = sql(path, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
    return {name: sql(path, f"SELECT * FROM {name} ORDER BY 1") for (name,) in tables} or None


def teach(study, sums, times=40):
    """Import each of these sums, given by their items, many times over."""
    rows = [(list(names), y) for names, y in sums.items()] * times
    study.import_log(pd.DataFrame(rows, columns=["items", "y"]))
