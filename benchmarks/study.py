"""What a study costs, beside the same learner in memory and Optuna's ask and tell on the same database.

All the parts together take about three minutes. --quick takes a fifth of the steps and records.
Files go to the temporary folder, so TMPDIR chooses the disk. With --postgresql, a server is started as the tests
start theirs; the times of CPU then leave out the server's.
"""

import multiprocessing
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import count
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from page import header, main, row

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, ShortestPath

RNG = np.random.default_rng(0)
PROVIDERS = [f"provider {i}" for i in range(5)]
TASTE = RNG.normal(size=(8, 5))
ROSTER = cpm.Game(Assignment([f"w{i}" for i in range(50)], [f"t{j}" for j in range(20)]), cpm.AuditedSum(3))
MEANS = (np.outer(RNG.uniform(0.5, 1, 50), RNG.uniform(0.5, 1, 20)) + RNG.normal(0, 0.05, (50, 20))).ravel()
REOPEN = """
import sys, time
start = time.perf_counter()
import cpmsolve, sqlalchemy, scipy.linalg, scipy.sparse
imported = time.perf_counter()
estimate = cpmsolve.Study(sys.argv[1]).estimate
print(imported - start, time.perf_counter() - imported, estimate.sum())
"""


class Places:
    """New places for studies, ours and Optuna's, in one kind of database."""

    def __init__(self, folder, server):
        self.folder, self._server = folder, server

    def ours(self):
        name = uuid.uuid4().hex
        return f"{self._server.url}?study={name}" if self._server else self.folder / f"{name}.db"

    def optunas(self):
        if self._server:
            return self._server.url.replace("postgresql:", "postgresql+psycopg:")
        return f"sqlite:///{self.ours()}"


class Requests:
    """One request a step, for one of five providers. It keeps the time of each call, and the CPU of them all."""

    def __init__(self, learner, seed=0):
        self.learner, self.calls, self.cpu, self.actions = learner, [], 0.0, []
        self._rng, self._names = np.random.default_rng(seed), (f"request {seed}-{n}" for n in count())

    @staticmethod
    def game(name="first", features=None):
        features = np.zeros((1, 8)) if features is None else features
        return cpm.Game(Assignment(PROVIDERS, [name]), cpm.SemiBandit(), col_features=features)

    @contextmanager
    def timed(self):
        start, cpu = time.perf_counter(), time.process_time()
        yield
        self.calls.append(time.perf_counter() - start)
        self.cpu += time.process_time() - cpu

    def step(self):
        features = self._rng.normal(size=(1, 8))
        game, scores = self.game(next(self._names), features), self._rng.logistic(size=5) < features @ TASTE
        with self.timed():
            action = self.learner.ask(game=game)
        with self.timed():
            self.learner.tell(action, action.matrix @ scores[0])
        self.actions.append(action.solution.items)


class Trials(Requests):
    """Optuna samples at random here, so nearly all of its time is its store's."""

    def __init__(self, storage, name, seed=0):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        if storage.startswith("sqlite"):
            storage = optuna.storages.RDBStorage(storage, engine_kwargs={"connect_args": {"timeout": 600}})
        sampler = optuna.samplers.RandomSampler(seed)
        super().__init__(
            optuna.create_study(storage=storage, study_name=name, sampler=sampler, load_if_exists=True)
        )

    def step(self):
        with self.timed():
            trial = self.learner.ask()
            self.actions.append(trial.suggest_categorical("provider", PROVIDERS))
        with self.timed():
            self.learner.tell(trial, self._rng.random())


class Commits(Requests):
    """The least that a store in such a file must do for a step: two commits that outlast a power cut."""

    def __init__(self, path):
        super().__init__(sqlite3.connect(path, isolation_level=None))
        self.learner.executescript("PRAGMA synchronous = EXTRA; CREATE TABLE calls (name)")

    def step(self):
        for name in "ask", "tell":
            with self.timed():
                self.learner.execute("INSERT INTO calls VALUES (?)", [name])


