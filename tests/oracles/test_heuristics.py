"""With `exact=False`, nothing is claimed that the function cannot prove."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from cpmsolve.oracles import Custom, Solution, TimeLimit
from cpmsolve.oracles._custom import as_oracle
from cpmsolve.oracles._oracle import restricted
from cpmsolve.oracles._restrictions import Restrictions
from cpmsolve.testing import check_oracle

SIZES, ROOM = np.array([6, 5, 5, 3, 2]), 10
PACKINGS = [x for x in product([0, 1], repeat=5) if SIZES @ x <= ROOM]
VALUES = np.array([7.0, 5.5, 5.5, 0.1, 0.2])  # greed takes 7.2, and 11 is possible


def greedy(values):
    x = np.zeros(5)
    for item in np.argsort(-values / SIZES):
        x[item] = values[item] > 0 and SIZES @ x + SIZES[item] <= ROOM
    return x


def as_object(**declared):
    return SimpleNamespace(n=5, best=lambda values: Solution(x := greedy(values), x @ values), **declared)


@pytest.fixture(params=["function", "object"])
def heuristic(request):
    return (
        Custom(greedy, 5, exact=False) if request.param == "function" else as_oracle(as_object(exact=False))
    )


def test_no_answer_is_called_optimal_or_given_a_bound(heuristic):
    first = heuristic.best(VALUES)
    limited = restricted(heuristic, Restrictions(previous=np.array([3, 4]), max_changes=1))
    answers = [
        first,
        heuristic.best(VALUES, include=[3]),
        heuristic.best(VALUES, other_than=first),
        heuristic.best([-np.inf, 1, 1, 1, 1]),
        heuristic.worst(VALUES),
        heuristic.extreme(VALUES),
        heuristic.solution(first.x),
        heuristic.without([1]).best(VALUES),
        limited.best(np.array([0, 5, 5, 1, 1])),
        *heuristic.top(VALUES, 4),
        *heuristic.best_many([VALUES]),
    ]
    assert {(each.optimal, each.bound) for each in answers} == {(False, None)}
    assert not heuristic.exact
    assert not limited.exact
    assert heuristic.worst_bound(VALUES) is None
    assert heuristic.max_items >= max(map(sum, PACKINGS))


def test_a_better_solution_that_turns_up_later_comes_first_and_is_no_error(heuristic):
    values = [each.value for each in heuristic.top(VALUES, 5)]
    assert values == sorted(values, reverse=True)
    assert values[0] == 11 > heuristic.best(VALUES).value
    with pytest.raises(ValueError, match="declare exact=False"):
        Custom(greedy, 5).top(VALUES, 2)


def test_finding_nothing_is_no_proof_that_nothing_exists():
    stubborn = Custom(lambda _: [1, 0], 2, exact=False)
    limited = restricted(stubborn, Restrictions(previous=np.array([1]), max_changes=0))
    for call in stubborn.without([0]).best, stubborn.second_best, limited.best:
        with pytest.raises(TimeLimit, match="may exist"):
            call([1, 2])
    assert stubborn.solution([0, 1]).items == [1]


def test_a_bound_that_a_heuristic_gives_is_kept_and_checked():
    def bounded(bound):
        def best(values):
            return Solution(x := greedy(values), x @ values, optimal=False, bound=bound(x, values))

        return Custom(best, 5, exact=False)

    honest = bounded(lambda _, values: values.clip(min=0).sum())
    assert honest.best(VALUES).bound == VALUES.sum()
    check_oracle(honest, solutions=PACKINGS)
    with pytest.raises(AssertionError, match="missed"):
        check_oracle(bounded(np.dot), solutions=PACKINGS)


def test_the_check_passes_a_heuristic_only_if_it_is_declared_and_points_the_right_way(heuristic):
    check_oracle(heuristic, solutions=PACKINGS)
    with pytest.raises(AssertionError, match="exact=False"):
        check_oracle(as_object(), solutions=PACKINGS)
    with pytest.raises(AssertionError, match="maximize=False"):
        check_oracle(Custom(greedy, 5, maximize=False, exact=False))
