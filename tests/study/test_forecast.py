import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Subset
from tests.study.helpers import roster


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
    first, again = (
        cpm.forecast(roster(), steps=[2, 60], spread=0.3, runs=4, seed=0).to_frame() for _ in range(2)
    )
    assert first.equals(again)
    assert first.loc[2, "earned"] < first.loc[60, "earned"] < first.loc[60, "plan"] <= 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"means": [0.5] * 12}, "no gain"),
        ({"means": lambda rng: rng.uniform(1, 2, 12)}, "outside the game's bounds"),
        ({"steps": []}, "steps"),
        ({"runs": 0}, "runs"),
    ],
)
def test_a_forecast_that_makes_no_sense_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        cpm.forecast(roster(), **given)
