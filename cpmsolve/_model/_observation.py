"""Feedback as one kind of value, whether it was told, observed, imported or replayed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..oracles._arrays import Floats
from ._action import Asked
from ._outcomes import Outcomes, positions_in
from ._rows import Rows


@dataclass(frozen=True, eq=False, slots=True)
class Observation:
    """Each number in `y` is a weighted sum of named outcomes. It has been checked."""

    outcomes: Outcomes
    rows: Rows
    y: Floats
    asked: Asked | None = None
    """The ask that it answers, if any."""
    departed: Mapping[Any, float] = field(default_factory=dict)
    """The last estimate of each outcome that has left the game since."""

    @property
    def observed(self) -> list[list[Any]]:
        """For each number in `y`, the labels of the outcomes in it."""
        return [self.outcomes.labels.take(indices) for indices, _ in self.rows]

    def renumbered(self, outcomes: Outcomes) -> Rows:
        """The rows by position in other outcomes, with -1 for a name that those lack."""
        if outcomes is self.outcomes:
            return self.rows
        distinct, which = np.unique(self.rows.indices, return_inverse=True)
        positions = positions_in(outcomes.labels, self.outcomes.labels.take(distinct))
        return Rows(self.rows.indptr, positions[which], self.rows.data)

    def translated(self, outcomes: Outcomes) -> tuple[Rows, Floats]:
        """Sums over other outcomes. One that has left is taken off its sums, at its last estimate."""
        rows, y = self.renumbered(outcomes), self.y
        if not (kept := rows.indices >= 0).all():
            means = np.zeros(len(kept))
            # An undirected edge may have been named from its other end when it left.
            means[~kept] = [
                self.departed[name if name in self.departed else (name[1], name[0], *name[2:])]
                for name in self.outcomes.labels.take(self.rows.indices[~kept])
            ]
            y = y - rows.add_up(rows.data * means)
            rows = Rows.from_entries(len(rows), rows.row_of_entry[kept], rows.indices[kept], rows.data[kept])
        return rows, y


@dataclass(frozen=True)
class History:
    """All that a new learner needs, to take over from an earlier one."""

    observations: Sequence[Observation]
    """In the order in which they came."""
    pending: Sequence[Asked] = ()
    """The open asks of the standing game."""
    earlier: dict[str, Any] | None = None
    """The earlier learner's state, if it had the same game and options."""

    def translated(self, outcomes: Outcomes) -> tuple[Rows, Floats]:
        parts = [observation.translated(outcomes) for observation in self.observations]
        rows, y = Rows.stack([rows for rows, _ in parts]), np.concatenate([[], *(y for _, y in parts)])
        telling = np.flatnonzero(rows.sizes)
        return rows.take(telling), y[telling]

    def least_squares(self, outcomes: Outcomes) -> Floats:
        """The means that fit best, nearest to the middle of the bounds."""
        from scipy.sparse.linalg import lsqr

        rows, y = self.translated(outcomes)
        if not len(rows):
            return outcomes.middle
        ridge = 1e-6  # only to settle the directions that no row sees
        shift = lsqr(rows.sparse(outcomes.n), y - rows @ outcomes.middle, ridge, atol=1e-10, btol=1e-10)[0]
        return np.asarray(outcomes.middle + shift)
