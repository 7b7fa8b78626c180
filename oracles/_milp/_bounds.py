"""What can be said of solutions that were not proved best."""

import math

import numpy as np

from .._solution import Solution, altered


def finite(bound: float) -> float | None:
    return float(bound) if math.isfinite(bound) else None


def in_order(found: list[Solution], sign: int, *, exhausted: bool, determined: bool) -> list[Solution]:
    """Sort solutions that were each sought among those not found before, as a later one may be better.

    Each gets a bound on every solution that is not listed before it. `exhausted` says that there are no
    more. `determined` says that no variable is left that could give a listed solution a better value.
    """
    values = np.array([sign * each.value for each in found])
    left = np.minimum.accumulate([math.inf if each.bound is None else sign * each.bound for each in found])
    order = np.argsort(-values, kind="stable")
    potential = (values if determined else np.maximum(values, left))[order]
    bounds = np.maximum(np.maximum.accumulate(potential[::-1])[::-1], -math.inf if exhausted else left[-1])
    return [
        altered(found[place], optimal=bool(values[place] >= bound), bound=finite(sign * bound))
        for place, bound in zip(order, bounds, strict=True)
    ]
