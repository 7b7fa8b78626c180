"""What the belief makes of open bounds, features, counts, drift and new names."""

import copy
import math
import pickle
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve._belief import TUNING
from cpmsolve._problem import History, Observation, Rows
from cpmsolve.oracles import Assignment, Subset
from cpmsolve.testing import check_learner


def taught(game, items, y, times=None, **options):
    """A learner that was given one report on each of these items at once."""
    learner, count = cpm.Learner(game, seed=0, **options), len(y)
    times = np.zeros(count) if times is None else times
    learner.ledger.clock.now = times.max()
    learner.relearn(History([Observation(game.outcomes, Rows.each(items), y, np.ones(count), times)]))
    return learner


@pytest.mark.parametrize("bounds", [(0, 5e3), (0, 1e9), (0, None), (None, None), (None, 1e4), (-1e6, 1e6)])
def test_the_bounds_hardly_matter(bounds):
    rng, means = np.random.default_rng(0), np.array([100, 150, 200, 300.0])
    learner = cpm.Learner(cpm.Game(Subset(4, 1), cpm.SemiBandit(), bounds))
    for item in np.tile(np.arange(4), 25).tolist():
        learner.observe([item], rng.gamma(16, means[item] / 16))
    low, high = learner.intervals(0.999)
    assert learner.estimate == pytest.approx(means, rel=0.15)
    assert ((low < means) & (means < high) & (high - low < 150)).all()


@pytest.mark.parametrize("bounds", [(0, 1), (0, None), (None, None)])
@pytest.mark.parametrize("noise", [0, 1e-3])
def test_totals_with_little_noise_do_not_end_the_search(bounds, noise):
    rng, means = np.random.default_rng(0), np.array([0.3, 0.35, 0.2, 0.9, 0.4, 0.8])
    learner = cpm.Learner(cpm.Game(Subset(6, 2), cpm.TotalReward(), bounds), seed=0)
    for _ in range(10):
        learner.observe([0, 1], rng.normal(0.65, noise))
    for _ in range(40):
        action = learner.ask()
        learner.tell(action, rng.normal(action.solution.x @ means, noise))
    assert learner.recommend().solution.items == [3, 5]


def test_one_wild_report_does_not_drown_the_others():
    rng, items = np.random.default_rng(0), np.tile(np.arange(3), 60)
    learner = taught(
        cpm.Game(Subset(3, 1), cpm.SemiBandit(), (0, None)), items, rng.gamma(9, (1 + items) / 9)
    )
    learner.observe([0], 1e4)
    assert learner.estimate == pytest.approx([1, 2, 3], rel=0.25)


def test_a_known_outcome_is_taken_out_of_sums():
    learner = cpm.Learner(cpm.Game(Subset(2, 2), cpm.TotalReward(), ([0, 7], [1, 7])))
    learner.observe([0, 1], 7.8, count=500)
    assert learner.estimate == pytest.approx([0.8, 7], abs=0.02)
    assert [end[1] for end in learner.intervals()] == [7, 7]


def test_a_count_is_as_good_as_so_many_single_reports():
    once, singly = (cpm.Learner(cpm.Game(Subset(3, 1), cpm.SemiBandit())) for _ in range(2))
    once.observe([0], 41 / 50, count=50)
    for y in np.random.default_rng(0).permutation(50) < 41:
        singly.observe([0], float(y))
    assert once.estimate[0] == pytest.approx(singly.estimate[0], abs=0.02)
    assert np.array(once.intervals())[:, 0] == pytest.approx(np.array(singly.intervals())[:, 0], abs=0.025)


def jobs(names, sizes, kinds):
    features = pd.DataFrame({"size": sizes, "kind": kinds}, index=names)
    return cpm.Game(
        Assignment(["ann", "bo"], names, capacity=len(names)), cpm.SemiBandit(), col_features=features
    )


def test_each_row_has_its_own_curved_response_to_features_which_new_names_inherit():
    rng = np.random.default_rng(0)
    sizes, kinds = rng.uniform(0, 1e6, 300), rng.choice(["x", "y"], 300)
    means = np.append(0.9 - 0.8 * np.abs(sizes / 5e5 - 1), np.where(kinds == "x", 0.2, 0.8))
    sizes[::20] = np.nan
    learner = taught(jobs(list(range(300)), sizes, kinds), np.arange(600), rng.normal(means, 0.03).clip(0, 1))
    predicted = learner.predict(jobs(["a", "b", "c"], [1e5, 5e5, 9e5], ["x", "y", "y"]))
    assert predicted == pytest.approx([0.26, 0.9, 0.26, 0.2, 0.8, 0.8], abs=0.12)


def test_families_of_jobs_are_told_apart_where_no_smooth_curve_would():
    rng = np.random.default_rng(0)
    homes, suits_ann = rng.normal(size=(80, 2)), rng.random(80) < 0.5

    def game(families, tag):
        names, features = [(tag, job) for job in range(len(families))], homes[families]
        oracle = Assignment(["ann", "bo"], names, capacity=len(names))
        return cpm.Game(oracle, cpm.SemiBandit(), col_features=rng.normal(features, 0.005))

    families = np.arange(80).repeat(5)
    solved = 1.0 * np.append(suits_ann[families], ~suits_ann[families])
    ann, bo = (
        taught(game(families, "old"), np.arange(800), solved).predict(game(range(80), "new")).reshape(2, 80)
    )
    assert np.mean((ann > bo) == suits_ann) > 0.8


