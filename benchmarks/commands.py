"""How long the shell waits for `ask` and `tell`."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from page import header, main, row

WORKERS, TASKS = [f"w{i}" for i in range(50)], [f"t{j}" for j in range(20)]
RECORDS = 10_000
RNG = np.random.default_rng(0)
MEANS = pd.DataFrame(np.outer(RNG.uniform(0.5, 1, 50), RNG.uniform(0.5, 1, 20)), WORKERS, TASKS)


def timed(*arguments):
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, *map(str, arguments)], text=True)
    return time.perf_counter() - start, json.loads(output or "null")


def command(*arguments):
    return timed("-m", "cpmsolve", *arguments, "--json")


def audit(pairs):
    return int(sum(RNG.random() < MEANS.at[worker, task] for worker, task in pairs))


def write_log(path):
    lines = ["id,worker 1,task 1,worker 2,task 2,worker 3,task 3,total"]
    for number in range(RECORDS):
        pairs = list(
            zip(RNG.choice(WORKERS, 3, replace=False), RNG.choice(TASKS, 3, replace=False), strict=True)
        )
        lines.append(",".join([str(number), *np.ravel(pairs), str(audit(pairs))]))
    path.write_text("\n".join(lines))


def processes(*, days=15):
    times = {"`ask`": [], "`tell`": [], "Python that only imports `scipy.optimize`": []}
    asks, tells, imports = times.values()
    with tempfile.TemporaryDirectory() as folder:
        study, log = Path(folder, "s.db"), Path(folder, "log.csv")
        write_log(log)
        command(
            "init", study, "--rows", ",".join(WORKERS), "--cols", ",".join(TASKS), "--audit", 3, "--seed", 0
        )
        assert command("import", study, log)[1]["added"] == RECORDS
        for day in range(days):
            seconds, action = command("ask", study, "--key", day)
            asks.append(seconds)
            tells.append(command("tell", study, "--key", day, audit(action["observed"][0]))[0])
            imports.append(timed("-c", "import scipy.optimize")[0])
        assert command("status", study)[1]["told"] == days
    print(
        f"{days} days of a study of {len(WORKERS)} workers and {len(TASKS)} tasks, with {RECORDS:,} records."
    )
    header("a whole process", "median, s", "slowest, s")
    for name, seconds in times.items():
        row(name, f"{np.median(seconds):.2f}", f"{max(seconds):.2f}")


if __name__ == "__main__":
    main(processes=processes)
