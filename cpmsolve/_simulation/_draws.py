"""Random numbers addressed by step and outcome.

Learners that look at different outcomes still face the same world, and no unseen outcome is ever drawn.
"""

import numpy as np

from ..oracles._toolkit import Floats, Ints

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


class Draws:
    """One long sequence, of which each step owns the next stretch: a number for each of its outcomes."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng  # for totals over many steps, which have no address
        self._key = rng.integers(2**64, dtype=np.uint64)
        self._start = 0

    def uniform(self, places: Ints) -> Floats:
        """SplitMix64, so far past the start of this step: numpy's generators cannot jump in bulk."""
        bits = (places.astype(np.uint64) + np.uint64(self._start)) * _STRIDE + self._key
        bits = (bits ^ bits >> 30) * _MIXERS[0]
        bits = (bits ^ bits >> 27) * _MIXERS[1]
        uniform: Floats = ((bits ^ bits >> 31) >> 11) * 2.0**-53
        return uniform

    def advance(self, places: int) -> None:
        self._start = (self._start + places) % 2**64

    def generator(self) -> np.random.Generator:
        """One that shares nothing with a learner's of the same seed, nor with any that is spawned from it."""
        return np.random.default_rng([int(self._key), *b"the world"])
