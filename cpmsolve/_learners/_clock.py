"""A learner's time. It counts steps, and where the user gives dates, a day counts as a step."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from numbers import Real
from typing import TypeGuard

import numpy as np

from .._state import Stateful

Time = date | np.datetime64 | float | None
"""When some feedback happened: a date, the number of a step, or None for now."""

_YEAR = 366  # days


class Clock(Stateful):
    _remembered = ("now", "dated", "day", "day_at")

    def __init__(self) -> None:
        self.now = 0.0
        self.real = False  # it follows the calendar alone, and steps do not move it
        self.dated = False  # the user has dated some feedback
        self.day: float | None = None  # the latest date so far, and the time that it stands for
        self.day_at = 0.0

    def read(self, today: date | None = None) -> float:
        """The time of an ask, which may be known to be for a certain day."""
        if self.real or (self.dated and today is not None):
            self._place(_days(today or datetime.now(UTC)))
        elif today is not None:  # only so that dates that come later can be placed
            self.day, self.day_at = _days(today), self.now
        return self.now

    def tick(self, steps: int) -> None:
        if not self.real:
            self.now += steps

    def times(self, given: Sequence[Time]) -> list[float]:
        """The times of some feedback: None for now, a number for a step, or a date. It moves on to the latest."""
        days = {place: _days(time) for place, time in enumerate(given) if is_date(time)}
        numbers = {at: _as_step(time) for at, time in enumerate(given) if at not in days and time is not None}
        if days:
            self.dated = True
            self._place(max(days.values()))
            numbers |= {place: self.day_at + day - (self.day or 0) for place, day in days.items()}
        self.now = max([self.now, *numbers.values()])
        now = self.read() if len(numbers) < len(given) else self.now
        return [numbers.get(place, now) for place in range(len(given))]

    def require_plausible(self, given: Sequence[Time], argument: str = "time") -> None:
        """Refuse a date over a year past both today and the other dates: a mistyped year would age all else."""
        dates = {_days(time): time for time in given if is_date(time)}
        today = _days(datetime.now(UTC))
        if self.day is not None:
            latest = max(today, self.day)
        elif len(dates) > 1:
            latest = max(today, min(dates))
        else:
            latest = today
        for day in sorted(dates):
            if day > latest + _YEAR:
                raise ValueError(
                    f"{argument} is {dates[day]}, over a year past both today and all other dates: check its year"
                )
            latest = max(latest, day)

    def _place(self, day: float) -> None:
        """Move the clock on to a date. It is no earlier than the last step, however many steps a day had."""
        if self.day is None:
            self.day, self.day_at = day, self.now
        elif day >= self.day:
            self.day, self.day_at = day, max(self.day_at + day - self.day, self.now - (not self.real))
            self.now = max(self.now, self.day_at)


def is_date(time: object) -> TypeGuard[date | np.datetime64]:
    return isinstance(time, date | np.datetime64)


def day_of(key: object) -> date | None:
    """The date that the key of an ask is, or spells as in "2026-03-02"."""
    if isinstance(key, str) and re.match(r"\d{4}-\d\d-\d\d", key):
        with suppress(ValueError):
            return datetime.fromisoformat(key)
    return key if isinstance(key, date) else None


def moment_of(time: date) -> datetime:
    """In UTC. A time with no zone is taken as UTC, so that it is the same on every machine."""
    moment = time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _days(time: date | np.datetime64) -> float:
    """Since 1970."""
    if time != time:
        raise ValueError("time is a missing date: give None for now")
    if isinstance(time, np.datetime64):
        return float((time - np.datetime64("1970-01-01T00:00:00")) / np.timedelta64(1, "D"))
    return moment_of(time).timestamp() / 86_400


def _as_step(time: object) -> float:
    if isinstance(time, bool) or not isinstance(time, Real) or not math.isfinite(time):
        raise TypeError(f"time must be a date, a datetime or the number of a step, not {time!r}")
    return float(time)