def in_turns(steps, blocks, length=25):
    """Milliseconds for each kind of step. They take turns, so that all meet the same noise."""
    seconds = np.zeros(len(steps))
    for _ in range(blocks):
        for place, step in enumerate(steps):
            start = time.perf_counter()
            for _ in range(length):
                step()
            seconds[place] += time.perf_counter() - start
    return 1000 * seconds / (blocks * length)


def step(places, share):
    runs = {
        "`Learner` in memory": Requests(cpm.Learner(Requests.game(), seed=0)),
        "`Study`": Requests(cpm.Study(places.ours(), Requests.game(), seed=0)),
        "Optuna, sampling at random": Trials(places.optunas(), "step"),
    }
    if isinstance(path := places.ours(), Path):
        runs["SQLite alone, committing a row a call"] = Commits(path)
    memory, study, *peers = runs.values()
    in_turns([run.step for run in runs.values()], blocks=2)
    for run in runs.values():
        run.calls, run.cpu = [], 0.0
    for _ in range(round(12 * share)):  # the peers' steps do not change as they go, so fewer will do
        in_turns([memory.step, study.step], blocks=5)
        in_turns([peer.step for peer in peers], blocks=1)
    assert memory.actions == study.actions
    header(
        f"{len(study.calls) // 2:,} steps of one request",
        "CPU a step",
        "median call",
        "calls within ten times the median",
    )
    for name, run in runs.items():
        median, cpu = np.median(run.calls), 2000 * run.cpu / len(run.calls)
        row(name, f"{cpu:.1f} ms", f"{1000 * median:.1f} ms", f"{np.mean(run.calls <= 10 * median):.2%}")
    print(f"\nThe store adds {2000 * (study.cpu - memory.cpu) / len(study.calls):.1f} ms of CPU to a step.")
    limit = 10 * np.median(study.calls)
    slow, anyway = (np.sum(run.calls > limit) for run in (study, memory))
    print(
        f"{slow} of its calls took over {1000 * limit:.0f} ms, and so did {anyway} of the learner's in memory."
    )


def serve(start, seed, steps, barrier, results):
    run = start(seed)
    run.step()
    barrier.wait()
    for _ in range(steps):
        run.step()
    results.put(run.calls[2:])


def calls_of(start, workers, steps):
    fork = multiprocessing.get_context("fork")
    barrier, results = fork.Barrier(workers), fork.SimpleQueue()
    seeds = range(workers, 2 * workers)
    children = [fork.Process(target=serve, args=(start, seed, steps, barrier, results)) for seed in seeds]
    for child in children:
        child.start()
    calls = np.concatenate([results.get() for _ in children])
    for child in children:
        child.join()
    return 1000 * calls


def processes(places, share):
    path, storage, steps = places.ours(), places.optunas(), int(50 * share)
    with cpm.Study(path, Requests.game(), seed=0) as study:
        in_turns([Requests(study).step], blocks=4)
    Trials(storage, "processes")
    header(
        f"8 processes of {steps} steps",
        "median call alone",
        "median",
        "99th percentile",
        "its ratio to the median alone",
        "longest",
    )
    for name, start in (
        ("`Study`", lambda seed: Requests(cpm.Study(path), seed)),
        ("Optuna, sampling at random", lambda seed: Trials(storage, "processes", seed)),
    ):
        alone, together = np.median(calls_of(start, 1, steps)), calls_of(start, 8, steps)
        median, tail = np.percentile(together, [50, 99])
        times = (f"{each:.1f} ms" for each in (alone, median, tail))
        row(name, *times, f"{tail / alone:.0f}", f"{together.max():.0f} ms")
    assert len(cpm.Study(path).history()) == 100 + 9 * (steps + 1)


def roster_step(study):
    action = study.ask()
    study.tell(action, action.matrix @ (RNG.random(ROSTER.n) < MEANS))


def imported(path, size):
    audits = [RNG.choice(ROSTER.n, 3, replace=False) for _ in range(size)]
    rows = [(ROSTER.oracle.labels.take(each), (RNG.random(3) < MEANS[each]).sum()) for each in audits]
    study = cpm.Study(path, ROSTER, seed=0)
    study.import_log(pd.DataFrame(rows, columns=["items", "y"]))
    return study, path


