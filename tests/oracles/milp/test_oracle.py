"""Arguments, the ways in which a solve ends, and life inside a program."""

import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ortools.sat.python import cp_model
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Infeasible, Solution, TimeLimit, Unbounded
from cpmsolve.oracles._milp._bounds import in_order
from cpmsolve.testing import check_oracle
from tests.oracles.milp.problems import each_mixed_solver, each_solver, market_split

ROWS = [[2, 3, 1], [1, 1, 1]]
KNAPSACK = (ROWS, -np.inf, [4, 2])


@pytest.mark.parametrize(
    "constraints",
    [
        KNAPSACK,
        LinearConstraint(sparse.coo_array(ROWS), ub=[4, 2]),
        [LinearConstraint(ROWS[0], ub=4), (ROWS[1], 0, 2)],
        [(ROWS[0], 0, 4), (ROWS[1], 0, 2), (ROWS[1], 0, 3)],
        ([*ROWS, [0, 0, 0]], [0, 0, 0], [4, 2, 0]),
    ],
)
def test_constraints_come_in_any_of_scipys_forms(constraints):
    assert [each.value for each in MILP(constraints, bounds=Bounds(0, 1)).top([5, 4, 3], 9)] == [
        8,
        7,
        5,
        4,
        3,
        0,
    ]


@pytest.mark.parametrize("unknown", [[0, 2], [True, False, True], np.array([0, 2]), ["a", "c"]])
def test_unknown_takes_indices_a_mask_or_names(unknown):
    oracle = MILP(KNAPSACK, names=["a", "b", "c"], unknown=unknown, objective=[5, 4, 3], constant=1)
    best = oracle.best([1, 2])
    assert (oracle.labels, oracle.weights.tolist()) == (["a", "c"], [5, 3])
    assert (best.items, best.value, best.offset, best.variables) == (["c"], 7, 5, {"a": 0, "b": 1, "c": 1})


def test_arguments_are_copied():
    matrix, upper, objective = sparse.csr_array(np.array(ROWS, float)), np.ones(3), np.array([5.0, 4, 3])
    oracle = MILP((matrix, -np.inf, [4, 2]), bounds=(0, upper), unknown=[0], objective=objective)
    assert objective[0] == 5
    matrix.data[:], upper[:], objective[:] = 9, 0, 0
    assert oracle.best([5]).value == 8


