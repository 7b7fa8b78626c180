"""The package's public names, and what importing it loads."""

import subprocess
import sys

import pytest

import cpmsolve as cpm
import cpmsolve.testing
from tests.conftest import ROOT

PROMISED = {
    cpm: """Action AuditedItems AuditedSum BaseLearner Bernoulli BestSearch Beta Comparison Explanation
        Budget Model Posterior Forecast GCB Gain Game GroupSums
        ImportSummary Infeasible Learner Linear Noisy PEGE PEGE2 Recommendation Replay SemiBandit Simulation
        SolverError Study Thompson TimeLimit TopItems TotalReward Unbounded Unobservable compare forecast
        observers oracles plot_estimates plot_feedback read_allowed read_table simulate write_table""",
    cpm.oracles: """Assignment Custom Explicit Infeasible MILP Matching Oracle Ranking ShortestPath Solution
        SolverError SpanningTree Subset TimeLimit Unbounded""",
    cpm.observers: "ObserverSet Unobservable rank_greedy rotation",
    cpm.testing: "check_learner check_model check_oracle",
}
HEAVY = {"highspy", "joblib", "matplotlib", "networkx", "numba", "ortools", "pandas", "scipy", "sqlalchemy"}


@pytest.mark.parametrize("module", PROMISED, ids=lambda module: module.__name__)
def test_the_public_names_are_the_promised_ones_and_are_documented(module):
    assert sorted(module.__all__) == sorted(PROMISED[module].split())
    assert {name for name in vars(module) if not name.startswith("_")} - {"testing"} == set(module.__all__)
    assert all(getattr(module, name).__doc__ for name in module.__all__)


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    return HEAVY.intersection(done.stdout.split())


def test_importing_loads_no_heavy_dependency():
    assert loaded_by("import cpmsolve") == set()


def test_a_small_problem_needs_no_compiler():
    code = """import time, cpmsolve as cpm
time.perf_counter = lambda: 0.0  # or a busy machine would make the compiler seem worth loading
game = cpm.Game(cpm.oracles.Assignment(57, 16, demand=2), cpm.AuditedSum(3))
game.oracle.top(range(game.n), 2), cpm.GCB(game).ask(), cpm.Learner(game).ask()"""
    assert "numba" not in loaded_by(code)
