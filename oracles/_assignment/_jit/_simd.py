"""`_vectors` in LLVM's own terms. numba's loops would not vectorise a minimum, and are slow on short rows."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from . import _vectors
from ._lanes import BIT, FLOAT, FLOATS, INFINITE, INT32, INT64, Body, Lanes
from ._marks import HUGE
from ._vectors import BLOCK, GROUPS, LANES

_READ_AHEAD = 512  # weights: the processor's own prefetching stops at the end of each page
_UNCOUNTED = 4  # places written at a time, wanted or not: a branch on their number would be mispredicted


def _set_distances(_: Any, row: Any, price: Any, distance: Any, exempt: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = Lanes(context, builder)
        distances = lanes.array(distance, values[2])

        def body(at: Any, lengths: Any, low: Any) -> list[Any]:
            lanes.store(lengths, distances, at)
            return [lanes.lesser(lengths, low)]

        return _read_row(lanes, row, values[0], lanes.array(price, values[1]), values[3], [INFINITE], body)[0]

    return numba.float64(row, price, distance, numba.float64), emit


def _first_cheapest(_: Any, row: Any, price: Any, exempt: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = Lanes(context, builder)
        firsts, stride = FLOATS([float(lane) for lane in range(LANES)]), lanes.spread(FLOAT(LANES))

        def body(_: Any, lengths: Any, low: Any, best: Any, places: Any) -> list[Any]:
            best = builder.select(builder.fcmp_ordered("<", lengths, low), places, best)
            return [lanes.lesser(lengths, low), best, builder.fadd(places, stride)]

        prices, starts = lanes.array(price, values[1]), [INFINITE, firsts, firsts]
        least, low, best, _ = _read_row(lanes, row, values[0], prices, values[2], starts, body)
        beaten = builder.fcmp_ordered(">", low, lanes.spread(least))
        place = builder.fptosi(lanes.least(builder.select(beaten, INFINITE, best)), INT64)
        return context.make_tuple(builder, signature.return_type, [least, place])

    return numba.types.Tuple([numba.float64, numba.intp])(row, price, numba.float64), emit


def _read_row(
    lanes: Lanes, kind: Any, row: Any, prices: Any, exempt: Any, starts: list[Any], body: Body
) -> list[Any]:
    """Fold `body(at, costs + prices, low, ...)`. Before the results comes the least `low`, or NaN if a cost is odd."""
    builder, most, exempt = lanes.builder, lanes.spread(FLOAT(HUGE)), lanes.spread(exempt)
    weights, start = cgutils.unpack_tuple(builder, row)[:2]
    weights, ahead = lanes.array(kind[0], weights), builder.add(start, INT64(_READ_AHEAD))

    def step(at: Any, signed: Any, costs: Any, odd: Any, *carried: Any) -> list[Any]:
        lanes.prefetch(weights, builder.add(ahead, at))
        huge = builder.fcmp_unordered(">", lanes.call(f"llvm.fabs.v{LANES}f64", FLOATS, signed), most)
        odd = builder.or_(odd, builder.and_(huge, builder.fcmp_unordered("!=", signed, exempt)))
        return [odd, *body(at, builder.fadd(costs, lanes.load(prices, at)), *carried)]

    odd, *carried = lanes.sweep_row(kind, row, [ir.VectorType(BIT, LANES)(None), *starts], step)
    any_odd = cgutils.is_not_null(builder, builder.bitcast(odd, ir.IntType(LANES)))
    return [builder.select(any_odd, FLOAT(float("nan")), lanes.least(carried[0])), *carried]


def _relax(_: Any, row: Any, base: Any, offset: Any, price: Any, distance: Any, via: Any, tag: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = Lanes(context, builder)
        bases, offsets, tags = (lanes.spread(values[place]) for place in (1, 2, 6))
        prices, distances, vias = map(lanes.array, (price, distance, via), values[3:6])

        def body(at: Any, _: Any, costs: Any, low: Any) -> list[Any]:
            new = builder.fadd(builder.fsub(builder.fadd(bases, costs), offsets), lanes.load(prices, at))
            old = lanes.load(distances, at)
            fell = builder.fcmp_ordered("<", new, old)
            lanes.store(builder.select(fell, tags, lanes.load(vias, at, INT32)), vias, at)
            lengths = builder.select(fell, new, old)
            lanes.store(lengths, distances, at)
            return [lanes.lesser(lengths, low)]

        return lanes.least(*lanes.sweep_row(row, values[0], [INFINITE], body))

    return numba.float64(row, numba.float64, numba.float64, price, distance, via, numba.int32), emit


def _least_key(_: Any, keys: Any, distance: Any, least: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = Lanes(context, builder)
        ranks, distances = lanes.array(keys, values[0]), lanes.array(distance, values[1])
        wanted = lanes.spread(values[2])

        def body(at: Any, low: Any) -> list[Any]:
            tied = builder.fcmp_ordered("==", lanes.load(distances, at), wanted)
            return [lanes.lesser(builder.select(tied, lanes.load(ranks, at), INFINITE), low)]

        return lanes.least(*lanes.sweep(distances.nitems, [INFINITE], body))

    return numba.float64(keys, distance, numba.float64), emit


def _set_moves(_: Any, moves: Any, costs: Any, price: Any, held: Any, to_sink: Any, from_sink: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = Lanes(context, builder)
        out, cells, prices, exits, entries = (
            lanes.array(signature.args[place], values[place]) for place in (0, 1, 2, 4, 5)
        )

        def leave(at: Any, low: Any) -> list[Any]:
            return [lanes.lesser(builder.fadd(lanes.load(cells, at), lanes.load(exits, at)), low)]

        sink = lanes.spread(lanes.least(*lanes.sweep(prices.nitems, [INFINITE], leave)))
        own, zeros = lanes.spread(values[3]), FLOATS(None)

        def move(at: Any) -> list[Any]:
            cost = lanes.lesser(lanes.load(cells, at), builder.fadd(sink, lanes.load(entries, at)))
            cost = builder.fsub(builder.fadd(cost, lanes.load(prices, at)), own)
            lanes.store(builder.select(builder.fcmp_ordered(">", cost, zeros), cost, zeros), out, at)
            return []

        lanes.sweep(prices.nitems, [], move)

    return numba.void(moves, costs, price, numba.float64, to_sink, from_sink), emit


def _bypass(_: Any, table: Any, width: Any, last: Any, node: Any, limit: Any, scratch: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = Lanes(context, builder)
        rows, near = lanes.array(table, values[0]), lanes.array(scratch, values[5])
        width, last, node, limit = values[1:5]
        source = builder.mul(last, width)

        def distance(start: Any) -> Any:
            return builder.load(builder.gep(rows.data, [builder.add(start, node)]))

        def note(start: Any, count: Any) -> list[Any]:  # a branch here would be mispredicted
            builder.store(builder.trunc(start, INT32), builder.gep(near.data, [count]))
            is_near = builder.fcmp_ordered("<", distance(start), limit)
            return [builder.add(count, builder.zext(is_near, INT64))]

        def extend(place: Any) -> list[Any]:
            start = builder.zext(builder.load(builder.gep(near.data, [place])), INT64)
            base = lanes.spread(distance(start))

            def lower(at: Any) -> list[Any]:
                offers = builder.fadd(base, lanes.load(rows, builder.add(source, at)))
                at = builder.add(start, at)
                lanes.store(lanes.lesser(offers, lanes.load(rows, at)), rows, at)
                return []

            return lanes.sweep(width, [], lower)

        [count] = lanes.sweep(source, [INT64(0)], note, width)
        lanes.sweep(count, [], extend, 1)

    return numba.void(table, numba.intp, numba.intp, numba.intp, numba.float64, scratch), emit


def _group_cutoff(_: Any, numbers: Any, rank: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, parts = Lanes(context, builder), range(0, GROUPS, LANES)
        array, counts = lanes.array(numbers, values[0]), ir.VectorType(INT64, LANES)

        def fold(at: Any, *lows: Any) -> list[Any]:
            blocks = [lanes.load(array, builder.add(at, INT64(part))) for part in parts]
            return list(map(lanes.lesser, blocks, lows))

        lows = lanes.sweep(array.nitems, [INFINITE for _ in parts], fold, GROUPS)
        others = [
            lanes.spread(builder.extract_element(low, INT32(lane))) for low in lows for lane in range(LANES)
        ]
        cutoff = INFINITE
        for low in lows:
            count = counts(None)
            for other in others:
                count = builder.add(count, builder.zext(builder.fcmp_ordered("<=", other, low), counts))
            enough = builder.icmp_signed(">=", count, lanes.spread(values[1]))
            cutoff = lanes.lesser(builder.select(enough, low, INFINITE), cutoff)
        return lanes.least(cutoff)

    return numba.float64(numbers, numba.intp), emit


def _list_under(_: Any, numbers: Any, cutoff: Any, places: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = Lanes(context, builder)
        array, bar, out = (
            lanes.array(numbers, values[0]),
            lanes.spread(values[1]),
            lanes.array(places, values[2]),
        )

        def body(at: Any, count: Any) -> list[Any]:
            bits = INT64(0)
            for part in range(0, BLOCK, LANES):
                under = builder.fcmp_ordered("<", lanes.load(array, builder.add(at, INT64(part))), bar)
                byte = builder.zext(builder.bitcast(under, ir.IntType(LANES)), INT64)
                bits = builder.or_(bits, builder.shl(byte, INT64(part)))
            total = builder.add(count, builder.ctpop(bits))

            def write(place: Any, left: Any) -> list[Any]:
                for step in range(_UNCOUNTED):
                    address = builder.gep(out.data, [builder.add(count, builder.add(place, INT64(step)))])
                    builder.store(builder.add(at, builder.cttz(left, BIT(0))), address)
                    left = builder.and_(left, builder.sub(left, INT64(1)))
                return [left]

            lanes.sweep(builder.ctpop(builder.or_(bits, INT64(1))), [bits], write, _UNCOUNTED)
            return [total]

        return lanes.sweep(array.nitems, [INT64(0)], body, BLOCK)[0]

    return numba.intp(numbers, numba.float64, places), emit


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = Lanes(context, builder)
        lanes.prefetch(lanes.array(array, values[0]), values[1])

    return numba.void(array, numba.intp), emit


INTRINSICS = {
    _vectors.set_distances: intrinsic(_set_distances),
    _vectors.first_cheapest: intrinsic(_first_cheapest),
    _vectors.relax: intrinsic(_relax),
    _vectors.least_key: intrinsic(_least_key),
    _vectors.set_moves: intrinsic(_set_moves),
    _vectors.bypass: intrinsic(_bypass),
    _vectors.group_cutoff: intrinsic(_group_cutoff),
    _vectors.list_under: intrinsic(_list_under),
    _vectors.prefetch: intrinsic(_prefetch),
}
