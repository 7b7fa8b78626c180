"""What every oracle offers: its solver, the promises that it makes, and restrictions on its solutions."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from ._arrays import NO_INDICES, Floats, Ints, union
from ._changes import ChangeLimit, ChangeSearch
from ._checks import listing
from ._errors import Infeasible
from ._labelled import as_list
from ._restrictions import Restrictions, as_names, as_pins
from ._solution import Solution
from ._solver import Solver
from ._survey import Survey
from ._types import Description, Names, Weights


class Oracle(Solver):
    """The base of the built-in oracles. Your own does not inherit from it, and needs only `n` and `best`.

    Attributes:
        labels: A name for each item.
        maximize: Whether a higher value is better.
        binary: Whether solutions are sets of items, so that every entry of `x` is 0 or 1.
        linear: Whether the reward is `x @ means + offset`.
        exact: Whether every answer is proved optimal: it is no heuristic, and has no gap and no time limit.
        ranks: Whether `second_best` and `other_than` work.
        ordered: Whether a solution's `items` come in an order that means something, so that `TopItems` applies.
        repeatable: Whether ties break the same way whatever was solved before.
        lipschitz: For a non-linear reward, the most that it changes per unit of Euclidean distance between means.
    """

    lipschitz: float | None = None
    ranks: bool = True
    ordered: bool = False
    exact: bool = True
    repeatable: bool = True

    @property
    def stated_weights(self) -> Floats | None:
        """The weights that the problem came with, such as a model's objective, or None."""
        return None

    def without(self, names: Names) -> Oracle:
        """The same outcomes, with only the solutions that leave the named items out.

        Args:
            names: Labels. An assignment also takes rows and columns, a graph nodes, and a MILP any variable.

        Returns:
            An oracle with the same labels.

        Raises:
            ValueError: If a name is unknown, or solutions are not sets of items and the oracle cannot do it.
        """
        return self._restricted(restrictions_of(self, names))

    @property
    def ranks_beyond_two(self) -> bool:
        """Whether `top` can give more than two solutions."""
        return True

    def _locate(self, names: Names) -> Restrictions:
        """What it means that these names are unavailable. An oracle with other named parts extends it."""
        return Restrictions(
            names, np.unique(self.labels.positions(as_list(names, "unavailable", "names"), "unavailable"))
        )

    def _locate_pins(self, names: list[Hashable]) -> tuple[Ints, Ints]:
        """The outcomes that these names pin, and the other parts, for an oracle that has such."""
        return np.unique(self.labels.positions(names, "pin")), NO_INDICES

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        """The solutions that meet the restrictions. Override it where they change the problem's shape."""
        if restrictions.max_changes is not None:
            asked = "max_changes"
        else:
            asked = "pin" if len(restrictions.pinned) else "leaving an item out"
        self._need_linear(asked)
        self._need_sets(asked)
        return _Restricted(self, restrictions)

    def _leaving_out(self, outcomes: Ints) -> Oracle:
        return self._restricted(Restrictions(self.labels.take(outcomes), outcomes))

    def _best_within(
        self, weights: Floats, include: Ints, exclude: Ints, limit: ChangeLimit, effort: int
    ) -> Solution | None:
        """The best within a limit on changes, by a method of the oracle's own, in about `effort` solves' time.

        None leaves it to the general search.
        """
        return None

    def survey(self) -> Survey | None:
        """Offer quick searches for observers, where weights of mixed sign cost far more than positive ones.

        Returns:
            The searches, or None if plain solves will do.
        """
        return None

    def describe(self) -> Description | None:
        """Describe the oracle in plain values, which a study stores for good.

        Returns:
            What `rebuild` needs, or None if that takes a user's function. Values are None, numbers, strings,
                bytes, arrays, labels, and lists, tuples and dicts of these.
        """
        return None

    @classmethod
    def rebuild(cls, description: Description) -> Self:
        """Make the oracle again from its description.

        Args:
            description: What `describe` gave, in this release or an earlier one.

        Returns:
            An oracle with the same labels and solutions.
        """
        return cls(**description)

    def _need_linear(self, what: str) -> None:
        if not self.linear:
            raise ValueError(f"{what} needs a linear reward, but this oracle has its own `reward`")

    def worst_bound(self, weights: Floats) -> float | None:
        """Bound the value of the worst solution.

        Args:
            weights: A finite number for each item, flat.

        Returns:
            A value that no solution is worse than, or None if none is known.
        """
        return self.worst(weights).bound


