"""What a learner's books say of the solution in force, of random numbers and of dates."""

from datetime import date, timedelta

import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Subset


def learner(**arguments):
    return cpm.Thompson(
        cpm.Game(Subset(list("abcd"), 1), cpm.SemiBandit(), **arguments), baseline=["a"], seed=0
    )


@pytest.mark.parametrize(
    ("used", "in_force"),
    [((False, False), "a"), ((True, False), "b"), ((False, True), "c"), ((True, True), "c")],
)
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_last_solution_that_was_used_stays_in_force(used, in_force, order):
    priced = learner(change_cost=100)
    drafts = [priced.ask(pin=[item]) for item in "bc"]
    for place in order:
        priced.cancel(drafts[place], used=used[place])
    assert priced.recommend().solution.items == [in_force]


def test_what_was_said_to_be_in_force_outlasts_a_discarded_draft():
    priced = learner(change_cost=100)
    priced.cancel(priced.ask(previous=["d"], pin=["b"]), used=False)
    assert priced.recommend().solution.items == ["d"]


def test_used_must_be_said_only_where_it_matters():
    free = learner()
    free.cancel(free.ask())
    action = free.ask(game=free.game.replace(max_changes=1))
    with pytest.raises(ValueError, match="used=False"):
        free.cancel(action)
    with pytest.raises(TypeError, match="True or False"):
        free.cancel(action, used="no")
    assert free.pending() == [action]


def test_a_date_may_lie_a_year_past_the_latest_one_and_no_more():
    dated, today = learner(), date.today()
    for days in 300, 600:
        dated.observe(["a"], 1, time=today + timedelta(days))
    with pytest.raises(ValueError, match=str(slip := today + timedelta(1000))):
        dated.observe(["a"], 0, time=slip)
