"""What feedback is worth: how much it would settle between the leading solution and its rivals."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .._models import Posterior
from .._problem import Rows, Step, offsets
from ..oracles import Solution
from ..oracles._toolkit import Bools, Floats, Ints
from ._protocol import Outlook
from ._tuning import TUNING

_TINY = 1e-200


class Information:
    """Some solutions under a posterior. The `leader` has the best expected value, and the rest are `gaps` behind.

    A rival whose gap g has the deviation s is expected to improve on the leader by EI = s φ(g/s) - g Φ(-g/s).
    Rivals that stand or fall together share theirs, and the sum of these `improvements` estimates the leader's
    regret. A report with variance V, and covariance C with a gap, takes C²/V from s², and so takes
    φ(g/s) / 2s * C²/V from EI. Its value is the sum of that over the rivals, as in the knowledge gradient
    (Frazier, Powell and Dayanik, 2009).

    Arrays by item cover only `items`, the few that the solutions hold or show.
    """

    def __init__(
        self, step: Step, posterior: Posterior, outlook: Outlook, solutions: Sequence[Solution]
    ) -> None:
        self._view, self._posterior = step.view, posterior
        self._shown = [] if step.view.audit_size else [step.view.rows(each) for each in solutions]
        self._rows = Rows.stack(self._shown)
        held = np.concatenate([each.indices for each in solutions])
        self.items, places = np.unique(np.append(held, self._rows.indices), return_inverse=True)
        amounts = np.concatenate([each.amounts for each in solutions])
        self._held = Rows(offsets([len(each.indices) for each in solutions]), places[: len(held)], amounts)
        self._rows = Rows(self._rows.indptr, places[len(held) :], self._rows.data)

        self.vectors = self._held.dense(len(self.items))
        weights = step.sign * self.vectors * step.volume[self.items]
        known = self.vectors @ step.known[self.items] + [each.offset for each in solutions]
        gains = weights @ posterior.mean[self.items] + step.sign * known
        self.leader = int(gains.argmax())
        self.gaps: Floats = gains[self.leader] - gains

        differences = weights - weights[self.leader]
        covariances = posterior.covariance(self.items, differences)
        reach = TUNING.optimism * _skews(differences, posterior, self.items)
        self.improvements, slopes = _improvements(self.gaps / reach, covariances @ differences.T)
        self.regret = float(self.improvements.sum())
        # Before any feedback the leader is arbitrary, so its items hardly deserve a second audit.
        self._unasked = 1 / (1 + outlook.times_pending(self.items) * (1 if outlook.observations else 4))
        self._signals = covariances.T * np.sqrt(slopes) * self._unasked[:, None]
        self._noise, variance = posterior.noise[self.items] / outlook.count, posterior.variance[self.items]
        self._variances = self._noise + variance + _TINY
        self._strengths: Floats = (self._signals**2).sum(axis=1)
        # So that an audit which settles nothing still goes to what is least known.
        least = (1e-6 * self._strengths.max(initial=0) + _TINY) / (variance.max(initial=0) or 1)
        self._strengths += least * self._unasked * variance

    @property
    def value_of_items(self) -> Floats:
        """Of seeing each of `items` alone."""
        values: Floats = self._strengths / self._variances
        return values

    def value_of_feedback(self) -> tuple[Floats, Ints | None]:
        """For each solution: the value of what it shows, and its best audit, where the learner picks one."""
        if (size := self._view.audit_size) is None:
            return self._value_of_rows(), None
        counts = self._held.sizes
        if not counts.any():
            return np.zeros(len(counts)), None
        present = np.arange(max(counts.max(), size)) < counts[:, None]
        places = np.zeros(present.shape, dtype=np.intp)
        places[present] = self._held.indices
        if not self._view.itemised:
            values, audits = self._best_sums(places, present, size)
            return values, self.items[audits]
        values = np.where(present, self.value_of_items[places], -1)
        best = np.argsort(-values, axis=1, kind="stable")[:, :size]
        audits = np.take_along_axis(places, best, axis=1)
        return np.take_along_axis(values, best, axis=1).clip(min=0).sum(axis=1), self.items[audits]

    def _value_of_rows(self) -> Floats:
        """The values of each solution's rows, added up."""
        rows = self._rows.dense(len(self.items))
        variances = rows**2 @ self._noise + (self._posterior.covariance(self.items, rows) * rows).sum(axis=1)
        owners = np.arange(len(self._shown)).repeat([len(each) for each in self._shown])
        values = ((rows @ self._signals) ** 2).sum(axis=1) / (variances + _TINY)
        return np.bincount(owners, values, len(self._shown)).astype(float)

    def _best_sums(self, places: Ints, present: Bools, size: int) -> tuple[Floats, Ints]:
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


def _skews(differences: Floats, posterior: Posterior, items: Ints) -> Floats:
    """How much further than a Gaussian each rival's lead can reach. A mean has little room towards a near bound."""
    mean, variance = posterior.mean[items], posterior.variance[items]
    down, up = ((posterior.quantile(z)[items] - mean) / (z * np.sqrt(variance) + _TINY) for z in (-2, 2))
    shares = differences**2 * variance / (variance.max(initial=0) or 1) + _TINY
    skews: Floats = (shares * np.where(differences > 0, up, down).clip(0.1, 3)).sum(axis=1) / (
        shares.sum(axis=1) + _TINY
    )
    return np.maximum(skews, 0.1)


def _improvements(gaps: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Each rival's share of expected improvement, and the slope of that in the variance of the rival's gap."""
    from scipy.special import ndtr

    deviations = np.sqrt(np.maximum(covariance.diagonal(), _TINY))
    z = np.minimum(gaps / deviations, 8)
    heights = deviations * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    improvements = heights - deviations * z * ndtr(-z)
    overlaps = (covariance / deviations / deviations[:, None]).clip(0, 1) ** 2
    shares = (
        improvements / np.maximum(overlaps @ improvements, improvements) * (covariance.diagonal() > _TINY)
    )
    return shares * improvements, shares * heights / (2 * deviations**2)
