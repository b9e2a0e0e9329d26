"""Working arrays that outlive a call, so that one list does not pay for arrays as long as the catalog."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from likemind.kernels.arrays import Array

LINE = 64  # bytes in a line of the cache; a short row that straddles two is slow


@lru_cache(16)
def _spares(*kind: Any) -> list[Array]:
    return []


@contextmanager
def borrowed(length: int, dtype: type, *, zeros: bool = True) -> Iterator[Array]:
    """A flat array that no other thread has. One of `zeros` must be all 0 again when it is given back."""
    bits = int(length).bit_length()
    spares = _spares(bits, dtype, zeros)
    try:
        array = spares.pop()
    except IndexError:
        array = np.zeros((1 << bits) + LINE, dtype)
        array = array[-array.ctypes.data % LINE // array.itemsize :]
    yield array[:length]
    spares.append(array)  # not after an error, which may have left it dirty
