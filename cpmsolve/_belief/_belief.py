"""A belief about the means of named outcomes."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import groupby
from typing import Any

import numpy as np

from .._problem import Observation, Outcomes, offsets
from .._state import Stateful
from ..oracles._toolkit import Floats
from ._basis import Basis
from ._design import Design, Encoding, Kind
from ._drift import with_fitted_rates
from ._effects import Effects
from ._fit import Fit, Model, damping, merit_of, relinearised
from ._items import Catalogue, Items
from ._prediction import Encoded, Prediction
from ._reports import Reports
from ._scales import Scales, calibrated
from ._threads import one_thread
from ._tuning import TUNING

_CALIBRATION = 200, 3000  # it is repeated at each refit up to so many reports, on so many of their entries
# By kind: the effects that bear on all outcomes, and those that bear on more than a few.
_GLOBAL: Any = 1.0 * np.isin(list(Kind), [Kind.LEVEL, Kind.PRIOR, Kind.BASELINE, Kind.SLOPE, Kind.CURVE])
_WIDE: Any = 1.0 - np.isin(list(Kind), [Kind.LOCAL, Kind.LINE_LOCAL])
_CHEAP = 200  # effects, up to which a refit affords a second sweep
_MOST_NAMES = 20_000  # of independent effects that are remembered, besides the standing game's


class Belief(Stateful):
    """Each report moves it by a Kalman update. Now and then it is fitted anew, to a window of the latest ones.

    Older reports live on in the effects of the `past`. A `half_life` of None is fitted.
    """

    _remembered = ("count", "_refits", "_refit_at", "_calibrated_at", "_flips")

    def __init__(self, catalogue: Catalogue, half_life: float | None) -> None:
        self._fits_drift = half_life is None
        scales = Scales.first(catalogue, 0.0 if half_life is None else math.log(2) / half_life)
        with one_thread():
            self._adopt(Model(catalogue, Encoding.fit(catalogue, catalogue.standing), scales))
        kinds = self._standing.design.kinds
        self._vast = _WIDE[kinds[kinds != Kind.OWN]].sum() > TUNING.joint_effects
        self.count = self._refits = self._calibrated_at = 0
        self._refit_at, self._flips = 1.0, scales.flips
        self._past, self._effects = Effects(), Effects()
        self._window: Reports | None = None
        self._updates: list[Reports] = []  # since the last refit

    @property
    def catalogue(self) -> Catalogue:
        return self.model.catalogue

    def predict(self, outcomes: Outcomes, time: float) -> Prediction:
        items = self.catalogue.describe(outcomes)
        with one_thread():
            encoded = self._standing if items is self.catalogue.standing else self.model.encode(items)
            prediction = Prediction(encoded, self._effects, self.model.scales, time)
        if not self.count:  # the first guesses as given, which a skewed link's expectation would distort
            guesses = prediction.link.value(prediction.centre)
            prediction.mean = self.catalogue.first_means(items, guesses)
        return prediction

    @property
    def unsized(self) -> bool:
        """Whether no bounds, prior or report has yet said how large the means are."""
        catalogue = self.catalogue
        return not self.count and not catalogue.guessed[catalogue.shapes].all()

    @property
    def memory(self) -> float:
        """For about how long what is learned now will hold."""
        return TUNING.memory / max(self.model.scales.rates[[Kind.ROW, Kind.OWN]].max(), 1e-300)

    def lasting(self, design: Design) -> Any:
        """Which of a design's effects belong to the standing game."""
        standing = self._standing.design
        return (
            np.ones(len(design.keys), bool) if design is standing else standing.index.find(design.keys) >= 0
        )

    def learn(self, observations: Sequence[Observation]) -> None:
        parts, stale = [], False
        for _, run in groupby(observations, key=lambda observation: observation.outcomes):
            alike = list(run)
            observation = alike[0] if len(alike) == 1 else Observation.stack(alike)
            items = self.catalogue.describe(observation.outcomes)
            if hull := self.catalogue.hull(items):
                self._widen(*hull)
                stale = True
            parts.append(Reports.of(observation, items))
        if not parts or not len(reports := Reports.stack(parts)):
            return
        self.count += len(reports)
        stale |= self._flips and not reports.are_flips()
        self._flips = self._flips and reports.are_flips()
        with one_thread():
            bulk = len(reports) > max(self.count / 2, 100)
            self._updates.append(self._located(reports) if bulk else self._update(reports))
            full = (
                len(self._updates) >= TUNING.most_updates
                or self._overflow([self._window, *self._updates]) > 1.25
            )
            if stale or bulk or full or self.count >= self._refit_at:
                cheap = len(self._effects.keys) < _CHEAP
                self._refit(sweeps=4 if bulk or stale else 1 + cheap, afresh=stale)

    def copy(self) -> Belief:
        """One that can learn, or stay as it is, apart from this one."""
        twin = copy.copy(self)
        twin._effects, twin._updates = self._effects.copy(), list(self._updates)
        return twin

    def wary(self) -> Belief:
        """For bounds and intervals: it also allows for a drift that is likely, but too unsure to act on."""
        if not self._fits_drift or self._window is None or self.model.scales.rates[Kind.OWN]:
            return self
        with one_thread():
            plain = self._fit(self._pooled(), self._past)
            if (fit := with_fitted_rates(plain, 0, TUNING.drift_doubt)) is plain:
                return self
            twin = self.copy()
            twin._adopt(fit.model, self._standing.design)
            twin._settle(fit)
        return twin

    def still_fit(self) -> Fit | None:
        """The kept reports under a model in which nothing moves."""
        if self._window is None:
            return None
        reports = Reports.stack([self._window, *self._updates])
        fit = self._fit(reports.take(reports.time.argsort(kind="stable")), Effects())
        return fit.under(replace(fit.model.scales, rates=0 * fit.model.scales.rates)).improved()

    def _adopt(self, model: Model, design: Design | None = None) -> None:
        self.model = model
        self._standing: Encoded = model.encode(model.catalogue.standing, design)

    def _widen(self, low: Floats, high: Floats) -> None:
        catalogue = copy.copy(self.catalogue)
        catalogue.widen(low, high)
        self._adopt(replace(self.model, catalogue=catalogue))

    def _located(self, reports: Reports, encoded: Encoded | None = None) -> Reports:
        """With the present belief as the point at which their links are made linear."""
        encoded = encoded or self.model.encode(reports.items)
        now = Prediction(
            encoded, self._effects, self.model.scales, max(reports.time.max(), self._effects.time)
        )
        return replace(reports, centre=now.centre, variance=now.latent_variance)

    def _update(self, reports: Reports) -> Reports:
        effects, dynamics = self._effects, self.model.scales.dynamics
        rng = np.random.default_rng([self._refits, len(self._updates)])
        encoded = self.model.encode(reports.items)
        effects.advance(float(reports.time.max()), dynamics, rng)
        merit = self._affordable(encoded.design) * self.lasting(encoded.design)
        found = effects.admit(encoded.design, merit, dynamics, rng)
        reports, before = self._located(reports, encoded), effects.mean.copy()
        effects.condition(self.model.linearised(reports, encoded, found)[0], dynamics, rng)
        steps = encoded.design.times((effects.mean - before)[found])
        if (share := float(damping(np.abs(steps).max()))) < 1:
            effects.mean = before + share * (effects.mean - before)
        return replace(reports, centre=reports.centre + share * steps)

    def _refit(self, *, sweeps: int, afresh: bool) -> None:
        self._refits += 1
        self._refit_at = self.count * TUNING.refit_growth + (1 if self.count < 8 else 4)
        scales, reports = self.model.scales, self._pooled()
        encoded = self.model.encode(reports.items)
        now = Prediction(encoded, self._effects, scales, self._effects.time)
        reports = relinearised(reports, now, scales, self._effects.time)
        # The effects of the past are tied to the model that they were learned under.
        if not len(self._past.keys):
            reports = self._recalibrated(reports, afresh=afresh)
        fit = self._fit(reports, self._past)
        for sweep in range(sweeps):
            fit = fit.improved()
            # Once the scales have roughly settled, and again while they adapt to a drift.
            due = sweep == min(sweeps - 1, 1) or (sweep > 1 and fit.model.scales.rates.any())
            if self._fits_drift and due:
                fit = with_fitted_rates(fit, self._refits + sweep, TUNING.drift_evidence)
        self._adopt(fit.model, self._standing.design)
        self._window, self._updates = fit.reports, []
        if (overflow := self._overflow([fit.reports])) > 1:
            self._fold(fit.reports, int(len(fit.reports) * (1 - 0.85 / overflow)))
            fit = self._fit(self._window, self._past)
        self._settle(fit)

    def _pooled(self) -> Reports:
        """Equal reports are merged over periods that grow with their age, but stay short beside any drift."""
        reports = Reports.stack([part for part in (self._window, *self._updates) if part is not None])
        longest = 0.1 / max(self.model.scales.rates.max(), 1e-300)
        spans = np.clip((reports.time.max() - reports.time) / 8, np.ptp(reports.time) / 64, None)
        return reports.pooled(2 ** np.floor(np.log2(np.minimum(spans, longest) + 1e-6)))

    def _recalibrated(self, reports: Reports, *, afresh: bool) -> Reports:
        catalogue, encoding, scales = self.catalogue, self.model.encoding, self.model.scales
        if len(catalogue.sides):
            encoding = Encoding.fit(catalogue, Items.stack([catalogue.standing, reports.items]))
        if afresh or self.count < _CALIBRATION[0] or self.count > 2 * self._calibrated_at:
            self._calibrated_at = self.count
            scales = calibrated(scales, catalogue, reports.sample(_CALIBRATION[1]), flips=self._flips)
        old, same_unit = self.model, scales.unit == self.model.scales.unit
        design = self._standing.design if same_unit and encoding is old.encoding else None
        self._adopt(Model(catalogue, encoding, scales), design)
        if afresh or not same_unit or np.abs(scales.shifts - old.scales.shifts).max() > scales.spread:
            # The old points are far off.
            prior = Prediction(self.model.encode(reports.items), Effects(), scales, 0)
            return replace(reports, centre=prior.centre, variance=prior.latent_variance / 2)
        return reports

    def _fit(self, reports: Reports, past: Effects) -> Fit:
        design = self.model.encode(reports.items).design
        merit = merit_of(design, reports, self.lasting(design))
        return Fit(self.model, reports, past, design, self._affordable(design) * merit)

    def _affordable(self, design: Design) -> Floats:
        """1 for the effects that may join the covariance. Where rows and columns are too many, none of theirs do."""
        affordable: Floats = (_GLOBAL if self._vast else _WIDE)[design.kinds]
        return affordable

    def _settle(self, fit: Fit) -> None:
        self._effects = fit.effects
        self._effects.draw_ensemble(np.random.default_rng(self._refits))

    def _overflow(self, parts: list[Reports | None]) -> float:
        """The size of these reports, as a share of what the window holds."""
        given = [part for part in parts if part is not None]
        entries = sum(len(part.items) for part in given)
        size = entries * len(self._standing.design.columns) / TUNING.window
        if given[-1].items.place.min() >= 0:
            return size
        return max(size, min(sum(map(len, given)) / TUNING.passing[0], entries / TUNING.passing[1]))

    def _fold(self, reports: Reports, count: int) -> None:
        """Move the oldest reports into the past. It forgets the names that came and went."""
        count = min(max(count, 1), len(reports) - 1)
        if count:
            fit = self._fit(reports.take(np.arange(count)), self._past)
            past, design = fit.effects, fit.encoded.design
            past.variance = fit.result.doubt  # or later reports could never tell apart what was seen together
            kept = np.arange(len(past.keys)) < len(self._past.keys)
            kept[past.find(design)] |= merit_of(design, fit.reports, False) > 0
            kept &= kept[::-1].cumsum()[::-1] <= _MOST_NAMES
            self._past = past.only(kept | (self._standing.design.index.find(past.keys) >= 0))
            self._window = reports.take(np.arange(count, len(reports)))

    def state(self) -> dict[str, Any]:
        """It leaves out the covariance, which is large, and which `restore` can work out again."""
        model, catalogue = self.model, self.catalogue
        return super().state() | {
            "bounds": None if catalogue.low is catalogue.outcomes.low else [catalogue.low, catalogue.high],
            "bases": [vars(basis) for basis in model.encoding.bases],
            "categorical": model.encoding.categorical,
            "scales": {field.name: getattr(model.scales, field.name) for field in fields(Scales)},
            "past": self._past.state(),
            "window": None if self._window is None else self._window.state(),
            "updates": Reports.stack(self._updates).state() if self._updates else None,
            "batches": offsets([len(update) for update in self._updates]),
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore({name: state[name] for name in self._remembered})
        catalogue = copy.copy(self.catalogue)
        catalogue.widen(*state["bounds"] or (catalogue.outcomes.low, catalogue.outcomes.high))
        encoding = Encoding([Basis(**basis) for basis in state["bases"]], state["categorical"])
        self._past, self._effects = Effects.restored(state["past"]), Effects()
        self._window, self._updates = state["window"] and Reports.restored(state["window"]), []
        with one_thread():
            self._adopt(Model(catalogue, encoding, Scales(**state["scales"])))
            if self._window is not None:
                self._settle(self._fit(self._window, self._past))
            for start, stop in zip(state["batches"], state["batches"][1:], strict=False):
                batch = Reports.restored(state["updates"]).take(np.arange(start, stop))
                self._updates.append(self._update(batch))
