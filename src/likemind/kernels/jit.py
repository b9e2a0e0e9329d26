"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from platformdirs import user_cache_path

# Casts inside kernels, typed as the plain integers that they stand for.
int64 = cast(Callable[[Any], int], np.int64)
uint64 = cast(Callable[[Any], int], np.uint64)

# Numba's cache notices a change only in a kernel's own file. So kernels share code and types through these
# files alone, and their checksum names the cache folder.
_SHARED_FILES = ("arrays.py", "intrinsics.py", "select.py")
_CHECKSUM = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES))
_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("likemind")) / f"kernels-{_CHECKSUM:08x}"
_REORDERING = {"reassoc", "contract", "nsz"}  # what LLVM may do to sums


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    # The folder is a global setting, which other users of numba in this process must get back.
    configured_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_CACHE)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    numba.config.CACHE_DIR = configured_folder
    return cast(Function, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A serial loop that releases the GIL, so that blocks can run side by side on the pool."""
    return _compile(function)


def arithmetic[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered into vector instructions. Infinities keep their meaning."""
    return _compile(function, fastmath=_REORDERING)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """An `arithmetic` helper that is built into its callers, as a call would cost as much as a short row."""
    return _compile(function, fastmath=_REORDERING, forceinline=True)
