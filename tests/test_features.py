"""Feature tables: their types, how their rows find their names, and what a pipeline gets back."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import cpmsolve as cpm
from cpmsolve._problem import require_alike
from cpmsolve.oracles import Subset

NAMES = ["a", "b", "c"]
EVERY_TYPE = pd.DataFrame(
    {
        "size": [1.5, np.nan, 3],
        "ward": pd.Series(["7", "12B", np.nan], dtype=object).to_numpy(),
        "opened": pd.to_datetime(["2026-03-02 09:15:07", None, "1999-01-01 00:00:00"]),
        "closed": pd.to_datetime(["2026-03-02 09:15", None, "1999-01-01 00:00"], utc=True),
        "waited": pd.to_timedelta([90, None, 5], unit="s"),
        "campaign": pd.Categorical([23851234567890110, 23851234567890130, 4]),
        "embedding": [np.array([1.0, 2]), None, [3, 4]],
        3: [7.0, 8, 9],
    },
    index=NAMES,
)


def game(table, names=NAMES):
    return cpm.Game(Subset(names, 1), cpm.SemiBandit(), features=table)


def features(table, names=NAMES):
    return game(table, names).outcomes.features


def later(standing, today):
    """The features of a step's game, as the learner takes them."""
    return require_alike(game(standing), game(today)).outcomes.features


def test_each_column_is_numbers_categories_or_vectors():
    read = features(EVERY_TYPE)
    assert (len(read), read.names) == (3, ["3", "closed", "opened", "size", "waited"])
    assert read.categories == {
        "campaign": ["23851234567890110", "23851234567890130", "4"],
        "ward": ["7", "12B", None],
    }
    np.testing.assert_equal(read.vectors["embedding"], [[1, 2], [np.nan, np.nan], [3, 4]])


def test_a_pipeline_gets_the_users_own_columns_back():
    frame = features(EVERY_TYPE).take(np.array([2, 1, 0])).frame(NAMES[::-1]).loc[NAMES]
    assert [*frame.columns] == [*EVERY_TYPE.columns]
    for heading, column in EVERY_TYPE.items():
        assert frame[heading].isna().tolist() == column.isna().tolist()
        assert all(map(np.array_equal, frame[heading].dropna(), column.dropna()))


def test_an_array_and_a_sparse_matrix_come_back_as_they_were():
    array = np.arange(36.0).reshape(3, 12)
    np.testing.assert_equal(features(array).frame(), array)
    taken = features(sp.coo_matrix(array)).take(np.array([2, -1])).frame()
    np.testing.assert_equal(taken.toarray(), [array[2], np.zeros(12)])


def test_a_later_step_keeps_the_standing_games_types_and_order():
    today = EVERY_TYPE.assign(ward=[7, 9, 9], campaign=[23851234567890110, 4, 4], embedding=None, size=None)
    read = later(EVERY_TYPE, today.iloc[:, ::-1])
    assert read.columns == features(EVERY_TYPE).columns
    assert [*read.frame().columns] == [*EVERY_TYPE.columns]
    assert read.categories == {"campaign": ["23851234567890110", "4", "4"], "ward": ["7", "9", "9"]}
    assert read.vectors["embedding"].shape == (3, 2)


def test_a_later_step_keeps_a_matrix_sparse_or_dense():
    assert sp.issparse(later(sp.eye(3), np.eye(3)).frame())
    np.testing.assert_equal(later(np.eye(3), sp.eye(3)).frame(), np.eye(3))
    with pytest.raises(ValueError, match="4 columns, but 3"):
        later(sp.eye(3), sp.eye(3, 4))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"size": "big"}, "'size' of features holds categories, but numbers"),
        ({"opened": 5}, "holds numbers, but dates"),
        ({"embedding": [[1, 2, 3]] * 3}, "one length, not 2 and 3"),
        ({"embedding": [["red"], ["blue"], []]}, "'embedding'.*vector of numbers"),
        ({"embedding": [[1, np.inf]] * 3}, "finite.*'embedding'"),
    ],
)
def test_a_column_that_does_not_fit_is_named(column, message):
    with pytest.raises(ValueError, match=message):
        later(EVERY_TYPE, EVERY_TYPE.assign(**column))
