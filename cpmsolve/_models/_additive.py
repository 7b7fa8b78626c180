"""The default model: a sum of terms, kept fitted as reports come in."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from .._problem import FeatureTable, Guesses, Observation, Outcomes, Step
from ..oracles._toolkit import Floats
from . import _findings
from ._archive import Archive
from ._calibration import Calibration
from ._catalogue import Catalogue
from ._empirical_bayes import refitted
from ._estimator import Forecaster
from ._fit import Fit
from ._items import Items
from ._likelihood import Bernoulli, Likelihood, PowerVariance, are_flips
from ._linearised import Layout
from ._part import Part, packed, unpacked
from ._posterior import Belief, LatentPosterior
from ._protocol import Change, Model, Outlier, Posterior
from ._reports import Reports
from ._schedule import Schedule
from ._solvers import DenseSolver
from ._terms import Term, default_terms
from ._threads import one_thread
from ._tuning import TUNING

DENSE_LIMIT = 2500  # weights: 50 MB, and some 10 ms a step
_BATCH = 150  # entries that may wait to be taken in together,
_WAITING = 0.01  # or this share of the reports so far
_LARGEST_UPDATE = 500  # entries, beyond which the dense solver is quicker to start again
_LARGEST_PIECE = 30_000  # entries, or as many as the standing game has items
_FADED = 0.07  # the share of its weight that a report may lose before the fit allows for that


@dataclass(frozen=True, eq=False)
class Progress(Part):
    """All that the model has learned."""

    fit: Fit
    archive: Archive
    schedule: Schedule
    waiting: tuple[Reports, ...] = ()
    """Reports that neither the fit nor the archive has yet. One update for several costs what one does."""

    @property
    def seen(self) -> int:
        return self.fit.seen + sum(map(len, self.waiting))

    @property
    def time(self) -> float:
        """Of the latest report."""
        before = self.fit.time if self.fit.seen else -math.inf
        return max([before, *(float(each.time.max()) for each in self.waiting)])

    @cached_property
    def updated(self) -> tuple[Fit, bool]:
        """The fit given the waiting reports too, and whether they call for a refit."""
        if not self.waiting:
            return self.fit, False
        return self.fit.updated(self.waiting[0] if len(self.waiting) == 1 else Reports.stack(self.waiting))

    @cached_property
    def reports(self) -> Reports:
        """All that are kept."""
        return Archive((*self.archive.parts, *self.waiting)).joined().parts[0]


class _LaidOut(NamedTuple):
    """A layout holds for as long as the items and the rosters stay the same."""

    items: Items
    fit: Fit
    layout: Layout


class Additive(Model):
    """A generalised linear mixed model. Its terms add up on a latent scale, and the data decide how large each is.

    Args:
        standing: The standing game's outcomes.
        prior: Guesses at the means.
        features: More features of the outcomes, besides their games'.
        baseline: By item, how much use the baseline makes of it; negative where less is better.
        half_life: Of a report's weight. None fits it, and `math.inf` says that the means never move.
        horizon: The number of steps planned, if it is known.
        estimator: A scikit-learn regressor, classifier or pipeline, whose forecasts are one more term.
        terms: Gives the terms for the standing game's items.
        dense_limit: The most weights for which the exact solver is used.
    """

    def __init__(
        self,
        standing: Outcomes,
        *,
        prior: Guesses | None = None,
        features: FeatureTable | None = None,
        baseline: Floats | None = None,
        half_life: float | None = None,
        horizon: int | None = None,
        estimator: Any = None,
        terms: Callable[..., tuple[Term, ...]] = default_terms,
        dense_limit: int = DENSE_LIMIT,
    ) -> None:
        self._catalogue, self._half_life = Catalogue(standing, prior, features, baseline), half_life
        self._forecaster = None if estimator is None else Forecaster(estimator, standing, features)
        named, items = standing.named, self._catalogue.standing
        self._patience = max(TUNING.patience * (named.n + 5), TUNING.patience_of_horizon * (horizon or 0))
        with one_thread:
            self._terms = terms(items, pairs=named.lines is not None, moving=half_life != math.inf)
        likelihood = Bernoulli.first() if np.isfinite(named.high - named.low).all() else PowerVariance.first()
        calibration = Calibration.before_data(named.low, named.high, items)
        fit = Fit.prior(
            calibration, likelihood, self._terms, dense_limit, math.log(2) / (half_life or math.inf)
        )
        self._progress = self._before_data = Progress(fit, Archive(), Schedule())
        self._laid_out: _LaidOut | None = None
        self._faded: tuple[Progress, Fit] | None = None

    def learn(self, observation: Observation) -> None:
        self.relearn([observation])

    def relearn(self, observations: Sequence[Observation]) -> None:
        if self._forecaster is None:
            parts = [Reports.of(each, self._catalogue.describe(each.outcomes)) for each in observations]
        else:
            parts = self._forecaster.learn(observations, self._catalogue.describe)
        if parts := [part for part in parts if len(part)]:
            games = {id(each.outcomes): each.outcomes for each in observations if len(each.y)}
            with one_thread:
                self._take(parts[0] if len(parts) == 1 else Reports.stack(parts), games.values())

    def posterior(self, step: Step) -> Posterior:
        progress, items = self._progress, self._catalogue.describe(step.outcomes)
        if self._forecaster is not None:
            items = self._forecaster.forecast(step.outcomes, items)
        posterior = LatentPosterior(partial(self._belief, progress, items, step.time))
        posterior.memory = progress.fit.memory
        if not progress.fit.seen:
            posterior.has_scale = bool(
                np.isfinite(items.high - items.low).all() or not np.isnan(items.guess).all()
            )
        return posterior

    def drift(self, steps: Sequence[Step]) -> list[Change]:
        if not self._progress.fit.seen:
            return []
        with one_thread:
            fit, reports = self._progress.updated[0], self._progress.reports
            return _findings.changes(
                fit, reports, self._catalogue.standing, [step.outcomes for step in steps]
            )

    def outliers(self, steps: Sequence[Step]) -> list[Outlier]:
        if not self._progress.fit.seen:
            return []
        with one_thread:
            return _findings.outliers(
                self._progress.updated[0], self._progress.reports, [step.outcomes for step in steps]
            )

    def likeness(self, step: Step) -> tuple[Floats, Floats] | None:
        return _findings.likeness(self._progress.fit, step.outcomes)

    def state(self) -> dict[str, Any]:
        state = {"progress": packed(replace(self._progress, archive=self._progress.archive.joined()))}
        return state if self._forecaster is None else state | {"forecaster": self._forecaster.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._progress = unpacked(state["progress"])
        if "forecaster" in state and self._forecaster is not None:
            self._forecaster.restore(state["forecaster"])
        elif "forecaster" in state and self._progress.fit.seen:
            # That fit leans on forecasts that will no longer come, so the other terms must explain all.
            reports, self._progress = self._progress.reports, self._before_data
            items = reports.items.with_forecast(np.full(len(reports.items), np.nan))
            with one_thread:
                self._take(replace(reports, items=items))

    def _take(self, reports: Reports, games: Iterable[Outcomes] = ()) -> None:
        """A long log goes in piece by piece, so that it is pooled as it goes."""
        calibration = self._progress.fit.calibration
        for outcomes in games:
            if outcomes is not self._catalogue.outcomes:
                calibration = calibration.widened(self._catalogue.describe(outcomes))
        pieces = math.ceil(len(reports.amounts) / max(_LARGEST_PIECE, len(self._catalogue.standing)))
        if pieces == 1:
            self._progress = self._taking(reports, calibration)
            return
        for piece in np.array_split(reports.time.argsort(kind="stable"), min(pieces, len(reports))):
            self._progress = self._taking(reports.take(piece), calibration)
            calibration = self._progress.fit.calibration

    def _taking(self, new: Reports, calibration: Calibration) -> Progress:
        """It does the least work that these reports call for: none yet, an update, a refit, or a new start."""
        progress = replace(self._progress, waiting=(*self._progress.waiting, new))
        fit, schedule, seen, now = progress.fit, progress.schedule, progress.seen, progress.time

        same_bounds = calibration is fit.calibration
        flips = fit.likelihood.flips and same_bounds and are_flips(new)
        suited = fit.seen and same_bounds and flips == fit.likelihood.flips
        if not suited or (not flips and seen >= schedule.calibration):
            old = replace(fit, calibration=calibration, seen=seen, time=now)
            return self._started(progress.reports, old, flips=flips)

        due = seen >= schedule.refit or fit.rate * (now - fit.time) > _FADED
        due |= any(now > drift.knots[-1] for drift in fit.drifts)
        entries = sum(len(each.amounts) for each in progress.waiting)
        if not due and entries < _BATCH and seen - fit.seen < _WAITING * seen:
            return progress

        if entries > _LARGEST_UPDATE and isinstance(fit.solver, DenseSolver):
            fit, upset = replace(fit, seen=seen, time=now), False
            fit = fit.solved(fit.linearised(progress.reports), self._catalogue.standing)
        else:
            fit, upset = progress.updated
        archive = Archive((*progress.archive.parts, *progress.waiting), progress.archive.pooled_size)
        if due or upset:
            return self._refitted(replace(fit, time=now), archive, schedule, upset=upset)
        return Progress(fit, archive, schedule)

    def _started(self, reports: Reports, old: Fit, *, flips: bool) -> Progress:
        """A fit from the prior, on a latent scale that suits these reports."""
        standing, schedule = self._catalogue.standing, Schedule()
        calibration = old.calibration
        likelihood: Likelihood = PowerVariance.first(flips=flips)
        if not flips:
            calibration, schedule = (
                calibration.fitted(reports, standing),
                schedule.after_calibration(old.seen),
            )
        elif any(standing.tables) and (reports.count == 1).all():
            # Features may settle a single flip for certain, and the log-odds of that are infinite.
            calibration = calibration.straightened(standing)
        else:
            likelihood, calibration = Bernoulli.first(), replace(calibration, straight=False)
        fit = Fit.prior(calibration, likelihood, self._terms, old.dense_limit, old.rate)
        fit = replace(fit, seen=old.seen, time=old.time)
        return self._refitted(fit.solved(fit.linearised(reports), standing), Archive((reports,)), schedule)

    def _refitted(self, fit: Fit, archive: Archive, schedule: Schedule, *, upset: bool = False) -> Progress:
        standing, rng = self._catalogue.standing, np.random.default_rng(fit.seen)
        archive = archive.tidied(fit, len(standing))
        (reports,), effort, done = archive.parts, schedule.effort(fit, upset=upset), 0
        rounds = TUNING.rounds if fit.seen >= schedule.rounds else 1
        while done < rounds:
            done, changes = done + 1, len(fit.change_points)
            fits_rate = effort.rate and self._half_life is None and done == rounds
            fit = refitted(fit, reports, standing, rng, effort._replace(rate=fits_rate))
            if len(fit.change_points) > changes:
                rounds = min(rounds + 1, 2 * TUNING.rounds)
        return Progress(fit, archive, schedule.after_refit(fit, reports, effort))

    def _belief(self, progress: Progress, items: Items, time: float) -> Belief:
        fit = self._fit_at(progress, time)
        last = self._laid_out
        if fit.drifts:
            items = items.at(max(time, progress.time))
        if last is None or last.items is not items or last.fit.calibration is not fit.calibration:
            layout = fit.layout(items)
        elif last.fit.rosters is not fit.rosters:
            layout = fit.layout(items, last.layout.link)
        else:
            layout = last.layout
        self._laid_out = _LaidOut(items, fit, layout)
        latent = fit.latent(layout)
        return Belief(
            fit, items, layout, latent, layout.link.moments(*latent), self._staleness(fit, layout, time)
        )

    def _fit_at(self, progress: Progress, time: float) -> Fit:
        """If much has faded since the last report, the same reports are solved again with less weight."""
        fit = progress.updated[0]
        lapses = math.floor(fit.rate * (time - fit.time) / (2 * _FADED))
        if lapses < 1 or not fit.seen:
            return fit
        fit, faded = replace(fit, time=fit.time + lapses * 2 * _FADED / fit.rate), self._faded
        if faded is None or faded[0] is not progress or faded[1].time != fit.time:
            self._faded = faded = (
                progress,
                fit.solved(fit.linearised(progress.reports), self._catalogue.standing),
            )
        return faded[1]

    def _staleness(self, fit: Fit, layout: Layout, time: float) -> Floats:
        """An unseen outcome may have moved. It gains an own effect's variance in as long again as the run was."""
        own = layout.design.blocks[0]
        if self._half_life == math.inf:
            return np.zeros(len(own.name))
        last = np.minimum(fit.last_seen[own.slots[:, 0]], time)
        lapses = (time - last) / (np.maximum(last, 0) + self._patience)
        lapses -= np.expm1(-fit.rate * (time - last))
        return own.variance * np.minimum(lapses, TUNING.stalest)[own.name] + layout.nugget
