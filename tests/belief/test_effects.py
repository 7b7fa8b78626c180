"""The Kalman filter, against the formulas for a Gaussian process."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from cpmsolve._belief._correction import corrected
from cpmsolve._belief._design import Design, Kind
from cpmsolve._belief._effects import Dynamics, Effects, Evidence
from cpmsolve._belief._link import Link
from cpmsolve._problem import Rows

RNG = np.random.default_rng(0)


def effects_of(size, dynamics, *, joint=True):
    effects, keys = Effects(), np.arange(1, size + 1, dtype=np.uint64)
    design = Design(keys, np.full(size, Kind.OWN), np.arange(size)[None], np.ones((1, size)))
    effects.admit(design, np.full(size, 1.0 * joint), dynamics, RNG)
    return effects


def evidence(matrix, y, noise, time):
    row, column = np.nonzero(matrix)
    return Evidence(Rows.from_entries(len(y), row, column, matrix[row, column]), y, noise, time)


def dynamics_at(rate):
    return Dynamics(np.full(len(Kind), 0.7), np.full(len(Kind), rate))


@pytest.mark.parametrize("count", [1, 20, 300])
def test_either_form_of_the_update_gives_the_exact_posterior_and_likelihood(count):
    rng, still = np.random.default_rng(count), dynamics_at(0.0)
    matrix, y, noise = rng.integers(0, 2, (count, 6)) * 1.0, rng.normal(size=count), rng.uniform(1, 2, count)
    effects = effects_of(6, still)
    surprise = effects.condition(evidence(matrix, y, noise, np.zeros(count)), still, rng)
    total = 0.7 * matrix @ matrix.T + np.diag(noise)
    gain = 0.7 * matrix.T @ np.linalg.inv(total)
    assert effects.mean == pytest.approx(gain @ y, abs=1e-7)
    assert effects.covariance[:6, :6] == pytest.approx(0.7 * (np.eye(6) - gain @ matrix), abs=1e-7)
    assert surprise.weight == pytest.approx(np.linalg.inv(total).diagonal())
    assert -(surprise.misfit + surprise.log_determinant + count * np.log(2 * np.pi)) / 2 == pytest.approx(
        multivariate_normal(cov=total).logpdf(y)
    )


def test_the_correction_restores_what_independent_effects_lose_in_repeated_sums():
    rng, still = np.random.default_rng(0), dynamics_at(0.0)
    teams = np.kron(np.eye(40), np.ones(10))
    y, noise = rng.normal(0, 3, (8, 40)), np.full(40, 0.5)
    before = effects_of(400, still, joint=False)
    after = before.copy()
    for sums in y:
        after.condition(evidence(teams, sums, noise, np.zeros(40)), still, rng)
    matrix = np.tile(teams, (8, 1))
    means, variances = corrected(
        after, before, evidence(matrix, y.ravel(), np.full(320, 0.5), np.zeros(320)), rng
    )
    gain = 0.7 * matrix.T @ np.linalg.inv(0.7 * matrix @ matrix.T + 0.5 * np.eye(320))
    exact = 0.7 * (1 - (gain @ matrix).diagonal())
    assert means == pytest.approx(gain @ y.ravel(), abs=1e-2)
    assert variances == pytest.approx(exact, rel=0.1)
    assert (after.marginals() < 0.6 * exact).all()


@pytest.mark.parametrize("joint", [True, False])
def test_drifting_effects_follow_the_ornstein_uhlenbeck_kernel(joint):
    times, y, moving = np.array([0.0, 3, 3, 10]), np.array([1.0, -1, 0.5, 2]), dynamics_at(0.1)
    effects = effects_of(1, moving, joint=joint)
    for time in 0, 3, 10:
        now = times == time
        effects.advance(time, moving, RNG)
        effects.condition(
            evidence(np.ones((now.sum(), 1)), y[now], np.ones(now.sum()), times[now]), moving, RNG
        )
    kernel = 0.7 * np.exp(-0.1 * np.abs(times - times[:, None]))
    gain = np.linalg.solve(kernel + np.eye(4), kernel[-1])
    assert (effects.mean[0], effects.marginals()[0]) == pytest.approx((gain @ y, 0.7 - gain @ kernel[-1]))


def test_each_link_has_the_mean_of_its_draws_and_an_inverse():
    link = Link(np.array([2, 2, -np.inf, -np.inf]), np.array([5, np.inf, 5, np.inf]), 3.0)
    centre = np.array([-1.0, 0.5, 0.2, 1])
    draws = [link.value(centre + 0.8 * z) for z in np.random.default_rng(0).normal(size=4000)]
    assert link.moments(centre, np.full(4, 0.64)).mean == pytest.approx(np.mean(draws, axis=0), rel=0.04)
    assert link.latent(link.value(centre)) == pytest.approx(centre)
