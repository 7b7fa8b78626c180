"""What a solver is given, and what it answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._design import Design
from .._part import Part

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Regression(NamedTuple):
    """`target = matrix @ weights + noise`, where the noise is Gaussian and independent from row to row."""

    matrix: csr_array
    target: Floats
    precision: Floats
    """Of each row's noise."""


@dataclass(frozen=True, eq=False)
class Solver(Part, ABC):
    """The Gaussian posterior of the weights."""

    mean: Floats

    @classmethod
    @abstractmethod
    def solved(cls, prior: csr_array, data: Regression, own: Ints, start: Floats, seed: int) -> Self:
        """The posterior given all the data at once.

        Args:
            prior: The precision matrix of the weights, whose mean is 0.
            data: The reports, made linear.
            own: The slots of the items' own effects.
            start: A guess at the answer.
            seed: For what it draws at random.
        """

    @abstractmethod
    def updated(self, data: Regression, seed: int) -> Self:
        """The posterior given some more data."""

    @abstractmethod
    def extended(self, variances: Floats, own: Ints, seed: int) -> Self:
        """With more weights, which are independent and have mean 0. `own` lists all the own effects' slots."""

    @abstractmethod
    def covariance(self, first: Ints, second: Ints) -> Floats:
        """Of pairs of weights, given by two arrays of slots that broadcast."""

    @abstractmethod
    def variances(self, design: Design) -> Floats:
        """Of the latent values `design @ weights`."""

    @abstractmethod
    def covariances(self, design: Design, sums: Floats) -> Floats:
        """Of weighted sums of those latent values, a row of `sums` each, with each of them."""

    @abstractmethod
    def error(self, rng: np.random.Generator) -> Floats:
        """A draw of the weights, less their mean."""

    def beside_drift(self) -> Solver:
        """The same, with the variances to refit the own effects by if they also drift."""
        return self

    def exact_variances(self, *, moving: bool) -> bool:
        """Whether `variances` can be trusted, where some effects are `moving` or none. If not, draws can."""
        return True
