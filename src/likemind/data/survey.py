"""Quick looks at all the bytes of delimited text, which tell how much work its parse can be spared."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from likemind.kernels.pool import each, runs

SMALL_BYTES = 8_000_000
PIECE = 1 << 19
Bytes = NDArray[np.uint8]
_NEWLINE, _RETURN, _QUOTE, _MINUS, _ZERO = b'\n\r"-0'


def _anywhere(source: bytes | Path, found: Callable[[Bytes], object]) -> bool:
    """Each piece also holds the first two bytes of the next."""
    data = (
        np.frombuffer(source, np.uint8)
        if isinstance(source, bytes)
        else np.asarray(np.memmap(source, mode="r"))
    )
    return any(each(lambda a, b: found(data[a : b + 2]), runs(len(data), PIECE), "Reading", blas=False))


def is_plain(path: Path) -> bool:
    """Whether a large file needs no repair, so that Polars can scan it in place."""

    def faulty(piece: Bytes) -> object:
        returns = piece[:-1] == _RETURN
        return (
            piece.view(np.int8).min() <= 0  # NUL, or not ASCII
            or (piece == _QUOTE).any()
            or (returns.any() and (returns & (piece[1:] != _NEWLINE)).any())
            or (len(piece) > PIECE and not (piece == _NEWLINE).any())
        )

    large = path.stat().st_size >= SMALL_BYTES and path.suffix.lower() in (".csv", ".tsv")
    return large and not _anywhere(path, faulty)


def pads_numbers(source: bytes | Path, separator: str) -> bool:
    """Whether any cell might be a whole number that a parse would not keep as written, such as 007 or +7."""

    def padded(piece: Bytes) -> object:
        ends = (piece[:-2] == ord(separator)) | (piece[:-2] == _NEWLINE)
        at = np.flatnonzero(ends & (piece[1:-1] <= _ZERO)) + 1
        first, second = piece[at], piece[at + 1]
        return (
            ((first == _ZERO) & (second - _ZERO < 10))
            | ((first == _MINUS) & (second == _ZERO))
            | (np.isin(first, list(b'+ \t"')) & (first != ord(separator)))
        ).any()

    return _anywhere(source, padded)
