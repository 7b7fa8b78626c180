"""Each step brings its own problem: volumes, known parts, pins, and a price and a limit on change."""

from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Custom, Ranking, ShortestPath, Solution, Subset
from tests.learners.test_reports import ANN, BO, CY, QUEUES, STAFF, Listener, game

AUDIT = cpm.AuditedSum(1)


@pytest.mark.parametrize("seed", range(25))
def test_a_step_under_any_mix_of_options_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    volume, known, price = rng.random((4, 4)) * 3, rng.normal(size=(4, 4)), rng.choice([0, 0.7])
    limit, maximize, pin = [None, 2, 3][seed % 3], bool(seed % 2), [(0, int(rng.integers(4)))][: seed % 4]
    standing = cpm.Game(Assignment(4, 4, maximize=maximize), AUDIT)
    today = standing.replace(volume=volume, known=known, change_cost=price, max_changes=limit)
    learner = Listener(standing)
    before = set(learner.ask().solution.items)
    worth, sign = volume * learner.estimate.reshape(4, 4) + known, 1 if maximize else -1
    gains = {
        frozenset(pairs): sign * sum(worth[pair] for pair in pairs) - price * len(pairs - before)
        for pairs in (set(enumerate(order)) for order in permutations(range(4)))
        if pairs >= set(pin) and len(pairs - before) <= (limit or 4)
    }
    for solution in (
        learner.recommend(game=today, pin=pin).solution,
        learner.ask(game=today, pin=pin).solution,
    ):
        assert gains[frozenset(solution.items)] == pytest.approx(max(gains.values()))
        assert sign * solution.value == pytest.approx(max(gains.values()))


def test_the_solution_in_force_is_the_last_one_unless_ran_or_previous_says_otherwise():
    learner = Listener(game(AUDIT, max_changes=0))
    first = learner.ask()
    learner.tell(first, {}, ran=[ANN, CY])
    second = learner.ask()
    assert second.solution.items == [ANN, CY]
    assert learner.ask(previous=[("bo", "x"), CY]).solution.items == [("bo", "x"), CY]
    learner.tell(second, {}, ran=[ANN, BO])  # too late to be in force
    assert learner.recommend().solution.items == [("bo", "x"), CY]
    with pytest.raises(cpm.Infeasible, match="1"):
        learner.ask(unavailable=["cy"])


def test_volume_and_known_go_by_row_or_column_names_and_follow_them():
    wages = pd.Series({"cy": 3, "zed": 9, "ann": 1, "bo": 2})
    standing = game(AUDIT, volume={"y": 5, "x": 4}, known=-wages, bounds=(0, np.arange(1, 7)))
    assert (standing.volume.tolist(), standing.known.tolist()) == ([4, 5] * 3, [-1, -1, -2, -2, -3, -3])
    smaller = standing.replace(oracle=Assignment(["cy", "ann"], ["y"]))
    assert (smaller.known.tolist(), smaller.bounds[1].tolist()) == ([-3, -1], [6, 2])
    with pytest.raises(ValueError, match="bounds was given by position"):
        standing.replace(oracle=Assignment(["zed", "cy", "ann"], QUEUES))


def test_features_are_read_by_name_as_numbers_categories_and_gaps():
    staff = pd.DataFrame(
        {
            "name": ["zed", "cy", "bo", "ann"],
            "site": ["n", None, "s", "n"],
            "years": pd.array([1, 2, None, 4], dtype="Int64"),
            "since": pd.to_datetime(["1970-01-02", "1970-01-03", None, "1970-01-05"]),
            "grade": pd.Categorical([1.0, 2, 3, None]),
        }
    )
    for table in staff, staff.set_index("name"):
        features = game(AUDIT, row_features=table).outcomes.row_features
        assert features.categories == {"grade": [None, "3", "2"], "site": ["n", "s", None]}
        assert features.names == ["since", "years"]
        np.testing.assert_equal(features.numbers, [[4, 4], [np.nan, np.nan], [2, 2]])


