"""Multiplying histories by weights one row at a time, and selecting while the row is in the cache.

In every `*_top`, `seen` holds the columns barred for each row, `allowed` marks the columns open to all
rows (empty: every one), and only scores above `floor` count. In every `*_at`, `wanted` holds each row's
columns and `out` gets a score for each.
"""

import numpy as np

from likemind.kernels.arrays import Array, Rows, Sparse
from likemind.kernels.jit import arithmetic, int64, kernel, uint64
from likemind.kernels.machine import AHEAD, prefetch, read_ahead
from likemind.kernels.select import choose, gather, pack, scan

Space = tuple[Array, Array]


@kernel
def _bar_seen(row: Array, first: int, seen: Rows, r: int) -> None:
    starts, columns = seen
    for entry in range(starts[r], starts[r + 1]):
        if first <= columns[entry] < first + len(row):
            row[columns[entry] - first] = -np.inf


@kernel
def table_top(
    table: Array, rows: Array, first: int, seen: Rows, allowed: Array, floor: float, space: Space, top: Space
) -> None:
    """Improve the lists in `top` from a table of some rows' scores for the columns from `first` on.

    Earlier columns must have come before. The table is overwritten.
    """
    keys, (numbers, scores) = space[0], top
    n = numbers.shape[1]
    for place in range(len(table)):
        r, row = rows[place], table[place]
        bar = scores[r, n - 1] if numbers[r, n - 1] >= 0 else np.float32(floor)
        better = first == 0
        for j in range(0 if better else len(row)):
            better |= row[j] > bar
        if better:
            _bar_seen(row, first, seen, r)
            count = scan(row, allowed[first:], bar, n, space)
            for j in range(count):
                keys[j] -= first
            for j in range(n):
                keys[count] = pack(scores[r, j], numbers[r, j])
                count += numbers[r, j] >= 0
            choose(keys, count, numbers[r], scores[r])


@arithmetic
def sparse_dense(left: Sparse, right: Array, table: Array) -> None:
    """table = left @ right, for a dense `right`. The last entries of a row may lie past it, and count as 0.

    Four rows a pass save loads and stores of the sum.
    """
    starts, columns, values = left
    width = right.shape[1]
    for r in range(len(table)):
        for j in range(width):
            table[r, j] = 0
        entry, stop = int64(starts[r]), int64(starts[r + 1])
        while stop > entry and columns[stop - 1] >= len(right):
            stop -= 1
        while entry + 4 <= stop:
            a, b, c, d = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
            p, q, s, t = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
            for j in range(width):
                table[r, j] += p * right[a, j] + q * right[b, j] + s * right[c, j] + t * right[d, j]
            entry += 4
        while entry < stop:
            a, p = columns[entry], values[entry]
            for j in range(width):
                table[r, j] += p * right[a, j]
            entry += 1


@kernel
def sparse_dense_at(left: Sparse, right: Array, wanted: Rows, out: Array) -> None:
    """Add entries of left @ right to `out`. Rows and columns past the square `right` count as 0."""
    starts, columns = wanted
    for r in range(len(starts) - 1):
        for entry in range(left[0][r], left[0][r + 1]):
            middle, weight = left[1][entry], left[2][entry]
            if middle < len(right):
                for cell in range(starts[r], starts[r + 1]):
                    if columns[cell] < len(right):
                        out[cell] += weight * right[middle, columns[cell]]


@arithmetic
def dots_at(left: Array, right: Array, wanted: Rows, out: Array) -> None:
    """Entries of left @ right.T, both dense."""
    starts, columns = wanted
    for r in range(len(left)):
        for entry in range(starts[r], starts[r + 1]):
            total, column = np.float32(0), columns[entry]
            for f in range(left.shape[1]):
                total += left[r, f] * right[column, f]
            out[entry] = total


@kernel
def _spread(left: Sparse, right: Sparse, r: int, row: Array) -> None:
    starts, columns, values = right
    for entry in range(left[0][r], left[0][r + 1]):
        read_ahead(right, left[1], int64(entry), int64(left[0][r + 1]))
        middle, weight = left[1][entry], left[2][entry]
        for link in range(starts[middle], starts[middle + 1]):
            row[columns[link]] += weight * values[link]


@kernel
def _is_light(left: Sparse, right: Sparse, r: int, width: int) -> bool:
    """Whether the row touches so few columns that revisiting them beats scanning all."""
    work = 0
    for entry in range(left[0][r], left[0][r + 1]):
        middle = left[1][entry]
        work += int64(right[0][middle + 1] - right[0][middle])
    return work < width // 8


