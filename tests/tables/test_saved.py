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
    "totals with no name": (f"name,x,y\n{WIDE},4,6\n", "line 4: left out '4', '6'"),
    "totals both ways": ("name,x,y,Total score\na,1,2,3\nb,3,4,7\nSum,4,6,10\n", "'Total score'"),
    "long totals": ("who,what,cost\na,x,1\na,y,2\na Total,,3\nb,x,3\nb,y,4\nTotal,,10\n", "'a Total'"),
    "remarks": ("name,x,y,Remarks\na,1,2,5\nb,3,4,see above\n", "'Remarks'"),
    "remarks on some lines": ("name,x,y,Notes\na,1,2\nb,3,4,new\n", "'Notes'"),
    "remarks with no heading": ("name,x,y,\na,1,2,\nb,3,4,new\n", "columns"),
    "empty remarks": ("name,x,y,Comment\na,1,2,\nb,3,4,\n", "'Comment'"),
    "a column of teams": ("name,team,x,y\na,east,1,2\nb,east,3,4\n", "'team'"),
    "teams before the people": ("Team,Employee,x,y\neast,a,1,2\nwest,b,3,4\n", "'Team'"),
    "a reviewer after the values": ("Nom,x,y,Reviewer\na,1,2,cy\nb,3,4,di\n", "'Reviewer'"),
    "row numbers": ("No.,name,x,y\n1,a,1,2\n2,b,3,4\nTotal,,4,6\n", "'No.'"),
    "long row numbers": (",who,what,cost\n0,a,x,1\n1,a,y,2\n2,b,x,3\n3,b,y,4\n", "columns"),
    "row numbers with periods": ("#,name,x,y\n1.,a,1,2\n2.,b,3,4\n", "'#'"),
    "two indexes": ("Unnamed: 0.1,Unnamed: 0,name,x,y\n0,0,a,1,2\n1,1,b,3,4\n", "'Unnamed: 0.1'"),
    "dates of hire": ("name,Hired,x,y\na,2020-01-05,1,2\nb,2021-02-03,3,4\n", "'Hired'"),
    "one note above and below": (f"Confidential\nname,x,y\n{WIDE}\nConfidential\n", "line 6"),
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
        ("name,x,y\na,$1.00,2\nb,(3),4-\n", {"a": {"x": 1, "y": 2}, "b": {"x": -3, "y": -4}}),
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
        ("name,x,y\na,1,2\nStand by,3,4\n", {"a": {"x": 1, "y": 2}, "Stand by": {"x": 3, "y": 4}}),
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
        ("who,room,cost\na,12,1\n", "'room' names the tasks", {"layout": "long"}, [[1]]),
        ("who,x,y\na,2020-01-05,1\n", "'x' names the tasks", {"layout": "long"}, [[1]]),
        ("who,team,job,cost\na,e,x,1\n", "columns=", {"columns": ["who", "job", "cost"]}, [[1]]),
        ("who,job,cost\na,x,1\nMean,x,1\nb,x,1\n", "'Mean'.*layout='long'", {"layout": "long"}, [[1]] * 3),
        ("Level,name,x\n3,a,5\n1,b,4\n", "between values", {"skip_columns": "Level"}, [[5], [4]]),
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


SHARES = "worker,chat,mail,phone\nida,0.9,0.4,0.5\nmax,0.3,0.8,0.6\nnoa,0.5,0.6,0.7\n"


def with_column(heading, cells, text=SHARES):
    return "".join(
        f"{line},{cell}\n" for line, cell in zip(text.splitlines(), [heading, *cells], strict=True)
    )


@pytest.mark.parametrize(
    ("text", "cause", "shape"),
    [
        (SHARES + "Year,2026,,\n", "line 5: 'Year'.*footer", (4, 3)),
        (SHARES + "Jahr,2026,,\nSeite,1,,\n", "line 5: 'Jahr'.*footer", (5, 3)),
        (SHARES + "Schwelle,0.5,,\n", "line 5: 'Schwelle'.*footer", (4, 3)),
        (SHARES + "Moyenne,0.567,0.6,0.6\n", "'Moyenne'.*summary", (4, 3)),
        (SHARES.replace("ida", "Weight,2,1,1\nida"), "line 2: 'Weight'", (4, 3)),
        (SHARES + "Target,0.8,0.8,0.8\n", "'Target'.*footer", (4, 3)),
        (SHARES + "\nPass mark,0.5,,\n", "line 6: .*footer", (4, 3)),
        (SHARES + "Plätze,2,1,1\n", "'Plätze'.*footer", (4, 3)),
        (SHARES + "Confidential,,,\n", "'Confidential' has no values", (4, 3)),
        (SHARES + "Razem,1.7,1.8,1.8\n", "'Razem'.*summary", (4, 3)),
        (SHARES + "Team average,0.1,0.1,0.1\n", "'Team average'.*summary", (4, 3)),
        (SHARES.replace("ida", "Team A,,,\nida"), "line 2: 'Team A'.*heading", (4, 3)),
        (SHARES.replace("noa", "Ida"), "line 4: 'Ida' has a second row", (3, 3)),
        (with_column("Employee ID", [1, 0, 1]), "'Employee ID'.*skip_columns=", (3, 4)),
        (with_column("Personalnummer", [17, 4, 23]), "'Personalnummer'.*skip_columns=", (3, 4)),
        (with_column("Wage", [0.2, 0.3, 0.4]), "'Wage'.*skip_columns=", (3, 4)),
        (with_column("Sign-off", ["", "", ""]), "'Sign-off' is empty", (3, 4)),
        (with_column("Razem", [1.8, 1.7, 1.8]), "'Razem'.*summary", (3, 4)),
        (with_column("Hired", [2019, 2021], f"name,x,y\n{WIDE}"), "'Hired'.*skip_columns=", (2, 3)),
        ("a,5,2\nb,3,4\n", "line 1: scores may stand where names belong", (1, 2)),
        ("a,2,7\nb,3,8\n", "line 1: scores may stand where names belong", (1, 2)),
    ],
)
def test_a_row_or_column_that_does_not_fit_is_refused_until_the_layout_is_stated(file, text, cause, shape):
    with pytest.raises(ValueError, match=f"{cause}.*layout='wide'"):
        cpm.read_table(file(text))
    assert cpm.read_table(file(text), layout="wide").shape == shape


