"""A study of 50 workers and 20 tasks costs the same with 100,000 records as with 1,000.

python benchmarks/study.py [FOLDER]     (the disk to measure; a temporary folder by default)
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve._study import _actions
from cpmsolve.oracles import Assignment

SIZES, STEPS, BLOCKS = (1_000, 100_000), 50, 6
RNG = np.random.default_rng(0)
GAME = cpm.Game(Assignment([f"w{i}" for i in range(50)], [f"t{j}" for j in range(20)]), cpm.AuditedSum(3))
MEANS = (np.outer(RNG.uniform(0.5, 1, 50), RNG.uniform(0.5, 1, 20)) + RNG.normal(0, 0.05, (50, 20))).ravel()
REOPEN = """
import sys, time
start = time.perf_counter()
import cpmsolve
estimate = cpmsolve.Study(sys.argv[1]).estimate
print(time.perf_counter() - start, estimate.sum())
"""


def audit(action):
    return action.matrix @ (RNG.random(GAME.n) < MEANS)


def imported(path, size):
    audits = [RNG.choice(GAME.n, 3, replace=False) for _ in range(size)]
    rows = [(GAME.oracle.labels.take(each), (RNG.random(3) < MEANS[each]).sum()) for each in audits]
    study = cpm.Study(path, GAME, seed=0)
    study.import_log(pd.DataFrame(rows, columns=["items", "y"]))
    return study


def asked(path, size):
    """Each record has its action, and a tenth as many again are never answered. One transaction, for speed."""
    study = cpm.Study(path, GAME, learner=cpm.GCB)
    with study._handle.transaction(write=True) as log:
        for step in range(size * 11 // 10):
            action = _actions.ask(log, study._replica, step, ())
            if step % 11:
                _actions.tell(log, study._replica, action, audit(action))
    return study


def seconds_per_step(study):
    start = time.perf_counter()
    for _ in range(STEPS):
        action = study.ask()
        study.tell(action, audit(action))
    return (time.perf_counter() - start) / STEPS


def seconds_to_reopen(study):
    """In a new process, with its imports. The study was not closed, so its last steps are replayed."""
    output = subprocess.check_output([sys.executable, "-c", REOPEN, study.path], text=True)
    seconds, total = map(float, output.split())
    assert total == study.estimate.sum()
    return seconds


def measure(folder, name, fill):
    studies = [fill(folder / f"{fill.__name__}{size}.db", size) for size in SIZES]
    steps, reopenings = [], []
    for _ in range(BLOCKS):  # in turns, so that both meet the same noise
        steps.append([seconds_per_step(study) for study in studies])
        reopenings.append(seconds_to_reopen(studies[1]))
    assert [len(study.history()) for study in studies] == [size + BLOCKS * STEPS for size in SIZES]
    few, many = 1000 * np.mean(steps, axis=0)
    slowest = max(reopenings)
    yield f"{name}: reopen 100,000 records, slowest of {BLOCKS}", f"{slowest:.2f} s", "under 2 s", slowest < 2
    figures = f"{many:.1f} ms, against {few:.1f} ms with 1,000"
    yield f"{name}: an ask and a tell with 100,000", figures, "within 1.2 times", many < 1.2 * few


if __name__ == "__main__":
    print("| job | measured | goal | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as folder:
        for name, fill in ("Learner, from a log", imported), ("GCB, asked and told", asked):
            for job, measured, goal, met in measure(Path(folder), name, fill):
                print(f"| {job} | {measured} | {goal} | {'met' if met else 'missed'} |", flush=True)
