"""How many matchings there are."""

import math

import numpy as np

from ._problem import Problem


def log_size(problem: Problem) -> float:
    """ln of the number of matchings: exact for one-to-one with all pairs allowed, else an upper bound."""
    room, need = problem.room, problem.need
    height, width = (int(np.count_nonzero(side)) for side in room)
    bounds = [len(problem.grid) * math.log(2)]
    for side in (0, 1):
        limits = np.stack([problem.degrees[side], np.minimum(need[side], room[side]), room[side]])
        kinds, counts = np.unique(limits, axis=1, return_counts=True)
        bounds.append(float(counts @ [_log_subsets(*kind) for kind in kinds.T.tolist()]))
    if all(side.max(initial=0) <= 1 for side in room):
        sizes = range(min(height, width) + 1) if problem.partial else [min(height, width)]
        ways = [_log_choose(height, k) + _log_choose(width, k) + math.lgamma(k + 1) for k in sizes]
        bounds.append(float(np.logaddexp.reduce(ways)))
        if not problem.partial and height == width:  # Bregman's bound on the permanent
            degrees = problem.degrees[0][room[0] > 0].tolist()
            bounds.append(sum(math.lgamma(degree + 1) / degree for degree in degrees))
    return max(min(bounds), 0.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _log_subsets(n: int, least: int, most: int) -> float:
    return float(np.logaddexp.reduce([_log_choose(n, k) for k in range(least, most + 1)]))
