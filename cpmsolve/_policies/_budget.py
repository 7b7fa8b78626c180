"""A budget, and the books of what has been spent of it."""

from __future__ import annotations

import calendar
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from .._problem import Played
from .._state import Stateful
from ..oracles._toolkit import as_count, as_number, dot

_PERIODS = "day", "week", "month"
_MOST_WINDOWS = 4000  # whose spending is remembered
_SHORTEST_SAMPLE = 1 / 30  # of a period: a first burst of asks is not taken for their usual rate


@dataclass(frozen=True)
class Budget:
    """The most that a learner may spend of what `Game(spend=)` counts, and when that renews.

    Args:
        amount: The most to spend in each run of steps, or in each period.
        steps: The number of steps after which it renews.
        period: Or the calendar "day", "week" (from Monday) or "month" in UTC, by the time of the ask.

    Raises:
        TypeError: If `amount` or `steps` is no number.
        ValueError: If `amount` is negative, or unless exactly one of `steps` and `period` is given.
    """

    amount: float
    steps: int | None = None
    period: Literal["day", "week", "month"] | None = None

    def __init__(
        self,
        amount: float,
        *,
        steps: int | None = None,
        period: Literal["day", "week", "month"] | None = None,
    ) -> None:
        if (steps is None) == (period is None):
            raise ValueError(
                'a budget renews after some steps or each period: give steps=1000 or period="month"'
            )
        if period is not None and period not in _PERIODS:
            raise ValueError(f'period must be "day", "week" or "month", not {period!r}')
        object.__setattr__(self, "amount", as_number(amount, "amount", zero=True))
        object.__setattr__(self, "steps", None if steps is None else as_count(steps, "steps"))
        object.__setattr__(self, "period", period)


@dataclass(frozen=True)
class Spending:
    """Where a budget stands in the period, or the run of steps, of the latest ask. Pending actions count."""

    amount: float
    spent: float
    left: float
    window: str
    """Which period or steps, as in "in March 2026"."""
    renewed: bool
    """That window is over, so the next ask has the whole amount."""

    def __str__(self) -> str:
        text = f"{self.spent:,.6g} of {self.amount:,.6g} spent {self.window}, and {self.left:,.6g} left"
        return f"{text}; it has renewed since" if self.renewed else text


class Purse(Stateful):
    """What was spent in each window: a run of steps by its number, or a period by the ordinal of its first day."""

    _remembered = ("_spent", "_asks", "_latest", "_began")

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._spent: dict[int, float] = {}
        self._asks: dict[int, int] = {}
        self._latest: int | None = None  # the window of the latest ask
        self._began: float | None = None  # the earliest ask, as a timestamp

    def window(self, moment: datetime | None) -> int:
        """The window of an ask that is made next, at this moment."""
        if self.budget.steps is not None:
            latest = self._latest or 0
            return latest + (self._asks.get(latest, 0) >= self.budget.steps)
        day = _in_utc(moment).date()
        back = {"day": 0, "week": day.weekday(), "month": day.day - 1}
        return day.toordinal() - back[self.budget.period or "day"]

    def left(self, moment: datetime | None) -> float:
        return self.budget.amount - self._spent.get(self.window(moment), 0.0)

    def steps_to_come(self, moment: datetime | None) -> float:
        """In the window, after the next ask. For a period it is estimated from this one and the one before."""
        window = self.window(moment)
        asks = self._asks.get(window, 0) + 1
        if self.budget.steps is not None:
            return self.budget.steps - asks
        now, (start, end) = _in_utc(moment).timestamp(), self._span(window)
        before = self.window(datetime.fromtimestamp(start - 1, UTC))
        earlier = self._asks.get(before, 0)
        since = max(self._span(before)[0] if earlier else start, min(self._began or now, now))
        rate = (earlier + asks - 1) / max(now - since, _SHORTEST_SAMPLE * (end - start))
        # Asks may keep office hours, and then the last period's count says more than the rate.
        return max(rate * (end - now), earlier - asks)

    def add(self, played: Played) -> int:
        """Count an ask, and give its window."""
        window = self._latest = self.window(played.moment)
        self.correct(window, spend_of(played), asks=1)
        now = _in_utc(played.moment).timestamp()
        self._began = min(self._began or now, now)
        if len(self._spent) > _MOST_WINDOWS:
            oldest = min(self._spent)
            del self._spent[oldest], self._asks[oldest]
        return window

    def correct(self, window: int, spent: float, asks: int = 0) -> None:
        """Add to a window's sums, as when another solution ran, or a draft was discarded."""
        self._spent[window] = self._spent.get(window, 0.0) + spent
        self._asks[window] = self._asks.get(window, 0) + asks

    def spending(self) -> Spending:
        current = self.window(None)
        window = current if self._latest is None else self._latest
        amount, spent = self.budget.amount, max(self._spent.get(window, 0.0), 0.0)
        return Spending(amount, spent, max(amount - spent, 0.0), self.name(window), current > window)

    def name(self, window: int) -> str:
        if (steps := self.budget.steps) is not None:
            return f"in steps {window * steps + 1:,} to {(window + 1) * steps:,}"
        forms = {"day": "on %Y-%m-%d", "week": "in the week from %Y-%m-%d", "month": "in %B %Y"}
        return date.fromordinal(window).strftime(forms[self.budget.period or "day"])

    def _span(self, window: int) -> tuple[float, float]:
        """The timestamps at which a period starts and ends."""
        start = datetime.fromordinal(window).replace(tzinfo=UTC)
        days = {"day": 1, "week": 7, "month": calendar.monthrange(start.year, start.month)[1]}
        return start.timestamp(), (start + timedelta(days[self.budget.period or "day"])).timestamp()


def spend_of(played: Played) -> float:
    return 0.0 if played.spend is None else dot(played.solution, played.spend)


def _in_utc(moment: datetime | None) -> datetime:
    return datetime.now(UTC) if moment is None else moment.astimezone(UTC)
