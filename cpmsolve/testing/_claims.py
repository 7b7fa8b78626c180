"""Judge an oracle by its own answers: none may be beaten by a solution that another call returned."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from ..oracles import Oracle, Solution
from ..oracles._toolkit import Floats, altered

Rivals = Callable[[Solution], bool]


def require(holds: object, failure: str) -> None:
    if not holds:
        raise AssertionError(failure)


@contextmanager
def trying(call: str, weights: Floats | None = None) -> Iterator[None]:
    """Whatever goes wrong inside is reported with what it takes to see it again."""
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, AssertionError) else f"raised {type(error).__name__}: {error}"
        if weights is not None:
            cause = f"{cause}\nweights = {weights.tolist() if len(weights) <= 100 else weights}"
        raise AssertionError(f"{call}: {cause}") from error


@dataclass(frozen=True)
class Claim:
    """`found` is the best among its `rivals`, or the worst if `sign` is -1. None says that there are none."""

    call: str
    weights: Floats
    found: Solution | None
    rivals: Rivals
    sign: int = 1


@dataclass
class Answers:
    """All that an oracle has claimed, and every solution that it has returned."""

    oracle: Oracle
    tolerance: float
    admitted: Floats | None = None  # all the solutions, where the user lists them
    seen: dict[Solution, None] = field(default_factory=dict)  # a set that keeps its order
    claims: list[Claim] = field(default_factory=list)

    def admit_only(self, rows: Floats) -> None:
        if rows.ndim != 2 or rows.shape[1] != self.oracle.n or not len(rows):
            raise ValueError(f"solutions must have rows of length {self.oracle.n}, not shape {rows.shape}")
        self.admitted = rows
        for x in rows:
            with trying(f"solution({x.tolist()})"):
                self.seen[self.oracle.solution(x)] = None

    def record(self, claim: Claim) -> None:
        """Check what can be checked of one answer alone, and keep the rest for `settle`."""
        self.claims.append(claim)
        if (found := claim.found) is None:
            return
        with trying(claim.call, claim.weights):
            x, value = found.x, self.oracle.value(found, claim.weights)
            require(len(x) == self.oracle.n, f"x has length {len(x)}, but n is {self.oracle.n}")
            require(not self.oracle.binary or (found.amounts == 1).all(), f"binary is declared, but x is {x}")
            require(self.close(found, value, claim.weights), f"{found} is worth {value}")
            if self.admitted is not None:
                require(np.isclose(self.admitted, x).all(axis=1).any(), f"{found} is not one of `solutions`")
        self.seen[found] = None

    def settle(self) -> None:
        values: dict[bytes, Floats] = {}
        seen = list(self.seen)
        for claim in self.claims:
            found, weights = claim.found, claim.weights
            sign = claim.sign if self.oracle.maximize else -claim.sign
            with trying(claim.call, weights):
                if (key := weights.tobytes()) not in values:
                    values[key] = np.array([self.oracle.value(rival, weights) for rival in seen])
                limit = -math.inf
                if found is not None:
                    slack = self.slack(found, weights)
                    limit = math.inf if found.bound is None else sign * found.bound + slack
                for place in np.flatnonzero(sign * values[key] > limit):
                    if claim.rivals(seen[place]):
                        missed = altered(seen[place], value=values[key][place], optimal=True)
                        advice = "; a heuristic must declare exact=False" if self.oracle.exact else ""
                        raise AssertionError(f"gave {found or 'no solution'}, but missed {missed}{advice}")

    def slack(self, solution: Solution, weights: Floats) -> float:
        size = np.abs(weights).max(initial=0) * max(np.abs(solution.amounts).sum(), 1)
        return float(self.tolerance * (size + abs(solution.offset) + abs(solution.value)))

    def close(self, solution: Solution, value: float, weights: Floats) -> bool:
        return abs(solution.value - value) <= self.slack(solution, weights)
