"""How fast the past of a stream should fade. A report's weight falls exponentially with its age (Brown, 1963).

Where no outcome comes again, what may change is the response to features. That has too many weights to drift.
"""

from __future__ import annotations

import math

import numpy as np

from ..oracles._toolkit import Floats
from ._solvers import Regression
from ._tuning import TUNING

_WEIGHTS = 64  # the best measured ones are refitted in the trials; the others stay as they are
_PERIODS = 28
_HALF_LIVES = 0.5 ** np.arange(1, 6)  # as shares of the time that the trials cover
_HALF_LIVES_COVERED = 12
_SHORTEST = 10  # steps; what changes faster is noise


def fitted_rate(data: Regression, time: Floats, mean: Floats, prior: Floats, rate: float) -> float:
    """The rate under which each period's reports are best forecast from the earlier ones (Tashman, 2000).

    Args:
        data: The reports in order of time, none of them discounted.
        time: Of each.
        mean: The present fit.
        prior: The prior precision of each weight.
        rate: The present rate.
    """
    start = time.searchsorted(time[-1] - _HALF_LIVES_COVERED * math.log(2) / rate) if rate else 0
    matrix, precision, time = data.matrix[start:], data.precision[start:], time[start:]
    bounds = np.unique(
        time.searchsorted(time[np.linspace(0, len(time), _PERIODS, endpoint=False).astype(int)])
    )
    if len(bounds) < 4:
        return rate
    information = precision @ matrix.power(2) / prior
    chosen, others = np.split(np.argsort(-information), [_WEIGHTS])
    # Forgetting would cost the other weights too: about one unit of log-likelihood for each that is measured.
    needed = TUNING.forgetting_evidence + (information[others] / (1 + information[others])).sum()
    columns = matrix[:, chosen].toarray() * np.sqrt(precision)[:, None]
    targets = (data.target[start:] - matrix @ mean) * np.sqrt(precision) + columns @ mean[chosen]

    rates = np.append(0, math.log(2) / np.maximum(_HALF_LIVES * np.ptp(time), _SHORTEST))
    squares, pulls = np.zeros((len(rates), len(chosen), len(chosen))), np.zeros((len(rates), len(chosen)))
    losses, then = [], time[0]
    for period in map(slice, bounds, [*bounds[1:], None]):
        now, rows = time[period].mean(), columns[period]
        kept = np.exp(-rates * (now - then))
        squares, pulls, then = squares * kept[:, None, None], pulls * kept[:, None], now
        forecasts = rows @ np.linalg.solve(squares + np.diag(prior[chosen]), pulls[:, :, None])[:, :, 0].T
        errors = (targets[period, None] - forecasts) ** 2
        losses.append(np.minimum(errors, TUNING.wild**2).sum(axis=0) / 2)
        squares += rows.T @ rows
        pulls += rows.T @ targets[period]
    totals = np.sum(losses, axis=0)
    best = totals.argmin()
    return float(rates[best]) if totals[0] - totals[best] > needed else 0.0
