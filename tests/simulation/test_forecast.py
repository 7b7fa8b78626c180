import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Subset
from tests.simulation.scripted import Scripted


def roster():
    return cpm.Game(Assignment(4, 3), cpm.AuditedSum(2))


@pytest.mark.parametrize("maximize", [True, False])
def test_a_learner_that_only_explores_earns_nothing_but_ends_with_the_best_plan(maximize):
    game = cpm.Game(Subset(2, 1, maximize=maximize), cpm.SemiBandit())
    result = cpm.forecast(game, [0, 1], steps=[10, 4], learner=cpm.GCB, runs=8, seed=0)
    table = result.to_frame()
    assert table.index.tolist() == [4, 10]
    assert result.possible_gain == pytest.approx(0.5, abs=0.05)
    assert table["earned"].tolist() == pytest.approx([0, 0], abs=0.1)
    assert table["plan"].tolist() == [1, 1]
    assert "not a guarantee" in str(result)


def test_more_steps_win_more_and_a_seed_repeats():
    def shares(steps, runs):
        return cpm.forecast(roster(), steps=steps, spread=0.3, runs=runs, seed=0).to_frame()

    assert shares([5], 2).equals(shares([5], 2))
    won = shares([2, 40], 3)
    assert won.loc[2, "earned"] < won.loc[40, "earned"] < won.loc[40, "plan"] <= 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"means": [0.5] * 12}, "no gain"),
        ({"means": lambda rng: rng.uniform(1, 2, 12)}, "outside the game's bounds"),
        ({"steps": []}, "steps"),
        ({"baseline": [(0, 0)], "learner": cpm.PEGE}, "baseline is not a solution"),
        ({"runs": 0}, "runs"),
    ],
)
def test_a_forecast_that_makes_no_sense_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        cpm.forecast(roster(), **given)


def test_the_gain_is_measured_over_a_baseline_which_the_learner_is_given():
    given = []

    def learner(game, seed, baseline):
        given.append(baseline.items)
        return Scripted(game, [[0.0, 0, 1]] * 2 + [[0, 1.0, 0]] * 2)

    game = cpm.Game(Subset(["a", "b", "c"], 1), cpm.SemiBandit(), volume=10, change_cost=1)
    result = cpm.forecast(game, [0.1, 0.9, 0.5], steps=[2, 4], baseline=["c"], learner=learner, runs=2)
    assert given == [["c"]] * 2
    assert result.possible_gain == pytest.approx(4)
    assert result.to_frame()[["gain", "earned", "plan"]].to_numpy() == pytest.approx(
        np.array([[0, 0, 0], [7 / 4, 7 / 16, 1]])
    )
    assert "beats the baseline by 4" in str(result)


def test_a_baseline_gives_way_to_absences_and_no_further():
    def days(rng):
        while True:
            yield cpm.Bernoulli([0.1, 0.2, 0.6, 0.9]), {"unavailable": [1]}

    game = cpm.Game(Subset(4, 2), cpm.SemiBandit())
    result = cpm.forecast(game, days, steps=60, baseline=[0, 1], learner=follower, runs=1, seed=0)
    assert result.possible_gain == pytest.approx(1.5 - 0.1 - (0.6 + 0.9) / 2, abs=0.06)


def follower(game, seed):
    return Scripted(game, [np.arange(game.n, dtype=float)])


def test_open_bounds_need_an_environment():
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit(), (0, None))
    for means in None, [1, 5]:
        with pytest.raises(ValueError, match="give an environment"):
            cpm.forecast(game, means, learner=follower)
    result = cpm.forecast(game, cpm.Noisy([1, 5], 2), steps=3, learner=follower, runs=2, seed=0)
    assert result.to_frame().loc[3, "earned"] == 1
    assert result.possible_gain == pytest.approx(2, abs=0.4)
