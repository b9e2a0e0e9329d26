"""What numba does not find by itself. Arrays must be C-contiguous, and no bounds are checked."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from likemind.kernels.arrays import Array, Sparse
from likemind.kernels.jit import int64, kernel, uint64

AHEAD = 8  # rows
_INT = ir.IntType(32)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int = 1) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    place = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(array.data, [builder.mul(place, place.type(width))])


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start loading `array[place]` into the cache. A place outside the array is harmless."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, to keep, as data

    return types.void(array, place), build


@intrinsic  # type: ignore[untyped-decorator]
def add_row(_: Any, table: Any, row: Any, values: Any) -> Any:
    """Add a tuple to one row of a table, or of a flat array of such rows, in one vector instruction."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_value_type(table.dtype), len(values))(None)
        for lane, value in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            vector = builder.insert_element(
                vector, context.cast(builder, value, values[lane], table.dtype), _INT(lane)
            )
        address = _address(context, builder, signature, arguments, len(values))
        address = builder.bitcast(address, vector.type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=4), vector), address, align=4)

    return types.void(table, row, values), build


@intrinsic  # type: ignore[untyped-decorator]
def never_inline(_: Any) -> Any:
    """Keep the calling kernel out of its callers, among whose arrays a hot loop runs short of registers."""
    return types.void(), lambda context, builder, *rest: builder.function.attributes.add("noinline")


@kernel
def read_ahead(matrix: Sparse, rows: Array, place: int, stop: int) -> None:
    """For a loop over some rows: fetch where a far one begins, a nearer one's head, and a close one's body.

    The processor takes over by itself only in rows of hundreds of entries.
    """
    starts, columns, values = matrix
    prefetch(starts, rows[uint64(min(place + 2 * AHEAD, stop - 1))])
    near, close = rows[uint64(min(place + AHEAD, stop - 1))], rows[uint64(min(place + 2, stop - 1))]
    for line in (0, 16):
        prefetch(columns, starts[near] + line)
        prefetch(values, starts[near] + line)
    for link in range(int64(starts[close]) + 32, min(int64(starts[close + 1]), starts[close] + 256), 16):
        prefetch(columns, link)
        prefetch(values, link)
