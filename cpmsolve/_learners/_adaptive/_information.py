"""What feedback is worth: how much it would settle between the leading solution and its rivals."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..._belief import Posterior, density
from ..._model import Rows, offsets
from ...oracles import Solution
from ...oracles._arrays import Floats, Ints
from ...oracles._solution import is_set

_DOUBT = 1.25  # widens the rivals' chances: a mean seen low a few times has a longer tail than a Gaussian's
_FIRST_CLAIM = 3  # before any data the leader is arbitrary, so its items deserve no second audit yet
_TINY = 1e-100


class Contest:
    """A pool of solutions under the posterior. `sign` turns their values into gains.

    A rival is `gaps` behind the leader, give or take its deviation, and so has an expected improvement
    over it. Rivals that stand or fall together share theirs. `stakes` are those shares, and their sum
    estimates the leader's regret.
    """

    def __init__(
        self,
        posterior: Posterior,
        solutions: Sequence[Solution],
        views: Sequence[Rows],
        sign: int,
        awaited: Callable[[Ints], Floats],
    ) -> None:
        self._posterior, self._views = posterior, views
        self._rows = Rows.stack(views) if views else Rows.none()
        # All that follows is over `_outcomes`, the few that the pool touches, and indexed by place in them.
        items = _stacked(solutions)
        self._outcomes, places = np.unique(np.append(items.indices, self._rows.indices), return_inverse=True)
        self._items = Rows(items.indptr, places[: len(items.indices)], items.data)
        self._row_places = places[len(items.indices) :]

        vectors = self._items.dense(len(self._outcomes))
        known = np.array([solution.offset for solution in solutions])
        gains = sign * (vectors @ posterior.mean[self._outcomes] + known)
        self.leader = int(gains.argmax())
        self.gaps: Floats = gains[self.leader] - gains

        differences = vectors - vectors[self.leader]
        covariances = posterior.covariances(differences, self._outcomes)
        self.stakes, weights = _stakes(self.gaps, covariances @ differences.T, self.leader)
        unclaimed = 1 / (1 + (1 if posterior.count else _FIRST_CLAIM) * awaited(self._outcomes))
        self._bearing = covariances.T * weights * unclaimed[:, None]  # of each outcome on each rival
        self._noise = posterior.noise(self._outcomes)
        self._spread = self._noise + posterior.variance[self._outcomes]
        self._relevance: Floats = (self._bearing**2).sum(axis=1)

    def worth_of_each_outcome(self) -> tuple[Ints, Floats]:
        """The pool's outcomes, and the worth of seeing each alone."""
        return self._outcomes, self._relevance / self._spread

    def worth_of_views(self) -> Floats:
        """The worth of each solution's feedback: the fall in expected regret per step, its rows added up."""
        rows, places = self._rows, self._row_places
        shown = np.flatnonzero(rows.sizes)
        if not len(shown):
            return np.zeros(len(self._views))
        bearing = np.add.reduceat(rows.data[:, None] * self._bearing[places], rows.indptr[shown])
        spread = rows.add_up(rows.data**2 * self._noise[places]) + self._posterior.row_variances(rows)
        owners = np.arange(len(self._views)).repeat([len(view) for view in self._views])
        worth = np.bincount(owners[shown], (bearing**2).sum(axis=1) / spread[shown], len(self._views))
        return worth.astype(np.float64, copy=False)

    def best_audits(self, size: int) -> tuple[Ints, Floats]:
        """Each solution's audit, picked an item at a time, and its worth. That is 0 if it has too few items."""
        counts = self._items.sizes
        if counts.max() < size:
            return np.zeros((len(counts), size), dtype=np.intp), np.zeros(len(counts))
        present = np.arange(counts.max()) < counts[:, None]
        places = np.zeros(present.shape, dtype=np.intp)
        places[present] = self._items.indices
        bearing = self._bearing[places]
        # What each item would add to the audit's squared bearing on the rivals, and to its variance.
        signal, variance = np.where(present, self._relevance[places], -np.inf), self._spread[places]
        each, audits = np.arange(len(counts)), np.empty((len(counts), size), dtype=np.intp)
        total_signal, total_variance = np.zeros((2, len(counts), 1))
        for turn in range(size):
            pick = ((total_signal + signal) / (total_variance + variance)).argmax(axis=1)
            audits[:, turn] = places[each, pick]
            total_signal = total_signal + signal[each, pick, None]
            total_variance = total_variance + variance[each, pick, None]
            signal = signal + 2 * (bearing @ bearing[each, pick, :, None])[..., 0]
            signal[each, pick] = -np.inf
        return self._outcomes[audits], np.maximum(total_signal / total_variance, 0)[:, 0]


def _stacked(solutions: Sequence[Solution]) -> Rows:
    items = np.concatenate([solution.indices for solution in solutions])
    sets = all(is_set(solution) for solution in solutions)
    amounts = np.ones(len(items)) if sets else np.concatenate([solution.amounts for solution in solutions])
    return Rows(offsets([len(solution.indices) for solution in solutions]), items, amounts)


def _stakes(gaps: Floats, covariance: Floats, leader: int) -> tuple[Floats, Floats]:
    """Each rival's stake, and its weight: the stake falls by weight² per unit of its gap's variance removed."""
    from scipy.special import ndtr

    deviations = np.sqrt(np.maximum(covariance.diagonal(), _TINY))
    z = np.minimum(gaps / (_DOUBT * deviations), 8)
    heights = deviations * density(z)
    improvements = heights - deviations * z * ndtr(-z)
    overlaps = (np.maximum(covariance, 0) / deviations / deviations[:, None]) ** 2
    shares = improvements / np.maximum(overlaps @ improvements, improvements)
    shares[leader] = 0
    return shares * improvements, np.sqrt(shares * heights / 2) / deviations
