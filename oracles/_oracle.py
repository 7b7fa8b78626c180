"""What every oracle offers, and the defaults that follow from `best` alone."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import NO_INDICES, Floats, Ints, union
from ._changes import ChangeLimit, ChangeSearch
from ._checks import as_count, listing
from ._errors import Infeasible, NotFinite
from ._labelled import as_list, filled
from ._lawler import lawler
from ._outcomes import Outcomes
from ._restrictions import Restrictions, as_names
from ._solution import Solution, altered, dot, labels_of
from ._survey import Survey

_MOST_RANKED = 100_000_000  # the numbers that one `top` may hold, at tens of bytes each
_Answer = TypeVar("_Answer")


class Oracle(Outcomes, ABC):
    """The base of the built-in oracles. Your own does not inherit from it, and needs only `n` and `best`."""

    lipschitz: float | None = None
    """For a non-linear reward, the most it changes per unit of Euclidean distance between means."""
    linear: bool = True
    """The reward is `x @ means + offset`."""
    ranks: bool = True
    """`second_best` and `other_than` work."""
    ordered: bool = False
    """A solution's `items` come in an order that means something, so `TopItems` applies."""
    exact: bool = True
    """Every answer is proved optimal: it is no heuristic, and has no gap and no time limit."""
    repeatable: bool = True
    """Ties break the same way whatever was solved before."""
    _absence_reshapes: bool = False  # without some items it has other solutions, not just fewer
    _nested: bool = True  # one solution may contain another

    @property
    def log_size(self) -> float:
        """ln of the number of solutions: exact where a formula exists, else an upper bound."""
        return self.n * math.log(2) if self.binary else math.inf

    def best(
        self,
        weights: ArrayLike,
        *,
        other_than: Solution | None = None,
        include: Iterable[int] = (),
        exclude: Iterable[int] = (),
    ) -> Solution:
        """The best solution that is not `other_than`, uses `include` and avoids `exclude` (outcome indices).

        An infinitely bad weight, or a masked one, rules its item out. Raises `Infeasible` if nothing is left.
        """
        used, avoided = self._indices(include, "include"), self._indices(exclude, "exclude")
        if len(used) and len(avoided) and len(both := np.intersect1d(used, avoided)):
            raise Infeasible(f"both included and excluded: {listing(self.labels.take(both), len(both))}")
        if other_than is None:
            return self._solving(lambda oracle: oracle._best, weights, used, avoided)
        if not isinstance(other_than, Solution):
            raise TypeError(f"other_than must be a Solution, not {type(other_than).__name__}")
        if len(labels_of(other_than)) != self.n:
            raise ValueError(
                f"other_than has {len(labels_of(other_than))} outcomes, but the oracle has {self.n}"
            )
        return self._solving(
            lambda oracle: lambda flat, *forced: oracle._other_than(flat, other_than, *forced),
            weights,
            used,
            avoided,
        )

    def best_many(self, weights: Iterable[ArrayLike]) -> list[Solution]:
        """The best solution for each of a stack of weights, in any layout that `best` takes."""
        stack = self._stack(weights)
        if len(stack) and self._seems_finite(stack):
            try:
                return self._best_many(stack)
            except NotFinite:
                pass
        return [
            self._solving(lambda oracle: oracle._best, flat, name=f"weights[{place}]")
            for place, flat in enumerate(stack)
        ]

    def top(self, weights: ArrayLike, k: int) -> list[Solution]:
        """Up to k distinct solutions, best first. A k that memory could not hold is refused."""
        k = as_count(k, "k")
        if k > 2 and k * (3 * self.n + 100) > _MOST_RANKED:  # else spare the work of finding the sizes
            most = max(_MOST_RANKED // (self._ranked_size + 100), 2)
            if k > most and self.log_size > math.log(most):
                raise ValueError(f"k is limited to {most:,} for a problem of this size, by memory, not {k:,}")
        return self._solving(lambda oracle: lambda flat, *forced: oracle._top(flat, k, *forced), weights)

    def second_best(self, weights: ArrayLike) -> Solution | None:
        """The runner-up: on a tie, another solution of equal value. None if there is only one."""
        ranked = self.top(weights, 2)
        return ranked[1] if len(ranked) == 2 else None

    def worst(self, weights: ArrayLike) -> Solution:
        """The best solution in the opposite direction."""
        return _negated(
            without_offset(self.best(-self._weights(weights)), "`worst`, `extreme` and `without`")
        )

    def extreme(self, direction: ArrayLike) -> Solution:
        """The solution with the largest `x @ direction`, whatever `maximize` and any known objective say."""
        found = self.best(direction) if self.maximize else self.worst(direction)
        return without_offset(found, "`extreme` and `without`")

    def value(self, solution: Solution, means: Floats) -> float:
        """The expected reward of a solution under `means`, given as weights are."""
        return dot(solution, self._flat(means, "means")) + solution.offset

    def solution(self, x: ArrayLike) -> Solution:
        """The solution with this `x`, valued at zero weights. A `ValueError` if there is none."""
        vector = self._weights(x, "x")
        if self.binary and not ((vector == 0) | (vector == 1)).all():
            raise ValueError("x is not a solution: its entries must be 0 or 1")
        try:
            return self._solution(vector)
        except Infeasible as error:
            raise ValueError(f"x is not a solution: {error}") from None

    def without(self, names: Iterable[Any]) -> Oracle:
        """The same outcomes, with only the solutions that leave the named items out.

        An assignment also takes rows and columns, and a graph takes nodes.
        """
        return self._restricted(restrictions_of(self, names))

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Lower and upper bounds on each entry of `x`: infinite where a heuristic can prove none."""
        if self.binary:
            return np.zeros(self.n), np.ones(self.n)
        reach = [[self._reach(sign * np.eye(1, self.n, i)[0]) for i in range(self.n)] for sign in (-1, 1)]
        return -np.array(reach[0]), np.array(reach[1])

    @cached_property
    def max_items(self) -> int:
        """An upper bound on the number of non-zeros in a solution."""
        if self.binary and self.linear:
            return math.floor(min(self._reach(np.ones(self.n)) + 1e-6, self.n))
        return self.n

    @cached_property
    def max_norm(self) -> float:
        """An upper bound on the Euclidean norm of `x`: the Lipschitz constant of a linear reward."""
        if self.binary:
            return math.sqrt(self.max_items)
        return float(np.linalg.norm(np.abs(self.ranges).max(axis=0)))

    @property
    def _ranks_beyond_two(self) -> bool:
        return True

    @property
    def _ranked_size(self) -> int:
        """About how many numbers `_top` holds for each solution."""
        if self.grid is not None:
            return self.max_items + sum(self.grid.shape)
        return self.n if self._nested else self.max_items

    @abstractmethod
    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        """Arguments are checked, and `include` and `exclude` are disjoint, in any order."""

    def _best_many(self, stack: Floats) -> list[Solution]:
        """`stack` has at least one row of flat weights. It may be the caller's own array."""
        return [self._best(weights, NO_INDICES, NO_INDICES) for weights in stack]

    def _best_within(
        self, weights: Floats, include: Ints, exclude: Ints, limit: ChangeLimit, effort: int
    ) -> Solution | None:
        """The best within a limit on changes, by a method of the oracle's own, in about `effort` solves' time.

        None leaves it to the general search.
        """
        return None

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        return lawler(self._best, weights, k, include, exclude, maximize=self.maximize, nested=self._nested)

    def _other_than(self, weights: Floats, other: Solution, include: Ints, exclude: Ints) -> Solution:
        for solution in self._top(weights, 2, include, exclude):
            if solution != other:
                return solution
        raise Infeasible("other_than is the only solution")

    def _solution(self, x: Floats) -> Solution:
        """Raises `Infeasible` if `x` is no solution. This default serves sets of items."""
        return self._best(np.zeros(self.n), np.flatnonzero(x), np.flatnonzero(x == 0))

    def _locate(self, names: Any) -> Restrictions:
        """What it means that these names are unavailable. An oracle with other named parts extends it."""
        return Restrictions(
            names, np.unique(self.labels.positions(as_list(names, "unavailable", "names"), "unavailable"))
        )

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        """The solutions that meet the restrictions. Override it where they change the problem's shape."""
        asked = "pin" if len(restrictions.pinned) else "leaving an item out"
        asked = asked if restrictions.max_changes is None else "max_changes"
        self._need_linear(asked)
        self._need_sets(asked)
        return _Restricted(self, restrictions)

    def _survey(self) -> Survey | None:
        """For an oracle on which weights of mixed sign cost far more than positive ones."""
        return None

    def _describe(self) -> dict[str, Any] | None:
        """What `_rebuild` needs, or None if that takes a user's function. Studies store it for good.

        Values are None, numbers, strings, bytes, arrays, labels, and lists, tuples and dicts of these.
        """
        return None

    @classmethod
    def _rebuild(cls, description: dict[str, Any]) -> Self:
        return cls(**description)

    def _need_linear(self, what: str) -> None:
        if not self.linear:
            raise ValueError(f"{what} needs a linear reward, but this oracle has its own `reward`")

    def _reach(self, direction: Floats) -> float:
        bound = self.extreme(direction).bound
        return math.inf if bound is None else bound

    def _worst_bound(self, weights: Floats) -> float | None:
        """A value that no solution is worse than, or None if none is known."""
        return self.worst(weights).bound

    def _seems_finite(self, weights: Floats) -> bool:
        """An oracle whose solver reads every weight anyway may say True, and raise `NotFinite` from there."""
        return bool(np.count_nonzero(np.isfinite(weights)) == weights.size)  # quicker than `all`

    def _solving(
        self,
        method: Callable[[Oracle], Callable[[Floats, Ints, Ints], _Answer]],
        weights: ArrayLike,
        include: Ints = NO_INDICES,
        exclude: Ints = NO_INDICES,
        name: str = "weights",
    ) -> _Answer:
        """Call a method with finite weights, on the solutions that the others do not rule out."""
        flat = self._flat(filled(weights, self._ruled_out, name), name)
        if self._seems_finite(flat):
            try:
                return method(self)(flat, include, exclude)
            except NotFinite:
                pass
        out = np.flatnonzero(flat == self._ruled_out)
        flat = flat.copy()
        flat[out] = 0
        self._need_finite(flat, name, f" (only {self._ruled_out} rules an item out)")
        cause = (
            f"an infinite or masked weight rules out {listing(self.labels.take(out[:3]), len(out), most=3)}"
        )
        try:
            if not self.binary or not self.linear or self._absence_reshapes:
                smaller = self._restricted(Restrictions(self.labels.take(out), out))
                return method(smaller)(flat, include, exclude)
            if len(both := include[np.isin(include, out)]):
                raise Infeasible(f"include has {listing(self.labels.take(both), len(both))}")
            return method(self)(flat, include, union(exclude, out) if len(exclude) else out)
        except ValueError as error:
            error.args = (f"{error}; {cause}",)
            raise


def as_weights(oracle: Oracle, values: Any, name: str) -> Floats:
    """One finite number per outcome, from any layout that the oracle takes. Never write to it."""
    return oracle._weights(values, name)


def as_flat(oracle: Oracle, values: Any, name: str) -> Floats:
    """As `as_weights`, but the numbers need not be finite."""
    return oracle._flat(values, name)


def restrictions_of(oracle: Oracle, unavailable: Any = (), pin: Any = ()) -> Restrictions:
    """Look a user's names up."""
    unavailable, pin = as_names(unavailable, "unavailable"), as_list(pin, "pin", "items")
    restrictions = oracle._locate(unavailable) if unavailable else Restrictions()
    if not pin:
        return restrictions
    pinned = np.unique(oracle.labels.positions(as_names(pin, "pin"), "pin"))
    if len(both := np.intersect1d(pinned, restrictions.absent)):
        raise Infeasible(f"pin has {listing(oracle.labels.take(both), len(both))}, which is unavailable")
    return replace(restrictions, pinned=pinned)


def restricted(oracle: Oracle, restrictions: Restrictions) -> Oracle:
    return oracle._restricted(restrictions) if restrictions else oracle


def holding(oracle: Oracle, restrictions: Restrictions) -> Oracle:
    """The rest of the restrictions, for an oracle that has left out what is unavailable by itself."""
    rest = replace(restrictions, unavailable=(), absent=NO_INDICES, closed={})
    return Oracle._restricted(oracle, rest) if rest else oracle


def worst_bound(oracle: Oracle, weights: Floats) -> float | None:
    """A value that no solution is worse than, or None if none is known."""
    return oracle._worst_bound(weights)


def survey_of(oracle: Oracle) -> Survey | None:
    """Quick stand-ins for `extreme`, if that is slow."""
    return oracle._survey()


def ranks_beyond_two(oracle: Oracle) -> bool:
    return oracle._ranks_beyond_two


def description_of(oracle: Oracle) -> dict[str, Any] | None:
    """What `rebuilt` needs, or None if that takes a user's function."""
    return oracle._describe()


def rebuilt(kind: type[Oracle], description: dict[str, Any]) -> Oracle:
    return kind._rebuild(description)


def without_offset(solution: Solution, remedy: str) -> Solution:
    """Guards whatever is derived from `best` by changing the weights."""
    if solution.offset:
        raise ValueError(f"the objective has a known part that weights cannot override: declare {remedy}")
    return solution


def _negated(solution: Solution) -> Solution:
    bound = solution.bound
    return altered(solution, value=-solution.value, bound=None if bound is None else -bound)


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

    def _locate(self, names: Any) -> Restrictions:
        return self._whole._locate(names)

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        """The whole oracle leaves out what is unavailable, as that may change the problem's shape."""
        smaller = restricted(self._whole, replace(restrictions, pinned=NO_INDICES, max_changes=None))
        return holding(_Restricted(smaller, self._restrictions), restrictions)

    def _worst_bound(self, weights: Floats) -> float | None:
        return self._whole._worst_bound(weights)

    def _flatten(self, weights: Any, name: str) -> Floats:
        return self._whole._flatten(weights, name)

    def __repr__(self) -> str:
        return f"{self._whole!r}, restricted"
