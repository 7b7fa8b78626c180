"""Each piece of evidence alone, against its formula or against sampling."""

from statistics import NormalDist

import numpy as np
import pytest
from scipy.stats import norm
from scipy.stats import t as student

import cpmsolve as cpm
from cpmsolve._evidence import BelievedGap, Intervals, anytime_score, believed_gain
from cpmsolve._evidence._betting import Betting
from cpmsolve._evidence._regression import Fit, Regression
from cpmsolve._problem import Step
from cpmsolve.oracles import Subset
from tests.learners.bayesian import Stubborn


def test_a_shrunken_average_seldom_crosses_the_anytime_boundary_but_often_the_usual_one():
    sums, reports = np.random.default_rng(0).standard_normal((2000, 1000)).cumsum(axis=1), np.arange(1, 1001)
    scores = np.abs(sums) / np.sqrt(reports + 20)
    boundary = np.array([anytime_score(0.05, each) for each in reports])
    assert 0.02 < (scores > boundary).any(axis=1).mean() <= 0.05
    assert (scores > 1.96).any(axis=1).mean() > 0.25


def test_with_an_estimated_deviation_the_boundary_is_students():
    z = anytime_score(0.05, 30)
    assert anytime_score(0.05, 30, freedom=30) == pytest.approx(student.isf(norm.sf(z), 30), rel=0.01)


def test_the_regression_is_the_gaussian_posterior():
    rng = np.random.default_rng(0)
    design, weights, variances = rng.standard_normal((30, 5)), rng.uniform(1, 3, 30), rng.uniform(1, 2, 5)
    design[:, 4] = 0
    y, contrast = design @ rng.standard_normal(5) + rng.normal(0, 0.1, 30), rng.standard_normal(5)
    regression = Regression(5)
    for part in slice(10), slice(10, None):
        regression.add(design[part], y[part], weights[part])
    covariance = np.linalg.inv(np.diag(1 / variances) + design.T * weights @ design / 0.5)
    expected = contrast @ covariance @ design.T @ (weights * y / 0.5), contrast @ covariance @ contrast
    assert Fit(regression, variances, 0.5).predict(contrast) == pytest.approx(expected)


def test_the_regression_finds_a_noise_that_is_larger_than_it_was_told():
    regression = Regression(1)
    regression.add(np.ones((2000, 1)), np.random.default_rng(0).normal(0, 3, 2000), np.ones(2000))
    assert Fit(regression, np.array([100.0]), 1).predict(np.ones(1))[1] == pytest.approx(9 / 2000, rel=0.1)


def test_the_ends_of_the_bets_are_where_the_average_capital_is_one_over_the_error():
    betting, rates = Betting(), 0.25 * 2.0 ** (1 - np.arange(24) / 2)
    seen, unseen = np.array([0.5, -0.25, 1.0] * 10), 90
    for term in [*seen, *[None] * unseen]:
        betting.count(np.array([-1.0, 1.0]), 0.25, None if term is None else np.full(2, term))
    for side, end in zip((1, -1), betting.interval(0.1), strict=True):
        stakes = side * np.outer(rates[3:], seen)
        bets = (1 + stakes / 0.25).prod(axis=1) * np.exp(-stakes.sum(axis=1) - rates[3:] * side * end)
        too_bold = np.exp(-rates[:3] * (unseen + side * end))
        assert np.r_[bets, too_bold].mean() == pytest.approx(2 / 0.1)


def test_the_bets_follow_terms_that_drift_and_grow_and_are_far_narrower_than_their_range():
    missed = 0
    for seed in range(20):
        rng, betting, unseen, holds = np.random.default_rng(seed), Betting(), 0, True
        for turn in range(1000):
            size = 1 if turn < 500 else 3
            term, seen = size * rng.uniform(-0.2, 0.6) * np.cos(turn / 400), rng.random() < 0.25
            betting.count(size * np.array([-1.0, 1.0]), 0.25, np.full(2, term) if seen else None)
            unseen += 0 if seen else term
            if turn % 50 == 49:
                low, high = betting.interval(0.05)
                holds &= low <= unseen <= high
        missed += not holds
        assert high - low < 0.15 * 2 * 1500
    assert missed <= 2


def test_a_gain_has_the_variance_of_its_weighted_sum():
    posterior = cpm.Posterior([0.2, 0.5, 0.9], [0.01, 0.02, 0.04], 1)
    gain = believed_gain(posterior, np.array([0, 2]), np.array([-3.0, 2.0]), 1, error=0.05)
    assert (gain.estimate, gain.high - gain.estimate) == pytest.approx(
        (2.2, 0.5 * anytime_score(0.05, 25, prior=1, freedom=35))
    )


def test_intervals_are_the_normal_ones_and_are_the_bounds_while_there_is_no_scale():
    outcomes, posterior = (
        cpm.Game(Subset(2, 1), cpm.SemiBandit()).outcomes,
        cpm.Posterior([0.4, 0.5], 0.01, 1),
    )
    assert Intervals(outcomes).of(posterior, 0.95)[0] == pytest.approx([0.204, 0.304], abs=1e-3)
    posterior.has_scale = False
    assert np.array(Intervals(outcomes).of(posterior, 0.95)).tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_the_gap_bound_between_two_items_is_a_normal_quantile_of_their_difference(confidence):
    step = Step(cpm.Game(Subset(2, 1), cpm.SemiBandit(), (None, None)))
    posterior = cpm.Posterior([0.0, 0.0], 0.5, 1)
    bound = BelievedGap(step, step.solve(posterior.mean), posterior, reports=0)(confidence)
    assert bound == pytest.approx(anytime_score(2 * (1 - confidence), 0), rel=0.15)
    assert bound > NormalDist().inv_cdf(confidence)


def test_an_interval_that_nearly_reaches_a_bound_does():
    outcomes = cpm.Game(Subset(3, 1), cpm.SemiBandit()).outcomes
    low, high = Intervals(outcomes).of(cpm.Posterior([0.21, 0.3, 0.79], 0.01, 1), 0.95)
    assert (*low, *high) == pytest.approx([0, 0.104, 0.594, 0.406, 0.496, 1], abs=1e-3)


def test_a_narrow_interval_reaches_a_bound_only_if_its_outcome_was_seen_there_and_nowhere_else():
    learner = cpm.Learner(cpm.Game(Subset(6, 1), cpm.SemiBandit()), model=Stubborn([0.5] * 6))
    for items, y in ([0, 1], 0), ([1], 0.1), ([0, 1], 0.4), ({2: 1, 3: -1}, 1), ([4, 5], 1):
        learner.observe(items, y)
    low, high = learner.intervals()
    assert (np.flatnonzero(low == 0).tolist(), np.flatnonzero(high == 1).tolist()) == ([0, 3], [2])
