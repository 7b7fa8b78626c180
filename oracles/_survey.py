"""An ability of oracles whose extremes are too slow to ask for a thousand times."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

from ._arrays import Floats
from ._solution import Solution


class Survey(Protocol):
    """Quick ways to learn how the solutions, which are sets of items, can differ."""

    proved: bool
    """False once it has given up on an item, and takes it to be in no solution."""

    def through(self, costs: Floats, item: int) -> Iterator[Solution]:
        """A few solutions that use an item, and are cheap under costs of 0 or more. It may miss all there are."""

    def rules_out(self, item: int) -> bool:
        """Whether a thorough search finds no solution with an item. If it finds one, so will `through`."""

    def unexplained(self, direction: Floats) -> Floats:
        """All zeros if `x @ direction` is equal for all solutions. Else largest where it may not be."""

    def extreme(self, direction: Floats, time_limit: float | None) -> Solution:
        """The last resort: the oracle's `extreme`, unproved if the time runs out."""
