"""Absences, pins and limits on change, against enumeration."""

import pickle
from dataclasses import replace
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest

from cpmsolve.oracles import Assignment, Custom, Explicit, Infeasible, Ranking, ShortestPath, Subset
from cpmsolve.oracles._changes import ChangeLimit, ChangeSearch
from cpmsolve.oracles._oracle import restricted, restrictions_of
from cpmsolve.oracles._restrictions import Restrictions
from tests.oracles import problems as kinds
from tests.oracles.problems import KINDS, assert_ranked, problems

SETS = [kind for kind in KINDS if kind is not kinds.ranking]


def limited(oracle, previous, most, **names):
    limit = {"previous": np.flatnonzero(previous), "max_changes": most}
    return restricted(oracle, replace(restrictions_of(oracle, **names), **limit))


def searched(weights, most, solves):
    """The best matching within `most` changes of the diagonal, by the general search alone."""
    oracle = Assignment(*weights.shape)
    limit, nothing = ChangeLimit(np.eye(len(weights)).ravel() == 0, most), np.empty(0, int)

    def solve(weights, include, exclude):
        return oracle.best(weights, include=include, exclude=exclude)

    search = ChangeSearch(solve, weights.ravel(), limit, maximize=True, most_solves=solves)
    return search.best(nothing, nothing, lambda effort: None)


def assignment(random):
    height, width = random.permutation([random.integers(2, 5), random.integers(2, 4)]).tolist()
    capacity, demand = random.integers(1, 3, height), random.integers(1, 4, width)
    partial = random.random() < 0.3
    tables = np.array(list(product([0.0, 1.0], repeat=height * width))).reshape(-1, height, width)
    tables = tables[(tables.sum(axis=2) <= capacity).all(axis=1) & (tables.sum(axis=1) <= demand).all(axis=1)]
    rows, size = tables.reshape(len(tables), -1), min(capacity.sum(), demand.sum())
    if not partial and not (rows.sum(axis=1) == size).any():
        return assignment(random)
    options = {"capacity": capacity, "demand": demand, "partial": partial, "maximize": kinds.coin(random)}
    return Assignment(height, width, **options), rows if partial else rows[rows.sum(axis=1) == size]


def roster(random):
    """People take one queue each at most. Some pairs are forbidden, and some minimums set."""
    people, queues = random.integers(3, 6), random.integers(2, 4)
    allowed, demand = random.random((people, queues)) < 0.8, random.integers(1, 4, queues)
    busy, cover = random.random(people) < 0.2, random.random(queues) < 0.4
    tables = np.eye(queues + 1)[list(product(range(queues + 1), repeat=people))][:, :, :-1]
    heads, loads = tables.sum(axis=1), tables.sum(axis=2)
    fits = ((cover <= heads) & (heads <= demand)).all(axis=1) & (loads >= busy).all(axis=1)
    tables, partial = (
        tables[fits & (tables <= allowed).all(axis=(1, 2))],
        [False, True, "largest"][random.integers(3)],
    )
    sizes = tables.sum(axis=(1, 2))
    if partial is not True:
        tables = tables[sizes == (sizes.max(initial=0) if partial else min(people, demand.sum()))]
    if not len(tables):
        return roster(random)
    options = {"partial": partial, "maximize": kinds.coin(random)}
    if kinds.coin(random):
        limits = {"demand": demand, "min_demand": 1 * cover, "min_capacity": 1 * busy}
    else:
        limits = {"capacity": demand, "min_capacity": 1 * cover, "min_demand": 1 * busy}
        allowed, tables = allowed.T, tables.swapaxes(1, 2)
    return Assignment(*allowed.shape, allowed=allowed, **limits, **options), tables[:, allowed]


