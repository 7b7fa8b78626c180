"""The drift term, against the Gaussian process that it stands for."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from cpmsolve._models import Additive
from cpmsolve._models._catalogue import Catalogue
from cpmsolve._models._items import OWN
from cpmsolve._models._terms import Drift
from cpmsolve._models._terms._series import Series
from cpmsolve._problem import Step
from tests.conftest import at_release
from tests.models.data import SOLVERS, belief, items, observation, table
from tests.models.test_terms import jobs

FREE = None, None


def correlations(times, timescale):
    return np.exp(-np.abs(times[:, None] - times) / timescale)


def test_the_basis_and_the_nugget_give_the_ornstein_uhlenbeck_covariance():
    drift = Drift(size=2, side=OWN, timescale=50, knots=np.array([0, 60, 90, 100, 110.0]))
    times = np.array([-20, 30, 60, 95, 105, 300.0])  # no two of them between the same knots
    row, basis = drift.basis(replace(Catalogue(items(6).outcomes).standing, time=times), None)
    covariance = 4 * basis[row] @ basis[row].T + np.diag(drift.nugget(row, basis))
    assert covariance == pytest.approx(4 * correlations(times, 50))


def test_the_filters_odds_are_those_of_the_joint_normal_law():
    rng, times = np.random.default_rng(0), np.arange(12.0) ** 1.5
    series = Series(times, rng.uniform(0.5, 3, (12, 2)), rng.normal(5, 1, (12, 2)))

    def log_likelihood(variance, timescale):
        process = 1e6 + variance * correlations(times, timescale)  # the level is as good as unknown
        pairs = zip(series.precisions.T, series.values.T, strict=True)
        return sum(multivariate_normal(cov=process + np.diag(1 / each)).logpdf(y) for each, y in pairs)

    expected = [log_likelihood(*each) - log_likelihood(0, 1) for each in [(0.5, 3), (2, 40)]]
    assert series.log_odds(np.array([0.5, 2]), np.array([3, 40.0])) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("solver", ["dense", *at_release("sparse")])
def test_means_that_wander_are_followed_about_as_well_as_by_the_true_kalman_filter(solver):
    rng, game, steps = np.random.default_rng(0), items(20, FREE), 160
    means = 3 * rng.normal(size=20) + np.cumsum(rng.normal(0, 0.1, (steps, 20)), axis=0)
    model, errors, covered = Additive(game.outcomes, dense_limit=SOLVERS[solver]), [], []
    for step in range(steps):
        model.learn(observation(game, np.arange(20), rng.normal(means[step]), time=step))
        if step >= 100:
            low, high = (posterior := belief(model, game, step)).interval(1.96)
            errors.append(posterior.mean - means[step])
            covered.append((low <= means[step]) & (means[step] <= high))
    assert np.std(errors) < 1.15 * math.sqrt(0.1)  # its steady variance is about √(q r)
    assert np.mean(covered) > 0.9


@pytest.mark.release
def test_a_workers_drift_carries_over_to_a_task_that_she_was_not_given():
    rng, game, steps = np.random.default_rng(0), table(8, 3, FREE), 200
    rows = np.cumsum(rng.normal(0, 0.15, (steps, 8)), axis=0)
    model, every = Additive(game.outcomes), np.arange(24)
    for step in range(steps):
        seen = every if step < 20 else every[every % 3 < 2]
        model.learn(observation(game, seen, rng.normal(rows[step, seen // 3]), time=step))
    assert np.std(belief(model, game, steps).mean[2::3] - rows[-1]) < 0.4 * np.std(rows[-1])


def test_means_that_stand_still_get_no_drift():
    rng, game = np.random.default_rng(0), table(4, 4)
    model, means = Additive(game.outcomes), rng.random(16)
    for step in range(60):
        model.learn(observation(game, np.arange(16), rng.random(16) < means, time=step))
    assert model.posterior(Step(game, time=60)).memory == math.inf


@pytest.mark.release
def test_a_stream_forgets_a_response_to_features_that_no_longer_holds():
    rng = np.random.default_rng(0)
    games = [jobs([(step, job) for job in range(10)], np.arange(10)[:, None] % 2) for step in range(241)]
    model, suits = Additive(games[0].outcomes), np.append(np.arange(10) % 2, 1 - np.arange(10) % 2)
    for step, game in enumerate(games[:-1]):
        chances = 0.2 + 0.6 * (suits if step < 160 else 1 - suits)
        model.learn(observation(game, np.arange(20), rng.random(20) < chances, time=step))
    assert belief(model, games[-1], 240).mean == pytest.approx(chances, abs=0.15)
