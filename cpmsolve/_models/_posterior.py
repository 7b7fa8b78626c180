"""The default model's posterior for one step."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..oracles._toolkit import Floats, Ints
from ._fit import Fit
from ._items import Items
from ._linearised import Latent, Layout
from ._link import Moments
from ._protocol import Posterior
from ._threads import one_thread

_DRAWS = 40  # for variances that the solver only approximates


class Belief(NamedTuple):
    """A fit, and what it says of some items."""

    fit: Fit
    items: Items
    layout: Layout
    latent: Latent
    moments: Moments
    staleness: Floats
    """The latent variance that each item has gained while unseen."""


class LatentPosterior(Posterior):
    """Gaussian on the latent scale, and bent by the link. Nothing is worked out until it is read.

    Args:
        belief: Works out the belief.
        passing: Whether the effects of names that come once and go count as uncertainty.
    """

    def __init__(self, belief: Callable[[], Belief], *, passing: bool = True) -> None:
        self._work, self._passing = belief, passing

    @cached_property
    def mean(self) -> Floats:  # type: ignore[override]
        fit, items, layout, latent, moments, _ = self._belief
        if fit.seen:
            return self._within_bounds(moments.mean)
        # Before any report it is the first guess as it was given, which a skewed link would distort.
        as_given = ~np.isnan(items.guess) & (items.baseline == 0)
        return self._within_bounds(np.where(as_given, items.guess, layout.link.value(latent.centre)))

    @cached_property
    def variance(self) -> Floats:  # type: ignore[override]
        return self._belief.moments.slope**2 * self._latent_variance

    @cached_property
    def noise(self) -> Floats:  # type: ignore[override]
        belief = self._belief
        return belief.fit.likelihood.variance(belief.layout.link, belief.moments)

    def covariance(self, items: Ints, weights: Floats) -> Floats:
        belief = self._belief
        slope, design = belief.moments.slope[items], belief.layout.design.take(items)
        sums, own = weights * slope, design.blocks[0]
        with one_thread:
            covariance = belief.fit.solver.covariances(design, sums)
            for block in design.blocks[1:]:
                if (block.recurring or self._passing) and not block.slots.all():
                    covariance += block.covariances(sums, block.unlearned[block.name, 0])
            covariance += own.covariances(sums, self._apart[items])
        return covariance * slope

    def draw(self, rng: np.random.Generator) -> Floats:
        return self._value(self._error(rng))

    def quantile(self, z: float | Floats) -> Floats:
        """Under a straight link it may pass a bound, so that items beyond it keep their order."""
        belief = self._belief
        value = belief.layout.link.value(belief.latent.centre + z * np.sqrt(self._latent_variance))
        return value if belief.fit.calibration.straight else self._within_bounds(value)

    def interval(self, z: float) -> tuple[Floats, Floats]:
        variance, (fit, items, layout, *_) = self._latent_variance, self._belief
        if not fit.solver.exact_variances(moving=bool(fit.drifts)):
            rng = np.random.default_rng(0)
            variance = np.maximum(variance, sum(self._error(rng) ** 2 for _ in range(_DRAWS)) / _DRAWS)
        unsettled = fit.unsettled(layout)
        reach = z * np.sqrt(variance + sum(term.doubt(items, unsettled) for term in fit.terms))
        return self._value(-reach), self._value(reach)

    def lasting(self) -> Posterior:
        if not self._passing:
            return self
        lasting = LatentPosterior(lambda: self._belief, passing=False)
        lasting.has_scale, lasting.memory = self.has_scale, self.memory
        return lasting

    @cached_property
    def _belief(self) -> Belief:
        with one_thread:
            return self._work()

    @cached_property
    def _latent_variance(self) -> Floats:
        variance = self._belief.latent.variance + self._belief.staleness
        for block in self._belief.layout.design.blocks:
            if self._passing and not block.recurring:
                variance += block.unlearned_variances()
        return variance

    @cached_property
    def _apart(self) -> Floats:
        """The latent variance that is each outcome's alone, and not the solver's."""
        fit, _, layout, *_, staleness = self._belief
        own = layout.design.blocks[0]
        apart: Floats = (
            fit.unsettled_offsets(layout)
            + staleness
            + own.unlearned[own.name, 0] * (own.recurring or self._passing)
        )
        return apart

    def _error(self, rng: np.random.Generator) -> Floats:
        """A draw of the latent values, less their centres."""
        design = self._belief.layout.design
        own, *shared = design.blocks
        with one_thread:
            error = design @ self._belief.fit.solver.error(rng)
            for block in shared:
                if (block.recurring or self._passing) and not block.slots.all():
                    error += block.times(np.sqrt(block.unlearned) * rng.standard_normal(block.slots.shape))
        return error + np.sqrt(self._apart) * rng.standard_normal(len(own.slots))[own.name]

    def _value(self, error: Floats) -> Floats:
        return self._within_bounds(self._belief.layout.link.value(self._belief.latent.centre + error))

    def _within_bounds(self, means: Floats) -> Floats:
        return np.minimum(np.maximum(means, self._belief.items.low), self._belief.items.high)
