"""Linear regression with a Gaussian prior on each coefficient, from running sums.

A coefficient with a wide prior is a fixed effect, and one with a narrow prior a random effect: these are the
mixed model equations of Henderson (1975), "Best linear unbiased estimation and prediction under a selection model".
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .._state import Stateful
from ..oracles._toolkit import Floats

_TRUSTED_ROWS = 5  # the given noise counts as this many rows, beside the residuals


class Regression(Stateful):
    """Its memory does not grow with the number of rows."""

    _remembered = ("rows", "gram", "moments", "squares")

    def __init__(self, columns: int) -> None:
        self.rows, self.squares = 0, 0.0
        self.gram: Floats = np.zeros((columns, columns))
        self.moments: Floats = np.zeros(columns)

    def add(self, design: Floats, y: Floats, weights: Floats) -> None:
        """Take in rows whose variances are the noise over their `weights`."""
        used = np.flatnonzero(design.any(axis=0))
        weighted = design[:, used].T * weights
        self.gram[np.ix_(used, used)] += weighted @ design[:, used]
        self.moments[used] += weighted @ y
        self.squares += float(weights @ y**2)
        self.rows += len(y)


class Fit:
    """The posterior of a regression's coefficients, given their prior variances and the noise.

    Where the residuals are larger than those variances explain, all of them are scaled up.
    """

    def __init__(self, regression: Regression, variances: Floats, noise: float) -> None:
        from scipy.linalg import cholesky

        self.noise = noise
        self._variances, self._seen = variances, (regression.gram.diagonal() > 0) & (variances > 0)
        seen = np.flatnonzero(self._seen)
        self._deviations = np.sqrt(variances[seen])
        precision = regression.gram[np.ix_(seen, seen)] * np.outer(self._deviations, self._deviations / noise)
        # Rounding must not outweigh the prior where the data say nothing.
        precision[np.diag_indices_from(precision)] += 1 + 1e-12 * precision.diagonal()
        self._root = cholesky(precision, lower=True, check_finite=False)
        self._data = self._whitened(regression.moments / noise)
        misfit = regression.squares / noise - float(self._data @ self._data)
        self._dispersion = max((misfit + _TRUSTED_ROWS) / (regression.rows + _TRUSTED_ROWS), 1)
        # Up to a constant that all priors share.
        self.log_evidence = -misfit / self._dispersion / 2 - float(np.log(self._root.diagonal()).sum())
        self.log_evidence -= (regression.rows + _TRUSTED_ROWS) * math.log(self._dispersion) / 2

    def predict(self, weights: Floats) -> tuple[float, float]:
        """The mean and the variance of a weighted sum of the coefficients."""
        whitened = self._whitened(weights)
        variance = whitened @ whitened + (weights**2 * self._variances)[~self._seen].sum()
        return float(whitened @ self._data), float(self._dispersion * variance)

    def _whitened(self, vector: Floats) -> Floats:
        from scipy.linalg import solve_triangular

        scaled: Floats = vector[self._seen] * self._deviations
        if len(scaled):
            scaled = solve_triangular(self._root, scaled, lower=True, check_finite=False)
        return scaled


def averaged(fits: Sequence[Fit], odds: Sequence[float], weights: Floats) -> tuple[float, float]:
    """`predict` over several priors, each as likely as its prior odds and its evidence make it."""
    evidence = np.array([fit.log_evidence for fit in fits])
    shares = np.array(odds) * np.exp(evidence - evidence.max())
    shares /= shares.sum()
    means, variances = np.array([fit.predict(weights) for fit in fits]).T
    mean = float(shares @ means)
    return mean, float(shares @ (variances + (means - mean) ** 2))