def test_a_column_that_is_no_task_can_be_skipped_in_a_file_and_in_a_dataframe(file):
    path = file(with_column("Badge", [40117, 40562, 41208]))
    for source in path, pd.read_csv(path):
        with pytest.raises(ValueError, match="skip_columns='Badge'"):
            cpm.read_table(source)
        assert [*cpm.read_table(source, skip_columns="Badge")] == ["chat", "mail", "phone"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("worker,task\nv,a\nw,b\nw,a\n\nOK,Bo\n", "line 6: .*footer"),
        ("worker,task\nv,a\nw,b\nJahr,2026\n", "line 4: .*footer"),
        ("worker,task\nv,a\nidle,\nw,b\n", "line 3: column 2 needs a name"),
        ("worker,task,Status\nv,a,active\nw,b,expired\n", "line 2: 'active'"),
        ("worker,a,b,Reviewer\nv,x,,\nw,,x,\n", "'Reviewer' is empty"),
        ("worker,a,b,c\nv,x,x,✗\nw,x,,✗\n", "'✗' under 'c'"),
        ("ann,x\nbo,sales\n", "line 1: .*put worker,task above it"),
    ],
)
def test_what_may_be_no_allowed_pair_is_refused(file, text, cause):
    with pytest.raises(ValueError, match=cause):
        cpm.read_allowed(file(text))


@pytest.mark.parametrize(
    "text",
    [
        '"x","y"\n"a",1,2\n"b",3,4\n',
        '# Made in R\n"x","y"\n"a",1,2\n"b",3,4\n',
        "name,Staff ID,x,y\na,E17,1,2\nb,E35,3,4\n",
        '"name","x","y"\n"1","a",1,2\n"2","b",3,4\n',
        "Team,Name,x,y\neast,a,1,2\nwest,b,3,4\n",
        "name,x,y,Status\na,1,2,\nb,3,4,\n",
        "name,x,y\na,0:00:01,0:00:02\nb,0:00:03,0:00:04\n",
        "name,x,y\na,2/2,4/2\nb,3,4\n",
        "name,x,y\n\u200ba,1,2\nb,3,4\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_other_programs_files_need_no_option(file, text):
    assert cpm.read_table(file(text)).to_dict("index") == CLEAN


@pytest.mark.parametrize(
    "rows",
    [
        "a,91%,84%\nb,70,88%",
        "a,91%,84%\nb,1,88%",
        "a,91%,84%\nb,$5,8%",
        "a,$5,1\nb,5 €,1",
        "a,1,$5\nb,5 €,1",
        "a,1:00:00,\nb,2:30,",
    ],
)
def test_a_cell_in_another_unit_is_refused(file, rows):
    with pytest.raises(ValueError, match=r"line 3: .* under 'x' lacks the unit"):
        cpm.read_table(file(f"name,x,y\n{rows}\n"))


def test_a_heading_among_row_numbers_does_not_make_them_the_workers(file):
    with pytest.raises(ValueError, match="line 2: column 2 needs a name"):
        cpm.read_table(file("No.,who,what,cost\nEast,,,\n1,a,x,1\n2,a,y,2\n3,b,x,3\n"))


def test_rows_may_be_numbered_under_any_heading(file):
    with pytest.warns(UserWarning, match="'Pos'"):
        assert [*cpm.read_table(file("Pos,Mitarbeiter,x,y\n1,a,5,2\n2,b,3,4\n3,c,1,1\n"))] == ["x", "y"]


def test_a_first_table_is_no_title_of_a_second(file):
    with pytest.raises(ValueError, match="line 2: this looks like data"):
        cpm.read_table(file(f"who,x,y\n{WIDE}\nname,u,v\nc,5,6\n"))


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (cpm.read_table, "worker,x,y,z\na,5,about 7,1\nb,6,tbd,2\n"),
        (cpm.read_allowed, "worker,x,y,z\na,x,ok,\nb,,ok,x\n"),
    ],
)
def test_words_between_the_values_are_not_taken_for_remarks(file, read, text):
    with pytest.raises(ValueError, match="column 3 stand between values"):
        read(file(text))


def test_an_empty_column_of_answers_does_not_allow_every_pair(file):
    with pytest.raises(ValueError, match="columns="):
        cpm.read_allowed(file("worker,task,allowed\na,x,\nb,y,\n"))


def test_a_worker_with_ticks_is_no_label(file):
    assert cpm.read_allowed(file("worker,x,y\na,x,\nb,,x\nStand by,x,x\n")).loc["Stand by"].all()


def test_a_point_that_may_mark_thousands_beside_hundreds_is_refused(file):
    path = file("worker\tx\ty\na\t1.200\t950\nb\t800\t1.050\n")
    with pytest.raises(ValueError, match="decimals or thousands"):
        cpm.read_table(path)
    assert cpm.read_table(path, decimal=",").to_numpy().tolist() == [[1200, 950], [800, 1050]]
