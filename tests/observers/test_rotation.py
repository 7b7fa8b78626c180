import math

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.observers import rotation
from cpmsolve.oracles import Assignment
from tests.reference import enumerated_beta


def audited(rows, cols, s, **options):
    return cpm.Game(Assignment(rows, cols, **options), cpm.AuditedSum(s))


@pytest.mark.parametrize(("rows", "cols"), [(2, 2), (3, 5), (5, 3), (4, 8), (6, 6), (7, 7), (9, 6)])
def test_one_valid_matching_per_pair_gives_full_rank(rows, cols):
    for s in range(1, min(rows, cols)):
        observers = rotation(audited(rows, cols, s))
        assert len(observers.actions) == np.linalg.matrix_rank(observers.matrix.toarray()) == rows * cols
        for action, row in zip(observers.actions, observers.matrix.toarray(), strict=True):
            grid = action.solution.x.reshape(rows, cols)
            assert grid.sum() == min(rows, cols)
            assert max(grid.sum(0).max(), grid.sum(1).max()) == 1
            assert np.array_equal(action.matrix.toarray(), [row])
            assert row.sum() == row @ action.solution.x == s


def test_single_audits_give_the_identity():
    assert np.array_equal(rotation(audited(3, 4, 1)).matrix.toarray(), np.eye(12))


@pytest.mark.parametrize(("rows", "cols", "s"), [(3, 3, 2), (6, 9, 2), (8, 4, 3)])
def test_the_divisible_case_has_the_supplements_blocks(rows, cols, s):
    """Worker i of one group meets task i + j of another, and each pair is left out once."""
    size = s + 1
    expected = set()
    for first_row in range(0, rows, size):
        for first_col in range(0, cols, size):
            for j in range(size):
                block = {(first_row + i, first_col + (i + j) % size) for i in range(size)}
                expected |= {frozenset(block - {pair}) for pair in block}
    assert {frozenset(action.observed[0]) for action in rotation(audited(rows, cols, s)).actions} == expected


@pytest.mark.parametrize(("rows", "cols", "s"), [(3, 3, 1), (3, 6, 2), (8, 4, 3), (5, 5, 4), (20, 20, 19)])
def test_beta_in_the_divisible_case_has_a_closed_form(rows, cols, s):
    observers = rotation(audited(rows, cols, s))
    assert observers.beta_is_exact
    assert observers.beta == pytest.approx(math.sqrt(rows * cols * ((s + 1) ** 2 // 4)), rel=1e-14)


@pytest.mark.parametrize(("rows", "cols", "s"), [(2, 3, 1), (3, 3, 2)])
def test_beta_equals_the_enumerated_one(rows, cols, s):
    observers = rotation(audited(rows, cols, s))
    assert observers.beta == pytest.approx(enumerated_beta(observers))


@pytest.mark.parametrize(("size", "s"), [(4, 2), (5, 2), (7, 3), (9, 4), (9, 8), (15, 7), (16, 8)])
def test_beta_with_pairs_left_over_is_never_below_the_enumerated_one(size, s):
    """The matchings are disjoint and alike, so enumerating one of them is enough."""
    observers = rotation(audited(size, size, s))
    block = observers.matrix.toarray()[:size, observers.actions[0].solution.indices]
    ends = s * (np.arange(2**size)[:, None] >> np.arange(size) & 1)
    estimates = ends @ np.linalg.inv(block).T
    enumerated = math.sqrt(size * np.maximum(estimates**2, (estimates - 1) ** 2).sum(1).max())
    assert (
        enumerated * (1 - 1e-12)
        <= observers.beta
        <= enumerated * (1 + 1e-12 if observers.beta_is_exact else 1.3)
    )


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (lambda: audited(3, 4, 3), "s = 3 is too large: use rank_greedy"),
        (lambda: audited(3, 3, 1, allowed=~np.eye(3, dtype=bool)), "every pair"),
        (lambda: audited(3, 3, 1, capacity=2), "capacity"),
        (lambda: cpm.Game(Assignment(3, 3), cpm.TotalReward()), "AuditedSum"),
        (lambda: audited(1000, 1000, 500), "limit is 30,000,000"),
    ],
)
def test_rotation_says_why_it_does_not_apply(game, message):
    with pytest.raises(ValueError, match=message):
        rotation(game())
