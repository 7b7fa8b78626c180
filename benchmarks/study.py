"""What a study costs as it grows.

python benchmarks/study.py [jobs] [records] [trips] [postgresql]

Files go to the temporary folder, so TMPDIR chooses the disk. The last part starts a server as the tests do.
"""

import resource
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve._study import _actions, _asks
from cpmsolve.oracles import Assignment, ShortestPath

RNG = np.random.default_rng(0)
ROSTER = cpm.Game(Assignment([f"w{i}" for i in range(50)], [f"t{j}" for j in range(20)]), cpm.AuditedSum(3))
MEANS = (np.outer(RNG.uniform(0.5, 1, 50), RNG.uniform(0.5, 1, 20)) + RNG.normal(0, 0.05, (50, 20))).ravel()
REOPEN = """
import sys, time
start = time.perf_counter()
import cpmsolve
estimate = cpmsolve.Study(sys.argv[1]).estimate
print(time.perf_counter() - start, estimate.sum())
"""


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def in_turns(step, studies, blocks=6, steps=25):
    """Milliseconds a step for each. They take turns, so that all meet the same noise."""
    seconds = np.zeros(len(studies))
    for _ in range(blocks):
        for place, study in enumerate(studies):
            start = time.perf_counter()
            for _ in range(steps):
                step(study)
            seconds[place] += time.perf_counter() - start
    return 1000 * seconds / (blocks * steps)


def audit(action):
    return action.matrix @ (RNG.random(ROSTER.n) < MEANS)


def roster_step(study):
    action = study.ask()
    study.tell(action, audit(action))


def imported(path, size):
    audits = [RNG.choice(ROSTER.n, 3, replace=False) for _ in range(size)]
    rows = [(ROSTER.oracle.labels.take(each), (RNG.random(3) < MEANS[each]).sum()) for each in audits]
    study = cpm.Study(path, ROSTER, seed=0)
    study.import_log(pd.DataFrame(rows, columns=["items", "y"]))
    return study


def asked(path, size):
    """Each record has its action, and a tenth as many again are never answered. One transaction, for speed."""
    study = cpm.Study(path, ROSTER, learner=cpm.GCB)
    with study._handle.transaction(write=True) as log:
        for step in range(size * 11 // 10):
            action = _asks.ask(log, study._replica, step, None, (), (), None)
            if step % 11:
                _actions.tell(log, study._replica, action, audit(action), 1, None)
    return study


def seconds_to_reopen(study):
    """In a new process, with its imports. The study was not closed, so its last steps are replayed."""
    output = subprocess.check_output([sys.executable, "-c", REOPEN, study.path], text=True)
    seconds, total = map(float, output.split())
    assert total == study.estimate.sum()
    return seconds


def records(folder):
    header("study", "records", "an ask and a tell", "with 1,000 records", "reopening")
    for name, fill, size in (
        ("`Learner`, from a log", imported, 100_000),
        ("GCB, asked and told", asked, 30_000),
    ):
        studies = [fill(folder / f"{fill.__name__}{each}.db", each) for each in (1_000, size)]
        few, many = in_turns(roster_step, studies)
        reopening = np.median([seconds_to_reopen(studies[1]) for _ in range(3)])
        assert len(studies[1].history()) == size + 150
        row(name, f"{size:,}", f"{many:.1f} ms", f"{few:.1f} ms", f"{reopening:.2f} s")


def trips(folder):
    city = nx.grid_2d_graph(22, 22)
    standing = cpm.Game(ShortestPath(city, (0, 0), (21, 21)), cpm.TotalReward(), (0, None))
    nodes, minutes = list(city), RNG.uniform(1, 3, standing.n)

    def trip(learner):
        source, target = (nodes[place] for place in RNG.choice(len(nodes), 2, replace=False))
        action = learner.ask(game=standing.replace(oracle=standing.oracle.between(source, target)))
        assert nx.has_path(nx.Graph(action.solution.items), source, target)
        learner.tell(action, action.matrix @ (minutes * RNG.uniform(0.5, 1.5, standing.n)))

    study, learner = cpm.Study(path := folder / "trips.db", standing, seed=0), cpm.Learner(standing, seed=0)
    in_turns(trip, [study, learner], blocks=2)
    before = stored_bytes(study, path)
    stored, in_memory = in_turns(trip, [study, learner], blocks=12)
    growth = (stored_bytes(study, path) - before) / 300
    header("edges", "a trip in a study", "in memory", "stored for a trip")
    row(f"{standing.n:,}", f"{stored:.1f} ms", f"{in_memory:.1f} ms", f"{growth / 1000:.1f} kB")


def stored_bytes(study, path):
    """Of a fresh copy, as the file itself also holds the space of the snapshot before the last."""
    study.copy_to(copy := path.with_name("copy.db"))
    size = copy.stat().st_size
    copy.unlink()
    return size


def jobs(folder):
    people, taste, days = [f"p{i}" for i in range(5)], RNG.normal(size=(3, 5)), count()

    def game():
        day, features = next(days), RNG.normal(size=(50, 3))
        oracle = Assignment([f"job {day}-{i}" for i in range(50)], people, demand=10)
        means = 1 / (1 + np.exp(-features @ taste))
        return cpm.Game(oracle, cpm.AuditedItems(3), row_features=features), means.ravel()

    def step(study):
        today, means = game()
        action = study.ask(game=today)
        study.tell(action, action.matrix @ (RNG.random(today.n) < means))

    def peak_memory():
        return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB"

    study = cpm.Study(folder / "jobs.db", game()[0], seed=0)
    in_turns(step, [study], blocks=1, steps=1000)
    memory = [peak_memory()]
    study.copy_to(folder / "early.db")
    in_turns(step, [study], blocks=1, steps=9000)
    memory.append(peak_memory())
    times = in_turns(step, [cpm.Study(folder / "early.db"), study])
    today, means = game()
    assert np.corrcoef(study.predict(today), means)[0, 1] > 0.8
    header("step", "an ask and a tell", "the process's peak memory")
    for steps, milliseconds, used in zip(("1,000", "10,000"), times, memory, strict=True):
        row(steps, f"{milliseconds:.1f} ms", used)


def postgresql(folder):
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.study.server import Server

    server = Server()
    try:
        server.start()
        (study := imported(folder / "roster.db", 10_000)).copy_to(server.url)
        studies = [study, cpm.Study(server.url)]
        header("SQLite", "PostgreSQL")
        row(*(f"{each:.1f} ms" for each in in_turns(roster_step, studies)))
        assert [len(each.history()) for each in studies] == [10_150] * 2
    finally:
        server.remove()


if __name__ == "__main__":
    # The first reports the peak memory of the process.
    parts = {part.__name__: part for part in (jobs, records, trips, postgresql)}
    for chosen in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as temporary:
            parts[chosen](Path(temporary))
        print()
