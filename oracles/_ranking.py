"""Orders of items."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ._arrangements import arrangements, arrangements_showing
from ._arrays import NO_INDICES, Floats, Ints, frozen
from ._checks import as_flag, listing
from ._errors import Infeasible
from ._labelled import in_sequence
from ._labels import as_labels
from ._oracle import Oracle
from ._restrictions import Restrictions
from ._solution import Solution, solution_of
from ._types import Description

_MOST_ITEMS = 100_000_000


class Ranking(Oracle):
    """Put items in order. `x[i]` is the discount of item i's place.

    Orders that differ only among equal discounts are one solution, which lists those items in their given order.

    Args:
        items: Their names, or a count.
        discounts: One number per place, by default 1 / log2(1 + place). A place with discount 0 is not shown:
            its item is not in `Solution.items`.
        maximize: Whether a higher value is better.

    Raises:
        ValueError: If names repeat, `discounts` does not fit, or there are more than 100 million items.
    """

    binary = False
    ordered = True
    _nested = False

    def __init__(
        self, items: int | Iterable[Hashable], discounts: ArrayLike | None = None, *, maximize: bool = True
    ) -> None:
        self.labels = as_labels(items, "items")
        if self.n > _MOST_ITEMS:
            raise ValueError(f"items is limited to {_MOST_ITEMS:,}, by memory, not {self.n:,}")
        self.maximize = as_flag(maximize, "maximize")
        self._pinned = NO_INDICES
        self.max_items = self.n
        if discounts is not None:
            self.discounts = self._checked(discounts)
            self.max_items = int(np.count_nonzero(self.discounts))

    # The arrays wait for the first solve, so that a learner can refuse too many items at once.

    @cached_property
    def discounts(self) -> Floats:
        """One number per place."""
        return frozen(1 / np.log2(np.arange(self.n) + 2))

    @cached_property
    def _present(self) -> Ints:
        return np.arange(self.n)

    @cached_property
    def _places(self) -> Ints:
        """The places that are filled, by falling discount."""
        return np.argsort(-self.discounts[: len(self._present)], kind="stable")

    @cached_property
    def _amounts(self) -> Floats:
        return self.discounts[self._places]

    @cached_property
    def _shown(self) -> Ints:
        """For each place that is shown, where its discount stands in `_amounts`."""
        shown: Ints = np.argsort(self._places)[self.discounts[: len(self._present)] != 0]
        return shown

    @cached_property
    def _tied(self) -> bool:
        return bool((self._amounts[1:] == self._amounts[:-1]).any())

    def _checked(self, given: ArrayLike) -> Floats:
        discounts = frozen(in_sequence(given, "discounts") + 0.0)
        if discounts.shape != (self.n,):
            raise ValueError(
                f"discounts must have shape ({self.n},), one number per place (0 if it is not shown), "
                f"not {discounts.shape}"
            )
        if len(bad := np.flatnonzero(~np.isfinite(discounts))):
            raise ValueError(f"discounts must be finite, but place {bad[0] + 1} has {discounts[bad[0]]}")
        return discounts

    def _rank_only(self, present: Ints, pinned: Ints) -> None:
        """Restrict a ranking that has not solved yet."""
        self._present, self._pinned = present, pinned
        self.max_items = len(self._shown)
        if len(gone := np.setdiff1d(pinned, present)):
            raise Infeasible(f"pin has {listing(self.labels.take(gone), len(gone))}, which is unavailable")
        if len(pinned) > len(self._shown):
            raise Infeasible(f"{len(pinned)} items are pinned, but only {len(self._shown)} places are shown")
        if len(pinned) and len(self._shown) < len(present) and (self._amounts < 0).any():
            raise ValueError("pin needs discounts of 0 or more, where some places are not shown")

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        """The other items move up to fill the first places, and a pinned item is shown."""
        if restrictions.max_changes is not None:
            self._need_sets("max_changes")
        present = np.setdiff1d(self._present, restrictions.absent)
        pinned = np.union1d(self._pinned, restrictions.pinned)
        return self.rebuild(self.describe() | {"present": present, "pinned": pinned})

    @property
    def log_size(self) -> float:
        repeats = np.unique(self._amounts, return_counts=True)[1]
        return math.lgamma(len(self._amounts) + 1) - sum(math.lgamma(count + 1) for count in repeats)

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        low, high = np.zeros(self.n), np.zeros(self.n)
        low[self._present], high[self._present] = self._amounts[-1:], self._amounts[:1]
        return low, high

    @cached_property
    def max_norm(self) -> float:
        return float(np.linalg.norm(self._amounts))

    @property
    def _ranked_size(self) -> int:
        return 3 * self.n

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        return self._deal(weights, self._sorted(weights), self._amounts)

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        items = self._sorted(weights)
        gains = weights[items] if self.maximize else -weights[items]
        if len(self._pinned) and len(self._shown) < len(items):
            deals = arrangements_showing(gains, self._amounts, np.isin(items, self._pinned), k)
        else:
            deals = islice(arrangements(gains, self._amounts), k)
        return [self._deal(weights, items, dealt) for dealt in deals]

    def _solution(self, x: Floats) -> Solution:
        items = self._present[np.argsort(-x[self._present], kind="stable")]
        matches = np.allclose(x[items], self._amounts, rtol=1e-9, atol=0)
        if not matches or np.count_nonzero(x) != self.max_items:
            raise Infeasible("its entries must be the discounts, in some order")
        if len(hidden := self._pinned[x[self._pinned] == 0]):
            raise Infeasible(f"it does not show the pinned {listing(self.labels.take(hidden), len(hidden))}")
        return self._deal(np.zeros(self.n), items, self._amounts)

    def _sorted(self, weights: Floats) -> Ints:
        """The items, best first, but for those that make way for a pinned one."""
        own = weights[self._present]
        items = self._present[(-own if self.maximize else own).argsort(kind="stable")]
        if not len(self._pinned):
            return items
        shown = np.isin(items, self._pinned)
        shown[np.flatnonzero(~shown)[: len(self._shown) - len(self._pinned)]] = True
        return np.concatenate([items[shown], items[~shown]])

    def _deal(self, weights: Floats, items: Ints, amounts: Floats) -> Solution:
        x = np.zeros(self.n)
        x[items] = amounts
        if self._tied:  # the order must follow from x alone
            items = self._present[(-x[self._present]).argsort(kind="stable")]
        else:
            items = items[(-amounts).argsort(kind="stable")]  # almost sorted, so quick
        indices = x.nonzero()[0]
        return solution_of(
            self.labels, indices, float(x.dot(weights)), amounts=x[indices], order=items[self._shown]
        )

    def describe(self) -> Description:
        return {
            "items": self.labels,
            "discounts": self.discounts,
            "maximize": self.maximize,
            "present": self._present,
        } | ({"pinned": self._pinned} if len(self._pinned) else {})

    @classmethod
    def rebuild(cls, description: Description) -> Self:
        if len(description["items"]) and not len(description["present"]):
            raise Infeasible("no item is left to rank")
        ranking = cls(description["items"], description["discounts"], maximize=description["maximize"])
        ranking._rank_only(*(np.asarray(description.get(key, ()), np.intp) for key in ("present", "pinned")))
        return ranking

    def __repr__(self) -> str:
        return f"Ranking({len(self._present)} items)"
