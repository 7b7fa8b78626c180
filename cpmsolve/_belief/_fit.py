"""The model of the means, and its fit to a window of reports."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._problem import Rows, offsets
from ..oracles._toolkit import Floats, Ints
from ._correction import corrected
from ._design import Design, Encoding, Kind, design_of
from ._effects import Effects, Evidence, Surprise
from ._items import Catalogue, Items
from ._prediction import Encoded, Prediction
from ._reports import Reports
from ._scales import Scales, refitted_noise, refitted_variances
from ._tuning import TUNING

_DECAY_PER_PERIOD = 0.05  # so little that the reports of one period can be taken together
_WORK = 4e9  # operations on the covariance that a pass may spend on moving it through time


@dataclass(frozen=True, eq=False)
class Model:
    catalogue: Catalogue
    encoding: Encoding
    scales: Scales

    def encode(self, items: Items, design: Design | None = None) -> Encoded:
        link = self.catalogue.link(items, self.scales.unit)
        centre, guesses = self.scales.offsets(self.catalogue, items, link)
        return Encoded(
            items, link, centre, design or design_of(self.catalogue, self.encoding, items, guesses)
        )

    def linearised(self, reports: Reports, encoded: Encoded, effects: Ints) -> tuple[Evidence, Floats]:
        """The reports as linear in the design's effects, which stand at `effects`; and their noise terms.

        Each mean is replaced by its regression on the latent value, under the reports' `centre` and `variance`.
        """
        _, link, centre, design = encoded
        moments = link.moments(reports.centre, reports.variance)
        slopes, squares = reports.amounts * moments.slope, reports.amounts**2
        errors = reports.y - reports.add_up(reports.amounts * moments.mean)
        terms = np.array(
            [reports.add_up(squares * term) for term in self.scales.noise_terms(link, centre, moments)]
        )
        terms = np.maximum(terms, 1e-300)
        noise = self.scales.noise @ terms / reports.count
        # Huber's weights. A flip is never an outlier.
        deviation = np.sqrt(noise + reports.add_up(np.abs(slopes) * np.sqrt(reports.variance)) ** 2)
        noise *= 1 if self.scales.flips else np.maximum(np.abs(errors) / deviation / TUNING.outlier, 1)
        entries = effects[design.columns].T.ravel(), (design.values * slopes).T.ravel()
        rows = Rows(offsets(reports.sizes) * len(design.columns), *entries)
        y = errors + reports.add_up(slopes * (reports.centre - centre))
        return Evidence(rows, y, noise, reports.time), terms


class Pass(NamedTuple):
    """What the filter ends on, what it was given with its noise terms, and how that surprised it."""

    effects: Effects
    evidence: Evidence
    terms: Floats
    surprise: Surprise
    doubt: Floats
    """The variance of each effect by itself."""


class Fit:
    """One pass of the Kalman filter through some reports, in order of time, from the effects in `past`.

    A pass through sums that takes some effects as independent is corrected, unless they drift.
    """

    def __init__(self, model: Model, reports: Reports, past: Effects, design: Design, merit: Floats) -> None:
        self.model, self.reports, self._past, self.merit = model, reports, past, merit
        self.encoded = model.encode(reports.items, design)

    def under(self, scales: Scales, reports: Reports | None = None) -> Fit:
        model = replace(self.model, scales=scales)
        reports = self.reports if reports is None else reports
        return Fit(model, reports, self._past, self.encoded.design, self.merit)

    @cached_property
    def result(self) -> Pass:
        return self.filtered(self.model.scales.rates.max())

    @property
    def effects(self) -> Effects:
        return self.result.effects

    def filtered(self, pace: float) -> Pass:
        """Time moves in periods that are short beside 1 / `pace`."""
        effects, dynamics, rng = self._past.copy(), self.model.scales.dynamics, np.random.default_rng(0)
        found = effects.admit(self.encoded.design, self.merit, dynamics, rng)
        evidence, terms = self.model.linearised(self.reports, self.encoded, found)
        mendable = not pace and self.reports.sizes.max(initial=0) > 1 and (effects.slot < 0).any()
        surprises, before = [], effects.copy() if mendable else None
        for start, stop in pairwise(_periods(evidence.time, pace, len(effects.joint))):
            effects.advance(float(evidence.time[start:stop].mean()), dynamics, rng)
            surprises.append(effects.condition(evidence.between(start, stop), dynamics, rng))
        if before is None:
            doubt = effects.marginals()
        else:
            effects.mean, doubt = corrected(effects, before, evidence, rng)
        return Pass(effects, evidence, terms, Surprise.stack(surprises), doubt)

    def improved(self) -> Fit:
        """With the scales and the linearisation that this pass suggests."""
        (effects, _, terms, surprise, doubt), scales = self.result, self.model.scales
        # One flip of each name cannot show how much names differ.
        once = scales.flips and self.reports.count.max() == 1
        counted = ~(once & (effects.kinds == Kind.OWN) & (effects.slot < 0))
        variances = refitted_variances(
            scales, self.model.catalogue, effects, doubt, counted, cautious=bool(len(self._past.keys))
        )
        noise = refitted_noise(scales, self.reports, terms, surprise)
        reports = relinearised(
            self.reports, Prediction(self.encoded, effects, scales, effects.time), scales, effects.time
        )
        return self.under(replace(scales, variances=variances, noise=noise), reports)


def relinearised(reports: Reports, prediction: Prediction, scales: Scales, time: float) -> Reports:
    """Move each entry's point towards the belief at `time`, as far as that still holds for its own time."""
    rate = np.average(
        scales.rates,
        weights=scales.variances * np.isin(np.arange(len(scales.rates)), prediction.design.kinds),
    )
    trust = np.exp(-2 * rate * np.maximum(time - reports.time, 0))[reports.report_of_entry]
    # A curved link makes a long step overshoot.
    step = trust * (prediction.centre - reports.centre)
    centre = reports.centre + step * damping(np.abs(step))
    return replace(
        reports,
        centre=centre,
        variance=reports.variance + trust * (prediction.latent_variance - reports.variance),
    )


