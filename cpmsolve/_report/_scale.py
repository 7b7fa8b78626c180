"""A plan's total and its gains, in the owner's units."""

from __future__ import annotations

from .._wording import decimals
from ..oracles import Solution
from ._facts import Facts


class Scale:
    """Totals of a step as their owner reads them: where outcomes are shares, as the share of all the plan's work."""

    def __init__(
        self, facts: Facts, plan: Solution, other: Solution | None = None, *, as_total: bool = False
    ) -> None:
        game, words = facts.game, facts.words
        self.total = facts.step.value(plan, facts.means)
        self.work = float(plan.amounts @ game.volume[plan.indices])
        same_work = other is None or len(other.indices) == len(plan.indices)
        plain = not game.known.any() and not plan.offset and game.oracle.linear
        self.averages = plain and same_work and not as_total and self.work > 0 and facts.per_item
        self.shares = self.averages and words.percent
        self._each, self._sign = f"a {words.step}", facts.step.sign
        self._style = decimals(abs(self.total), 3)

    def level(self, total: float) -> str:
        return f"{total / self.work:.1%}" if self.shares else f"{total:{self._style}}"

    def size(self, difference: float) -> str:
        """A difference with its sign and no unit. A gain is positive."""
        text = f"{100 * difference / self.work:+.1f}" if self.shares else f"{difference:+{self._style}}"
        return (text if text.strip("+-0.,") else "0").replace("-", "−")

    def amount(self, difference: float) -> str:
        """A difference with its unit and no sign."""
        return f"{self.size(abs(difference)).lstrip('+')} {'points' if self.shares else self._each}"

    def range(self, low: float, high: float) -> str:
        return f"{self.size(low)} to {self.size(high)}"
