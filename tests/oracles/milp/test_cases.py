"""Inputs on which a solver goes wrong, and the kinds of fault that they stand for."""

from itertools import permutations, product

import numpy as np
import pytest
from ortools.sat.python import cp_model

from cpmsolve.oracles import MILP, SolverError, Unbounded
from tests.oracles.milp.problems import each_mixed_solver, each_solver, generalised_assignment, market_split


@pytest.mark.parametrize("name", ["default_rel_gap", "feasibility_tolerance", "tiny_gap_cp_model_float"])
@each_solver
def test_binary_cases_give_the_right_two_best(case, name, solver):
    given = case(name)
    lower = [-np.inf if limit is None else limit for limit in given["lo"]]
    top = MILP((given["A"], lower, given["hi"]), solver=solver).top(given["w"], 2)
    assert [each.x.tolist() for each in top] == [each["x"] for each in given["expected"]]
    assert [each.value for each in top] == pytest.approx([each["value"] for each in given["expected"]], 1e-14)


@pytest.mark.parametrize("name", ["cpsat_continuous_variable", "highs_presolve_wrong_optimum"])
@each_mixed_solver
def test_mixed_cases_give_the_right_optimum(case, name, solver):
    given = case(name)
    oracle = MILP(
        (given["A"], -np.inf, given["hi"]),
        integrality=given["integer"],
        bounds=(0, given["ub"]),
        solver=solver,
    )
    best = oracle.best(given["w"])
    assert best.value == pytest.approx(given["expected"]["value"])
    assert best.x[:3].tolist() == given["expected"]["x_int"]


@each_solver
def test_general_integers_are_excluded_by_value(case, solver):
    given = case("nogood_general_integer")
    top = MILP((given["A"], -np.inf, given["hi"]), bounds=given["bounds"], solver=solver).top(given["w"], 2)
    assert [[each.value, each.x.tolist()] for each in top] == given["expected"]


def test_large_coefficients_do_not_wrap(case):
    given = case("cpsat_presolve_int32_wrap")
    model = cp_model.CpModel()
    x = [model.new_bool_var(f"x{i}") for i in range(7)]
    model.add_at_most_one(x[i] for i in given["amo"])
    model.add(cp_model.LinearExpr.weighted_sum(x[1:], given["a"]) <= given["rhs"]).only_enforce_if(x[0])
    assert MILP.from_model(model).best(given["w"]).x.tolist() == given["expected"]["x"]


@pytest.mark.parametrize("name", ["lp_cplex_dialect_rejected", "mps_pulp_sense_lost"])
def test_file_cases_are_maximised(case, name, tmp_path):
    given = case(name)
    (tmp_path / given["filename"]).write_text(given["text"])
    oracle = MILP.from_file(tmp_path / given["filename"])
    best = oracle.best(oracle.weights)
    # The case's own "value" of 15 is not what its x is worth.
    assert (best.x.tolist(), best.value) == (given["expected"]["x"], 5 + 3)


@pytest.mark.parametrize("excess", [5e-7, 5e-8, 5e-9])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@each_solver
def test_a_row_that_is_barely_broken_is_broken(solver, excess, scale):
    row = scale * np.array([0.5, 0.5 + excess, 0.7])
    assert MILP((row, -np.inf, scale), solver=solver).best([2, 2.1, 3]).items == [2]


@each_mixed_solver
def test_a_mixed_row_that_is_barely_broken_is_broken(solver):
    oracle = MILP(([0.5, 0.5 + 5e-8, 0.7, 1], -np.inf, 1), integrality=[1, 1, 1, 0], solver=solver)
    assert oracle.best([2, 2.1, 3, 0]).value == 3


