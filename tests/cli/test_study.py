"""A study that is run from the command line, and read back in Python."""

import sys
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Subset

INIT = "init s.db --rows ann,bo,cy --cols billing,sales --seed 0"


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def history():
    table = cpm.Study("s.db").history(split=True)
    return list(zip(table["observed"], table["y"], table["count"], strict=True))


def test_each_command_is_safe_to_repeat(run):
    assert run(f"{INIT} --audit 2") == run(f"{INIT} --audit 2")
    assert run(f"{INIT} --audit 1").refused("learned, add --update")
    asked = run("ask s.db --key 2026-03-02 --unavailable BO --json")
    assert asked == run("ask --json --unavailable bo --key 2026-03-02 s.db")
    assert {worker for worker, _ in asked.json["items"]} == {"ann", "cy"}
    assert (asked.json["id"], asked.json["key"], asked.json["observed"]) == (
        0,
        "2026-03-02",
        [asked.json["items"]],
    )
    assert run("status s.db --json").json["pending"] == 1
    assert (
        run("tell s.db --key 2026-03-02 1")
        == run("tell s.db 1 --id 0")
        == (0, "action 0 (2026-03-02): told\n", "")
    )
    assert run("tell s.db --key 2026-03-02 2").refused("--amend")
    assert run("tell s.db --key 2026-03-02 2 --amend").status == 0
    status = run("status s.db --json").json
    assert (status["told"], status["pending"], status["gain"], history()[0][1]) == (1, 0, None, 2)
    assert status["plan"] == [list(pair) for pair in cpm.Study("s.db").recommend().solution.items]


def test_an_update_keeps_what_it_does_not_mention_and_unsets_what_it_is_told_to(run):
    settings = "--minimize --bounds 0 60 --max-changes 2 --volume 3 --demand billing=2 --partial --horizon 50"
    run(f"{INIT} --audit 2 --each {settings} --spend 1 --budget 9 --per month")
    assert "lowest" in run("init s.db --update --rows ann,bo,cy,dee --budget 12").out
    study = cpm.Study("s.db")
    game, oracle = study.game, study.game.oracle
    assert (game.n, game.max_changes, game.volume.max(), game.bounds[1].max()) == (8, 2, 3, 60)
    assert (oracle.maximize, oracle.partial, list(oracle.demand)) == (False, True, [2, 1])
    assert game.feedback == cpm.AuditedItems(2)
    assert (study.learner.horizon, study.learner.budget) == (50, cpm.Budget(12, period="month"))

    assert (
        run("init s.db --update --maximize --unset max-changes,demand,each --unset partial,horizon").status
        == 0
    )
    game, oracle = study.game, study.game.oracle
    assert (game.max_changes, game.volume.max(), game.feedback) == (None, 3, cpm.AuditedSum(2))
    assert (oracle.maximize, oracle.partial, list(oracle.demand)) == (True, False, [1, 1])
    assert study.learner.horizon is None


def test_tasks_of_one_kind_share_their_scores_and_teams_report_totals(run):
    write("slots.csv", "task,ward\nicu-mon,icu\nicu-tue,ICU\ner-mon,er\n")
    init = "init s.db --rows ann,bo,cy --cols slots.csv --outcome-of slots.csv --groups ann=a,bo=a,cy=b"
    assert run(init).status == run(init).status == 0
    assert sorted(map(len, run("ask s.db --json").json["observed"])) == [1, 2]
    assert run("ask s.db --cols icu-wed,er-mon").refused("--outcome-of for 'icu-wed'")
    assert run("ask s.db --cols icu-wed,er-mon --outcome-of icu-wed=icu --pin cy:icu-wed").status == 0
    assert run("tell s.db --id 1 cy:icu-wed=50/50").status == 0
    estimates = cpm.Study("s.db").estimates().set_index(["row", "col"])
    assert estimates.loc["cy", "observed"].to_dict() == {"icu-mon": 1, "icu-tue": 1, "er-mon": 0}
    assert estimates.loc[("cy", "icu-tue"), "estimate"] > 0.8


def test_a_budget_a_forecast_and_an_old_rule_are_given_by_flags(run):
    run("init s.db --rows cheap,dear --cols job --each --spend cheap=1,dear=3 --budget 4 --per 2 --seed 0")
    ask = "ask s.db --json --baseline cheap:job --prior cheap:job=0.1,dear:job=0.9"
    first = run(f"{ask} --pin dear:job").json
    assert (first["items"], first["holdout"]) == ([["dear", "job"]], False)
    assert run("tell s.db --id 0 --cancel").refused("--no-used")
    assert run("tell s.db --id 0 --cancel --used").status == 0
    status = run("status s.db --json").json
    assert (status["budget"]["spent"], status["budget"]["left"]) == (3, 1)
    assert status["gain_so_far"]["proved"] is False
    assert run(ask).json["items"] == [["cheap", "job"]]