@pytest.mark.parametrize("kind", [*SETS, assignment, roster])
def test_any_mix_of_restrictions_equals_enumeration(kind):
    for oracle, rows, weights, random in problems(kind, 36):
        if not oracle.binary:
            continue
        absent, pinned, _ = np.split(random.permutation(oracle.n), np.cumsum(random.random(2) < 0.3))
        previous = (
            rows[random.integers(len(rows))] if random.random() < 0.7 else random.random(oracle.n) < 0.4
        )
        most = int(random.integers(3))
        if kind is roster and oracle.partial == "largest":  # an absence may shrink it, past the listed rows
            absent = absent[:0]
        names = {"unavailable": oracle.labels.take(absent), "pin": oracle.labels.take(pinned)}
        left = rows[rows[:, pinned].all(axis=1) & ~rows[:, absent].any(axis=1)]
        changes = left[:, previous == 0].sum(axis=1)
        if not len(allowed := left[changes <= most]):
            with pytest.raises(
                Infeasible, match=f"at least {changes.min():.0f} change" if len(left) else None
            ):
                limited(oracle, previous, most, **names).best(weights)
            continue
        smaller = limited(oracle, previous, most, **names)
        ranked = smaller.top(weights, 3)
        assert_ranked(ranked, allowed, weights, oracle.maximize, 3)
        assert all(each.optimal for each in ranked)
        for x in rows[:6]:
            if (allowed == x).all(axis=1).any():
                assert (smaller.solution(x).x == x).all()
            else:
                with pytest.raises(ValueError, match="x is not a solution"):
                    smaller.solution(x)


@pytest.mark.parametrize("kind", [kinds.path, roster])
def test_an_oracles_own_method_for_few_changes_equals_enumeration(kind):
    answered = 0
    for oracle, rows, weights, random in problems(kind, 80):
        weights = np.abs(weights) if kind is kinds.path else weights
        limit = ChangeLimit(rows[random.integers(len(rows))] == 0, int(random.integers(4)))
        include, exclude, _ = np.split(random.permutation(oracle.n), np.cumsum(random.random(2) < 0.3))
        left = rows[
            rows[:, include].all(axis=1) & ~rows[:, exclude].any(axis=1) & (rows @ limit.new <= limit.most)
        ]
        if len(left) and (found := oracle._best_within(weights, include, exclude, limit, 100)) is not None:
            assert_ranked([found], left, weights, oracle.maximize, 1)
            assert oracle.solution(found.x).items == found.items
            answered += 1
    assert answered > 40


@pytest.mark.parametrize("most", [3, 5, 7])
def test_two_teams_that_should_trade_places_do_so_in_pairs(most):
    queue = np.arange(24) // 6
    found = limited(Assignment(24, 4, demand=6), np.eye(4)[queue], most).best(np.eye(4)[queue ^ 1])
    assert (found.value, found.optimal) == (most - 1, True)


def test_a_shortcut_that_takes_too_many_changes_is_ruled_out_with_proof():
    grid = nx.grid_2d_graph(15, 15)
    previous = np.array([u[0] == v[0] == 0 or u[1] == v[1] == 14 for u, v in grid.edges])
    found = limited(ShortestPath(grid, (0, 0), (14, 14)), previous, 9).best(1.0 + previous)
    assert (found.value, found.optimal) == (2 * 28 - 9, True)


@pytest.mark.parametrize("levels", [2, 5, 10**6])
def test_the_gap_that_a_price_leaves_is_closed(levels):
    rows = np.eye(7)[list(permutations(range(7)))].reshape(-1, 49)
    changes, random = 7 - rows @ rows[0], np.random.default_rng(levels)
    for oracle in Assignment(7, 7), Custom(Assignment(7, 7).best, 49):
        for most in range(7):
            weights = random.integers(levels, size=49) / 7
            found = limited(oracle, rows[0], most).best(weights)
            assert found.optimal
            assert_ranked([found], rows[changes <= most], weights, True, 1)


def test_a_huge_penalty_on_an_old_pair_does_not_hide_the_other_weights():
    rows = np.eye(6)[list(permutations(range(6)))].reshape(-1, 36)
    for seed in range(12):
        weights, most = np.random.default_rng(seed).random(36), 2 + seed % 3
        weights[0] = -1e18
        allowed = rows[(6 - rows @ rows[0] <= most) & (rows[:, 0] == 0)]
        found = limited(Assignment(6, 6), rows[0], most).best(weights)
        assert found.value == pytest.approx((allowed @ weights).max())


