"""The posterior with its full covariance. It takes n² memory, however many records there are."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

import numpy as np

from .._model import Rows
from ..oracles._arrays import Floats, Ints
from ._base import Posterior, Sampler
from ._bounds import refined_sites
from ._prior import OWN, Prior
from ._threads import one_thread

_BLOCK = 64  # rows in one update


class DensePosterior(Posterior):
    """The covariance is `_root @ _root.T`, which rounding cannot make indefinite."""

    _remembered: ClassVar[tuple[str, ...]] = (
        *Posterior._remembered,
        *("_root", "_gram", "_moment", "_squares", "_sites"),
    )
    draws = 200
    _root: Floats

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior)
        self._refit_growth = 1.15 + prior.n / 8000  # a refit costs n³
        # A'WA, A'Wy and y'Wy, for outcomes measured from the prior's centre in units of their range.
        self._gram = np.zeros((prior.n, prior.n))
        self._moment = np.zeros(prior.n)
        self._squares = 0.0
        self._sites = np.zeros((2, prior.n))
        with one_thread():
            self._set_root(_prior_root(prior))

    def covariances(self, directions: Floats, outcomes: Ints) -> Floats:
        root = self._root[outcomes]
        return directions @ root @ root.T

    def row_variances(self, rows: Rows) -> Floats:
        if rows.sizes.max(initial=0) <= 1:
            return rows.add_up(rows.data**2 * self.variance[rows.indices])
        if len(rows) == 1:
            return _row_squares(rows.data[None] @ self._root[rows.indices])
        return _row_squares(rows.sparse(self.prior.n) @ self._root)

    def draw(self, rng: np.random.Generator) -> Floats:
        return _draw(self._root, rng)

    def frozen(self) -> Sampler:
        return partial(_draw, self._root.copy())

    def _record(self, rows: Rows, average: Floats, weights: Floats, scatter: Floats, repeats: int) -> None:
        centred = average - rows @ self.prior.centre
        self._squares += float(weights @ centred**2 + scatter.sum())
        scaled = Rows(rows.indptr, rows.indices, rows.data * self.prior.width[rows.indices])
        if len(rows) > _BLOCK:
            matrix = scaled.sparse(self.prior.n)
            self._gram += (matrix.T * weights @ matrix).toarray()
            self._moment += matrix.T @ (weights * centred)
        else:
            outcomes, matrix = _packed(scaled)
            weighted = matrix.T * weights
            self._gram[outcomes[:, None], outcomes] += weighted @ matrix
            self._moment[outcomes] += weighted @ centred

    def _update(self, rows: Rows, average: Floats, noise: Floats) -> None:
        """Andrews' square-root form of the Kalman filter."""
        from scipy.linalg.blas import dgemm, dger

        if len(rows) > _BLOCK:
            self._solve(*self._model())
            return
        outcomes, matrix = _packed(rows)
        scale = noise**-0.5
        seen = (matrix * scale[:, None]) @ self._root[outcomes]
        identity = np.eye(len(rows))
        factor = np.linalg.cholesky(seen @ seen.T + identity)
        whiten, damp = np.linalg.inv(np.array([factor, factor + identity]))
        gain = whiten @ (seen @ self._root.T)
        self.mean = self.mean + whiten @ (scale * (average - matrix @ self.mean[outcomes])) @ gain
        self.variance = np.maximum(self.variance - (gain * gain).sum(axis=0), 1e-9 * self.variance)
        if len(rows) == 1:  # several times faster than the general product
            self._root = dger(-1.0, (damp @ seen)[0], gain[0], a=self._root.T, overwrite_a=True).T
        else:
            self._root = dgemm(-1.0, (damp @ seen).T, gain, 1.0, self._root.T, overwrite_c=True).T

    def _refit(self, *, thorough: bool) -> None:
        self._fit_scales(15 if thorough else 4)
        prior, model = self.prior, self._model()
        if thorough:
            self._solve(*model)
        middle = 0.5 - prior.share(prior.centre)
        for _ in range(2 if thorough else 1):
            mean, variance = (self.mean - prior.centre) / prior.width, self.variance / prior.width**2
            self._sites = refined_sites(self._sites, mean, variance, middle, prior.variances[OWN])
            self._solve(*model)

    def _fit_scales(self, sweeps: int) -> None:
        """Empirical Bayes, in the basis where the data are independent measurements."""
        prior, seen = self.prior, np.flatnonzero(self._gram.diagonal())
        strengths, basis = np.linalg.eigh(self._gram[seen[:, None], seen])
        measured = strengths > 1e-10 * strengths[-1]
        strengths, basis = strengths[measured], basis[:, measured]
        values = self._moment[seen] @ basis / strengths
        scatter = max(self._squares - strengths @ values**2, 0)
        full_design, offset = prior.linearised()
        design, values = (full_design[seen].T @ basis).T, values - offset[seen] @ basis
        kinds = np.append(prior.kinds, OWN)
        for _ in range(sweeps):
            spreads, own, dispersion = prior.variances[prior.kinds], prior.variances[OWN], prior.dispersion
            weights = 1 / (own + dispersion / strengths)
            covariance = np.linalg.inv(design.T * weights @ design + np.diag(1 / spreads))
            prior.effects = covariance @ (weights * values @ design)
            residuals = weights * (values - design @ prior.effects)
            freedom = weights - weights**2 * (design @ covariance * design).sum(axis=1)
            prior.rescale(
                np.bincount(kinds, np.append(prior.effects**2, own**2 * residuals @ residuals)),
                np.bincount(kinds, np.append(1 - covariance.diagonal() / spreads, own * freedom.sum())),
                scatter + dispersion**2 * (residuals**2 / strengths).sum(),
                self.count - len(strengths) + dispersion * (freedom / strengths).sum(),
            )

    def _model(self) -> tuple[Floats, Floats]:
        """The precision, and the precision times the mean, from the prior and the data but not the bounds."""
        prior = self.prior
        design, offset = prior.linearised()
        own = prior.variances[OWN]
        inner = (design.T @ design).toarray() + np.diag(own / prior.variances[prior.kinds])
        precision = (np.eye(prior.n) - design @ (design @ np.linalg.inv(inner)).T) / own
        return precision + self._gram / prior.dispersion, precision @ offset + self._moment / prior.dispersion

    def _solve(self, precision: Floats, pull: Floats) -> None:
        from scipy.linalg import cholesky
        from scipy.linalg.lapack import dtrtri

        prior = self.prior
        lower = cholesky(
            precision + np.diag(self._sites[0]), lower=True, overwrite_a=True, check_finite=False
        )
        root = dtrtri(lower, lower=True, overwrite_c=True)[0].T
        self.mean = prior.centre + prior.width * (root @ ((pull + self._sites[1]) @ root))
        self._set_root(root)

    def _set_root(self, root: Floats) -> None:
        self._root = np.multiply(self.prior.width[:, None], root, order="C")
        self.variance = _row_squares(self._root)


def _prior_root(prior: Prior) -> Floats:
    """The prior is a multiple of the identity plus a few directions, which spares an n x n factorisation."""
    own = prior.variances[OWN] ** 0.5
    shared = prior.design().toarray() * np.sqrt(prior.variances[prior.kinds])
    squares, basis = np.linalg.eigh(shared.T @ shared)
    directions = shared @ basis
    root: Floats = directions / (np.sqrt(own**2 + squares) + own) @ directions.T
    root[np.diag_indices(prior.n)] += own
    return root


def _packed(rows: Rows) -> tuple[Ints, Floats]:
    """The outcomes that the rows touch, and the dense matrix over those alone."""
    if len(rows) == 1:
        return rows.indices, rows.data[None]
    outcomes, places = np.unique(rows.indices, return_inverse=True)
    return outcomes, Rows(rows.indptr, places, rows.data).dense(len(outcomes))


def _row_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return squares


def _draw(root: Floats, rng: np.random.Generator) -> Floats:
    with one_thread():
        return root @ rng.standard_normal(len(root))
