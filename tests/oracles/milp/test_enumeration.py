"""The oracle against enumeration, on seeded random problems."""

from itertools import product

import numpy as np
import pytest

from cpmsolve.oracles import MILP, Assignment, Infeasible
from tests.conftest import at_release

KINDS = ["binary", "decimal", "real", "general", "general real", "general unbounded", "mixed"]


def random_problem(kind, rng):
    """Arguments for MILP, and every point that can be optimal. If mixed, the last variable is continuous."""
    general = kind.startswith(("general", "mixed"))
    n, m = rng.integers(2, 5 if general else 8), rng.integers(1, 4)
    lower = rng.integers(-2, 2, n) * general
    upper = lower + (rng.integers(0, 4, n) if general else 1)
    matrix = rng.integers(-4, 5, (m, n)) * {"decimal": 0.1, "real": np.pi, "general real": np.pi}.get(
        kind, 1.0
    )
    middle = matrix @ rng.integers(lower, upper + 1) + rng.choice([0, 0, 0, 0.5], m)
    row_lower, row_upper = middle - rng.choice([0, 2, np.inf, np.inf], m), middle + rng.choice([0, 1, 6], m)
    points = np.array(list(product(*map(range, lower, upper + 1))), dtype=float)
    integrality = np.ones(n)
    if kind == "mixed":
        integrality[-1] = 0
        steps = np.arange(24 * lower[-1], 24 * upper[-1] + 1) / 24  # every vertex is on this grid
        points = np.array([[*point, step] for point in np.unique(points[:, :-1], axis=0) for step in steps])
    activity = points @ matrix.T
    points = points[((activity >= row_lower - 1e-9) & (activity <= row_upper + 1e-9)).all(axis=1)]
    arguments = {
        "constraints": (matrix, row_lower, row_upper),
        "integrality": integrality,
        "bounds": (lower, upper),
        "unknown": rng.permutation(n)[: rng.choice([n, rng.integers(1, n + 1)])],
        "objective": rng.integers(-3, 4, n) if rng.random() < 0.5 else rng.normal(size=n),
        "maximize": bool(rng.integers(2)),
        "constant": 2.5,
    }
    if kind == "general unbounded":  # the same points, with rows in place of bounds
        arguments["constraints"] = [arguments["constraints"], (np.eye(n), lower, upper)]
        arguments["bounds"] = -np.inf, np.inf
    return arguments, points


def ranked_values(arguments, points, maximize):
    """The best value for each setting of the unknown integer variables."""
    telling = [column for column in arguments["unknown"] if arguments["integrality"][column]]
    values = points @ arguments["objective"] + arguments["constant"]
    best = {}
    for point in np.argsort(-values if maximize else values):
        best.setdefault(tuple(points[point, telling]), values[point])
    return list(best.values())


def check_against_enumeration(kind, seed, solver):
    arguments, points = random_problem(kind, np.random.default_rng(seed))
    oracle = MILP(**arguments, solver=solver)
    weights = oracle.weights
    if not len(points):
        with pytest.raises(Infeasible):
            oracle.top(weights, 2)
        return
    expected = ranked_values(arguments, points, oracle.maximize)
    top = oracle.top(weights, 5)
    assert [each.value for each in top] == pytest.approx(expected[:5], abs=1e-8)
    assert len(set(top)) == len(top)
    assert top[0] == oracle.best(weights)
    for each in top:
        assert each.optimal
        assert each.value == pytest.approx(each.x @ weights + each.offset)
        assert np.abs(points - list(each.variables.values())).max(axis=1).min() < 1e-8
    if len(expected) > 1:
        assert oracle.best(weights, other_than=top[0]).value == pytest.approx(expected[1], abs=1e-8)
    assert oracle.solution(top[-1].x).offset == pytest.approx(top[-1].offset, abs=1e-8)
    worst = ranked_values(arguments, points, not oracle.maximize)[0]
    assert oracle.worst(weights).value == pytest.approx(worst, abs=1e-8)

    xs = points[:, arguments["unknown"]]
    assert oracle.extreme(weights).bound == pytest.approx((xs @ weights).max(), abs=1e-8)
    assert oracle.max_items >= np.count_nonzero(xs, axis=1).max()
    assert oracle.max_norm >= np.linalg.norm(xs, axis=1).max() - 1e-9
    assert oracle.log_size >= np.log(len(np.unique(xs, axis=0))) - 1e-9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seeds", [range(4), *at_release(range(4, 12))], ids=str)
def test_every_answer_equals_enumeration(kind, seeds):
    for seed in seeds:
        check_against_enumeration(kind, seed, "auto")


@pytest.mark.parametrize("solver", ["highs", "scip"])
@pytest.mark.parametrize("kind", ["binary", "general real", "mixed"])
def test_a_chosen_solver_equals_enumeration(kind, solver):
    for seed in range(12, 16):
        check_against_enumeration(kind, seed, solver)


@pytest.mark.parametrize("solver", ["auto", "highs", "scip"])
def test_the_units_of_rows_and_variables_do_not_matter(solver):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        arguments, points = random_problem("mixed", rng)
        if not len(points):
            continue
        expected = ranked_values(arguments, points, arguments["maximize"])[0]
        matrix, lower, upper = arguments["constraints"]
        by_row = 10.0 ** rng.integers(-9, 10, len(matrix))
        unit = np.where(arguments["integrality"], 1, 10.0 ** rng.integers(-9, 10))
        arguments["constraints"] = matrix * unit * by_row[:, None], lower * by_row, upper * by_row
        arguments["bounds"] = [side / unit for side in arguments["bounds"]]
        arguments["objective"] = arguments["objective"] * unit
        oracle = MILP(**arguments, solver=solver)
        assert oracle.best(oracle.weights).value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("side_row", [False, True])
def test_a_matching_with_near_ties_is_solved_as_the_hungarian_method_does(side_row):
    """Its relaxation is whole, unless a further row cuts off the best matching."""
    rng, size = np.random.default_rng(0), 12
    rows = [(np.kron(np.eye(size), np.ones(size)), 1, 1), (np.tile(np.eye(size), size), 1, 1)]
    for _ in range(10):
        weights = rng.integers(0, 3, size * size) + 1e-9 * rng.random(size * size)
        first, second = Assignment(size, size).top(weights, 2)
        limits = [*rows, (3 * first.x, 0, 3 * size - 1)] if side_row else rows
        found = MILP(limits).best(weights)
        assert found.optimal
        assert found.value == pytest.approx((second if side_row else first).value, abs=2e-11, rel=0)
