"""Random numbers addressed by step and outcome.

Learners that look at different outcomes still face the same world, and no unseen outcome is ever drawn.
"""

import numpy as np

from ..oracles._arrays import Floats, Ints

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


class Draws:
    def __init__(self, rng: np.random.Generator, n: int) -> None:
        self.rng = rng  # for totals over many steps, which have no address
        self._key = rng.integers(2**64, dtype=np.uint64)
        self._n = n

    def uniform(self, steps: Ints | int, outcomes: Ints) -> Floats:
        """The SplitMix64 sequence at position step * n + outcome: numpy's generators cannot jump in bulk."""
        position = np.atleast_1d(steps) * self._n + outcomes  # an array wraps around, where an int overflows
        bits = position.view(np.uint64) * _STRIDE + self._key
        bits = (bits ^ bits >> 30) * _MIXERS[0]
        bits = (bits ^ bits >> 27) * _MIXERS[1]
        uniform: Floats = ((bits ^ bits >> 31) >> 11) * 2.0**-53
        return uniform
