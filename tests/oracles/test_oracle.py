"""The base class, and Lawler's partition, on an oracle that has nothing but `_best`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from cpmsolve.oracles import Explicit, Infeasible, Oracle, Solution
from cpmsolve.oracles._labels import as_labels
from tests.oracles.problems import assert_ranked

CUBE = np.array(list(product([0.0, 1.0], repeat=3)))


class Bare(Oracle):
    def __init__(self, rows=CUBE):
        self.labels, self.inner = as_labels(["a", "b", "c"], "items"), Explicit(rows)

    def _best(self, weights, include, exclude):
        return self.inner.best(weights, include=include, exclude=exclude)


def test_the_partition_reaches_supersets_of_the_best():
    for weights in np.array([[-1, -2, -4], [1, 0, -1], [0, 0, 0]]):
        assert_ranked(Bare().top(weights, 9), CUBE, weights, True, 9)


def test_a_runner_up_is_unproved_while_another_part_may_hide_a_better_one():
    class Hurried(Bare):
        def _best(self, weights, include, exclude):
            best = super()._best(weights, include, exclude)
            return Solution(best.x, best.value, optimal=False, bound=6.5) if 0 in exclude else best

    second = Hurried().second_best([4, 2, 1])
    assert (second.value, second.optimal, second.bound) == (6, False, 6.5)


def test_extreme_ignores_the_direction_of_the_oracle():
    for maximize in True, False:
        assert Oracle.extreme(Explicit(CUBE, maximize=maximize), [1, -1, 2]).value == 3


def test_sizes_follow_from_best_alone():
    oracle = Bare(CUBE[:-1])
    assert (oracle.max_items, oracle.max_norm, oracle.log_size) == pytest.approx((2, 2**0.5, np.log(8)))


def test_without_holds_under_further_constraints():
    oracle = Bare().without(["a"]).without(["b"])
    assert [each.x.tolist() for each in oracle.top([1, 1, 1], 9)] == [[0, 0, 1], [0, 0, 0]]
    with pytest.raises(Infeasible, match="'a'"):
        oracle.best([1, 1, 1], include=[0])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"weights": [1, np.nan, 1]}, ValueError, "weights must be finite, but has nan for 'b'"),
        ({"weights": [1, 1]}, ValueError, r"shape \(3,\)"),
        ({"weights": ["1", "2", "3"]}, TypeError, "real numbers"),
        ({"include": [3]}, ValueError, "include has index 3"),
        ({"exclude": [-1]}, ValueError, "exclude has index -1"),
        ({"include": ["a"]}, TypeError, "outcome indices, not 'a'"),
        ({"include": [True, False, True]}, TypeError, "outcome indices"),
        ({"include": [1], "exclude": [1]}, Infeasible, "both included and excluded: 'b'"),
        ({"other_than": [1, 0, 0]}, TypeError, "must be a Solution"),
        ({"other_than": Solution([1], 0)}, ValueError, "other_than has 1 outcomes"),
    ],
)
def test_a_bad_argument_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        Bare().best(**{"weights": [1, 2, 3]} | arguments)


def test_only_sets_of_items_take_include():
    with pytest.raises(ValueError, match="sets of items"):
        Explicit(2 * CUBE).best([1, 2, 3], include=[0])


def test_a_mapping_or_a_series_is_read_by_label():
    oracle, weights = Explicit(CUBE, labels=["a", "b", "c"]), {"c": 1, "a": -1, "b": -2}
    assert oracle.best(weights).items == oracle.best(pd.Series(weights)).items == ["c"]
    assert oracle.best(pd.Series([1, -1, -1], index=[7, 3, 5])).items == ["a"]


@pytest.mark.parametrize(
    ("names", "message"), [("ab", "lacks 'c'"), ("abd", "unknown names: 'd'"), ("abca", "repeats 'a'")]
)
def test_weights_by_label_must_name_each_outcome_once(names, message):
    with pytest.raises(ValueError, match=f"weights .*{message}"):
        Bare().best(pd.Series(1, index=list(names)))
