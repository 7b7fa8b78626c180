"""Feedback as one kind of value, whether it was told, observed, imported or replayed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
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
    """Those of the game that it came from, which the rows count by position."""
    rows: Rows
    y: Floats
    count: Floats
    """For each number, how many draws it is the mean of."""
    time: Floats
    """For each number, when it was asked for or observed, on the learner's clock."""
    asked: Asked | None = None
    """The ask that it answers, if any."""

    @property
    def observed(self) -> list[list[Any]]:
        """For each number in `y`, the labels of the outcomes in it."""
        return [self.outcomes.labels.take(indices) for indices, _ in self.rows]

    @property
    def amounts(self) -> list[Floats]:
        """For each number in `y`, the weights of those outcomes."""
        return [amounts for _, amounts in self.rows]

    def renumbered(self, outcomes: Outcomes) -> Rows:
        """The rows by position in other outcomes, with -1 for a name that those lack."""
        if outcomes.labels is self.outcomes.labels:
            return self.rows
        positions = positions_in(outcomes.labels, self.outcomes.labels.take(self.rows.indices))
        return Rows(self.rows.indptr, positions, self.rows.data)

    @classmethod
    def stack(cls, parts: Sequence[Observation]) -> Observation:
        """Several on the same outcomes, as one that answers no ask."""
        numbers = (np.concatenate([getattr(part, name) for part in parts]) for name in ("y", "count", "time"))
        y, count, time = numbers
        return cls(parts[0].outcomes, Rows.stack([part.rows for part in parts]), y, count, time)


@dataclass(frozen=True)
class History:
    """All that a new learner needs, to take over from an earlier one."""

    observations: Sequence[Observation]
    """In the order in which they came."""
    pending: Sequence[Asked] = ()
    """The open asks of the standing game."""
    earlier: dict[str, Any] | None = None
    """The earlier learner's state, if it had the same game and options."""
