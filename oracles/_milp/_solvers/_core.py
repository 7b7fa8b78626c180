"""A quick way into a gap: search only the core of the problem, where the linear relaxation is in doubt.

The relaxation gives the bound. A variable with a large reduced cost seldom moves in a good solution, so all
but the cheapest stay where the relaxation put them.
"""

from __future__ import annotations

import numpy as np

from .._problem import UNKNOWN, Answer, Query, better
from ._highs import Highs
from ._scaling import Scaling, gain_scale

_SIZES = 0.25, 0.4, 0.55, 0.75, 1, 1.5  # the variables set free in each round, per row of the problem
_NODES = 200  # searched in each round. A count, so that answers repeat


def core_search(scaling: Scaling, original: Query) -> Answer:
    """The answer may have no point, or one that is not within the gap."""
    problem, query = scaling.problem, scaling.query(original)
    scale = gain_scale(query.gain)
    query, highs = query.scaled(scale), Highs(problem)
    if (relaxed := highs.linear_optimum(query)) is None:
        return UNKNOWN
    x, costs = relaxed.x, relaxed.reduced_costs
    bound = float(query.gain @ x + 1e-12 * np.abs(query.gain) @ np.abs(x))
    value = bound + query.constant
    target = value / (1 + np.sign(value) * query.gap) - query.constant
    at_rest = np.flatnonzero(problem.integer & (costs > 0) & (query.lower < query.upper))
    at_rest = at_rest[np.argsort(costs[at_rest], kind="stable")]
    answer = Answer(None, bound)
    for size in _SIZES:
        fixed = at_rest[round(size * len(problem.row_lower)) :]
        if not len(fixed) or query.is_met_by(answer) or not query.seconds_left:
            break
        core = query.within(fixed, np.rint(x[fixed]), np.rint(x[fixed]))
        found = highs.look_for(target, core, problem.integer, _NODES)
        answer = better(answer, Answer(found, bound), query.gain)
    return Answer(None if answer.x is None else answer.x * scaling.units, answer.bound / scale)
