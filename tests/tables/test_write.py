import csv

import pandas as pd
import pytest

import cpmsolve as cpm


@pytest.fixture
def written(tmp_path):
    def write(table):
        cpm.write_table(table, tmp_path / "out.csv")
        with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return write


def test_a_written_table_holds_no_formula_and_keeps_its_numbers(written):
    table = pd.DataFrame({"=1+1": [-0.5, 2], "note": ["@SUM(A1)", "\t-x"]}, index=["+v", "w"])
    assert written(table) == [["", "'=1+1", "note"], ["'+v", "-0.5", "'@SUM(A1)"], ["w", "2.0", "'\t-x"]]


def test_only_a_plain_index_is_dropped_and_a_carriage_return_starts_no_row(written):
    table = pd.DataFrame({"note": ["a\r=3+3", "b"]})
    assert written(table) == [["note"], ["a\r=3+3"], ["b"]]
    assert written(table.set_axis([4711, 1203]))[1:] == [["4711", "a\r=3+3"], ["1203", "b"]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"=a": [-0.5, None], "b\rc; d": [1e-9, 2]}, index=["-v", "'+w"]),
        pd.DataFrame([[0.5, 1.234], [2, 3]]),
        pd.Series({4711: 0.5, 1203: 2}, name="capacity"),
        pd.Series([0.5, 2]),
        pd.Series({("v", "a"): 0.5, ("w", "b"): 2}),
    ],
)
def test_what_is_written_reads_back(tmp_path, table):
    cpm.write_table(table, path := tmp_path / "out.csv")
    if table.ndim == 1:
        table = table.unstack() if table.index.nlevels == 2 else table.to_frame(table.name or "value")
    assert cpm.read_table(path).equals(table.rename(index=str, columns=str))


def test_what_is_no_table_is_refused_by_name(tmp_path):
    with pytest.raises(TypeError, match="not a list"):
        cpm.write_table([[1]], tmp_path / "out.csv")
