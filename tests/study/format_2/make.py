"""How the files here were made: python -m tests.study.format_2.make FOLDER

They stand for what users have stored, so they are never made again. Every later version must open them.
"""

import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, Custom, ShortestPath
from tests.study.helpers import play, roster

STAFF, QUEUES = ["ann", "bo", "cy", "dee"], ["billing", "sales"]
PEOPLE = pd.DataFrame(
    {"years": [1, 4, None, 2, 9], "site": pd.Categorical(["north", "south", None, "north", "south"])},
    [*STAFF, "eli"],
)
WAGES = {"ann": -0.1, "bo": -0.2, "cy": -0.3, "dee": -0.4, "eli": -0.5}
OPTIONS = {"baseline": [("ann", "billing"), ("bo", "sales")], "half_life": timedelta(days=90)}
LOG = pd.DataFrame(
    {
        "date": ["2026-02-01", "2026-02-09"],
        "worker": "cy",
        "task": "sales",
        "correct": [41, 9],
        "total": [50, 10],
    }
)
CITY = nx.grid_2d_graph(3, 3)


def staffing():
    oracle = Assignment(STAFF, QUEUES)
    return cpm.Game(
        oracle, cpm.AuditedItems(2), row_features=PEOPLE, known=WAGES, change_cost=0.05, max_changes=2
    )


def monday():
    return staffing().replace(oracle=Assignment([*STAFF, "eli"], QUEUES), volume={"billing": 80, "sales": 45})


def trip(target):
    return cpm.Game(ShortestPath(CITY, (0, 0), target), cpm.SemiBandit(), (0, None))


def best_of(names):
    return cpm.Game(Custom(lambda w: w >= np.sort(w)[-2], len(names), labels=list(names)), cpm.SemiBandit())


def every_kind_of_step(path):
    with cpm.Study(path, staffing(), options=OPTIONS, seed=7) as study:
        study.import_log(LOG)
        study.observe({("ann", "sales"): 2}, 1.5, count=3, time=date(2026, 2, 20))
        study.ask(
            date(2026, 3, 2), game=monday(), unavailable=["bo"], pin=[("eli", "sales"), ("ann", "billing")]
        )
        study.tell(0, {("eli", "sales"): 0.2})
        study.amend(0, {("eli", "sales"): 0.9}, count=10, ran=[("dee", "billing"), ("eli", "sales")])
        study.ask("2026-03-03", previous=OPTIONS["baseline"])


def trips(path):
    with cpm.Study(path, trip((2, 2)), learner=cpm.Thompson, seed=0) as study:
        study.tell(study.ask("east", game=trip((0, 1))), {((0, 1), (0, 0)): 3})
        study.ask("south", game=trip((1, 0)), pin=[((1, 0), (0, 0))])


def function(path):
    with cpm.Study(path, best_of("abc"), seed=0) as study:
        study.ask("other", game=best_of("xy"))


def rounds(path):
    with cpm.Study(path, roster().replace(volume=2), learner=cpm.GCB) as study:
        play(study, 13)


def orders(**options):
    """Its objective lies outside the bounds, and its amounts are not all 1."""
    oracle = MILP(([[1, 1]], -np.inf, 3), bounds=(0, 2), objective=[5, 7])
    return cpm.Game(oracle, cpm.GroupSums({"all": list(oracle.labels)}, **options))


def model(path):
    with cpm.Study(path, orders(), seed=0) as study:
        study.tell(study.ask(), 1)
        study.ask("own", game=orders().replace(volume=2))


def migrated(path):
    shutil.copyfile(Path(__file__).parents[1] / "format_1" / "events.db", path)
    with cpm.Study(path) as study:
        study.tell(1, 1, count=5)


if __name__ == "__main__":
    for make in every_kind_of_step, trips, function, rounds, model, migrated:
        make(file := Path(sys.argv[1]) / f"{make.__name__}.db")
        with closing(sqlite3.connect(file)) as db:  # the snapshot is no part of the format, and is large
            db.executescript("DELETE FROM snapshot; PRAGMA page_size = 512; VACUUM")
