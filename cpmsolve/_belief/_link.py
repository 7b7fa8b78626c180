"""The scale on which effects add up: log-odds between two bounds, a logarithm beyond one, or the plain scale."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..oracles._toolkit import Floats, Ints

BETWEEN, ABOVE, BELOW, FREE = range(4)
_FAR = 1e15  # a bound beyond it counts as open, or rounding would swallow outcomes of ordinary size
_CHUNK = 3000  # outcomes whose quadrature fits the cache
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Moments(NamedTuple):
    """The expectations of a mean, of its slope in the latent value, and of that slope's square."""

    mean: Floats
    slope: Floats
    square: Floats


def shapes_of(low: Floats, high: Floats) -> Ints:
    shapes: Ints = (high >= _FAR) + 2 * (low <= -_FAR)
    return shapes


class Link:
    """Turns the latent values of some outcomes into their means. `unit` is that of the plain scale."""

    def __init__(self, low: Floats, high: Floats, unit: float) -> None:
        self.low, self.high, self.unit = low, high, unit
        self.shapes = shapes_of(low, high)
        self._present: list[int] = np.flatnonzero(np.bincount(self.shapes)).tolist() or [BETWEEN]

    def take(self, positions: Ints | slice) -> Link:
        return Link(self.low[positions], self.high[positions], self.unit)

    def value(self, latent: Floats) -> Floats:
        return self._by_shape(self._value, latent)[0]

    def slope(self, latent: Floats) -> Floats:
        return self._by_shape(self._value, latent)[1]

    def latent(self, mean: Floats) -> Floats:
        """The inverse of `value`. It is infinite at a bound."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._by_shape(self._latent, mean)[0]

    def moments(self, centre: Floats, variance: Floats) -> Moments:
        """For Gaussian latent values."""
        if len(centre) > _CHUNK:
            parts = [slice(start, start + _CHUNK) for start in range(0, len(centre), _CHUNK)]
            found = [self.take(part).moments(centre[part], variance[part]) for part in parts]
            return Moments(*map(np.concatenate, zip(*found, strict=True)))
        return Moments(*self._by_shape(self._moments, centre, variance))

    def _by_shape(self, function: Callable[..., Any], *arrays: Floats) -> list[Floats]:
        if len(self._present) == 1:
            return list(function(self._present[0], self.low, self.high, *arrays))
        results = np.empty((3, len(self.low)))
        for shape in self._present:
            part = self.shapes == shape
            found = function(shape, *(array[part] for array in (self.low, self.high, *arrays)))
            results[: len(found), part] = found
        return list(results)

    def _value(self, shape: int, low: Floats, high: Floats, latent: Floats) -> tuple[Floats, Floats]:
        if shape == BETWEEN:
            share = _logistic(latent)
            return low + (high - low) * share, (high - low) * share * (1 - share)
        if shape == FREE:
            return self.unit * latent, np.full(len(latent), self.unit)
        distance = np.exp(np.minimum(latent if shape == ABOVE else -latent, 345))
        return low + distance if shape == ABOVE else high - distance, distance

    def _latent(self, shape: int, low: Floats, high: Floats, mean: Floats) -> tuple[Floats]:
        if shape == FREE:
            return (mean / self.unit,)
        above = 0 if shape == BELOW else np.log(np.maximum(mean - low, 0))
        below = 0 if shape == ABOVE else np.log(np.maximum(high - mean, 0))
        return (np.subtract(above, below),)

    def _moments(self, shape: int, low: Floats, high: Floats, centre: Floats, variance: Floats) -> Moments:
        if shape == BETWEEN:  # Gauss-Hermite quadrature
            share = _logistic(centre + _NODES[:, None] * np.sqrt(variance))
            slope, width = share * (1 - share), high - low
            return Moments(
                low + width * (_WEIGHTS @ share), width * (_WEIGHTS @ slope), width**2 * (_WEIGHTS @ slope**2)
            )
        if shape == FREE:
            mean, slope = self._value(shape, low, high, centre)
            return Moments(mean, slope, slope**2)
        mean, slope = self._value(shape, low, high, centre + (variance if shape == ABOVE else -variance) / 2)
        return Moments(mean, slope, slope**2 * np.exp(np.minimum(variance, 2)))


def _logistic(latent: Floats) -> Floats:
    odds: Floats = np.exp(np.clip(latent, -345, 30))
    return odds / (1 + odds)
