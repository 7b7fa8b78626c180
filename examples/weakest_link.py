"""A non-linear reward: staff a line whose output is that of its slowest station.

Each shift shows the total pace of two stations. GCB needs the best matching, the second best, and a
Lipschitz constant.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

import cpmsolve as cpm
from cpmsolve.oracles import Custom

WORKERS, STATIONS = ["Ada", "Ben", "Cy", "Di"], ["cut", "weld", "paint", "pack"]
PACE = np.array(
    [
        [1.00, 0.65, 0.20, 0.30],
        [0.70, 0.35, 0.30, 0.25],
        [0.25, 0.30, 1.00, 0.70],
        [0.20, 0.35, 0.65, 0.40],
    ]
).ravel()


def slowest(x, means):
    return means[x > 0].min()


def best(means):
    """Lower a threshold until the pairs that reach it hold a complete matching."""
    for threshold in np.unique(means)[::-1]:
        too_slow = (means < threshold).reshape(4, 4)
        rows, cols = linear_sum_assignment(too_slow)
        if not too_slow[rows, cols].any():
            break
    return np.eye(4)[cols].ravel()


def second_best(means):
    """Every other complete matching avoids some pair of the best one."""
    rivals = [best(np.where(np.arange(16) == pair, -np.inf, means)) for pair in np.flatnonzero(best(means))]
    return max(rivals, key=lambda x: slowest(x, means))


oracle = Custom(
    best,
    16,
    labels=[(worker, station) for worker in WORKERS for station in STATIONS],
    log_size=np.log(24),
    second_best=second_best,
    reward=slowest,
    lipschitz=1,
)
# The paper's alpha would explore for far longer; a small one gives up the theorems' guarantee.
learner = cpm.GCB(cpm.Game(oracle, cpm.AuditedSum(2)), alpha=1)
result = cpm.simulate(learner, cpm.Bernoulli(PACE), 100_000, seed=0)

learned = learner.recommend().solution
print("learned:", learned.items)
print(f"its pace: {slowest(learned.x, PACE):.2f}; the best possible: {oracle.best(PACE).value:.2f}")
print(f"{learner.rounds} rounds of exploration; regret per shift: {result.regret / 100_000:.3f}")
