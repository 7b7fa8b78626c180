"""What was played in the standing game, to set against any solution that a user names later."""

from __future__ import annotations

import numpy as np

from .._problem import Played
from .._state import Stateful
from ..oracles import Solution
from ..oracles._toolkit import Floats
from ._baseline import stand_in_scale


class Totals(Stateful):
    """Sums over the steps that had the standing game's oracle."""

    _remembered = ("steps", "_amount", "_known", "_paid", "_played", "_plain", "_offered")

    def __init__(self, n: int) -> None:
        self.steps = 0
        self._amount, self._known, self._paid = 0.0, 0.0, 0.0
        self._played: Floats = np.zeros(n)  # amounts times volumes
        self._plain = 0  # steps with no absences, volumes or known parts
        # Over the other steps, for each item when it was available: 1, its volume, and its known part.
        self._offered: Floats | None = None

    def count(self, played: Played, times: int) -> None:
        """Add a step, or with `times` of -1 take it away."""
        solution, n = played.solution, len(self._played)
        items, amounts = solution.indices, times * solution.amounts
        volume = np.broadcast_to(1.0 if played.volume is None else played.volume, n)
        known = np.broadcast_to(0.0 if played.known is None else played.known, n)
        self.steps += times
        self._amount += float(amounts.sum())
        self._known += times * solution.offset + float(amounts @ known[items])
        self._paid += times * played.paid
        self._played[items] += amounts * volume[items]
        if played.volume is None and not len(played.absent):
            self._plain += times
            return
        offered = times * np.array([np.ones(n), volume, known])
        offered[:, played.absent] = 0
        self._offered = offered if self._offered is None else self._offered + offered

    def lead(self, against: Solution, sign: int) -> tuple[Floats, float]:
        """The gain over playing `against` throughout, as weights on the means and a known part."""
        items, amounts = against.indices, against.amounts
        offered = np.zeros((3, len(items))) if self._offered is None else self._offered[:, items]
        present, volume, known = offered[0] + self._plain, offered[1] + self._plain, offered[2]
        scale = stand_in_scale(self.steps * amounts.sum(), float(amounts @ present), self._amount)
        weights = self._played.copy()
        weights[items] -= scale * amounts * volume
        theirs = scale * float(amounts @ known) + self.steps * against.offset
        return sign * weights, sign * (self._known - theirs) - self._paid
