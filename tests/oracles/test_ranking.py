import math

import numpy as np
import pytest

from cpmsolve.oracles import Infeasible, Ranking


def test_items_come_in_rank_order_and_x_holds_the_discounts():
    best = Ranking(list("abc")).best([0.2, 0.9, 0.5])
    assert best.items == list("bca")
    assert best.x == pytest.approx([1 / 2, 1, 1 / math.log2(3)])


def test_the_most_seen_place_need_not_be_the_first():
    assert Ranking(list("abc"), [1, 3, 2]).best([0.2, 0.9, 0.5]).items == list("abc")


def test_equal_discounts_make_one_solution_and_zero_hides_an_item():
    oracle = Ranking(list("abcd"), [1, 1, 0, 0])
    assert oracle.best([0, 1, 0, 2]).items == oracle.best([0, 2, 0, 1]).items == list("bd")
    assert len(oracle.top(np.arange(4), 99)) == 6


def test_the_others_move_up_when_an_item_is_left_out():
    oracle = Ranking(list("abcd"), [4, 3, 2, 1]).without(["d"]).without(["b"])
    for copy in oracle, Ranking.rebuild(oracle.describe()):
        assert [each.x.tolist() for each in copy.top(np.arange(4), 9)] == [[3, 0, 4, 0], [4, 0, 3, 0]]
    assert (oracle.max_norm, oracle.log_size) == pytest.approx((5, math.log(2)))
    with pytest.raises(ValueError, match="not a solution"):
        oracle.solution([4, 1, 3, 0])
    with pytest.raises(Infeasible, match="no item is left"):
        oracle.without(["a", "c"])


def test_among_thousands_the_runner_up_makes_the_cheapest_adjacent_swap():
    oracle, weights = Ranking(3000), np.random.default_rng(0).random(3000)
    ranked = oracle.top(weights, 50)
    cheapest = (np.diff(np.sort(weights)[::-1]) * np.diff(oracle.discounts)).min()
    assert ranked[0].value - ranked[1].value == pytest.approx(cheapest, abs=1e-12)
    assert len(set(ranked)) == 50


@pytest.mark.parametrize(
    ("discounts", "message"), [([1, 0.5], "one number per place"), ([1, np.nan, 0], "place 2")]
)
def test_bad_discounts_are_refused(discounts, message):
    with pytest.raises(ValueError, match=message):
        Ranking(3, discounts)
