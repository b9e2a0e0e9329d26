"""Processor instructions that numba does not find by itself.

Arrays must be C-contiguous, and no bounds are checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from likemind.kernels.arrays import Array, Csr
from likemind.kernels.jit import int64, kernel, uint64

ROWS_AHEAD = 8  # far enough for a fetch from memory to arrive in time
LINE_ENTRIES = 16  # 32-bit entries in a line of the cache
STREAMED_FROM = 256  # entries into a row, from which the processor fetches ahead by itself
_INT = ir.IntType(32)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int = 1) -> Any:
    """The address of element `width * arguments[1]` of the array `arguments[0]`."""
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
def read_ahead(matrix: Csr, rows: Array, place: int, stop: int) -> None:
    """Prefetch for a loop that reads `matrix[rows[place]]` for each place up to `stop`.

    It fetches where a far row begins, the first two lines of a nearer row, and the rest of a close one.
    """
    far = rows[uint64(min(place + 2 * ROWS_AHEAD, stop - 1))]
    near = rows[uint64(min(place + ROWS_AHEAD, stop - 1))]
    close = rows[uint64(min(place + 2, stop - 1))]
    prefetch(matrix.indptr, far)
    for offset in (0, LINE_ENTRIES):
        prefetch(matrix.indices, matrix.indptr[near] + offset)
        prefetch(matrix.data, matrix.indptr[near] + offset)
    first = int64(matrix.indptr[close])
    end = min(int64(matrix.indptr[close + 1]), first + STREAMED_FROM)
    for entry in range(first + 2 * LINE_ENTRIES, end, LINE_ENTRIES):
        prefetch(matrix.indices, entry)
        prefetch(matrix.data, entry)
