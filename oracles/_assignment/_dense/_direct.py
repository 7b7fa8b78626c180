"""One-to-one matchings by shortest augmenting paths, row after row, on the weights where they lie.

On a table this is the method of `scipy.optimize.linear_sum_assignment` (Crouse, 2016), with the same arithmetic
and the same order among ties, as long as `rate` is infinite. So an answer does not depend on which of the two gave it.
"""

import numpy as np

from ..._arrays import Floats, Ints
from .._jit._marks import HUGE, FixedFloats, FixedInts, Int32s, Kernel, fixed, helper, inlined
from .._jit._vectors import LANES, first_cheapest, least_key, padded, relax, set_distances

# Stands first in place of the pairs: too much work, no matching, or a weight that is NaN or huge.
_FAILED = -1
_FREE = -1


def assign_tables(weights: Floats, shape: tuple[int, int], sign: float, partial: bool, rate: float) -> Ints:
    """For each of a run of tables that are no taller than wide, the cell that each row takes.

    If `partial`, no cell costs more than 0. A table is given up once its searches have read more than `rate`
    rows for each row placed, over the share of the columns that are still free.
    """
    height, width = shape
    size = padded(width)
    cells = np.empty(len(weights) // width, np.intp)
    floats, ints = np.empty(6 * size + LANES), np.empty(6 * size, np.int32)
    ceiling = 0.0 if partial else np.inf
    _assign_tables.run(fixed(weights), height, width, sign, ceiling, rate, floats, ints, cells)
    return cells


@Kernel
def _assign_tables(
    weights: FixedFloats,
    height: int,
    width: int,
    sign: float,
    ceiling: float,
    rate: float,
    floats: Floats,
    ints: Int32s,
    cells: Ints,
) -> None:
    floats = floats[(-floats.ctypes.data >> 3) % LANES :]  # so that no vector straddles two cache lines
    for first in range(0, len(cells), height):
        own, table = cells[first : first + height], weights[first * width : (first + height) * width]
        if _assign_table(table, width, sign, ceiling, rate, floats, ints, own) == _FAILED:
            own[0] = _FAILED
        else:
            for row in range(height):
                own[row] += row * width


@inlined
def _assign_table(
    table: Floats,
    width: int,
    sign: float,
    ceiling: float,
    rate: float,
    floats: Floats,
    ints: Int32s,
    col_of: Ints,
) -> int:
    size = padded(width)
    price, distance, keys = floats[:size], floats[size : 2 * size], floats[2 * size : 3 * size]
    profit, reached_at, held_price = floats[3 * size :], floats[4 * size :], floats[5 * size :]
    via, row_of, waiting, reached = ints[:size], ints[size:], ints[2 * size :], ints[3 * size :]
    for col in range(size):
        price[col] = 0.0 if col < width else np.inf
    for col in range(width):
        row_of[col] = _FREE
        _queue(waiting, keys, row_of, col, width - 1 - col)
    steps, misses = 0.0, 0
    for source in range(len(col_of)):
        own = table, source * width, width, sign, ceiling
        if 4 * misses <= source:  # most rows have found their first choice free
            least, cheapest = first_cheapest(own, price, np.inf)
            if least < np.inf and row_of[cheapest] == _FREE:
                profit[source], row_of[cheapest], col_of[source] = least, source, cheapest
                _queue(waiting, keys, row_of, cheapest, width - 1 - cheapest)
                continue
            if (
                least == ceiling < np.inf
                and rate < np.inf
                and sign * table[source * width + cheapest] >= ceiling
            ):
                col_of[source] = cheapest  # the row will never gain, so it need not hold the column
                continue
            misses += 1
        least = set_distances(own, price, distance, np.inf)
        first, count = least, 0
        while True:
            if not least < np.inf:
                return _FAILED
            key = int(least_key(keys, distance, least))
            place = key if key >= 0 else -1 - key
            col = waiting[place]
            if key < 0:
                break
            if count == 0:
                for other in range(size):
                    via[other] = source
            reached[count], reached_at[count], held_price[count] = col, least, price[col]
            count += 1
            _queue(waiting, keys, row_of, waiting[width - count], place)
            price[col] = distance[col] = np.inf
            row = row_of[col]
            least = relax(
                (table, row * width, width, sign, ceiling), least, profit[row], price, distance, via, row
            )
        profit[source], target = least, col
        for at in range(count):
            profit[row_of[reached[at]]] += least - reached_at[at]
            price[reached[at]] = held_price[at] + (least - reached_at[at])
        while count and via[col] != source:
            row = via[col]
            row_of[col] = row
            col_of[row], col = col, col_of[row]
        row_of[col], col_of[source] = source, col
        _queue(waiting, keys, row_of, target, width - 1 - target)
        for at in range(count):  # only these have moved in the queue
            _queue(waiting, keys, row_of, reached[at], width - 1 - reached[at])
            _queue(waiting, keys, row_of, at, width - 1 - at)
        steps += count if least > first else count / 8  # shortlists are no better among ties
        if steps * (width - source) > rate * width * (source + 32):
            return _FAILED
    return 0


@inlined
def _queue(waiting: Int32s, keys: Floats, row_of: Int32s, col: int, place: int) -> None:
    """Of equally near columns, the last free one in the queue is taken, or else the first one."""
    waiting[place], keys[col] = col, -1 - place if row_of[col] == _FREE else place


def assign_sparse(weights: Floats, cells: Ints, shape: tuple[int, int], sign: float, rate: float) -> Ints:
    """The place in `cells` that each row takes. It gives up once searches have read `rate` rows for each."""
    height, width = shape
    pairs, floats = np.empty(height, np.intp), np.zeros(3 * width)
    ints = np.empty(3 * width + height + 2, np.int32)
    if failure := _assign_sparse.run(fixed(weights), fixed(cells), sign, rate, floats, ints, pairs):
        pairs[0] = failure
    return pairs


@Kernel
def _assign_sparse(
    weights: FixedFloats,
    cells: FixedInts,
    sign: float,
    rate: float,
    floats: Floats,
    ints: Int32s,
    pairs: Ints,
) -> int:
    width = len(floats) // 3
    price, row_of, first = floats[:width], ints[:width], ints[3 * width + 1 :]
    for col in range(width):
        row_of[col], floats[width + col] = _FREE, np.inf
    pair = steps = first[0] = 0
    for source in range(len(pairs)):
        start, least, cheapest, odd = source * width, np.inf, 0, False
        while pair < len(cells) and cells[np.uintp(pair)] - start < width:
            col, weight = cells[np.uintp(pair)] - start, weights[np.uintp(pair)]
            value = sign * weight + price[np.uintp(col)]
            odd |= not abs(weight) <= HUGE
            cheapest = pair if value < least else cheapest
            least = value if value < least else least
            pair += 1
        first[source + 1] = pair
        if odd or least == np.inf:
            return _FAILED
        if row_of[cells[cheapest] - start] == _FREE:
            row_of[cells[cheapest] - start], pairs[source] = source, cheapest
            continue
        allowance = rate * (source + 4096) - steps
        work = _search_sparse(weights, cells, sign, floats, ints, pairs, source, allowance)
        if work == _FAILED:
            return work
        steps += work
    return 0


@helper
def _search_sparse(
    weights: Floats,
    cells: Ints,
    sign: float,
    floats: Floats,
    ints: Int32s,
    pairs: Ints,
    source: int,
    allowance: float,
) -> int:
    """Place one more row, and return the work. Searches are short, so the frontier is a plain list."""
    width = len(floats) // 3
    price, distance = floats[:width], floats[width:]
    row_of, via, seen, first = ints[:width], ints[width:], ints[2 * width :], ints[3 * width + 1 :]
    row, base, done, count, work = source, 0.0, 0, 0, 0
    while True:
        for pair in range(np.uintp(first[row]), np.uintp(first[row + 1])):
            head = np.uintp(cells[pair] - row * width)
            old, length = distance[head], base + sign * weights[pair] + price[head]
            seen[np.uintp(count)] = head
            count += old == np.inf
            via[head] += (length < old) * (np.int32(pair) - via[head])  # a branch would be mispredicted
            distance[head] = length if length < old else old
        nearest, least = done, np.inf
        for at in range(done, count):
            length = distance[np.uintp(seen[np.uintp(at)])]
            if length == least and row_of[seen[at]] == _FREE:
                nearest = at
            nearest = at if length < least else nearest
            least = length if length < least else least
        if least == np.inf:
            return _FAILED
        col, work = seen[nearest], work + 1 + (count - done) // 16
        if work > allowance:
            return _FAILED
        row = row_of[col]
        if row == _FREE:
            break
        seen[nearest], seen[done] = seen[done], col
        floats[2 * width + done], distance[col] = least, -np.inf
        base, done = least - (sign * weights[pairs[row]] + price[col]), done + 1
    for at in range(count):
        price[seen[at]] += least - floats[2 * width + at] if at < done else 0.0
        distance[seen[at]] = np.inf
    while True:
        row = cells[via[col]] // width
        row_of[col], pairs[row], left = row, via[col], pairs[row]
        if row == source:
            return work
        col = cells[left] - row * width
