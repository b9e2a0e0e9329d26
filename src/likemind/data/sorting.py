"""Rows in any order are sorted by user, item and time, on all cores."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.entries import Indices, Times
from likemind.data.scale import Floats
from likemind.kernels.pool import chunks, parallel_map, row_blocks, threads

KEY_BITS = 63  # of a signed 64-bit integer
BLOCK_ROWS = 1 << 17  # gathered at a time, so that the work stays in the cache
SMALLEST_SHARE = 1 << 16  # of the keys that is worth a thread of its own

# A Series may lie in several pieces, which rows that come grouped by user are spared from joining.
Column = NDArray[Any] | pl.Series


class Rows(NamedTuple):
    """Events by user and item number, in any order. See `Events` for the columns."""

    users: NDArray[np.integer]
    items: NDArray[np.integer]
    values: Column
    times: Column | None = None
    kinds: Column | None = None
    baskets: Column | None = None


class SortedRows(NamedTuple):
    """The same columns in compressed sparse row form, and whether any user and item come twice."""

    indptr: Indices
    items: Indices
    values: Floats
    times: Times | None
    kinds: NDArray[np.int8] | None
    baskets: Indices | None
    has_repeats: bool


def sort_rows(rows: Rows, shape: tuple[int, int], renumbered: Indices | None = None) -> SortedRows:
    """Sort by user, item and time. Rows that agree in all three keep their order.

    User, item and place are packed into one key, because NumPy sorts integers far faster than it finds an
    order. Where the bits run short the item gives up some, and each block is sorted again.
    """
    count = len(rows.values)
    user_bits, item_bits, place_bits = (int(size).bit_length() for size in (*shape, count))
    lost_bits = max(0, user_bits + item_bits + place_bits - KEY_BITS)
    grouped = bool((rows.users[1:] >= rows.users[:-1]).all())

    keys = np.empty(count, np.int64)
    items = np.empty(count, np.int32)
    values = np.empty(count)
    times = None if rows.times is None else keys  # each key is read once, and its memory then takes a time
    kinds = None if rows.kinds is None else np.empty(count, np.int8)
    baskets = None if rows.baskets is None else np.empty(count, np.int32)
    columns: Any = zip((values, times, kinds, baskets), rows[2:], strict=True)
    copies = [
        (target, source if grouped else np.asarray(source))
        for target, source in columns
        if target is not None
    ]

    def pairs_at(places: Any) -> Any:
        numbers = rows.items[places] if renumbered is None else renumbered.take(rows.items[places])
        return np.left_shift(rows.users[places], item_bits, dtype=np.int64) | numbers

    def pack(start: int, stop: int) -> None:
        keys[start:stop] = pairs_at(slice(start, stop)) >> lost_bits << place_bits | np.arange(start, stop)

    def unpack(first_user: int, stop_user: int) -> bool:
        span = slice(indptr[first_user], indptr[stop_user])
        if grouped:
            pack(span.start, span.stop)
            keys[span].sort()
        pairs = keys[span] >> place_bits
        places = keys[span] & (1 << place_bits) - 1
        if lost_bits:
            places = places[np.argsort(pairs_at(places), kind="stable")]
            pairs = pairs_at(places)
        items[span] = pairs & (1 << item_bits) - 1
        window = span if grouped else slice(0, count)
        places -= window.start
        for target, source in copies:
            target[span] = np.asarray(source[window]).take(places)
        repeats = np.flatnonzero(pairs[1:] == pairs[:-1])
        if len(repeats) and times is not None:
            _order_repeats(pairs, repeats, times[span], [target[span] for target, _ in copies])
        return bool(len(repeats))

    if grouped:
        indptr = np.searchsorted(rows.users, np.arange(shape[0] + 1, dtype=np.int32))
    else:
        parallel_map(pack, chunks(count), "Sorting", blas=False)
        _sort_in_parallel(keys)
        indptr = np.searchsorted(keys, np.arange(shape[0] + 1) << item_bits - lost_bits + place_bits)
    repeated = parallel_map(unpack, row_blocks(indptr, row_cost=1, size=BLOCK_ROWS), "Sorting", blas=False)
    return SortedRows(indptr.astype(np.int32), items, values, times, kinds, baskets, any(repeated))


def _order_repeats(
    pairs: NDArray[np.int64], repeats: NDArray[np.intp], times: Times, columns: list[NDArray[Any]]
) -> None:
    """Put each repeated pair's rows in order of time. `repeats` are the rows whose pair comes again next."""
    if (times[repeats] <= times[repeats + 1]).all():
        return
    involved = np.zeros(len(pairs), np.bool_)
    involved[repeats] = involved[repeats + 1] = True
    places = np.flatnonzero(involved)
    by_time = places[np.lexsort((times[places], pairs[places]))]
    for column in columns:
        column[places] = column[by_time]


def _sort_in_parallel(keys: NDArray[np.int64]) -> None:
    """Partition the keys into one share a thread, and sort the shares side by side."""
    shares = chunks(len(keys), max(SMALLEST_SHARE, len(keys) // threads() + 1))
    for start, stop in shares[:-1]:
        keys[start:].partition(stop - start)
    parallel_map(lambda start, stop: keys[start:stop].sort(), shares, "Sorting", blas=False)
