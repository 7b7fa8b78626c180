"""An oracle from a user's object with `n` and `best`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Floats, Ints
from .._errors import Infeasible
from .._lawler import best_first
from .._oracle import Oracle, holding
from .._restrictions import Restrictions
from .._solution import Solution, altered
from .._types import Names, Weights
from ._function import BadAnswer, Custom, obeys


def as_oracle(oracle: object) -> Oracle:
    """An `Oracle` as it is. Any other object with `n` and `best` gets the abilities that it lacks."""
    if isinstance(oracle, Oracle):
        return oracle
    if isinstance(oracle, type):
        raise TypeError(f"oracle must be an instance, not the class {oracle.__name__}")
    if missing := [name for name in ("n", "best") if not hasattr(oracle, name)]:
        hint = "; wrap a function as Custom(function, n)" if callable(oracle) else ""
        raise TypeError(
            f"oracle needs `n` and `best(weights)`, but {type(oracle).__name__} has no "
            f"{' and no '.join(f'`{name}`' for name in missing)}{hint}"
        )
    return _Adapter(oracle)


class _Adapter(Custom):
    """A user's object. What it declares is used and checked; `Custom` derives the rest."""

    _source = "best"

    def __init__(self, inner: Any) -> None:
        if not callable(inner.best):
            raise TypeError(f"the oracle's `best` must be a method, not {inner.best!r}")
        options = ("maximize", "binary", "labels", "log_size", "second_best", "reward", "lipschitz")
        exact = bool(_declared(inner, "exact").get("exact", True))
        super().__init__(inner.best, inner.n, exact=exact, **_declared(inner, *options))
        self._inner, self._takes = inner, _parameters(inner.best)
        methods = _declared(inner, "best_many", "top", "worst", "extreme", "solution", "value", "without")
        self._methods = {name: method for name, method in methods.items() if callable(method)}
        self.ranks = self.ranks or "top" in self._methods or "other_than" in self._takes
        vars(self).update(_declared(inner, "ranks", "ordered", "repeatable", "max_items", "max_norm"))
        if self.linear and not getattr(inner, "linear", True):
            if "value" not in self._methods:
                raise TypeError("an oracle that is not linear needs `reward(x, means)`")
            self.linear = False
        for low, high in _declared(inner, "ranges").values():
            self.ranges = self.as_weights(low, "ranges"), self.as_weights(high, "ranges")

    @property
    def ranks_beyond_two(self) -> bool:
        return "top" in self._methods or super().ranks_beyond_two

    def value(self, solution: Solution, means: Weights) -> float:
        if self.linear or self.reward is not None:
            return super().value(solution, means)
        return float(self._methods["value"](solution, self.as_flat(means, "means").copy()))

    def worst(self, weights: Weights) -> Solution:
        if "worst" not in self._methods:
            return super().worst(weights)
        flat = self.as_weights(weights)
        return self._checked(self._methods["worst"](flat.copy()), flat, "worst")

    def extreme(self, direction: Weights) -> Solution:
        if "extreme" not in self._methods or not self.linear:
            return super().extreme(direction)
        flat = self.as_weights(direction, "direction")
        found = self._methods["extreme"](flat.copy())
        # Its value leaves the offset out.
        return altered(self._checked(altered(found, offset=0.0), flat, "extreme"), offset=found.offset)

    def _locate(self, names: Names) -> Restrictions:
        if "without" not in self._methods:
            return super()._locate(names)
        # The user's own method may know more names than the labels.
        absent = [position for name in names if (position := self.labels.find(name)) is not None]
        return Restrictions(names, np.unique(absent).astype(np.intp), {"names": np.arange(len(list(names)))})

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        if "without" not in self._methods or not restrictions.unavailable:
            return super()._restricted(restrictions)
        return holding(as_oracle(self._methods["without"](restrictions.unavailable)), restrictions)

    def _solution(self, x: Floats) -> Solution:
        if "solution" not in self._methods:
            return super()._solution(x)
        found = self._methods["solution"](x.copy())
        if not isinstance(found, Solution) or found.x.shape != x.shape or not np.allclose(found.x, x):
            raise BadAnswer(f"solution(x) must return the Solution with that x, not {found!r}")
        return self._named(found)

    def _best_many(self, stack: Floats) -> list[Solution]:
        if "best_many" not in self._methods:
            return super()._best_many(stack)
        found = list(self._methods["best_many"](stack.copy()))
        if len(found) != len(stack):
            raise BadAnswer(f"best_many returned {len(found)} solutions for {len(stack)} rows of weights")
        return [self._checked(*pair, "best_many") for pair in zip(found, stack, strict=True)]

    def _forced(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        if not self._takes_constraints(include, exclude):
            return super()._forced(weights, include, exclude)
        return self._call(weights, include, exclude)

    def _other_than(self, weights: Floats, other: Solution, include: Ints, exclude: Ints) -> Solution:
        if "other_than" not in self._takes or not self._takes_constraints(include, exclude):
            return super()._other_than(weights, other, include, exclude)
        found = self._call(weights, include, exclude, other_than=other)
        if found == other:
            raise BadAnswer(f"best returned other_than itself, {found}")
        return found

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        if len(include) or len(exclude) or (k == 2 and self._runner_up is not None):
            return super()._top(weights, k, include, exclude)
        if "top" in self._methods:
            ranked = [self._checked(each, weights, "top") for each in self._methods["top"](weights.copy(), k)]
            if not 0 < len(set(ranked)) == len(ranked) <= k:
                raise BadAnswer(f"top must return from 1 to {k} distinct solutions, not {ranked}")
            return best_first(ranked, 1 if self.maximize else -1)
        if k == 2 and "other_than" in self._takes:
            first = self._best(weights, include, exclude)
            try:
                second = self._other_than(weights, first, include, exclude)
            except Infeasible:
                return [first]
            return best_first([first, second], 1 if self.maximize else -1)
        return super()._top(weights, k, include, exclude)

    def _takes_constraints(self, include: Ints, exclude: Ints) -> bool:
        return self._takes >= _constraints(include, exclude).keys()

    def _call(self, weights: Floats, include: Ints, exclude: Ints, **more: Solution) -> Solution:
        answer = self._inner.best(weights.copy(), **_constraints(include, exclude), **more)
        found = self._checked(answer, weights, "best")
        if not obeys(found, include, exclude):
            raise BadAnswer(f"best returned {found}, which breaks {_constraints(include, exclude)}")
        return found

    def __repr__(self) -> str:
        return repr(self._inner)


def _declared(inner: object, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(inner, name, None)) is not None}


def _parameters(function: Callable[..., object]) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except ValueError:  # compiled code may have no signature
        return set()


def _constraints(include: Ints, exclude: Ints) -> dict[str, list[int]]:
    given = {"include": include, "exclude": exclude}
    return {name: indices.tolist() for name, indices in given.items() if len(indices)}
