"""A Gaussian process on the features, so that like items have like means."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._calibration import Calibration
from .._items import ALL, Items
from .._keys import Keys, find
from .._tuning import TUNING
from ._base import Evidence, Term, Weights
from ._nystrom import Nystrom, feature_count

if TYPE_CHECKING:
    from scipy.sparse import coo_array

_MOST_ALIKE = 24  # names whose likeness is fitted; more would need more data than they come with


@dataclass(frozen=True, eq=False, kw_only=True)
class Kernel(Term):
    """A Gaussian process with automatic relevance determination (Rasmussen and Williams, 2006).

    Each name on its side has a function of its own. These covary by a fitted matrix, as in coregionalisation
    (Bonilla, Chai and Williams, 2008), so that one handler's success says something of the others.
    """

    functions: Nystrom
    most: int
    """The most basis functions."""
    relevance: Floats
    """By feature: a factor on its squared distances."""
    alike: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    likeness: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """The covariance of those names' functions."""

    @classmethod
    def of(
        cls,
        standing: Items,
        reads: tuple[int, ...],
        most: int,
        *,
        side: int = ALL,
        size: float = TUNING.kernel,
    ) -> Kernel:
        """On the features of the sides that it `reads`."""
        relevance = np.ones(feature_count(standing, reads))
        functions = Nystrom.of(reads, standing, standing, relevance, min(most, TUNING.first_rank))
        return cls(size=size, side=side, functions=functions, most=most, relevance=relevance)

    @property
    def width(self) -> int:
        return int(self.functions.projection.shape[1])

    def basis(self, items: Items, calibration: Calibration) -> tuple[Ints, Floats]:
        return self.functions.at(items)

    def precision(self, names: Keys) -> Floats | coo_array:
        from scipy.sparse import eye_array, kron

        if not len(self.alike) or not 1 < len(names) <= _MOST_ALIKE:
            return super().precision(names)
        return kron(np.linalg.inv(self._covariance(names)), eye_array(self.width), format="coo")

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        # Where no outcome comes again, only features can teach. A run of failures must not rule that out.
        stream = self.side != ALL and not len(evidence.sites.entry)
        kernel = replace(self, worth=TUNING.guessed_kernel if stream else TUNING.guessed_weights)
        if 1 < len(weights.names) <= _MOST_ALIKE:
            kernel = kernel._with_likeness(weights, evidence)
        else:
            kernel = Term.refitted(kernel, weights, evidence)
        if not evidence.effort.bases:
            return kernel
        relevance, seen = self._fitted_relevance(weights), evidence.reports.items
        # More functions than a name has entries could not be told apart, and a refit costs the cube of them.
        rank = min(self.most, TUNING.first_rank + len(seen) // max(len(weights.names), 1))
        functions = Nystrom.of(self.functions.sides, seen, evidence.standing, relevance, rank)
        return replace(kernel, relevance=relevance, functions=functions)

    def _covariance(self, names: Keys) -> Floats:
        """Between these names' weights on one basis function. A newcomer is like no other."""
        covariance, place = self.variance * np.eye(len(names)), find(names, self.alike)
        known = np.flatnonzero(place >= 0)
        covariance[np.ix_(known, known)] = self.likeness[np.ix_(place[known], place[known])]
        return covariance

    def _with_likeness(self, weights: Weights, evidence: Evidence) -> Self:
        """MacKay's step for a covariance matrix, taken where the prior is white."""
        slots, count = weights.slots, len(weights.names)
        root = np.linalg.cholesky(self._covariance(weights.names))
        whiten = np.linalg.inv(root)
        left = whiten @ weights.solver.covariance(slots[:, None], slots[None]).sum(axis=2) @ whiten.T
        values, vectors = np.linalg.eigh(self.width * np.eye(count) - left)
        determined, mean = values.clip(min=0), whiten @ weights.mean
        common = self.stepped(
            self.variance * float((mean**2).sum()), float(determined.sum()), evidence
        ).variance
        # The data on each pair of names are few, so it leans towards their being unrelated.
        worth = TUNING.guessed_likeness * count
        back = root @ vectors / np.sqrt(determined + worth) @ vectors.T
        likeness = back @ (mean @ mean.T + worth * common * whiten @ whiten.T) @ back.T
        return replace(self, fitted=float(likeness.diagonal().mean()), alike=weights.names, likeness=likeness)

    def _fitted_relevance(self, weights: Weights) -> Floats:
        """MacKay's step again: along each feature, the fit's squared slope over what the prior expects of a fit."""
        slots, mean = weights.slots[:_MOST_ALIKE], weights.mean[:_MOST_ALIKE]
        prior = self._covariance(weights.names[:_MOST_ALIKE]).trace() * np.eye(self.width)
        found, expected = (
            mean.T @ mean,
            prior - sum(weights.solver.covariance(each[:, None], each) for each in slots),
        )
        if min(found.trace(), expected.trace()) <= 0:
            return self.relevance
        slopes, expected_slopes = (
            self.functions.squared_slopes(each / each.trace()) for each in (found, expected)
        )
        determined = expected.trace() / self.variance / max(expected_slopes.sum(), 1e-300)
        step = (determined * slopes + TUNING.guessed_relevance) / (
            determined * expected_slopes + TUNING.guessed_relevance
        )
        relevance: Floats = (self.relevance * step.clip(1 / 3, 3)) ** TUNING.relevance_kept
        return relevance.clip(0.01, 30 * len(relevance))
