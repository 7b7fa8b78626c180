import re
from pathlib import Path

import pytest

from cpmsolve.oracles import MILP
from cpmsolve.oracles._solution import altered

MODEL = "Maximize\n 5 a + 4 b + 3 c\nSubject To\n room: 2 a + 3 b + c <= 4\nBinary\n a b c\nEnd\n"


def headings(ran):
    return re.findall(r"Solution \d+: (.*)", ran.out)


def test_a_tables_matchings_are_listed_best_first_without_forbidden_pairs(run):
    ran = run("solve t.csv --top 5", "worker,a,b\nAna,9,\nBo,3,8\nCy,1,\n")
    assert headings(ran) == ["17 (optimal)", "9 (8 from the best)"]
    assert ran.row("Bo") == ["b", "8"]
    assert "No other solution" in ran.out


@pytest.mark.parametrize(
    ("options", "total"), [("--minimize", "0.3"), ("--demand 2", "1.8"), ("--minimize --partial", "0")]
)
def test_options_shape_the_matching(run, options, total):
    assert headings(run(f"solve t.csv {options}")) == [f"{total} (optimal)"]


def test_a_reading_error_names_the_flag_that_mends_it(run):
    spaced = "worker a\nAna 1\n"
    assert run("solve t.csv", spaced).refused("as in --sep ' '")
    assert run("solve t.csv --sep tab", spaced.replace(" ", "\t")).row("Ana") == ["a", "1"]


def test_an_impossible_table_names_who_blocks_it(run):
    ran = run("solve t.csv", "worker,a,b\nAna,1,\nBo,2,\n")
    assert ran.refused("'b'")
    assert ran.refused("--partial")
    assert run("solve t.csv --minimize", "worker,a,b\nAna,1,\nBo,2,\n").refused("--largest")
    assert run("solve t.csv --minimize --largest", "worker,a,b\nAna,1,\nBo,2,\n").row("Ana") == ["a", "1"]


def test_a_name_sends_no_control_code_to_the_terminal(run):
    assert run("solve t.csv", 'worker,a\n"x\x1b[2J\ny",1\n').row("x [2J y") == ["a", "1"]


def test_a_model_keeps_its_direction_unless_told(run):
    Path("m.lp").write_text(MODEL)
    ran = run("solve m.lp --top 2")
    assert headings(ran) == ["8 (optimal)", "7 (1 from the best)"]
    assert ran.row("a") == ["1"]
    assert headings(run("solve m.lp --minimize")) == ["0 (optimal)"]
    assert run("solve m.lp --capacity 2").refused("--capacity is for tables")


def test_an_unproved_answer_is_not_called_optimal(run, monkeypatch):
    Path("m.lp").write_text(MODEL)
    top = MILP.top
    monkeypatch.setattr(MILP, "top", lambda *given: [altered(top(*given)[0], optimal=False, bound=9.0)])
    ran = run("solve m.lp --time-limit 5")
    assert re.fullmatch(r"8 \(NOT PROVED.*the bound is 9\)", *headings(ran))
    assert "optimal" not in ran.out


def test_a_gap_and_a_solver_reach_the_model(run):
    Path("k.lp").write_text(
        "Maximize\n 9 a + 8 b + 7 c\nSubject To\n 2 a + 3 b + 4 c <= 5.5\nBinaries\n a b c\nEnd\n"
    )
    assert re.fullmatch(r"17 \(NOT PROVED.*the bound is 17\.875\)", *headings(run("solve k.lp --gap 0.2")))
    assert headings(run("solve k.lp --solver scip --threads 2")) == ["17 (optimal)"]
