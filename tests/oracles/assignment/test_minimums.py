"""What users are told about minimum loads and largest matchings. Their answers are in test_enumeration."""

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Infeasible

STAFF, QUEUES = ["ann", "bo", "cy", "dee"], ["billing", "sales"]


def test_minimums_are_given_and_read_as_capacities_are():
    oracle = Assignment(STAFF, QUEUES, demand=4, min_demand={"sales": 3, "billing": 1})
    assert oracle.min_demand.tolist() == [1, 3]
    assert oracle.min_capacity.tolist() == [0] * 4
    assert set(oracle.describe()) - set(Assignment(2, 2).describe()) == {"min_demand"}


def test_a_mapping_of_minimums_may_leave_names_out_but_not_misspell_them():
    assert Assignment(STAFF, QUEUES, demand=4, min_demand={"sales": 3}).min_demand.tolist() == [0, 3]
    with pytest.raises(ValueError, match="min_demand has unknown names: 'sale'"):
        Assignment(STAFF, QUEUES, demand=4, min_demand={"sale": 3})


def test_a_minimum_above_its_limit_is_named():
    with pytest.raises(ValueError, match="min_capacity is 2 for 'ann', above its capacity of 1"):
        Assignment(STAFF, QUEUES, min_capacity=2)


def test_an_absence_says_who_is_short_and_by_how_much():
    allowed = np.array([[1, 1], [1, 0], [1, 0], [0, 1]], bool)
    oracle = Assignment(STAFF, QUEUES, allowed=allowed, demand=3, min_demand=[1, 2])
    with pytest.raises(Infeasible, match=r"'sales' need 2 pairs but can get 1.* 1 short; lower min_demand"):
        oracle.without(["dee"])
    assert oracle.without(["dee", "sales"]).best(np.ones((4, 2))).value == 3


def test_the_advice_for_costs_matches_somebody():
    allowed = np.array([[1, 0], [1, 0]], bool)
    with pytest.raises(Infeasible, match='partial="largest"') as raised:
        Assignment(2, 2, allowed=allowed, maximize=False)
    assert "partial=True" not in str(raised.value)
    assert Assignment(2, 2, allowed=allowed, maximize=False, partial="largest").best([3, 2]).items == [(1, 0)]


@pytest.mark.parametrize(
    "options", [{"min_demand": [1, 2]}, {"min_capacity": 1, "partial": True}, {"partial": "largest"}]
)
@pytest.mark.parametrize("feedback", [cpm.AuditedSum(2), cpm.TotalReward(), cpm.SemiBandit()])
def test_gcb_explores_only_with_matchings_that_meet_the_limits(options, feedback):
    allowed = np.array([[1, 1], [1, 1], [1, 0], [1, 1]], bool)
    oracle = Assignment(STAFF, QUEUES, allowed=allowed, demand=3, **options)
    learner = cpm.GCB(cpm.Game(oracle, feedback))
    for _ in range(12):
        action = learner.ask()
        assert oracle.solution(action.solution.x) == action.solution
        learner.cancel(action)
