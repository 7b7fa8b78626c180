"""Change points, forgetting, what goes unseen, and the reports that are kept."""

import copy
import math
import threading
from datetime import date, timedelta

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve._models import Additive, one_thread
from cpmsolve._problem import Step
from cpmsolve.testing import check_learner
from tests.conftest import at_release
from tests.models.data import SOLVERS, belief, items, observation, reports, table, taught
from tests.models.test_terms import jobs

ROSTER = table(list("abcdef"), 3)


def roster_log(seed, slump, **options):
    rng, times = np.random.default_rng(seed), np.arange(1500.0)
    seen, means = rng.integers(18, size=1500), rng.uniform(0.7, 0.9, 18)
    chances = means[seen] - slump * (seen // 3 == 2) * (times > 900)
    return taught(ROSTER, seen, rng.random(1500) < chances, time=times, **options)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_slump_is_followed_and_named(solver):
    model, still = (
        roster_log(0, 0.6, dense_limit=SOLVERS[solver], half_life=each) for each in (None, math.inf)
    )
    (change,) = model.drift([Step(ROSTER)])
    assert (change.kind, change.name) == ("row", "c")
    assert change.time == pytest.approx(900, abs=60)
    assert "c seems to have fallen" in str(change)
    assert (
        belief(model, ROSTER, 1500).mean[6:9].mean()
        < 0.3
        < 0.4
        < belief(still, ROSTER, 1500).mean[6:9].mean()
    )


def test_the_size_of_a_large_change_is_told_about_right():
    rng, times, seen = np.random.default_rng(0), np.arange(600.0), np.tile(np.arange(3), 200)
    y = np.where((seen == 0) & (times >= 300), 10, 1 + seen) * rng.lognormal(0, 0.1, 600)
    game = items(3, (0, None))
    (change,) = taught(game, seen, y, time=times).drift([Step(game)])
    assert (change.before, change.after) == pytest.approx((1, 10), abs=0.7)


def test_no_change_is_reported_where_there_is_none():
    assert sum(bool(roster_log(seed, 0).drift([Step(ROSTER)])) for seed in range(10)) <= 1


@pytest.mark.parametrize("seed", [0, *at_release(1, 2, 3)])
def test_heavy_noise_is_not_taken_for_drift(seed):
    rng, means, game = np.random.default_rng(seed), np.linspace(100, 260, 8), items(8, (0, None))
    seen = rng.integers(8, size=1200)
    model = taught(game, seen, rng.exponential(means[seen]), time=np.arange(1200))
    assert belief(model, game, 1200).mean == pytest.approx(means, rel=0.25)


def test_a_half_life_halves_a_reports_weight():
    game = items(1)
    model = taught(game, [0, 0], [0.48, 0.52], count=400, time=np.array([0, 50]), half_life=50)
    assert belief(model, game, 50).mean == pytest.approx((0.48 + 2 * 0.52) / 3, abs=0.0005)


def test_late_feedback_counts_at_its_own_time():
    learner = cpm.Learner(items(2), half_life=timedelta(days=7))
    learner.observe([0], 0.2, count=100, time=date(2020, 6, 1))
    learner.observe([0], 0.9, count=100, time=date(2020, 1, 1))
    assert learner.estimate[0] == pytest.approx(0.2, abs=0.05)


def test_uncertainty_grows_about_what_goes_unseen_and_about_nothing_else():
    game, options = items(2), {"count": 1000, "time": np.array([0, 400])}
    moving, still = (
        belief(taught(game, [0, 1], [0.4, 0.6], half_life=each, **options), game, 400)
        for each in (None, math.inf)
    )
    assert moving.mean == pytest.approx(still.mean)
    assert moving.variance[1] == pytest.approx(still.variance[1])
    assert moving.variance[0] > 100 * still.variance[0]


@pytest.mark.release
@pytest.mark.parametrize("seed", range(3))
def test_a_run_with_no_horizon_comes_back_to_an_item_that_has_become_the_best(seed):
    rng, learner = np.random.default_rng(seed), cpm.Learner(items(3), seed=seed)
    for step in range(700):
        action, means = learner.ask(), np.array([0.7, 0.4, 0.2 if step < 200 else 0.95])
        learner.tell(action, rng.binomial(20, means[action.solution.indices]) / 20, count=20)
    assert learner.recommend().solution.items == [2]


def test_pooling_keeps_each_sums_count_and_mean():
    rng = np.random.default_rng(0)
    sums, y, period = rng.integers(3, size=(200, 2)), 2 * rng.random(200), np.arange(200) // 100
    pooled = reports(items(3), sums, y, time=np.arange(200)).pooled(period)
    assert len(pooled) == 2 * 6
    for pair, mean, count, time in zip(
        pooled.items.place.reshape(-1, 2), pooled.y, pooled.count, pooled.time, strict=True
    ):
        same = (np.sort(sums) == np.sort(pair)).all(axis=1) & (period == time // 100)
        assert (mean, count) == pytest.approx((y[same].mean(), same.sum()))


def test_a_pools_time_does_not_give_away_that_it_was_played_on():
    seen, y = np.array([[0], [1], [1], [1], [0], [2]]), np.array([0, 1, 1, 1, 0, 1.0])
    pooled = reports(items(3), seen, y, time=np.array([0, 0, 1, 3, 8, 9])).pooled(
        np.array([0, 0, 0, 0, 1, 1])
    )
    assert pooled.time.tolist() == [1, 1, 8, 9]


def test_a_change_too_faint_to_be_fitted_still_widens_the_intervals():
    faint, still = (roster_log(0, 0.25, half_life=each) for each in (None, math.inf))
    assert not faint.drift([Step(ROSTER)])
    widths = [np.ptp(belief(each, ROSTER, 1500).interval(2), axis=0).mean() for each in (faint, still)]
    assert widths[0] > 1.05 * widths[1]


@pytest.mark.release
def test_a_long_run_keeps_few_reports_and_loses_nothing():
    rng, game = np.random.default_rng(0), items(5)
    model, seen = Additive(game.outcomes), np.tile(np.arange(5), 100)
    y = rng.random((60, 500)) < 0.3 + 0.1 * seen
    for step in range(60):
        model.learn(observation(game, seen, y[step], time=step))
    assert len(model.state()["progress"]["archive"]["parts"][0]["y"]) < 8000
    assert belief(model, game, 60).mean == pytest.approx(y.reshape(-1, 5).mean(axis=0), abs=0.002)


def test_names_that_come_once_get_no_weights_and_a_stream_restores_exactly():
    rng = np.random.default_rng(0)
    games = [jobs([(step, 0), (step, 1)], rng.integers(2, size=(2, 1))) for step in range(61)]
    learner, sizes = cpm.Learner(games[0], seed=0), []
    for game in games[1:]:
        learner.tell(learner.ask(game=game), rng.integers(0, 2, 2))
        sizes.append(len(learner.model.state()["progress"]["fit"]["solver"]["mean"]))
    assert sizes[-1] == sizes[20] < 30
    twin = cpm.Learner(games[0])
    twin.restore(copy.deepcopy(learner.state()))
    assert (twin.predict(games[5]) == learner.predict(games[5])).all()


@pytest.mark.parametrize("make", [cpm.Learner, *at_release(cpm.Thompson)])
def test_the_promises_of_a_learner_hold_with_drift_a_baseline_and_a_price(make):
    game = cpm.Game(cpm.oracles.Assignment(3, 3), cpm.AuditedItems(2), (0, None), change_cost=0.1)
    diagonal = [(0, 0), (1, 1), (2, 2)]
    check_learner(lambda game, seed: make(game, seed=seed, half_life=9, baseline=diagonal), game, steps=6)


def test_a_learner_does_not_wait_for_another_threads_work():
    inside, done = threading.Event(), threading.Event()

    def busy():
        with one_thread:
            inside.set()
            done.wait(20)

    (thread := threading.Thread(target=busy)).start()
    inside.wait()
    learner = cpm.Learner(items(3))
    learner.tell(learner.ask(), 1)
    assert thread.is_alive()
    done.set()
