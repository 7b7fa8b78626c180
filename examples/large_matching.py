"""Staff 4,000 tasks from 10,000 workers, each qualified for about six, then replan when some fall ill."""

import numpy as np
from scipy import sparse

from cpmsolve.oracles import Assignment

rng = np.random.default_rng(0)
workers = [f"worker {number}" for number in range(10_000)]
tasks = [f"task {number}" for number in range(4_000)]

# One stored entry for each qualification, holding the worker's skill. No dense table is ever formed.
skill = sparse.random_array((len(workers), len(tasks)), density=6 / len(tasks), format="csr", rng=rng)

# A worker takes one task, and every task needs two workers.
roster = Assignment(workers, tasks, allowed=skill, demand=2)
best, second = roster.top(skill, 2)
print(f"{len(best.items):,} of {roster.n:,} possible pairs, with a total skill of {best.value:,.1f}")
print("The first three:", best.items[:3])
changes = len(set(best.items) - set(second.items))
print(f"The runner-up changes {changes} of them, and loses {best.value - second.value:.2g}")

ill = [worker for worker, _ in best.items[:25]]
replanned = roster.without(ill).best(skill)
changes = len(set(best.items) - set(replanned.items))
print(f"With {len(ill)} workers ill, {changes} pairs change and the total is {replanned.value:,.1f}")
