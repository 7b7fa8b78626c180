"""A set of solutions that is small enough to list."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats, Ints, frozen
from ._checks import as_flag, as_floats, listing
from ._errors import Infeasible
from ._labelled import as_pandas, column_names, is_frame, rows_in_order, table_in_order
from ._labels import as_labels
from ._oracle import Oracle
from ._restrictions import Restrictions, too_many_changes
from ._solution import Solution, solution_of
from ._types import Description


class Explicit(Oracle):
    """A list of all the solutions.

    Args:
        vectors: A row for each solution, and a column for each item. Equal rows are one solution.
        labels: The items' names, by default the columns of a DataFrame.
        maximize: Whether a higher value is better.

    Raises:
        Infeasible: If there is no row.
        ValueError: If `vectors` is not a matrix of finite numbers, or `labels` does not fit it.
    """

    def __init__(
        self, vectors: ArrayLike, *, labels: Iterable[Hashable] | None = None, maximize: bool = True
    ) -> None:
        vectors = as_pandas(vectors)
        header = column_names(vectors)
        named = None if labels is None else as_labels(labels, "labels")
        # Labels that share no name with the header rename the columns.
        if is_frame(vectors) and named is not None and any(name in named for name in header or ()):
            vectors = table_in_order(None, named, vectors, "vectors")
        vectors = rows_in_order(named, vectors, "vectors")
        matrix = as_floats(vectors, "vectors") + 0.0  # a copy, with no negative zeros
        if matrix.shape[:1] == (0,):
            raise Infeasible("vectors has no rows")
        if matrix.ndim != 2:
            raise ValueError(f"vectors must be a matrix, one row per solution, not of shape {matrix.shape}")
        n = matrix.shape[1]
        self.labels = as_labels(header or n, "labels") if named is None else named
        if self.n != n:
            raise ValueError(f"labels has {self.n} names, but vectors has {n} columns")
        if len(bad := np.argwhere(~np.isfinite(matrix))):
            row, col = bad[0]
            raise ValueError(
                f"vectors must be finite, but row {row} has {matrix[row, col]} for {self.labels[col]!r}"
            )
        self.vectors = frozen(matrix)
        self.maximize = as_flag(maximize, "maximize")
        self.binary = bool(((matrix == 0) | (matrix == 1)).all())
        self._distinct = np.sort(np.unique(matrix, axis=0, return_index=True)[1])

    def row(self, solution: Solution) -> int:
        """Find a solution in the list.

        Args:
            solution: A solution of this oracle.

        Returns:
            The number of the first row of `vectors` that equals it.

        Raises:
            Infeasible: If no row does.
        """
        return self._row(self.as_weights(solution.x, "solution"))

    def _restricted(self, restrictions: Restrictions) -> Oracle:
        used = self.vectors != 0
        kept = ~used[:, restrictions.absent].any(axis=1)
        if not kept.any():
            raise Infeasible("every row of vectors uses an unavailable item")
        kept &= used[:, restrictions.pinned].all(axis=1)
        if not kept.any():
            pinned = listing(self.labels.take(restrictions.pinned), len(restrictions.pinned))
            raise Infeasible(f"no available row of vectors uses the pinned {pinned}")
        if (most := restrictions.max_changes) is not None:
            self._need_sets("max_changes")
            changes = used.sum(axis=1) - used[:, restrictions.previous].sum(axis=1)
            if (needed := int(changes[kept].min())) > most:
                raise too_many_changes(most, needed)
            kept &= changes <= most
        return Explicit(self.vectors[kept], labels=self.labels, maximize=self.maximize)

    @property
    def log_size(self) -> float:
        return math.log(len(self._distinct))

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        return self.vectors.min(axis=0), self.vectors.max(axis=0)

    @cached_property
    def max_items(self) -> int:
        return int(np.count_nonzero(self.vectors, axis=1).max())

    @cached_property
    def max_norm(self) -> float:
        return float(np.linalg.norm(self.vectors, axis=1).max())

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> Solution:
        return self._top(weights, 1, include, exclude)[0]

    def _top(self, weights: Floats, k: int, include: Ints, exclude: Ints) -> list[Solution]:
        rows = self._distinct
        if len(include) or len(exclude):
            rows = rows[self.vectors[np.ix_(rows, include)].all(axis=1)]
            rows = rows[~self.vectors[np.ix_(rows, exclude)].any(axis=1)]
            if not len(rows):
                raise Infeasible("no row of vectors has the included items and none of the excluded")
        values = (self.vectors @ weights)[rows]
        losses = -values if self.maximize else values
        chosen = [losses.argmin()] if k == 1 else losses.argsort(kind="stable")[:k].tolist()
        if not all(math.isfinite(values[place]) for place in chosen):
            raise ValueError("weights are too large: a solution's value overflows")
        return [self._at(rows[place], float(values[place])) for place in chosen]

    def _solution(self, x: Floats) -> Solution:
        return self._at(self._row(x), 0.0)

    def _row(self, x: Floats) -> int:
        matches = (self.vectors == x).all(axis=1)
        if not matches.any():
            raise Infeasible("it is not a row of vectors")
        return int(matches.argmax())

    def _at(self, row: int, value: float) -> Solution:
        x = self.vectors[row]
        indices = x.nonzero()[0]
        return solution_of(self.labels, indices, value, amounts=None if self.binary else x[indices])

    def describe(self) -> Description:
        return {"vectors": self.vectors, "labels": self.labels, "maximize": self.maximize}

    def __repr__(self) -> str:
        return f"Explicit({len(self._distinct)} solutions, {self.n} outcomes)"
