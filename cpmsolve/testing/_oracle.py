"""The calls that `check_oracle` makes, and the declarations that it tests."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..oracles import Infeasible, Solution, SolverError, TimeLimit
from ..oracles._toolkit import Floats, as_count, as_floats, as_number, as_oracle, is_frame, table_in_order
from ._claims import Answers, Claim, Rivals, require, trying


def check_oracle(
    oracle: object,
    *,
    solutions: ArrayLike | None = None,
    trials: int = 12,
    bounds: tuple[float, float] = (0, 1),
    tolerance: float = 1e-8,
    seed: int | None = 0,
) -> None:
    """Check that an oracle keeps its promises, on weights of both signs, with ties, and from 1e-9 to 1e9 in size.

    Each answer is held against every solution that any call returned, so nothing is enumerated. A heuristic
    (`exact=False`) may miss the best solution, but is held to any bound that it gives.

    Args:
        oracle: A built-in oracle, or any object with `n` and `best`.
        solutions: All the solutions of a small instance, as rows. Only these reveal one that is infeasible, or
            is never returned.
        trials: How many vectors of weights are tried.
        bounds: For a non-linear reward, the range of the means that are tried.
        tolerance: How far values may be off, relative to the size of the weights.
        seed: That of the weights.

    Raises:
        AssertionError: If it breaks a promise. The message names the call and the weights.
    """
    audit = _Audit(oracle, as_number(tolerance, "tolerance"), np.random.default_rng(seed))
    probes = [audit.draw(trial, bounds) for trial in range(as_count(trials, "trials"))]
    if is_frame(solutions):
        solutions = table_in_order(None, audit.oracle.labels, solutions, "solutions")
    if solutions is not None:
        audit.answers.admit_only(as_floats(solutions, "solutions"))
    firsts = [audit.probe(weights) for weights in probes]
    for weights, first in zip(probes, firsts, strict=True):
        audit.repeat(weights, first)
    audit.probe_many(probes)
    audit.answers.settle()
    audit.check_direction()
    audit.check_sizes()
    for weights, other in pairwise(probes):
        audit.check_lipschitz(weights, other)


class _Audit:
    def __init__(self, given: Any, tolerance: float, random: np.random.Generator) -> None:
        self.given, self.oracle, self.random = given, as_oracle(given), random
        self.answers = Answers(self.oracle, tolerance)
        self.leads: list[float] = []  # of `best` over `worst`

    def draw(self, trial: int, bounds: tuple[float, float]) -> Floats:
        n, random = self.oracle.n, self.random
        uniform, normal, tied = random.random(n), random.normal(size=n), random.integers(-1, 2, n)
        if self.oracle.linear:
            kinds = [uniform, normal, tied, 0 * uniform, -uniform]
            kinds += [normal / 1e9, normal * 1e9, 1 + normal / 1e4]
        else:
            low, high = bounds
            kinds = [low + np.subtract(high, low) * unit for unit in (uniform, (tied + 1) / 2)]
        return as_floats(kinds[trial % len(kinds)], "bounds")

    def probe(self, weights: Floats) -> Solution:
        oracle = self.oracle
        with trying("best(weights)", weights):
            lent = weights.copy()
            answer = self.given.best(lent)
            require(isinstance(answer, Solution), f"returned {type(answer).__name__}, not a Solution")
            require(np.array_equal(lent, weights), "changed the weights")
            first = oracle.best(weights)
        self.answers.record(Claim("best(weights)", weights, first, _all))
        if oracle.ranks:
            self.probe_top(weights, first)
            self.probe_second(weights, first)
        worst = partial(oracle.worst, weights)
        if oracle.linear and (last := self.ask("worst(weights)", weights, worst, _all, sign=-1)):
            self.leads.append((first.value - last.value) * (1 if oracle.maximize else -1))
        if oracle.linear and oracle.binary and oracle.n:
            used = self.random.choice(first.indices if len(first.indices) else oracle.n, 1).tolist()
            other = self.random.integers(oracle.n, size=1).tolist()
            for include, exclude in (other, []), ([], used), (other, used), (used + other, []):
                self.probe_constraints(weights, include, exclude)
            self.probe_infinite(weights, used[0])
        return first

    def probe_many(self, probes: list[Floats]) -> None:
        with trying("best_many(weights)"):
            found = self.oracle.best_many(np.array(probes))
            require(len(found) == len(probes), f"gave {len(found)} solutions for {len(probes)} weights")
        for place, (weights, solution) in enumerate(zip(probes, found, strict=True)):
            self.answers.record(Claim(f"best_many(weights)[{place}]", weights, solution, _all))

    def probe_infinite(self, weights: Floats, item: int) -> None:
        barred = weights.copy()
        barred[item] = -math.inf if self.oracle.maximize else math.inf
        call = f"best(weights) with {barred[item]} for outcome {item}"
        found = self.ask(call, weights, partial(self.oracle.best, barred), lambda it: item not in it.indices)
        with trying(call, weights):
            require(found is None or item not in found.indices, f"{found} uses it")

    def probe_top(self, weights: Floats, first: Solution) -> None:
        oracle = self.oracle
        for k in 2, 4:
            call = f"top(weights, {k})"
            with trying(call, weights):
                try:
                    ranked = oracle.top(weights, k)
                except TimeLimit:
                    if oracle.exact:
                        raise
                    return
                except ValueError as error:
                    if k == 2 or isinstance(error, SolverError) or (oracle.binary and oracle.linear):
                        raise
                    return  # only a second best is promised
                distinct = len(set(ranked))
                require(0 < distinct == len(ranked) <= k, f"not 1 to {k} distinct solutions: {ranked}")
                proved = all(each.optimal for each in ranked)
                if proved and oracle.repeatable:
                    require(ranked[0] == first, f"starts with {ranked[0]}, not {first}")
            for place, found in enumerate([*ranked, None][:k] if proved else ranked):
                self.answers.record(Claim(f"{call}[{place}]", weights, found, self.all_but(ranked[:place])))

    def probe_second(self, weights: Floats, first: Solution) -> None:
        oracle, call = self.oracle, f"best(weights, other_than={first})"
        other = self.ask(call, weights, lambda: oracle.best(weights, other_than=first), self.all_but([first]))
        with trying(call, weights):
            require(other != first, "returned that solution")
        if not oracle.exact:
            return  # two searches need not agree
        with trying("second_best(weights)", weights):
            second = oracle.second_best(weights)
            if second is None or other is None:
                require(second is other, f"gives {second}, but other_than gives {other}")
            elif first.optimal and second.optimal and other.optimal:
                agree = self.answers.close(second, other.value, weights)
                require(agree, f"gives {second}, other_than {other}")

    def probe_constraints(self, weights: Floats, include: list[int], exclude: list[int]) -> None:
        def obeys(solution: Solution) -> bool:
            used = set(solution.indices.tolist())
            return used.issuperset(include) and used.isdisjoint(exclude)

        call = f"best(weights, {include=}, {exclude=})"
        solve = partial(self.oracle.best, weights, include=include, exclude=exclude)
        found = self.ask(call, weights, solve, obeys)
        with trying(call, weights):
            require(found is None or obeys(found), f"{found} breaks the constraints")

    def ask(
        self, call: str, weights: Floats, solve: Callable[[], Solution], rivals: Rivals, sign: int = 1
    ) -> Solution | None:
        with trying(call, weights):
            try:
                found = solve()
            except Infeasible:
                found = None
            except TimeLimit:
                if self.oracle.exact:
                    raise
                return None  # it claims nothing
        self.answers.record(Claim(call, weights, found, rivals, sign))
        return found

    def all_but(self, earlier: list[Solution]) -> Rivals:
        # With continuous variables, a MILP tells solutions apart by integer ones that `x` does not mark.
        if earlier and earlier[0].variables and math.isinf(self.oracle.log_size):
            return lambda _: False
        return lambda solution: solution not in earlier

    def repeat(self, weights: Floats, first: Solution) -> None:
        with trying("best(weights) again", weights):
            again = self.oracle.best(weights)
            if first.optimal and again.optimal:
                require(self.answers.close(again, first.value, weights), f"gave {first}, and later {again}")
            require(again == first or not self.oracle.repeatable, f"not repeatable: {first}, then {again}")
        with trying(f"solution(x) for {first}"):
            require(self.oracle.solution(first.x) == first, "returned another solution")

    def check_direction(self) -> None:
        """The least that even a heuristic promises."""
        with trying("best(weights)"):
            require(
                np.sign(self.leads).sum() >= 0,
                f"is mostly worse than worst(weights): is maximize={self.oracle.maximize} right?",
            )

    def check_sizes(self) -> None:
        oracle, seen = self.oracle, self.answers.seen
        with trying("log_size"):
            require(
                oracle.log_size >= math.log(len(seen)) - 1e-6,
                f"is {oracle.log_size}, but there are at least {len(seen)} solutions",
            )
        if not oracle.linear and not oracle.binary:
            return  # no call reveals the size of such an `x`, so nothing relies on it
        with trying("ranges, max_items and max_norm"):
            for solution in seen:
                x = solution.x
                require(np.allclose(x, np.clip(x, *oracle.ranges)), f"{solution} lies outside the ranges")
                require(len(solution.indices) <= oracle.max_items, f"{solution} exceeds max_items")
                require(np.linalg.norm(x) <= oracle.max_norm * (1 + 1e-6), f"{solution} exceeds max_norm")

    def check_lipschitz(self, weights: Floats, other: Floats) -> None:
        """Steps change one outcome at a time: a random direction is rarely a steep one."""
        if (lipschitz := self.oracle.lipschitz) is None:
            return
        with trying("lipschitz", weights):
            for solution in self.answers.seen:
                means, slack = weights.copy(), self.answers.slack(solution, np.abs(weights) + np.abs(other))
                for outcome in self.random.permutation(solution.indices)[:3]:
                    before, step = self.oracle.value(solution, means), abs(other[outcome] - means[outcome])
                    means[outcome] = other[outcome]
                    change = abs(self.oracle.value(solution, means) - before)
                    require(
                        change <= lipschitz * step + slack,
                        f"is {lipschitz}, but a step of {step} changed the reward of {solution} by {change}",
                    )


def _all(solution: Solution) -> bool:
    return True
