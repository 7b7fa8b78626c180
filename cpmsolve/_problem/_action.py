"""What a learner asks its user to do."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..oracles import Solution
from ..oracles._toolkit import Floats, listing
from ._outcomes import Outcomes
from ._rows import Rows

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike
    from scipy.sparse import csr_array

Items: TypeAlias = Iterable[Hashable] | Mapping[Any, float] | Solution
"""A solution as a user names it: the labels of its items, a mapping from labels to amounts, or a `Solution`."""

Scores: TypeAlias = "ArrayLike | Mapping[Any, float] | pd.Series"
"""The numbers of a report, in the order of the action's rows or by label."""

NO_NOTES: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, repr=False)
class Action:
    """A solution to play, and the feedback to report on it: `y = matrix @ outcomes`.

    Attributes:
        id: Its number. Actions are counted from 0.
        solution: The solution to play.
        exploring: True if it was chosen for what it shows, and not because it looks best.
        key: The key that a study was asked with, if any.
        holdout: True if a random draw made this step play the baseline, so that the gain can be proved.
    """

    id: int
    solution: Solution
    exploring: bool
    rows: Rows = field(compare=False)
    issuer: str = field(default="", compare=False)  # tells it from another learner's action of the same id
    key: object = field(default=None, compare=False)
    holdout: bool = False

    @property
    def matrix(self) -> csr_array:
        """The feedback matrix: a row per number to report, a column per outcome."""
        return self.rows.sparse(len(self.solution.labels))

    @property
    def observed(self) -> list[list[Hashable]]:
        """For each number to report, the labels of the outcomes in it."""
        return [self.solution.labels.take(indices) for indices, _ in self.rows]

    def __repr__(self) -> str:
        observed = listing(self.observed, len(self.rows), most=3)
        flags = f"exploring={self.exploring}" + (", holdout=True" if self.holdout else "")
        return f"Action(id={self.id}, {self.solution!r}, observed=[{observed}], {flags})"


class Choice(NamedTuple):
    """An action before it has an id."""

    solution: Solution
    rows: Rows
    exploring: bool
    observer: int | None = None
    """Its place in the learner's observer set."""
    holdout: bool = False
    notes: Mapping[str, Any] = NO_NOTES
    """What `choose` has worked out that `record` will need, as plain values. A study stores it with the ask."""
    means: Floats | None = None
    """What `predict` gives for the step's game, if that is at hand. It saves a study from asking."""


class Asked(NamedTuple):
    """What a learner needs to know of an ask, when its feedback comes."""

    id: int
    rows: Rows
    observer: int | None
    outcomes: Outcomes
    time: float
