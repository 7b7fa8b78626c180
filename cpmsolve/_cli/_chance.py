"""The expected total of a random assignment."""

import numpy as np

from ..oracles import Assignment
from ..oracles._toolkit import Floats

_MOST_WORK = 100_000_000  # of the exact count, in array entries
_SAMPLES = 200


def random_total(oracle: Assignment, scores: Floats) -> tuple[float, bool]:
    """The mean total over all matchings, and whether it is exact. `scores` has NaN for forbidden pairs.

    Counting matchings is #P-hard. Where it is out of reach, this is the mean total of the best matchings
    under random scores, which are nearly, but not exactly, equally likely.
    """
    if not oracle.partial:
        if not np.isnan(scores).any():  # by symmetry, every pair is equally likely
            return float(oracle.max_items * scores.mean()), True
        one_to_one = oracle.capacity.max() == oracle.demand.max() == 1
        if one_to_one and scores.size * 2 ** min(scores.shape) <= _MOST_WORK:
            return _counted(scores if len(scores) >= scores.shape[1] else scores.T), True
    rng, means = np.random.default_rng(0), scores[~np.isnan(scores)]
    samples = int(np.clip(_SAMPLES * 10_000 // oracle.n, 10, _SAMPLES))
    totals = [oracle.value(oracle.best(rng.standard_normal(oracle.n)), means) for _ in range(samples)]
    return float(np.mean(totals)), False


def _counted(scores: Floats) -> float:
    """Row by row, keep the number and the summed total of the matchings that cover each set of columns."""
    ways, totals = np.zeros((2, 2 ** scores.shape[1]))
    ways[0] = 1
    for row in scores:
        ways_before, totals_before = ways.copy(), totals.copy()
        for column in np.flatnonzero(~np.isnan(row)):
            shape = -1, 2, 2**column  # the middle axis says whether the column is covered
            extended = ways_before.reshape(shape)[:, 0]
            ways.reshape(shape)[:, 1] += extended
            totals.reshape(shape)[:, 1] += totals_before.reshape(shape)[:, 0] + row[column] * extended
    return float(totals[-1] / ways[-1])
