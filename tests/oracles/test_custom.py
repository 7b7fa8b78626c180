import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from cpmsolve.oracles import MILP, Custom, Infeasible, Ranking, Solution, SolverError, Subset, TimeLimit
from cpmsolve.oracles._custom import as_oracle
from tests.oracles.problems import Listed, argmax

ROWS = np.array([[1.0, 1, 0], [0, 1, 1], [1, 0, 1]])
WEIGHTS = np.array([0.9, 0.5, 0.2])
best_row = partial(argmax, ROWS)


def weakest(x, means):
    return means[x > 0].min()


def test_a_function_may_overwrite_the_weights_that_it_gets():
    def scribble(weights):
        x = best_row(weights)
        weights[:] = 0
        return x

    weights = WEIGHTS.copy()
    assert [each.value for each in Custom(scribble, 3).top(weights, 3)] == pytest.approx([1.4, 1.1, 0.7])
    assert (weights == WEIGHTS).all()


def test_a_solvers_rounding_error_is_removed():
    oracle = Custom(lambda _: [1 - 1e-9, -1e-9], 2, labels=["a", "b"])
    assert oracle.best([1, 1]).items == ["a"]
    assert oracle.log_size == 2 * math.log(2)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0, 2, 1], "returned 2.0 for 1, but binary=True"),
        ([0, 1], r"must have shape \(3,\)"),
        ([0, np.nan, 1], "must be finite"),
        (None, "returned None"),
        (["a", "b", "c"], "real numbers"),
        (Solution([1, 1, 0], 0.5), "x @ weights is 1.4"),
    ],
)
def test_every_answer_is_checked(answer, message):
    with pytest.raises(SolverError, match=message):
        Custom(lambda _: answer, 3).best(WEIGHTS)


def test_a_given_second_best_is_used_and_checked():
    def ranked(first, second):
        return Custom(lambda _: first, 3, binary=False, second_best=lambda _: second).top(WEIGHTS, 2)

    assert [each.value for each in ranked([2, 0, 0], [0, 2, 0])] == [1.8, 1.0]
    assert len(ranked([2, 0, 0], None)) == 1
    with pytest.raises(ValueError, match="returned the best solution"):
        ranked([2, 0, 0], [2, 0, 0])
    with pytest.raises(ValueError, match="is better"):
        ranked([0, 2, 0], [2, 0, 0])


def test_a_function_that_optimises_the_wrong_way_is_noticed():
    with pytest.raises(SolverError, match=r"function is not exact.*it must minimise"):
        Custom(best_row, 3, maximize=False).second_best(WEIGHTS)


def test_general_vectors_have_no_derived_second_best():
    oracle = Custom(lambda weights: 2 * best_row(weights), 3, binary=False)
    assert (oracle.ranks, oracle.log_size, oracle.ranges[1].tolist()) == (False, math.inf, [2, 2, 2])
    with pytest.raises(ValueError, match="give second_best"):
        oracle.second_best(WEIGHTS)


def test_a_non_linear_reward_is_asked_only_about_the_callers_weights():
    asked = []

    def place(number, weights):
        asked.append(weights)
        return sorted(ROWS, key=lambda x: -weakest(x, weights))[number]

    oracle = Custom(partial(place, 0), 3, second_best=partial(place, 1), reward=weakest, lipschitz=1)
    first = oracle.best(WEIGHTS)
    assert (first.value, oracle.best(WEIGHTS, other_than=first).value) == (0.5, 0.2)
    assert (oracle.solution(first.x), oracle.max_items, oracle.linear) == (first, 3, False)
    refused = [oracle.worst, oracle.extreme, partial(oracle.best, include=[0]), partial(oracle.top, k=3)]
    for call in [*refused, lambda _: oracle.without([0])]:
        with pytest.raises(ValueError, match="linear"):
            call(WEIGHTS)
    assert (np.array(asked) == WEIGHTS).all()
    with pytest.raises(ValueError, match="reward must return one finite number"):
        Custom(best_row, 3, reward=np.multiply).best(WEIGHTS)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"function": None}, TypeError, "function must be callable"),
        ({"reward": 3}, TypeError, "reward must be callable"),
        ({"maximize": "min"}, TypeError, "maximize must be True or False"),
        ({"n": -1}, ValueError, "n must be at least 0"),
        ({"labels": ["a"]}, ValueError, "labels has 1 names, but n is 3"),
        ({"log_size": -1}, ValueError, "log_size"),
        ({"log_size": "big"}, TypeError, "log_size"),
        ({"lipschitz": math.inf}, ValueError, "lipschitz"),
    ],
)
def test_a_bad_argument_is_named(options, error, message):
    with pytest.raises(error, match=message):
        Custom(**{"function": best_row, "n": 3} | options)


