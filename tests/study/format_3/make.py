"""How the files here were made: python -m tests.study.format_3.make FOLDER

They stand for what users have stored, so they are never made again. Every later version must open them.
"""

import sqlite3
import sys
from contextlib import closing
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy import sparse

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, Subset
from tests.study.helpers import play, roster

OPTIONS = {"budget": cpm.Budget(30, period="month"), "holdout": 0.4}
LOG = pd.DataFrame(
    {"date": ["2026-02-01", "2026-02-09"], "worker": ["small", "large"], "size": [0.2, 0.9], "kind": "text"}
).assign(embedding=[[0.5] * 20, [0.25] * 20], score=[1, 0])
REPEATED_HOUR = datetime(2026, 11, 1, 1, tzinfo=ZoneInfo("America/New_York"))


def request(day):
    columns = {"size": [day / 10], "kind": "text", "embedding": [np.linspace(0, day, 20)]}
    features = pd.DataFrame(columns, [f"request {day}"])
    oracle, prices = Assignment(["small", "large"], list(features.index)), {"small": 1, "large": 4}
    return cpm.Game(oracle, cpm.SemiBandit(), col_features=features, spend=prices, prior=[0.4, 0.7])


def week():
    oracle = MILP(([[1, 1, 1]], -np.inf, 3), bounds=(0, 2), objective=[0.9, 0.9, 0.2])
    wards = dict(zip(oracle.labels, ["icu", "icu", "er"], strict=True))
    return cpm.Game(oracle, cpm.GroupSums(wards.get, amounts=True), outcome_of=wards.get)


def slots():
    words = sparse.csr_array(np.eye(3, 500))
    return cpm.Game(Subset([REPEATED_HOUR, "b", "c"], 1), cpm.SemiBandit(), features=words, change_cost=0.1)


class Flat(cpm.Model):
    def learn(self, observation):
        pass

    def posterior(self, step):
        return cpm.Posterior(np.full(step.game.n, 0.5), 0.1, 0.25)


def requests(path):
    with cpm.Study(path, request(0), options=OPTIONS, seed=7) as study:
        study.import_log(LOG)
        study.retract([2])
        study.observe([("small", "request 0")], 1, count=3, key="spot check")
        for day in range(1, 7):
            study.ask(date(2026, 3, day), game=request(day), baseline=[("small", f"request {day}")])
        for number in range(3):
            study.tell(number, 1)
        study.cancel(3, used=False)
        study.cancel(4, used=True)


def shared(path):
    with cpm.Study(path, week(), seed=0) as study:
        study.tell(study.ask(), {"icu": 2.5})


def own_model(path):
    with cpm.Study(path, slots(), options={"model": Flat()}, seed=0) as study:
        study.tell(study.ask(pin=[REPEATED_HOUR]), 1)
        study.cancel(study.ask(unavailable=[REPEATED_HOUR]), used=False)


def rounds(path):
    with cpm.Study(path, roster(), learner=cpm.GCB) as study:
        play(study, 13)


if __name__ == "__main__":
    for make in requests, shared, own_model, rounds:
        make(file := Path(sys.argv[1]) / f"{make.__name__}.db")
        with closing(sqlite3.connect(file)) as db:  # the snapshot is no part of the format, and is large
            db.executescript("DELETE FROM snapshot; PRAGMA page_size = 512; VACUUM")
