"""Working arrays that outlive a call, so that one list does not pay for arrays as long as the catalog."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from likemind.kernels.arrays import Array

CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float32) -> Array:
    """An array that begins at a line of the cache. A vector load that straddles two lines is slow."""
    size = math.prod(shape)
    padded: Array = np.zeros(size + CACHE_LINE, dtype)
    start = -padded.ctypes.data % CACHE_LINE // padded.itemsize
    return padded[start : start + size].reshape(shape)


@lru_cache(16)
def _spares(size_class: int, dtype: type, zeros: bool) -> list[Array]:
    """The arrays of one kind that are not on loan."""
    return []


@contextmanager
def borrowed(length: int, dtype: type, *, zeros: bool = True) -> Iterator[Array]:
    """A flat array that no other thread has. One of `zeros` must be all 0 again when it is given back."""
    size_class = int(length).bit_length()
    spares = _spares(size_class, dtype, zeros)
    try:
        array = spares.pop()
    except IndexError:
        array = aligned_zeros((1 << size_class,), dtype)
    yield array[:length]
    spares.append(array)  # not after an error, which may have left it dirty