SIZES = pd.DataFrame({"size": [1, 2], "kind": ["a", "b"]}, index=QUEUES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": game(AUDIT, col_features=SIZES[["size"]])}, "col_features lacks column 'kind'"),
        ({"game": game(AUDIT, col_features=SIZES.assign(age=1))}, "new column 'age'"),
        ({"game": game(AUDIT, col_features=SIZES.assign(size="big"))}, "'size'.*categories"),
        ({"game": game(AUDIT)}, "col_features lacks"),
        ({"game": cpm.Game(Assignment(STAFF, QUEUES, maximize=False), AUDIT)}, "direction"),
        ({"game": "today"}, "must be a Game"),
        ({"pin": [ANN], "unavailable": ["ann"]}, "pin has.*ann.*unavailable"),
        ({"pin": [("zed", "x")]}, "pin has unknown.*zed"),
        ({"previous": [("zed", "x")]}, "previous has unknown.*zed"),
        ({"unavailable": None}, "unavailable must be a list"),
    ],
)
def test_a_bad_ask_is_named_and_changes_nothing(options, message):
    learner = Listener(game(AUDIT, col_features=SIZES))
    with pytest.raises((ValueError, TypeError), match=message):
        learner.ask(**options)
    assert learner.ask().id == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: game(AUDIT, volume={"x": 1, "z": 2}), "volume lacks 'y'"),
        (lambda: game(AUDIT, volume=-1), "negative"),
        (lambda: game(AUDIT, known=np.nan), "known must be a finite"),
        (lambda: game(AUDIT, bounds=(0, 1e160)), "limited to.*None"),
        (lambda: game(AUDIT, row_features=SIZES), "no row for 'ann'"),
        (lambda: game(AUDIT).replace(volumes=2), "no argument 'volumes'"),
        (lambda: cpm.Game(Assignment(2, 2), AUDIT, known={0: 1, 1: 2}), "both all the rows"),
        (lambda: cpm.Game(Subset(2, 1), AUDIT, col_features=SIZES), "pairs"),
        (lambda: cpm.Game(Ranking(3), AUDIT, max_changes=1), "sets of items"),
        (lambda: cpm.Game(Assignment(20000, 20000), AUDIT), "limited to 50,000,000"),
        (lambda: cpm.GCB(game(AUDIT, bounds=(0, None))), "finite bounds"),
        (lambda: cpm.GCB(game(AUDIT, change_cost=1)), "change_cost"),
        (lambda: cpm.PEGE(game(AUDIT, col_features=SIZES)), "features"),
        (lambda: cpm.PEGE(game(AUDIT)).ask(game=game(AUDIT)), "another game"),
        (lambda: cpm.PEGE(game(AUDIT)).recommend(pin=[ANN]), "pin"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_an_edge_in_force_is_known_from_either_end():
    forward, backward = nx.cycle_graph(4), nx.Graph([(3, 2), (2, 1), (1, 0), (3, 0)])
    learner = Listener(cpm.Game(ShortestPath(forward, 0, 2), cpm.TotalReward(), max_changes=0))
    route = {frozenset(edge) for edge in learner.ask(pin=[(1, 0)]).solution.items}
    today = learner.game.replace(oracle=ShortestPath(backward, 2, 0))
    assert {frozenset(edge) for edge in learner.ask(game=today).solution.items} == route


@pytest.mark.parametrize("learner", [cpm.GCB, cpm.PEGE])
def test_fixed_observers_take_a_fixed_volume_and_known_part(learner):
    means = np.array([0.9, 0.5, 0.4])
    played = cpm.Game(Subset(3, 1), AUDIT, volume=[1, 4, 1], known=[0, 0, 1])
    taught = learner(played)
    for _ in range(600):
        action = taught.ask()
        taught.tell(action, action.matrix @ means)
    advice, (low, high) = taught.recommend(), taught.intervals()
    assert advice.solution.items == [1]
    assert advice.gap_bound() == pytest.approx(max(high[0], high[2] + 1, 4 * low[1]) - 4 * low[1])


class Hurried:
    """One of two items. It stops as soon as it is within 0.9 of the best, and says so."""

    n, max_items, log_size = 2, 1, np.log(2)

    def best(self, weights, *, other_than=None):
        items = [i for i in (0, 1) if other_than is None or not other_than.x[i]]
        bound = max(weights[i] for i in items)
        found = next(i for i in items if weights[i] >= bound - 0.9)
        return Solution(np.eye(2)[found], weights[found], optimal=False, bound=bound)


def test_the_regret_theorems_are_not_claimed_for_an_inexact_oracle():
    with pytest.raises(ValueError, match="exact"):
        cpm.GCB(cpm.Game(Hurried(), cpm.SemiBandit())).regret_bound(1000)


def test_the_tie_break_does_not_know_means_drawn_with_a_common_seed():
    oracle = Custom(lambda w: np.isin(range(200), np.argsort(-w)[:10]), 200)
    blind = cpm.Learner(cpm.Game(oracle, AUDIT), seed=5).recommend().solution
    assert all(blind.x @ np.random.default_rng(seed).random(200) < 9 for seed in (0, 1, 42))


def test_a_steps_gain_counts_its_volumes_and_keeps_what_it_can_of_the_baseline():
    standing = cpm.Game(Assignment(["ann", "bo", "cy"], ["x", "y"]), cpm.SemiBandit())
    learner = cpm.Learner(standing, baseline=[("ann", "x"), ("bo", "y")], seed=0)
    for pair, mean in zip(standing.oracle.labels, [0.2, 0.9, 0.8, 0.3, 0.5, 0.1], strict=True):
        learner.observe([pair], mean, count=10_000)
    plain, busy = learner.gain(), learner.gain(game=standing.replace(volume=10))
    assert (busy.low, busy.high) == pytest.approx((10 * plain.low, 10 * plain.high))
    without_ann = standing.replace(oracle=Assignment(["bo", "cy"], ["x", "y"]), volume={"x": 10, "y": 1})
    assert learner.gain(game=without_ann).estimate == pytest.approx(8.1 - 5.3, abs=0.1)
