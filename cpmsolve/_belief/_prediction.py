"""What a belief says of some outcomes at one time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._problem import Rows
from ..oracles._toolkit import Floats, Ints
from ._design import Design, Kind
from ._effects import Effects, renumbered, root_of
from ._items import Items
from ._link import Link, Moments
from ._scales import Scales

_SMALL = 60_000  # cells, up to which a dense matrix is quicker than a sparse one
_CHUNK = 2**18  # cells, in the largest array that is made only to be added up


class Encoded(NamedTuple):
    """Items as the model sees them: their means are `link.value(offsets + design.times(effects))`."""

    items: Items
    link: Link
    offsets: Floats
    design: Design


class Prediction:
    """It reads the effects as they are, so it must not be used after they change.

    `centre` and `latent_variance` are on the latent scale, and all else is in the user's units. Covariances
    take each mean as linear in its latent value, with the expected slope.
    """

    def __init__(self, encoded: Encoded, effects: Effects, scales: Scales, time: float) -> None:
        self.items, self.link, self.offsets, self.design = encoded
        self._effects, self._scales = effects, scales
        kinds, found = self.design.kinds, effects.find(self.design)
        self.unseen, prior = found < 0, scales.variances[kinds]
        self._slot = np.append(effects.slot, -1)[found]
        mean = np.append(effects.mean, 0)[found]
        # An effect is `_keep` times its part in the covariance, plus an independent part of variance `_free`.
        self._free = np.where(self.unseen, prior, np.append(effects.variance, 0)[found] * (self._slot < 0))
        self._keep, self._found = 1.0 * (self._slot >= 0), found
        self._fading: Any = 1.0
        if scales.rates.any() and time != effects.time:
            keep = np.exp(-scales.rates * min(abs(time - effects.time), 1e150))[kinds]
            mean, self._keep, self._fading = keep * mean, keep * self._keep, keep
            self._free = keep**2 * self._free + (1 - keep**2) * prior
        self.centre: Floats = self.offsets + self.design.times(mean)
        self.latent_variance: Floats = np.maximum(
            self.design.variances(self._free) + self._joint_variance(), 0
        )

    def _joint_variance(self) -> Floats:
        covariance = self._effects.covariance
        size, n = self.design.columns.shape
        total, joint = np.zeros(n), self._slot >= 0
        for part in _chunks(n, size**2 if size <= 8 else len(covariance)):
            columns, values = self.design.columns[:, part], self.design.values[:, part]
            if size <= 8:
                some = joint[columns].any(axis=1)
                slots, values = self._slot[columns[some]], values[some] * self._keep[columns[some]]
                total[part] = np.einsum("ji,ki,jki->i", values, values, covariance[slots[:, None], slots])
            else:
                slots, values = self._slot[columns], values * self._keep[columns]
                matrix = np.zeros((slots.shape[1], len(covariance)))
                matrix[np.arange(slots.shape[1]), slots] = values
                total[part] = np.einsum("ij,ij->i", matrix @ covariance, matrix)
        return total

    @cached_property
    def moments(self) -> Moments:
        return self.link.moments(self.centre, self.latent_variance)

    @cached_property
    def mean(self) -> Floats:
        return np.clip(self.moments.mean, self.items.low, self.items.high)

    @cached_property
    def slope(self) -> Floats:
        return np.where(self.items.low < self.items.high, self.moments.slope, 0)

    @cached_property
    def variance(self) -> Floats:
        return self.slope**2 * self.latent_variance

    def noise(self, outcomes: Ints) -> Floats:
        """The variance of one draw of each of these outcomes."""
        moments = Moments(*(part[outcomes] for part in self.moments))
        terms = self._scales.noise_terms(self.link.take(outcomes), self.offsets[outcomes], moments)
        noise: Floats = self._scales.noise @ terms * (self.slope[outcomes] > 0)
        return noise

    @cached_property
    def scale_errors(self) -> Floats:
        """The variances are only fitted. For each kind: how `centre` moves if its variance is one deviation off.

        By the delta method: the posterior mean's slope in ln σ² is P m / σ², where m holds that kind's effects.
        """
        effects, kinds = (
            self._effects,
            np.array([Kind.ROW, Kind.COLUMN, Kind.OWN, *range(Kind.SLOPE, len(Kind))]),
        )
        pulls = effects.mean / self._scales.variances[effects.kinds]
        errors = [np.zeros(len(self.centre))]
        for kind in np.intersect1d(kinds, effects.kinds):
            mine = pulls * (effects.kinds == kind)
            slopes = effects.variance * mine
            size = len(effects.joint)
            slopes[effects.joint] = np.einsum(
                "ij,j->i", effects.covariance[:size, :size], mine[effects.joint]
            )
            deviation = self._scale_deviation(kind)
            errors.append(deviation * self.design.times(self._fading * np.append(slopes, 0)[self._found]))
        return np.array(errors)

    def reach(self, z: Floats) -> Floats:
        """How far each mean moves when its latent value moves by z deviations."""
        return self.link.value(self.centre + z * np.sqrt(self.latent_variance)) - self.link.value(self.centre)

    def tails(self, outcomes: Ints) -> tuple[Floats, Floats]:
        """How far down and up each mean reaches at two deviations, as a multiple of what `variance` implies."""
        link, centre, radius = (
            self.link.take(outcomes),
            self.centre[outcomes],
            2 * np.sqrt(self.latent_variance[outcomes]),
        )
        mean, linear = self.moments.mean[outcomes], self.moments.slope[outcomes] * radius + 1e-300
        return (mean - link.value(centre - radius)) / linear, (link.value(centre + radius) - mean) / linear

    def interval(self, z: float) -> tuple[Floats, Floats]:
        """Of each mean, at z standard deviations.

        It spans the intervals of both scales, as means lie near a bound more often than the latent one expects.
        """
        radius = z * np.sqrt(self.latent_variance + (self.scale_errors**2).sum(axis=0))
        low, high = self.link.value(self.centre - radius), self.link.value(self.centre + radius)
        return np.minimum(low, self.mean - self.slope * radius), np.maximum(
            high, self.mean + self.slope * radius
        )

    def covariances(self, directions: Floats, outcomes: Ints, counted: Any = True) -> Floats:
        """Of each direction, a vector over `outcomes`, with each of those. `counted` marks the effects to count."""
        columns = self.design.columns[:, outcomes].T
        used, places = renumbered(columns, len(self._slot))
        matrix = _matrix(places, self.design.values[:, outcomes].T * self.slope[outcomes, None], len(used))
        loads = directions @ matrix
        shared = loads * (self._free * counted)[used]
        joint = np.flatnonzero(self._slot[used] >= 0)
        slots, keep = self._slot[used[joint]], self._keep[used[joint]]
        shared[:, joint] += ((loads[:, joint] * keep) @ self._effects.covariance[slots])[:, slots] * keep
        covariances: Floats = shared @ matrix.T
        return covariances

    def row_variances(self, rows: Rows) -> Floats:
        """The variance of what each row is expected to show. Very many sums are taken as uncorrelated."""
        if rows.sizes.max(initial=0) > 1:
            outcomes, places = np.unique(rows.indices, return_inverse=True)
            if len(rows) * len(outcomes) <= 4 * _SMALL or len(rows) == 1:
                matrix = Rows(rows.indptr, places, rows.data).dense(len(outcomes))
                variances: Floats = np.einsum("ij,ij->i", self.covariances(matrix, outcomes), matrix)
                return variances.clip(min=0)
        return rows.add_up(rows.data**2 * self.variance[rows.indices])

    def draw(self, rng: np.random.Generator, counted: Any = True) -> Floats:
        """One possible error of the means, from a mix of the ensemble."""
        ensemble = self._effects.ensemble
        mix = rng.standard_normal(ensemble.shape[1]) / np.sqrt(max(ensemble.shape[1], 1))
        return self.slope * self._latent_error(ensemble @ mix, rng, counted)

    def sampler(self) -> Callable[[np.random.Generator], Floats]:
        """Makes draws of the means, from the full covariance, and under other likely variances of the effects."""
        size = len(self._effects.joint)
        root = root_of(self._effects.covariance[:size, :size])
        prior = self.design.variances(self._scales.variances[self.design.kinds])
        # An error's logarithm moves with half that of the variance, as far as the data leave it to the prior.
        stretch = self._scale_deviation(Kind.OWN) / 2 * np.sqrt(np.minimum(self.latent_variance / prior, 1))

        def draw(rng: np.random.Generator) -> Floats:
            error = self._latent_error(np.append(root @ rng.standard_normal(size), 0), rng, True)
            error = (
                error * np.exp(stretch * rng.standard_normal())
                + rng.standard_normal(len(self.scale_errors)) @ self.scale_errors
            )
            return self.link.value(self.centre + error).clip(self.items.low, self.items.high)

        return draw

    def _scale_deviation(self, kind: int) -> float:
        """Of ln σ²: from 1 before any data, by the Fisher information in the effects of this kind."""
        seen = 1 - self._effects.marginals()[self._effects.kinds == kind] / self._scales.variances[kind]
        return float((1 + (seen.clip(0, 1) ** 2).sum() / 2) ** -0.5)

    def _latent_error(self, by_slot: Floats, rng: np.random.Generator, counted: Any) -> Floats:
        free = np.sqrt(self._free * counted) * rng.standard_normal(len(self._free))
        return self.design.times(self._keep * by_slot[self._slot] + free)


def _chunks(count: int, width: int) -> Iterator[slice]:
    step = max(_CHUNK // max(width, 1), 1)
    return (slice(start, start + step) for start in range(0, count, step))


def _matrix(columns: Ints, values: Floats, width: int) -> Any:
    """With these values in these columns of each row."""
    count, size = columns.shape
    if count * width <= max(_SMALL, 12 * columns.size):
        matrix = np.zeros((count, width))
        matrix[np.arange(count)[:, None], columns] = values
        return matrix
    from scipy.sparse import csr_array

    return csr_array((values.ravel(), columns.ravel(), np.arange(count + 1) * size), shape=(count, width))