def test_amending_a_score_keeps_its_count(run):
    run(f"{INIT} --each"), run("ask s.db --pin ann:billing,bo:sales")
    run("tell s.db --id 0 14/50 0.9")
    assert run("tell s.db --id 0 --amend 0.82 0.9").status == 0
    assert [count for _, _, count in history()] == [50, 1]
    assert run("tell s.db --id 0 --amend 0.82 9/10").refused("fraction")


def test_amending_from_a_sheet_keeps_the_count_unless_the_sheet_has_another(run):
    def tell(options, **cells):
        pd.read_csv("audit.csv").assign(**cells).to_csv("audit.csv", index=False)
        assert run(f"tell s.db audit.csv {options}").status == 0
        return [count for _, _, count in history()]

    run(f"{INIT} --each"), run("ask s.db --audit-sheet audit.csv")
    assert tell("--count 50", score=0.3) == tell("--amend", score=0.4) == [50, 50]
    assert tell("--amend --count 1") == [1, 1]
    assert tell("--amend", count=[1, 20]) == [1, 20]


def test_advice_on_the_columns_of_a_log_can_be_typed_as_it_stands(run):
    run(f"{INIT} --each")
    log = {"worker": ["ann", "bo", "bo"], "task": ["sales", "sales", "billing"], "lang": ["en", "de", "en"]}
    pd.DataFrame(log | {"score": [1, 0, 1]}).to_csv("log.csv", index=False)
    assert run("import s.db log.csv").refused("--items worker,task")
    assert run("import s.db log.csv --items worker,task --json").json["added"] == 3


@pytest.mark.parametrize("sheet", ["audit.csv", "audit.xlsx"])
@pytest.mark.parametrize("key", ["2026-03-02", "2026-07-09"])
def test_a_sheet_belongs_to_its_own_study_and_step(run, sheet, key):
    run(f"{INIT} --each"), run(f"{INIT} --each".replace("s.db", "other.db"))
    run(f"ask s.db --key 2026-03-02 --audit-sheet {sheet}"), run(f"ask other.db --key {key}")
    filled = (
        pd.read_csv(sheet) if sheet.endswith("csv") else pd.read_excel(sheet, engine="openpyxl")
    ).assign(score=1)
    cpm.write_table(filled, sheet)
    assert run(f"tell other.db {sheet}").refused("action 0 (2026-03-02) of another study")
    assert run(f"ask other.db --audit-sheet {sheet}").refused("another study")
    assert run(f"tell s.db {sheet}").status == 0
    cpm.write_table(filled.drop(columns="check").assign(key="3/2/2026"), sheet)
    assert (run(f"tell other.db {sheet}").status == 0) == (key == "2026-03-02")


def test_a_sheet_names_its_step_after_its_numbers_were_given_decimals(run):
    run(f"{INIT} --each"), run("ask s.db"), run("ask s.db --audit-sheet audit.csv")
    pd.read_csv("audit.csv").assign(score=0.5).astype({"action": float}).to_csv("audit.csv", index=False)
    assert run("ask s.db --audit-sheet audit.csv").refused("not told yet")
    assert run("tell s.db audit.csv") == (0, "action 1: told\n", "")


def test_init_takes_tables_and_ask_takes_todays(run):
    write("pairs.csv", "worker,billing,sales\nann,x,x\nbo,,x\ncy,x,x\n")
    write("now.csv", "billing,cy\nsales,bo\n")
    write("wages.csv", "ann;-1,5\nbo;-2\ncy;-1\n")
    write("staff.csv", "years,name,site\n3,Ann,north\nn/a,bo,south\n1,cy,north\n9,dee,east\n")
    tables = "--allowed pairs.csv --baseline now.csv --known wages.csv --row-features staff.csv"
    assert run(f"init s.db {tables} --each --max-changes 1 --bounds 0 none").status == 0
    study = cpm.Study("s.db")
    assert study.game.known.tolist() == [-1.5, -1.5, -2, -1, -1]
    assert study.learner.baseline.items == [("bo", "sales"), ("cy", "billing")]
    today = "--rows bo,cy,dee --known bo=0,cy=0,dee=0 --row-features staff.csv --volume billing=9,sales=1"
    assert run(f"ask s.db {today} --pin dee:sales --json").json["items"] == [
        ["cy", "billing"],
        ["dee", "sales"],
    ]
    assert run(f"ask s.db {today} --pin bo:billing").refused("not allowed: ('bo', 'billing')")
    assert run(f"ask s.db {today} --pin bob:billing").refused("unknown names")
    assert run("ask s.db --unavailable cy --previous ann:sales,cy:billing").refused("2")