def damping(step: Floats) -> Floats:
    """The share of a step on the latent scale that is taken: all up to 1, and a logarithm's worth beyond."""
    longer = np.maximum(step, 1)
    share: Floats = (1 + np.log(longer)) / longer
    return share


def merit_of(design: Design, reports: Reports, lasting: Any) -> Floats:
    """How often each effect was seen; but 0 for a passing name, which was seen at one time and will not return."""
    columns, seen = design.columns.ravel(), (design.values != 0).ravel()
    times = np.broadcast_to(reports.time[reports.report_of_entry], design.columns.shape).ravel()
    some_time = np.zeros(len(design.keys))
    some_time[columns] = times
    returned = np.bincount(columns, times != some_time[columns], len(some_time)) > 0
    repeats = np.broadcast_to(reports.merged[reports.report_of_entry], design.columns.shape).ravel()
    counts = np.bincount(columns, seen * repeats, len(some_time))
    often = counts >= TUNING.often  # as in a log with no dates, whose reports all have one time
    return np.where(lasting | returned | often, 1 + counts, 0)


def _periods(times: Floats, pace: float, slots: int) -> list[int]:
    """Where each period starts, and where the last one ends. The past gets longer ones, if there are too many."""
    if not pace or not len(times):
        return [0, len(times)] if len(times) else []
    most = max(_WORK / max(slots, 1) ** 2 / 250, 8)
    ages = (times[-1] - times) * pace / _DECAY_PER_PERIOD
    most = min(most, 120)
    if ages[0] > most:
        ages = most * np.log1p(ages / (most / 4)) / math.log1p(ages[0] / (most / 4))
    return [0, *(1 + np.flatnonzero(np.diff(np.floor(ages)))).tolist(), len(times)]
