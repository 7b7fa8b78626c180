"""Keeps the user's estimator fitted, and gives each item a forecast that was made before its outcome was seen."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._problem import FeatureTable, Observation, Outcomes, Rows, Step, offsets
from ...oracles._toolkit import NO_INDICES, Bools, Floats, Ints
from .._items import ALL, Items
from .._keys import Keys
from .._part import packed, unpacked
from .._reports import Reports
from ._estimator import Estimator
from ._examples import Examples, taken
from ._expert import Expert
from ._inputs import Inputs

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_EXAMPLES = 20_000  # the most that all experts are trained on together,
_NUMBERS = 4_000_000  # and the most numbers in them,
_SHARE = 200  # unless that leaves each fewer examples than this
_SPARE = 200  # experts that are kept beyond the standing game's, for newcomers
_BLOCK = 50  # entries in the first block of a log


@dataclass
class _Fit:
    """An expert's fitted clone, if it has one, and what that last said."""

    estimator: BaseEstimator | None
    latest: tuple[Outcomes, Floats] | None = None


class Forecaster:
    """Where only one side of the pairs has features, each name on the other has an expert. Otherwise all share one.

    Refits go by counts alone, and a step's forecasts are worked out in the same way whoever asks for them first.
    So the same reports give the same forecasts, whatever was read in between.

    Args:
        estimator: The user's. It is never changed.
        standing: The standing game's outcomes.
        features: The learner's own features.

    Raises:
        TypeError: If `estimator` is not one.
        ValueError: If there are no features, or a classifier's outcomes are not bounded.
    """

    def __init__(self, estimator: Any, standing: Outcomes, features: FeatureTable | None) -> None:
        self._inputs = Inputs(standing, features)
        self._estimator = Estimator(estimator, self._inputs)
        if self._estimator.classifies and not np.isfinite(standing.high - standing.low).all():
            raise ValueError(
                "a classifier forecasts how far an outcome lies from its lower bound to its upper, but these "
                "bounds are open: give the game both bounds, or use a regressor"
            )
        self._empty = Examples(self._inputs.empty, np.empty(0), np.empty(0))
        lines = standing.named.lines
        self._most_experts = _SPARE + (0 if lines is None else max(len(lines.rows), len(lines.cols)))
        self._experts: dict[int, Expert] = {}
        """By name, with the one that was heard of last at the end."""
        self._fits: dict[int, _Fit] = {}
        self._latest: tuple[Items, Items] | None = None

    def forecast(self, outcomes: Outcomes, items: Items) -> Items:
        """A game's items, with forecasts. It is the same object for as long as those stay the same."""
        forecasts, latest = self._for_step(outcomes, items, np.arange(len(items))), self._latest
        if not (
            latest and latest[0] is items and np.array_equal(latest[1].forecast, forecasts, equal_nan=True)
        ):
            self._latest = latest = items, items.with_forecast(forecasts)
        self._estimator.warn_of_failure()
        return latest[1]

    def learn(
        self, observations: Sequence[Observation], describe: Callable[[Outcomes], Items]
    ) -> list[Reports]:
        """Train on these. Each of their reports comes back with forecasts that its own outcome had no part in."""
        if len(observations) == 1 and (observations[0].asked is not None or len(observations[0].y) <= _BLOCK):
            return [self._learn_step(observations[0], describe(observations[0].outcomes))]
        return self._learn_log(
            observations, [describe(each.outcomes).take(each.rows.indices) for each in observations]
        )

    def state(self) -> dict[str, Any]:
        experts = tuple(expert.joined() for expert in self._experts.values())
        return {"names": np.array(list(self._experts), np.uint64), "experts": packed(experts)}

    def restore(self, state: dict[str, Any]) -> None:
        """The clones are fitted again when they are first needed."""
        self._experts = dict(zip(state["names"].tolist(), unpacked(state["experts"]), strict=True))
        self._fits = {}

    def _learn_step(self, observation: Observation, items: Items) -> Reports:
        entries = items.take(observation.rows.indices)
        forecasts = self._for_step(observation.outcomes, items, observation.rows.indices)
        if (examples := self._examples(observation, entries)) is not None:
            self._add(examples, self._names(entries))
            self._refit(at_most=max(len(self._experts) // 4, 1))
        return _reports(observation, entries, forecasts)

    def _learn_log(self, observations: Sequence[Observation], entries: list[Items]) -> list[Reports]:
        found = list(map(self._examples, observations, entries))
        forecasts = [np.full(len(each), np.nan) for each in entries]
        if usable := {place: examples for place, examples in enumerate(found) if examples is not None}:
            items = [entries[place] for place in usable]
            raw = self._chained(
                Examples.stack([self._empty, *usable.values()]),
                np.concatenate([self._names(each) for each in items]),
                np.concatenate([each.low < each.high for each in items]),
            )
            parts = np.split(raw, offsets([len(each) for each in items])[1:-1])
            for place, each, part in zip(usable, items, parts, strict=True):
                forecasts[place] = self._in_units(part, each.low, each.high)
        return list(map(_reports, observations, entries, forecasts))

    def _chained(self, examples: Examples, names: Keys, unknown: Bools) -> Floats:
        """Forward chaining: each block is as long as all before it, and is forecast from those alone."""
        raw, waiting, seen = np.full(len(examples), np.nan), np.flatnonzero(unknown), self._seen()
        while len(waiting):
            block, waiting = np.split(waiting, [max(seen, _BLOCK)])
            for name, own in _groups(names[block]):
                if (fitted := self._fit(name).estimator) is not None:
                    tables, trained = taken(examples.tables, block[own]), self._experts[name].trained
                    raw[block[own]] = self._estimator.forecasts(fitted, tables, trained)
            raw[block] = self._filled(raw[block], names[block])
            self._add(examples.take(block), names[block])
            self._refit(at_most=len(self._experts))
            seen += len(block)
        return raw

    def _for_step(self, outcomes: Outcomes, items: Items, wanted: Ints) -> Floats:
        """Each expert that is needed forecasts all its items in the step at once, and remembers that."""
        names, raw = self._names(items), np.full(len(items), np.nan)
        needed = set(np.unique(names[wanted]).tolist())
        unknown = np.flatnonzero(items.low < items.high)
        for name, own in _groups(names[unknown]):
            if name in needed:
                raw[unknown[own]] = self._remembered(name, outcomes, unknown[own])
        return self._in_units(self._filled(raw[wanted], names[wanted]), items.low[wanted], items.high[wanted])

    def _remembered(self, name: int, outcomes: Outcomes, own: Ints) -> Floats:
        fit = self._fit(name)
        if fit.latest is not None and fit.latest[0] is outcomes:
            return fit.latest[1]
        if fit.estimator is None or (tables := self._inputs.of(outcomes, own)) is None:
            return np.full(len(own), np.nan)
        fit.latest = outcomes, self._estimator.forecasts(fit.estimator, tables, self._experts[name].trained)
        return fit.latest[1]

    def _filled(self, raw: Floats, names: Keys) -> Floats:
        """An expert's mean outcome stands in for a missing forecast, so that its items compare with the others'.

        That starts with the first good fit, so an estimator that never works leaves no trace.
        """
        missing = np.flatnonzero(np.isnan(raw))
        if not len(missing) or all(self._fit(name).estimator is None for name in self._experts):
            return raw
        filled, overall = raw.copy(), sum(expert.total for expert in self._experts.values()) / self._seen()
        for name, own in _groups(names[missing]):
            expert = self._expert(name)
            filled[missing[own]] = (expert.total + overall) / (expert.seen + 1)
        return filled

    def _expert(self, name: int) -> Expert:
        return self._experts.get(name) or Expert(self._empty, NO_INDICES)

    def _fit(self, name: int) -> _Fit:
        if name not in self._experts:
            return _Fit(None)
        if name not in self._fits:
            self._fits[name] = _Fit(self._estimator.fitted(self._experts[name].trained))
        return self._fits[name]

    def _examples(self, observation: Observation, entries: Items) -> Examples | None:
        """One for each entry. Its `y` is NaN unless it was seen alone."""
        rows = observation.rows
        if (tables := self._inputs.of(observation.outcomes, rows.indices)) is None:
            return None
        report, width = rows.row_of_entry, entries.high - entries.low
        with np.errstate(divide="ignore", invalid="ignore"):
            y = observation.y[report] / rows.data
            if self._estimator.classifies:
                y = np.where(np.isfinite(width), ((y - entries.low) / width).clip(0, 1), np.nan)
        alone = (rows.sizes[report] == 1) & (rows.data != 0) & (width > 0)
        return Examples(tables, np.where(alone, y, np.nan), observation.count[report])

    def _in_units(self, raw: Floats, low: Floats, high: Floats) -> Floats:
        """Within the bounds, which a linear regression passes as a matter of course."""
        if self._estimator.classifies:
            with np.errstate(invalid="ignore"):
                raw = np.where(np.isfinite(high - low), low + raw * (high - low), np.nan)
        return np.where(low < high, raw.clip(low, high), np.nan)

    def _add(self, examples: Examples, names: Keys) -> None:
        alone = np.flatnonzero(~np.isnan(examples.y))
        for name, own in _groups(names[alone]):
            expert = self._expert(name).given(examples.take(alone[own]))
            self._experts.pop(name, None)
            self._experts[name] = expert
        for name in list(self._experts)[: -self._most_experts]:
            del self._experts[name]
            self._fits.pop(name, None)

    def _refit(self, at_most: int) -> None:
        """The experts that are longest overdue. Those that wait are refitted in the next steps."""
        due = [name for name, expert in self._experts.items() if expert.urgency >= 1]
        for name in sorted(due, key=lambda name: -self._experts[name].urgency)[:at_most]:
            expert = self._experts[name].joined()
            in_all = min(_EXAMPLES, _NUMBERS // expert.waiting[0].width)
            self._experts[name] = expert.renewed(max(in_all // len(self._experts), _SHARE))
            self._fits[name] = _Fit(self._estimator.fitted(self._experts[name].trained))

    def _names(self, items: Items) -> Keys:
        """Of each item's expert."""
        side = self._inputs.side
        return np.zeros(len(items), np.uint64) if side == ALL else items.keys[side]

    def _seen(self) -> int:
        return sum(expert.seen for expert in self._experts.values())


def _groups(names: Keys) -> Iterator[tuple[int, Ints]]:
    """Each distinct name, and where it stands."""
    order = names.argsort(kind="stable")
    distinct, starts = np.unique(names[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def _reports(observation: Observation, entries: Items, forecasts: Floats) -> Reports:
    rows = Rows(observation.rows.indptr, np.arange(len(entries)), observation.rows.data)
    return Reports.of(replace(observation, rows=rows), entries.with_forecast(forecasts))


def require_single_items(standing: Step) -> None:
    """Refuse a game whose feedback is all sums, as a typical solution shows. A `Linear` view may show anything."""
    view = standing.view
    if view.audit_size is not None:
        sums = view.audit_size > 1 and not view.itemised
    elif view.covers_solution and not view.itemised:
        sizes = view.rows(standing.solve(standing.outcomes.middle)).sizes
        sums = sizes.max(initial=0) > 1 and 1 not in sizes
    else:
        sums = False
    if sums:
        raise ValueError(
            f"an estimator is trained on the outcomes of single items, but {type(standing.game.feedback).__name__} "
            "shows only sums here: use SemiBandit or AuditedItems, or give your model's forecasts as Game(prior=)"
        )