def test_a_search_that_is_cut_short_says_so_and_gives_a_bound():
    swaps = np.kron(np.eye(20), [[0, 1], [1, 0]])  # each gains 2, for two changes
    found = searched(swaps, most=21, solves=100)
    assert not found.optimal
    assert found.value <= 20 <= found.bound <= 21 + 1e-9
    assert 40 - found.x @ np.eye(40).ravel() <= 21


def test_restricting_again_keeps_the_earlier_restrictions_and_the_oracles_abilities():
    whole = Assignment(["ann", "bo", "cy"], ["x", "y", "z"])
    oracle = limited(whole, np.eye(3), 1, pin=[("ann", "x")]).without(["bo"])
    table = np.array([[0, 9, 9], [9, 9, 9], [9, 5, 1]])
    for copy in oracle, pickle.loads(pickle.dumps(oracle)):
        assert copy.best(table).items == [("ann", "x"), ("cy", "y")]
    assert limited(oracle, np.eye(3), 0).best(table).items == [("ann", "x"), ("cy", "z")]
    assert (oracle.grid, oracle.max_items, oracle.exact, oracle.binary) == (whole.grid, 2, True, True)
    with pytest.raises(Infeasible):
        oracle.without(["ann"]).best(table)


def test_a_pinned_item_of_a_ranking_is_shown():
    for seed in range(80):
        random = np.random.default_rng(seed)
        discounts, weights = random.integers(0, 4, 5) * (random.random(5) < 0.8), random.integers(-3, 4, 5)
        oracle = Ranking(5, discounts, maximize=kinds.coin(random))
        pinned = random.permutation(5)[: random.integers(1, 3)].tolist()
        rows = np.unique(list(permutations(discounts)), axis=0)
        if not len(rows := rows[rows[:, pinned].all(axis=1)]):
            with pytest.raises(Infeasible, match="places are shown"):
                restricted(oracle, restrictions_of(oracle, pin=pinned))
            continue
        smaller = restricted(oracle, restrictions_of(oracle, pin=pinned))
        for k in 1, 4, 200:
            assert_ranked(smaller.top(weights, k), rows, weights, oracle.maximize, k)
        assert Ranking.rebuild(smaller.describe()).best(weights) == smaller.top(weights, 1)[0]


def test_a_pinned_item_of_listed_vectors_has_some_amount():
    oracle = Explicit([[2, 0], [0.5, 0.5], [0, 3]], labels=["a", "b"])
    assert restricted(oracle, restrictions_of(oracle, pin=["b"])).best([1, 0]).value == 0.5


@pytest.mark.parametrize(
    ("oracle", "restrictions", "message"),
    [
        (Ranking(3), Restrictions(max_changes=1), "max_changes needs solutions that are sets"),
        (Explicit([[2, 0]]), Restrictions(max_changes=1), "max_changes needs solutions that are sets"),
        (
            Custom(abs, 2, binary=False),
            Restrictions(pinned=np.array([0])),
            "pin needs solutions that are sets",
        ),
        (Custom(abs, 2, reward=min), Restrictions(max_changes=1), "needs a linear reward"),
        (Ranking(3, [1, 0, -1]), Restrictions(pinned=np.array([0])), "discounts of 0 or more"),
    ],
)
def test_a_restriction_that_has_no_meaning_is_refused_with_the_reason(oracle, restrictions, message):
    with pytest.raises(ValueError, match=message):
        restricted(oracle, restrictions)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (None, "not None"),
        ("ab", "not the string 'ab'"),
        (1, "not 1"),
        (np.array([True, False, True]), "not a mask"),
        ({0: True}, r"unavailable\[0\] must be a list"),
        ([{0}], "cannot be a name"),
    ],
)
def test_what_is_no_list_of_names_is_refused(names, message):
    with pytest.raises(TypeError, match=message):
        Subset(3, 1).without(names)


def test_a_limit_that_leaves_no_move_is_proved_on_a_large_table():
    weights = np.random.default_rng(0).random((70, 70))
    found = limited(Assignment(70, 70), np.eye(70).ravel(), 1).best(weights)
    assert found.optimal
    assert found.value == pytest.approx(weights.trace())
