import numpy as np
import pytest

from cpmsolve.oracles import Infeasible, Subset


def test_items_are_named_in_their_given_order():
    assert Subset(list("abcd"), 2).best([1, -1, 0, 5]).items == ["a", "d"]


def test_among_thousands_the_losses_are_the_partition_numbers():
    ranked = Subset(4000, 1500).top(np.arange(4000), 1 + 1 + 2 + 3 + 5 + 7 + 11)
    assert np.bincount([int(ranked[0].value - each.value) for each in ranked]).tolist() == [
        1,
        1,
        2,
        3,
        5,
        7,
        11,
    ]


@pytest.mark.parametrize(("k", "error"), [(4, Infeasible), (-1, ValueError), (1.5, TypeError)])
def test_a_bad_k_is_refused(k, error):
    with pytest.raises(error, match=r"^k "):
        Subset(3, k)
