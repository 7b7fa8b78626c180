"""One clone of the estimator, with the examples that it is trained on and those that wait for its next fit."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...oracles._toolkit import NO_INDICES, Ints
from .._items import fingerprints
from .._part import Part
from ._estimator import FEWEST
from ._examples import Examples

_GROWTH = 0.25  # of the examples, for a refit: all refits together then cost five times the last


@dataclass(frozen=True, eq=False)
class Expert(Part):
    """It holds data only. The fit follows from `trained`, so it can be made again from a stored state."""

    trained: Examples
    numbers: Ints
    """Of those examples, among all that it has had."""
    waiting: tuple[Examples, ...] = ()
    unused: int = 0
    """How many examples are waiting."""
    seen: int = 0
    total: float = 0.0
    """The number of all that it has had, and the sum of their outcomes."""

    @property
    def urgency(self) -> float:
        """A refit is due from 1."""
        return self.unused / max(_GROWTH * len(self.trained), FEWEST)

    def given(self, examples: Examples) -> Expert:
        return replace(
            self,
            waiting=(*self.waiting, examples),
            unused=self.unused + len(examples),
            seen=self.seen + len(examples),
            total=self.total + float(examples.y.sum()),
        )

    def joined(self) -> Expert:
        """The same in a few arrays."""
        if len(self.waiting) < 2:
            return self
        return replace(self, waiting=(Examples.stack([self.trained.take(NO_INDICES), *self.waiting]),))

    def renewed(self, most: int) -> Expert:
        """To be trained on the waiting examples too, and on at most so many.

        Half of those are the latest, and half a uniform sample of the rest. The latest alone would soon be only
        what the policy prefers, and the estimator would forget where this handler fails.
        """
        examples = Examples.stack([self.trained, *self.waiting])
        numbers = np.concatenate([self.numbers, np.arange(self.seen - self.unused, self.seen)])
        if len(examples) > most:
            lots = fingerprints(numbers[:, None] + 0.5)
            lots[-(most // 2) :] = 0
            kept = np.sort(lots.argsort(kind="stable")[:most])
            examples, numbers = examples.take(kept), numbers[kept]
        return replace(self, trained=examples, numbers=numbers, waiting=(), unused=0)
