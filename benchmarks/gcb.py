"""GCB at the two ends of its range: a million observers, and ten billion steps."""

import math
import resource
import sys
import time

import numpy as np
from page import header, main, row

import cpmsolve as cpm
from cpmsolve.oracles import Assignment


def million_observers():
    start = time.perf_counter()
    means = np.random.default_rng(0).random(10**6)
    learner = cpm.GCB(cpm.Game(Assignment(1000, 1000), cpm.AuditedSum(3)))
    for _ in range(10_000):
        action = learner.ask()
        learner.tell(action, action.matrix @ means)
    seconds = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    assert (len(learner.observers), learner.observers.rank, learner.observers.beta) == (10**6, 10**6, 2000)
    job = "1000 x 1000, s = 3: a million observers and 10,000 steps"
    yield job, f"{seconds:.1f} s", seconds < 20
    yield "its peak memory", f"{gigabytes:.2f} GB", gigabytes < 1


def papers_regime():
    start = time.perf_counter()
    means, horizon = 0.1 + 0.8 * np.eye(3), 10**10
    learner = cpm.GCB(cpm.Game(Assignment(3, 3, partial=True), cpm.AuditedSum(1)))
    regret = cpm.simulate(learner, cpm.Bernoulli(means), horizon, seed=0).regret
    seconds = time.perf_counter() - start
    predicted = learner.alpha * math.log(horizon * 34**2) / 0.9**2
    bounds = learner.regret_bound(horizon), learner.regret_bound(horizon, means)
    yield "3 x 3 partial, s = 1, the paper's α: 10^10 steps", f"{seconds:.1f} s", seconds < 60
    close = abs(learner.rounds / predicted - 1) < 0.1
    yield "its rounds", f"{learner.rounds:,}, where α f(T) / Δ² is {predicted:,.0f}", close
    theorems = f"where Theorem 4.1 gives {bounds[0]:.2g} and Theorem 4.2 gives {bounds[1]:.2g}"
    yield "its regret", f"{regret:.2g}, {theorems}", regret < min(bounds)


def extremes():
    header("job", "measured")
    for job, measured, met in *million_observers(), *papers_regime():
        row(job, measured)
        if not met:
            sys.exit(f"past its limit: {job}")


if __name__ == "__main__":
    main(extremes=extremes)
