"""The steps of the blend's network that NumPy would take in several passes, or waiting for memory."""

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.intrinsics import LINE_ENTRIES, ROWS_AHEAD, prefetch
from likemind.kernels.jit import kernel, uint64


@kernel
def take_rows(table: Array, rows: Array, out: Array) -> None:
    """out[:] = table[rows], for scattered rows of a table that is too large for the cache."""
    width = table.shape[1]
    cells = table.reshape(-1)
    for place in range(len(rows)):
        coming = rows[min(place + ROWS_AHEAD, len(rows) - 1)] * width
        for cell in range(coming, coming + width + LINE_ENTRIES - 1, LINE_ENTRIES):
            prefetch(cells, cell)
        row = uint64(rows[place])
        for column in range(width):
            out[place, column] = table[row, column]


@kernel
def squareplus(sums: Array, roots: Array) -> None:
    """Turn each x of `sums` into x + sqrt(x^2 + 1/4), and keep that root. Both tables have one shape."""
    flat_sums = sums.reshape(-1)
    flat_roots = roots.reshape(-1)
    for cell in range(len(flat_sums)):
        value = flat_sums[cell]
        root = np.sqrt(value * value + np.float32(0.25))
        flat_roots[cell] = root
        flat_sums[cell] = value + root
