"""Multiplying histories by weights one row at a time, and selecting while the row is in the cache.

A `*_top` kernel writes each row's best columns into `top`. It leaves out the row's `barred` columns, and
any that `allowed` does not mark (an empty `allowed` marks all). A `*_at` kernel writes one score into `out`
for each cell of `wanted`.
"""

import numpy as np

from likemind.kernels.arrays import Array, Csr, Pattern, TopLists
from likemind.kernels.intrinsics import ROWS_AHEAD, prefetch, read_ahead
from likemind.kernels.jit import arithmetic, int64, kernel, uint64
from likemind.kernels.select import Workspace, pack, shortlist, write_best, write_unordered

SCAN_SPEEDUP = 8  # scanning a row in vector instructions is this much cheaper a column than revisiting one


@kernel
def _strike_barred(row: Array, first_column: int, barred: Pattern, r: int) -> None:
    for entry in range(barred.indptr[r], barred.indptr[r + 1]):
        if first_column <= barred.indices[entry] < first_column + len(row):
            row[barred.indices[entry] - first_column] = -np.inf


@kernel
def table_top(
    table: Array,
    rows: Array,
    first_column: int,
    barred: Pattern,
    allowed: Array,
    floor: float,
    space: Workspace,
    top: TopLists,
) -> None:
    """Improve the lists of some `rows` from a table of their scores for the columns from `first_column` on.

    Earlier columns must have come before. Only scores above `floor` count. The table is overwritten.
    """
    keys = space.keys
    numbers, scores = top
    n = numbers.shape[1]
    for place in range(len(table)):
        r = rows[place]
        row = table[place]
        is_full = numbers[r, n - 1] >= 0
        to_beat = scores[r, n - 1] if is_full else np.float32(floor)
        can_improve = first_column == 0
        for j in range(0 if can_improve else len(row)):
            can_improve |= row[j] > to_beat
        if can_improve:
            _strike_barred(row, first_column, barred, r)
            count = shortlist(row, allowed[first_column:], to_beat, n, space)
            for j in range(count):
                keys[j] -= first_column  # a key holds its number negated
            for j in range(n):
                keys[count] = pack(scores[r, j], numbers[r, j])
                count += numbers[r, j] >= 0
            write_best(keys, count, numbers[r], scores[r])


@arithmetic
def sparse_dense(left: Csr, right: Array, table: Array) -> None:
    """table = left @ right, for as many columns of the dense `right` as the table has.

    The last entries of a row of `left` may lie past the rows of `right`, and count as 0.
    """
    indptr, indices, data = left
    width = table.shape[1]
    for r in range(len(table)):
        for j in range(width):
            table[r, j] = 0
        entry, stop = int64(indptr[r]), int64(indptr[r + 1])
        while stop > entry and indices[stop - 1] >= len(right):
            stop -= 1
        while entry + 4 <= stop:  # four entries a pass save loads and stores of the sum
            i0, i1, i2, i3 = indices[entry], indices[entry + 1], indices[entry + 2], indices[entry + 3]
            w0, w1, w2, w3 = data[entry], data[entry + 1], data[entry + 2], data[entry + 3]
            for j in range(width):
                table[r, j] += w0 * right[i0, j] + w1 * right[i1, j] + w2 * right[i2, j] + w3 * right[i3, j]
            entry += 4
        while entry < stop:
            i0, w0 = indices[entry], data[entry]
            for j in range(width):
                table[r, j] += w0 * right[i0, j]
            entry += 1


@kernel
def sparse_dense_at(left: Csr, right: Array, wanted: Pattern, out: Array) -> None:
    """Add entries of left @ right to `out`. Rows and columns past the square `right` count as 0."""
    for r in range(len(wanted.indptr) - 1):
        for entry in range(left.indptr[r], left.indptr[r + 1]):
            inner, weight = left.indices[entry], left.data[entry]
            if inner < len(right):
                for cell in range(wanted.indptr[r], wanted.indptr[r + 1]):
                    if wanted.indices[cell] < len(right):
                        out[cell] += weight * right[inner, wanted.indices[cell]]


@arithmetic
def dots_at(left: Array, right: Array, wanted: Pattern, out: Array) -> None:
    """Entries of left @ right.T, both dense."""
    for r in range(len(left)):
        for cell in range(wanted.indptr[r], wanted.indptr[r + 1]):
            column = wanted.indices[cell]
            total = np.float32(0)
            for f in range(left.shape[1]):
                total += left[r, f] * right[column, f]
            out[cell] = total


@kernel
def _add_product_row(left: Csr, right: Csr, r: int, row: Array) -> None:
    """row += left[r] @ right"""
    for entry in range(left.indptr[r], left.indptr[r + 1]):
        read_ahead(right, left.indices, int64(entry), int64(left.indptr[r + 1]))
        inner, weight = left.indices[entry], left.data[entry]
        for link in range(right.indptr[inner], right.indptr[inner + 1]):
            row[right.indices[link]] += weight * right.data[link]


