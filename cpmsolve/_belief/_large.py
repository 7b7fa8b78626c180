"""The posterior for many outcomes, in memory linear in their number.

The mean is a ridge regression on the latest records, by conjugate gradients. Older records are kept as one
made-up observation per outcome. Of the covariance, only each effect's and each outcome's variance is kept.
"""

from __future__ import annotations

import copy
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from .._model import Rows
from ..oracles._arrays import Floats, Ints
from ._base import Posterior, Sampler
from ._prior import OWN, Prior

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LEAST_WINDOW = 100_000  # entries of the feedback matrices


class LargePosterior(Posterior):
    """A doubt is a variance in units of the range. Between refits, only the outcomes that are seen move."""

    _remembered: ClassVar[tuple[str, ...]] = (
        *Posterior._remembered,
        *("_window", "_room", "_summary", "_effect_doubt", "_own_doubt"),
    )
    draws = 20
    _refit_growth = 1.07  # the effects move only at a refit

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior)
        # Rows over outcomes in units of their range, and below each its value, weight, scatter and repeats.
        self._window: list[tuple[Rows, Floats]] = []
        self._capacity = self._room = max(_LEAST_WINDOW, prior.n)
        self._summary = np.zeros((2, prior.n))  # weight, and weight times value
        self._set_doubts(prior.design(), np.zeros(prior.n), np.zeros(OWN + 1))

    def covariances(self, directions: Floats, outcomes: Ints) -> Floats:
        prior, own = self.prior, self._own_doubt[outcomes]
        design, width = prior.design(outcomes), prior.width[outcomes]
        exposure = width * own / prior.variances[OWN]
        shared = design @ (self._effect_doubt[:, None] * (design.T @ (directions * exposure).T))
        covariances: Floats = directions * np.minimum(width**2 * own, self.variance[outcomes])
        covariances += shared.T * exposure
        return covariances

    def row_variances(self, rows: Rows) -> Floats:
        return rows.add_up(rows.data**2 * self.variance[rows.indices])

    def draw(self, rng: np.random.Generator) -> Floats:
        return _draw(self.prior, self._effect_doubt, self._own_doubt, rng)

    def frozen(self) -> Sampler:
        return partial(_draw, copy.copy(self.prior), self._effect_doubt, self._own_doubt)

    def _record(self, rows: Rows, average: Floats, weights: Floats, scatter: Floats, repeats: int) -> None:
        scaled = Rows(rows.indptr, rows.indices, rows.data * self.prior.width[rows.indices])
        facts = average - rows @ self.prior.centre, weights, scatter, np.full(len(rows), repeats)
        self._window.append((scaled, np.array(facts)))
        self._room -= len(rows.indices)
        if self._room < 0:
            self._refit_at = min(self._refit_at, self.count)

    def _update(self, rows: Rows, average: Floats, noise: Floats) -> None:
        """Each outcome learns from its rows as if the others in them were noise."""
        row = rows.row_of_entry
        others = (noise + self.row_variances(rows))[row] - rows.data**2 * self.variance[rows.indices]
        slopes = rows.data / np.maximum(others, noise[row])
        outcomes, places = np.unique(rows.indices, return_inverse=True)
        pull = np.bincount(places, slopes * (average - rows @ self.mean)[row])
        self.mean, self.variance = self.mean.copy(), self.variance.copy()
        self.variance[outcomes] = 1 / (1 / self.variance[outcomes] + np.bincount(places, slopes * rows.data))
        self.mean[outcomes] += self.variance[outcomes] * pull

    def _refit(self, *, thorough: bool) -> None:
        parts, facts = zip(*self._window, strict=True)
        self._window = [(Rows.stack(parts), np.hstack(facts))]
        for _ in range(5 if thorough else 1):
            self._regress(*self._window[0])
        if self._room < 0:
            self._summarise(*self._window[0])

    def _regress(self, rows: Rows, facts: Floats) -> None:
        """One Gauss-Newton step for the means, and one empirical Bayes step for the scales."""
        from scipy.sparse import diags_array, hstack

        prior, recent = self.prior, len(rows)
        values, weights, scatter, repeats = facts
        old = np.flatnonzero(self._summary[0])
        rows = Rows.stack([rows, Rows.each(old)])
        values = np.append(values, self._summary[1, old] / self._summary[0, old])
        precisions = np.append(weights, self._summary[0, old]) / prior.dispersion
        seen, places = np.unique(rows.indices, return_inverse=True)
        design, offset = prior.linearised()

        # The unknowns are the effects, then the seen outcomes' own parts. They and the noise are scaled to 1.
        kinds = np.append(prior.kinds, np.full(len(seen), OWN))
        scales, roots = np.sqrt(prior.variances[kinds]), np.sqrt(precisions)
        matrix = Rows(rows.indptr, places, rows.data * roots[rows.row_of_entry]).sparse(len(seen))
        system = hstack([matrix @ design[seen], matrix], format="csr") @ diags_array(scales)
        targets = roots * (values - rows @ offset)
        own = ((self.mean - prior.centre) / prior.width - prior.shared())[seen]
        fitted = _ridge(system, targets, np.append(prior.effects, own) / scales)
        # Fitting data made up from the prior shows how much a fit can see, with no matrix to invert.
        rng = np.random.default_rng(self.count)
        truth = rng.standard_normal(len(kinds))
        made_up = system @ truth + rng.standard_normal(len(rows))
        found = _ridge(system, made_up, np.zeros(len(kinds)))

        prior.effects, own = np.split(scales * fitted, [len(prior.kinds)])
        means = prior.shared()
        means[seen] += own
        self.mean = prior.centre + prior.width * means
        squares = rows.data**2
        blur = prior.variances[OWN] * (rows.add_up(squares)[rows.row_of_entry] - squares)
        measured = np.bincount(rows.indices, squares / (1 / precisions[rows.row_of_entry] + blur), prior.n)
        misfit = ((targets - system @ fitted)[:recent] ** 2).sum()
        errors = np.bincount(kinds, (scales * (truth - found)) ** 2)
        prior.rescale(
            np.bincount(kinds, (scales * fitted) ** 2),
            np.bincount(kinds, found**2),
            prior.dispersion * misfit + scatter.sum(),
            ((made_up - system @ found)[:recent] ** 2).sum() + repeats.sum() - recent,
        )
        self._set_doubts(design, np.asarray(measured), np.asarray(errors))

    def _set_doubts(self, design: csr_array, measured: Floats, errors: Floats) -> None:
        """Variances from the precision with which each outcome was `measured`.

        They overlook that sums confound effects, so each kind's are raised to the made-up fit's `errors`.
        """
        prior, squared = self.prior, design.power(2)
        spreads, own = prior.variances[prior.kinds], prior.variances[OWN]
        unseen = 1 / (1 + own * measured)
        doubt = 1 / (1 / spreads + squared.T @ (measured * unseen))
        shortfall = errors[prior.kinds] / np.bincount(prior.kinds, doubt)[prior.kinds]
        self._effect_doubt: Floats = np.clip(doubt * shortfall, doubt, spreads)
        self._own_doubt: Floats = own * unseen
        self.variance = prior.width**2 * (self._own_doubt + unseen**2 * (squared @ self._effect_doubt))

    def _summarise(self, rows: Rows, facts: Floats) -> None:
        """Swap the older records for made-up observations that pull on the current mean just as they do."""
        prior = self.prior
        cut = int(np.searchsorted(rows.indptr, len(rows.indices) - self._capacity // 2))
        old, kept = rows.take(np.arange(cut)), rows.take(np.arange(cut, len(rows)))
        means = (self.mean - prior.centre) / prior.width
        values, weights = facts[:2, :cut]
        matrix = old.sparse(prior.n)
        weight = matrix.power(2).T @ weights
        self._summary = self._summary + np.array(
            [weight, weight * means + matrix.T @ (weights * (values - old @ means))]
        )
        self._window, self._room = [(kept, facts[:, cut:].copy())], self._capacity - len(kept.indices)


def _ridge(system: csr_array, targets: Floats, start: Floats) -> Floats:
    """Minimises |system @ x - targets|² + |x|²."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    transposed = system.T
    normal = LinearOperator((len(start),) * 2, lambda x: transposed @ (system @ x) + x, dtype=float)
    jacobi = diags_array(1 / (1 + system.power(2).sum(axis=0)))
    gradient = transposed @ (targets - system @ start) - start
    # The tolerance is absolute, or strong data would hide how the prior divides it among the effects.
    step: Floats = cg(normal, gradient, rtol=0, atol=0.03 * len(start) ** 0.5, maxiter=300, M=jacobi)[0]
    return start + step


def _draw(prior: Prior, effect_doubt: Floats, own_doubt: Floats, rng: np.random.Generator) -> Floats:
    moved = prior.effects + np.sqrt(effect_doubt) * rng.standard_normal(len(effect_doubt))
    # Where an outcome was measured itself, its own part makes up for an error in the shared one.
    shared = own_doubt / prior.variances[OWN] * (prior.shared(moved) - prior.shared())
    error: Floats = prior.width * (shared + np.sqrt(own_doubt) * rng.standard_normal(prior.n))
    return error
