"""Feedback as one kind of value, whether it was told, observed, imported or replayed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..oracles import Solution
from ..oracles._toolkit import NO_INDICES, Floats, Ints
from ._action import Asked
from ._outcomes import Outcomes
from ._rows import Rows
from ._step import Step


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
    ran: Solution | None = None
    """What was really used for that ask, where it was said."""

    @property
    def observed(self) -> list[list[Any]]:
        """For each number in `y`, the labels of the outcomes in it."""
        return [self.outcomes.labels.take(indices) for indices, _ in self.rows]

    @property
    def amounts(self) -> list[Floats]:
        """For each number in `y`, the weights of those outcomes."""
        return [amounts for _, amounts in self.rows]

    def renumbered(self, outcomes: Outcomes) -> Rows:
        return outcomes.renumber(self.rows, self.outcomes)

    @classmethod
    def stack(cls, parts: Sequence[Observation]) -> Observation:
        """Several on the same outcomes, as one that answers no ask."""
        numbers = (np.concatenate([getattr(part, name) for part in parts]) for name in ("y", "count", "time"))
        y, count, time = numbers
        return cls(parts[0].outcomes, Rows.stack([part.rows for part in parts]), y, count, time)


class Played(NamedTuple):
    """One step's solution, and what it takes to value it without the step's oracle."""

    outcomes: Outcomes
    solution: Solution
    volume: Floats | None = None
    known: Floats | None = None
    """Both are None if items are worth their plain outcomes."""
    absent: Ints = NO_INDICES
    paid: float = 0.0
    """The price of its changes."""
    time: float = 0.0
    id: int | None = None
    """Of its ask, while that is open."""
    price: float = 0.0
    previous: Ints | None = None
    """The price of one change, and the outcomes in force before, in case another solution ran."""

    @classmethod
    def of(cls, step: Step, solution: Solution, id: int | None = None) -> Played:
        volume, known = (step.game.volume, step.game.known) if step.game.weighs else (None, None)
        paid = step.price * step.changes(solution) if step.price else 0.0
        absent, previous = step.restrictions.absent, step.previous if step.price else None
        return cls(step.outcomes, solution, volume, known, absent, paid, step.time, id, step.price, previous)


@dataclass(frozen=True)
class History:
    """All that a new learner needs, to take over from an earlier one."""

    observations: Sequence[Observation]
    """In the order in which they came."""
    pending: Sequence[Asked] = ()
    """The open asks of the standing game."""
    earlier: dict[str, Any] | None = None
    """The earlier learner's state, if it had the same game and options."""
    played: Iterable[Played] = ()
    """Each ask that was not cancelled. It can be read once, during `relearn`."""
