"""Names, rosters and features from files."""

from pathlib import Path

import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment


def grid():
    with cpm.Study("s.db") as study:
        return list(study.game.oracle.labels.rows), list(study.game.oracle.labels.cols)


@pytest.mark.parametrize(
    "text",
    [
        "name,desk\nIda,chat\nMax,\nNoa,mail\n",
        "name,desk\nIda,chat\nMax,-\nNoa,mail\nTotal,2\n",
        "desk,name\n,Max\nchat,Ida\nmail,Noa\n",
        "name,desk\nIda,chat\nMax\nNoa,mail\n",
        "name,desk\nIda,chat\nNoa,mail\nMax,Chat\nida,mail\n",
        "Staff,\n\nname,desk\nIda,chat\nNoa,mail\nMax,\nTotal,\nSource: HR,\n",
    ],
)
def test_a_list_loses_no_name_and_gains_none(run, text):
    assert run("init s.db --rows t.csv --cols t.csv:desk --each", text).status == 0
    workers, tasks = grid()
    assert (sorted(workers), tasks) == (["Ida", "Max", "Noa"], ["chat", "mail"])


def test_a_name_that_holds_the_word_total_is_kept_or_asked_about(run):
    init = "init s.db --rows ida --cols t.csv --each"
    assert run(init, "task,seats\nchat,1\nTotal Rewards,2\n").refused("move it up")
    assert run(init, "task,seats\nTotal Rewards,2\nchat,1\n").status == 0
    assert grid()[1] == ["Total Rewards", "chat"]


def test_a_line_that_may_be_a_name_or_a_note_is_refused(run):
    ran = run("init s.db --rows t.csv --cols chat --each", "name,desk\nIda,chat\nMax,mail\n\nNoa,\n")
    assert ran.refused("line 5: 'Noa' may be a name or a note")


@pytest.mark.parametrize(
    "text",
    [
        "desk,name\nchat,ida\n,noa\nmail,lev\n",
        "desk,name\n-,noa\nchat,ida\nmail,lev\nphone,\n",
        "name,desk\nida,chat\nlev,mail\nnoa,\n",
        "ida,chat\nnoa,\nlev,mail\n",
        "years,desk,name\n3,chat,ida\n1,,noa\n4,mail,lev\n",
        "name,chat,mail\nida,x,\nlev,,x\nnoa,,\n",
        "name,chat,mail\nnoa,,\nida,x,\nlev,,x\n",
        "desk,ida,lev,noa\nchat,x,,\nmail,,x,\n",
    ],
)
def test_a_roster_may_have_idle_workers_in_any_layout(run, text):
    ran = run("init s.db --rows ida,lev,noa --cols chat,mail --each --baseline t.csv", text)
    assert ran.status == 0, ran.err
    with cpm.Study("s.db") as study:
        assert sorted(study.learner.baseline.items) == [("ida", "chat"), ("lev", "mail")]


def column_of(run, cells, stated=""):
    text = "name,x\n" + "".join(f'p{place},"{cell}"\n' for place, cell in enumerate(cells))
    ran = run(f"init s.db --rows t.csv --cols chat --each --row-features t.csv{stated}", text)
    if ran.status:
        return ran.err
    with cpm.Study("s.db") as study:
        read = study.game.outcomes.row_features
    if read.vectors:
        return read.vectors["x"].tolist()
    return read.categories.get("x") or read.numbers[:, 0].tolist()


@pytest.mark.parametrize(
    ("cells", "stated", "values"),
    [
        (["0,5", "2"], "", [0.5, 2]),
        (["1970-01-02", "3 Jan 1970"], "", [1, 2]),
        (["12:00:00", "6:00:00"], "", [0.5, 0.25]),
        (["7", "9", "12B"], "", ["7", "9", "12b"]),
        (["01234", "80331"], "", ["01234", "80331"]),
        (["23851234567890110", "23851234567890130"], "", ["23851234567890110", "23851234567890130"]),
        (["North", "north ", "n/a"], "", ["north", "north", None]),
        (["[0.5, 1]", "[2. 3e0]"], "", [[0.5, 1], [2, 3]]),
        (["7", "9"], ":x=category", ["7", "9"]),
        (["7", "9", "ICU"], ":name,x=category", ["7", "9", "icu"]),
        (["01", "12"], ":x=number", [1, 12]),
        (["25570", "25571"], ":x=date", [1, 2]),
    ],
)
def test_a_features_type_is_that_of_its_cells_or_the_stated_one(run, cells, stated, values):
    assert column_of(run, cells, stated) == values


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["0.81", "#DIV/0!", "0.64"], "line 3: '#DIV/0!'"),
        (["3", "5 years", "4"], "FILE:x=category"),
        (["north", "#REF!", "south"], "line 3: '#REF!'"),
        (["2026-01-05", "soon", "2026-02-01"], "line 3: 'soon'"),
        (["01/02/2026", "03/04/2026"], "its day or its month first"),
    ],
)
def test_a_stray_cell_changes_no_features_type(run, cells, cause):
    assert cause in column_of(run, cells)


def test_a_later_days_file_keeps_the_types_and_spellings_of_the_standing_game(run):
    table = pd.DataFrame(
        {"Ward": ["7", "12B"], "Size": [1.5, 2], "Urgent": [True, False]}, index=["t1", "t2"]
    )
    cpm.Study(
        "s.db", cpm.Game(Assignment(["ida"], table.index), cpm.SemiBandit(), col_features=table)
    ).close()
    ask = "ask s.db --cols t.csv --col-features t.csv"
    assert run(ask, "name,ward,size,urgent\nt3,7,1,yes\nt4,9,,no\n").status == 0
    assert run(ask, "name,ward,size,urgent\nt3,7,big,no\n").refused("'big' under 'size' is not")


def test_an_audit_sheet_may_come_back_as_a_workbook_with_fractions(run):
    run("init s.db --rows ida --cols chat --each")
    run("ask s.db --key mon --audit-sheet audit.csv")
    cpm.write_table(pd.read_csv("audit.csv").assign(score="41/50"), Path("audit.xlsx"))
    assert run("tell s.db audit.xlsx").status == 0
    with cpm.Study("s.db") as study:
        assert study.history(split=True)[["y", "count"]].to_numpy().tolist() == [[0.82, 50]]
