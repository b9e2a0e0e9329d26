"""Choosing the best n of a row of scores: the one place where order and ties are decided.

A score and its number are packed into one integer that sorts as (score, -number), so equal scores go to
the lower number. There is no heap, whose branches the processor cannot predict: every step is a count.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.jit import int64, kernel, uint64
from likemind.kernels.scratch import borrowed

LOW_BITS = 0xFFFFFFFF
NOTHING = -(1 << 63)  # below every key


@kernel
def pack(score: float | np.float32, number: int) -> int:
    bits = int64(np.float32(score + np.float32(0)).view(np.int32))  # adding 0 turns -0 into 0
    return ((bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | (LOW_BITS - int64(number))


@kernel
def score_of(key: int) -> np.float32:
    bits = key >> 32
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)).view(np.float32)


@kernel
def cutoff(keys: Array, count: int, n: int) -> int:
    """A key that at least n of the first `count` keys reach, and few more."""
    low = high = keys[0]
    for j in range(count):
        low = keys[j] if keys[j] < low else low
        high = keys[j] if keys[j] > high else high
    passing = count
    while passing > n + n // 8 + 2 and low < high:
        middle = (low | high) - ((low ^ high) >> 1)  # rounds up, and cannot overflow
        found = 0
        for j in range(count):
            found += keys[j] >= middle
        if found >= n:
            low, passing = middle, found
        else:
            high = middle - 1
    return low  # type: ignore[no-any-return]


@kernel
def contenders(row: Array, floor: np.float32, n: int, keys: Array, peaks: Array) -> int:
    """Put into `keys` a few entries above `floor` that include the row's best n, and say how many.

    The row is folded into groups. The n-th best of the groups' peaks is a bar that n entries clear,
    and only groups whose peak clears it are opened.
    """
    width = len(row)
    groups = min(width, (max(2 * n, int((n * width) ** 0.5)) + 31) // 32 * 32 + 8)
    for g in range(groups):
        peaks[g] = floor
    for fold in range((width + groups - 1) // max(groups, 1)):
        start = fold * groups
        for g in range(min(groups, width - start)):
            score = row[uint64(start + g)]
            peaks[g] = score if score > peaks[g] else peaks[g]
    count = int64(0)
    for g in range(groups):
        keys[count] = pack(peaks[g], g)
        count += peaks[g] > floor
    if count == 0:
        return 0
    bar = score_of(cutoff(keys, count, n)) if count >= n else floor
    opened = 0
    for g in range(groups):
        keys[width + 1 + opened] = g
        opened += (peaks[g] >= bar) & (peaks[g] > floor)
    count = 0
    for g in range(opened):
        j = keys[width + 1 + g]
        while j < width:
            score = row[uint64(j)]
            keys[uint64(count)] = pack(score, j)
            count += (score >= bar) & (score > floor)
            j += groups
    return count


@kernel
def scan(row: Array, allowed: Array, floor: np.float32, n: int, space: tuple[Array, Array]) -> int:
    """The contenders among the allowed entries (none given: all). The row is overwritten."""
    for j in range(min(len(allowed), len(row))):
        row[j] = row[j] if allowed[j] else np.float32(-np.inf)
    return contenders(row, floor, n, space[0], space[1])


@kernel
def reaching(keys: Array, count: int, bar: int) -> int:
    """Move the keys that reach the bar to the front, and count them."""
    kept = uint64(0)
    for j in range(count):
        key = keys[j]
        keys[kept] = key
        kept += uint64(key >= bar)
    return int64(kept)


@kernel
def choose(keys: Array, count: int, numbers: Array, scores: Array) -> None:
    """Write the best of the first `count` keys, best first. Places left over get number -1."""
    n = len(numbers)
    if count > 64 * n > 0:  # the bar that a sample sets is cheap, and most of the rest fall short of it
        count = reaching(keys, count, cutoff(keys, count // 16, n))
    if count > n > 0:
        count = reaching(keys, count, cutoff(keys, count, n))
    for place in range(count, n):
        numbers[place], scores[place] = -1, 0
    if count > 256:
        descending(keys, count, int64(0))
    for j in range(count):
        key, place = keys[j], j
        if count <= 256:
            place = 0
            for other in range(count):
                place += keys[other] > key
        if place < n:
            numbers[place], scores[place] = LOW_BITS - (key & LOW_BITS), score_of(key)


@kernel
def gather(keys: Array, count: int, numbers: Array) -> None:
    """Write the numbers of the best keys in any order, in nearly all of the places."""
    if count > len(numbers):
        count = reaching(keys, count, cutoff(keys, count, max(1, (len(numbers) - 2) * 8 // 9)))
    for j in range(min(count, len(numbers))):
        numbers[j] = LOW_BITS - (keys[j] & LOW_BITS)


@kernel
def descending(keys: Array, count: int, first_byte: int) -> None:
    """Radix sort the first `count` keys, with the next `count` + 257 places as scratch. It is stable."""
    starts = keys[2 * count :]
    source, target = 0, count
    for byte in range(first_byte, 8):
        flip = 0x7F if byte == 7 else 0xFF
        for digit in range(257):
            starts[digit] = 0
        for j in range(count):
            starts[(((keys[uint64(source + j)] >> 8 * byte) & 0xFF) ^ flip) + 1] += 1
        starts[0] = target
        for digit in range(256):
            starts[digit + 1] += starts[digit]
        for j in range(count):
            key = keys[uint64(source + j)]
            digit = ((key >> 8 * byte) & 0xFF) ^ flip
            keys[uint64(starts[digit])] = key
            starts[digit] += 1
        source, target = target, source


@contextmanager
def workspace(width: int, n: int) -> Iterator[tuple[Array, Array]]:
    """The `keys` and `peaks` for rows of this width."""
    with (
        borrowed(2 * (width + n) + 257, np.int64, zeros=False) as keys,
        borrowed(width, np.float32, zeros=False) as peaks,
    ):
        yield keys, peaks
