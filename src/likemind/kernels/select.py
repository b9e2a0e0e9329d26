"""Choosing the best n of a row of scores: the one place where order and ties are decided.

A score and its number are packed into one integer, a key, that sorts as (score, -number). So equal scores
go to the lower number. There is no heap, whose branches the processor cannot predict. Instead a loop writes
every key to the next free place, and moves on from that place only if the key is to stay.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.jit import int64, kernel, uint64
from likemind.kernels.scratch import borrowed

NUMBER_BITS = 0xFFFFFFFF  # the low half of a key
MAGNITUDE_BITS = 0x7FFFFFFF  # of a float32; flipped in a negative one, they make its bits sort as it does
SCORE_BYTE = 4  # the first byte of a key that belongs to the score
NO_KEY = -(1 << 63)  # below every key
RADIX = 256  # keys are sorted a byte at a time
SORTED_FROM = 256  # keys; fewer are ranked faster by comparing all pairs in vector instructions


class Workspace(NamedTuple):
    """Scratch space for selecting from one row at a time."""

    keys: Array
    group_maxima: Array


@contextmanager
def workspace(width: int, n: int) -> Iterator[Workspace]:
    """Borrow the space to select n from rows of this width."""
    with (
        borrowed(2 * (width + n) + RADIX + 1, np.int64, zeros=False) as keys,
        borrowed(width, np.float32, zeros=False) as group_maxima,
    ):
        yield Workspace(keys, group_maxima)


@kernel
def pack(score: float | np.float32, number: int) -> int:
    """The key of a score and its number."""
    bits = int64(np.float32(score + np.float32(0)).view(np.int32))  # adding 0 turns -0 into 0
    return ((bits ^ ((bits >> 31) & MAGNITUDE_BITS)) << 32) | (NUMBER_BITS - int64(number))


@kernel
def score_of(key: int) -> np.float32:
    bits = key >> 32
    return np.int32(bits ^ ((bits >> 31) & MAGNITUDE_BITS)).view(np.float32)


@kernel
def number_of(key: int) -> int:
    return NUMBER_BITS - (key & NUMBER_BITS)


@kernel
def _threshold(keys: Array, count: int, n: int) -> int:
    """Bisect for a key that at least n of the first `count` keys reach, and at most n + n // 8 + 2."""
    low: int = keys[0]
    high: int = keys[0]
    for j in range(count):
        low = keys[j] if keys[j] < low else low
        high = keys[j] if keys[j] > high else high
    reaching_low = count
    while reaching_low > n + n // 8 + 2 and low < high:
        middle = (low | high) - ((low ^ high) >> 1)  # rounds up, and cannot overflow
        reaching_middle = 0
        for j in range(count):
            reaching_middle += keys[j] >= middle
        if reaching_middle >= n:
            low = middle
            reaching_low = reaching_middle
        else:
            high = middle - 1
    return low


@kernel
def shortlist(row: Array, allowed: Array, floor: np.float32, n: int, space: Workspace) -> int:
    """Put the keys of a few entries that include the row's best n into `space.keys`, and count them.

    Only scores above `floor` count, in the columns that are `allowed` (empty: all). The row is overwritten.

    Column j is in group j % n_groups. At least n entries reach the n-th best of the groups' maxima, so only
    the groups whose maximum reaches it are searched.
    """
    keys, maxima = space
    width = len(row)
    for j in range(min(len(allowed), width)):
        row[j] = row[j] if allowed[j] else np.float32(-np.inf)
    # The square root balances the groups to rank against the entries to search. The rounding fills whole
    # vectors, and keeps the entries of a group from competing for one set of the cache.
    n_groups = min(width, (max(2 * n, int((n * width) ** 0.5)) + 31) // 32 * 32 + 8)
    for group in range(n_groups):
        maxima[group] = floor
    for fold in range((width + n_groups - 1) // max(n_groups, 1)):
        start = fold * n_groups
        for group in range(min(n_groups, width - start)):
            score = row[uint64(start + group)]
            maxima[group] = score if score > maxima[group] else maxima[group]

    count = int64(0)
    for group in range(n_groups):
        keys[count] = pack(maxima[group], group)
        count += maxima[group] > floor
    if count == 0:
        return 0
    threshold = score_of(_threshold(keys, count, n)) if count >= n else floor

    searched_at = width + 1  # the groups to search are listed in `keys`, past the room for the result
    n_searched = 0
    for group in range(n_groups):
        keys[searched_at + n_searched] = group
        n_searched += (maxima[group] >= threshold) & (maxima[group] > floor)
    count = 0
    for place in range(n_searched):
        j = keys[searched_at + place]
        while j < width:
            score = row[uint64(j)]
            keys[uint64(count)] = pack(score, j)
            count += (score >= threshold) & (score > floor)
            j += n_groups
    return count


@kernel
def keep_from(keys: Array, count: int, threshold: int) -> int:
    """Move those of the first `count` keys that reach the threshold to the front, and count them."""
    kept = uint64(0)
    for j in range(count):
        key = keys[j]
        keys[kept] = key
        kept += uint64(key >= threshold)
    return int64(kept)


@kernel
def write_best(keys: Array, count: int, numbers: Array, scores: Array) -> None:
    """Write the best of the first `count` keys into one list, best first. Places left over get number -1."""
    n = len(numbers)
    if count > 64 * n > 0:
        # The threshold that a sixteenth of the keys sets is cheap, and most of the rest fall short of it.
        count = keep_from(keys, count, _threshold(keys, count // 16, n))
    if count > n > 0:
        count = keep_from(keys, count, _threshold(keys, count, n))
    for place in range(count, n):
        numbers[place] = -1
        scores[place] = 0
    if count > SORTED_FROM:
        sort_descending(keys, count, int64(0))
    for j in range(count):
        key = keys[j]
        place = j
        if count <= SORTED_FROM:
            place = 0
            for other in range(count):
                place += keys[other] > key
        if place < n:
            numbers[place] = number_of(key)
            scores[place] = score_of(key)


@kernel
def write_unordered(keys: Array, count: int, numbers: Array) -> None:
    """Write the numbers of the best keys in any order, into nearly all of the places."""
    if count > len(numbers):
        fewest = max(1, (len(numbers) - 2) * 8 // 9)  # so that all that `_threshold` lets through fit
        count = keep_from(keys, count, _threshold(keys, count, fewest))
    for j in range(min(count, len(numbers))):
        numbers[j] = number_of(keys[j])


@kernel
def sort_descending(keys: Array, count: int, first_byte: int) -> None:
    """Radix sort the first `count` keys, stably, on their bytes from an even `first_byte` up.

    The next `count + RADIX + 1` places of `keys` are scratch.
    """
    bucket_starts = keys[2 * count :]
    source, target = 0, count
    for byte in range(first_byte, 8):
        flip = 0x7F if byte == 7 else 0xFF  # reverses the order; the sign bit is reversed already
        for digit in range(RADIX + 1):
            bucket_starts[digit] = 0
        for j in range(count):
            digit = ((keys[uint64(source + j)] >> 8 * byte) & 0xFF) ^ flip
            bucket_starts[digit + 1] += 1
        bucket_starts[0] = target
        for digit in range(RADIX):
            bucket_starts[digit + 1] += bucket_starts[digit]
        for j in range(count):
            key = keys[uint64(source + j)]
            digit = ((key >> 8 * byte) & 0xFF) ^ flip
            keys[uint64(bucket_starts[digit])] = key
            bucket_starts[digit] += 1
        source, target = target, source
