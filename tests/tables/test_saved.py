"""Files with more in them than the table."""

import warnings

import pandas as pd
import pytest

import cpmsolve as cpm

CLEAN = {"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}}
WIDE, LONG = "a,1,2\nb,3,4\n", "a,x,1\na,y,2\nb,x,3\nb,y,4\n"
TRIMMED = {
    "title": (f"Skills,,\n,,\nname,x,y\n{WIDE}", "'Skills'"),
    "title with a comma": (f"Skills, March\nname,x,y\n{WIDE}", "'March'"),
    "title as wide as the table": (f"Skills, March, 2025\nname,x,y\n{WIDE}", "'2025'"),
    "title with another separator": ("Skills, March\nname;x;y\na;1,0;2\nb;3,0;4\n", "Skills, March"),
    "notes above": (f"# Exported: 2026-01-05\nSource,HR\nYear,2025\n,x,y\n{WIDE}", "'HR'"),
    "groups above": (f"Who,Scores,\nname,x,y\n{WIDE}", "'Scores'"),
    "repeated groups above": (f",Q1,Q1\nwho,x,y\n{WIDE}", "'Q1'"),
    "sentence below": (f"name,x,y\n{WIDE}Made by HR in March,,\n", "Made by"),
    "remarks first": ("Remarks,name,x,y\nnew,a,1,2\n,b,3,4\n", "'Remarks'"),
    "separator line": (f"sep=,\nname,x,y\n{WIDE}", "sep="),
    "code fence": (f"```csv\nname,x,y\n{WIDE}```\n", "line 5"),
    "units": (f"name,x,y\n,EUR,EUR\n{WIDE}", "'EUR'"),
    "named units": (f"worker,task,cost\n(name),(code),(EUR)\n{LONG}", "EUR"),
    "notes below": (f"name,x,y\n{WIDE},,\nChecked by Bo,,\nin March,,\n", "Checked by Bo"),
    "source below": (f"name,x,y\n{WIDE}Source: HR,,\n", "Source"),
    "header again": ("name,x,y\na,1,2\nname,x,y\nb,3,4\n", "line 3"),
    "totals and means": (f"name,x,y\n{WIDE}Total:,4,6\nAverage,2,3\n", "'Average'"),
    "extremes": (f"name,x,y\n{WIDE}Min,1,2\nMax,3,4\n", "(?s)'Min'.*'Max'"),
    "subtotals": ("name,x,y\na,1,2\nSubtotal,1,2\nb,3,4\nSubtotal,3,4\nTotal,4,6\n", "line 5: left out 'Sub"),
    "sections of a list": ("who,what,cost\nEast,,\na,x,1\na,y,2\nWest,,\nb,x,3\nb,y,4\n", "'West'"),
    "groups above a list": (f"Details,Values,\nwho,what,cost\n{LONG}", "'Details'"),
    "source in two cells": (f"name,x,y\n{WIDE}Source:,HR,\n", "'HR'"),
    "row numbers and ids": ("#,id,name,x,y\n1,17,a,1,2\n2,35,b,3,4\n", "'#', 'id'"),
    "header on each page": ("Skills,,\nname,x,y\na,1,2\n\nname,x,y\nb,3,4\n", "line 5"),
    "totals with no name": (f"name,x,y\n{WIDE},4,6\n", "sums up"),
    "totals both ways": ("name,x,y,Total score\na,1,2,3\nb,3,4,7\nSum,4,6,10\n", "'Total score'"),
    "long totals": ("who,what,cost\na,x,1\na,y,2\na Total,,3\nb,x,3\nb,y,4\nTotal,,10\n", "'a Total'"),
    "remarks": ("name,x,y,Remarks\na,1,2,5\nb,3,4,see above\n", "'Remarks'"),
    "remarks on some lines": ("name,x,y,Notes\na,1,2\nb,3,4,new\n", "'Notes'"),
    "remarks with no heading": ("name,x,y,\na,1,2,\nb,3,4,new\n", "columns"),
    "empty remarks": ("name,x,y,Comment\na,1,2,\nb,3,4,\n", "'Comment'"),
    "a column of teams": ("name,team,x,y\na,east,1,2\nb,east,3,4\n", "'team'"),
    "row numbers": ("No.,name,x,y\n1,a,1,2\n2,b,3,4\nTotal,,4,6\n", "'No.'"),
    "long row numbers": (",who,what,cost\n0,a,x,1\n1,a,y,2\n2,b,x,3\n3,b,y,4\n", "columns"),
    "row numbers with periods": ("#,name,x,y\n1.,a,1,2\n2.,b,3,4\n", "'#'"),
    "a count below": (f"name,x,y\n{WIDE}Rows:,2,\n", "'Rows:'"),
    "a signature below": (f"name,x,y\n{WIDE}Prepared by,b,\n", "'Prepared by'"),
    "a label as wide as the table": (f"Exported:,today,noon\nwho,x,y\n{WIDE}", "'noon'"),
    "a list with an empty column": ("who,what,cost,Status\n" + LONG.replace("\n", ",\n"), "'Status'"),
    "teams before a list": ("team,worker,task,cost\ne,a,x,1\ne,a,y,2\nw,b,x,3\nw,b,y,4\n", "'team'"),
    "totals with a dash": (f"who,what,cost\n{LONG}Total,-,10\n", "'Total'"),
    "statistics": (f"name,x,y\n{WIDE}Mean,2,3\nStd dev,1.41,1.41\nCount,2,2\n", "(?s)'Mean'.*'Std.*'Count'"),
    "no header": (LONG, "read as a pair"),
    "spellings": ("worker,task,score\na,x,1\na,y,2\nb,X,3\nb,y.,4\n", "'X' is read as 'x'"),
}


@pytest.mark.parametrize("name", TRIMMED)
def test_a_file_reads_as_the_clean_one_and_says_what_it_left_out(file, name):
    text, told = TRIMMED[name]
    with pytest.warns(UserWarning, match=told):
        assert cpm.read_table(file(text)).to_dict("index") == CLEAN


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y,x,name\n2,1,a\n4,3,b\n", CLEAN),
        ("name,x,y\na,$1.00,2 €\nb,(3),4-\n", {"a": {"x": 1, "y": 2}, "b": {"x": -3, "y": -4}}),
        ("name,x,y\nNA,1,-\nb,n/a,4\n", {"NA": {"x": 1}, "b": {"y": 4}}),
        (
            "name,x\nMin,2\nb,3\nc,1\nMax,2\n",
            {"Min": {"x": 2}, "b": {"x": 3}, "c": {"x": 1}, "Max": {"x": 2}},
        ),
        (
            "name,worker,notes\nMean,1,2\nb,3,4\n",
            {"Mean": {"worker": 1, "notes": 2}, "b": {"worker": 3, "notes": 4}},
        ),
        ("id,job,cost\n1,x,5\n2,y,6\n", {"1": {"x": 5}, "2": {"y": 6}}),
        ("who,job,cost\na,x,1\nb,x,2\n\nb,y,\n", {"a": {"x": 1}, "b": {"x": 2}}),
        ("cost,worker,task\n1,a,x\n2,b,y\n", {"a": {"x": 1}, "b": {"y": 2}}),
    ],
)
def test_what_only_looks_like_trimmings_is_kept(file, text, expected):
    assert {name: row.dropna().to_dict() for name, row in cpm.read_table(file(text)).iterrows()} == expected