@pytest.mark.parametrize(("kind", "expected"), [(2, 2.5), (3, 3)])
def test_semi_continuous_variables_are_zero_or_within_bounds(kind, expected):
    oracle = MILP(([1], 0.5, 9), integrality=kind, bounds=(2.5, 4))
    assert oracle.best([-1]).variables == pytest.approx({0: expected})
    assert MILP(([1], 0, 2), integrality=kind, bounds=(2.5, 4)).best([1]).value == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"constraints": "model.mps"}, "constraints must be .*from_file"),
        ({"constraints": []}, "how many variables"),
        ({"constraints": ([[1, np.nan]], 0, 1)}, "nan for variable 1"),
        ({"constraints": (ROWS, 0, [1, 2, 3])}, "row limit"),
        ({"constraints": [KNAPSACK, ([1, 1], 0, 1)]}, "3 and 2"),
        ({"bounds": (0, [1, np.nan, 1])}, "bounds has NaN"),
        ({"bounds": [(0, 1)] * 3}, "bounds must be"),
        ({"integrality": [1, 5, 1]}, "integrality .* 5"),
        ({"integrality": 2, "bounds": (1, np.inf)}, "semi-continuous"),
        ({"objective": [1, 2]}, "objective"),
        ({"objective": [1, np.inf, 2]}, "objective must be finite"),
        ({"unknown": [3]}, "unknown has index 3"),
        ({"unknown": [1, 0, 1]}, "unknown has duplicate"),
        ({"unknown": [True, False]}, "mask of 2"),
        ({"unknown": []}, "unknown is empty"),
        ({"unknown": ["d"], "names": ["a", "b", "c"]}, "'d'"),
        ({"names": ["a", "b"]}, "names has 2"),
        ({"time_limit": 0}, "time_limit"),
        ({"time_limit": "1"}, "time_limit"),
        ({"solver": "gurobi"}, "solver must be one of 'auto'"),
        ({"solver": "cpsat", "integrality": [1, 1, 0]}, "cpsat' needs integer variables"),
        ({"gap": 2}, "0.02 for 2%"),
        ({"gap": -0.1}, "gap"),
        ({"threads": 0}, "threads"),
        ({"maximize": "min"}, "maximize"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        MILP(**{"constraints": KNAPSACK} | arguments)


@each_solver
def test_include_exclude_and_other_than_combine(solver):
    oracle, weights = MILP(KNAPSACK, solver=solver), [5, 4, 3]
    assert oracle.best(weights, include=[1]).items == [1, 2]
    assert oracle.best(weights, exclude=[2], other_than=Solution([1, 0, 0], 0)).items == [1]
    assert oracle.best(weights, other_than=Solution([7, 0, 1], 0)).items == [0, 2]
    with pytest.raises(Infeasible, match="fixed"):
        oracle.best(weights, include=[0, 1])


def test_leaving_items_out_keeps_the_known_objective_and_the_original():
    oracle = MILP(KNAPSACK, names=["a", "b", "c"], unknown=["a", "b"], objective=[0, 0, 3])
    assert oracle.best([5, 4]).value == 8
    smaller = oracle.without(["a"])
    assert [each.value for each in smaller.top([5, 4], 3)] == [7, 3]
    assert (smaller.worst([5, 4]).value, smaller.extreme([5, 4]).value) == (0, 4)
    assert oracle.best([5, 4]).value == 8


@each_solver
@pytest.mark.parametrize("limits", [(1, 1), (3, 2), (np.inf, np.inf)])
def test_an_empty_set_is_infeasible(solver, limits, capfd):
    with pytest.raises(Infeasible, match="no solution"):
        MILP(([2, 2], *limits), solver=solver).second_best([1, 1])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("integrality", [0, 1])
@each_mixed_solver
def test_unbounded_is_told_from_infeasible(integrality, solver):
    options = {"integrality": integrality, "bounds": (0, np.inf), "solver": solver}
    oracle = MILP(([1, -1], 0, 1), **options)
    with pytest.raises(Unbounded):
        oracle.best([1, 1])
    assert (oracle.best([-1, -1]).value, oracle.log_size) == (0, np.inf)
    with pytest.raises(Unbounded, match="variable 0"):
        _ = oracle.ranges
    with pytest.raises(Infeasible):
        MILP([([1, -1], 0, 1), ([1, -1], 2, 3)], **options).best([1, 1])


@each_solver
def test_an_empty_problem_has_the_empty_solution(solver):
    oracle = MILP((np.zeros((1, 0)), 0, 1), constant=2, solver=solver)
    assert [(each.items, each.value, each.optimal) for each in oracle.top([], 2)] == [([], 2, True)]
    assert (oracle.max_items, oracle.log_size, MILP([], names=[]).best([]).value) == (0, 0, 0)
    with pytest.raises(Infeasible, match="row 0"):
        MILP((np.zeros((1, 0)), 1, 2), solver=solver).best([])


@pytest.mark.parametrize("names", [list("abc"), None])
def test_labelled_arguments_go_by_label(names):
    rows = pd.DataFrame(ROWS, index=["money", "slots"], columns=list("abc"))
    oracle = MILP(
        [
            (rows if names is None else rows[list("cab")], -np.inf, pd.Series({"slots": 2, "money": 4})),
            ({"c": 0, "b": 0, "a": 1}, 0, 1),
        ],
        integrality=pd.Series({"c": 0, "a": 1, "b": 1}),
        bounds=(0, pd.Series({"c": 0.5, "b": 1, "a": 1})),
        objective=pd.Series({"b": 4, "c": 3, "a": 5}),
        unknown=pd.Series({"c": False, "b": True, "a": True}),
        names=names,
    )
    assert oracle.weights.tolist() == [5, 4]
    assert list(oracle.best([5, 4]).variables.values()) == [1, 0, 0.5]


def test_other_labels_are_refused_and_row_numbers_are_positions():
    with pytest.raises(ValueError, match=r"objective .*'C'"):
        MILP(KNAPSACK, names=list("abc"), objective=pd.Series({"a": 1, "b": 2, "C": 3}))
    with pytest.raises(ValueError, match="masked"):
        MILP(KNAPSACK, objective=np.ma.array([1, 2, 3], mask=[0, 1, 0]))
    oracle = MILP(
        (pd.DataFrame(ROWS), 0, pd.Series([4, 2])), names=list("abc"), objective=pd.Series([5, 4, 3])
    )
    assert oracle.best(oracle.weights).items == ["a", "c"]


@each_solver
def test_a_lone_solution_has_no_second(solver):
    oracle = MILP(([1, 1], 2, 2), solver=solver)
    assert oracle.second_best([1, 1]) is None
    with pytest.raises(Infeasible, match="only solution"):
        oracle.best([1, 1], other_than=oracle.best([1, 1]))


def test_continuous_unknowns_make_the_set_infinite_but_tell_no_solutions_apart():
    oracle = MILP(([1, 1], 0, 1.5), integrality=0)
    assert (oracle.log_size, oracle.binary, oracle.second_best([2, 1])) == (np.inf, False, None)


@pytest.mark.parametrize(
    ("rows", "most"),
    [
        (([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]], 1, 1), 2),
        (([[1, 1, 0, 0], [0, 1, 1, 0]], 1, 1), 3),
        (([[1, 1, 1, 2]], 2, 2), 2),
    ],
)
def test_max_items_is_tight_whether_or_not_the_rows_count_the_items(rows, most):
    assert MILP(rows).max_items == most


