"""Results over time, in a few periods, so that a small rise shows through the noise."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._evidence import anytime_score

if TYPE_CHECKING:
    from pandas import DataFrame

_FEWEST_DECISIONS = 10
_MOST_PERIODS = 8
_SAMPLED = 6  # decisions in each period, where plans are valued one by one


class Period(NamedTuple):
    start: str
    end: str
    decisions: int
    mean: float
    error: float
    """The standard error. Numbers of one decision may move together, so each decision counts once."""


def reported_periods(results: DataFrame, *, per_item: bool) -> list[Period]:
    """The mean result of an item, or else the mean total of a decision. Too few results give no periods."""
    decisions = _decisions(results, per_item)
    if len(decisions) < _FEWEST_DECISIONS:
        return []
    count = int(np.clip(math.sqrt(len(decisions)) / 2.5, 2, _MOST_PERIODS))
    return [_period(decisions.iloc[part]) for part in np.array_split(np.arange(len(decisions)), count)]


def valued_periods(results: DataFrame, value: Callable[[int], float], *, first_apart: bool) -> list[Period]:
    """The mean `value` of the plans in each period, by the ids of their actions. The first may stand alone."""
    names = results.groupby("id")["name"].first()
    if len(names) < _FEWEST_DECISIONS:
        return []
    periods, alone = [], int(first_apart)
    for part in [np.arange(1)] * alone + np.array_split(np.arange(alone, len(names)), _MOST_PERIODS - alone):
        sample = np.unique(np.linspace(part[0], part[-1], _SAMPLED).round().astype(int))
        values = [each for number in names.index[sample] if not math.isnan(each := value(int(number)))]
        if values:
            start, end = names.iloc[part[0]], names.iloc[part[-1]]
            periods.append(Period(start, end, len(part), float(np.mean(values)), 0))
    return periods


def foresight(results: DataFrame) -> tuple[Period, Period] | None:
    """The later half of the results, in two: those that were predicted to be lower, and the higher ones."""
    later = results[results["predicted"].notna() & (results["weight"] > 0)]
    later = later.tail(len(later) // 2)
    predicted = later["predicted"] / later["weight"]
    is_higher = predicted > predicted.median()
    lower, higher = _decisions(later[~is_higher], True), _decisions(later[is_higher], True)
    return (_period(lower), _period(higher)) if min(len(lower), len(higher)) >= _FEWEST_DECISIONS else None


def clear_change(first: Period, last: Period) -> int:
    """1 if the last is above the first by more than chance explains in a report a day, -1 if below, and else 0."""
    rise, error = last.mean - first.mean, math.hypot(first.error, last.error)
    # The errors are estimated, and from few decisions they can be far too small.
    freedom = max(first.decisions + last.decisions - 2, 1)
    z = anytime_score(0.05, freedom, freedom=freedom)
    if abs(rise) <= z * error + 1e-9 * abs(first.mean):
        return 0
    return int(np.sign(rise))


def _decisions(results: DataFrame, per_item: bool) -> DataFrame:
    if results["id"].notna().any():  # feedback that was not asked for says nothing of the study's own plans
        results = results[results["id"].notna()].assign(order=lambda asked: asked["id"])
    else:
        results = results.sort_values("time", kind="stable").assign(order=np.arange(len(results)))
    draws = results["count"] if per_item else 1
    sums = results.assign(y=results["y"] * draws, weight=results["weight"] * draws).groupby("order")
    decisions = sums.agg(y=("y", "sum"), weight=("weight", "sum"), name=("name", "first"))
    return decisions[decisions["weight"] > 0] if per_item else decisions.assign(weight=1.0)


def _period(decisions: DataFrame) -> Period:
    y, weight = decisions["y"].to_numpy(float), decisions["weight"].to_numpy(float)
    mean = y.sum() / weight.sum()
    error = np.std(y - mean * weight, ddof=1) * math.sqrt(len(y)) / weight.sum()
    return Period(decisions["name"].iloc[0], decisions["name"].iloc[-1], len(y), float(mean), float(error))
