import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import cpmsolve as cpm
from cpmsolve._problem import Step
from cpmsolve.oracles import Assignment, Explicit, Ranking, Subset

WORKERS, TASKS = ["ann", "bo", "cy"], ["a", "b", "c"]
DIAGONAL = np.eye(3).ravel()


def shown(oracle, feedback, weights):
    return Step(cpm.Game(oracle, feedback)).view.rows(oracle.best(weights)).dense(oracle.n)


def test_semi_bandit_shows_each_chosen_item_in_index_order():
    assert np.array_equal(shown(Assignment(3, 3), cpm.SemiBandit(), DIAGONAL), np.eye(9)[[0, 4, 8]])


def test_total_reward_shows_x_with_its_amounts():
    assert np.array_equal(
        shown(Explicit([[2, 0, -1], [0, 0, 0]]), cpm.TotalReward(), [1, 0, 0]), [[2, 0, -1]]
    )


def test_top_items_come_in_rank_order():
    assert np.array_equal(shown(Ranking(4), cpm.TopItems(2), [0.1, 0.5, 0.2, 0.9]), np.eye(4)[[3, 1]])


def test_an_audit_shows_nothing_when_too_few_items_are_chosen():
    assert shown(Assignment(3, 3, partial=True), cpm.AuditedSum(2), 2 * np.eye(9)[0] - 1).shape == (0, 9)


def test_group_sums_follow_the_mapping_and_may_overlap_or_be_idle():
    groups = {"late": ["cy"], "all": WORKERS, "idle": ["bo"]}
    matrix = shown(Assignment(WORKERS, ["a", "b"]), cpm.GroupSums(groups), [1, 0, 0, 0, 0, 1])
    assert np.array_equal(matrix, [[0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 1], [0] * 6])


def test_group_members_are_item_labels_outside_assignments():
    matrix = shown(Subset(list("wxyz"), 2), cpm.GroupSums({1: ["z", "y"], 2: ["w"]}), [0, 0, 1, 1])
    assert np.array_equal(matrix, [[0, 0, 1, 1], [0, 0, 0, 0]])


@pytest.mark.parametrize("form", [np.array, list, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_linear_takes_dense_and_sparse_matrices(form):
    matrix = [[0.0, 2.0, -1.0], [0.0, 0.0, 0.0]]
    assert np.array_equal(shown(Subset(3, 1), cpm.Linear(lambda s: form(matrix)), [1, 0, 0]), matrix)


def test_linear_reads_a_list_of_series_by_label():
    rows = [pd.Series({"c": 3.0, "a": 1.0, "b": 2.0})]
    assert shown(Subset(list("abc"), 1), cpm.Linear(lambda s: rows), [1, 0, 0]).tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(("given", "rows"), [([], 0), (np.empty((0, 3)), 0), ([1, 0, 0], 1)])
def test_linear_takes_no_rows_and_a_flat_row(given, rows):
    assert shown(Subset(3, 1), cpm.Linear(lambda s: given), [1, 0, 0]).shape == (rows, 3)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: cpm.AuditedSum(0), "s must be at least 1"),
        (lambda: cpm.AuditedSum(1.5), "s must be a whole number"),
        (lambda: cpm.Game(Assignment(3, 5), cpm.AuditedSum(4)), "s = 4 is too large.*at most 3"),
        (lambda: cpm.Game(Ranking(3), cpm.TopItems(4)), "k = 4 is too large"),
        (lambda: cpm.Game(Subset(3, 2), cpm.TopItems(1)), "rank order"),
        (lambda: cpm.Game(Assignment(WORKERS, TASKS), cpm.GroupSums({"t": ["zed"]})), "group 't'.*'zed'"),
        (lambda: cpm.GroupSums({"t": "ann"}), "group 't' must be a list"),
        (lambda: cpm.GroupSums([["ann"]]), "groups must map"),
        (lambda: cpm.Game(Subset(3, 1), cpm.SemiBandit), "feedback must be"),
        (lambda: cpm.Game(Subset(3, 1), cpm.Linear(len, observers=np.eye(2))), "observers.*length 3"),
        (lambda: shown(Subset(3, 1), cpm.Linear(lambda s: np.eye(2)), [1, 0, 0]), "3 columns"),
        (lambda: shown(Subset(3, 1), cpm.Linear(lambda s: [np.nan, 0, 0]), [1, 0, 0]), "NaN"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_with_the_cause(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


@pytest.mark.parametrize("feedback", [cpm.AuditedSum(2), cpm.TotalReward(), cpm.GroupSums({"t": WORKERS})])
def test_games_pickle(feedback):
    game = pickle.loads(pickle.dumps(cpm.Game(Assignment(WORKERS, TASKS), feedback)))
    assert (
        cpm.GCB(game).ask().observed == cpm.GCB(cpm.Game(Assignment(WORKERS, TASKS), feedback)).ask().observed
    )
