"""Weights that are huge, infinite, masked or absent."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cpmsolve.oracles import Assignment, Infeasible
from tests.oracles.assignment.enumeration import feasible_problems


def exact_values(solutions, weights):
    return [sum(map(Fraction, weights[x == 1].tolist())) for x in solutions]


def test_a_penalty_that_must_be_paid_does_not_hide_the_other_costs(backend):
    costs = np.random.default_rng(1).random((8, 8))
    oracle = Assignment(8, 8, capacity=2, demand=2, maximize=False, backend=backend)
    clean = oracle.best(np.r_[np.zeros((1, 8)), costs[1:]])
    costs[0] = 1e18
    assert oracle.best(costs) == oracle.best_many([costs])[0] == clean


def test_penalties_and_bonuses_leave_the_best_exact(backend):
    for rng, oracle, solutions in feasible_problems(5, 50, backend):
        huge = rng.choice([[1e18, 1e18], [1e18, -1e18], [1e18, 3.7e17], [-1e30, -1e15]])
        weights = np.where(rng.random(oracle.n) < 0.5, rng.choice(huge, oracle.n), rng.normal(size=oracle.n))
        expected = (max if oracle.maximize else min)(exact_values(solutions, weights))
        found = exact_values([oracle.best(weights).x, oracle.top(weights, 2)[0].x], weights)
        assert max(abs(value - expected) for value in found) < 1e-9


def test_matchings_that_pay_one_penalty_are_ranked_by_their_other_costs(backend):
    costs = np.random.default_rng(2).random((5, 5))
    oracle = Assignment(5, 5, maximize=False, backend=backend)
    clean = oracle.top(np.r_[np.zeros((1, 5)), costs[1:]], 10)
    costs[0] = 1e18
    assert oracle.top(costs, 10) == clean


def test_a_huge_bonus_does_not_blur_the_matchings_that_lack_it(backend):
    weights = np.array([[1e20, 1, 2], [4, 8, 16]])
    ranked = Assignment(2, 3, backend=backend).top(weights, 6)
    assert [one.value for one in ranked] == [1e20, 1e20, 17, 10, 6, 5]


@pytest.mark.filterwarnings("error")
def test_weights_near_the_largest_float_are_solved(backend):
    weights = np.array([[1.7, -1.7], [1.6, -1.65]]) * 1e308
    assert Assignment(2, 2, backend=backend).best(weights).items == [(0, 0), (1, 1)]


def test_an_infinitely_bad_weight_forbids_its_pair(backend):
    for rng, oracle, solutions in feasible_problems(6, 40, backend):
        if oracle.partial == "largest":
            continue
        weights, out = rng.normal(size=oracle.n), rng.random(oracle.n) < 0.3
        values = sorted(solutions[~solutions[:, out].any(axis=1)] @ weights, reverse=bool(oracle.maximize))
        for given in (
            np.where(out, -np.inf if oracle.maximize else np.inf, weights),
            np.ma.array(weights, mask=out),
        ):
            if not values:
                with pytest.raises(Infeasible):
                    oracle.best(given)
                continue
            assert oracle.best(given).value == oracle.best_many([given])[0].value == pytest.approx(values[0])
            assert [one.value for one in oracle.top(given, 3)] == pytest.approx(values[:3])


def test_the_largest_matching_shrinks_around_infinite_costs(backend):
    oracle = Assignment(2, 3, partial="largest", maximize=False, backend=backend)
    assert oracle.best([[np.inf, 5, np.inf], [np.inf, 2, np.inf]]).items == [(1, 1)]
    assert oracle.best(np.full((2, 3), np.inf)).items == []


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
@pytest.mark.parametrize("options", [{}, {"partial": True}, {"capacity": 2, "demand": 2}])
def test_any_other_weight_that_is_not_finite_is_named(backend, bad, options):
    costs = np.random.default_rng(3).random((20, 19))
    costs[17, 18] = bad
    oracle = Assignment(20, 19, maximize=False, backend=backend, **options)
    for solve in oracle.best, oracle.second_best, lambda table: oracle.best_many([table]):
        with pytest.raises(ValueError, match=r"finite.*\(17, 18\)"):
            solve(costs)


@pytest.mark.parametrize("shape", [(0, 0), (2, 0), (0, 3)])
@pytest.mark.parametrize("partial", [False, True, "largest"])
def test_an_empty_problem_has_the_empty_solution(shape, partial):
    oracle, weights = Assignment(*shape, partial=partial), np.empty(shape)
    found = [oracle.best(weights), *oracle.top(weights, 3), *oracle.best_many([weights]), oracle.solution([])]
    assert [(one.items, one.value) for one in found] == [([], 0)] * 4
    assert (oracle.max_items, oracle.log_size) == (0, 0)


@pytest.mark.parametrize("partial", [True, "largest"])
def test_with_no_allowed_pair_nobody_is_matched(partial):
    oracle = Assignment(2, 2, allowed=sparse.csr_array((2, 2)), partial=partial)
    assert oracle.best(np.ones((2, 2))).items == oracle.best(sparse.eye_array(2)).items == []


def test_masks_and_labels_are_kept_in_every_argument():
    allowed = np.ma.array(np.ones((2, 2), bool), mask=[[1, 0], [0, 0]])
    assert Assignment(2, 2, allowed=allowed).labels == [(0, 1), (1, 0), (1, 1)]
    by_pair = pd.Series({("b", "x"): True, ("a", "x"): False})
    assert Assignment(["a", "b"], ["x"], allowed=by_pair).labels == [("b", "x")]
    least = pd.Series({"b": 1, "a": 0})
    assert Assignment(["a", "b"], ["x"], min_capacity=least).best([9, 1]).items == [("b", "x")]
    with pytest.raises(ValueError, match="capacity has masked"):
        Assignment(2, 2, capacity=np.ma.array([1, 2], mask=[0, 1]))
