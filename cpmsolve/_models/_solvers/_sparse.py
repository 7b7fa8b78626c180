"""The iterative solver, whose time and memory follow the number of entries in the data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._design import Design
from .._items import fingerprints
from ._base import Regression, Solver

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TOLERANCE = 0.02  # of a solve, in standard deviations of the typical weight given all the others
_MOST_ITERATIONS = 200
_ROUNDS = 3  # of message passing


class _Variances(NamedTuple):
    """Of each weight."""

    marginal: Floats
    conditional: Floats
    """The same, but an own effect's is that given the shared effects."""


@dataclass(frozen=True, eq=False)
class SparseSolver(Solver):
    """Means, covariances and draws come from conjugate gradients (Hestenes and Stiefel, 1952).

    One solve for each variance would cost too much, so those come from belief propagation (Weiss and Freeman,
    2001). They are close where each report is on one item, and can be too small under sums or drift.
    """

    prior: csr_array
    matrix: csr_array
    """With each row divided by the standard deviation of its noise, as is `target`."""
    target: Floats
    own: Ints

    @classmethod
    def solved(cls, prior: csr_array, data: Regression, own: Ints, start: Floats, seed: int) -> SparseSolver:
        return cls(start, prior, *_whitened(data), own)._converged()

    def updated(self, data: Regression, seed: int) -> SparseSolver:
        from scipy.sparse import vstack

        matrix, target = _whitened(data)
        matrix, target = vstack([self.matrix, matrix], format="csr"), np.append(self.target, target)
        return replace(self, matrix=matrix, target=target)._converged()

    def extended(self, variances: Floats, own: Ints, seed: int) -> SparseSolver:
        from scipy.sparse import csr_array

        size, more, old, rows = len(self.mean), np.arange(len(variances)), self.prior, self.matrix
        prior = np.append(old.data, 1 / variances), np.append(old.indices, size + more)
        solver = SparseSolver(
            np.append(self.mean, 0 * variances),
            csr_array((*prior, np.append(old.indptr, old.nnz + 1 + more))),
            csr_array((rows.data, rows.indices, rows.indptr), shape=(rows.shape[0], size + len(more))),
            self.target,
            own,
        )
        anew = 1 / (1 / variances)  # with the rounding that it would get
        vars(solver)["_variances"] = _Variances(*(np.append(each, anew) for each in self._variances))
        return solver

    def covariance(self, first: Ints, second: Ints) -> Floats:
        covariance: Floats = self._variances.marginal[first] * (first == second)
        return covariance

    def variances(self, design: Design) -> Floats:
        own, *shared = design.blocks
        slots, variances = own.slots[:, 0], self._variances.conditional
        # What an item's own reports have settled makes up for the error of the effects that it shares.
        unsettled = (variances * self._prior_diagonal)[slots][own.name]
        through_shared = sum(block.variances(variances[block.slots]) for block in shared)
        return variances[slots][own.name] + unsettled**2 * through_shared

    def covariances(self, design: Design, sums: Floats) -> Floats:
        matrix = design.matrix()
        pulls = matrix.T @ sums.T
        sizes = np.sqrt((pulls**2 / self._diagonal[:, None]).mean(axis=0)) + 1e-300
        covariances: Floats = (matrix @ self._solve(pulls / sizes, np.zeros_like(pulls)) * sizes).T
        return covariances

    def error(self, rng: np.random.Generator) -> Floats:
        """By solving with the prior and the data perturbed (Papandreou and Yuille, 2010)."""
        pull = self._prior_root @ rng.standard_normal(len(self.mean))
        pull += self._transposed @ rng.standard_normal(len(self.target))
        return self._solve(pull[:, None], np.zeros((len(pull), 1)))[:, 0]

    def beside_drift(self) -> SparseSolver:
        """An outcome's drift can stand in for its own effect, and belief propagation counts that error twice."""
        solver, variances = replace(self), self._variances.conditional
        vars(solver)["_variances"] = _Variances(variances, variances)
        return solver

    def exact_variances(self, *, moving: bool) -> bool:
        return self._single and not moving

    @property
    def _single(self) -> bool:
        """Whether each report is on one item."""
        return bool(np.diff(self._own_loads.indptr).max(initial=0) <= 1)

    def _converged(self) -> SparseSolver:
        mean = self._solve((self._transposed @ self.target)[:, None], self.mean[:, None])[:, 0]
        solver = replace(self, mean=mean)
        vars(solver).update(vars(self), mean=mean)  # all that is cached holds for both
        return solver

    def _solve(self, pulls: Floats, start: Floats) -> Floats:
        """Conjugate gradients on each column, with the diagonal as the preconditioner."""

        def precision_times(columns: Floats) -> Floats:
            product: Floats = self.prior @ columns + self._transposed @ (self.matrix @ columns)
            return product

        solution, inverse = start.copy(), 1 / self._diagonal[:, None]
        residual = pulls - precision_times(solution)
        direction = inverse * residual
        size = np.einsum("ik,ik->k", residual, direction)
        for _ in range(_MOST_ITERATIONS):
            if size.max() <= _TOLERANCE**2 * len(solution):
                break
            image = precision_times(direction)
            step = size / (np.einsum("ik,ik->k", direction, image) + 1e-300)
            solution += step * direction
            residual -= step * image
            scaled, last = inverse * residual, size
            size = np.einsum("ik,ik->k", residual, scaled)
            direction = scaled + size / (last + 1e-300) * direction
        return solution

    @cached_property
    def _transposed(self) -> csr_array:
        return self.matrix.T

    @cached_property
    def _squares(self) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array((self.matrix.data**2, self.matrix.indices, self.matrix.indptr), self.matrix.shape)

    @cached_property
    def _prior_diagonal(self) -> Floats:
        diagonal: Floats = self.prior.diagonal()
        return diagonal

    @cached_property
    def _diagonal(self) -> Floats:
        return self._prior_diagonal + np.bincount(self.matrix.indices, self._squares.data, len(self.mean))

    @cached_property
    def _prior_root(self) -> csr_array:
        """A Cholesky factor. Few weights are tied to others, and they can be factorised densely."""
        from scipy.sparse import coo_array, diags_array

        alone = np.diff(self.prior.indptr) == 1
        tied = np.flatnonzero(~alone)
        root = coo_array(np.linalg.cholesky(self.prior[tied][:, tied].toarray()))
        spread = coo_array((root.data, (tied[root.row], tied[root.col])), self.prior.shape)
        return (diags_array(np.sqrt(self._prior_diagonal) * alone) + spread).tocsr()

    @cached_property
    def _own_loads(self) -> csr_array:
        """The squared entries of the own effects' columns."""
        return self._squares[:, self.own]

    @cached_property
    def _variances(self) -> _Variances:
        loads, prior = self._own_loads, self._prior_diagonal[self.own]
        sizes, rows = np.diff(loads.indptr), loads.shape[0]
        row, own = np.arange(rows).repeat(sizes), loads.indices
        # A report tells of one item through its noise and the other items' errors, which its repeats share.
        messages, others = loads.data, np.zeros(len(row))
        if not self._single:
            keys = np.zeros(rows, np.uint64)
            np.add.at(keys, row, fingerprints(own[:, None] + 0.5))
            _, same, repeats = np.unique(keys, return_inverse=True, return_counts=True)
            copies = repeats[same][row]
            for _ in range(_ROUNDS):
                cavity = 1 / np.maximum(
                    (prior + np.bincount(own, messages, len(prior)))[own] - copies * messages, prior[own]
                )
                others = copies * (np.bincount(row, loads.data * cavity, rows)[row] - loads.data * cavity)
                messages = loads.data / (1 + others)
        own_variances = 1 / (prior + np.bincount(own, messages, len(prior)))
        # It tells of a shared effect through all that, and through the own effect too.
        shares = np.bincount(row, (own_variances * prior)[own] / (1 + others), rows) / sizes.clip(min=1)
        variances: Floats = 1 / (self._prior_diagonal + self._squares.T @ np.where(sizes > 0, shares, 1))
        variances[self.own] = 0
        # The shared effects' errors pass on to the own effects. Left out, they make the fitted variance collapse.
        errors = (self._squares @ variances)[row] / np.bincount(row, loads.data, rows)[row]
        passed = np.bincount(own, messages * errors, len(prior)) * np.bincount(own, messages, len(prior))
        marginal = variances.copy()
        variances[self.own] = own_variances
        marginal[self.own] = np.minimum(own_variances + own_variances**2 * passed, 1 / prior)
        return _Variances(marginal, variances)


def _whitened(data: Regression) -> tuple[csr_array, Floats]:
    matrix, root = data.matrix.copy(), np.sqrt(data.precision)
    matrix.data *= root.repeat(np.diff(matrix.indptr))
    matrix.eliminate_zeros()
    if matrix.nnz > 8 * len(root):  # the items of a sum share effects
        matrix.sum_duplicates()
    return matrix, root * data.target
