"""Small models and their data, built through the public seams."""

import numpy as np

import cpmsolve as cpm
from cpmsolve._models import Additive
from cpmsolve._models._catalogue import Catalogue
from cpmsolve._models._reports import Reports
from cpmsolve._problem import Observation, Rows, Step

SOLVERS = {"dense": 2500, "sparse": 0}


def observation(game, sums, y, *, count=1, time=0):
    """`sums` has an item, or a row of items, for each number."""
    sums = np.asarray(sums).reshape(len(y), -1)
    rows = Rows(sums.shape[1] * np.arange(len(y) + 1), sums.ravel(), np.ones(sums.size))
    y = np.asarray(y, float)
    return Observation(game.outcomes, rows, y, np.full(len(y), count, float), np.zeros(len(y)) + time)


def reports(game, sums, y, **options):
    return Reports.of(observation(game, sums, y, **options), Catalogue(game.outcomes).standing)


def taught(game, sums, y, *, count=1, time=0, **options):
    """A model that was given all these reports at once."""
    model = Additive(game.outcomes, **options)
    model.learn(observation(game, sums, y, count=count, time=time))
    return model


def belief(model, game, time=0):
    return model.posterior(Step(game, time=time))


def table(rows, cols, bounds=(0, 1), **options):
    return cpm.Game(cpm.oracles.Assignment(rows, cols), cpm.SemiBandit(), bounds, **options)


def items(n, bounds=(0, 1), **options):
    return cpm.Game(cpm.oracles.Subset(n, 1), cpm.SemiBandit(), bounds, **options)
