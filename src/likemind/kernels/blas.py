"""BLAS on parts of a float32 matrix, in place and without the GIL.

SciPy's own wrappers hold the GIL, and copy any part whose rows are not adjacent. Here each row must be
contiguous, but the rows may lie apart. BLAS reads them as columns, and so sees every matrix transposed.
"""

import ctypes
from functools import cache
from typing import Any

from numba.extending import get_cython_function_address

from likemind.kernels.arrays import Array


def subtract_product(out: Array, left: Array, right: Array) -> None:
    """out -= left @ right.T"""
    _call("sgemm", "T", "N", len(right), len(left), left.shape[1], -1.0, right, left, 1.0, out)


def subtract_square(out: Array, rows: Array) -> None:
    """out -= rows @ rows.T, in the lower triangle only."""
    _call("ssyrk", "U", "T", len(rows), rows.shape[1], -1.0, rows, 1.0, out)


def multiply_by_triangle(rows: Array, lower: Array, *, transposed: bool) -> None:
    """rows = rows @ lower, or rows @ lower.T, for a lower triangular matrix."""
    _call("strmm", "L", "U", "T" if transposed else "N", "N", len(lower), len(rows), 1.0, lower, rows)


def _call(name: str, *arguments: str | int | float | Array) -> None:
    """Fortran takes everything by reference, and after each matrix the distance between its rows."""
    references: list[Any] = []
    for argument in arguments:
        if isinstance(argument, str):
            references.append(argument.encode())
        elif isinstance(argument, int):
            references.append(ctypes.byref(ctypes.c_int(argument)))
        elif isinstance(argument, float):
            references.append(ctypes.byref(ctypes.c_float(argument)))
        else:
            row_distance = max(argument.strides[0] // argument.itemsize, argument.shape[1])
            references += [argument.ctypes.data, ctypes.byref(ctypes.c_int(row_distance))]
    _routine(name, len(references))(*references)


@cache
def _routine(name: str, n_arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)