def restrictions_of(oracle: Oracle, unavailable: Names = (), pin: Iterable[Hashable] = ()) -> Restrictions:
    """Look a user's names up."""
    unavailable, pin = as_names(unavailable, "unavailable"), as_pins(pin)
    restrictions = oracle._locate(unavailable) if unavailable else Restrictions()
    if not pin:
        return restrictions
    pinned, held = oracle._locate_pins(pin)
    if len(both := np.intersect1d(pinned, restrictions.absent)):
        raise Infeasible(f"pin has {listing(oracle.labels.take(both), len(both))}, which is unavailable")
    return replace(restrictions, pinned=pinned, held=held)


def restricted(oracle: Oracle, restrictions: Restrictions) -> Oracle:
    return oracle._restricted(restrictions) if restrictions else oracle


def holding(oracle: Oracle, restrictions: Restrictions) -> Oracle:
    """The rest of the restrictions, for an oracle that has left out what is unavailable by itself."""
    rest = replace(restrictions, unavailable=(), absent=NO_INDICES, closed={})
    return Oracle._restricted(oracle, rest) if rest else oracle


class _Restricted(Oracle):
    """Restrictions on an oracle of sets, through its `include` and `exclude`."""

    def __init__(self, whole: Oracle, restrictions: Restrictions) -> None:
        self._whole, self._restrictions = whole, restrictions
        self.labels, self.maximize, self.ordered = whole.labels, whole.maximize, whole.ordered
        self.exact, self.repeatable, self.lipschitz = whole.exact, whole.repeatable, whole.lipschitz
        self._nested = whole._nested
        self._absence_reshapes = whole._absence_reshapes
        self._limit = None
        if restrictions.max_changes is not None:
            new = np.ones(self.n, dtype=bool)
            new[restrictions.previous] = False
            self._limit = ChangeLimit(new, restrictions.max_changes)

    @property
    def log_size(self) -> float:
        return self._whole.log_size

    @cached_property
    def max_items(self) -> int:
        return self._whole.max_items

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        low, high = (side.copy() for side in self._whole.ranges)
        low[self._restrictions.absent] = high[self._restrictions.absent] = 0
        return low, high

    @property
    def _ranked_size(self) -> int:
        return self._whole._ranked_size

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        whole, limit, forced = self._whole, self._limit, self._forced(include, exclude)
        if limit is None:
            return whole._best(weights, *forced)
        search = ChangeSearch(whole._best, weights, limit, maximize=self.maximize)
        return search.best(*forced, lambda effort: whole._best_within(weights, *forced, limit, effort))

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        if self._limit is None:
            return self._whole._top(weights, k, *self._forced(include, exclude))
        return super()._top(weights, k, include, exclude)

    def _forced(self, include: Ints, exclude: Ints) -> tuple[Ints, Ints]:
        pinned, absent = self._restrictions.pinned, self._restrictions.absent
        include = union(include, pinned) if len(include) else pinned
        exclude = union(exclude, absent) if len(exclude) else absent
        if len(include) and len(exclude) and len(both := np.intersect1d(include, exclude)):
            raise Infeasible(f"both required and left out: {listing(self.labels.take(both), len(both))}")
        return include, exclude

    def _solution(self, x: Floats) -> Solution:
        pinned, absent = self._restrictions.pinned, self._restrictions.absent
        for fault, bad in (
            ("lacks the pinned", pinned[x[pinned] == 0]),
            ("has the unavailable", absent[x[absent] != 0]),
        ):
            if len(bad):
                raise Infeasible(f"it {fault} {listing(self.labels.take(bad), len(bad))}")
        found = self._whole._solution(x)
        if self._limit is not None and (changes := self._limit.changes(found)) > self._limit.most:
            raise Infeasible(f"it makes {changes} changes, but max_changes is {self._limit.most}")
        return found

    def _locate(self, names: Names) -> Restrictions:
        return self._whole._locate(names)

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        """The whole oracle leaves out what is unavailable, as that may change the problem's shape."""
        smaller = restricted(self._whole, replace(restrictions, pinned=NO_INDICES, max_changes=None))
        return holding(_Restricted(smaller, self._restrictions), restrictions)

    def worst_bound(self, weights: Floats) -> float | None:
        return self._whole.worst_bound(weights)

    def _flatten(self, weights: Weights, name: str) -> Floats:
        return self._whole._flatten(weights, name)

    def __repr__(self) -> str:
        return f"{self._whole!r}, restricted"
