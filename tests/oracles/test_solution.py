import pickle

import numpy as np
import pytest

from cpmsolve.oracles import Explicit, Ranking, Solution, Subset


def test_solutions_are_equal_and_hash_alike_exactly_when_x_is_equal():
    same = [Solution([0, 1], 5), Solution([-0.0, True], 7), Subset(["a", "b"], 1).best([0, 1])]
    same += [Explicit([[0, 1], [0, -2]]).best([0, 1]), Ranking(2, [1, 0]).best([0, 1])]
    assert len(set(same)) == 1
    assert all(same[0] != other for other in (Solution([0, 2], 5), Solution([0, 1, 0], 5), [0, 1]))


def test_nothing_changes_a_solution():
    x = np.array([0.0, 2.0])
    original = Solution(x, 1)
    x[:] = 9
    for solution in original, pickle.loads(pickle.dumps(original)):
        with pytest.raises(AttributeError, match="immutable"):
            solution.value = 3
        with pytest.raises(AttributeError, match="immutable"):
            del solution.value
        for array in solution.x, solution.amounts, original.indices:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 1
        assert (solution.x.tolist(), solution.items, solution.amounts.tolist()) == ([0, 2], [1], [2])


def test_only_a_proved_solution_is_its_own_bound():
    assert Solution([1], 2).bound == 2
    assert Solution([1], 2, optimal=False).bound is None
    assert (
        repr(Solution([1], 2, optimal=False, bound=3)) == "Solution([0], value=2, optimal=False, bound=3.0)"
    )


@pytest.mark.parametrize("x", [[[1]], [np.nan], 1])
def test_x_must_be_flat_and_finite(x):
    with pytest.raises(ValueError, match="x must be a flat array"):
        Solution(x, 0)


def test_a_bound_beyond_the_value_means_that_it_is_not_proved():
    assert (Solution([1], 2, bound=3).optimal, Solution([1], 2, bound=3).bound) == (False, 3)
    assert Solution([1], 2, bound=2).optimal
    with pytest.raises(ValueError, match="bound must be a number"):
        Solution([1], 2, bound=float("nan"))
