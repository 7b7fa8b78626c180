"""Published optima, and second bests computed apart from this library."""

import csv

import numpy as np
import pytest

from cpmsolve.oracles import MILP, Infeasible
from tests.conftest import at_release
from tests.oracles.milp.problems import generalised_assignment


def reader(path):
    numbers = map(float, path.read_text().split())
    return lambda count: np.fromiter(numbers, float, int(count))


def two_best(oracle, weights):
    top = oracle.top(weights, 2)
    assert all(each.optimal for each in top)
    assert top[0] != top[1]
    return [each.value for each in top]


@pytest.mark.release
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("p0033.mps", [3089, 3089]),
        ("lseu.mps", [1120, 1120]),
        ("gt2.mps", [21166, 21166]),
        ("rgn.mps", [82.2, 82.2]),
        ("egout.mps", [568.1007, 572.2346]),
        ("p0282.mps", [258411, 258412]),
        ("flugpl.mps", [1201500]),
        ("MANN_a9.clq.lp", [16]),
    ],
)
def test_miplib(data, name, expected):
    oracle = MILP.from_file(data / "milp" / name)
    assert two_best(oracle, oracle.weights)[: len(expected)] == pytest.approx(expected, abs=1e-4)


def test_the_infeasible_steiner_problem_is_infeasible(data):
    oracle = MILP.from_file(data / "milp" / "stein27_inf.lp")
    with pytest.raises(Infeasible):
        oracle.best(oracle.weights)


def test_multidimensional_knapsacks(data):
    take = reader(data / "orlib" / "mknap1.txt")
    seconds = [3700, 8687.5, 4005, 6110, 12390, 10605, 16524]
    assert take(1) == len(seconds)
    for second in seconds:
        n, m, optimum = take(3)
        profits, sizes = take(n), take(m * n).reshape(int(m), -1)
        assert two_best(MILP((sizes, -np.inf, take(m))), profits) == pytest.approx([optimum, second])


@pytest.mark.parametrize("name", ["gap1.txt", *at_release("gap2.txt", "gap4.txt")])
def test_generalised_assignments(data, name):
    take = reader(data / "orlib" / name)
    table = csv.DictReader((data / "orlib" / "gap_optima.csv").read_text().splitlines())
    rows = [row for row in table if row["file"] == name]
    assert take(1) == len(rows)
    for row in rows:
        m, n = take(2)
        profits, resources = take(m * n), take(m * n).reshape(int(m), -1)
        expected = [float(value) for value in (row["published"], row["second_best"]) if value]
        top = MILP(generalised_assignment(resources, take(m))).top(profits, len(expected))
        assert [each.value for each in top] == expected