@kernel
def _count_links(left: Csr, right: Csr, r: int) -> int:
    """How many entries of `right` go into left[r] @ right."""
    count = 0
    for entry in range(left.indptr[r], left.indptr[r + 1]):
        inner = left.indices[entry]
        count += int64(right.indptr[inner + 1] - right.indptr[inner])
    return count


@kernel
def sparse_top(
    left: Csr,
    right: Csr,
    barred: Pattern,
    allowed: Array,
    ordered: bool,
    row: Array,
    space: Workspace,
    top: TopLists,
) -> None:
    """Select from left @ right, both sparse, where it is above 0. The scratch `row` is all 0, and stays so.

    Unless `ordered`, it writes only numbers, in any order and into nearly all of the places.
    """
    keys = space.keys
    for r in range(len(top.numbers)):
        _add_product_row(left, right, r, row)
        _strike_barred(row, int64(0), barred, r)
        if _count_links(left, right, r) < len(row) // SCAN_SPEEDUP:
            count = int64(0)
            for entry in range(left.indptr[r], left.indptr[r + 1]):
                inner = left.indices[entry]
                for link in range(right.indptr[inner], right.indptr[inner + 1]):
                    j = right.indices[link]
                    keys[uint64(count)] = pack(row[j], j)
                    count += (row[j] > 0) & (len(allowed) == 0 or allowed[j])
                    row[j] = 0  # so that a column is taken only once
            for entry in range(barred.indptr[r], barred.indptr[r + 1]):
                if barred.indices[entry] < len(row):
                    row[barred.indices[entry]] = 0
        else:
            count = shortlist(row, allowed, np.float32(0), top.numbers.shape[1], space)
            for j in range(len(row)):
                row[j] = 0
        if ordered:
            write_best(keys, count, top.numbers[r], top.scores[r])
        else:
            write_unordered(keys, count, top.numbers[r])


@kernel
def sparse_at(left: Csr, right: Csr, wanted: Pattern, row: Array, out: Array) -> None:
    """Entries of left @ right, both sparse. Only the wanted places of the scratch `row` are ever read."""
    for r in range(len(wanted.indptr) - 1):
        for cell in range(wanted.indptr[r], wanted.indptr[r + 1]):
            row[wanted.indices[cell]] = 0
        _add_product_row(left, right, r, row)
        for cell in range(wanted.indptr[r], wanted.indptr[r + 1]):
            out[cell] = row[wanted.indices[cell]]


@kernel
def cells_top(cells: Pattern, scores: Array, space: Workspace, top: TopLists) -> None:
    """Select among some cells of each row, whose scores are given."""
    for r in range(len(top.numbers)):
        first, stop = int64(cells.indptr[r]), int64(cells.indptr[r + 1])
        for cell in range(first, stop):
            space.keys[cell - first] = pack(scores[cell], cells.indices[cell])
        write_best(space.keys, stop - first, top.numbers[r], top.scores[r])


@kernel
def _mark(pattern: Pattern, r: int, marks: Array, value: bool) -> None:
    for entry in range(pattern.indptr[r], pattern.indptr[r + 1]):
        if pattern.indices[entry] < len(marks):
            marks[pattern.indices[entry]] = value


@kernel
def order_top(order: Array, barred: Pattern, allowed: Array, marks: Array, numbers: Array) -> None:
    """Select by one order that all rows share. The scratch `marks` are all False, and stay so."""
    for r in range(len(numbers)):
        _mark(barred, r, marks, True)
        place = 0
        for j in order:
            if place == numbers.shape[1]:
                break
            if not marks[j] and (len(allowed) == 0 or allowed[j]):
                numbers[r, place] = j
                place += 1
        _mark(barred, r, marks, False)


@arithmetic
def candidates_top(
    left: Csr, right: Csr, scales: Array, candidates: Pattern, row: Array, space: Workspace, top: TopLists
) -> None:
    """Select among each row's candidate columns of left @ right.T, both sparse, times the columns' scales.

    The scratch `row` is all 0, and stays so.
    """
    for r in range(len(top.numbers)):
        for entry in range(left.indptr[r], left.indptr[r + 1]):
            row[left.indices[entry]] = left.data[entry]
        first, stop = int64(candidates.indptr[r]), int64(candidates.indptr[r + 1])
        for place in range(first, stop):
            read_ahead(right, candidates.indices, place, stop)
            prefetch(scales, candidates.indices[min(place + ROWS_AHEAD, stop - 1)])
            candidate = candidates.indices[place]
            total = np.float32(0)
            for link in range(right.indptr[candidate], right.indptr[candidate + 1]):
                total += row[right.indices[link]] * right.data[link]
            space.keys[place - first] = pack(total * np.float32(scales[candidate]), candidate)
        write_best(space.keys, stop - first, top.numbers[r], top.scores[r])
        for entry in range(left.indptr[r], left.indptr[r + 1]):
            row[left.indices[entry]] = 0