def test_rounding_error_breaks_no_row():
    assert MILP(([0.1, 0.2], -np.inf, 0.3)).best([1, 1]).value == 2
    assert MILP(([1], -np.inf, 0.3 / 0.1), bounds=(0, 9)).best([1]).value == 3
    assert MILP(([1], -np.inf, 0.3 - 0.1 - 0.2)).best([1]).value == 0
    assert MILP(([0.333333333333] * 3, 1, 1)).best([-1, -1, -1]).value == -3


@pytest.mark.parametrize("big", [1e6, 1e9, 1e12])
@each_mixed_solver
def test_nothing_flows_through_a_closed_big_m(big, solver):
    oracle = MILP(([1, -big], -np.inf, 0), integrality=[0, 1], bounds=(0, [5, 1]), solver=solver)
    assert [(each.x.tolist(), each.value) for each in oracle.top([1, -9], 3)] == [([0, 0], 0), ([5, 1], -4)]


@pytest.mark.parametrize(("seed", "solver"), [(77, "auto"), (95, "auto"), (134, "auto"), (77, "highs")])
def test_a_huge_penalty_earns_nothing_from_a_slightly_negative_shortfall(seed, solver):
    rng = np.random.default_rng(seed)
    capacity, demand, opening, unit = (
        rng.uniform(1, 5, 5),
        rng.uniform(2, 9),
        rng.uniform(1, 9, 5),
        rng.uniform(0, 2, 5),
    )
    links = np.hstack([-1e8 * np.eye(5), np.eye(5, 6)]), -np.inf, 0
    oracle = MILP(
        [links, ([0] * 5 + [1] * 6, demand, demand)],
        integrality=[1] * 5 + [0] * 6,
        bounds=(0, [1] * 5 + [*capacity, np.inf]),
        objective=[*opening, *unit, 1e9],
        unknown=range(5),
        maximize=False,
        solver=solver,
    )
    cheapest, costs = np.argsort(unit), []
    for opened in product([0, 1], repeat=5):
        served = np.minimum(np.cumsum((capacity * opened)[cheapest]), demand)
        costs.append(
            opening @ opened + unit[cheapest] @ np.diff(served, prepend=0) + 1e9 * (demand - served[-1])
        )
    assert [each.value for each in oracle.top(opening, 3)] == pytest.approx(sorted(costs)[:3], abs=1e-4)


@pytest.mark.parametrize("upper", [10**4, 10**9, np.inf])
@each_mixed_solver
def test_exclusion_holds_over_wide_ranges(upper, solver):
    top = MILP(([1, 1], -np.inf, 9000), bounds=(0, [5000, upper]), solver=solver).top([3, 2], 3)
    assert [each.value for each in top] == [23000, 22999, 22998]


@each_solver
@pytest.mark.parametrize(
    "distort",
    [
        lambda weights: weights * 1e-300,
        lambda weights: weights * 1e300,
        lambda weights: 1 + 1e-8 * weights,
        lambda weights: np.append(weights[:-1], -1e18),
    ],
    ids=["tiny", "huge", "nearly tied", "one forbidding"],
)
def test_the_scale_of_the_weights_does_not_matter(solver, distort):
    row = [3, 4, 5, 6, 7, 8]
    points = np.array([x for x in product([0, 1], repeat=6) if np.dot(row, x) <= 16])
    oracle = MILP((row, -np.inf, 16), solver=solver)
    for seed in range(2):
        weights = distort(np.random.default_rng(seed).random(6))
        expected = points[np.argsort(-points @ weights)[:2]]
        assert [each.x.tolist() for each in oracle.top(weights, 2)] == expected.tolist()


@each_mixed_solver
@pytest.mark.parametrize("far", [1e10, 1e15, 1e19])
@pytest.mark.parametrize("as_row", [False, True])
def test_a_large_continuous_variable_reaches_its_limit(solver, far, as_row):
    rows = [([0, 1, 1], -np.inf, 1), ([1, 0, 0], 0, far if as_row else np.inf)]
    oracle = MILP(rows, integrality=[0, 1, 1], bounds=(0, [np.inf if as_row else far, 1, 1]), solver=solver)
    best = oracle.best([1e8, 1, 2])
    assert best.x.tolist() == [far, 0, 1]
    assert best.optimal


