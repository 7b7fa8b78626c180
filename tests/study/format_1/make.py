"""How the files here were made: python -m tests.study.format_1.make FOLDER

They stand for what users have stored, so they are never made again. Every later version must open them.
"""

import sqlite3
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd

import cpmsolve as cpm
from tests.study.games import GAMES, best_of
from tests.study.helpers import TASKS, WORKERS, play, roster, skill

LOG = pd.DataFrame({"items": [[("ann", "sales"), ("bob", "billing")]] * 20, "y": 2})
DATED = pd.DataFrame(
    {
        "date": pd.date_range("2025-01-01", periods=2),
        "site": "Köln",
        "items": [[("cy", "sales")]] * 2,
        "y": 0.5,
    }
)
NUMBERED = DATED.assign(id=[7, 8], y=1)
KEYS = [3, 0.5, "monday", ("a", 1), {"b": 1, "a": 2}, datetime(2025, 1, 2, 9, tzinfo=UTC)]


def every_kind_of_event(path):
    prior = pd.DataFrame(0.4, WORKERS, TASKS)
    with cpm.Study(path, roster(), options={"prior": prior, "horizon": 365}, seed=7) as study:
        study.import_log(LOG, source="last year")
        study.observe([("cy", "repairs")], 0)
        study.observe([("cy", "sales")], 1)
        study.retract(study.history().index[-1:])
        for day in range(1, 6):
            study.ask(date(2025, 1, day), unavailable=["dee"])
        study.tell(2, 2)
        study.amend(2, 1)
        study.cancel(3)
        study.expire(keep=2)
        study.update(roster(["dee", "cy", "ann"]))
        study.tell(4, 0)


def repeats(path):
    """What stops a second import or a second ask, and options that go by name."""
    labels = list(roster().oracle.labels)
    prior = pd.Series({label: skill(label) for label in labels[::-1]})
    with cpm.Study(path, roster(), learner=cpm.Thompson, options={"prior": prior}, seed=0) as study:
        study.import_log(DATED)
        study.import_log(NUMBERED, source="numbered")
        for key in KEYS:
            study.ask(key)


def rounds(path):
    game = roster()
    options = {"alpha": 5, "observers": cpm.observers.rank_greedy(game)}
    with cpm.Study(path, game, learner=cpm.GCB, options=options) as study:
        play(study, 30)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    every_kind_of_event(folder / "events.db")
    repeats(folder / "repeats.db")
    rounds(folder / "rounds.db")
    for name, game in (GAMES | {"function": lambda: best_of(2)}).items():
        with cpm.Study(folder / f"{name}.db", game(), seed=0) as study:
            play(study, 3)
            study.ask()
    for file in folder.glob("*.db"):  # smaller pages, for a smaller repository
        with closing(sqlite3.connect(file)) as db:
            db.executescript("PRAGMA page_size = 512; VACUUM")
