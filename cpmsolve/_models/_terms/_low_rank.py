"""A few hidden traits of rows and of columns, whose products add to the latent values of pairs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ..._problem import offsets
from ...oracles._toolkit import Floats, Ints
from .._calibration import Calibration
from .._design import products
from .._items import COLUMN, ROW, Items
from .._keys import Keys, find
from .._part import Part
from .._tuning import TUNING
from ._base import Evidence, Offset, Term, Weights

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LINES_A_TRAIT = 6  # on the shorter side: with fewer, a trait is no simpler than the own effects that it fits


@dataclass(frozen=True, eq=False)
class Factors(Part):
    """The traits of one side. Arrays have a row for each name."""

    names: Keys
    draw: Floats
    mean: Floats
    variance: Floats
    """Running means of each draw's conditional mean and variance."""
    scatter: Floats
    """The running variance of those conditional means. It lies in directions that the chosen pairs say little of."""
    prior: Floats
    """The variance of each trait. That of a trait that the data do not need falls away."""

    @classmethod
    def none(cls) -> Factors:
        nothing = np.empty((0, 0))
        return cls(np.empty(0, np.uint64), nothing, nothing, nothing, nothing, np.empty(0))

    def with_rank(self, rank: int, size: float) -> Factors:
        """With at least so many traits. A new one starts with the standard deviation `size`."""
        if (more := rank - len(self.prior)) <= 0:
            return self
        zeros = np.zeros((len(self.names), more))
        draw, mean, scatter = (np.hstack([each, zeros]) for each in (self.draw, self.mean, self.scatter))
        variance, prior = np.hstack([self.variance, zeros + size**2]), np.append(self.prior, [size**2] * more)
        return Factors(self.names, draw, mean, variance, scatter, prior)

    def of(self, names: Keys) -> Factors:
        """For other names. A newcomer's traits are as the prior has them."""
        place, zero = find(names, self.names), np.zeros_like(self.prior)
        pairs = (self.draw, zero), (self.mean, zero), (self.variance, self.prior), (self.scatter, zero)
        draw, mean, variance, scatter = (np.vstack(pair)[place] for pair in pairs)
        return Factors(names, draw, mean, variance, scatter, self.prior)

    def sampled(
        self, other: Floats, precisions: csr_array, pulls: csr_array, least: float, rng: np.random.Generator
    ) -> Factors:
        """Given the other side's traits, each name's are a Gaussian regression. They are drawn one at a time."""
        count, rank = self.draw.shape
        squares = (other[:, :, None] * other[:, None]).reshape(len(other), -1)
        gram, pull = (precisions @ squares).reshape(count, rank, rank), pulls @ other
        variance = 1 / (gram.diagonal(axis1=1, axis2=2) + 1 / self.prior)
        noise = np.sqrt(variance) * rng.standard_normal((count, rank))
        centre, draw = np.empty((count, rank)), self.draw.copy()
        for trait in range(rank):
            draw[:, trait] = 0
            others = np.einsum("ik,ik->i", gram[:, trait], draw)
            centre[:, trait] = variance[:, trait] * (pull[:, trait] - others)
            draw[:, trait] = centre[:, trait] + noise[:, trait]

        # MacKay's step. A draw of the variance would move only a little where there are thousands of names.
        fitted = ((centre**2).sum(axis=0) + self.prior) / ((1 - variance / self.prior).sum(axis=0) + 1)
        rate = TUNING.averaging
        return Factors(
            self.names,
            draw,
            self.mean + rate * (centre - self.mean),
            self.variance + rate * (variance - self.variance),
            self.scatter + rate * ((centre - self.mean) ** 2 - self.scatter),
            np.maximum(fitted, least),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LowRank(Term):
    """Bayesian matrix factorisation by Gibbs sampling (Salakhutdinov and Mnih, 2008).

    It is not linear in its traits, so it fits them itself, to what the other terms leave, and gives an offset.
    """

    rows: Factors | None = None
    cols: Factors | None = None
    unexplained: float | None = None
    """The variance of the own effects, given the latest draw. It falls as a trait emerges, which helps that along."""

    @property
    def width(self) -> int:
        return 0

    def offset(self, items: Items, calibration: Calibration) -> Offset | None:
        if self.rows is None or self.cols is None:
            return None
        (row_names, row), (col_names, col) = items.names(ROW), items.names(COLUMN)
        rows, cols = self.rows.of(row_names), self.cols.of(col_names)
        # To first order. What is unknown on both sides at once, the own effects stand for.
        left, right = np.hstack([rows.variance, rows.mean**2]), np.hstack([cols.mean**2, cols.variance])
        return Offset(products(rows.mean, cols.mean, row, col), products(left, right, row, col))

    def doubt(self, items: Items, unsettled: Floats) -> Floats | float:
        if self.rows is None or self.cols is None:
            return 0.0
        (row_names, row), (col_names, col) = items.names(ROW), items.names(COLUMN)
        rows, cols = self.rows.of(row_names), self.cols.of(col_names)
        # With the second order too: the own effects stand for it only on pairs like those that were chosen.
        left = np.hstack([rows.scatter, rows.mean**2, rows.variance])
        right = np.hstack([cols.mean**2, cols.scatter, cols.variance])
        return unsettled * products(left, right, row, col)

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        from scipy.sparse import csr_array

        items, sites, rng = evidence.reports.items, evidence.sites, evidence.rng
        (row_names, row), (col_names, col) = (_sited(items, side, sites.entry) for side in (ROW, COLUMN))
        rank = min(min(len(row_names), len(col_names)) // _LINES_A_TRAIT - 1, TUNING.rank)
        if rank < 1:
            return replace(self, rows=None, cols=None)
        rows = (self.rows or Factors.none()).of(row_names).with_rank(rank, self.size)
        cols = (self.cols or Factors.none()).of(col_names).with_rank(rank, self.size)
        targets = sites.residual + products(rows.mean, cols.mean, row, col)
        order = row.argsort()
        row, col, targets = row[order], col[order], targets[order]
        errors = (1 / sites.precision - sites.own_variance).clip(min=0)[order]
        precisions, pulls = (csr_array((0 * targets, col, offsets(np.bincount(row)))) for _ in range(2))
        by_column, unexplained = (precisions.T, pulls.T), self.unexplained or sites.own_variance
        for _ in range(TUNING.sweeps):
            precisions.data[:] = 1 / (unexplained + errors)
            pulls.data[:] = precisions.data * targets
            # A trait that is not yet found hides in what is unexplained. With no variance it could never emerge.
            least = TUNING.hidden_share * unexplained**0.5
            rows = rows.sampled(cols.draw, precisions, pulls, least, rng)
            cols = cols.sampled(rows.draw, *by_column, least, rng)
            shares = unexplained * precisions.data
            squares = ((shares * (targets - products(rows.draw, cols.draw, row, col))) ** 2).sum()
            unexplained = float((squares + sites.own_variance) / (shares.sum() + 1))
        return replace(self, rows=rows, cols=cols, unexplained=unexplained)


def _sited(items: Items, side: int, entries: Ints) -> tuple[Keys, Ints]:
    """The names on one side of some entries, and each entry's position among them."""
    names, name = items.names(side)
    used = np.bincount(name[entries], minlength=len(names)) > 0
    return names[used], (used.cumsum() - 1)[name[entries]]
