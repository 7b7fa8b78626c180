"""Shared by the tests of `Learner` and `Thompson`."""

import numpy as np

import cpmsolve as cpm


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


class Averages(cpm.Model):
    """Independent Gaussian means by name. It refuses sums."""

    def __init__(self, centre=0.5, variance=0.1, noise=0.25):
        self.centre, self.variance, self.noise = centre, variance, noise
        self.seen = {}  # by name: the number of draws, and their sum

    def learn(self, observation):
        if any(len(items) != 1 for items in observation.observed):
            raise ValueError("Averages needs each item's own outcome")
        for (item,), y, count in zip(observation.observed, observation.y, observation.count, strict=True):
            draws, total = self.seen.get(item, (0, 0))
            self.seen[item] = draws + count, total + count * y

    def posterior(self, step):
        draws, totals = np.array([self.seen.get(item, (0, 0)) for item in step.game.oracle.labels]).T
        variance = 1 / (1 / self.variance + draws / self.noise)
        return cpm.Posterior(
            variance * (self.centre / self.variance + totals / self.noise), variance, self.noise
        )


class Stubborn(cpm.Model):
    """It is sure of these means, by position, whatever it is told."""

    def __init__(self, means, variance=0.01):
        self.means, self.variance = np.array(means, float), variance

    def learn(self, observation):
        pass

    def posterior(self, step):
        return cpm.Posterior(self.means, self.variance, 0.25)
