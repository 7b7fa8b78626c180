"""The package's public names, and the direction of its imports."""

import ast
import importlib.util
import subprocess
import sys

import pytest

import cpmsolve as cpm
import cpmsolve.testing
from tests.conftest import ROOT

PROMISED = {
    cpm: """Action AuditedSum Bernoulli BestSearch Beta Comparison Explanation Forecast GCB Game GroupSums
        ImportSummary Infeasible Learner Linear PEGE PEGE2 Recommendation Replay SemiBandit Simulation
        SolverError Study Thompson TimeLimit TopItems TotalReward Unbounded Unobservable compare forecast
        observers oracles plot_estimates plot_feedback read_allowed read_table simulate write_table""",
    cpm.oracles: """Assignment Custom Explicit Infeasible MILP Matching Oracle Ranking ShortestPath Solution
        SolverError SpanningTree Subset TimeLimit Unbounded""",
    cpm.observers: "ObserverSet Unobservable rank_greedy rotation",
    cpm.testing: "check_oracle",
}
# A part may import from its own layer and from those before it.
LAYERS = [
    {"oracles"},
    {"_action", "_feedback", "_game", "_rows", "testing"},
    {"observers"},
    {"_learners"},
    {"_tables", "_wording"},
    {"_plots"},
    {"_simulation", "_report"},
    {"_study"},
    {"_cli"},
    {"__init__", "__main__"},
]
HEAVY = {"highspy", "joblib", "matplotlib", "networkx", "numba", "ortools", "pandas", "scipy"}


@pytest.mark.parametrize("module", PROMISED, ids=lambda module: module.__name__)
def test_the_public_names_are_the_promised_ones_and_are_documented(module):
    assert sorted(module.__all__) == sorted(PROMISED[module].split())
    assert {name for name in vars(module) if not name.startswith("_")} - {"testing"} == set(module.__all__)
    assert all(getattr(module, name).__doc__ for name in module.__all__)


def runtime_imports(node, package):
    """Absolute module names. Imports that only serve annotations do not count."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from runtime_imports(child, package)


def test_imports_run_one_way():
    layer = {part: height for height, parts in enumerate(LAYERS) for part in parts}
    files = {path: path.relative_to(ROOT).parts for path in (ROOT / "cpmsolve").rglob("*.py")}
    files |= {path: ("cpmsolve", *path.relative_to(ROOT).parts) for path in (ROOT / "oracles").rglob("*.py")}
    edges = {
        (parts[1].removesuffix(".py"), name.split(".")[1])
        for path, parts in files.items()
        for name in runtime_imports(ast.parse(path.read_text(encoding="utf-8")), ".".join(parts[:-1]))
        if name.startswith("cpmsolve.")
    }
    assert ("_learners", "observers") in edges
    assert {(user, used) for user, used in edges if layer[used] > layer[user]} == set()


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    return HEAVY.intersection(done.stdout.split())


def test_importing_loads_no_heavy_dependency():
    assert loaded_by("import cpmsolve") == set()


def test_a_small_problem_needs_no_compiler():
    code = """import cpmsolve as cpm
game = cpm.Game(cpm.oracles.Assignment(57, 16, demand=2), cpm.AuditedSum(3))
game.oracle.top(range(game.n), 2), cpm.GCB(game).ask(), cpm.Learner(game).ask()"""
    assert "numba" not in loaded_by(code)
