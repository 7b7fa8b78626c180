"""`solver`, `gap` and `threads`."""

import multiprocessing
from itertools import product

import highspy
import numpy as np
import pytest
from ortools.sat.python import cp_model

import cpmsolve as cpm
from cpmsolve.oracles import MILP
from cpmsolve.testing import check_oracle
from tests.oracles.milp.problems import each_solver, generalised_assignment

POINTS = np.array(list(product([0, 1], repeat=14)))


def knapsack(seed):
    """Its rows, its weights, and every solution."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(10, 99, (3, 14))
    room = sizes.sum(axis=1) // 2
    return (
        (sizes, 0, room),
        sizes.mean(axis=0) + 20 * rng.random(14),
        POINTS[(room >= POINTS @ sizes.T).all(axis=1)],
    )


@pytest.mark.parametrize("solver", ["auto", "cpsat", "highs", "scip"])
def test_with_a_gap_the_bound_holds_and_only_a_proved_solution_is_optimal(solver, capfd):
    unproved = 0
    for seed, (sign, constant) in enumerate(product([1, -1], [0, -400, -900])):
        rows, weights, points = knapsack(seed)
        oracle = MILP(rows, solver=solver, gap=0.1, maximize=sign > 0, constant=sign * constant)
        best, optimum = oracle.best(sign * weights), (points @ weights).max() + constant
        assert sign * best.value - 1e-9 <= optimum <= sign * best.bound + 1e-9
        assert abs(best.bound - best.value) <= 0.1 * abs(best.value)
        unproved += not best.optimal
    assert unproved
    assert capfd.readouterr() == ("", "")


def test_with_a_gap_each_bound_in_top_covers_what_is_not_listed_before():
    rows, weights, points = knapsack(0)
    for each in MILP(rows, gap=0.1).top(weights, 4):
        assert each.bound >= (points @ weights).max() - 1e-9
        points = points[(points != each.x).any(axis=1)]


def test_a_gap_is_met_beside_a_weight_that_forbids():
    rows, weights, points = knapsack(1)
    weights[0] = -1e15
    best = MILP(rows, gap=0.01).best(weights)
    assert (points @ weights).max() <= best.bound + 1e-9 <= 1.01 * best.value


def test_an_answer_within_a_gap_does_not_depend_on_earlier_calls():
    rng = np.random.default_rng(0)
    rows, weights = generalised_assignment(rng.integers(5, 25, (6, 30)), np.full(6, 62)), rng.random((4, 180))
    used = MILP(rows, gap=0.03)
    assert [used.best(each) for each in weights] == [MILP(rows, gap=0.03).best(each) for each in weights]


def test_an_oracle_with_a_gap_conforms():
    check_oracle(MILP(([3, 4, 5, 6, 7], 3, 14), gap=0.2), trials=3)


@pytest.mark.parametrize(
    ("options", "exact", "repeatable"),
    [
        ({}, True, True),
        ({"gap": 0.01}, False, True),
        ({"time_limit": 9}, False, False),
        ({"threads": 2}, True, False),
    ],
)
def test_settings_are_declared_and_stored(options, exact, repeatable):
    oracle = MILP(([1, 1], 0, 1), solver="scip", **options)
    again = MILP.rebuild(oracle.describe())
    assert (
        (again.exact, again.repeatable)
        == (again.without([0]).exact, oracle.repeatable)
        == (exact, repeatable)
    )
    assert {name: again.describe()[name] for name in ("solver", *options)} == {"solver": "scip"} | options


def test_a_cp_sat_model_refuses_another_solver():
    model = cp_model.CpModel()
    model.new_bool_var("x")
    with pytest.raises(ValueError, match="cannot take a CP-SAT model"):
        MILP.from_model(model, solver="highs")


def best_value(solver, threads):
    rows, weights, _ = knapsack(0)
    return MILP(rows, solver=solver, threads=threads).best(weights).value


@each_solver
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_give_the_optimum_before_and_after_a_fork(solver):
    _, weights, points = knapsack(0)
    values = [best_value(solver, 2), best_value(solver, 1)]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        values.append(pool.apply_async(best_value, (solver, 2)).get(30))
    assert values == pytest.approx([(points @ weights).max()] * 3)


def test_the_users_own_highs_keeps_its_threads():
    theirs = highspy.Highs()
    theirs.silent()
    theirs.setOptionValue("threads", 3)
    x = theirs.addIntegral(ub=2.5)
    first = best_value("highs", 1)
    theirs.maximize(x)
    assert (theirs.val(x), best_value("highs", 1)) == (2, first)
    theirs.resetGlobalScheduler(True)


def test_a_study_keeps_the_gap(tmp_path):
    game = cpm.Game(MILP(knapsack(0)[0], gap=0.05), cpm.TotalReward())
    cpm.Study(tmp_path / "s.db", game).close()
    with cpm.Study(tmp_path / "s.db") as study:
        assert not study.game.oracle.exact


@pytest.mark.parametrize("solver", ["auto", "cpsat", "highs", "scip"])
def test_a_solution_within_a_gap_holds_plain_python_values(solver):
    rng = np.random.default_rng(0)
    use = rng.integers(5, 60, (4, 30))
    for found in MILP((use, -np.inf, use.sum(axis=1) / 2), gap=0.2, solver=solver).top(rng.random(30), 2):
        fields = found.optimal, found.value, found.bound, found.offset, found.variables[0]
        assert [type(field) for field in fields] == [bool, float, float, float, float]
