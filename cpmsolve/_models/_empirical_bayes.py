"""Let the data decide how large each term and the noise are, and how fast the past fades."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ._design import NO_WEIGHT
from ._fit import Fit
from ._forgetting import fitted_rate
from ._items import OWN, Items
from ._likelihood import Likelihood, wild_limit
from ._linearised import Layout, Linearised
from ._reports import Reports
from ._terms import Effort, Evidence, Sites, Weights
from ._tuning import TUNING


def refitted(fit: Fit, reports: Reports, standing: Items, rng: np.random.Generator, effort: Effort) -> Fit:
    """One round: refit everything to the present posterior, as the EM algorithm does, and solve again.

    Args:
        fit: One that has seen all the reports.
        reports: In order of time.
        standing: The standing game's items.
        rng: For the terms that sample.
        effort: What to do besides.
    """
    linear = fit.linearised(reports)
    root, curvature = np.sqrt(linear.precision), float(linear.layout.link.curvature.max())
    evidence = Evidence(
        reports,
        standing,
        loads=linear.slopes * root[reports.report],
        residuals=linear.residuals * root,
        sites=_sites(fit, linear.layout),
        fading=fit.rate > 0,
        largest=TUNING.largest_effect**2 / max(curvature**2, 1e-300),
        own_timescale=min((each.timescale for each in fit.drifts if each.side == OWN), default=math.inf),
        effort=effort,
        rng=rng,
    )
    terms, determined = [], 0.0
    for term, roster in zip(fit.terms, fit.rosters, strict=True):
        weights = Weights(roster.names, roster.slots, fit.solver)
        terms.append(term.refitted(weights, evidence))
        determined += term.determined(weights)

    rate = fit.rate
    if effort.rate and not fit.rosters[0].recurring:
        data = linear.regression()._replace(precision=linear.robust / linear.noise)
        rate = fitted_rate(data, reports.time, fit.solver.mean, fit.precision().diagonal(), rate)
    likelihood = _refitted_noise(fit, linear, determined)
    return replace(fit, terms=tuple(terms), likelihood=likelihood, rate=rate).solved(linear, standing)


def _refitted_noise(fit: Fit, linear: Linearised, determined: float) -> Likelihood:
    """Each weight that the data have measured takes a degree of freedom from the residuals."""
    likelihood, freedom = fit.likelihood, max(1 - determined / (linear.discount.sum() + 1e-300), 0.05)
    squares = np.minimum(linear.residuals**2, wild_limit(fit.seen) ** 2 * linear.noise)
    for _ in range(4 * len(likelihood.dispersion) - 3):  # components that are much alike part slowly
        noise = linear.noise_under(likelihood)
        shares = likelihood.dispersion[:, None] * linear.components * (linear.discount / noise)
        likelihood = likelihood.refitted(shares @ (squares / noise), freedom * shares.sum(axis=1))
    return likelihood


def _sites(fit: Fit, layout: Layout) -> Sites:
    """Each own effect's posterior, divided by its prior."""
    own = layout.design.blocks[0]
    entry, slots = np.empty(len(own.slots), np.intp), own.slots[:, 0]
    entry[own.name] = np.arange(len(own.name))
    settled = 1 - fit.solver.covariance(slots, slots) / own.variance
    kept = (slots != NO_WEIGHT) & (settled > 1e-9) & own.recurring
    residual = fit.solver.mean[slots[kept]] / settled[kept]
    return Sites(
        entry[kept], residual, settled[kept] / own.variance, layout.offset_variance[entry[kept]], own.variance
    )
