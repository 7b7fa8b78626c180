"""Weights as users have them: labelled, masked, infinite, stacked or none at all."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from cpmsolve.oracles import Assignment, Custom, Explicit, Infeasible, Ranking, SolverError, Subset
from cpmsolve.oracles._custom import as_oracle
from cpmsolve.oracles._labelled import by_label
from cpmsolve.testing import check_oracle
from tests.oracles import problems as kinds
from tests.oracles.problems import KINDS, assert_ranked, problems


@pytest.mark.parametrize(
    ("items", "index", "chosen"),
    [
        ([101, 102, 103], [103, 101, 102], 103),
        ([101, 102, 103], None, 101),
        ([2, 1, 0], None, 0),
        ([2, 1, 3], None, 2),
        ([2, 1, 0], pd.RangeIndex(3, name="id"), 0),
        (3, [2, 0, 1], 2),
        (3, [0, 2, 7], 0),
        (list("abc"), [7, 3, 5], "a"),
    ],
)
def test_an_index_goes_by_label_unless_it_only_numbers_rows(items, index, chosen):
    assert Subset(items, 1).best(pd.Series([9, 1, 0], index, dtype="Int64")).items == [chosen]


@pytest.mark.parametrize("items", [[101, 102, 103], ["101", "102", "103"]])
def test_a_mistyped_label_does_not_switch_to_positions(items):
    with pytest.raises(ValueError, match=r"110.*to_numpy"):
        Subset(items, 1).best(pd.Series({103: 9.0, 102: 1.0, 110: 0.0}))


def test_a_list_of_series_is_a_table_whose_columns_go_by_label():
    rows = [pd.Series({"y": 1, "x": 0}), pd.Series({"x": 1, "y": 0})]
    assert Assignment(2, ["x", "y"]).best(rows).items == [(0, "y"), (1, "x")]
    assert Assignment(2, ["x", "y"], allowed=rows).labels == [(0, "y"), (1, "x")]
    assert Explicit(rows, labels=["x", "y"]).vectors.tolist() == [[0, 1], [1, 0]]
    assert Explicit(rows).vectors.tolist() == [[1, 0], [0, 1]]
    assert Assignment(2, ["x", "y"]).best([pd.Series([0, 1]), pd.Series([1, 0])]).items[0] == (0, "y")
    with pytest.raises(ValueError, match="unknown names: 'y'"):
        Assignment(2, ["x", "z"]).best(rows)


def test_means_go_by_label_too():
    for oracle in Subset([2, 1, 0], 1), Custom(lambda _: [1, 0, 0], 3, labels=[2, 1, 0], reward=np.dot):
        assert oracle.value(oracle.best([1, 0, 0]), pd.Series([1.0, 3, 2], index=[0, 2, 1])) == 3


def test_only_what_has_labels_becomes_a_dict():
    assert by_label(pd.Series({"a": 1}), "y") == by_label({"a": 1}, "y") == {"a": 1}
    assert by_label(pd.Series([1]), "y") is by_label([1], "y") is None
    with pytest.raises(ValueError, match="y repeats 'a'"):
        by_label(pd.Series([1, 2], ["a", "a"]), "y")


def test_listed_vectors_follow_their_header_unless_labels_rename_it():
    frame = pd.DataFrame({"a": [1, 0], "b": [0, 2]})
    assert Explicit(frame, labels=["b", "a"]).best({"a": 0, "b": 1}).value == 2
    assert Explicit(frame, labels=["x", "y"]).best({"x": 0, "y": 1}).value == 2


MASKED = np.ma.masked_array([1.0, 0], mask=[1, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Ranking(2, MASKED), "discounts has masked entries"),
        (lambda: Ranking(2, pd.Series({2: 0.5, 1: 1})), "index is out of order"),
        (lambda: Ranking(2, {1, 0.5}), "in order, not a set"),
        (lambda: Explicit([MASKED, MASKED]), "vectors has masked entries"),
        (lambda: Ranking(10**10), "limited to 100,000,000"),
        (lambda: Subset(2, 1).solution(MASKED), "x has masked entries"),
        (lambda: Subset(2, 1).best(iter([1, 2])), "in order, not a list_iterator"),
        (lambda: Subset(2, 1).best([1, 2], include={0: False}), "include must be a list"),
        (lambda: Subset(2, 1).best([1, 2], exclude=None), "exclude must be a list"),
        (lambda: Subset(2, 1).best([np.inf, 0]), r"has inf for 0 \(only -inf rules"),
        (lambda: Subset(2, 1).best_many([[0, 1], [-np.inf, np.nan]]), r"weights\[1\] must be finite"),
        (lambda: Subset(2, 1).best_many([0, 1]), r"weights\[0\] must have shape"),
        (lambda: Subset(2, 1).best_many({0: 1, 1: 2}), "not a dict"),
        (lambda: Custom(abs, 2, binary=False).best(MASKED), "sets of items.*masked weight rules out 0"),
    ],
)
def test_what_would_be_misread_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind is not kinds.ranking])
def test_an_infinitely_bad_or_masked_weight_rules_its_item_out(kind):
    for oracle, rows, weights, random in problems(kind, 16):
        out = random.random(oracle.n) < 0.25
        infinite = np.where(out, -np.inf if oracle.maximize else np.inf, weights)
        for given in infinite, np.ma.masked_array(np.where(out, np.nan, weights), out):
            if len(left := rows[~rows[:, out].any(axis=1)]):
                assert_ranked(oracle.top(given, 3), left, weights, oracle.maximize, 3)
                assert_ranked(oracle.best_many([weights, given])[1:], left, weights, oracle.maximize, 1)
            else:
                with pytest.raises(Infeasible, match="infinite or masked weight"):
                    oracle.best(given)


def test_an_infinite_cost_forbids_a_pair_as_it_does_in_scipy():
    costs = np.array([[np.inf, 5, 3, 9], [4, np.inf, 2, np.inf], [np.inf, np.inf, 6, 7]])
    for given in costs, np.ma.masked_invalid(costs):
        assert Assignment(3, 4, maximize=False).best(given).value == costs[linear_sum_assignment(costs)].sum()


def test_values_that_overflow_are_not_taken_for_a_tie():
    with np.errstate(over="ignore"), pytest.raises(ValueError, match="overflows"):
        Explicit([[2, 0], [3, 0]]).best([1e308, 0])


def test_a_ranking_closes_up_over_an_item_that_is_ruled_out():
    assert Ranking(list("abc")).best([1, -np.inf, 2]).items == ["c", "a"]


def test_a_stack_may_have_any_layout():
    oracle = Assignment(["a", "b"], ["x", "y", "z"], allowed=[[1, 1, 0], [1, 1, 1]])
    tables = np.random.default_rng(0).random((5, 2, 3))
    flat = np.delete(tables.reshape(5, 6), 2, axis=1)
    frames = [pd.DataFrame(table, ["a", "b"], ["x", "y", "z"]).iloc[::-1] for table in tables]
    by_pair = pd.DataFrame(flat, columns=list(oracle.labels)).iloc[:, ::-1]
    for stack in tables, flat, frames, by_pair, iter(tables.tolist()):
        assert oracle.best_many(stack) == [oracle.best(table) for table in tables]
    assert oracle.best_many([]) == []


def test_a_users_own_best_many_is_used_and_checked():
    inner = Subset(3, 1)

    def user(best_many):
        return SimpleNamespace(n=3, best=inner.best, best_many=best_many)

    check_oracle(user(inner.best_many))
    with pytest.raises(SolverError, match="1 solutions for 3 rows"):
        as_oracle(user(lambda stack: inner.best_many(stack[:1]))).best_many(np.eye(3))
    with pytest.raises(AssertionError, match=r"best_many.*missed"):
        check_oracle(user(lambda stack: [inner.worst(weights) for weights in stack]))


@pytest.mark.parametrize(
    "oracle", [Subset([], 0), Subset(3, 0), Ranking(0), Explicit([[]]), Custom(lambda _: [], 0)], ids=repr
)
def test_an_empty_problem_has_the_empty_solution(oracle):
    assert [(each.items, each.value) for each in oracle.top(np.ones(oracle.n), 3)] == [([], 0)]
    check_oracle(oracle, trials=2)


@pytest.mark.parametrize("oracle", [Ranking(100), Subset(100, 50), Custom(lambda w: w > 0, 100)], ids=repr)
def test_more_solutions_than_memory_holds_are_refused_with_the_limit(oracle):
    with pytest.raises(ValueError, match=r"k is limited to [\d,]+ "):
        oracle.top(np.ones(100), 10**9)


def test_a_huge_k_is_fine_where_the_solutions_are_few():
    assert len(Subset(5, 2).top(np.ones(5), 10**12)) == 10


def test_a_table_keeps_its_scores_when_its_row_numbers_are_sorted_into_labels():
    table = pd.DataFrame([[9, 1], [1, 2]])
    assert Subset(table.sort_values(0).index, 1).best(table[0]).items == [0]
    assert set(Assignment([1, 0], [0, 1]).best(table).items) == {(0, 0), (1, 1)}
