"""Whether a step poses the standing problem again, so that what was found for that still applies."""

from __future__ import annotations

import numpy as np

from .._problem import Step


def recurs(standing: Step, step: Step) -> bool:
    """Whether they have the same oracle. It goes by content, since a study that is opened again has new objects."""
    one, other = standing.game.oracle, step.game.oracle
    if one is other:
        return True
    if type(one) is not type(other) or one.n != other.n or (description := one.describe()) is None:
        return False
    return _equal(description, other.describe())


def is_whole(step: Step) -> bool:
    """Whether nothing is left out or pinned."""
    limits = step.restrictions
    return not any(len(each) for each in (limits.absent, limits.pinned, *limits.closed.values()))


def _equal(one: object, other: object) -> bool:
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        # Small parts first: two trips differ in their ends, and share a large network.
        keys = sorted(one, key=lambda key: isinstance(one[key], dict))
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in keys)
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_equal, one, other))
    return type(one) is type(other) and bool(one == other)
