import numpy as np
import pandas as pd
import pytest

from cpmsolve.oracles import Explicit


def test_equal_rows_are_one_solution_known_by_the_first():
    oracle = Explicit([[1, 0.0], [0, 2], [1, -0.0]])
    assert [oracle.row(each) for each in oracle.top([1, 1], 9)] == [1, 0]
    assert not oracle.binary


def test_a_data_frame_names_the_outcomes():
    assert Explicit(pd.DataFrame({"a": [1, 0], "b": [0, 1]})).best([0, 1]).items == ["b"]


def test_the_matrix_is_copied():
    rows = np.eye(2)
    oracle = Explicit(rows)
    rows[:] = 0
    assert oracle.best([1, 2]).value == 2


@pytest.mark.parametrize(
    ("vectors", "labels", "message"),
    [
        ([], None, "no rows"),
        ([1, 2], None, "must be a matrix"),
        ([[1, 2], [3]], None, "vectors must be an array"),
        ([[1, 2], [3, np.inf]], ["a", "b"], "row 1 has inf for 'b'"),
        ([[1, 2]], ["a"], "1 names, but vectors has 2 columns"),
    ],
)
def test_a_bad_matrix_is_refused(vectors, labels, message):
    with pytest.raises(ValueError, match=message):
        Explicit(vectors, labels=labels)