def records(places, share):
    """Reopening is in a new process. The study was not closed, so its last steps are taken in again."""
    size = int(100_000 * share)
    (small, _), (large, path) = imported(places.ours(), 1_000), imported(places.ours(), size)
    few, many = in_turns([lambda: roster_step(small), lambda: roster_step(large)], blocks=2)
    outputs = [subprocess.check_output([sys.executable, "-c", REOPEN, path], text=True) for _ in range(3)]
    imports, reopening, total = np.median([[*map(float, output.split())] for output in outputs], axis=0)
    assert total == large.estimate.sum()
    header(
        "records",
        "an ask and a tell",
        "with 1,000 records",
        "reopening, to the first estimate",
        "Python's imports",
    )
    row(f"{size:,}", f"{many:.1f} ms", f"{few:.1f} ms", f"{reopening:.2f} s", f"{imports:.2f} s")


def trips(places, share):
    city = nx.grid_2d_graph(22, 22)
    standing = cpm.Game(ShortestPath(city, (0, 0), (21, 21)), cpm.TotalReward(), (0, None))
    nodes, minutes = list(city), RNG.uniform(1, 3, standing.n)

    def trip(learner):
        source, target = (nodes[place] for place in RNG.choice(len(nodes), 2, replace=False))
        action = learner.ask(game=standing.replace(oracle=standing.oracle.between(source, target)))
        assert nx.has_path(nx.Graph(action.solution.items), source, target)
        learner.tell(action, action.matrix @ (minutes * RNG.uniform(0.5, 1.5, standing.n)))

    study, learner = cpm.Study(places.ours(), standing, seed=0), cpm.Learner(standing, seed=0)
    steps, blocks = [lambda: trip(study), lambda: trip(learner)], max(int(8 * share), 1)
    in_turns(steps, blocks=1)
    before = log_bytes(study, places.folder)
    stored, in_memory = in_turns(steps, blocks)
    growth = (log_bytes(study, places.folder) - before) / (25 * blocks)
    header("edges", "a trip in a study", "in memory", "stored for a trip")
    row(f"{standing.n:,}", f"{stored:.1f} ms", f"{in_memory:.1f} ms", f"{growth / 1000:.1f} kB")


def log_bytes(study, folder):
    """Of a copy without its snapshot."""
    study.copy_to(copy := folder / f"{uuid.uuid4().hex}.db")
    with closing(sqlite3.connect(copy)) as db:
        db.executescript("DELETE FROM snapshot; VACUUM")
    return copy.stat().st_size


def jobs(places, share):
    run, blocks = Requests(cpm.Study(places.ours(), Requests.game(), seed=0)), max(int(4 * share), 3)
    header("steps so far", "an ask and a tell", "the process's peak memory")
    for more in blocks, 9 * blocks:
        in_turns([run.step], more - 2)
        (milliseconds,) = in_turns([run.step], 2)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        row(f"{len(run.actions):,}", f"{milliseconds:.1f} ms", f"{memory:.0f} MB")
    features = RNG.normal(size=(200, 8))
    game = cpm.Game(Assignment(PROVIDERS, 200), cpm.SemiBandit(), col_features=features)
    assert np.corrcoef(run.learner.predict(game), (features @ TASTE).T.ravel())[0, 1] > 0.3


@contextmanager
def postgresql_server():
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.study.server import Server

    server = Server()
    try:
        server.start()
        yield server
    finally:
        server.remove()


def measure(part, *, postgresql=False, quick=False):
    print(f"In {'PostgreSQL' if postgresql else 'a SQLite file'}.")
    with (
        tempfile.TemporaryDirectory() as folder,
        postgresql_server() if postgresql else nullcontext() as server,
    ):
        part(Places(Path(folder), server), 0.2 if quick else 1)


if __name__ == "__main__":
    main(**{part.__name__: partial(measure, part) for part in (step, processes, records, trips, jobs)})