@pytest.mark.parametrize(
    "text",
    [
        "Exported,2025-01-01\nworker,task\nv,a\nv,b\nw,b\n",
        "Exported:,2025-01-01\nwho,what\nv,a\nv,b\nw,b\n",
        "Name,Rota\nworker,task\nv,a\nv,b\nw,b\n",
        "worker,task\nv,a\nv,b\nw,b\nPrepared by,Bo\n",
        "worker,task\nv,a\nv,b\nw,b\n\nRows:,3\nSource: HR,\n",
        "S/N,worker,task\n1,v,a\n2,v,b\n3,w,b\n",
        "v,a\nv,b\nw,b\n",
        ",who,what\n0,v,a\n1,v,b\n2,w,b\n",
        "who,what,Remarks\nv,a,new\nv,b,\nw,b,\nTotal,,\n",
        "Who may\n\nname,a,b,Total\nv,x,x,2\nw,NA,x,1\nTotal,1,2,3\n",
    ],
)
def test_allowed_pairs_follow_the_same_rules(file, text):
    with pytest.warns(UserWarning, match="left out|read as a pair"):
        allowed = cpm.read_allowed(file(text))
    assert allowed.to_dict("index") == {"v": {"a": True, "b": True}, "w": {"a": False, "b": True}}


@pytest.mark.parametrize(
    ("text", "advice", "options", "values"),
    [
        ("1,2\n3,4\n", "layout='matrix'", {"layout": "matrix"}, [[1, 2], [3, 4]]),
        ("V1,V2\n0.5,2\n1.5,4\n", "layout='matrix'", {"layout": "matrix"}, [[0.5, 2], [1.5, 4]]),
        ("V1,V2\n1,2\n3,4\n", "'V1'.*layout='matrix'", {"layout": "matrix"}, [[1, 2], [3, 4]]),
        ("dose,0.5,1.5\na,1,2\n", "layout='wide'", {"layout": "wide"}, [[1, 2]]),
        (f"name,x,y\n{WIDE}Average,9,9\n", "layout='wide'", {"layout": "wide"}, [[1, 2], [3, 4], [9, 9]]),
        ("who,job,cost\na,7,1\na,8,2\n", "layout='long'", {"layout": "long"}, [[1, 2]]),
        ("worker,task,cost,hours\na,x,1,5\n", "columns=", {"columns": ["worker", "task", "hours"]}, [[5]]),
        (f"name,x,y\n{WIDE}Max,3,4\n", "'Max'.*layout='wide'", {"layout": "wide"}, [[1, 2], [3, 4], [3, 4]]),
        ("cost,job,who\n5,x,a\n6,y,a\n", "columns=", {"columns": ["who", "job", "cost"]}, [[5, 6]]),
        ("name x\na 1\n", "sep=' '", {"sep": " "}, [[1]]),
        ("name;x\na;1.234\n", "decimal=','", {"decimal": ","}, [[1234]]),
    ],
)
def test_following_the_advice_gives_the_right_table(file, text, advice, options, values):
    with warnings.catch_warnings(action="error"), pytest.raises((ValueError, UserWarning), match=advice):
        cpm.read_table(file(text))
    with warnings.catch_warnings(action="ignore"):
        assert cpm.read_table(file(text), **options).to_numpy().tolist() == values


