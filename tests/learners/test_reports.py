"""Feedback as it comes: by label, in part, with counts and times, and for what was really run."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Ranking, Subset

STAFF, QUEUES = ["ann", "bo", "cy"], ["x", "y"]
ANN, BO, CY = ("ann", "x"), ("bo", "y"), ("cy", "y")


class Listener(cpm.BaseLearner):
    """Prefers the first outcomes, and keeps what it hears."""

    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.heard, self.times = [], []

    def predict(self, game):
        means = np.linspace(1, 0, game.n)
        return means * [label != ("bo", "x") for label in game.oracle.labels]

    def choose(self, step):
        return step.play(step.solve(self.predict(step.game)))

    def learn(self, observation):
        sums = [
            dict(zip(*row, strict=True))
            for row in zip(observation.observed, observation.amounts, strict=True)
        ]
        self.heard = list(zip(sums, observation.y, observation.count, strict=True))
        self.times += observation.time.tolist()


def game(feedback, **options):
    return cpm.Game(Assignment(STAFF, QUEUES), feedback, **options)


def heard(feedback, y, volume=1, **options):
    learner = Listener(game(feedback, volume=volume))
    action = learner.ask()
    assert action.solution.items == [ANN, BO]
    learner.tell(action, y, **options)
    assert not learner.pending()
    return learner.heard


GROUPS = cpm.GroupSums({"west": ["ann"], "east": ["bo", "cy"]})
BOTH = [({ANN: 1}, 0.2, 1), ({BO: 1}, 0.9, 1)]


@pytest.mark.parametrize(
    ("feedback", "y", "options", "expected"),
    [
        (cpm.SemiBandit(), pd.Series({BO: 0.9, ANN: 0.2}), {}, BOTH),
        (cpm.SemiBandit(), pd.Series([0.2, 0.9], index=[17, 4]), {}, BOTH),
        (cpm.AuditedSum(2), {BO: 0.9, ANN: 0.2}, {}, BOTH),
        (GROUPS, pd.Series({"east": 0.9, "west": 0.2}), {}, BOTH),
        (GROUPS, {"east": 0.9, CY: 1}, {"count": {"east": 5}}, [({BO: 1}, 0.9, 5), ({CY: 1}, 1, 1)]),
        (cpm.AuditedItems(2), {CY: 0.82}, {"count": 50}, [({CY: 1}, 0.82, 50)]),
        (cpm.AuditedItems(2), [0.2, 0.9], {"count": {BO: 3}}, [({ANN: 1}, 0.2, 1), ({BO: 1}, 0.9, 3)]),
        (cpm.AuditedItems(2), {}, {}, []),
        (cpm.TotalReward(), pd.Series({"score": 1.5}), {}, [({ANN: 1, BO: 1}, 1.5, 1)]),
        (cpm.TotalReward(), 7, {"ran": [CY, ANN], "volume": {"x": 9, "y": 8}}, [({ANN: 9, CY: 8}, 7, 1)]),
        (cpm.SemiBandit(), [1, 0], {"ran": [CY, ANN], "volume": 5}, [({CY: 1}, 1, 1), ({ANN: 1}, 0, 1)]),
        (GROUPS, [0, 1], {"ran": [ANN, CY]}, [({ANN: 1}, 0, 1), ({CY: 1}, 1, 1)]),
    ],
)
def test_a_tell_reaches_the_learner_as_the_sums_that_it_means(feedback, y, options, expected):
    assert heard(feedback, y, **options) == expected


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ({("zed", "x"): 1}, {}, "unknown label.*zed"),
        (pd.Series({"ann": 1, "bo": 0}), {}, "unknown label 'ann'"),
        ({ANN: np.nan}, {}, "ann.*NaN.*leave it out"),
        ({ANN: None}, {}, "NaN"),
        (pd.Series({ANN: 1, BO: None}, dtype="Int64"), {}, "bo.*NaN.*leave it out"),
        ({ANN: 41}, {"count": 50}, "outside its possible range"),
        (1, {"count": 0}, "count.*not 0"),
        (1, {"count": 2.5}, "count.*whole"),
        ({ANN: 1}, {"count": {BO: 2}}, "count has.*bo"),
        ({ANN: 1, BO: 1}, {"count": [1, 2]}, "by label too"),
        (1, {"ran": [ANN, CY]}, "audit was of.*bo.*by item"),
        (1, {"ran": [("zed", "x")]}, "ran has unknown.*zed"),
        (np.ma.masked_array([1.0], mask=[True]), {}, "mask"),
    ],
)
def test_a_bad_tell_is_named_and_changes_nothing(y, options, message):
    learner = Listener(game(cpm.AuditedSum(2)))
    action = learner.ask()
    with pytest.raises((ValueError, TypeError), match=message):
        learner.tell(action, y, **options)
    assert (learner.pending(), learner.heard) == ([action], [])


def test_a_float32_sum_at_its_bound_is_taken():
    learner = Listener(game(cpm.AuditedSum(2), bounds=(0, 0.1)))
    learner.tell(learner.ask(), np.float32(0.1) + np.float32(0.1))
    assert learner.heard[0][1] == 0.2


def test_a_ranking_that_was_really_shown_keeps_its_discounts():
    learner = Listener(cpm.Game(Ranking(list("abc"), [1, 0.5, 0]), cpm.TotalReward()))
    learner.tell(learner.ask(), 1.2, ran=["c", "a"])
    assert learner.heard == [({"a": 0.5, "c": 1}, 1.2, 1)]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ({"b": 3, "a": 2}, {"a": 2, "b": 3}),
        (pd.Series({"b": 3, "a": 2}), {"a": 2, "b": 3}),
        (pd.Series(["b", "a"], index=[7, 3]), {"a": 1, "b": 1}),
        (Ranking(["b", "a"], [3, 2]).best([1, 0]), {"a": 2, "b": 3}),
    ],
)
def test_observe_keeps_amounts(items, expected):
    learner = Listener(cpm.Game(Subset(["a", "b"], 1), cpm.TotalReward()))
    learner.observe(items, 1.5, count=4)
    assert learner.heard == [(expected, 1.5, 4)]


@pytest.mark.parametrize("amount", [1e200, -1e-200])
def test_an_amount_that_cannot_be_squared_is_refused_before_it_is_learned(amount):
    learner = Listener(cpm.Game(Subset(["a", "b"], 1), cpm.TotalReward(), bounds=(None, None)))
    with pytest.raises(ValueError, match=r"amount .* for 'b'"):
        learner.observe({"a": 0, "b": amount}, 1)
    assert learner.heard == []


def test_late_feedback_counts_at_its_ask_and_a_day_counts_as_a_step():
    learner = Listener(game(cpm.AuditedSum(2)))
    first, _, third = learner.ask(), learner.ask(), learner.ask()
    learner.tell(third, 1), learner.tell(first, 1)
    for time in (
        None,
        1.5,
        date(2026, 3, 10),
        datetime(2026, 3, 8, 12, tzinfo=UTC),
        np.datetime64("2026-03-20"),
    ):
        learner.observe([ANN], 1, time=time)
    with pytest.raises(ValueError, match="outside"):
        learner.observe([ANN], 9, time=1000)
    learner.tell(learner.ask(), 1)
    assert learner.times == [2, 0, 3, 1.5, 3, 1.5, 13, 13]


@pytest.mark.parametrize("feedback", [cpm.AuditedSum(1), cpm.SemiBandit(), cpm.TotalReward()], ids=repr)
def test_fixed_observers_take_whole_feedback_by_label_and_refuse_a_part(feedback):
    means = dict(zip(game(feedback).oracle.labels, [0.9, 0.1, 0.3, 0.6, 0.2, 0.8], strict=True))
    named, plain = cpm.PEGE(game(feedback)), cpm.PEGE(game(feedback))
    for _ in range(12):
        action = named.ask()
        with pytest.raises(ValueError, match="PEGE cannot learn from a part"):
            named.tell(action, {})
        named.tell(action, {item: means[item] for row in action.observed[::-1] for item in row})
        plain.tell(plain.ask(), action.matrix @ list(means.values()))
    assert named.rounds
    assert named.estimate == pytest.approx(plain.estimate)


def test_one_wild_report_has_little_pull_and_is_listed():
    rng, truth = np.random.default_rng(0), {"ida": 12, "lev": 8}
    learner = cpm.Learner(cpm.Game(Subset(list(truth), 1), cpm.SemiBandit(), (None, None)), seed=0)
    for step, name in enumerate([*truth] * 30):
        learner.observe([name], 1200 if step == 21 else truth[name] + rng.normal())
    assert learner.estimate == pytest.approx([12, 8], abs=1)
    assert [(each.items, each.y) for each in learner.outliers()] == [(["lev"], 1200)]


def test_a_typo_in_the_very_first_report_does_not_stick():
    rng, sales = np.random.default_rng(0), np.array([100, 300, 200, 200, 100, 300, 300, 200, 100.0])
    game = cpm.Game(Assignment(3, 3), cpm.SemiBandit(), (0, None))
    learner = cpm.Learner(game, seed=0)
    for step in range(60):
        action = learner.ask()
        y = sales[action.solution.indices] * rng.uniform(0.9, 1.1, 3)
        learner.tell(action, y * [1000 if step == 0 else 1, 1, 1])
    assert learner.recommend().solution == game.oracle.best(sales)


@pytest.mark.release
def test_with_no_horizon_it_comes_back_to_an_item_that_has_become_the_best():
    rng, learner = np.random.default_rng(0), cpm.Learner(cpm.Game(Subset(3, 1), cpm.SemiBandit()), seed=0)
    for step in range(800):
        action, means = learner.ask(), np.array([0.7, 0.4, 0.2 if step < 200 else 0.95])
        learner.tell(action, rng.binomial(20, means[action.solution.indices]) / 20, count=20)
    best = learner.recommend()
    assert 0.95 - best.solution.x @ means <= best.gap_bound()


@pytest.mark.parametrize("high", [None, 100])
def test_a_mean_that_lies_on_its_bound_is_inside_its_interval(high):
    rng, means = np.random.default_rng(0), np.array([0, 0, 5, 9, 14, 20.0])
    learner = cpm.Learner(cpm.Game(Subset(6, 1, maximize=False), cpm.SemiBandit(), (0, high)), seed=0)
    for item in [*range(6)] * 20:
        learner.observe([item], means[item] * rng.uniform(0.7, 1.3))
    assert learner.intervals()[0][:2].tolist() == [0, 0]
