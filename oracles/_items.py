"""An oracle's items, and the layouts in which users give a number for each."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._arrays import NO_INDICES, Floats, Ints
from ._checks import as_floats, listing
from ._labelled import (
    as_list,
    as_pandas,
    filled,
    in_order_of,
    is_frame,
    is_mapping,
    is_series,
    table_in_order,
)
from ._labels import Grid, Labels
from ._types import Weights


class ItemSet:
    """The part of `Oracle` that names its items, and reads the arguments that go by them."""

    labels: Labels
    maximize: bool = True
    binary: bool = True

    @property
    def n(self) -> int:
        """The number of items."""
        return len(self.labels)

    @property
    def grid(self) -> Grid | None:
        """The rows and columns, where outcomes are pairs of them."""
        return self.labels if isinstance(self.labels, Grid) else None

    @property
    def _ruled_out(self) -> float:
        return -math.inf if self.maximize else math.inf

    def _stack(self, weights: Iterable[Weights]) -> Floats:
        """A row of flat weights for each solve."""
        if is_frame(weights := as_pandas(weights)):
            weights = table_in_order(None, self.labels, weights, "weights")
        elif is_mapping(weights) or is_series(weights) or not np.iterable(weights):
            raise TypeError(f"weights must be a list or an array of weights, not a {type(weights).__name__}")
        if isinstance(weights, np.ndarray):
            stack, grid = as_floats(filled(weights, self._ruled_out, "weights"), "weights"), self.grid
            if stack.shape[1:] == (self.n,):
                return stack
            if grid is not None and stack.shape[1:] == grid.shape:
                tables = stack.reshape(len(stack), math.prod(grid.shape))
                return tables if grid.cells is None else tables.take(grid.cells, axis=1)
        rows = [
            self.as_flat(filled(each, self._ruled_out, "weights"), f"weights[{place}]")
            for place, each in enumerate(weights)
        ]
        return np.array(rows).reshape(len(rows), self.n)

    def as_weights(self, weights: Weights, name: str = "weights") -> Floats:
        """Read finite weights in any layout that the oracle takes.

        Args:
            weights: A number for each item: flat, by label, or for an assignment as a table.
            name: What an error calls them.

        Returns:
            The flat weights. It may be the caller's own array, so never write to it.

        Raises:
            ValueError: If they do not fit the oracle, or one is not finite.
        """
        flat = self.as_flat(weights, name)
        self._need_finite(flat, name)
        return flat

    def _need_finite(self, flat: Floats, name: str, remark: str = "") -> None:
        if not np.isfinite(flat).all():
            bad = int(np.argmin(np.isfinite(flat)))
            raise ValueError(f"{name} must be finite, but has {flat[bad]} for {self.labels[bad]!r}{remark}")

    def as_flat(self, weights: Weights, name: str) -> Floats:
        """Read weights as `as_weights` does, but allow NaN and infinite ones.

        Args:
            weights: A number for each item.
            name: What an error calls them.

        Returns:
            The flat weights.

        Raises:
            ValueError: If they do not fit the oracle.
        """
        if not isinstance(weights, np.ndarray):
            weights = in_order_of(self.labels, weights, name)
        return self._flatten(weights, name)

    def _flatten(self, weights: Weights, name: str) -> Floats:
        """The shape check alone. An oracle that takes other layouts extends it."""
        flat = as_floats(weights, name)
        if flat.shape != (self.n,):
            raise ValueError(f"{name} must have shape ({self.n},), one number per outcome, not {flat.shape}")
        return flat

    def _need_sets(self, what: str) -> None:
        if not self.binary:
            raise ValueError(f"{what} needs solutions that are sets of items, but here x is not all 0 or 1")

    def _indices(self, indices: Iterable[int], name: str) -> Ints:
        plain = type(indices) is np.ndarray or (isinstance(indices, tuple) and not indices)
        listed: Any = indices if plain else as_list(indices, name, "outcome indices")
        if not len(listed):
            return NO_INDICES
        self._need_sets(name)
        array = np.asarray(listed)
        if array.dtype.kind not in "iu" or array.ndim != 1:
            raise TypeError(f"{name} must list outcome indices, not {listing(listed, len(listed))}")
        if len(outside := array[(array < 0) | (array >= self.n)]):
            raise ValueError(f"{name} has index {outside[0]}, but outcomes run from 0 to {self.n - 1}")
        return np.unique(array).astype(np.intp, copy=False)