@kernel
def sparse_top(
    left: Sparse,
    right: Sparse,
    seen: Rows,
    allowed: Array,
    row: Array,
    space: Space,
    ordered: bool,
    numbers: Array,
    scores: Array,
) -> None:
    """Select from left @ right, both sparse, where it is above 0. `row` is all 0 before and after."""
    starts, columns, _ = right
    keys = space[0]
    for r in range(len(numbers)):
        _spread(left, right, r, row)
        _bar_seen(row, int64(0), seen, r)
        if _is_light(left, right, r, len(row)):
            count = int64(0)
            for entry in range(left[0][r], left[0][r + 1]):
                middle = left[1][entry]
                for link in range(starts[middle], starts[middle + 1]):
                    j = columns[link]
                    keys[uint64(count)] = pack(row[j], j)
                    count += (row[j] > 0) & (len(allowed) == 0 or allowed[j])
                    row[j] = 0
            for entry in range(seen[0][r], seen[0][r + 1]):
                if seen[1][entry] < len(row):
                    row[seen[1][entry]] = 0
        else:
            count = scan(row, allowed, np.float32(0), numbers.shape[1], space)
            for j in range(len(row)):
                row[j] = 0
        if ordered:
            choose(keys, count, numbers[r], scores[r])
        else:
            gather(keys, count, numbers[r])


@kernel
def sparse_at(left: Sparse, right: Sparse, wanted: Rows, row: Array, out: Array) -> None:
    """Entries of left @ right, both sparse. Only the wanted places of `row` are ever read."""
    starts, columns = wanted
    for r in range(len(starts) - 1):
        for entry in range(starts[r], starts[r + 1]):
            row[columns[entry]] = 0
        _spread(left, right, r, row)
        for entry in range(starts[r], starts[r + 1]):
            out[entry] = row[columns[entry]]


@kernel
def lower_gram(left: Sparse, right: Sparse, first: int, table: Array) -> None:
    """Add to `table` the rows from `first` on of a symmetric left @ right, up to the diagonal."""
    starts, columns, values = right
    for r in range(len(table)):
        for entry in range(left[0][r], left[0][r + 1]):
            middle, weight = left[1][entry], left[2][entry]
            for link in range(starts[middle], starts[middle + 1]):
                if columns[link] > first + r:
                    break
                table[r, columns[link]] += weight * values[link]


@kernel
def mirror(matrix: Array, scales: Array, start: int, stop: int) -> None:
    """Copy some rows of a lower triangle across the diagonal, scale the columns, and clear the diagonal."""
    for tile in range(0, stop, 16):
        for i in range(start, stop):
            for j in range(tile, min(tile + 16, i)):
                value = matrix[i, j]
                matrix[i, j], matrix[j, i] = value * scales[j], value * scales[i]
    for i in range(start, stop):
        matrix[i, i] = 0


@kernel
def order_top(order: Array, seen: Rows, allowed: Array, marks: Array, numbers: Array) -> None:
    """Walk one order that all rows share. `marks` is all 0 before and after."""
    for r in range(len(numbers)):
        for entry in range(seen[0][r], seen[0][r + 1]):
            if seen[1][entry] < len(marks):
                marks[seen[1][entry]] = True
        place = 0
        for j in order:
            if place == numbers.shape[1]:
                break
            if not marks[j] and (len(allowed) == 0 or allowed[j]):
                numbers[r, place] = j
                place += 1
        for entry in range(seen[0][r], seen[0][r + 1]):
            if seen[1][entry] < len(marks):
                marks[seen[1][entry]] = False


@arithmetic
def chosen_top(
    left: Sparse, right: Sparse, scales: Array, chosen: Rows, row: Array, keys: Array, top: Space
) -> None:
    """Select from each row's chosen entries of left @ right.T, both sparse, times the columns' scales.

    `row` is all 0 before and after.
    """
    starts, columns, values = right
    for r in range(len(top[0])):
        for entry in range(left[0][r], left[0][r + 1]):
            row[left[1][entry]] = left[2][entry]
        first, stop = int64(chosen[0][r]), int64(chosen[0][r + 1])
        for place in range(first, stop):
            read_ahead(right, chosen[1], place, stop)
            prefetch(scales, chosen[1][min(place + AHEAD, stop - 1)])
            total, other = np.float32(0), chosen[1][place]
            for link in range(starts[other], starts[other + 1]):
                total += row[columns[link]] * values[link]
            keys[place - first] = pack(total * np.float32(scales[other]), other)
        choose(keys, stop - first, top[0][r], top[1][r])
        for entry in range(left[0][r], left[0][r + 1]):
            row[left[1][entry]] = 0
