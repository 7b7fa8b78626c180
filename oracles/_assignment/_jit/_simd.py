"""`_vectors` in LLVM's own terms. numba's loops would not vectorise a minimum, and are slow on short rows."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from . import _vectors
from ._marks import HUGE
from ._vectors import LANES

_BIT, _INT32, _INT64, _FLOAT = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
_FLOATS = ir.VectorType(_FLOAT, LANES)
_INFINITE = ir.Constant(_FLOATS, [float("inf")] * LANES)
_Body = Callable[..., list[Any]]


class _Lanes:
    """Emits instructions on `LANES` numbers at a time."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def array(self, kind: Any, value: Any) -> Any:
        return self.context.make_array(kind)(self.context, self.builder, value)

    def spread(self, scalar: Any) -> Any:
        vector = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
        return self._shuffled(self.builder.insert_element(vector, scalar, _INT32(0)), [0] * LANES)

    def load(self, array: Any, at: Any, element: Any = _FLOAT) -> Any:
        return self.builder.load(self._address(array, at, element), align=4)

    def store(self, vector: Any, array: Any, at: Any) -> None:
        self.builder.store(vector, self._address(array, at, vector.type.element), align=4)

    def lesser(self, one: Any, other: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", one, other), one, other)

    def least(self, vector: Any) -> Any:
        for shift in 4, 2, 1:
            vector = self.lesser(vector, self._shuffled(vector, [lane ^ shift for lane in range(LANES)]))
        return self.builder.extract_element(vector, _INT32(0))

    def sweep(self, length: Any, starts: list[Any], body: _Body) -> list[Any]:
        """Fold `body(at, *carried)` over a length that is a multiple of `LANES`."""
        builder = self.builder
        cells = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range_slice(builder, _INT64(0), length, _INT64(LANES)) as (at, _):
            for cell, value in zip(cells, body(at, *map(builder.load, cells)), strict=True):
                builder.store(value, cell)
        return [builder.load(cell) for cell in cells]

    def sweep_row(self, kind: Any, row: Any, starts: list[Any], body: _Body) -> list[Any]:
        """Fold `body(at, sign * weights, costs, *carried)` over a `Row`. Weights past its end are 0, and not read."""
        builder = self.builder
        weights, start, width, sign, ceiling = cgutils.unpack_tuple(builder, row)
        weights, sign, ceiling = self.array(kind[0], weights), self.spread(sign), self.spread(ceiling)

        def step(at: Any, own: Any, *carried: Any) -> list[Any]:
            signed = builder.fmul(sign, own)
            return body(at, signed, self.lesser(signed, ceiling), *carried)

        whole = builder.and_(width, _INT64(-LANES))
        carried = self.sweep(
            whole, starts, lambda at, *rest: step(at, self.load(weights, builder.add(start, at)), *rest)
        )
        cells = [cgutils.alloca_once_value(builder, value) for value in carried]
        with builder.if_then(builder.icmp_signed("<", whole, width)):
            tail = self._load_first(weights, builder.add(start, whole), builder.sub(width, whole))
            for cell, value in zip(cells, step(whole, tail, *carried), strict=True):
                builder.store(value, cell)
        return [builder.load(cell) for cell in cells]

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def _load_first(self, array: Any, at: Any, count: Any) -> Any:
        lanes = ir.Constant(ir.VectorType(_INT64, LANES), list(range(LANES)))
        mask, address = (
            self.builder.icmp_signed("<", lanes, self.spread(count)),
            self._address(array, at, _FLOAT),
        )
        return self.call(f"llvm.masked.load.v{LANES}f64.p0", _FLOATS, address, _INT32(8), mask, _FLOATS(None))

    def _address(self, array: Any, at: Any, element: Any) -> Any:
        return self.builder.bitcast(
            self.builder.gep(array.data, [at]), ir.VectorType(element, LANES).as_pointer()
        )

    def _shuffled(self, vector: Any, order: list[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, LANES), order))


def _set_distances(_: Any, row: Any, price: Any, distance: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _Lanes(context, builder)
        prices, distances = lanes.array(price, values[1]), lanes.array(distance, values[2])
        most = lanes.spread(_FLOAT(HUGE))

        def body(at: Any, signed: Any, costs: Any, low: Any, odd: Any) -> list[Any]:
            lengths = builder.fadd(costs, lanes.load(prices, at))
            lanes.store(lengths, distances, at)
            huge = builder.fcmp_unordered(">", lanes.call(f"llvm.fabs.v{LANES}f64", _FLOATS, signed), most)
            huge = builder.and_(huge, builder.fcmp_unordered("!=", signed, _INFINITE))
            return [lanes.lesser(lengths, low), builder.or_(odd, huge)]

        low, odd = lanes.sweep_row(row, values[0], [_INFINITE, ir.VectorType(_BIT, LANES)(None)], body)
        any_odd = cgutils.is_not_null(builder, builder.bitcast(odd, ir.IntType(LANES)))
        return builder.select(any_odd, _FLOAT(float("nan")), lanes.least(low))

    return numba.float64(row, price, distance), emit


def _relax(_: Any, row: Any, base: Any, offset: Any, price: Any, distance: Any, via: Any, tag: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _Lanes(context, builder)
        bases, offsets, tags = (lanes.spread(values[place]) for place in (1, 2, 6))
        prices, distances, vias = map(lanes.array, (price, distance, via), values[3:6])

        def body(at: Any, _: Any, costs: Any, low: Any) -> list[Any]:
            new = builder.fadd(builder.fsub(builder.fadd(bases, costs), offsets), lanes.load(prices, at))
            old = lanes.load(distances, at)
            fell = builder.fcmp_ordered("<", new, old)
            lanes.store(builder.select(fell, tags, lanes.load(vias, at, _INT32)), vias, at)
            lengths = builder.select(fell, new, old)
            lanes.store(lengths, distances, at)
            return [lanes.lesser(lengths, low)]

        return lanes.least(*lanes.sweep_row(row, values[0], [_INFINITE], body))

    return numba.float64(row, numba.float64, numba.float64, price, distance, via, numba.int32), emit


def _least_key(_: Any, keys: Any, distance: Any, least: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _Lanes(context, builder)
        ranks, distances = lanes.array(keys, values[0]), lanes.array(distance, values[1])
        wanted = lanes.spread(values[2])

        def body(at: Any, low: Any) -> list[Any]:
            tied = builder.fcmp_ordered("==", lanes.load(distances, at), wanted)
            return [lanes.lesser(builder.select(tied, lanes.load(ranks, at), _INFINITE), low)]

        return lanes.least(*lanes.sweep(distances.nitems, [_INFINITE], body))

    return numba.float64(keys, distance, numba.float64), emit


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = _Lanes(context, builder)
        address = builder.bitcast(
            builder.gep(lanes.array(array, values[0]).data, [values[1]]), cgutils.voidptr_t
        )
        flags = [_INT32(flag) for flag in (0, 3, 1)]  # to read, into every cache, as data
        lanes.call("llvm.prefetch.p0", ir.VoidType(), address, *flags)

    return numba.void(array, numba.intp), emit


INTRINSICS = {
    _vectors.set_distances: intrinsic(_set_distances),
    _vectors.relax: intrinsic(_relax),
    _vectors.least_key: intrinsic(_least_key),
    _vectors.prefetch: intrinsic(_prefetch),
}