def test_row_numbers_are_not_taken_for_workers_who_are_numbers_too(file):
    with pytest.warns(UserWarning, match="'#'"):
        assert cpm.read_table(file("#,employee,x\n1,70,5\n2,80,6\n")).to_dict() == {"x": {"70": 5, "80": 6}}


def test_row_numbers_are_not_taken_for_a_long_tables_numbered_workers(file):
    with pytest.warns(UserWarning, match=r"columns \['No.'\]"):
        table = cpm.read_table(file("No.,who,job,cost\n1,70,x,5\n2,70,y,6\n3,80,x,7\n"))
    assert table.stack().dropna().to_dict() == {("70", "x"): 5, ("70", "y"): 6, ("80", "x"): 7}


@pytest.mark.filterwarnings("ignore:.*read as the header")
@pytest.mark.parametrize(
    "pairs",
    [
        [("101", "a"), ("101", "b"), ("102", "a")],
        [("Al", "a"), ("Max", "a"), ("Sum Ting", "a")],
        [("Al", "a"), ("Al", "7"), ("Ana de la Cruz Gil", "a")],
    ],
)
def test_a_clean_list_of_pairs_loses_none_to_odd_names(file, pairs):
    allowed = cpm.read_allowed(file("agent,queue\n" + "".join(f"{a},{b}\n" for a, b in pairs))).stack()
    assert sorted(allowed.index[allowed]) == sorted(pairs)


