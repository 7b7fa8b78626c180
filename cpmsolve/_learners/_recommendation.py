"""A learner's answer, with how far from the best it can be."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real

from ..oracles import Solution


@dataclass(frozen=True)
class Recommendation:
    """The solution that looks best on the feedback so far. Later feedback does not change it.

    Attributes:
        solution: That solution, with its estimated value.
        proved: True if `gap_bound` is a theorem, False if it is a statistical model's belief.
    """

    solution: Solution
    proved: bool
    _gap_bound: Callable[[float], float] = field(repr=False, compare=False)
    _relative: bool = field(default=False, repr=False, compare=False)  # to the best that the oracle can find
    _quick: bool = field(default=True, repr=False, compare=False)  # the gap bound is no long work

    def gap_bound(self, confidence: float = 0.95) -> float:
        """How much worse than the best it can be, in reward units.

        Args:
            confidence: The probability with which the bound holds.

        Returns:
            The bound, which is infinite if the learner has none.
        """
        return max(0.0, self._gap_bound(as_confidence(confidence)))

    def __str__(self) -> str:
        basis = "proved" if self.proved else "the model's belief, not a guarantee"
        best = "the best that the oracle can find" if self._relative else "the best"
        if not self._quick:
            return f"{self.solution!r}\ncall gap_bound() for its distance from {best}: that takes many solves"
        return f"{self.solution!r}\nwithin {self.gap_bound():.3g} of {best} with 95% confidence ({basis})"


def as_confidence(confidence: object) -> float:
    if not isinstance(confidence, Real) or not 0 < float(confidence) < 1:
        raise ValueError(f"confidence must be between 0 and 1, as in 0.95, not {confidence!r}")
    return float(confidence)
