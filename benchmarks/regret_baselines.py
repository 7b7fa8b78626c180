"""The short scripts that `Learner` has to beat. Each is a generator: it yields (x, sums), and is sent their values."""

import itertools
import math
from functools import partial

import numpy as np


def regression(problem, rng, *, sample, effects):
    """Bayesian linear regression with fixed scales. It plays the mean, or a draw if `sample`."""
    n = problem.n
    covariance = np.eye(n) / 12
    if effects:
        rows, cols = problem.shape
        same_row, same_col = np.kron(np.eye(rows), np.ones((cols, cols))), np.tile(np.eye(cols), (rows, rows))
        covariance = 0.04 + 0.015 * same_row + 0.007 * same_col + 0.01 * np.eye(n)
    mean, root = 0.5 + 1e-6 * rng.random(n), np.linalg.cholesky(covariance)
    while True:
        x = problem.best(mean + root @ rng.standard_normal(n) if sample else mean)
        sums = problem.sums(x, np.einsum("ij,ij->i", root, root) * rng.uniform(1, 1.05, n))
        for items, y in zip(sums, (yield x, sums), strict=True):
            # Potter's square-root filter.
            noise, seen = 0.2 * len(items), root[items].sum(axis=0)
            total = noise + seen @ seen
            gain = root @ seen / total
            mean = mean + gain * (y - mean[items].sum())
            root -= np.outer(gain / (1 + math.sqrt(noise / total)), seen)


def beta_thompson(problem, rng):
    wins, losses = np.ones((2, problem.n))
    while True:
        x = problem.best(rng.beta(wins, losses))
        sums = problem.sums(x, x)
        y, items = (yield x, sums), np.concatenate(sums)
        wins[items] += y
        losses[items] += 1 - y


def pege(problem, rng, *, rate):
    """Phase b sees each outcome once, then plays the greedy solution exp(rate * b) times."""
    totals = 1e-6 * rng.random(problem.n)
    for phase in itertools.count(1):
        for item, unit in enumerate(np.eye(problem.n)):
            x = unit if problem.kind == "silent" else problem.best(totals + phase * unit + unit)
            totals[item] += (yield x, [[item]])[0]
        yield from ((x, []) for x in [problem.best(totals)] for _ in range(math.ceil(math.exp(rate * phase))))


def baselines(problem):
    """Those that apply to the problem, by name."""
    found = {}
    if problem.kind != "silent":
        for effects, sample in itertools.product((False, True)[: len(problem.shape)], (False, True)):
            name = ("Thompson" if sample else "greedy") + " with effects" * effects
            found[name] = partial(regression, sample=sample, effects=effects)
    if problem.kind in ("semi", "ranking"):
        found["Beta Thompson"] = beta_thompson
    if problem.kind in ("ranking", "silent"):
        found |= {f"PEGE at rate {rate}": partial(pege, rate=rate) for rate in (0.03, 0.1, 0.3, 1)}
    return found
