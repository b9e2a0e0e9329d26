"""The step of weighing a history that NumPy would take in a dozen calls."""

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.jit import arithmetic


@arithmetic
def divide_by_means(indptr: Array, votes: Array, power: float) -> None:
    """Divide each row's votes by a power of the mean of those above 0. None is negative."""
    for r in range(len(indptr) - 1):
        row = votes[indptr[r] : indptr[r + 1]]
        total = 0.0
        count = 0
        for entry in range(len(row)):
            total += row[entry]
            count += row[entry] > 0
        factor = np.float32((count / total) ** power if count else 0)
        for entry in range(len(row)):
            row[entry] *= factor
