"""Spending is paced, and never passes the budget."""

from datetime import date, timedelta

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, ShortestPath, Subset
from tests.learners.bayesian import Stubborn, play

MEANS, SPEND = np.array([0.2, 0.6, 0.9]), np.array([1.0, 2.0, 6.0])


def spender(budget, spend=SPEND, **options):
    game = cpm.Game(Subset(3, 1), cpm.SemiBandit(), spend=spend)
    return cpm.Learner(game, budget=budget, **{"model": Stubborn(MEANS, 1e-6), "seed": 0} | options)


def spent(actions, spend=SPEND):
    return np.array([action.solution.x @ spend for action in actions])


@pytest.mark.parametrize(("unit", "base"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 100)])
@pytest.mark.parametrize("rate", [1.5, 3, 7])
def test_it_earns_nearly_what_the_linear_programme_does_in_any_units(rate, unit, base):
    spend, amount = unit * (SPEND + base), unit * (rate + base) * 100
    actions = play(spender(cpm.Budget(amount, steps=100), spend), MEANS, 100)
    best = -linprog(-MEANS, [SPEND], [100 * rate], [np.ones(3)], [100]).fun
    assert spent(actions, spend).sum() <= amount * (1 + 1e-9)
    assert sum(action.solution.x @ MEANS for action in actions) > 0.95 * best


def test_it_renews_and_is_spread_over_each_run():
    runs = spent(play(spender(cpm.Budget(150, steps=50)), MEANS, 150)).reshape(3, 2, 25).sum(axis=2)
    assert ((runs.sum(axis=1) <= 150) & (runs.sum(axis=1) > 144)).all()
    assert (np.abs(runs - 75) < 12).all()


@pytest.mark.parametrize(
    ("oracle", "spend"),
    [
        (Assignment(2, 2, maximize=False), [5, 1, 1, 5]),
        (ShortestPath(nx.cycle_graph(4), 0, 2), [5, 1, 5, 1]),
        (MILP(([[1, 1]], 2, 2), integrality=1, bounds=(0, 2), maximize=False), [5, 1]),
    ],
)
def test_it_works_with_any_oracle(oracle, spend):
    means = np.where(np.array(spend) > 1, 0.1, 0.9)
    game = cpm.Game(oracle, cpm.SemiBandit(), spend=spend)
    learner = cpm.Learner(game, budget=cpm.Budget(120, steps=20), model=Stubborn(means, 1e-6), seed=0)
    actions = play(learner, means, 20)
    assert 110 <= spent(actions, spend).sum() <= 120
    assert actions[5].solution.value == pytest.approx(actions[5].solution.x @ means)


def test_pending_actions_what_ran_and_cancellations_count():
    learner = spender(cpm.Budget(100, steps=10))
    actions = [learner.ask() for _ in range(4)]
    assert learner.spending().spent == 24
    learner.tell(actions[0], 0.5, ran=[0])
    with pytest.raises(ValueError, match="used=True"):
        learner.cancel(actions[1])
    learner.cancel(actions[1], used=True)
    learner.cancel(actions[2], used=False)
    assert str(learner.spending()) == "13 of 100 spent in steps 1 to 10, and 87 left"


@pytest.mark.parametrize("promise", [{"holdout": 0.5}, {"max_loss": 0}])
def test_steps_that_play_a_dear_baseline_spend_too_and_the_budget_goes_first(promise):
    actions = play(spender(cpm.Budget(60, steps=30), baseline=[2], **promise), MEANS, 30)
    assert spent(actions).sum() <= 60
    assert (spent(actions) == 6).sum() >= 3


def test_an_ask_that_nothing_affordable_can_answer_says_so_and_changes_nothing():
    learner = spender(cpm.Budget(2.5, steps=5))
    assert spent([learner.ask(), learner.ask()]).tolist() == [1, 1]
    with pytest.raises(cpm.Infeasible, match=r"budget has 0.5 left in steps 1 to 5.*spends 1"):
        learner.ask()
    assert learner.spending().spent == 2


@pytest.mark.parametrize(("period", "days"), [("week", 7), ("month", 28)])
def test_a_calendar_budget_is_paced_and_holds_across_handles(tmp_path, period, days):
    game = cpm.Game(Subset(3, 1), cpm.SemiBandit(), (MEANS, MEANS), spend=SPEND)
    budget, start = cpm.Budget(3 * days, period=period), date(2027, 2, 1)  # a Monday
    one = cpm.Study(tmp_path / "s.db", game, options={"budget": budget}, seed=0)
    with one, cpm.Study(tmp_path / "s.db") as other:
        actions = [(one, other)[day % 2].ask(key=start + timedelta(day)) for day in range(days + 3)]
        assert 2 * days < spent(actions[:days]).sum() <= 3 * days
        assert one.learner.spending().spent == spent(actions[days:]).sum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"amount": 5}, "give steps"),
        ({"amount": 5, "steps": 2, "period": "day"}, "give steps"),
        ({"amount": 5, "period": "year"}, "period must be"),
        ({"amount": -1, "steps": 2}, "amount"),
        ({"amount": 5, "steps": 0}, "steps"),
    ],
)
def test_a_bad_budget_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cpm.Budget(**arguments)
