import numpy as np
import pytest

from cpmsolve.oracles import Assignment
from cpmsolve.oracles._labels import Grid, as_labels


def test_labels_behave_as_a_list():
    labels = as_labels(np.array(["a", "b", "c"]), "items")
    assert labels == ["a", "b", "c"]
    assert (labels[-1], labels[1:], labels.index("b"), "z" in labels) == ("c", ["b", "c"], 1, False)
    assert type(labels[0]) is str
    with pytest.raises(ValueError, match="not a label"):
        labels.index("a", 1)
    with pytest.raises(IndexError):
        labels[3]


def test_a_count_stands_for_numbers_and_prints_briefly():
    assert repr(as_labels(1e6, "items")) == "[0, 1, 2, 3, 4, 5, 6, 7 and 999,992 more]"


@pytest.mark.parametrize(
    ("names", "error", "message"),
    [
        ("abc", TypeError, "list of names in order"),
        ({"a"}, TypeError, "list of names in order"),
        (-1, ValueError, "items must be at least 0"),
        (["a", "b", "a"], ValueError, "items has duplicate names: 'a'"),
        ([["a"]], TypeError, "hashable"),
        (True, TypeError, "whole number"),
    ],
)
def test_bad_names_are_refused(names, error, message):
    with pytest.raises(error, match=message):
        as_labels(names, "items")


def test_an_unknown_name_is_blamed_on_its_argument():
    with pytest.raises(ValueError, match="groups has unknown names: 'z'"):
        as_labels(["a"], "items").positions(["a", "z"], "groups")


@pytest.mark.parametrize("cells", [None, np.array([1, 2, 4])])
def test_a_grid_finds_exactly_its_own_pairs(cells):
    pairs = [(row, col) for row in "ab" for col in range(3)]
    own = pairs if cells is None else [pairs[cell] for cell in cells]
    grid = Grid(as_labels(["a", "b"], "rows"), as_labels(3, "cols"), cells)
    assert list(grid) == own
    for name in [*pairs, ("z", 0), "a"]:
        assert grid.find(name) == (own.index(name) if name in own else None)


def test_grids_are_equal_exactly_when_their_pairs_are():
    masks = [np.eye(2), np.eye(2)[::-1], np.ones((2, 2)), [[1, 1], [0, 0]]]
    grids = [
        Assignment(rows, 2, allowed=np.array(mask, bool), partial=True).labels
        for rows in (["a", "b"], ["a", "c"])
        for mask in masks
    ]
    for first in grids:
        assert [first == second for second in grids] == [list(first) == list(second) for second in grids]
