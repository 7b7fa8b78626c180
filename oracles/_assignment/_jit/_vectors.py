"""Operations on a whole row. `_simd` has the same ones as vector instructions, which give the same bits.

A row is `weights[start : start + width]`, and each weight costs min(sign * weight, ceiling). The other arrays
are padded to a multiple of `LANES`, with infinite prices.
"""

from typing import Any

import numpy as np

from ..._arrays import Floats, Ints
from ._marks import HUGE, Int32s, helper, inlined

LANES = 8
GROUPS, BLOCK = 32, 64
Row = tuple[Floats, int, int, float, float]
"""weights, start, width, sign, ceiling"""


@inlined
def padded(width: int) -> int:
    return (width + LANES - 1) // LANES * LANES


@helper
def set_distances(row: Row, price: Floats, distance: Floats, exempt: float) -> float:
    """Each becomes cost + price. Returns the least, or NaN if a cost other than `exempt` is huge or not finite."""
    weights, start, width, sign, ceiling = row
    own = sign * weights[start : start + width]
    distance[:width] = np.minimum(own, ceiling) + price[:width]
    distance[width:] = np.inf
    return float(distance.min()) if ((np.abs(own) <= HUGE) | (own == exempt)).all() else np.nan


@helper
def first_cheapest(row: Row, price: Floats, exempt: float) -> tuple[float, int]:
    """What `set_distances` returns, and the first place at that distance, with nothing written."""
    distance = np.empty(len(price))
    return set_distances(row, price, distance, exempt), int(distance.argmin())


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
def set_moves(
    moves: Floats, costs: Floats, price: Floats, held: float, to_sink: Floats, from_sink: Floats
) -> None:
    """Each becomes cost + price - held, and at least 0. The cheapest way through the sink may serve as the cost."""
    exits = costs + to_sink
    moves[:] = np.maximum(np.minimum(costs, exits[exits.argmin()] + from_sink) + price - held, 0.0)


@helper
def bypass(table: Floats, width: int, last: int, node: int, limit: float, scratch: Int32s) -> None:
    """Each row before `last` that reaches `node` under the limit may go on from there as that row does."""
    rows = table[: (last + 1) * width].reshape(last + 1, width)
    near = (rows[:last, node] < limit).nonzero()[0]
    if len(near):
        old = rows[near]
        rows[near] = np.minimum(old, old[:, node : node + 1] + rows[last])


@helper
def group_cutoff(values: Floats, rank: int) -> float:
    """Deal the values into `GROUPS` groups. The least number that `rank` of them reach down to."""
    minima = values[:GROUPS].copy()
    for start in range(GROUPS, len(values), GROUPS):
        minima = np.minimum(minima, values[start : start + GROUPS])
    return float(np.sort(minima)[rank - 1])


@helper
def list_under(values: Floats, cutoff: float, places: Ints) -> int:
    """List the places of the values under the cutoff, and return how many.

    The values come in whole `BLOCK`s, and `places` has room for `LANES` more.
    """
    under = np.flatnonzero(values < cutoff)
    places[: len(under)] = under
    return len(under)


@helper
def prefetch(array: Floats | Ints | Int32s, index: Any) -> None:
    """Start loading `array[index]` from memory. An index out of range does no harm."""
