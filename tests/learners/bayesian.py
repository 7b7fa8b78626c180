"""Shared by the tests of `Learner` and `Thompson`."""

import numpy as np


def play(learner, means, steps, *, seed=0, delay=0):
    """Bernoulli outcomes, told `delay` steps late. Returns the actions."""
    low, high = learner.game.bounds
    chance, rng, actions = (np.ravel(means) - low) / (high - low), np.random.default_rng(seed), []
    for step in range(steps + delay):
        if step < steps:
            actions.append(learner.ask())
        if step >= delay:
            action = actions[step - delay]
            learner.tell(action, action.rows @ np.where(rng.random(len(low)) < chance, high, low))
    return actions


def gaps(game, means, solutions):
    means = np.ravel(means)
    best = game.oracle.best(means).value
    return np.array([abs(best - game.oracle.value(solution, means)) for solution in solutions])


def regrets(learner, means, steps, **options):
    return gaps(learner.game, means, [action.solution for action in play(learner, means, steps, **options)])


def trace(actions):
    return [(action.solution.items, action.observed) for action in actions]
