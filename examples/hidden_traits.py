"""Learn a 60 x 60 matching in 30 steps, too few to try most pairs, because two hidden traits explain the table."""

import numpy as np
from scipy import sparse
from scipy.special import expit

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

SIZE, STEPS, JOBS = 60, 30, 20

rng = np.random.default_rng(0)
truth = expit(rng.normal(size=(SIZE, 2)) @ rng.normal(size=(2, SIZE)))  # the learner never sees it
qualified = rng.random((SIZE, SIZE)) < 0.7
means = truth[qualified]  # one for each allowed pair, in the oracle's order

oracle = Assignment(SIZE, SIZE, allowed=sparse.csr_array(qualified))
learner = cpm.Learner(cpm.Game(oracle, cpm.SemiBandit()), horizon=STEPS, seed=0)
untried = np.ones(oracle.n, dtype=bool)
for _ in range(STEPS):
    action = learner.ask()
    scores = rng.binomial(JOBS, means) / JOBS
    learner.tell(action, action.matrix @ scores, count=JOBS)
    untried[action.solution.indices] = False

recommended, best = learner.recommend().solution.x @ means, oracle.best(means).value
print(f"The recommended matching scores {recommended:.1f}, the best {best:.1f}.")
print(f"As many random pairs score {SIZE * means.mean():.1f}.")

low, high = learner.intervals(0.95)
covered = (low <= means) & (means <= high)
correlation = np.corrcoef(learner.estimate[untried], means[untried])[0, 1]
print(f"{untried.sum():,} of the {oracle.n:,} allowed pairs were never tried.")
print(f"Their estimates have a correlation of {correlation:.2f} with the truth.")
print(f"Their 95% intervals hold the truth for {covered[untried].mean():.0%} of them.")
