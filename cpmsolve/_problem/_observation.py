"""Feedback as one kind of value, whether it was told, observed, imported or replayed."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .._state import State
from ..oracles import Solution
from ..oracles._toolkit import NO_INDICES, Floats, Ints, Labels
from ._action import NO_NOTES, Asked, Choice
from ._features import Features
from ._outcomes import Outcomes
from ._rows import Rows
from ._step import Step

if TYPE_CHECKING:
    from pandas import DataFrame
    from scipy.sparse import csr_array

    Table: TypeAlias = DataFrame | Floats | csr_array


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
    def observed(self) -> list[list[Hashable]]:
        """For each number in `y`, the labels of the outcomes in it."""
        return [self.outcomes.labels.take(indices) for indices, _ in self.rows]

    @property
    def amounts(self) -> list[Floats]:
        """For each number in `y`, the weights of those outcomes."""
        return [amounts for _, amounts in self.rows]

    @property
    def labels(self) -> Labels:
        """The items of the game that it came from."""
        return self.outcomes.labels

    @property
    def matrix(self) -> csr_array:
        """A row for each number in `y`, and a column for each of `labels`."""
        return self.rows.sparse(self.outcomes.n)

    @property
    def features(self) -> Table | None:
        """That game's `features`, or None: a DataFrame by name, or an array or sparse matrix if it had one."""
        return features_in(self.outcomes, "features")

    @property
    def row_features(self) -> Table | None:
        """Likewise its `row_features`, with a row for each of its row names."""
        return features_in(self.outcomes, "row_features")

    @property
    def col_features(self) -> Table | None:
        """Likewise its `col_features`, with a row for each of its column names."""
        return features_in(self.outcomes, "col_features")

    def renumbered(self, outcomes: Outcomes) -> Rows:
        return outcomes.renumber(self.rows, self.outcomes)

    @classmethod
    def stack(cls, parts: Sequence[Observation]) -> Observation:
        """Several on the same outcomes, as one that answers no ask."""
        numbers = (np.concatenate([getattr(part, name) for part in parts]) for name in ("y", "count", "time"))
        y, count, time = numbers
        return cls(parts[0].outcomes, Rows.stack([part.rows for part in parts]), y, count, time)


def features_in(outcomes: Outcomes, argument: str) -> Table | None:
    """One of a game's three tables of features, in the form in which its user gave it."""
    named = outcomes.named
    features: Features | None = getattr(named, argument)
    if features is None:
        return None
    if argument == "features" or named.lines is None:
        return features.frame(named.labels)
    return features.frame(named.lines.rows if argument == "row_features" else named.lines.cols)


class Played(NamedTuple):
    """An ask as a fact: its solution, and what it takes to value that without the step's oracle."""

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
    """Of its ask. It is None for a solution that is only being weighed."""
    price: float = 0.0
    previous: Ints | None = None
    """The price of one change, and the items in force before, in case another solution ran."""
    spend: Floats | None = None
    """What each item uses of the budget, or None if none uses any."""
    baseline: Solution | None = None
    """The step's own, if its ask gave one."""
    moment: datetime | None = None
    """When it was asked for, in UTC. If a study's key is a date, it is that date."""
    holdout: bool = False
    notes: Mapping[str, Any] = NO_NOTES
    """Those of its `Choice`."""

    @classmethod
    def chosen(cls, step: Step, choice: Choice, id: int | None = None) -> Played:
        """A learner's choice, with what it noted."""
        return cls.of(step, choice.solution)._replace(id=id, holdout=choice.holdout, notes=choice.notes)

    @classmethod
    def of(cls, step: Step, solution: Solution) -> Played:
        game = step.game
        played = cls(
            step.outcomes,
            solution,
            absent=step.restrictions.absent,
            time=step.time,
            baseline=step.baseline,
            moment=step.moment,
        )
        if game.weighs:
            played = played._replace(volume=game.volume, known=game.known)
        if game.spends:
            played = played._replace(spend=game.spend)
        if step.price:
            paid = step.price * step.changes(solution)
            played = played._replace(paid=paid, price=step.price, previous=step.previous)
        return played


class Cancellation(NamedTuple):
    """The end of an ask whose feedback will never come."""

    asked: Asked
    used: bool | None
    """Whether its solution was put to use all the same. None if that was not said."""


Event = Played | Observation | Cancellation
"""What a learner takes in, through `record`, `learn` or `forget`."""


@dataclass(frozen=True)
class History:
    """All that a new learner needs, to take over from an earlier one."""

    events: Sequence[Event]
    """In the order in which they came, with the feedback as it now stands."""
    pending: Sequence[Asked] = ()
    """The open asks of the standing game."""
    earlier: State | None = None
    """The earlier learner's state, if it had the same game and options."""

    @property
    def observations(self) -> list[Observation]:
        return [event for event in self.events if isinstance(event, Observation)]
