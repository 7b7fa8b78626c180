"""An interval for each mean of the standing game."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from .._models import Posterior
from .._problem import Observation, Outcomes, positions_in
from .._state import Stateful
from ..oracles._toolkit import Floats

_ON, _OFF = 1, 2  # bits: an outcome was seen on a bound, and off it
_NEAR = 0.05  # of an interval's width


class Intervals(Stateful):
    """A posterior's intervals, carried on to a bound that they nearly reach, or on which alone their outcome was seen.

    A model on a log or log-odds scale has thin tails towards a bound, and never quite reaches it. But many roads
    have hardly any delay, and the mean of a free one lies on its bound.
    """

    _remembered = ("_seen",)

    def __init__(self, standing: Outcomes) -> None:
        self._standing = standing
        self._seen = np.zeros((2, standing.named.n), np.uint8)  # for the lower bounds, and for the upper

    def learn(self, observation: Observation) -> None:
        """A sum that is as low as it can be has every outcome on a bound. Any other sum says nothing of one."""
        rows, outcomes, row = observation.rows, observation.outcomes, observation.rows.row_of_entry
        names = rows.indices if outcomes.name_of_item is None else outcomes.name_of_item[rows.indices]
        if outcomes.named.labels is not self._standing.named.labels:
            labels = outcomes.named.labels.take(names.clip(min=0))
            names = np.where(names < 0, -1, positions_in(self._standing.named.labels, labels))
        counted = (names >= 0) & (rows.data != 0)
        if not counted.any():
            return
        alone = counted & (rows.sizes == 1)[row]
        for end, extreme in enumerate(rows.reach(outcomes.low, outcomes.high)):
            on, side = (observation.y == extreme)[row], np.where(rows.data > 0, end, 1 - end)
            self._seen[side[counted & on], names[counted & on]] |= _ON
            self._seen[1 - side[counted & on], names[counted & on]] |= _OFF
            self._seen[side[alone & ~on], names[alone & ~on]] |= _OFF

    def of(self, posterior: Posterior, confidence: float) -> tuple[Floats, Floats]:
        """By item. They are the bounds while nothing says how large the means are."""
        outcomes = self._standing
        if not posterior.has_scale:
            return outcomes.low, outcomes.high
        low, high = posterior.interval(NormalDist().inv_cdf((1 + confidence) / 2))
        on_low, on_high = (outcomes.by_item(seen.astype(float)) == _ON for seen in self._seen)
        near = _NEAR * (high - low)
        on_low, on_high = on_low | (low <= outcomes.low + near), on_high | (high >= outcomes.high - near)
        return np.where(on_low, outcomes.low, low), np.where(on_high, outcomes.high, high)
