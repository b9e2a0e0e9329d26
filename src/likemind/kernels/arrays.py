"""The array types that kernels take. Importing this does not import numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array = NDArray[Any]
Rows = tuple[Array, Array]  # a sparse pattern: row starts and column numbers
Sparse = tuple[Array, Array, Array]  # and a value for each entry


def contiguous(array: Array, dtype: type = np.float32) -> Array:
    """Contiguous, writable and of one type: any other kind of array would compile a second copy."""
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.writeable:
        return array
    return np.array(array, dtype, order="C")


def unsigned(numbers: Array) -> Array:
    """Unsigned indices spare numba its test for negative ones in every loop."""
    return contiguous(numbers, np.int32).view(np.uint32)


def sparse(matrix: csr_array, dtype: type = np.float32) -> Sparse:
    return unsigned(matrix.indptr), unsigned(matrix.indices), contiguous(matrix.data, dtype)


def row_range(rows: Sparse, start: int, stop: int) -> Sparse:
    """Consecutive rows, without copying."""
    return rows[0][start : stop + 1], rows[1], rows[2]
