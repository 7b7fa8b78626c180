import csv

import openpyxl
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
    assert written(table.set_axis([4711, 1203]))[1:] == [["4711", "a\r'=3+3"], ["1203", "b"]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"=a": [-0.5, None], "b\rc; d": [1e-9, 2]}, index=["-v", "'+w"]),
        pd.DataFrame([[0.5, 1.234], [2, 3]]),
        pd.Series({4711: 0.5, 1203: 2}, name="capacity"),
        pd.Series([0.5, 2]),
        pd.DataFrame({"x;'=1": [1.0, 2], "_x000D_\x07": [3.0, 5]}, index=["a;=1+1", 2**60 + 1]),
        pd.Series({("v", "a"): 0.5, ("w", "b"): 2}),
    ],
)
@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.XLSX"])
def test_what_is_written_reads_back(tmp_path, table, name):
    cpm.write_table(table, path := tmp_path / name)
    if table.ndim == 1:
        table = table.unstack() if table.index.nlevels == 2 else table.to_frame(table.name or "value")
    assert cpm.read_table(path).equals(table.rename(index=str, columns=str))


def test_what_is_no_table_is_refused_by_name(tmp_path):
    with pytest.raises(TypeError, match="not a list"):
        cpm.write_table([[1]], tmp_path / "out.csv")


@pytest.mark.parametrize("kind", [object, "Int64", "category"])
def test_long_ids_survive_beside_a_gap(written, tmp_path, kind):
    table = pd.DataFrame({"name": [*"abc"], "id": pd.Series([2**53 + 1, None, 3], dtype=object).astype(kind)})
    assert [row[1] for row in written(table)] == ["id", str(2**53 + 1), "", "3"]
    cpm.write_table(table, tmp_path / "out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"]][1:] == [
        str(2**53 + 1),
        None,
        3,
    ]


@pytest.mark.parametrize("sep", ",;\t")
def test_no_cell_starts_a_formula_wherever_a_spreadsheet_splits(tmp_path, sep):
    names = ["a;=1+1", "a\t@x", 'a;"=1"', "a; +1", "a\n=1", "=1", "a,=1"]
    cpm.write_table(pd.DataFrame({"b;=2": names, "other": names}), tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=sep) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_a_workbook_holds_text_as_text(tmp_path):
    moment = pd.Timestamp("2026-03-02 09:15", tz="UTC")
    cpm.write_table(pd.DataFrame({"=a": ["=1+1", "#N/A"], "at": moment}), tmp_path / "out.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert [cell.value for cell in cells] == ["=a", "at", "=1+1", str(moment), "#N/A", str(moment)]
    assert {cell.data_type for cell in cells} == {"s"}


@pytest.mark.parametrize("name", ["out.xls", "out.ods", "out.parquet"])
def test_csv_is_not_written_under_the_name_of_another_format(tmp_path, name):
    with pytest.raises(ValueError, match=r"\.csv or \.xlsx"):
        cpm.write_table(pd.Series([1]), tmp_path / name)
    assert not (tmp_path / name).exists()
