"""Rows in any order become each user's items in ascending order, with repeated pairs merged."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.scale import Feedback, Floats
from likemind.kernels.pool import chunks, parallel_map, row_blocks, threads

KEY_BITS = 63
Column = NDArray[Any] | pl.Series  # a Series may be in pieces, which rows grouped by user spare from joining


class Rows(NamedTuple):
    """Interactions by user and item number."""

    users: NDArray[np.integer]
    items: NDArray[np.integer]
    values: Column
    times: Column | None


def arrange(
    rows: Rows, shape: tuple[int, int], feedback: Feedback, renumbered: NDArray[np.int32] | None
) -> tuple[NDArray[np.int32], NDArray[np.int32], Floats, NDArray[np.int64] | None, NDArray[np.bool_]]:
    """The users' starts, the entries' items, values and times, and which entries count.

    User, item and place are packed into one integer, because NumPy sorts those far faster than it
    finds an order. Where the bits run short the item gives up some, and each block is sorted again.
    """
    count = len(rows.values)
    user_bits, item_bits, place_bits = (int(size).bit_length() for size in (*shape, count))
    lost = max(0, user_bits + item_bits + place_bits - KEY_BITS)
    keys, items, values = np.empty(count, np.int64), np.empty(count, np.int32), np.empty(count)
    times, counting = None if rows.times is None else keys, np.empty(count, np.bool_)  # each key is read once

    def pairs_at(places: Any) -> Any:
        numbers = rows.items[places] if renumbered is None else renumbered.take(rows.items[places])
        return np.left_shift(rows.users[places], item_bits, dtype=np.int64) | numbers

    def pack(start: int, stop: int) -> None:
        keys[start:stop] = pairs_at(slice(start, stop)) >> lost << place_bits | np.arange(start, stop)

    def unpack(start: int, stop: int) -> None:
        span = slice(indptr[start], indptr[stop])
        if grouped:
            pack(span.start, span.stop)
            keys[span].sort()
        pairs, places = keys[span] >> place_bits, keys[span] & (1 << place_bits) - 1
        if lost:
            places = places[np.argsort(pairs_at(places), kind="stable")]
            pairs = pairs_at(places)
        items[span], window = pairs & (1 << item_bits) - 1, span if grouped else slice(0, count)
        places -= window.start
        for target, source in copies:
            target[span] = np.asarray(source[window]).take(places)
        if (pairs[1:] == pairs[:-1]).any() or (feedback != "ratings" and (values[span] < 0).any()):
            counting[span] = _merge(pairs, values[span], None if times is None else times[span], feedback)
        else:
            counting[span] = True

    if grouped := (rows.users[1:] >= rows.users[:-1]).all():
        indptr = np.searchsorted(rows.users, np.arange(shape[0] + 1, dtype=np.int32))
    else:
        parallel_map(pack, chunks(count), "Arranging", blas=False)
        _sort(keys)
        indptr = np.searchsorted(keys, np.arange(shape[0] + 1) << item_bits - lost + place_bits)
    columns: list[tuple[Any, Any]] = [(values, rows.values), (times, rows.times)]
    copies = [(to, source if grouped else np.asarray(source)) for to, source in columns if to is not None]
    parallel_map(unpack, row_blocks(indptr, row_cost=1, size=1 << 17), "Arranging", blas=False)
    return indptr.astype(np.int32), items, values, times, counting


def _sort(keys: NDArray[np.int64]) -> None:
    spans = chunks(len(keys), max(1 << 16, len(keys) // threads() + 1))
    for start, stop in spans[:-1]:
        keys[start:].partition(stop - start)
    parallel_map(lambda start, stop: keys[start:stop].sort(), spans, "Sorting", blas=False)


def _merge(
    pairs: NDArray[np.int64], values: Floats, times: NDArray[np.int64] | None, feedback: Feedback
) -> NDArray[np.bool_]:
    """Mark each pair's latest entry. All but ratings add up in it, and returns may cancel it."""
    starts, places = np.flatnonzero(np.diff(pairs, prepend=-1)), np.arange(len(pairs))
    if times is not None:
        places *= times == np.repeat(np.maximum.reduceat(times, starts), np.diff(starts, append=len(pairs)))
    latest, counting = np.maximum.reduceat(places, starts), np.zeros(len(pairs), np.bool_)
    if feedback != "ratings":
        sums, lowest = np.add.reduceat(values, starts), np.minimum.reduceat(values, starts)
        values[latest] = sums
        latest = latest[(lowest >= 0) | (sums > -1e-9 * lowest)]  # the margin: 0.1 + 0.2 - 0.3 is nothing
    counting[latest] = True
    return counting
