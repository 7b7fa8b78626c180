"""The exact solver, which holds the whole covariance matrix and takes in reports as a Kalman filter does."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._design import Block, Design
from ._base import Regression, Solver

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ENSEMBLE = 64  # draws that are kept up to date, of which any other is a mix
_GAINS = 96  # columns of `gains` from which they are folded into the matrix
_CHUNK = 2048  # rows that are made dense at once


@dataclass(frozen=True, eq=False)
class DenseSolver(Solver):
    """The covariance is `base - gains @ gains.T`, so that an update need not copy a large matrix.

    A factorisation for each draw would cost too much. So `errors` holds some draws, which each update moves as in
    the ensemble Kalman filter (Burgers, van Leeuwen and Evensen, 1998).
    """

    base: Floats
    gains: Floats
    errors: Floats

    @classmethod
    def empty(cls) -> DenseSolver:
        """With only the slot that is always 0."""
        return cls(np.zeros(1), np.zeros((1, 1)), np.zeros((1, 0)), np.zeros((1, _ENSEMBLE)))

    @classmethod
    def solved(cls, prior: csr_array, data: Regression, own: Ints, start: Floats, seed: int) -> DenseSolver:
        from scipy.linalg import cho_solve, cholesky, solve_triangular
        from scipy.linalg.lapack import dpotri

        precision = prior.toarray() + gram(data.matrix, data.precision)
        precision[np.diag_indices_from(precision)] *= (
            1 + 1e-12
        )  # reports with no noise must not make it singular
        root = cholesky(precision.T, lower=True, overwrite_a=True, check_finite=False)
        mean = cho_solve((root, True), data.matrix.T @ (data.precision * data.target), check_finite=False)
        normals = np.random.default_rng(seed).standard_normal((len(mean), _ENSEMBLE))
        errors = solve_triangular(root, normals, lower=True, trans="T", check_finite=False)
        lower = dpotri(root, lower=True, overwrite_c=True)[0]
        covariance = np.ascontiguousarray(lower + lower.T)
        covariance[np.diag_indices_from(covariance)] /= 2
        return cls(mean, covariance, np.empty((len(mean), 0)), errors)

    def updated(self, data: Regression, seed: int) -> DenseSolver:
        rows = data.matrix.toarray() * np.sqrt(data.precision)[:, None]
        used = rows.any(axis=0)
        touched = np.flatnonzero(used) if used.mean() < 0.3 else slice(None)  # a few rows are quicker to read
        rows = rows[:, touched]
        cross = rows @ self.base[touched] - rows @ self.gains[touched] @ self.gains.T
        whiten = np.linalg.inv(np.linalg.cholesky(cross[:, touched] @ rows.T + np.eye(len(rows))))
        gain = (whiten @ cross).T
        innovation = np.sqrt(data.precision) * data.target - rows @ self.mean[touched]
        noise = np.random.default_rng(seed).standard_normal((len(rows), _ENSEMBLE))
        errors = self.errors + gain @ (whiten @ (noise - rows @ self.errors[touched]))
        base, gains = self.base, np.concatenate([self.gains, gain], axis=1)
        if gains.shape[1] >= min(_GAINS, len(base) // 16):
            base, gains = base - gains @ gains.T, gains[:, :0]
        return DenseSolver(self.mean + gain @ (whiten @ innovation), base, gains, errors)

    def extended(self, variances: Floats, own: Ints, seed: int) -> DenseSolver:
        size, more = len(self.mean), len(variances)
        base = np.zeros((size + more, size + more))
        base[:size, :size], base[size:, size:] = self.base, np.diag(variances)
        errors = np.sqrt(variances)[:, None] * np.random.default_rng([seed, 1]).standard_normal(
            (more, _ENSEMBLE)
        )
        gains = np.concatenate([self.gains, np.zeros((more, self.gains.shape[1]))])
        return DenseSolver(
            np.append(self.mean, np.zeros(more)), base, gains, np.concatenate([self.errors, errors])
        )

    def covariance(self, first: Ints, second: Ints) -> Floats:
        explained: Floats = np.einsum("...k,...k->...", self.gains[first], self.gains[second])
        return self.base[first, second] - explained

    def variances(self, design: Design) -> Floats:
        if len(design) > _CHUNK:
            parts = np.array_split(np.arange(len(design)), len(design) // _CHUNK + 1)
            return np.concatenate([self.variances(design.take(part)) for part in parts])
        slots, values = design.entries
        # Single effects look their covariances up. Wide bases take a matrix product for each name.
        widths = [block.basis.shape[1] for block in design.blocks]
        wide = np.repeat([width > 8 for width in widths], widths)
        few, amounts = slots[:, ~wide], values[:, ~wide]
        variances: Floats = np.einsum(
            "ij,ijk,ik->i", amounts, self.base[few[:, :, None], few[:, None]], amounts
        )
        if wide.any():
            cross = reduce(
                np.add, (_times(block, self.base) for block in design.blocks if block.basis.shape[1] > 8)
            )
            variances += (np.take_along_axis(cross, slots, axis=1) * values) @ (2.0 - wide)
        if self.gains.size:
            explained = sum(_times(block, self.gains) for block in design.blocks)
            variances -= np.einsum("ik,ik->i", explained, explained)
        return variances.clip(min=0)

    def covariances(self, design: Design, sums: Floats) -> Floats:
        touched, rows = design.dense()
        pulls, gains = sums @ rows, self.gains[touched]
        return (pulls @ self.base[touched][:, touched] - pulls @ gains @ gains.T) @ rows.T

    def error(self, rng: np.random.Generator) -> Floats:
        error: Floats = self.errors @ rng.standard_normal(_ENSEMBLE) / np.sqrt(_ENSEMBLE)
        return error


def gram(matrix: csr_array, precision: Floats) -> Floats:
    """`matrix.T @ diag(precision) @ matrix`, dense."""
    rows, size = matrix.shape
    if matrix.nnz < 0.03 * rows * size:
        sparse: Floats = (matrix.T @ (matrix * precision[:, None])).toarray()
        return sparse
    total = np.zeros((size, size))
    for start in range(0, rows, _CHUNK):
        part = matrix[start : start + _CHUNK].toarray() * np.sqrt(precision[start : start + _CHUNK, None])
        total += part.T @ part
    return total


def _times(block: Block, matrix: Floats) -> Floats:
    """The block's rows of the design, times a matrix with a row for each slot."""
    basis = block.basis[block.row]
    if basis.shape[1] == 1:
        scaled: Floats = basis * matrix[block.slots[block.name, 0]]
        return scaled
    product = np.zeros((len(basis), matrix.shape[1]))
    for name in np.unique(block.name):
        if first := block.slots[name, 0]:  # a name's slots are consecutive
            items = block.name == name
            product[items] = basis[items] @ matrix[first : first + basis.shape[1]]
    return product
