"""Effects of names: the common level, each row's, each column's, and each outcome's own."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Self

from .._items import OWN
from ._base import Evidence, Term, Weights


@dataclass(frozen=True, eq=False, kw_only=True)
class Effect(Term):
    """A random intercept for each name on one side. One report on a row so informs all of that row's pairs."""

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        if len(weights.names) > 1:
            return super().refitted(weights, evidence)
        # One weight cannot show that its kind is small, only that it may be large.
        return replace(self, fitted=max(self.size**2, float((weights.mean**2).sum())))


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnEffect(Term):
    """What the other terms leave, so that with enough data any table of means can be learned."""

    side: int = OWN

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        # The offsets were fitted to the same reports. As in the EM algorithm, their variance makes up for that.
        sites = evidence.sites
        hidden = (self.variance * sites.precision) ** 2 @ sites.offset_variance
        if evidence.own_timescale < math.inf:
            weights = weights._replace(solver=weights.solver.beside_drift())
        determined = self.determined(weights, fading=evidence.fading)
        return self.stepped(float((weights.mean**2).sum() + hidden), determined, evidence)
