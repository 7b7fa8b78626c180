import copy
import math
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cpmsolve.oracles import Assignment, Infeasible

WORKERS, TASKS = ["ann", "bo", "cy"], ["bill", "ship"]
SCORES = np.array([[5.0, 1.0], [4.0, 3.0], [0.0, 2.0]])
ALLOWED = SCORES > 0


@pytest.mark.parametrize(
    "name",
    [
        "lap_infeasible_inf",
        "murty_padding_duplicates",
        "ortools_cost_overflow",
        "ortools_float_truncation",
        "ortools_lsa_rectangular",
        "sparse_explicit_zero",
        "sparse_one_decimal_hang",
    ],
)
def test_inputs_that_trip_other_solvers(case, name, backend):
    costs, expected = np.array(case(name)["cost"], dtype=float), case(name)["expected"]
    options = {"allowed": ~np.isnan(costs), "maximize": False, "backend": backend}
    if not expected["n_feasible"]:
        with pytest.raises(Infeasible):
            Assignment(*costs.shape, **options).best(costs)
        return
    values = [one.value for one in Assignment(*costs.shape, **options).top(costs, 10**9)]
    assert len(values) == expected["n_feasible"]
    assert values == sorted(values)
    assert values[:3] == pytest.approx([one["value"] for one in expected["ranked"]])


@pytest.mark.release
def test_or_library_optima(data, backend):
    def top(n, k):
        costs = np.array((data / "orlib" / f"assign{n}.txt").read_text().split()[1:], dtype=float)
        return [one.value for one in Assignment(n, n, maximize=False, backend=backend).top(costs, k)]

    assert top(100, 2) == [305, 305]
    assert top(500, 1) == [991]


def test_a_huge_penalty_does_not_hide_small_differences(backend):
    weights = np.array([[1e-9, 2e-9, -1e12], [3e-9, 1e-9, -1e12], [-1e12, 1e-9, 1e-9]])
    assert Assignment(3, 3, backend=backend).best(weights).items == [(0, 1), (1, 0), (2, 2)]


@pytest.mark.parametrize(
    "weights",
    [
        SCORES[ALLOWED],
        np.where(ALLOWED, SCORES, np.nan),
        SCORES.tolist(),
        np.asfortranarray(SCORES, dtype=np.float32),
        sparse.csc_array(SCORES),
        sparse.coo_matrix(SCORES),
        pd.DataFrame(SCORES, WORKERS, TASKS).iloc[::-1, ::-1],
        pd.DataFrame(np.where(ALLOWED, SCORES, np.nan), WORKERS, TASKS).convert_dtypes(),
        pd.DataFrame(SCORES, WORKERS, TASKS).astype(int),
        pd.DataFrame(SCORES, WORKERS, TASKS).stack().iloc[::-1],
    ],
)
def test_every_layout_of_weights_gives_the_same_matching(weights):
    best = Assignment(WORKERS, TASKS, allowed=ALLOWED).best(weights)
    assert (best.items, best.value) == ([("ann", "bill"), ("bo", "ship")], 8)


@pytest.mark.parametrize(
    "allowed",
    [
        ALLOWED.astype(int).tolist(),
        pd.DataFrame(ALLOWED, WORKERS, TASKS).iloc[::-1, ::-1],
        sparse.coo_array((np.zeros(6), ([2, 1, 1, 0, 0, 0], [1, 0, 1, 1, 0, 0]))),  # stored zeros, one twice
    ],
)
def test_every_layout_of_allowed_gives_the_same_outcomes(allowed):
    pairs = [(worker, task) for worker in WORKERS for task in TASKS if (worker, task) != ("cy", "bill")]
    assert Assignment(WORKERS, TASKS, allowed=allowed).labels == pairs