def test_a_first_pair_with_no_remark_is_no_line_of_units(file):
    with pytest.warns(UserWarning, match="^left out the columns"):
        assert cpm.read_allowed(file("name,job,Remarks\n101,1A,\n101,2B,ok\n")).to_numpy().sum() == 2


def test_whole_scores_that_are_taken_for_the_header_are_reported(file):
    with pytest.warns(UserWarning, match="next to 'a' are taken as names. Add names"):
        cpm.read_table(file("a,5,2\nb,3,4\n"))
    with warnings.catch_warnings(action="error"):
        assert cpm.read_table(file("press,2,10\nb,3,4\n")).shape == (1, 2)


def test_a_last_line_that_stands_apart_is_kept_but_named(file):
    with pytest.warns(UserWarning, match="line 5 stands apart"):
        assert list(cpm.read_table(file(f"name,x,y\n{WIDE}\nYear,2026,\n")).index) == ["a", "b", "Year"]
    with pytest.warns(UserWarning, match="line 5 stands apart"):
        assert cpm.read_allowed(file("worker,task\nv,a\nw,b\n\nSigned,Bo\n")).shape == (3, 3)


def test_a_row_with_no_value_is_kept_but_named_as_it_may_be_a_heading(file):
    with pytest.warns(UserWarning, match="'Team A'.*heading"):
        assert list(cpm.read_table(file(f"name,x,y\nTeam A,,\n{WIDE}")).index) == ["Team A", "a", "b"]


def test_a_first_pair_that_is_taken_for_the_header_is_reported(file):
    with pytest.warns(UserWarning, match="line 1: .*put worker,task above it"):
        cpm.read_allowed(file("ann,x\nbo,sales\n"))
    with warnings.catch_warnings(action="error"):
        assert cpm.read_allowed(file("worker,task\nann,x\nbo,sales\n")).to_numpy().sum() == 2


def test_a_workbook_has_no_usual_decimal_mark_for_numbers_stored_as_text(tmp_path):
    pd.DataFrame({"x": ["1.200", 81]}, index=["a", "b"]).to_excel(path := tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="decimal=','"):
        cpm.read_table(path)
    assert cpm.read_table(path, decimal=",")["x"].tolist() == [1200, 81]


def test_a_formula_that_was_never_computed_is_reported(tmp_path):
    pd.DataFrame({"x": [1, 3], "y": [2, "=B3+1"]}, index=["a", "b"]).to_excel(path := tmp_path / "t.xlsx")
    with pytest.warns(UserWarning, match="'C3' were never computed"):
        assert cpm.read_table(path).count().sum() == 3


def test_a_workbook_reads_as_its_csv_would(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "skills.xlsx") as book:
        pd.DataFrame({"Read me": ["Scores of March"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({7: [1.234, 0]}, index=["NA", 12]).to_excel(
            book, sheet_name="March", startrow=2, startcol=1
        )
        pd.DataFrame({"x": ["#DIV/0!", 1]}, index=["a", "b"]).to_excel(book, sheet_name="April")
    with pytest.warns(UserWarning, match="sheet='April'"):
        assert cpm.read_table(path).to_dict() == {"7": {"NA": 1.234, "12": 0}}
    with pytest.raises(ValueError, match="sheet 'April', row 2: '#DIV/0!'"):
        cpm.read_table(path, sheet="April")
    with pytest.raises(ValueError, match="no sheet 'May'"):
        cpm.read_table(path, sheet="May")
    path.write_text("worker,x\na,1\n")
    with pytest.raises(ValueError, match=r"not an \.xlsx workbook"):
        cpm.read_table(path)
