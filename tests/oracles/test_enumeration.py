"""Every oracle but Assignment and MILP, which have their own, against enumeration."""

import math
import pickle

import numpy as np
import pytest

from cpmsolve.oracles import Infeasible
from tests.oracles import problems as kinds
from tests.oracles.problems import KINDS, assert_ranked, problems

BINARY = [kind for kind in KINDS if kind is not kinds.ranking]
BUILT_IN = [kind for kind in KINDS if kind not in (kinds.custom, kinds.adapted)]


@pytest.mark.parametrize("kind", KINDS)
def test_top_k_equals_enumeration(kind):
    for oracle, rows, weights, _ in problems(kind, 24):
        weights.setflags(write=False)
        ranked = oracle.top(weights, len(rows) + 1)
        assert_ranked(ranked, rows, weights, oracle.maximize, len(rows))
        assert oracle.best(weights) == ranked[0]
        assert oracle.second_best(weights) == [*ranked, None][1]
        assert_ranked([oracle.worst(weights)], rows, weights, not oracle.maximize, 1)


@pytest.mark.parametrize("kind", BINARY)
def test_include_exclude_and_other_than_equal_enumeration(kind):
    for oracle, rows, weights, random in problems(kind, 24):
        for _ in range(5 * oracle.binary):
            order = random.permutation(oracle.n)
            include, exclude, _ = np.split(order, np.cumsum(random.integers(0, 3, 2)))
            left = rows[rows[:, include].all(axis=1) & ~rows[:, exclude].any(axis=1)]
            found = []
            for other in range(min(len(left), 2)):
                rival = found[0] if other else None
                found.append(oracle.best(weights, include=include, exclude=exclude, other_than=rival))
            assert_ranked(found, left, weights, oracle.maximize, 2)
            if len(left) < 2:
                with pytest.raises(Infeasible):
                    oracle.best(weights, include=include, exclude=exclude, other_than=[*found, None][0])


@pytest.mark.parametrize("kind", KINDS)
def test_declared_sizes_hold_and_are_exact_where_a_formula_exists(kind):
    for oracle, rows, _, _ in problems(kind, 24):
        true = np.array(
            [math.log(len(rows)), np.count_nonzero(rows, axis=1).max(), np.hypot.reduce(rows, 1).max()]
        )
        declared = np.array([oracle.log_size, oracle.max_items, oracle.max_norm])
        exact = slice(kind in (kinds.custom, kinds.adapted, kinds.matching), None)
        assert declared[exact] == pytest.approx(np.abs(true[exact]), abs=1e-9)
        assert (declared >= true - 1e-9).all()
        assert (oracle.ranges[0] <= rows).all()
        assert (rows <= oracle.ranges[1]).all()


@pytest.mark.parametrize("kind", KINDS)
def test_solution_accepts_the_solutions_and_nothing_else(kind):
    for oracle, rows, weights, random in problems(kind, 24):
        best = oracle.best(weights)
        assert oracle.solution(best.x).items == best.items
        for x in random.choice(np.append(rows, 1), (6, oracle.n)):
            if (rows == x).all(axis=1).any():
                assert (oracle.solution(x).x == x).all()
            else:
                with pytest.raises(ValueError, match="x is not a solution"):
                    oracle.solution(x)


@pytest.mark.parametrize("kind", BINARY)
def test_without_keeps_the_solutions_that_avoid_the_item(kind):
    for oracle, rows, weights, random in problems(kind, 16):
        absent = int(random.integers(oracle.n))
        if len(left := rows[rows[:, absent] == 0]):
            assert_ranked(
                oracle.without([oracle.labels[absent]]).top(weights, 5), left, weights, oracle.maximize, 5
            )
        else:
            with pytest.raises(Infeasible):
                oracle.without([oracle.labels[absent]]).best(weights)


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_breaks_ties_the_same_way(kind):
    for oracle, _, weights, _ in problems(kind, 9):
        ranked = [each.items for each in oracle.top(weights, 4)]
        copies = [pickle.loads(pickle.dumps(oracle))]
        if kind in BUILT_IN:
            copies.append(type(oracle).rebuild(oracle.describe()))
        for copy in copies:
            assert copy.labels == oracle.labels
            assert [each.items for each in copy.top(weights, 4)] == ranked
