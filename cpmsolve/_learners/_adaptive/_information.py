"""What feedback is worth: how much it would settle between the leading solution and its rivals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._belief import TUNING, Prediction
from ..._problem import Rows, Step, offsets
from ...oracles import Solution
from ...oracles._toolkit import Floats, Ints

_TINY = 1e-200


class Information:
    """Some solutions under a prediction. The `leader` has the best expected value, and the rest are `gaps` behind.

    A rival whose gap g has the deviation s is expected to improve on the leader by EI = s φ(g/s) - g Φ(-g/s).
    Rivals that stand or fall together share theirs, and the sum of these `improvements` estimates the leader's
    regret. A report with variance V, and covariance C with a gap, takes C²/V from s², and so takes
    φ(g/s) / 2s * C²/V from EI. Its value is the sum of that over the rivals.

    `lasting` marks the effects that are worth learning, and `claims` the outcomes that feedback is due on.
    """

    def __init__(
        self,
        step: Step,
        prediction: Prediction,
        solutions: Sequence[Solution],
        views: Sequence[Rows],
        lasting: Any,
        claims: Ints,
    ) -> None:
        self._prediction, self._views, self._view = prediction, views, step.view
        self._rows = Rows.stack(views)
        # All that follows is over `outcomes`, the few that the solutions touch, and indexed by place in them.
        items = _stacked(solutions)
        self.outcomes, places = np.unique(np.append(items.indices, self._rows.indices), return_inverse=True)
        self._items = Rows(items.indptr, places[: len(items.indices)], items.data)
        self._row_places = places[len(items.indices) :]

        self.vectors = vectors = self._items.dense(len(self.outcomes))
        known = np.array([solution.offset for solution in solutions])
        if step.game.weighs:
            known = known + vectors @ step.game.known[self.outcomes]
            vectors = vectors * step.game.volume[self.outcomes]
        gains = step.sign * (vectors @ prediction.mean[self.outcomes] + known)
        self.leader = int(gains.argmax())
        self.gaps: Floats = gains[self.leader] - gains

        differences = vectors - vectors[self.leader]
        covariances = prediction.covariances(differences, self.outcomes, lasting)
        optimism = TUNING.optimism * _skews(step.sign * differences, prediction, self.outcomes)
        self.improvements, weights = _improvements(
            self.gaps / optimism, covariances @ differences.T, self.leader
        )
        unclaimed = 1 / (1 + claims.searchsorted(self.outcomes, "right") - claims.searchsorted(self.outcomes))
        self._signals = covariances.T * weights * unclaimed[:, None]  # C √(φ/2s), by outcome and rival
        self._noise = prediction.noise(self.outcomes)
        self._variances = self._noise + prediction.variance[self.outcomes] + _TINY
        self._strengths: Floats = (self._signals**2).sum(axis=1)
        # So that an audit which settles nothing still goes to what is least known.
        self._strengths += (
            (1e-6 * self._strengths.max(initial=0) + _TINY)
            * unclaimed
            * _relative(prediction.variance[self.outcomes])
        )

    @property
    def value_of_outcomes(self) -> Floats:
        """Of seeing each of `outcomes` alone."""
        return self._strengths / self._variances

    def value_of_feedback(self) -> tuple[Floats, Ints | None]:
        """For each solution: the value of what it shows, and its best audit, where the learner picks one."""
        if (size := self._view.audit_size) is None:
            return self._value_of_views(), None
        counts = self._items.sizes
        present = np.arange(max(counts.max(), size)) < counts[:, None]
        places = np.zeros(present.shape, dtype=np.intp)
        places[present] = self._items.indices
        if not present.any():
            return np.zeros(len(counts)), None
        if self._view.itemised:
            values = np.where(present, self.value_of_outcomes[places], -1)
            best = np.argsort(-values, axis=1, kind="stable")[:, :size]
            values, audits = (
                np.take_along_axis(values, best, 1).clip(min=0).sum(axis=1),
                np.take_along_axis(places, best, 1),
            )
        else:
            values, audits = self._best_sums(places, present, size)
        return values, self.outcomes[audits]

    def _value_of_views(self) -> Floats:
        """The values of a solution's rows, added up."""
        rows, places = self._rows, self._row_places
        shown = np.flatnonzero(rows.sizes)
        if not len(shown):
            return np.zeros(len(self._views))
        signals = np.add.reduceat(rows.data[:, None] * self._signals[places], rows.indptr[shown])
        variances = (
            rows.add_up(rows.data**2 * self._noise[places]) + self._prediction.row_variances(rows) + _TINY
        )
        owners = np.arange(len(self._views)).repeat([len(view) for view in self._views])
        values = np.bincount(owners[shown], (signals**2).sum(axis=1) / variances[shown], len(self._views))
        return values.astype(np.float64, copy=False)

    def _best_sums(self, places: Ints, present: Any, size: int) -> tuple[Floats, Ints]:
        """Each solution's audit grows by the item that adds most. One with too few items has the value 0."""
        signals, each = self._signals[places], np.arange(len(places))
        # What each item would add to the audit's squared signal, and to its variance.
        strength, variance = np.where(present, self._strengths[places], -np.inf), self._variances[places]
        audits = np.empty((len(places), size), dtype=np.intp)
        total_strength, total_variance = np.zeros((2, len(places), 1))
        for turn in range(size):
            pick = ((total_strength + strength) / (total_variance + variance)).argmax(axis=1)
            audits[:, turn] = places[each, pick]
            total_strength = total_strength + strength[each, pick, None]
            total_variance = total_variance + variance[each, pick, None]
            strength = strength + 2 * (signals @ signals[each, pick, :, None])[..., 0]
            strength[each, pick] = -np.inf
        return np.maximum(total_strength / total_variance, 0)[:, 0], audits


def _skews(differences: Floats, prediction: Prediction, outcomes: Ints) -> Floats:
    """How much further than a Gaussian each rival's lead can reach. A mean has little room towards a near bound."""
    down, up = prediction.tails(outcomes)
    weights = differences**2 * _relative(prediction.variance[outcomes]) + _TINY
    skews: Floats = (weights * np.where(differences > 0, up, down).clip(0.1, 3)).sum(axis=1)
    return np.where(differences.any(axis=1), skews / (weights.sum(axis=1) + _TINY), 1)


def _relative(values: Floats) -> Floats:
    return values / (values.max(initial=0) or 1)


def _stacked(solutions: Sequence[Solution]) -> Rows:
    items = np.concatenate([solution.indices for solution in solutions])
    sets = all(solution.is_set for solution in solutions)
    amounts = np.ones(len(items)) if sets else np.concatenate([solution.amounts for solution in solutions])
    return Rows(offsets([len(solution.indices) for solution in solutions]), items, amounts)


def _improvements(gaps: Floats, covariance: Floats, leader: int) -> tuple[Floats, Floats]:
    """Each rival's share of expected improvement, and the root of its slope in the variance of the rival's gap."""
    from scipy.special import ndtr

    deviations = np.sqrt(np.maximum(covariance.diagonal(), _TINY))
    z = np.minimum(gaps / deviations, 8)
    heights = deviations * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    improvements = heights - deviations * z * ndtr(-z)
    overlaps = (covariance / deviations / deviations[:, None]).clip(0, 1) ** 2
    shares = improvements / np.maximum(overlaps @ improvements, improvements)
    shares[leader] = 0
    return shares * improvements, np.sqrt(shares * heights / 2) / deviations
