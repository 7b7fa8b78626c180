from functools import partial
from itertools import count, product

import numpy as np
import pytest

from cpmsolve.oracles import MILP, Assignment, Custom, Infeasible, Solution, Subset
from cpmsolve.testing import check_oracle
from tests.conftest import at_release
from tests.oracles.problems import KINDS, Listed, argmax, problems

SIZES = np.array([2, 3, 4, 5, 6])
PACKINGS = np.array([x for x in product([0.0, 1.0], repeat=5) if x @ SIZES <= 9])
PAIRS = np.array([x for x in product([0.0, 1.0], repeat=4) if sum(x) == 2])
best_packing = partial(argmax, PACKINGS)


def bottleneck(**options):
    def weakest(x, means):
        return means[x > 0].min()

    def place(number, means):
        return sorted(PAIRS, key=lambda x: -weakest(x, means))[number]

    return Custom(
        **{"function": partial(place, 0), "second_best": partial(place, 1), "lipschitz": 1} | options,
        n=4,
        reward=weakest,
    )


@pytest.mark.parametrize("kind", KINDS)
def test_built_in_oracles_conform(kind):
    for oracle, rows, _, _ in problems(kind, 2):
        check_oracle(oracle, solutions=rows, trials=8)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bounds": (0, 2), "maximize": False},
        {"unknown": [0, 2, 3], "objective": [0, 0.5, 0, 0, -1]},
        {"integrality": [1, 1, 0, 0, 1]},
    ],
)
def test_milps_conform(options):
    check_oracle(MILP(([SIZES], 3, 9), **options), trials=4)


@pytest.mark.parametrize("backend", ["auto", "ortools", "scipy", *at_release("hungarian")])
@pytest.mark.parametrize(
    "options",
    [{}, {"partial": True, "maximize": False}, {"allowed": ~np.eye(3, 4, dtype=bool), "capacity": 2}],
)
def test_assignments_conform(backend, options):
    check_oracle(Assignment(3, 4, backend=backend, **options), trials=8)


def test_users_oracles_conform():
    check_oracle(Listed(PACKINGS), solutions=PACKINGS)
    check_oracle(Listed(2 * PACKINGS, binary=False), solutions=2 * PACKINGS)
    check_oracle(bottleneck(), solutions=PAIRS)


def greedy(weights):
    x = np.zeros(5)
    for item in np.argsort(-weights / SIZES):
        x[item] = weights[item] > 0 and x @ SIZES + SIZES[item] <= 9
    return x


def drifting():
    calls = count()
    return Listed(PAIRS, repeatable=True, best=lambda w: Listed(np.roll(PAIRS, next(calls), axis=0)).best(w))


def overwriting(weights):
    best = Listed(PAIRS).best(weights)
    weights *= 2
    return best


def banning_one_item(weights):
    """The runner-up of the paper's recipe, which misses supersets of the best."""
    used = best_packing(weights) > 0
    rest = PACKINGS[~PACKINGS[:, used].all(axis=1)]
    return argmax(rest, weights) if len(rest) else None


class GivesUp(Subset):
    def _best(self, weights, include, exclude):
        if len(include) == 1:
            raise Infeasible
        return super()._best(weights, include, exclude)


class IgnoresExclude(Subset):
    def _best(self, weights, include, exclude):
        return super()._best(weights, include, exclude[:0])


def with_top(change):
    return Listed(PAIRS, top=lambda weights, k: change(Subset(4, 2).top(weights, 6))[:k])


@pytest.mark.parametrize(
    ("oracle", "message"),
    [
        (Custom(greedy, 5), "not exact"),
        (Custom(best_packing, 5, maximize=False), "not exact"),
        (Custom(lambda weights: best_packing(np.abs(weights)), 5), "not exact"),
        (Custom(lambda weights: best_packing(weights.round(6)), 5, binary=False), "but missed"),
        (Custom(lambda weights: best_packing(weights.clip(-1e6, 1e6)), 5), "but missed"),
        (Custom(lambda weights: 2 * best_packing(weights), 5), "binary=True"),
        (Custom(lambda weights: best_packing(weights)[1:], 5), "shape"),
        (Custom(lambda weights: best_packing(weights / max(weights.tolist()) ** -1), 5), "ZeroDivisionError"),
        (Custom(best_packing, 5, second_best=banning_one_item), r"top\(weights, 2\)\[1\].*but missed"),
        (Custom(best_packing, 5, log_size=1), "log_size: is 1.0, but there are at least"),
        (Listed(PAIRS, best=partial(argmax, PAIRS)), "returned ndarray, not a Solution"),
        (Listed(PAIRS, best=overwriting), "changed the weights"),
        (Listed(PAIRS, best=lambda weights: Solution(argmax(PAIRS, weights), 1)), "x @ weights is"),
        (Listed(PAIRS, max_items=1), "exceeds max_items"),
        (Listed(PAIRS, max_norm=1), "exceeds max_norm"),
        (Listed(PAIRS, ranges=(np.zeros(4), np.zeros(4))), "outside the ranges"),
        (drifting(), "starts with|not repeatable"),
        (with_top(lambda ranked: ranked[:1] * 4), "distinct"),
        (with_top(lambda ranked: ranked[:2] + ranked[3:]), r"top\(weights, 4\)\[2\].*but missed"),
        (with_top(lambda ranked: ranked[:3]), "gave no solution"),
        (GivesUp(4, 2), "include=.*gave no solution"),
        (IgnoresExclude(4, 2), "breaks the constraints"),
        (bottleneck(lipschitz=0.5), "lipschitz: is 0.5"),
        (bottleneck(second_best=lambda _: None), "gave no solution"),
    ],
)
def test_a_broken_oracle_is_caught(oracle, message):
    with pytest.raises(AssertionError, match=message):
        check_oracle(oracle)


@pytest.mark.parametrize(
    ("rows", "message"), [(PAIRS[1:], "but missed"), (np.r_[PAIRS, np.eye(4)], "not one of")]
)
def test_the_list_of_solutions_reveals_missing_and_infeasible_ones(rows, message):
    with pytest.raises(AssertionError, match=message):
        check_oracle(Listed(rows, binary=False), solutions=PAIRS)


def test_a_failure_gives_weights_that_reproduce_it():
    with pytest.raises(AssertionError) as failure:
        check_oracle(Custom(lambda weights: best_packing(-weights), 5, binary=False), solutions=PACKINGS)
    weights = np.fromstring(str(failure.value).partition("weights = ")[2].strip("[]"), sep=",")
    assert best_packing(-weights) @ weights < (PACKINGS @ weights).max()
