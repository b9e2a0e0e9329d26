"""The array types that kernels take. Importing this does not import numba."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array = NDArray[Any]

MAX_ENTRIES = np.iinfo(np.int32).max  # of one sparse matrix, as row starts have 32 bits


class Pattern(NamedTuple):
    """Some columns for each row. Row r has `indices[indptr[r]:indptr[r + 1]]`. Both are `unsigned`."""

    indptr: Array
    indices: Array


class Csr(NamedTuple):
    """A matrix in compressed sparse row form: a `Pattern`, and a value for each entry."""

    indptr: Array
    indices: Array
    data: Array

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    def row_range(self, start: int, stop: int) -> Csr:
        """Consecutive rows, without copying. Their `indptr` need not begin at 0."""
        return Csr(self.indptr[start : stop + 1], self.indices, self.data)


class TopLists(NamedTuple):
    """Each row's best columns and their scores, best first. A short row ends in the number -1."""

    numbers: Array
    scores: Array


def contiguous(array: Array, dtype: type = np.float32) -> Array:
    """Contiguous, writable and of one type: any other kind of array would compile a second copy."""
    if array.dtype == dtype and array.flags.carray:
        return array
    return np.array(array, dtype, order="C")


def unsigned(numbers: Array) -> Array:
    """Unsigned indices spare numba its test for negative ones in every loop."""
    return contiguous(numbers, np.int32).view(np.uint32)


def sparse(matrix: csr_array, dtype: type = np.float32) -> Csr:
    """A SciPy matrix as the kernels take it."""
    return Csr(unsigned(matrix.indptr), unsigned(matrix.indices), contiguous(matrix.data, dtype))
