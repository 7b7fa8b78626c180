"""Whether the means move: how fast, for the model, and where, for the user."""

from __future__ import annotations

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..oracles._toolkit import Floats, Ints
from ._design import Kind
from ._fit import Fit, Pass
from ._tuning import TUNING

DRIFTING = Kind.ROW, Kind.OWN, Kind.LEVEL, Kind.COLUMN
_PERIODS = 24
# While one solution is played, a change in a row looks just like one in a column or a pair, so these share a rate.
_TOGETHER = [kind for kind in Kind if kind >= Kind.ROW], [Kind.LEVEL]


class Residuals:
    """What a fit left unexplained, by effect of one kind and by period of time."""

    def __init__(self, fit: Fit, kind: Kind) -> None:
        effects, evidence, _, self._surprise, _ = fit.result
        rows, times = evidence.rows, evidence.time
        mine = effects.kinds[rows.indices] == kind
        self.effects, effect = np.unique(rows.indices[mine], return_inverse=True)
        # An effect that a report holds several times is one entry.
        cells, cell = np.unique(effect * len(times) + rows.row_of_entry[mine], return_inverse=True)
        self.effect, self.report = np.divmod(cells, len(times))
        self.slope = np.bincount(cell, rows.data[mine])
        self.starts: Floats = np.unique(times[np.arange(_PERIODS) * len(times) // _PERIODS])
        self._period: Ints = self.starts.searchsorted(times, "right") - 1

    def contrasts(self, pulls: Floats) -> tuple[Floats, Floats]:
        """For each effect and each start of a period: how far later reports pull beyond earlier ones.

        With its variance, if nothing moves. Their ratio estimates the step in the effect.
        """
        shape = len(self.effects), len(self.starts)
        cells = self.effect * shape[1] + self._period[self.report]
        parts = self.slope * pulls[self.report], self.slope**2 * self._surprise.weight[self.report]
        pull, weight = (
            np.bincount(cells, part, shape[0] * shape[1]).reshape(shape).cumsum(axis=1) for part in parts
        )
        share = weight[:, :-1] / np.maximum(weight[:, -1:], 1e-300)
        return share * pull[:, -1:] - pull[:, :-1], weight[:, :-1] * (1 - share)

    def score(self) -> float:
        """Nyblom's statistic for a random walk, added up over the effects, as a z-score."""
        contrasts, variances = self.contrasts(self._surprise.pull)
        expected = variances.sum(axis=1)
        return float(((contrasts**2).sum() - expected.sum()) / np.sqrt(0.8 * expected @ expected + 1e-300))


def with_fitted_rates(fit: Fit, turn: int, evidence: float) -> Fit:
    """Try other rates, by turns faster and slower, and keep those under which the reports are likelier.

    A rate above 0 must gain `evidence` in log-likelihood.
    """
    times = fit.reports.time
    if len(times) < 20 or times[-1] == times[0]:
        return fit
    for kinds in _TOGETHER:
        limits = _limits(fit, kinds)
        if rate := fit.model.scales.rates[kinds[0]]:
            factor = TUNING.drift_step ** (1 if turn % 2 else -1)
            fit = _climbed(fit, kinds, min(rate * factor, limits[1]), factor, limits, evidence)
        elif any(
            Residuals(fit, kind).score() > TUNING.drift_screen * evidence
            for kind in DRIFTING
            if kind in kinds
        ):
            fit = _climbed(fit, kinds, 3 * limits[0], TUNING.drift_step, limits, evidence)
    return fit


def _limits(fit: Fit, kinds: list[Kind]) -> tuple[float, float]:
    """The slowest rate that the reports could show, and the fastest that they could follow. Faster is noise."""
    (effects, (rows, _, noise, times), *_), variances = fit.result, fit.model.scales.variances
    span, gap = times[-1] - times[0], np.median(np.diff(np.unique(times)))
    precision = np.bincount(rows.indices, rows.data**2 / noise[rows.row_of_entry], len(effects.kinds))
    learned = (precision * variances[effects.kinds])[np.isin(effects.kinds, kinds)].max(initial=1)
    return 0.1 / span, min(0.2 / gap, learned / span)


def _climbed(
    fit: Fit, kinds: list[Kind], rate: float, factor: float, limits: tuple[float, float], evidence: float
) -> Fit:
    """Go on multiplying the kinds' rate by `factor` while that pays."""
    best, trial, most = fit, fit, 0.0
    lead = 0.0 if fit.model.scales.rates[kinds[0]] else -evidence
    while rate <= limits[1]:
        rates, still = fit.model.scales.rates.copy(), rate < limits[0] and factor < 1
        rates[kinds] = 0 if still else rate
        last, trial = trial, fit.under(replace(fit.model.scales, rates=rates))
        step = _advantage(trial, last) + still * evidence / 2
        lead, rate = lead + step, rate * factor
        if lead > most:
            best, most = trial, lead
        if still or step < (0.3 if factor > 1 else -1):  # it looks further for a way back to no drift
            break
    return best


def _advantage(trial: Fit, other: Fit) -> float:
    """In log-likelihood. Where independent effects make that inexact, both need the same periods."""
    if (trial.effects.slot >= 0).all():
        return _log_likelihood(trial, trial.result) - _log_likelihood(other, other.result)
    faster, slower = sorted((trial, other), key=lambda fit: -fit.model.scales.rates.max())
    alike = slower.filtered(faster.model.scales.rates.max())
    lead = _log_likelihood(faster, faster.result) - _log_likelihood(slower, alike)
    return lead if faster is trial else -lead


def _log_likelihood(fit: Fit, result: Pass) -> float:
    """At the best scale of the noise, or a quick drift could pass for noise that was thought too small."""
    reports, scales, surprise = fit.reports, fit.model.scales, result.surprise
    if scales.flips:
        return -(surprise.log_determinant + surprise.misfit) / 2
    misfit = surprise.misfit + (reports.scatter / (scales.noise @ result.terms)).sum()
    return float(-(surprise.log_determinant + reports.merged.sum() * np.log(misfit + 1e-300)) / 2)


class Shift(NamedTuple):
    """A step in one effect. `entries` are the reports' entries that hold it."""

    kind: Kind
    entries: Ints
    time: float


def shifts_in(fit: Fit, most: int = 20) -> list[Shift]:
    """The steps that chance cannot explain, clearest first, for a fit in which nothing moves.

    Each is taken out of the residuals before the next is sought, so that it is not blamed on its neighbours too.
    """
    effects, surprise = fit.effects, fit.result.surprise
    tables = {kind: Residuals(fit, kind) for kind in DRIFTING if (effects.kinds == kind).any()}
    # Bounded, so that one wild report is no change.
    limit = 2.5 * np.sqrt(surprise.weight * fit.reports.merged)
    pulls, shifts = surprise.pull.clip(-limit, limit), []
    found = effects.find(fit.encoded.design)[fit.encoded.design.columns]
    for _ in range(most):
        candidates = [(*_clearest(table, pulls, len(tables)), kind) for kind, table in tables.items()]
        excess, effect, period, size, kind = max(candidates, default=(0, 0, 0, 0, Kind.OWN))
        if excess <= 0:
            break
        table = tables[kind]
        mine, time = table.effect == effect, float(table.starts[period + 1])
        reports, slopes = table.report[mine], table.slope[mine]
        later = fit.reports.time[reports] >= time
        share = float(np.average(later, weights=slopes**2 * surprise.weight[reports]))
        pulls[reports] -= surprise.weight[reports] * slopes * size * (later - share)
        entries = np.flatnonzero((found == table.effects[effect]).any(axis=0))
        shifts.append(Shift(kind, entries, time))
    return shifts


def _clearest(table: Residuals, pulls: Floats, kinds: int) -> tuple[float, int, int, float]:
    """The step whose z² most exceeds what chance allows: that excess, its effect, its period and its size."""
    contrasts, variances = table.contrasts(pulls)
    if not contrasts.size:
        return 0.0, 0, 0, 0.0
    scores = contrasts**2 / np.maximum(variances, 1e-9 * variances.max() + 1e-300)
    effect, period = np.unravel_index(scores.argmax(), scores.shape)
    # Bonferroni's bound, in which the overlapping splits of one effect count as ten.
    z = NormalDist().inv_cdf(TUNING.false_alarms / (2 * 10 * kinds * len(table.effects)))
    size = contrasts[effect, period] / (variances[effect, period] + 1e-300)
    return float(scores[effect, period] - z**2), int(effect), int(period), float(size)
