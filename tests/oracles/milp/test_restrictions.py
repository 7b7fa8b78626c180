"""What is unavailable, pinned or limited in its changes, and what is said when nothing is left."""

import pickle
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from ortools.sat.python import cp_model

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Infeasible
from cpmsolve.oracles._milp._arguments import as_problem
from cpmsolve.oracles._milp._conflict import infeasible
from cpmsolve.oracles._milp._imposed import Imposed
from cpmsolve.oracles._milp._problem import Query
from cpmsolve.oracles._oracle import restricted, restrictions_of
from tests.oracles.milp.problems import each_solver, market_split

PAIRS = [(worker, task) for worker in ("ann", "bo") for task in ("x", "y")]
ONCE = np.vstack([np.kron(np.eye(4), np.ones(4)), np.tile(np.eye(4), 4)]), 1, 1
MATCHINGS = np.array([np.eye(4)[list(order)].ravel() for order in permutations(range(4))])


def limited(oracle, unavailable=(), pin=(), previous=(), max_changes=None):
    named = restrictions_of(oracle, unavailable, pin)
    return restricted(oracle, replace(named, previous=np.array(previous, int), max_changes=max_changes))


@pytest.mark.parametrize(
    ("unavailable", "closed"),
    [
        (["ann"], PAIRS[:2]),
        (["y"], PAIRS[1::2]),
        ([("bo", "x"), "overtime"], [("bo", "x"), "overtime"]),
        ({"cols": ["x"], "pairs": [("ann", "y")]}, PAIRS[:3]),
    ],
)
def test_unavailable_closes_pairs_by_either_half_whether_known_or_not(unavailable, closed):
    names = [*PAIRS, "overtime"]
    oracle = MILP([], names=names, unknown=PAIRS[1:], objective=1, integrality=[1, 1, 1, 1, 0])
    values = oracle.without(unavailable).best([1, 1, 1]).variables
    assert [name for name in names if not values[name]] == closed


def test_a_name_on_both_sides_means_the_row():
    oracle = MILP([], names=[(0, 0), (0, 1), (1, 0), (1, 1)])
    assert oracle.without([0]).best(np.ones(4)).items == [(1, 0), (1, 1)]
    assert oracle.without({"cols": [0]}).best(np.ones(4)).items == [(0, 1), (1, 1)]
    with pytest.raises(ValueError, match="unknown names: 'cy'"):
        oracle.without(["cy"])


def test_amounts_can_be_closed_and_pinned():
    oracle = MILP([], names=list("abcd"), bounds=([-3, -3, -3, 1], 3), integrality=[1, 1, 0, 1])
    assert limited(oracle, ["a", "c"], ["b"]).best([-1, -1, 1, 1]).x.tolist() == [0, 1, 0, 3]
    assert oracle.best([-np.inf, 1, 1, 1]).x.tolist() == [0, 3, 3, 3]
    with pytest.raises(Infeasible, match="'d' is unavailable"):
        oracle.without(["d"])
    with pytest.raises(ValueError, match="'c' is continuous"):
        limited(oracle, pin=["c"])
    with pytest.raises(ValueError, match="max_changes needs"):
        limited(oracle, max_changes=1)


def test_restrictions_hold_in_a_cp_sat_model():
    model = cp_model.CpModel()
    model.add_all_different(model.new_int_var(0, 2, name) for name in "abc")
    assert limited(MILP.from_model(model), ["b"], ["c"]).best([1, 5, -1]).x.tolist() == [2, 0, 1]


@each_solver
def test_pins_and_a_limit_on_changes_equal_enumeration(solver):
    weights, previous = np.random.default_rng(0).normal(size=16), np.flatnonzero(np.eye(4))
    smaller = limited(MILP(ONCE, solver=solver), [2], [1], previous, 3)
    allowed = MATCHINGS[(MATCHINGS[:, 1] == 1) & (MATCHINGS[:, previous].sum(axis=1) >= 1)]
    for oracle in smaller, MILP.rebuild(smaller.describe()):
        assert [each.value for each in oracle.top(weights, 9)] == pytest.approx(
            np.sort(allowed @ weights)[::-1]
        )


def test_too_low_a_limit_says_how_many_changes_are_needed():
    oracle = limited(MILP(ONCE), pin=[1, 6], previous=np.flatnonzero(np.eye(4)), max_changes=1)
    with pytest.raises(Infeasible, match="max_changes is 1, but at least 3 changes are needed"):
        oracle.best(np.ones(16))


def message(oracle):
    with pytest.raises(Infeasible) as caught:
        oracle.best(np.ones(oracle.n))
    return str(pickle.loads(pickle.dumps(caught.value)))


@pytest.fixture
def from_rows(tmp_path):
    def build(rows):
        spare = "".join(f" spare{k}: a + {k} b + d <= {k + 2}\n" for k in range(1, 30))
        (tmp_path / "m.lp").write_text(f"Maximize\n a\nSubject To\n{spare}{rows}\nBinaries\n a b c d\nEnd\n")
        return MILP.from_file(tmp_path / "m.lp")

    return build


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("need: a + b >= 2\n free: c + d <= 1\n room: a + b + c <= 1", "'need', 'room'"),
        ("ab: a + b = 1\n bc: b + c = 1\n cd: c + d >= 1\n ac: a + c = 1", "'ab', 'bc', 'ac'"),
        ("odd: 2 a + 2 b + y = 3\n none: y + c <= 0.5", "'odd', 'none'"),
    ],
)
def test_only_the_conflicting_constraints_are_named(from_rows, rows, named, capfd):
    assert message(from_rows(rows)).endswith(f"these cannot all hold: {named}")
    assert capfd.readouterr() == ("", "")


def test_a_conflict_names_the_restrictions_and_survives_a_study(from_rows, tmp_path):
    game = cpm.Game(from_rows("cover: c + d >= 1"), cpm.TotalReward())
    with (
        cpm.Study(tmp_path / "s.db", game) as study,
        pytest.raises(Infeasible, match=r"'d', 'c' unavailable.*'cover'"),
    ):
        study.ask(unavailable=["c", "d"])


def test_unnamed_rows_and_bounds_are_pointed_at():
    assert "row 1 (on 'b', 'c')" in message(MILP(([[1, 0, 0], [0, 1, 1]], [0, 3], 9), names=list("abc")))
    assert "bounds of 'b'" in message(MILP([], bounds=([0, 0.2], [1, 0.8]), names=list("ab")))


def test_a_cp_sat_model_names_its_conflict():
    model = cp_model.CpModel()
    x = [model.new_int_var(0, 5, name) for name in "abc"]
    model.add(x[0] <= x[1]).with_name("order")
    model.add_all_different(x).with_name("apart")
    model.add_no_overlap(model.new_fixed_size_interval_var(each, 0, "") for each in x)
    model.add(sum(x) <= 2)
    assert message(MILP.from_model(model)).endswith("'apart', constraint 6")


def test_the_search_for_a_conflict_ends_and_claims_nothing_unproved():
    problem, names, _, _ = as_problem(
        [market_split(20, 30), (np.ones(30), 0, 2)], 1, (0, 1), None, None, None
    )
    query = Query(np.zeros(30), problem.lower, problem.upper)
    assert "no small set" in str(infeasible(problem, query, names, Imposed(), seconds=0))


def test_an_error_looks_for_its_conflict_only_when_it_is_read():
    with pytest.raises(Infeasible) as caught:
        MILP(([1, 1], 2, 2)).best([1, 1], exclude=[0])
    assert "cannot hold" not in caught.value.args[0]
    assert "cannot hold" in str(caught.value)
