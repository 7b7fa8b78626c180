"""Rosters and flows often have a whole optimum in their linear relaxation, which is quicker than any search."""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from .._problem import UNKNOWN, Answer, Problem, Query
from ._highs import Highs
from ._scaling import gain_scale

_RESOLUTION = 1e-12  # of the largest gain, as in CP-SAT


def whole_optimum(problem: Problem, query: Query) -> Answer:
    """The relaxation's optimum, if it is whole, for bounded integer variables. Its proof by duality is checked here."""
    query = query.scaled(gain_scale(query.gain))
    if (relaxed := Highs(problem).linear_optimum(query)) is None:
        return UNKNOWN
    x = np.rint(relaxed.x).clip(query.lower, query.upper)
    if len(problem.broken_rows(x)):
        return UNKNOWN
    gap = _duality_gap(problem, query, x, relaxed.row_prices)
    return Answer(x) if gap <= _RESOLUTION * np.abs(query.gain).max() else UNKNOWN


def _duality_gap(problem: Problem, query: Query, x: Floats, prices: Floats) -> float:
    """The most that any point gains over `x`. It holds for any prices of the rows."""
    limits = np.where(prices > 0, problem.row_upper, problem.row_lower)
    binding = np.isfinite(limits)
    prices, limits = prices * binding, np.where(binding, limits, 0)
    reduced = query.gain - prices @ problem.matrix
    ends = np.where(reduced > 0, query.upper, query.lower)
    return float(prices @ (limits - problem.matrix @ x) + reduced @ (ends - x))