def test_a_filled_in_sheet_goes_back_by_pair_with_counts_and_blanks(run):
    run("""init s.db --rows '=ann,"b, o",cy' --cols x,y,z --audit 3 --each""")
    ask = "ask s.db --key 2026-03-02 --roster roster.csv --audit-sheet audit.csv"
    pairs = [tuple(pair) for pair in run(f"{ask} --json").json["items"]]
    assert pd.read_csv("roster.csv")["worker"].tolist() == ["'=ann", "b, o", "cy"]
    assert run("tell s.db audit.csv").refused("no scores")
    sheet = pd.read_csv("audit.csv").assign(key="3/2/2026", score=[0.5, None, 1], count=[50, 1, 1])
    sheet.iloc[::-1, ::-1].to_csv("audit.csv", index=False, sep=";", decimal=",")
    filled = Path("audit.csv").read_bytes()
    assert run(ask).status == 0
    assert run("ask s.db --key 2026-03-03 --audit-sheet audit.csv").refused("not told yet")
    assert Path("audit.csv").read_bytes() == filled
    assert run("tell s.db audit.csv").status == run("tell s.db --key 2026-03-02 audit.csv").status == 0
    assert history() == [([pairs[0]], 0.5, 50), ([pairs[2]], 1, 1)]
    assert run("ask s.db --key 2026-03-03 --audit-sheet audit.csv").status == 0
    assert run("tell s.db --key 2026-03-02 audit.csv").refused("sheet of action 1")


@pytest.mark.parametrize(
    ("usual", "today", "sizes"),
    [
        ("--audit 2", "--each", [1, 1]),
        ("--audit 1", "--audit 2", [2]),
        ("--audit 1 --each", "--audit 2", [1, 1]),
        ("--each", "--audit 2", [1, 1]),
        ("--total", "--each", [1, 1, 1]),
    ],
)
def test_the_feedback_of_one_step_keeps_what_its_options_leave_out(run, usual, today, sizes):
    run(f"{INIT} --demand 2 {usual}")
    assert [*map(len, run(f"ask s.db {today} --json").json["observed"])] == sizes


