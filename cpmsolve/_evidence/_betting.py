"""A confidence sequence for a sum of bounded terms, of which only a random share is seen.

Each term r is seen with a probability p. For a rate λ, the factor (1 + λ r / p) exp(-λ r) if it is seen, and
exp(-λ r) if not, has the mean (1 + λ r) exp(-λ r), which is at most 1. So the product of the factors is a
nonnegative supermartingale, whatever the terms are, and so is its average over several rates. By Ville's
inequality it ever reaches 1 / α with a probability of at most α.

Waudby-Smith and Ramdas (2024), "Estimating means of bounded random variables by betting".
"""

from __future__ import annotations

import math

import numpy as np

from .._state import Stateful
from ..oracles._toolkit import Floats

_RATES = 2.0 ** (
    1 - np.arange(24) / 2
)  # in units of the first bet; the smallest suits some ten million terms
_MOST_STAKE = 0.95  # of the capital, on one term
_SIDES = np.array([1.0, -1.0])


class Betting(Stateful):
    """Bounds on the sum of the terms that were NOT seen, which hold at all times together."""

    _remembered = ("_rates", "_logs")

    def __init__(self) -> None:
        self._rates: Floats | None = None
        self._logs: Floats = np.zeros(
            (2, len(_RATES))
        )  # for each side and rate: the known part of the log-capital

    def count(self, reach: Floats, share: float, seen: Floats | None, times: int = 1) -> None:
        """Add a term, or with `times` of -1 take it away.

        Args:
            reach: The least and the most that it can be, as known before the draw.
            share: Its probability of being seen.
            seen: If it was drawn, the least and the most that it is now known to be.
        """
        if not reach.any():
            return
        if self._rates is None:
            self._rates = _RATES * (share or 1) / np.abs(reach).max()
        rates, worst = self._rates, (_SIDES * reach)[:, None]
        bets = -rates * worst < _MOST_STAKE * share if share else np.zeros_like(self._logs, bool)
        if seen is None:  # a rate that could lose all its capital makes no bet, and takes the worst case
            self._logs += times * np.where(bets, 0, rates * worst)
            return
        stakes = np.where(bets, seen[:, None, None] * _SIDES[:, None] * rates, 0)
        self._logs += times * (np.log1p(stakes / share) - stakes).min(axis=0)

    def interval(self, error: float) -> tuple[float, float]:
        """The chance that the sum is ever outside it is at most `error`."""
        if self._rates is None:
            return 0.0, 0.0
        low, high = (_lower_end(logs, self._rates, error / 2) for logs in self._logs)
        return low, -high


def _lower_end(logs: Floats, rates: Floats, error: float) -> float:
    """The sum at which the average capital is 1 / error. Newton's method nears it from the safe side."""
    threshold = math.log(len(rates) / error)
    end = float(((logs - threshold) / rates).max())
    for _ in range(6):
        capital = np.exp(logs - rates * end - threshold)
        end += math.log(capital.sum()) * capital.sum() / float(capital @ rates)
    return end