def test_an_oracle_needs_no_wrapping():
    oracle = Subset(3, 1)
    assert as_oracle(oracle) is oracle


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (best_row, r"no `n` and no `best`; wrap a function as Custom"),
        (SimpleNamespace(n=3), "has no `best`$"),
        (Listed, "not the class Listed"),
        (Listed(ROWS, linear=False), "needs `reward"),
    ],
)
def test_what_is_no_oracle_is_refused_with_what_it_lacks(given, message):
    with pytest.raises(TypeError, match=message):
        as_oracle(given)


def test_declared_abilities_are_taken():
    declared = {"labels": list("abc"), "log_size": 1.1, "max_items": 3, "repeatable": True, "lipschitz": 2}
    oracle = as_oracle(Listed(ROWS, **declared))
    assert {name: getattr(oracle, name) for name in declared} == declared
    assert oracle.best(WEIGHTS).items == ["a", "b"]


def test_an_ordered_oracle_lists_its_largest_amounts_first():
    assert as_oracle(Listed([[1, 3, 2]], binary=False, ordered=True)).best(WEIGHTS).items == [1, 2, 0]


@pytest.mark.parametrize("ability", ["second_best", "top", "other_than"])
def test_any_one_way_to_rank_gives_the_others(ability):
    inner = Ranking(3)
    user = SimpleNamespace(n=3, binary=False, best=inner.best)
    if ability != "other_than":
        vars(user).update({"best": lambda weights: inner.best(weights), ability: getattr(inner, ability)})
    oracle, expected = as_oracle(user), inner.top(WEIGHTS, 2)
    assert oracle.ranks
    assert oracle.top(WEIGHTS, 2) == expected
    assert oracle.best(WEIGHTS, other_than=expected[0]) == expected[1]


def test_a_known_objective_is_kept_and_never_overridden_by_a_guess():
    inner = MILP(([[1, 1, 1]], 1, 1), unknown=[0, 1], objective=[0, 0, 100])
    oracle = as_oracle(SimpleNamespace(n=2, best=inner.best))
    assert [(each.value, each.offset) for each in oracle.top([1, 2], 3)] == [(100, 100), (2, 0), (1, 0)]
    with pytest.raises(ValueError, match="declare `include` and `exclude`"):
        as_oracle(SimpleNamespace(n=2, best=lambda weights: inner.best(weights))).best([1, 2], include=[0])


def test_an_object_that_declares_every_method_behaves_as_the_oracle_behind_it():
    inner = MILP(([[1, 1, 1]], 1, 2), unknown=[0, 1], objective=[0, 0, 100])
    methods = ["n", "best", "second_best", "top", "worst", "extreme", "solution", "without"]
    oracle = as_oracle(SimpleNamespace(**{name: getattr(inner, name) for name in methods}))
    for call in "best", "second_best", "worst", "extreme", "solution":
        ours, theirs = (getattr(each, call)([1, 0]) for each in (oracle, inner))
        assert (ours.value, ours.offset) == (theirs.value, theirs.offset)
    assert [each.value for each in oracle.without([1]).top([1, 2], 2)] == [101, 100]


def test_an_unproved_answer_stays_unproved():
    def hurried(weights):
        return Solution(x := best_row(weights), x @ weights, optimal=False, bound=x @ weights + 0.25)

    oracle = as_oracle(SimpleNamespace(n=3, best=hurried))
    forced = oracle.best(WEIGHTS, include=[2])
    assert (forced.optimal, forced.value, forced.bound) == pytest.approx((False, 1.1, 1.35))
    with pytest.raises(TimeLimit):
        oracle.best(WEIGHTS, include=[0, 1, 2])
    with pytest.raises(Infeasible):
        as_oracle(Listed(ROWS)).best(WEIGHTS, include=[0, 1, 2])


def test_a_best_that_ignores_its_constraints_is_caught():
    user = SimpleNamespace(n=3, best=lambda weights, include=(), exclude=(): Listed(ROWS).best(weights))
    with pytest.raises(SolverError, match="breaks"):
        as_oracle(user).best(WEIGHTS, exclude=[0])


@pytest.mark.parametrize("call", ["worst", "extreme"])
def test_leaving_items_out_does_not_flip_a_known_objective(call):
    inner = MILP(([[1, 1, 1]], 1, 1), unknown=[0, 1], objective=[0, 0, 100])
    smaller = as_oracle(SimpleNamespace(n=2, best=inner.best)).without([0])
    with pytest.raises(ValueError, match="known part"):
        getattr(smaller, call)([1, 2])
