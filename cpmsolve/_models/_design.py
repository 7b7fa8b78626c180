"""The design matrix, which turns the model's weights into the latent values of some items."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NO_WEIGHT = 0
"""The slot of a weight that is always 0. It stands in for the weights of names that have none."""


def products(left: Floats, right: Floats, first: Ints, second: Ints) -> Floats:
    """`left[first[i]] @ right[second[i]]` for each i."""
    if left.shape[1] == 1:
        return left[:, 0][first] * (right[0, 0] if len(right) == 1 else right[:, 0][second])
    if len(left) * len(right) <= 16 * len(first):  # one matrix product is quicker than many small ones
        table: Floats = (left @ right.T).ravel()[first * len(right) + second]
        return table
    each: Floats = np.einsum("ik,ik->i", left.take(first, axis=0), right.take(second, axis=0))
    return each


@dataclass(frozen=True)
class Block:
    """One term's part of the design. Item i adds `weights[slots[name[i]]] @ basis[row[i]]` to its latent value."""

    name: Ints
    slots: Ints
    """A row for each name, and a column for each basis function."""
    row: Ints
    basis: Floats
    variance: float
    """Of each weight of a name that has no slots. Those are as the prior has them: independent, with mean 0."""
    recurring: bool
    """Whether such names are likely to come again."""

    @property
    def width(self) -> int:
        return int(self.basis.shape[1])

    @cached_property
    def unlearned(self) -> Floats:
        """By name, the variance of the weights that are not the solver's."""
        variances: Floats = self.variance * (self.slots[:, :1] == NO_WEIGHT)
        return variances

    def times(self, weights: Floats) -> Floats:
        """From weights laid out as `slots`."""
        return products(weights, self.basis, self.name, self.row)

    def variances(self, variances: Floats) -> Floats:
        """Of the items' parts, from those of independent weights laid out as `slots`."""
        return products(variances, self.basis**2, self.name, self.row)

    def unlearned_variances(self) -> Floats:
        return products(self.unlearned, (self.basis**2).sum(axis=1, keepdims=True), self.name, self.row)

    def covariances(self, sums: Floats, variances: Floats) -> Floats:
        """Of weighted sums of the items with each item, if each item's weights are independent, with this variance."""
        from scipy.sparse import csr_array

        basis, width = self.basis[self.row], self.width
        distinct, names = np.unique(self.name, return_inverse=True)
        if len(distinct) == len(names):
            scaled: Floats = sums * (variances * (basis**2).sum(axis=1))
            return scaled
        columns = names[:, None] * width + np.arange(width)
        root = csr_array(
            (
                (basis * np.sqrt(variances)[:, None]).ravel(),
                columns.ravel(),
                width * np.arange(len(basis) + 1),
            )
        )
        covariances: Floats = (root @ (root.T @ sums.T)).T
        return covariances

    def take(self, items: Ints) -> Block:
        return Block(self.name[items], self.slots, self.row[items], self.basis, self.variance, self.recurring)


@dataclass(frozen=True)
class Design:
    """A block for each term that has weights. The first is that of the items' own effects."""

    blocks: tuple[Block, ...]
    size: int
    """The number of slots."""

    def __matmul__(self, weights: Floats) -> Floats:
        return sum((block.times(weights[block.slots]) for block in self.blocks), np.zeros(len(self)))

    def take(self, items: Ints) -> Design:
        return Design(tuple(block.take(items) for block in self.blocks), self.size)

    @cached_property
    def entries(self) -> tuple[Ints, Floats]:
        """The slots and the values in each item's row."""
        slots = np.concatenate([block.slots[block.name] for block in self.blocks], axis=1)
        return slots, np.concatenate([block.basis[block.row] for block in self.blocks], axis=1)

    def sums(self, sizes: Ints, amounts: Floats) -> csr_array:
        """A sparse matrix, with a row for each weighted sum of `sizes[r]` consecutive items."""
        from scipy.sparse import csr_array

        slots, values = self.entries
        starts = np.append(0, np.cumsum(sizes)) * slots.shape[1]
        data = (amounts[:, None] * values * (slots != NO_WEIGHT)).ravel()
        return csr_array((data, slots.flatten(), starts), shape=(len(sizes), self.size))

    def dense(self) -> tuple[Ints, Floats]:
        """The slots that are in use, and the matrix's columns for them."""
        slots, values = self.entries
        used = np.bincount(slots.ravel(), minlength=self.size) > 0
        matrix = np.zeros((len(self), used.sum()))
        matrix[np.arange(len(self))[:, None], (used.cumsum() - 1)[slots]] = values
        return np.flatnonzero(used), matrix

    def matrix(self) -> csr_array:
        return self.sums(np.ones(len(self), np.intp), np.ones(len(self)))

    def __len__(self) -> int:
        return len(self.blocks[0].name)
