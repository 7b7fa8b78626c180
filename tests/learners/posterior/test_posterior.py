"""The posterior, against formulas and against the truth that made its data."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import cpmsolve as cpm
from cpmsolve._belief import DensePosterior, LargePosterior, Prior, _large
from cpmsolve._belief._bounds import refined_sites
from cpmsolve._belief._prior import COLUMN, OWN, ROW
from cpmsolve._model import Rows
from cpmsolve.oracles import Assignment, Subset

both_forms = pytest.mark.parametrize("form", [DensePosterior, LargePosterior])


def prior_for(oracle, bounds=(0, 1), **options):
    return Prior(cpm.Game(oracle, cpm.SemiBandit(), bounds), **options)


def feed(posterior, means, count, *, size=3, batches=1, noise=None, seed=0):
    """Sums over random outcomes, which are coin flips unless their `noise` is given."""
    rng, means = np.random.default_rng(seed), means.ravel()
    for _ in range(batches):
        items = (rng.integers(means.size, size=(count, 1)) + rng.choice(means.size, size, False)) % means.size
        rows = Rows(np.arange(count + 1) * size, items.ravel(), np.ones(items.size))
        draws = rng.random(items.shape) < means[items] if noise is None else rng.normal(means[items], noise)
        posterior.add(rows, draws.sum(axis=1, dtype=float)[None])
    return posterior


def error(posterior, means):
    return np.sqrt(np.mean((posterior.mean - means.ravel()) ** 2))


def test_an_update_is_gaussian_conditioning():
    posterior, everything = DensePosterior(prior_for(Assignment(2, 2), (0, [1, 2, 3, 4]))), np.arange(4)
    rows = Rows(np.array([0, 2, 5]), np.array([0, 3, 0, 1, 2]), np.array([1, -2, 0.5, 1, 1]))
    matrix, mean, covariance = rows.dense(4), posterior.mean, posterior.covariances(np.eye(4), everything)
    total = matrix @ covariance @ matrix.T + np.diag(matrix**2 @ posterior.noise(everything))
    gain, y = covariance @ matrix.T @ np.linalg.inv(total), np.array([-3, 2.0])
    posterior.add(rows, y[None])
    covariance -= gain @ matrix @ covariance
    assert posterior.mean == pytest.approx(mean + gain @ (y - matrix @ mean))
    assert posterior.covariances(np.eye(4), everything) == pytest.approx(covariance)
    assert posterior.variance == pytest.approx(covariance.diagonal())
    assert posterior.row_variances(rows) == pytest.approx((matrix @ covariance @ matrix.T).diagonal())


@both_forms
def test_draws_have_the_stated_variance(form):
    rng = np.random.default_rng(0)
    posterior = feed(form(prior_for(Assignment(4, 4), (0, 2))), rng.random(16), 60)
    draws = np.array([posterior.draw(rng) for _ in range(1000)])
    assert draws.var(axis=0) == pytest.approx(posterior.variance, rel=0.2)


def test_the_sites_give_the_moments_of_a_truncated_gaussian():
    centre, deviation, sites = np.array([0.0, 0.4, -0.7]), np.array([0.3, 0.2, 0.1]), np.zeros((2, 3))
    for _ in range(20):
        variance = 1 / (deviation**-2 + sites[0])
        mean = variance * (centre / deviation**2 + sites[1])
        sites = refined_sites(sites, mean, variance, np.zeros(3), 0.0)
    cut = stats.truncnorm((-0.5 - centre) / deviation, (0.5 - centre) / deviation, centre, deviation)
    assert mean == pytest.approx(cut.mean(), abs=1e-6)
    assert variance == pytest.approx(cut.var(), rel=1e-5)


@both_forms
@pytest.mark.parametrize("noise", [0.02, 0.2])
def test_one_batch_is_enough_to_fit_the_scales_and_the_noise(form, noise):
    rng = np.random.default_rng(0)
    rows, own = rng.normal(0, 0.15, (20, 1)), rng.normal(0, 0.05, (20, 15))
    posterior = feed(form(prior_for(Assignment(20, 15))), 0.5 + rows + own, 6000, noise=noise)
    scales = np.sqrt(posterior.prior.variances)
    assert scales[[ROW, OWN]] == pytest.approx([rows.std(), own.std()], rel=0.3)
    assert scales[COLUMN] < 0.05
    assert np.sqrt(posterior.noise(np.arange(300)).mean()) == pytest.approx(noise, rel=0.35)


@both_forms
def test_features_predict_outcomes_that_were_never_seen(form):
    features = np.random.default_rng(0).normal(0, 1000, (200, 2))
    means = np.clip(0.5 + features[:, 0] / 5000, 0, 1)
    plain, helped = (
        feed(form(prior_for(Subset(200, 3), features=f)), means, 150, noise=0.1) for f in (None, features)
    )
    unseen = plain.variance > 0.99 * plain.variance.max()
    assert abs(helped.mean - means)[unseen].mean() < 0.4 * abs(plain.mean - means)[unseen].mean()


def test_features_may_be_laid_out_as_the_table_is():
    table, allowed = np.random.default_rng(0).random((3, 3, 2)), ~np.eye(3, dtype=bool)
    laid_out, flat = (
        prior_for(Assignment(3, 3, allowed=allowed), features=f) for f in (table, table[allowed])
    )
    assert (laid_out.design() != flat.design()).nnz == 0


def test_pandas_features_go_by_name():
    oracle, values = Assignment(["a", "b"], ["x", "y"]), np.array([1.0, 2, 4, 8])
    long = pd.Series(values, pd.MultiIndex.from_tuples(oracle.labels))
    for features in long[::-1], long[::-1].to_frame(), long.unstack().iloc[::-1, ::-1]:
        assert (
            prior_for(oracle, features=features).design() != prior_for(oracle, features=values).design()
        ).nnz == 0


@both_forms
def test_the_rank_one_term_learns_who_gains_most_from_which_task(form):
    rng = np.random.default_rng(0)
    means = np.outer(rng.random(20), rng.random(20))
    posterior = feed(form(prior_for(Assignment(20, 20))), means, 150, batches=8)

    def interaction(table):
        return (table - table.mean(axis=0) - table.mean(axis=1, keepdims=True)).ravel()

    assert np.corrcoef(interaction(posterior.mean.reshape(20, 20)), interaction(means))[0, 1] > 0.7


def test_the_large_form_forgets_its_records_but_not_what_they_showed(monkeypatch):
    monkeypatch.setattr(_large, "_LEAST_WINDOW", 1500)
    means = np.random.default_rng(0).random(36)
    dense, large = (
        feed(form(prior_for(Assignment(6, 6))), means, 200, batches=25)
        for form in (DensePosterior, LargePosterior)
    )
    assert sum(len(rows.indices) for rows, _ in large._window) <= 1500
    assert error(large, means) < 1.4 * error(dense, means) < 0.1


def test_a_large_sparse_problem_takes_memory_linear_in_its_pairs():
    allowed = sparse.diags_array([1.0] * 4, offsets=range(4), shape=(3000, 3003))
    prior = prior_for(Assignment(3000, 3003, allowed=allowed))
    tracemalloc.start()
    feed(LargePosterior(prior), np.full(12_000, 0.5), 100, batches=2).draw(np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * 12_000
