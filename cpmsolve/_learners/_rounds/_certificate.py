"""Proved intervals and gap bounds from whole rounds of an observer set."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._problem import Step
from ...observers._set import Round
from ...oracles import Solution
from ...oracles._toolkit import Floats, frozen


@dataclass(frozen=True)
class Certificate:
    """The feedback of `rounds` completed rounds, added up in `total`.

    Its statements hold for all outcomes and all numbers of rounds at once, so one may stop at any time.
    """

    step: Step
    round: Round
    rounds: int
    total: Floats

    @cached_property
    def unbiased(self) -> Floats:
        """The paper's ν̂. Where the rank is not full it estimates a projection of the means, about the middle."""
        middle = self.step.outcomes.middle
        if not self.rounds:
            return middle
        estimate: Floats = self.round.inverse @ (self.total / self.rounds - self.round.rows @ middle)
        return estimate + middle

    @cached_property
    def estimate(self) -> Floats:
        return frozen(self.round.clipped(self.unbiased, *self.step.game.bounds))

    @cached_property
    def _ranges(self) -> Floats:
        return self.round.estimate_ranges(self.step.game)

    def intervals(self, confidence: float) -> tuple[Floats, Floats]:
        low, high = self._projected_intervals(confidence)
        identified, (least, most) = self.round.identified, self.step.game.bounds
        return np.where(identified, low, least), np.where(identified, high, most)

    def gap_bound(self, solution: Solution, confidence: float) -> float:
        bound, (low, high) = math.inf, self._projected_intervals(confidence)
        if not (self.round.needs_bounds and (low < self.step.outcomes.low.clip(max=0)).any()):
            bound = _gap_within(self.step, solution, self.estimate, low, high)
        if self.rounds and not self.round.identified.all():
            bound = min(bound, _gap_within(self.step, solution, self.estimate, *self.intervals(confidence)))
        return bound

    def _projected_intervals(self, confidence: float) -> tuple[Floats, Floats]:
        """Hoeffding's inequality, with the risk split evenly over outcomes and as 1/(j (j + 1)) over rounds."""
        game, j = self.step.game, self.rounds
        if not j:
            return game.bounds
        risk = (1 - confidence) / (game.n * j * (j + 1))
        radius = self._ranges * math.sqrt(math.log(2 / risk) / (2 * j))
        low, high = (
            np.where(self.round.identified, np.clip(end, *game.bounds), end)
            for end in (self.unbiased - radius, self.unbiased + radius)
        )
        return low, high


def _gap_within(step: Step, solution: Solution, estimate: Floats, low: Floats, high: Floats) -> float:
    """The most that any solution can gain over this one, for any means between `low` and `high`."""
    oracle = step.oracle
    if not oracle.linear:
        error = float(np.linalg.norm(np.maximum(high - estimate, estimate - low)))
        if oracle.lipschitz is None or solution.bound is None:
            return math.inf
        return 2 * oracle.lipschitz * error + step.sign * (solution.bound - solution.value)
    # |x - x̂| is convex in x, so its chord over the range of x lies above it, and is linear: one solve.
    centre, radius = step.weights((low + high) / 2), step.game.volume * (high - low) / 2
    least, most = oracle.ranges
    if np.isinf(most - least).any():
        return math.inf
    at_least, at_most = np.abs(least - solution.x), np.abs(most - solution.x)
    slope = np.divide(at_most - at_least, most - least, out=np.zeros(oracle.n), where=most > least)
    rival = oracle.best(centre + step.sign * radius * slope)
    if rival.bound is None:
        return math.inf
    gain = (rival.bound - rival.value) + (oracle.value(rival, centre) - oracle.value(solution, centre))
    return step.sign * gain + float(radius @ (at_least + slope * (rival.x - least)))