def test_equal_times_are_one_name_whatever_their_type():
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    for first, second in (noon, pd.Timestamp(noon).tz_convert("Asia/Tokyo")), (noon, pd.Timestamp(noon)):
        learner = cpm.Learner(cpm.Game(Assignment(["ann"], [first, "other"]), cpm.SemiBandit()))
        learner.observe([("ann", first)], 0.9, count=1000)
        again = cpm.Game(Assignment(["ann"], ["other", second]), cpm.SemiBandit())
        assert learner.predict(again)[1] == pytest.approx(0.9, abs=0.01)


def test_a_baseline_only_tilts_the_prior():
    game = cpm.Game(Assignment(["a", "b"], ["x"], maximize=False), cpm.SemiBandit(), (0, None))
    mine, other = cpm.Learner(game, prior=[4, 4], baseline=[("a", "x")]).estimate
    assert 3 < mine < 4 < other < 5


def test_under_a_stream_of_new_names_the_state_stays_small_and_restores_exactly(monkeypatch):
    monkeypatch.setitem(vars(TUNING), "passing", (20, 20))
    rng, sizes = np.random.default_rng(0), []
    games = [jobs([(step, 0), (step, 1)], rng.random(2), ["x", "y"]) for step in range(61)]
    learner = cpm.Learner(games[0], seed=0)
    for game in games[1:]:
        learner.tell(learner.ask(game=game), rng.integers(0, 2, 2))
        sizes.append(len(pickle.dumps(learner.state())))
    assert max(sizes[45:]) < 1.2 * max(sizes[20:35])
    twin = cpm.Learner(games[0])
    twin.restore(copy.deepcopy(learner.state()))
    assert (twin.predict(games[5]) == learner.predict(games[5])).all()


def roster_log(seed, slump):
    rng, times = np.random.default_rng(seed), np.arange(1500.0)
    items, means = rng.integers(18, size=1500), rng.uniform(0.7, 0.9, 18)
    chances = means[items] - slump * (items // 3 == 2) * (times > 900)
    return (
        cpm.Game(Assignment(list("abcdef"), 3), cpm.SemiBandit()),
        items,
        1.0 * (rng.random(1500) < chances),
        times,
    )


def test_a_slump_is_followed_and_named():
    learner = taught(*roster_log(0, 0.6))
    (change,) = learner.drift()
    assert (change.kind, change.name) == ("row", "c")
    assert change.time == pytest.approx(900, abs=130)
    assert "c seems to have fallen" in str(change)
    assert (
        learner.estimate[6:9].mean()
        < 0.4
        < taught(*roster_log(0, 0.6), half_life=math.inf).estimate[6:9].mean()
    )


def test_the_size_of_a_large_change_is_told_about_right():
    rng, times, items = np.random.default_rng(0), np.arange(600.0), np.tile(np.arange(3), 200)
    y = np.where((items == 0) & (times >= 300), 10, 1 + items) * rng.lognormal(0, 0.1, 600)
    (change,) = taught(cpm.Game(Subset(3, 1), cpm.SemiBandit(), (0, None)), items, y, times).drift()
    assert (change.before, change.after) == pytest.approx((1, 10), abs=0.7)


def test_intervals_allow_for_a_drift_that_is_too_faint_to_act_on():
    def width(learner):
        return np.ptp(learner.intervals(), axis=0).mean()

    logs = [roster_log(seed, 0.22) for seed in range(8)]
    pairs = [(taught(*log), taught(*log, half_life=math.inf)) for log in logs]
    unsure = [(fitted, still) for fitted, still in pairs if np.allclose(fitted.estimate, still.estimate)]
    assert all(width(fitted) > 0.999 * width(still) for fitted, still in unsure)
    assert any(width(fitted) > 1.1 * width(still) for fitted, still in unsure)


def test_no_change_is_reported_where_there_is_none():
    assert sum(bool(taught(*roster_log(seed, 0)).drift()) for seed in range(10)) <= 1


@pytest.mark.parametrize("seed", range(4))
def test_heavy_noise_is_not_taken_for_drift(seed):
    rng, means = np.random.default_rng(seed), np.linspace(100, 260, 8)
    items, game = rng.integers(8, size=1200), cpm.Game(Subset(8, 1), cpm.SemiBandit(), (0, None))
    learner = taught(game, items, rng.exponential(means[items]), np.arange(1200.0))
    assert learner.estimate == pytest.approx(means, rel=0.25)


def test_late_feedback_counts_at_its_own_time():
    learner = cpm.Learner(cpm.Game(Subset(2, 1), cpm.SemiBandit()), half_life=timedelta(days=7))
    learner.observe([0], 0.2, count=100, time=date(2020, 6, 1))
    learner.observe([0], 0.9, count=100, time=date(2020, 1, 1))
    assert learner.estimate[0] == pytest.approx(0.2, abs=0.05)


def test_what_was_learned_stays_under_other_bounds():
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit())
    learner, wider = cpm.Learner(game), game.replace(bounds=(0, 10))
    learner.observe([0], 0.7, count=1000)
    learner.tell(learner.ask(game=wider), {1: 6.0}, count=1000)
    assert learner.predict(wider) == pytest.approx([0.7, 6], rel=0.1)


@pytest.mark.parametrize("make", [cpm.Learner, cpm.Thompson])
def test_the_promises_of_a_learner_hold_with_drift_a_baseline_and_a_price(make):
    game = cpm.Game(Assignment(3, 3), cpm.AuditedItems(2), (0, None), change_cost=0.1)
    check_learner(
        lambda game, seed: make(game, seed=seed, half_life=9, baseline=[(0, 0), (1, 1), (2, 2)]),
        game,
        steps=6,
    )
