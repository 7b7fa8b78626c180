"""What test_durability runs in processes of their own: python -m tests.study.scenarios NAME PATH."""

import contextlib
import itertools
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import cpmsolve as cpm
from tests.study.helpers import before_each_statement, exact, play, roster, sql

FORK = multiprocessing.get_context("fork")


def kills(path):
    play(cpm.Thompson(roster()), 2)  # imports once what each child needs
    rng, result = random.Random(0), {"kills": 0, "torn": 0, "acknowledged": []}
    cpm.Study(path, roster(), learner=cpm.Thompson, seed=0)

    def work(pipe):
        study = cpm.Study(path)
        study.recommend()  # which loads the learner, so that the kills fall among the calls
        pipe.send("open")
        while True:
            action = study.ask()
            study.tell(action, action.id % 3)
            pipe.send(action.id)

    step = 0.01
    for turn in range(200 if isinstance(path, Path) else 100):
        reader, writer = FORK.Pipe(duplex=False)
        (child := FORK.Process(target=work, args=(writer,))).start()
        writer.close()
        reader.recv()
        if turn % 20 == 0:  # the time of an ask and a tell on this disk
            started = time.perf_counter()
            result["acknowledged"].append(reader.recv())
            step = min(2 * (time.perf_counter() - started), 4 * step)
        time.sleep(rng.uniform(0, step))
        child.kill()
        child.join()
        result["kills"] += child.exitcode == -signal.SIGKILL
        result["torn"] += Path(f"{path}-journal").exists()
        with contextlib.suppress(EOFError):
            while True:
                result["acknowledged"].append(reader.recv())
    return result


def migration(path):
    """A child dies before each statement in turn, and then at random times of the commit."""
    original, rng, outcomes = Path(__file__).parent / "format_1" / "events.db", random.Random(0), []
    shutil.copyfile(original, path)
    study = cpm.Study(path)

    def work(statements, delay):
        def count():
            if (left := next(countdown)) == 0:
                os.kill(os.getpid(), signal.SIGKILL)
            if left == 1:  # the last is the commit
                signal.setitimer(signal.ITIMER_REAL, delay)

        countdown = itertools.count(statements, -1)
        with before_each_statement(count):
            study.tell(1, 1, count=5)

    def trial(*arguments):
        shutil.copyfile(original, path)
        (child := FORK.Process(target=work, args=arguments)).start()
        child.join()
        records = len(cpm.Study(path).history())
        outcomes.append((sql(path, "PRAGMA user_version")[0][0], records))
        return child.exitcode

    statements = 0
    while trial(statements, 0):
        statements += 1
    for _ in range(12):
        trial(statements, 10 ** rng.uniform(-4.5, -2))
    return outcomes


def _in_four_processes(open_study):
    barrier, results = FORK.Barrier(4), FORK.SimpleQueue()

    def work():
        barrier.wait()
        study, own, shared = open_study(), [], []
        for step in range(25):
            own.append(study.ask().id)
            study.tell(own[-1], own[-1] % 3)
            if step % 5 == 0:
                shared.append(study.ask(key=step).id)
                study.tell(shared[-1], shared[-1] % 3)
        study.close()
        results.put((own, shared))

    children = [FORK.Process(target=work) for _ in range(4)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [results.get() for child in children if child.exitcode == 0]


def processes(path):
    """They also race to create the file."""
    play(cpm.Learner(roster()), 2)
    return _in_four_processes(lambda: cpm.Study(path, roster(), seed=0))


def inherited(path):
    """They are forked from an open study, which another thread is busy reading."""
    play(cpm.Learner(roster()), 2)
    study, done = cpm.Study(path, roster(), seed=0), threading.Event()

    def read():
        while not done.wait(0.001):
            study.pending()

    (thread := threading.Thread(target=read)).start()
    try:
        return _in_four_processes(lambda: study)
    finally:
        done.set()
        thread.join()


def full_disk(path):
    """Whenever the file may not grow, the call fails. It is then given room, and repeated."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    most, errors, observed = resource.getrlimit(resource.RLIMIT_FSIZE)[1], [], []

    def squeezed(call, *arguments, **options):
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size if path.exists() else 5000, most))
        try:
            return call(*arguments, **options)
        except OSError as error:
            errors.append(str(error))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        return call(*arguments, **options)

    play(cpm.Thompson(roster()), 2)
    study = squeezed(cpm.Study, path, roster(), learner=cpm.Thompson, seed=0)
    for _ in range(120):
        action = squeezed(study.ask)
        squeezed(study.tell, action, exact(action))
        observed.append(action.observed[0])
    return {"errors": errors, "observed": observed}


def read_only(_):
    with tempfile.TemporaryDirectory() as folder:  # which, unlike pytest's, another user can reach
        path = Path(folder) / "roster.db"
        with cpm.Study(path, roster()) as study:
            play(study, 2)
            study.history()
        path.chmod(0o444), path.parent.chmod(0o755)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write to any file
        try:
            study = cpm.Study(path)
            told = len(study.history())
            study.ask()
        except PermissionError as error:
            return {"told": told, "error": str(error)}
        finally:
            os.seteuid(user)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2] if "://" in sys.argv[2] else Path(sys.argv[2]))))