def test_a_missing_driver_is_an_error_like_any_other(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    failed = run("status postgresql:///db --json")
    assert (failed.status, failed.json["kind"]) == (1, "failed")
    assert "cpmsolve[postgresql]" in failed.json["error"]


def test_staff_numbers_are_known_again_after_a_spreadsheet_has_dropped_their_zeros(run):
    run("init s.db --rows 007,010,1 --cols x,y --each")
    run("ask s.db --pin 007:x,010:y --roster roster.csv --audit-sheet audit.csv")
    pd.read_csv("roster.csv").to_csv("roster.csv", index=False)
    sheet = pd.read_csv("audit.csv").assign(score=[1, 0])
    sheet.drop(columns="worker").to_csv("audit.csv", index=False)
    assert run("tell s.db audit.csv").refused("needs the columns worker and task")
    sheet.to_csv("audit.csv", index=False)
    assert sheet["worker"].tolist() == [7, 10]
    assert run("tell s.db audit.csv --ran roster.csv").status == 0
    assert history() == [([("007", "x")], 1, 1), ([("010", "y")], 0, 1)]


def test_a_sheet_for_a_sum_has_one_line(run):
    run(f"{INIT} --audit 2")
    (observed,) = run("ask s.db --audit-sheet audit.csv --json").json["observed"]
    pd.read_csv("audit.csv").assign(sum=2).to_csv("audit.csv", index=False)
    assert run("tell s.db audit.csv") == (0, "action 0: told\n", "")
    assert history() == [([*map(tuple, observed)], 2, 1)]


def test_scores_go_by_pair_as_fractions_for_the_roster_that_ran(run):
    run(f"{INIT} --audit 2 --max-changes 0")
    run("ask s.db --key mon")
    assert run("tell s.db --key mon Cy:Sales=41/50 bo:billing=75% --ran cy:sales,bo:billing").status == 0
    assert history() == [([("bo", "billing")], 0.75, 1), ([("cy", "sales")], 0.82, 50)]
    assert run("ask s.db --json").json["items"] == [["bo", "billing"], ["cy", "sales"]]


def test_a_log_counts_once_and_a_copy_has_it(run):
    run(f"{INIT} --audit 2")
    write("log.csv", "date,worker,task,correct,total\n2026-01-05,ann,sales,41,50\n2026-01-06,zed,sales,1,2\n")
    assert run("import s.db log.csv").refused("--skip-unknown")
    assert [run("import --skip-unknown s.db log.csv --json").json["added"] for _ in range(2)] == [1, 0]
    assert history() == [([("ann", "sales")], 0.82, 50)]
    assert run("copy s.db t.db").status == 0
    assert cpm.Study("t.db").estimate.tolist() == cpm.Study("s.db").estimate.tolist()
    assert run("copy s.db t.db").refused("already a study")


def test_a_study_that_python_made_is_known_by_its_names_and_keys(run):
    cpm.Study("s.db", cpm.Game(Subset([7, 8, 9], 1), cpm.SemiBandit())).ask(date(2026, 3, 2), pin=[8])
    assert run("ask s.db --key 2026-03-02 --json").json["items"] == [8]
    assert run("tell s.db --key 2026-03-02 8=1").status == 0
    assert run("ask s.db --unavailable 7,8 --json").json["items"] == [9]


def test_one_staff_list_gives_the_names_the_baseline_the_numbers_and_the_features(run):
    write("staff.csv", "name,queue,years,cost\nann,sales,6,-21\nbo,billing,1,-16\ncy,,3,-18\n")
    init = "init s.db --rows staff.csv --cols staff.csv:queue --baseline staff.csv --each"
    assert run(f"{init} --known staff.csv").refused("staff.csv:name,cost")
    assert run(f"{init} --known staff.csv:name,cost --row-features staff.csv:name,years").status == 0
    study = cpm.Study("s.db")
    assert study.game.known.tolist() == [-21, -21, -16, -16, -18, -18]
    assert study.game.row_features.to_dict() == {"years": {"ann": 6, "bo": 1, "cy": 3}}
    assert study.learner.baseline.items == [("ann", "sales"), ("bo", "billing")]
    for absent, present in ("name\nBo\n", {"ann", "cy"}), ("name,reason\n", {"bo", "cy"}):
        write("off.csv", absent)
        assert {name for name, _ in run("ask s.db --unavailable off.csv --json").json["items"]} == present
    write("off.csv", "ann\nbo\n")
    assert run("ask s.db --unavailable off.csv").refused("head the names")


def test_negative_numbers_are_no_options_in_any_spelling(run):
    assert run(f"--json {INIT} --each --bounds -inf -1e-3").json["pairs"] == 6
    run("ask s.db --key mon --pin ann:billing,bo:sales")
    assert run("tell s.db --key mon -2.5e0 -5%").status == 0
    assert run("tell s.db --key mon ann:billing=-1,bo:sales=-2 --amend").status == 0
    assert history() == [([("ann", "billing")], -1, 1), ([("bo", "sales")], -2, 1)]


def test_a_sheet_with_nothing_to_audit_still_closes_its_step(run):
    run(f"{INIT} --audit 2")
    run("ask s.db --unavailable ann,bo --audit-sheet audit.csv")
    assert run("tell s.db audit.csv") == (0, "action 0: told\n", "")


def test_the_status_of_a_stream_shows_the_latest_jobs(run):
    run(f"{INIT} --each")
    asked = run("ask s.db --cols t1,t2 --json").json
    assert run("status s.db --json").json["plan"] == asked["items"]


@pytest.mark.parametrize(
    ("command", "kind", "cause"),
    [
        ("ask s.db --unavailable zed", "invalid", "zed"),
        ("ask s.db --unavailable ann,bo --min-demand 1", "infeasible", "billing"),
        ("ask s.db --demand biling=2", "invalid", "biling"),
        ("ask s.db --volume gone.csv", "failed", "gone.csv"),
        ("ask s.db --key ''", "usage", "empty"),
        ("ask s.db --roster a.csv --audit-sheet ./a.csv", "invalid", "a file each"),
        ("ask s.db --audit-sheet a.xls", "invalid", ".csv"),
        ("ask gone.db", "invalid", "cpmsolve init"),
        ("ask s.db --colour red", "usage", "--colour"),
        ("ask s.db postgresql://me:secret@localhost/db", "usage", "ADDRESS"),
        ("tell s.db 1", "invalid", "--key or --id"),
        ("tell s.db --key tue 1", "invalid", "tue"),
        ("tell s.db --key mon", "invalid", "--cancel"),
        ("tell s.db --key mon 0,5", "invalid", "not a number"),
        ("tell s.db --key mon ann:sales=1 0", "invalid", "pair of its own"),
        ("init t.db --rows a --audit 1", "invalid", "--cols"),
        ("init s.db --update --unset colour", "usage", "max-changes"),
        ("init s.db --update --unset volume --volume 2", "invalid", "both"),
        ("init s.db --update --budget 5", "invalid", "--per"),
        ("init t.db --rows a --cols b", "invalid", "--audit"),
    ],
)
def test_an_error_is_json_too_and_changes_nothing(run, command, kind, cause):
    run(f"{INIT} --audit 2"), run("ask s.db --key mon")
    before, failed = Path("s.db").read_bytes(), run(f"{command} --json")
    assert (failed.status, failed.json["kind"]) == (2 if kind == "usage" else 1, kind)
    assert cause in failed.json["error"]
    assert Path("s.db").read_bytes() == before
    assert not Path("t.db").exists()
