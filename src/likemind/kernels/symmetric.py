"""Dense symmetric matrices, of which only the lower triangle is worked out."""

from likemind.kernels.arrays import Array, Csr
from likemind.kernels.jit import kernel

STRIP = 16  # columns copied together, so that the writes down them stay within a few lines of the cache


@kernel
def add_lower_product(left: Csr, right: Csr, first_row: int, table: Array) -> None:
    """Add to `table` the rows from `first_row` on of a symmetric left @ right, up to the diagonal."""
    for r in range(len(table)):
        for entry in range(left.indptr[r], left.indptr[r + 1]):
            inner, weight = left.indices[entry], left.data[entry]
            for link in range(right.indptr[inner], right.indptr[inner + 1]):
                if right.indices[link] > first_row + r:
                    break
                table[r, right.indices[link]] += weight * right.data[link]


@kernel
def mirror(matrix: Array, scales: Array, start: int, stop: int) -> None:
    """Copy some rows of a lower triangle across the diagonal, and scale the columns off the diagonal."""
    for strip in range(0, stop, STRIP):
        for i in range(start, stop):
            for j in range(strip, min(strip + STRIP, i)):
                value = matrix[i, j]
                matrix[i, j] = value * scales[j]
                matrix[j, i] = value * scales[i]
