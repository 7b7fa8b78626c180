"""Feature tables: their types, how their rows find their names, and what a pipeline gets back."""

from datetime import date

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp

import cpmsolve as cpm
from cpmsolve._problem import require_alike
from cpmsolve.oracles import Assignment, Explicit, ShortestPath, SpanningTree, Subset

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


DAYS = pd.date_range("2026-03-02", periods=4)


@pytest.mark.parametrize("heading", ["badge", "Staff ID"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    ("names", "column"),
    [
        (["ann", "bo", "cy", "di"], None),
        (["ann", "bo", "cy", "di"], ["Ann ", "BO", "cy", "di"]),
        ([101, 102, 103, 104], None),
        ([1, 2, 3, 4], None),
        ([101, 102, 103, 104], [101.0, 102.0, 103.0, 104.0]),
        ([101, 102, 103, 104], ["101", "102", "103", "104"]),
        (["007", "008", "009", "010"], [7, 8, 9, 10]),
        (["ann", "bo", "cy", "di"], pd.Categorical(["ann", "bo", "cy", "di"])),
        (DAYS, None),
        (DAYS.date, DAYS),
        (DAYS.date, DAYS.strftime("%Y-%m-%d")),
    ],
)
def test_a_column_of_names_of_any_type_places_the_rows(names, column, heading, place):
    table = pd.DataFrame({"size": [0.5, 1.5, 2.5, 3.5]})
    table.insert(place, heading, names if column is None else column)
    shuffled = [names[at] for at in (2, 0, 3, 1)]
    for given in table, table.iloc[::-1], table.iloc[::-1].reset_index(drop=True), table.set_index(heading):
        read = features(given, shuffled)
        assert (read.names, read.categories, read.numbers[:, 0].tolist()) == (
            ["size"],
            {},
            [2.5, 0.5, 3.5, 1.5],
        )
    assert features(table, shuffled[:3]).numbers[:, 0].tolist() == [2.5, 0.5, 3.5]


@pytest.mark.parametrize(
    ("column", "message"),
    [(["c", "a", "x"], "no row for 'b'"), (["c", "a", "a"], "two rows for 'a'")],
)
def test_a_faulty_column_of_names_is_not_read_by_position(column, message):
    with pytest.raises(ValueError, match=message):
        features(pd.DataFrame({"who": column, "size": 1.0}))


def test_small_numbers_that_may_be_names_or_a_feature_are_asked_about():
    table = pd.DataFrame({"rank": [2, 0, 1], "size": [5.0, 6, 7]})
    with pytest.raises(ValueError, match=r"set_index\('rank'\)"):
        features(table, 3)
    assert features(table.set_index("rank"), 3).numbers.tolist() == [[6], [7], [5]]
    assert features(table.rename_axis("name"), 3).numbers.tolist() == [[2, 5], [0, 6], [1, 7]]
    assert features(table.rename(columns={"rank": "id"}), 3).numbers.tolist() == [[6], [7], [5]]


def test_a_feature_that_happens_to_hold_the_names_stays_one():
    assert features(pd.DataFrame({"urgent": [1], "size": [2.5]}), [1]).names == ["size", "urgent"]
    assert features(pd.DataFrame({"store id": [0, 1, 1], "size": 1.0}), 3).names == ["size", "store id"]
    boss = pd.DataFrame({"manager": ["a", "a", "a"], "size": 1.0})
    assert features(boss).categories == {"manager": ["a", "a", "a"]}
    standing = game(pd.DataFrame({"level": [7, 7, 9], "size": 1.0}), [1, 2, 3])
    today = game(pd.DataFrame({"level": [3, 1, 2], "size": [1.0, 2, 3]}), [1, 2, 3])
    assert require_alike(standing, today).outcomes.features.numbers.tolist() == [[3, 1], [1, 2], [2, 3]]


@pytest.mark.parametrize("nodes", ["sabt", [1, 2, 3, 4]])
@pytest.mark.parametrize("headings", [["source", "target", "km"], ["km", "to", "from"]])
def test_edges_are_named_by_two_columns(nodes, headings):
    s, a, b, t = nodes
    roads = [(s, a, 1.5), (b, t, 2.5), (a, s, 3.5), (s, b, 4.5), (t, b, 5.5), (b, s, 6.5)]
    table = pd.DataFrame(
        roads if headings[0] == "source" else [road[::-1] for road in roads], columns=headings
    )
    oracle = ShortestPath(nx.DiGraph([road[:2] for road in roads]), s, t)
    read = cpm.Game(oracle, cpm.SemiBandit(), features=table).outcomes.features
    assert {(*edge, km) for edge, (km,) in zip(oracle.labels, read.numbers, strict=True)} == set(roads)


def test_an_undirected_edge_may_be_named_from_either_end():
    oracle = SpanningTree(nx.Graph(["ab", "bc"]))
    table = pd.DataFrame({"u": ["c", "a"], "v": ["b", "b"], "km": [2.0, 1.0]})
    assert cpm.Game(oracle, cpm.SemiBandit(), features=table).outcomes.features.numbers.tolist() == [[1], [2]]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_pairs_are_named_by_two_columns_in_any_librarys_table(kind):
    table = kind(
        {"desk": [*"yxyxz"], "who": [*"bbaaa"], "fit": [4.0, 3, 2, 1, 9], "code": [1, 1, 1, None, 1]}
    )
    read = cpm.Game(Assignment([*"ab"], [*"xy"]), cpm.SemiBandit(), features=table).outcomes.features
    np.testing.assert_equal(read.numbers, [[np.nan, 1], [1, 2], [1, 3], [1, 4]])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_any_librarys_table_of_scores_goes_by_its_headings(kind):
    oracle, best = Assignment(["ida", "lev"], ["chat", "mail"]), [("ida", "mail"), ("lev", "chat")]
    assert oracle.best(kind({"mail": [9.0, 0], "chat": [0.0, 9]})).items == best
    named = kind({"name": ["lev", "ida"], "chat": [9.0, 0], "mail": [0.0, 9]})
    assert oracle.best(named).items == oracle.best(cpm.read_table(named)).items == best
    assert (
        list(
            Assignment(
                oracle.labels.rows, ["chat", "mail"], allowed=kind({"mail": [1, 0], "chat": [0, 1]})
            ).labels
        )
        == best
    )
    assert [found.items for found in Subset([*"ab"], 1).best_many(kind({"b": [1, 0], "a": [0, 1]}))] == [
        ["b"],
        ["a"],
    ]
    assert Explicit(kind({"b": [1], "a": [0]}), labels=[*"ab"]).best([1, 1]).items == ["b"]


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_a_day_is_one_name_in_all_its_types(unit):
    days = DAYS.to_numpy().astype(f"datetime64[{unit}]")
    oracle = Subset(days, 1)
    assert pd.Timestamp(oracle.best([1, 5, 2, 0]).items[0]) == DAYS[1]
    for day in days[0], DAYS[0], date(2026, 3, 2), np.datetime64("2026-03-02"):
        assert oracle.without([day]).best([9, 4, 6, 0]).value == 6
    assert Subset([("a", day) for day in days], 1).labels.find(("a", DAYS[2])) == 2
    assert oracle.best(pd.Series([1, 5, 2, 0], DAYS)[::-1]).value == 5


def taught(table, names, seen):
    """The estimates by name, after 100 draws of each name that was `seen`."""
    learner = cpm.Learner(game(table, names), seed=0)
    for name, mean in seen.items():
        learner.observe([name], mean, count=100)
    return dict(zip(names, learner.estimate, strict=True))


SIGNS = np.resize([1.0, -1.0], 22)
VECTORS = np.outer(SIGNS, [1, 0, 0]) + np.random.default_rng(0).normal(0, 0.1, (22, 3))


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"embedding": list(VECTORS)}),
        pd.DataFrame({"embedding": [*map(tuple, VECTORS)]}),
        pl.DataFrame({"embedding": VECTORS.tolist()}),
        pl.DataFrame({"embedding": VECTORS}),
        sp.csr_matrix(np.column_stack([SIGNS > 0, SIGNS < 0])),
        pd.DataFrame.sparse.from_spmatrix(sp.csr_matrix(np.column_stack([SIGNS > 0, SIGNS < 0]))),
        pd.DataFrame({"campaign": pd.Categorical([23851234567890110, 23851234567890130] * 11)}),
    ],
    ids=["arrays", "tuples", "polars lists", "polars arrays", "sparse", "sparse frame", "long codes"],
)
def test_each_kind_of_feature_teaches_of_names_that_were_never_seen(table):
    means = taught(table, [*range(22)], dict(enumerate(0.5 + 0.4 * SIGNS[:20])))
    assert means[20] > means[21] + 0.3


@pytest.mark.parametrize("names", [{"name": ["C Li", "B Wu", "A Ng"]}, {"sku": ["x", "y", "a"]}])
def test_a_table_whose_names_do_not_match_does_not_go_by_position(names):
    with pytest.raises(ValueError, match="may hold the names"):
        cpm.Game(Subset(NAMES, 1), cpm.SemiBandit(), features=pd.DataFrame(names | {"size": [3.0, 2.0, 1.0]}))
