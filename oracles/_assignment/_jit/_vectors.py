"""Operations on a whole row. `_simd` has the same ones as vector instructions, which give the same bits.

A row is `weights[start : start + width]`, and each weight costs min(sign * weight, ceiling). The other arrays
are padded to a multiple of `LANES`, with infinite prices.
"""

from typing import Any

import numpy as np

from ..._arrays import Floats, Ints
from ._marks import HUGE, Int32s, helper, inlined

LANES = 8
Row = tuple[Floats, int, int, float, float]
"""weights, start, width, sign, ceiling"""


@inlined
def padded(width: int) -> int:
    return (width + LANES - 1) // LANES * LANES


@helper
def set_distances(row: Row, price: Floats, distance: Floats) -> float:
    """Each becomes cost + price. Returns the least, or NaN if a cost is NaN, -inf or huge but finite."""
    weights, start, width, sign, ceiling = row
    own = sign * weights[start : start + width]
    distance[:width] = np.minimum(own, ceiling) + price[:width]
    distance[width:] = np.inf
    return float(distance.min()) if ((np.abs(own) <= HUGE) | (own == np.inf)).all() else np.nan


@helper
def relax(
    row: Row, base: float, offset: float, price: Floats, distance: Floats, via: Int32s, tag: int
) -> float:
    """Lower each distance to base + cost - offset + price, and tag those that fell. Returns the least."""
    weights, start, width, sign, ceiling = row
    costs = weights[start : start + width]
    if sign == 1 and ceiling == np.inf and offset == 0 and width == len(price):
        lengths = base + costs + price
    else:
        lengths = np.full(len(price), np.inf)
        lengths[:width] = base + np.minimum(sign * costs, ceiling) - offset + price[:width]
    via[lengths < distance] = tag
    distance[:] = np.minimum(distance, lengths)
    return float(distance[distance.argmin()])


@helper
def least_key(keys: Floats, distance: Floats, least: float) -> float:
    """The least key among the places that are at this distance."""
    tied = keys[distance == least]
    return float(tied[tied.argmin()])


@helper
def prefetch(array: Floats | Ints | Int32s, index: Any) -> None:
    """Start loading `array[index]` from memory. An index out of range does no harm."""