def test_missing_bounds_are_worked_out():
    oracle = MILP(([2, 3], -np.inf, 7), bounds=([0, 1], np.inf))
    assert np.array(oracle.ranges).tolist() == [[0, 1], [2, 2]]
    assert oracle.log_size == pytest.approx(np.log(6))


@each_solver
def test_a_time_limit_gives_a_bound_or_says_that_nothing_was_found(solver, capfd):
    matrix, _, half = rows = market_split(6, 50, exact=False)
    weights = matrix.sum(axis=0)
    oracle = MILP(rows, time_limit=0.3, maximize=False, constant=5, solver=solver)
    best = oracle.best(-weights)
    assert not best.optimal
    assert not oracle.repeatable
    assert best.bound < best.value
    assert best.bound == pytest.approx(5 - half.sum(), abs=2)  # the value of an exact split
    assert (matrix @ best.x <= half).all()
    with pytest.raises(TimeLimit):
        MILP(market_split(6, 50), time_limit=0.05, solver=solver).second_best(weights)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("n", [3, 2])
def test_each_unproved_bound_covers_every_solution_not_listed_before(n):
    """Each search stops at an arbitrary point, with a bound that is valid but loose. n variables are unknown."""
    points, rng = np.array(list(product([0.0, 1.0], repeat=3))), np.random.default_rng(0)
    for sign, k, _ in product([1, -1], [2, 5, 9], range(10)):
        weights, left, found = rng.normal(size=3), points, []
        while len(left) and len(found) < k:
            x, bound = rng.choice(left), (sign * left @ weights).max() + rng.integers(2)
            found.append(Solution(x[:n], x @ weights, bound=sign * bound))
            left = left[(left[:, :n] != x[:n]).any(axis=1)]
        top, left = in_order(found, sign, exhausted=len(found) < k, determined=n == 3), points
        assert (np.diff([sign * each.value for each in top]) <= 0).all()
        for each in top:
            assert sign * each.bound >= (sign * left @ weights).max() - 1e-12
            left = left[(left[:, :n] != each.x).any(axis=1)]