@pytest.mark.parametrize(
    "capacity", [{"cy": 0, "ann": 2, "bo": 1}, pd.Series([0, 2, 1], ["cy", "ann", "bo"])]
)
def test_capacities_go_by_name(capacity):
    assert Assignment(WORKERS, TASKS, capacity=capacity).capacity.tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rows": ["ann", "ann", "bo"]}, "rows has duplicate names: 'ann'"),
        ({"allowed": ALLOWED.T}, r"allowed must have shape \(3, 2\)"),
        ({"allowed": SCORES}, "allowed must hold only True and False, not 5"),
        ({"allowed": SCORES < 0}, "allowed has no pair"),
        ({"capacity": [1, 1.5, 1]}, "capacity must be a whole number, 0 or more, not 1.5 for 'bo'"),
        ({"demand": -1}, "demand must be a whole number"),
        ({"demand": [1, 1, 1]}, "demand must be one number or 2"),
        ({"demand": {"bill": 1}}, "demand lacks 'ship'"),
        ({"partial": "no"}, "partial must be True or False"),
        ({"backend": "lap"}, "backend must be one of"),
        ({"allowed": SCORES > 3}, "the columns 'ship' need 1 pair but can get 0, from no rows"),
        ({"rows": 10**5, "cols": 10**5}, "past the limit.* sparse"),
        ({"rows": 10**8}, "limited to 10,000,000"),
        ({"rows": 20_000, "cols": 20_000, "backend": "scipy"}, "limited.* use backend='hungarian'"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Assignment(**{"rows": WORKERS, "cols": TASKS, **arguments})


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.where(SCORES == 3, np.nan, SCORES), r"nan for \('bo', 'ship'\)"),
        (SCORES.T, r"shape \(3, 2\), or \(6,\)"),
        (pd.DataFrame(SCORES, [1, 2, 3], TASKS).rename(str), "unknown names: '1', '2', '3'"),
        (pd.DataFrame(SCORES, WORKERS, TASKS).iloc[1:], "lacks 'ann'"),
        (pd.DataFrame(SCORES, WORKERS, TASKS).stack().iloc[1:], r"lacks \('ann', 'bill'\)"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        Assignment(WORKERS, TASKS).best(weights)


@pytest.mark.parametrize(("rows", "short"), [(20_000, "the rows 0 need"), (20_001, "the columns 0 need")])
def test_the_constructor_finds_who_has_no_pair_in_a_large_sparse_matrix(rows, short):
    others = np.arange(1, 20_000)
    with pytest.raises(Infeasible, match=short):
        Assignment(rows, 20_000, allowed=sparse.coo_array((others, (others, others)), (rows, 20_000)))


def test_the_constructor_finds_a_crowded_column_in_a_sparse_matrix_of_few_pairs():
    allowed = sparse.block_diag([[[1, 0, 0], [1, 0, 0], [1, 1, 1]], sparse.eye_array(900)]).tocsr()
    allowed.eliminate_zeros()
    with pytest.raises(Infeasible, match="rows 0, 1 need 2 pairs but can get 1"):
        Assignment(903, 903, allowed=allowed)


def test_a_ranking_too_long_for_memory_is_refused():
    with pytest.raises(ValueError, match="k is limited"):
        Assignment(50, 50).top(np.zeros(2500), 10**9)


def test_log_size_is_exact_for_one_to_one():
    assert Assignment(3, 3, partial=True).log_size == pytest.approx(math.log(34))
    assert Assignment(7, 4).log_size == pytest.approx(math.log(7 * 6 * 5 * 4))
    assert Assignment(1000, 1000).log_size == pytest.approx(math.lgamma(1001))


def test_without_leaves_out_rows_columns_and_pairs(backend):
    oracle = Assignment(WORKERS, TASKS, allowed=ALLOWED, backend=backend)
    assert oracle.without(["ann"]).best(SCORES).items == [("bo", "bill"), ("cy", "ship")]
    assert oracle.without(["ann"]).without(["cy"]).best(SCORES).items == [("bo", "bill")]
    assert oracle.without(["bill"]).best(SCORES).items == [("bo", "ship")]
    assert oracle.without([("bo", "ship"), ("cy", "bill")]).best(SCORES).value == 7
    assert oracle.without(WORKERS).top(SCORES, 2)[0].items == []
    assert oracle.best(SCORES).value == 8
    with pytest.raises(ValueError, match="'dee', which is no row"):
        oracle.without(["dee"])
    with pytest.raises(Infeasible, match="columns 'bill'"):
        oracle.without([("ann", "bill"), ("bo", "bill")])


def test_a_name_on_both_sides_means_the_row():
    oracle = Assignment(2, 2)
    assert oracle.without([0]).capacity.tolist() == oracle.without({"cols": [0]}).demand.tolist() == [0, 1]


@pytest.mark.parametrize(
    "clone",
    [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one)), lambda one: one.rebuild(one.describe())],
)
def test_a_copy_has_the_same_solutions(clone, backend):
    options = {"allowed": ALLOWED, "demand": [2, 1], "partial": True, "maximize": False, "backend": backend}
    oracle = Assignment(WORKERS, TASKS, **options).without([("bo", "ship")])
    expected = {(one, one.value) for one in oracle.top(SCORES, 99)}
    assert {(one, one.value) for one in clone(oracle).top(SCORES, 99)} == expected


@pytest.mark.release
def test_small_problems_never_load_the_compiler():
    script = """
import sys, numpy as np
from cpmsolve.oracles import Assignment
rng = np.random.default_rng(0)
shifts = Assignment(50, 20, allowed=rng.random((50, 20)) < 0.6, capacity=2, demand=3)
for oracle in Assignment(57, 16), Assignment(100, 100), shifts:
    oracle.top(rng.random(oracle.n), 3)
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
