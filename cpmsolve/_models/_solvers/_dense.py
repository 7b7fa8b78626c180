"""The exact solver, which holds the whole covariance matrix and takes in reports as a Kalman filter does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._design import Block, Design
from ._base import Regression, Solver

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ENSEMBLE = 64  # draws that are kept up to date, of which any other is a mix
_GAINS = 96  # columns of `gains` from which they are folded into the matrix
_NARROW = 12  # basis functions, beyond which a matrix product for each name beats looking covariances up
_CHUNK = 1024  # rows that are made dense at once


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

        precision = prior.toarray() + _gram(data.matrix, data.precision)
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
            chunks = np.array_split(np.arange(len(design)), len(design) // _CHUNK + 1)
            return np.concatenate([self.variances(design.take(chunk)) for chunk in chunks])
        wide = [block for block in design.blocks if block.width > _NARROW]
        slots, values = Design(
            tuple(each for each in design.blocks if each.width <= _NARROW), design.size
        ).entries
        among = self.base.take(slots[:, :, None] * len(self.base) + slots[:, None])
        variances: Floats = (values[:, None] @ among @ values[:, :, None])[:, 0, 0]
        explained = np.einsum("ij,ijk->ik", values, self.gains[slots])
        for block in wide:
            across = self.base[slots[:, :, None], block.slots[block.name][:, None]]
            variances += 2 * np.einsum("ij,ijk,ik->i", values, across, block.basis[block.row])
        for items, parts in _by_names(wide):
            for place, (rows, left) in enumerate(parts):
                explained[items] += left @ self.gains[rows]
                pulls = left @ self.base[rows, rows]
                for columns, right in parts[:place]:
                    pulls += 2 * right @ self.base[columns, rows]
                variances[items] += np.einsum("ik,ik->i", pulls, left)
        variances -= np.einsum("ik,ik->i", explained, explained)
        return np.maximum(variances, 0)

    def covariances(self, design: Design, sums: Floats) -> Floats:
        touched, rows = design.dense()
        pulls, gains = sums @ rows, self.gains[touched]
        return ((pulls @ self.base[touched])[:, touched] - pulls @ gains @ gains.T) @ rows.T

    def error(self, rng: np.random.Generator) -> Floats:
        error: Floats = self.errors @ rng.standard_normal(_ENSEMBLE) / np.sqrt(_ENSEMBLE)
        return error


def _gram(matrix: csr_array, precision: Floats) -> Floats:
    """`matrix.T @ diag(precision) @ matrix`, dense. Rows that end alike use few columns between them."""
    count, size = matrix.shape
    if np.count_nonzero(matrix.data) < 0.07 * count * size:
        matrix = matrix.copy()
        matrix.eliminate_zeros()
        matrix.sum_duplicates()
        sparse: Floats = (matrix.T @ (matrix * precision[:, None])).toarray()
        return sparse
    total, order = np.zeros((size, size)), matrix.indices[matrix.indptr[1:] - 1].argsort(kind="stable")
    for rows in np.array_split(
        order, matrix.nnz // 20_000 + 1 if matrix.nnz < 0.2 * count * size else count // _CHUNK + 1
    ):
        part = matrix[rows].toarray() * np.sqrt(precision[rows, None])
        used = np.flatnonzero(part.any(axis=0))
        if 2 * len(used) > size:
            total += part.T @ part
        else:
            total[np.ix_(used, used)] += (part := part[:, used]).T @ part
    return total


def _by_names(blocks: list[Block]) -> Iterator[tuple[Ints, list[tuple[slice, Floats]]]]:
    """The items that have the same name in each block, with each name's slots and its basis at those items."""
    if not blocks:
        return
    firsts = np.array([block.slots[block.name, 0] for block in blocks])
    order = np.lexsort(firsts)
    for items in np.split(order, np.flatnonzero(np.diff(firsts[:, order]).any(axis=0)) + 1):
        named = zip(firsts[:, items[0]].tolist(), blocks, strict=True)
        yield (
            items,
            [
                (slice(first, first + each.width), each.basis[each.row[items]])
                for first, each in named
                if first
            ],
        )
