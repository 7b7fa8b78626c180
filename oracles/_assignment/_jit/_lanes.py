"""Vector instructions, for any processor: LLVM splits those that are too wide for it."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from ._vectors import LANES

BIT, INT32, INT64, FLOAT = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
FLOATS = ir.VectorType(FLOAT, LANES)
INFINITE = ir.Constant(FLOATS, [float("inf")] * LANES)
Body = Callable[..., list[Any]]


class Lanes:
    """Emits instructions on `LANES` numbers at a time."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def array(self, kind: Any, value: Any) -> Any:
        return self.context.make_array(kind)(self.context, self.builder, value)

    def spread(self, scalar: Any) -> Any:
        vector = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
        return self._shuffled(self.builder.insert_element(vector, scalar, INT32(0)), [0] * LANES)

    def load(self, array: Any, at: Any, element: Any = FLOAT) -> Any:
        return self.builder.load(self._address(array, at, element), align=4)

    def store(self, vector: Any, array: Any, at: Any) -> None:
        self.builder.store(vector, self._address(array, at, vector.type.element), align=4)

    def lesser(self, one: Any, other: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", one, other), one, other)

    def least(self, vector: Any) -> Any:
        for shift in 4, 2, 1:
            vector = self.lesser(vector, self._shuffled(vector, [lane ^ shift for lane in range(LANES)]))
        return self.builder.extract_element(vector, INT32(0))

    def sweep(self, length: Any, starts: list[Any], body: Body, stride: Any = LANES) -> list[Any]:
        """Fold `body(at, *carried)` over a length that is a multiple of the stride."""
        builder = self.builder
        cells = [cgutils.alloca_once_value(builder, start) for start in starts]
        step = INT64(stride) if isinstance(stride, int) else stride
        with cgutils.for_range_slice(builder, INT64(0), length, step) as (at, _):
            for cell, value in zip(cells, body(at, *map(builder.load, cells)), strict=True):
                builder.store(value, cell)
        return [builder.load(cell) for cell in cells]

    def sweep_row(self, kind: Any, row: Any, starts: list[Any], body: Body) -> list[Any]:
        """Fold `body(at, sign * weights, costs, *carried)` over a `Row`. Weights past its end are 0, and not read."""
        builder = self.builder
        weights, start, width, sign, ceiling = cgutils.unpack_tuple(builder, row)
        weights, sign, ceiling = self.array(kind[0], weights), self.spread(sign), self.spread(ceiling)

        def step(at: Any, own: Any, *carried: Any) -> list[Any]:
            signed = builder.fmul(sign, own)
            return body(at, signed, self.lesser(signed, ceiling), *carried)

        whole = builder.and_(width, INT64(-LANES))
        carried = self.sweep(
            whole, starts, lambda at, *rest: step(at, self.load(weights, builder.add(start, at)), *rest)
        )
        cells = [cgutils.alloca_once_value(builder, value) for value in carried]
        with builder.if_then(builder.icmp_signed("<", whole, width)):
            tail = self._load_first(weights, builder.add(start, whole), builder.sub(width, whole))
            for cell, value in zip(cells, step(whole, tail, *carried), strict=True):
                builder.store(value, cell)
        return [builder.load(cell) for cell in cells]

    def prefetch(self, array: Any, at: Any) -> None:
        address = self.builder.bitcast(self.builder.gep(array.data, [at]), cgutils.voidptr_t)
        flags = [INT32(flag) for flag in (0, 3, 1)]  # to read, into every cache, as data
        self.call("llvm.prefetch.p0", ir.VoidType(), address, *flags)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def _load_first(self, array: Any, at: Any, count: Any) -> Any:
        lanes = ir.Constant(ir.VectorType(INT64, LANES), list(range(LANES)))
        mask = self.builder.icmp_signed("<", lanes, self.spread(count))
        address = self._address(array, at, FLOAT)
        return self.call(f"llvm.masked.load.v{LANES}f64.p0", FLOATS, address, INT32(8), mask, FLOATS(None))

    def _address(self, array: Any, at: Any, element: Any) -> Any:
        return self.builder.bitcast(
            self.builder.gep(array.data, [at]), ir.VectorType(element, LANES).as_pointer()
        )

    def _shuffled(self, vector: Any, order: list[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(INT32, LANES), order))
