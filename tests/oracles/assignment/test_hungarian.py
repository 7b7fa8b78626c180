"""The compiled back end, at sizes that reach its shortlists, its auction and its sifted ranking."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from cpmsolve.oracles import Assignment, Infeasible
from cpmsolve.oracles._assignment._hungarian import _solve

pytestmark = [pytest.mark.release, pytest.mark.usefixtures("as_if_large")]

FAMILIES = {
    "uniform": lambda rng, a, b: rng.random((len(a), len(b))),
    "product": lambda rng, a, b: np.clip(a * b + 0.02 * rng.normal(size=(len(a), len(b))), 0, 1),
    "distance": lambda rng, a, b: -np.hypot(a - b, rng.random(a.shape) - rng.random(b.shape)),
    "squared distance": lambda rng, a, b: (a - b) ** 2,
    "ties": lambda rng, a, b: rng.integers(-5, 6, (len(a), len(b))) / 10,
    "constant": lambda rng, a, b: np.ones((len(a), len(b))),
    "rank one": lambda rng, a, b: (a - 0.3) * b,
    "rounded rank one": lambda rng, a, b: np.round(a * b, 1),
    "additive": lambda rng, a, b: a + b,
    "jittered additive": lambda rng, a, b: a + b + 1e-7 * rng.random((len(a), len(b))),
    "jittered levels": lambda rng, a, b: np.round(a * b, 1) + 1e-7 * rng.random((len(a), len(b))),
    "wide": lambda rng, a, b: 10 ** rng.uniform(-12, 12, (len(a), len(b))),
    "wide rank one": lambda rng, a, b: 10 ** (12 * (a + b - 1)),
    "penalties": lambda rng, a, b: np.where(rng.random((len(a), len(b))) < 0.7, -1e12, 1e-6 * a * b),
}


def draw(family, rng, rows, cols):
    return FAMILIES[family](rng, rng.random((rows, 1)), rng.random(cols))


def random_options(rng, rows, cols):
    allowed = (rng.random((rows, cols)) < rng.choice([0.1, 0.7])) | np.eye(rows, cols, dtype=bool)
    return {
        "allowed": allowed if rng.random() < 0.4 else None,
        "partial": rng.random() < 0.3,
        "maximize": rng.random() < 0.6,
    }


def assert_same_values(found, expected, weights):
    """To 1e-12 of the chosen weights, however large the others are."""
    scale = np.abs(weights[expected[0].indices]).sum()
    assert [one.value for one in found] == pytest.approx([one.value for one in expected], abs=1e-12 * scale)
    assert len(set(found)) == len(found)


def compare(rng, family, shape, k, **options):
    """A first solve, a solve after a small change in place, and one with pairs forced in and out."""
    ours, theirs = (Assignment(*shape, **options, backend=name) for name in ("hungarian", "scipy"))
    weights = draw(family, rng, *shape)[ours.labels.coordinates()]
    for _ in range(2):
        found = ours.top(weights, k)
        assert_same_values(found, theirs.top(weights, k), weights)
        assert found[0] == ours.best(weights)
        assert all(ours.solution(one.x) == one for one in found)
        weights[found[0].indices[:5]] *= rng.choice([0.5, 2])
    forced = {"include": theirs.worst(weights).indices[:3], "exclude": found[0].indices[-1:]}
    try:
        expected = theirs.best(weights, **forced)
    except Infeasible:
        with pytest.raises(Infeasible):
            ours.best(weights, **forced)
    else:
        assert_same_values([ours.best(weights, **forced)], [expected], weights)


@pytest.mark.parametrize("family", FAMILIES)
def test_best_equals_scipy_on_every_shape(family):
    rng = np.random.default_rng(0)
    for shape in (200, 200), (150, 170), (260, 130):
        compare(rng, family, shape, 1)
        compare(rng, family, shape, 1, **random_options(rng, *shape))
    compare(rng, family, (250, 40), 1, demand=rng.integers(0, 12, 40))
    compare(rng, family, (70, 200), 1, capacity=rng.integers(0, 6, 70), partial=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_top_equals_lawlers_partition(family, monkeypatch):
    monkeypatch.setattr("cpmsolve.oracles._assignment._hungarian._murty._MANY_SLOTS", 5)
    rng = np.random.default_rng(1)
    compare(rng, family, (30, 30), 5)
    compare(rng, family, (12, 70), 4, maximize=False)
    compare(rng, family, (22, 20), 3, **random_options(rng, 22, 20))


@pytest.mark.parametrize("family", ["uniform", "rank one", "ties", "additive"])
@pytest.mark.parametrize("partial", [False, True])
def test_many_to_many_equals_ortools(family, partial):
    rng = np.random.default_rng(2)
    limits = {"capacity": rng.integers(0, 6, 120), "demand": rng.integers(0, 7, 100), "partial": partial}
    weights = draw(family, rng, 120, 100)
    ours, theirs = (Assignment(120, 100, **limits, backend=name) for name in ("hungarian", "ortools"))
    best = ours.best(weights)
    assert ours.solution(best.x) == best
    assert best.value == pytest.approx(theirs.best(weights).value, abs=1e-7)


@pytest.mark.parametrize("family", ["uniform", "rank one", "ties", "product"])
@pytest.mark.parametrize("partial", [False, True, "largest"])
def test_minimum_loads_equal_ortools(family, partial):
    rng = np.random.default_rng(12)
    limits = {"capacity": 6, "min_capacity": rng.integers(0, 5, 150), "demand": 3, "min_demand": 2}
    allowed = (rng.random((150, 200)) < 0.3) | (partial is True)
    if partial == "largest":
        allowed[:, :40] &= np.arange(150)[:, None] < 15  # too few reviewers for these papers
        allowed[:15, :40] = True
    weights = draw(family, rng, 150, 200) - 0.6
    ours, theirs = (
        Assignment(150, 200, **limits, allowed=allowed, partial=partial, backend=name)
        for name in ("hungarian", "ortools")
    )
    for _ in range(2):
        best = ours.best(weights)
        assert ours.solution(best.x) == best
        assert best.value == pytest.approx(theirs.best(weights).value, abs=1e-7)
        weights[:3] -= 0.2


def test_slots_with_nowhere_else_to_go_do_not_hide_the_one_that_has():
    allowed, weights = np.triu(np.ones((150, 150), bool)), np.random.default_rng(13).random((150, 150))
    assert Assignment(150, 150, allowed=allowed, backend="hungarian").second_best(weights) is None
    allowed[71, 70] = True
    ranked = Assignment(150, 150, allowed=allowed, backend="hungarian").top(weights, 3)
    assert [sum(row != col for row, col in one.items) for one in ranked] in ([0, 2], [2, 0])


def test_a_table_that_is_mostly_infinite_equals_scipy():
    rng = np.random.default_rng(14)
    costs = np.where(rng.random((200, 210)) < 0.8, np.inf, rng.random((200, 210)))
    ours, theirs = (Assignment(200, 210, maximize=False, backend=name) for name in ("hungarian", "scipy"))
    pin = np.flatnonzero(costs < np.inf)[-1:]
    assert ours.best(costs).items == list(zip(*linear_sum_assignment(costs), strict=True))
    assert ours.best(costs, include=pin) == theirs.best(costs, include=pin)


def test_the_last_resort_is_exact_too(monkeypatch):
    monkeypatch.setattr(_solve.Solver, "solve", lambda *_: None)
    rng = np.random.default_rng(9)
    for shape in (20, 20), (15, 20), (20, 15):
        allowed = np.triu(rng.random(shape) < 0.4, -1) | np.eye(
            *shape, dtype=bool
        )  # many pairs are of no use
        compare(rng, "uniform", shape, 3, allowed=allowed)


def test_a_sparse_problem_equals_ortools():
    rng, n = np.random.default_rng(3), 3000
    allowed = sparse.random_array((n, n), density=4 / n, rng=rng) + sparse.eye_array(n)
    ours, theirs = (Assignment(n, n, allowed=allowed, backend=name) for name in ("hungarian", "ortools"))
    weights = rng.integers(1000, size=ours.n)
    best, second = ours.top(weights, 2)
    assert best.value == theirs.best(weights).value
    assert second.value == theirs.best(weights, exclude=np.setdiff1d(best.indices, second.indices)[:1]).value


def test_the_solve_names_the_rows_that_block_a_large_problem():
    allowed = np.ones((400, 400), bool)
    allowed[:3, 2:] = False
    oracle = Assignment(400, 400, allowed=allowed)
    with pytest.raises(
        Infeasible, match=r"rows 0, 1, 2 need 3 pairs but can get 2, from only the columns 0, 1"
    ):
        oracle.best(draw("rank one", np.random.default_rng(4), 400, 400))


def test_weights_of_one_scale_leave_no_trace_on_the_next():
    weights = draw("product", np.random.default_rng(5), 120, 120)
    oracle = Assignment(120, 120, backend="hungarian")
    expected = weights[linear_sum_assignment(weights, maximize=True)].sum()
    for scale in 1e305, 1e-300, 1e12, 1e-12, 1:
        assert oracle.best(weights * scale).value / scale == pytest.approx(expected, rel=1e-13)


def test_threads_can_share_an_oracle():
    rng = np.random.default_rng(6)
    tables = [draw("product", rng, 150, 150) for _ in range(4)] * 4
    oracle = Assignment(150, 150, backend="hungarian")
    with ThreadPoolExecutor(4) as pool:
        values = [solution.value for solution in pool.map(oracle.best, tables)]
    assert values == pytest.approx(
        [table[linear_sum_assignment(table, maximize=True)].sum() for table in tables]
    )


def test_ctrl_c_stops_a_solve_and_spoils_nothing(monkeypatch):
    rng = np.random.default_rng(7)
    oracle, before, after = (
        Assignment(300, 300, backend="hungarian"),
        *(draw("rank one", rng, 300, 300) for _ in range(2)),
    )
    oracle.best(before)
    augment = _solve.augment.run
    with monkeypatch.context() as patch:
        patch.setattr(
            _solve.augment,
            "run",
            lambda *args: (augment(*args), signal.default_int_handler(signal.SIGINT, None)),
        )
        with pytest.raises(KeyboardInterrupt):
            oracle.best(after)
    assert oracle.best(after).value == pytest.approx(after[linear_sum_assignment(after, maximize=True)].sum())


def test_the_auction_settles_a_sparse_problem_of_many_magnitudes(monkeypatch):
    rng, n = np.random.default_rng(10), 30_000
    cols = np.column_stack([rng.permutation(n), rng.integers(n, size=(n, 9))])
    allowed = sparse.coo_array((np.ones(cols.size), (np.arange(n).repeat(10), cols.ravel())))
    oracle = Assignment(n, n, allowed=allowed, maximize=False, backend="hungarian")
    weights = 10 ** rng.uniform(-12, 12, oracle.n)
    monkeypatch.delattr(_solve.Solver, "solve_by_paths")  # it would take quadratic time
    best = oracle.best(weights)
    rounded = Assignment(n, n, allowed=allowed, maximize=False, backend="ortools").best(weights)
    assert oracle.solution(best.x) == best
    assert best.value <= rounded.value


@pytest.mark.parametrize("family", ["uniform", "rank one", "ties"])
def test_capacities_beyond_a_short_list_equal_scipy(family):
    rng = np.random.default_rng(11)
    compare(rng, family, (300, 3), 1, demand=[70, 100, 5])
    compare(rng, family, (2, 200), 1, capacity=80, partial=True)
    compare(rng, family, (2, 200), 1, capacity=80)
    compare(rng, family, (10, 300), 1, capacity=20)
