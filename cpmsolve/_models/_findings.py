"""What the default model has found, in the user's terms: changes, wild reports, and like rows and columns."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from .._problem import Outcomes, offsets
from ..oracles._toolkit import Floats
from ._catalogue import keys_by_side
from ._empirical_bayes import refitted
from ._fit import Fit
from ._items import ALL, COLUMN, OWN, ROW, Items
from ._protocol import Change, Outlier
from ._reports import Reports
from ._terms import ChangePoint, ChangePoints, Drift, Effort, LowRank

_CLEAR = 4  # standard deviations of a jump, from which it is worth telling
_MOST_TOLD = 8  # change points that stand for a drift; each costs a refit
_KINDS: dict[int, Literal["row", "column", "outcome"]] = {OWN: "outcome", ROW: "row", COLUMN: "column"}


def changes(fit: Fit, reports: Reports, standing: Items, games: Sequence[Outcomes]) -> list[Change]:
    """Clearest first. A name that none of these games has is left out."""
    if fit.drifts:
        fit = _in_jumps(fit, reports, standing)
    scored: list[tuple[float, ChangePoint]] = []
    for term, roster in zip(fit.terms, fit.rosters, strict=True):
        if isinstance(term, ChangePoints):
            slots = roster.slots.ravel()
            scores = np.abs(fit.solver.mean[slots]) / np.sqrt(fit.solver.covariance(slots, slots))
            scored += zip(scores, term.points, strict=False)
    found, names = [], _Labels(games if scored else [])
    for score, point in sorted(scored, key=lambda each: -each[0]):
        if score < _CLEAR:
            break
        if point.side == ALL:
            found.append(Change("all", None, point.time, *_means_around(point, fit, reports)))
        elif (label := names.find(point.name, point.side)) is not None:
            name = label if point.side == OWN else label[point.side - ROW]  # type: ignore[index]
            found.append(Change(_KINDS[point.side], name, point.time, *_means_around(point, fit, reports)))
    return found


def outliers(fit: Fit, reports: Reports, games: Sequence[Outcomes]) -> list[Outlier]:
    """Wildest first. A name that none of these games has is left out of its report's `items`."""
    linear, starts = fit.linearised(reports), offsets(reports.sizes)
    items, wild = reports.items, np.flatnonzero(linear.robust < 1)
    found, names = [], _Labels(games if len(wild) else [])
    for report in wild[linear.robust[wild].argsort()][:100]:
        entries = slice(starts[report], starts[report + 1])
        labels = [
            names.find(key, OWN) for key in items.keys[OWN][entries][items.low[entries] < items.high[entries]]
        ]
        y, time = float(reports.y[report]), float(reports.time[report])
        found.append(
            Outlier([each for each in labels if each is not None], y, y - linear.residuals[report], time)
        )
    return found


def likeness(fit: Fit, outcomes: Outcomes) -> tuple[Floats, Floats] | None:
    """The hidden traits of each row and each column, each scaled by how much it matters."""
    lines = outcomes.named.lines
    for term in fit.terms:
        if isinstance(term, LowRank) and term.rows and term.cols and lines:
            traits = []
            for factors, keys, line in zip(
                (term.rows, term.cols), keys_by_side(outcomes.named)[ROW:], lines[2:], strict=True
            ):
                names, name = np.unique(keys, return_inverse=True)
                traits.append(np.zeros((line.max() + 1, len(factors.prior))))
                traits[-1][line] = factors.of(names).mean[name]
            return traits[0] * traits[1].std(axis=0), traits[1] * traits[0].std(axis=0)
    return None


def _in_jumps(fit: Fit, reports: Reports, standing: Items) -> Fit:
    """With change points in place of drift, as only they have a name and a time to tell."""
    kept = [place for place, term in enumerate(fit.terms) if not isinstance(term, Drift)]
    terms = [fit.terms[place] for place in kept]
    terms = [replace(each, needed=_CLEAR) if isinstance(each, ChangePoints) else each for each in terms]
    linear = fit.linearised(reports)
    fit = replace(fit, terms=tuple(terms), rosters=tuple(fit.rosters[place] for place in kept))
    fit, rng = fit.solved(linear, standing), np.random.default_rng(0)
    for _ in range(_MOST_TOLD):
        before, fit = (
            fit,
            refitted(fit, reports, standing, rng, Effort(bases=False, changes=True, rate=False)),
        )
        if len(fit.change_points) <= len(before.change_points):
            break
    return fit


def _means_around(point: ChangePoint, fit: Fit, reports: Reports) -> tuple[float, float]:
    """The mean of the outcomes that the point concerns, just before it and just after."""
    items = reports.items.take(np.flatnonzero(point.concerns(reports.items))[-1000:])
    means = []
    for time in np.nextafter(point.time, -np.inf), point.time:
        layout = fit.layout(items.at(time))
        means.append(float(layout.link.moments(*fit.latent(layout)).mean.mean()))
    return means[0], means[1]


class _Labels:
    """Finds the label that a key stands for among some games."""

    def __init__(self, games: Sequence[Outcomes]) -> None:
        self._games = [(each.named.labels, keys_by_side(each.named)) for each in dict.fromkeys(games)]

    def find(self, key: int, side: int) -> Hashable | None:
        """Of some outcome that has this name on this side."""
        for labels, keys in self._games:
            for position in np.flatnonzero(keys[side] == np.uint64(key))[:1]:
                label: Hashable = labels[position]
                return label
        return None