@each_mixed_solver
def test_rounded_decimals_do_not_make_a_model_unbounded(solver):
    third = 0.333333333
    rows = [([1, 1, 1, 0, 0], 1, 1), ([-10, 0, 0, 1, -4], -np.inf, 0)]
    oracle = MILP(rows, integrality=[0, 0, 0, 0, 1], bounds=(0, [third] * 3 + [np.inf, 1]), solver=solver)
    assert oracle.best([0, 0, 0, 5, -2]).value == pytest.approx(34.666667)


@each_mixed_solver
def test_a_faint_gain_with_no_limit_is_unbounded(solver):
    with pytest.raises(Unbounded):
        MILP(([1, 0], 0, 1), bounds=(0, np.inf), integrality=[1, 0], solver=solver).best([1, 1e-13])


@each_mixed_solver
@pytest.mark.parametrize(
    ("rows", "weights", "optimum"),
    [
        (([[1, -1], [1e-10 - 1, 1]], -np.inf, [0, 1]), [0, 1], 1e10),
        (([1, 1e15], -np.inf, 1e15), [1e-14, 1], 10),
    ],
    ids=["nearly parallel rows", "a huge coefficient"],
)
def test_a_model_beyond_the_solvers_precision_gets_no_untrue_claim(solver, rows, weights, optimum):
    oracle = MILP(rows, bounds=(0, np.inf), integrality=[0, 1], solver=solver)
    try:
        outcome = oracle.best(weights).value
    except SolverError as error:
        outcome = type(error)
    assert outcome is SolverError or outcome == pytest.approx(optimum)


@each_solver
def test_a_row_of_huge_whole_numbers_holds_exactly(solver):
    assert MILP((10**15 + np.arange(3), -np.inf, 2e15), solver=solver).best([1, 1, 2]).items == [2]


@each_mixed_solver
def test_a_tiny_coefficient_still_bounds_a_variable(solver):
    oracle = MILP(([1e-13, 1], -np.inf, 2), integrality=[0, 1], bounds=(0, [np.inf, 1]), solver=solver)
    assert oracle.best([1e-12, 3]).x.tolist() == pytest.approx([2e13, 0])


@each_solver
@pytest.mark.parametrize("penalty", [1e9, 1e18])
def test_a_penalty_that_must_be_paid_does_not_hide_the_other_costs(solver, penalty):
    costs = np.random.default_rng(1).random((5, 5))
    once = np.vstack([np.kron(np.eye(5), np.ones(5)), np.tile(np.eye(5), 5)]), 1, 1
    expected = min(permutations(range(5)), key=lambda tasks: costs[range(1, 5), tasks[1:]].sum())
    costs[0] = penalty
    found = MILP(once, maximize=False, solver=solver).best(costs.ravel())
    assert tuple(found.indices % 5) == expected


@pytest.mark.parametrize("noise", [0, 1e-15, 1e-13, 1e-12, 1e-10, 1e-8])
def test_nearly_flat_directions_are_solved_to_the_end(noise):
    """A search that cannot prune among these ties takes hours, and the time limit would show it."""
    rng = np.random.default_rng(0)
    rows = generalised_assignment(rng.integers(5, 25, (5, 25)), np.full(5, 60))
    weights = np.tile(rng.normal(size=25), 5) + noise * rng.normal(size=125)
    assert all(each.optimal for each in MILP(rows, time_limit=20).top(weights, 2))


@each_solver
def test_ties_break_the_same_way_after_other_solves(solver):
    rows = market_split(1, 14)
    used = MILP(rows, solver=solver)
    used.top(np.arange(14), 3)
    assert used.top(np.ones(14), 3) == MILP(rows, solver=solver).top(np.ones(14), 3)
