import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve.oracles import Assignment
from cpmsolve.oracles._solution import labels_of

WORKERS, TASKS = ["ann", "bob", "cy", "dee"], ["billing", "sales", "repairs"]


def roster(workers=WORKERS, tasks=TASKS, s=2, bounds=(0, 1), **options):
    return cpm.Game(Assignment(workers, tasks, **options), cpm.AuditedSum(s), bounds)


def skill(label):
    """A true mean that follows the name, whatever the game."""
    return 0.1 + 0.8 * zlib.crc32(repr(label).encode()) / 2**32


def skills(game):
    return np.array([skill(label) for label in game.oracle.labels])


def exact(action):
    return action.matrix @ np.array([skill(label) for label in labels_of(action.solution)])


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


def sql(path, query, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query, values).fetchall()


def teach(study, sums, times=40):
    """Import each of these sums, given by their items, many times over."""
    rows = [(list(names), y) for names, y in sums.items()] * times
    study.import_log(pd.DataFrame(rows, columns=["items", "y"]))