def every_source():
    model = cp_model.CpModel()
    model.add_all_different(model.new_int_var(0, 2, name) for name in "abc")
    return [
        MILP(KNAPSACK, unknown=[2, 0], objective=[5, 4, 3], constant=2, maximize=False, time_limit=60),
        MILP(KNAPSACK, integrality=[1, 1, 2], bounds=([0, 0, 0.5], 1), solver="scip"),
        MILP.from_file(Path(__file__).parent / "files" / "gurobi.lp"),
        MILP.from_model(model),
    ]


@pytest.mark.parametrize(
    "copy", [lambda o: pickle.loads(pickle.dumps(o)), lambda o: MILP.rebuild(o.describe())]
)
def test_copies_give_the_same_answers(copy):
    for oracle in every_source():
        weights = np.arange(oracle.n) - 0.5
        top = oracle.top(weights, 3)
        again = copy(oracle).top(weights, 3)
        assert [(each, each.value, each.variables) for each in again] == [
            (each, each.value, each.variables) for each in top
        ]


@pytest.mark.release
@pytest.mark.parametrize("source", range(4))
def test_every_source_conforms(source):
    check_oracle(every_source()[source], trials=4)


def test_gcb_learns_the_optimum_beside_a_known_objective():
    oracle = MILP(KNAPSACK, unknown=[0, 1], objective=[0, 0, 0.5])
    learner = cpm.GCB(cpm.Game(oracle, cpm.TotalReward()), alpha=0.1)
    cpm.simulate(learner, cpm.Bernoulli([0.2, 0.8]), 2000, seed=0)
    assert learner.recommend().solution.variables == {0: 0, 1: 1, 2: 1}


def test_a_variable_that_feedback_never_shows_is_unobservable():
    game = cpm.Game(MILP(KNAPSACK, names=["a", "b", "c"]), cpm.GroupSums({"team": ["a", "b"]}))
    with pytest.raises(cpm.Unobservable, match="'c'"):
        cpm.GCB(game)


@each_solver
def test_threads_may_share_an_oracle(solver):
    oracle, weights = MILP(KNAPSACK, solver=solver), np.random.default_rng(0).normal(size=(12, 3))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(oracle.best, weights)) == list(map(oracle.best, weights))


INTERRUPTED = """
import os, signal, threading, time
import numpy as np
from cpmsolve.oracles import MILP
from tests.oracles.milp.problems import market_split

signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupt(work):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        work()
    except KeyboardInterrupt:
        print("interrupted")

for solver in "cpsat", "highs", "scip":
    easy, hard = (MILP(market_split(*shape), solver=solver) for shape in ((1, 14), (7, 60)))
    easy.best(np.ones(14))
    interrupt(lambda: time.sleep(60))
    interrupt(lambda: hard.best(np.ones(60)))
    easy.best(np.ones(14))
"""


@pytest.mark.release
@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="sends a POSIX signal")
def test_ctrl_c_raises_keyboard_interrupt_during_and_after_a_solve():
    root = Path(__file__).parents[3]
    run = subprocess.run(
        [sys.executable, "-c", INTERRUPTED], cwd=root, capture_output=True, text=True, timeout=60
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "interrupted\n" * 6, "")


def test_rounding_error_on_a_closed_lane_is_no_item():
    rng, to_shop, from_depot = np.random.default_rng(0), np.tile(np.eye(8), 4), np.kron(np.eye(4), np.ones(8))
    for _ in range(40):
        demands = rng.uniform(6, 40, 8)
        rows = [
            (np.hstack([to_shop, 0 * to_shop]), demands, demands),
            (np.hstack([from_depot, 0 * from_depot]), 0, 0.4 * demands.sum()),
            (np.hstack([np.eye(32), -np.diag(demands @ to_shop)]), -np.inf, 0),
        ]
        kinds, charges = np.repeat([0, 1], 32), np.append(np.zeros(32), rng.uniform(10, 40, 32))
        limits = 0, np.where(kinds, 1, np.inf)
        oracle = MILP(
            rows, integrality=kinds, bounds=limits, unknown=range(32), objective=charges, maximize=False
        )
        plan = oracle.best(rng.normal(10, 2, 32))
        assert all(plan.variables[32 + lane] == 1 for lane in plan.items)
