import math

import numpy as np
import pytest

from cpmsolve.oracles import Assignment, Infeasible
from tests.oracles.assignment.enumeration import feasible_problems, matchings, small_problem, small_weights


def assert_ranked(found, solutions, weights, maximize, k):
    values = np.sort(solutions @ weights)[:: -1 if maximize else 1][:k]
    tolerance = 1e-12 * np.abs(weights).max()
    assert [solution.value for solution in found] == pytest.approx(values, abs=tolerance)
    assert len(set(found)) == len(found)
    for solution in found:
        assert (solutions == solution.x).all(axis=1).any()
        assert solution.value == pytest.approx(solution.x @ weights, abs=tolerance)


def test_top_equals_enumeration_after_any_earlier_calls(backend):
    for rng, oracle, solutions in feasible_problems(0, 50, backend):
        for k in (2, 1, 12):
            weights = small_weights(rng, oracle.n)
            found = oracle.top(weights, k)
            assert_ranked(found, solutions, weights, oracle.maximize, k)
            assert found[0] == oracle.best(weights)


def test_include_exclude_and_other_than_equal_enumeration(backend):
    for rng, oracle, solutions in feasible_problems(1, 80, backend):
        weights = small_weights(rng, oracle.n)
        other = oracle.best(weights) if rng.random() < 0.5 else None
        include, exclude, _ = np.split(rng.permutation(oracle.n), np.sort(rng.integers(0, 4, 2)))
        left = solutions[solutions[:, include].all(axis=1) & ~solutions[:, exclude].any(axis=1)]
        if other is not None:
            left = left[(left != other.x).any(axis=1)]
        if len(left):
            found = oracle.best(weights, include=include, exclude=exclude, other_than=other)
            assert_ranked([found], left, weights, oracle.maximize, 1)
        else:
            with pytest.raises(Infeasible):
                oracle.best(weights, include=include, exclude=exclude, other_than=other)


def test_a_problem_with_no_matching_is_refused_at_construction():
    rng = np.random.default_rng(2)
    impossible = [p for p in (small_problem(rng) for _ in range(200)) if not len(matchings(**p))]
    assert len(impossible) > 10
    for problem in impossible:
        with pytest.raises(Infeasible, match=r"the (rows|columns) \d.* need"):
            Assignment(**problem)


def test_log_size_and_max_items_are_upper_bounds():
    for _, oracle, solutions in feasible_problems(3, 200):
        assert oracle.log_size >= math.log(len(solutions)) - 1e-9
        assert oracle.max_items >= solutions.sum(axis=1).max()


def test_solution_accepts_exactly_the_matchings():
    for rng, oracle, solutions in feasible_problems(4, 100):
        for x in (solutions[rng.integers(len(solutions))], rng.random(oracle.n) < 0.3):
            if (solutions == x).all(axis=1).any():
                assert (oracle.solution(x).x == x).all()
            else:
                with pytest.raises(ValueError, match="not a solution"):
                    oracle.solution(x)


def test_worst_and_best_many_equal_enumeration(backend):
    for rng, oracle, solutions in feasible_problems(7, 40, backend):
        stack = rng.normal(size=(3, oracle.n))
        for weights, found in zip(stack, oracle.best_many(stack), strict=True):
            assert_ranked([found], solutions, weights, oracle.maximize, 1)
        assert_ranked([oracle.worst(stack[0])], solutions, stack[0], not oracle.maximize, 1)


def test_without_and_a_stored_copy_equal_enumeration():
    rng, solved = np.random.default_rng(8), 0
    for _ in range(200):
        if not len(matchings(**(problem := small_problem(rng)))):
            continue
        oracle = Assignment(**problem)
        row, pair = rng.integers(problem["rows"]), rng.integers(oracle.n)
        for limit in "capacity", "min_capacity":
            problem[limit] = np.where(np.arange(problem["rows"]) == row, 0, problem[limit])
        names, weights = {"rows": [row], "pairs": [oracle.labels[pair]]}, small_weights(rng, oracle.n)
        if len(left := matchings(**problem, absent=[pair])):
            smaller, solved = oracle.without(names), solved + 1
            for each in smaller, Assignment.rebuild(smaller.describe()):
                assert_ranked(each.top(weights, 5), left, weights, oracle.maximize, 5)
        else:
            with pytest.raises(Infeasible, match="short"):
                oracle.without(names)
    assert solved > 50
