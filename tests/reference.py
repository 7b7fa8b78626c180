"""Plain, enumerating versions of what the library does without enumeration."""

import itertools
import math

import numpy as np


def matchings(rows, cols, *, partial=False, allowed=None):
    """Every matching, as a row of zeros and ones over the allowed pairs."""
    allowed = np.ones((rows, cols), dtype=bool) if allowed is None else np.asarray(allowed)
    found = []
    for size in range(min(rows, cols) + 1) if partial else [min(rows, cols)]:
        for workers in itertools.combinations(range(rows), size):
            for tasks in itertools.permutations(range(cols), size):
                x = np.zeros((rows, cols))
                x[list(workers), list(tasks)] = 1
                if not x[~allowed].any():
                    found.append(x[allowed])
    return np.array(found)


def enumerated_beta(observers):
    """The paper's definition, maximised over every vertex of every cube."""
    matrices = [action.matrix.toarray() for action in observers.actions]
    stacked = np.vstack(matrices)
    inverse = np.linalg.pinv(stacked)
    corners = np.array(list(itertools.product((0.0, 1.0), repeat=stacked.shape[1])))
    shown = [np.unique(corners @ matrix.T, axis=0) for matrix in matrices]
    # A single row matters only through its two ends.
    shown = [values[[0, -1]] if values.shape[1] == 1 else values for values in shown]
    estimates = np.array([np.concatenate(y) for y in itertools.product(*shown)]) @ inverse.T
    truths = corners @ (inverse @ stacked).T
    squares = (estimates**2).sum(1)[:, None] - 2 * estimates @ truths.T + (truths**2).sum(1)
    return math.sqrt(squares.max())


def plain_gcb(solutions, matrices, alpha, outcomes, *, tolerance=0.0, clip=True):
    """Algorithm 1 over a list of solutions. Per step: an observer's number, or the value of the exploited best."""
    inverse = np.linalg.pinv(np.vstack(matrices))
    estimates, decisions = [], []
    while len(decisions) < len(outcomes):
        t, rounds = len(decisions), len(estimates)
        if rounds:
            mean = np.mean(estimates, axis=0)
            second, best = np.sort(solutions @ (np.clip(mean, 0, 1) if clip else mean))[-2:]
            f = math.log(t) + 2 * math.log(len(solutions))
            if best - second + tolerance > math.sqrt(alpha * f / rounds) or rounds > t ** (2 / 3) * f:
                decisions.append(("exploit", best))
                continue
        y = [matrix @ v for matrix, v in zip(matrices, outcomes[t:], strict=False)]
        decisions += [("explore", number) for number in range(len(y))]
        if len(y) == len(matrices):
            estimates.append(inverse @ np.concatenate(y))
    return decisions


def play(learner, outcomes):
    """Step a learner through a list of outcome vectors, and return its actions."""
    actions = []
    for v in outcomes:
        actions.append(learner.ask())
        learner.tell(actions[-1], actions[-1].matrix @ v)
    return actions


def bernoulli(means, steps, seed=0):
    means = np.ravel(means)
    return (np.random.default_rng(seed).random((steps, means.size)) < means).astype(float)
