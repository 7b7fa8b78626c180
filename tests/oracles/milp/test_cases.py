"""Inputs on which a solver goes wrong, and the kinds of fault that they stand for."""

from itertools import product

import numpy as np
import pytest
from ortools.sat.python import cp_model

from cpmsolve.oracles import MILP
from tests.oracles.milp.problems import each_solver, generalised_assignment, market_split, solved_by


@pytest.mark.parametrize("name", ["default_rel_gap", "feasibility_tolerance", "tiny_gap_cp_model_float"])
def test_binary_cases_give_the_right_two_best(case, name):
    given = case(name)
    lower = [-np.inf if limit is None else limit for limit in given["lo"]]
    top = MILP((given["A"], lower, given["hi"])).top(given["w"], 2)
    assert [each.x.tolist() for each in top] == [each["x"] for each in given["expected"]]
    assert [each.value for each in top] == pytest.approx([each["value"] for each in given["expected"]], 1e-14)


@pytest.mark.parametrize("name", ["cpsat_continuous_variable", "highs_presolve_wrong_optimum"])
def test_mixed_cases_give_the_right_optimum(case, name):
    given = case(name)
    oracle = MILP((given["A"], -np.inf, given["hi"]), integrality=given["integer"], bounds=(0, given["ub"]))
    best = oracle.best(given["w"])
    assert best.value == pytest.approx(given["expected"]["value"])
    assert best.x[:3].tolist() == given["expected"]["x_int"]


def test_general_integers_are_excluded_by_value(case):
    given = case("nogood_general_integer")
    top = MILP((given["A"], -np.inf, given["hi"]), bounds=given["bounds"]).top(given["w"], 2)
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
    assert solved_by(solver, (row, -np.inf, scale)).best([2, 2.1, 3]).items == [2]


def test_a_mixed_row_that_is_barely_broken_is_broken():
    oracle = MILP(([0.5, 0.5 + 5e-8, 0.7, 1], -np.inf, 1), integrality=[1, 1, 1, 0])
    assert oracle.best([2, 2.1, 3, 0]).value == 3


def test_rounding_error_breaks_no_row():
    assert MILP(([0.1, 0.2], -np.inf, 0.3)).best([1, 1]).value == 2
    assert MILP(([1], -np.inf, 0.3 / 0.1), bounds=(0, 9)).best([1]).value == 3
    assert MILP(([1], -np.inf, 0.3 - 0.1 - 0.2)).best([1]).value == 0
    assert MILP(([0.333333333333] * 3, 1, 1)).best([-1, -1, -1]).value == -3


@pytest.mark.parametrize("big", [1e6, 1e9, 1e12])
def test_nothing_flows_through_a_closed_big_m(big):
    oracle = MILP(([1, -big], -np.inf, 0), integrality=[0, 1], bounds=(0, [5, 1]))
    assert [(each.x.tolist(), each.value) for each in oracle.top([1, -9], 3)] == [([0, 0], 0), ([5, 1], -4)]


@pytest.mark.parametrize("seed", [77, 95, 134])
def test_a_huge_penalty_earns_nothing_from_a_slightly_negative_shortfall(seed):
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
    )
    cheapest, costs = np.argsort(unit), []
    for opened in product([0, 1], repeat=5):
        served = np.minimum(np.cumsum((capacity * opened)[cheapest]), demand)
        costs.append(
            opening @ opened + unit[cheapest] @ np.diff(served, prepend=0) + 1e9 * (demand - served[-1])
        )
    assert [each.value for each in oracle.top(opening, 3)] == pytest.approx(sorted(costs)[:3], abs=1e-4)


@pytest.mark.parametrize("upper", [10**4, 10**9, np.inf])
def test_exclusion_holds_over_wide_ranges(upper):
    top = MILP(([1, 1], -np.inf, 9000), bounds=(0, [5000, upper])).top([3, 2], 3)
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
    oracle = solved_by(solver, (row, -np.inf, 16))
    for seed in range(5):
        weights = distort(np.random.default_rng(seed).random(6))
        expected = points[np.argsort(-points @ weights)[:2]]
        assert [each.x.tolist() for each in oracle.top(weights, 2)] == expected.tolist()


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
    used = solved_by(solver, rows)
    used.top(np.arange(14), 3)
    assert used.top(np.ones(14), 3) == solved_by(solver, rows).top(np.ones(14), 3)
