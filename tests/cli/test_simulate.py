import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cpmsolve._cli._chance import random_total
from cpmsolve.oracles import Assignment
from tests.conftest import ROOT

SHORT = "simulate t.csv --audit 1 --horizon 200"


def test_the_default_learner_finds_the_best_matching_and_beats_a_random_one(run):
    ran = run(SHORT)
    assert (ran.status, ran.err) == (0, "")
    assert (ran.row("Ana")[0], ran.row("Bo")[0]) == ("sales", "support")
    assert float(ran.row("random assignment")[0]) == pytest.approx(200 * (1.7 - 2 * 0.4))
    assert float(ran.row("Learner")[0]) < 60
    assert "Learner found the best matching, with a total of 1.700. A random one is 0.900 from it." in ran.out
    assert "believes" in ran.out
    assert run(SHORT) == ran


def test_costs_in_other_units_need_bounds(run):
    minutes = "worker;a;b\nAna;10,5;90\nBo;80;20\n"
    assert run(f"{SHORT} --minimize", minutes).refused("--bounds")
    ran = run(f"{SHORT} --minimize --bounds 0 100 --learner pege", minutes)
    assert ran.row("total")[-1] == "30.5"
    assert "proves" in ran.out


@pytest.mark.release
def test_several_learners_are_compared_and_plotted(run):
    ran = run(f"{SHORT} --learner pege,PEGE2 thompson --learner gcb --alpha 0.1 --runs 2 --plot out.svg")
    assert all(ran.row(name)[1] == "+/-" for name in ("PEGE", "PEGE2", "Thompson", "GCB"))
    assert "random assignment" in Path("out.svg").read_text()


def test_options_may_come_in_any_order(run):
    usual = run(f"{SHORT} --learner pege pege2")
    assert usual.status == 0
    assert run("simulate --horizon 200 --learner pege pege2 t.csv --audit 1") == usual
    assert run("simulate --learner pege t.csv --learner pege2 --audit 1 --horizon 200") == usual
    assert run("simulate --audit 1 --learner ucb t.csv").refused("'ucb' is not one of")
    assert run("simulate --audit 1 --learner pege").status == 2


def test_a_bound_wider_than_a_random_matchings_gap_is_said_to_mean_nothing(run):
    assert "too wide to tell" in run("simulate t.csv --audit 1 --horizon 12 --learner pege").out


@pytest.mark.filterwarnings("default")
def test_a_horizon_too_short_for_gcb_is_one_line_of_warning(run):
    ran = run(f"{SHORT} --learner gcb --runs 3")
    assert ran.status == 0
    assert ran.err.startswith("cpmsolve: warning: the horizon of 200 steps is too short for GCB")
    assert len(ran.err.splitlines()) == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "give a command"),
        ("simulate t.csv", "--audit"),
        ("simulate t.csv --audit 3", "--audit 3 is too large"),
        ("simulate gone.csv --audit 1", "gone.csv: No such file"),
        (f"{SHORT} --learner ucb", "'ucb' is not one of"),
        (f"{SHORT} --runs 0", "--runs"),
        (f"{SHORT} --seed -1", "seed"),
        (f"{SHORT} --alpha 1", "--learner gcb"),
        (f"{SHORT} --bounds 1 0", "--bounds"),
        (f"{SHORT} --horizon 1e12 --plot gone/out.png", "gone/out.png: No such file"),
        (f"{SHORT} --horizon 1e12 --plot out.xlsx", "--plot"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(run, command, cause):
    assert run(command).refused(cause)


def test_ctrl_c_is_one_line(run, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("cpmsolve.Learner.ask", interrupt)
    assert run(f"{SHORT} --plot out.png") == (130, "", "cpmsolve: interrupted\n")
    assert not Path("out.png").exists()


@pytest.mark.release
def test_a_closed_pipe_ends_quietly_even_beside_a_users_oracles_module(run):
    run("--version")
    Path("oracles.py").write_text("raise SystemExit('the wrong module')")
    reader, writer = os.pipe()
    os.close(reader)
    command, environment = (
        [sys.executable, "-m", "cpmsolve", "solve", "t.csv"],
        os.environ | {"PYTHONPATH": str(ROOT)},
    )
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=environment)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.parametrize("shape", [(4, 4), (3, 5), (6, 2)])
@pytest.mark.parametrize("forbidden", [0, 0.4])
def test_the_random_baseline_is_the_mean_over_all_matchings(shape, forbidden):
    rng = np.random.default_rng(0)
    scores = np.where(
        (rng.random(shape) < forbidden) & ~np.eye(*shape, dtype=bool), np.nan, rng.random(shape)
    )
    wide = scores if shape[0] <= shape[1] else scores.T
    totals = [
        wide[range(len(wide)), cols].sum() for cols in itertools.permutations(range(max(shape)), len(wide))
    ]
    oracle = Assignment(*shape, allowed=~np.isnan(scores))
    assert random_total(oracle, scores) == (pytest.approx(np.nanmean(totals)), True)


def test_a_baseline_that_is_not_counted_is_called_an_estimate(run):
    ran = run(f"{SHORT} --capacity 2 --learner thompson", "worker,a,b\nAna,1,\nBo,0,0\n")
    assert float(ran.row("random assignment (estimate)")[0]) == pytest.approx(100, rel=0.25)
