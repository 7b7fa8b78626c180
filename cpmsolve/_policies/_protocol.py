"""What policies and guards have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from .._state import Stateful
from ..oracles import Solution
from ..oracles._toolkit import Ints, altered


@dataclass(frozen=True)
class Outlook:
    """Where a run stands when a step is asked for."""

    steps_done: int
    steps_left: float
    """After this one. With no horizon it is how far ahead the learner plans."""
    pending: Ints
    """The step's items that recent asks still await feedback on, sorted, with repeats."""
    observations: int = 0
    """How many the model has taken in."""
    count: float = 1.0
    """How many draws a report on this step is likely to be the mean of."""

    def times_pending(self, items: Ints) -> Ints:
        """How many reports are awaited on each of these items."""
        return self.pending.searchsorted(items, "right") - self.pending.searchsorted(items)


class Policy(Stateful, ABC):
    """A rule that picks each step's solution. A guard is a policy that wraps another."""

    @abstractmethod
    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        """Pick a solution that the step allows. It changes nothing, so a plan can be thrown away."""

    def record(self, played: Played) -> None:
        """Remember what was really asked for, which a guard may have put in place of this policy's choice.

        It may read only `played`, whose notes are those of the choice. An old ask has none.
        """


def audited(
    step: Step, posterior: Posterior, outlook: Outlook, solution: Solution, *, exploring: bool = False
) -> Choice:
    """Play a given solution. Where the learner picks the audit, it takes the least certain items."""
    items = solution.indices
    variance = posterior.variance[items] / (1 + outlook.times_pending(items))
    solution = altered(solution, value=step.value(solution, posterior.mean))
    return step.play(solution, audit=items[np.argsort(-variance, kind="stable")], exploring=exploring)


def in_place_of(choice: Choice, substitute: Choice) -> Choice:
    """A guard's substitute for a choice. It keeps that choice's notes, but is not to be repeated."""
    return substitute._replace(notes={name: note for name, note in choice.notes.items() if name != "repeat"})
