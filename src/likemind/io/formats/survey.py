"""One quick look at all the bytes of delimited text, which tells how much work its parse can be spared."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from likemind.kernels.pool import chunks, parallel_map

SMALL_BYTES = 8_000_000
PIECE = 1 << 20


class PlainFile(NamedTuple):
    """A large file that needs no repair, so that Polars can scan it in place."""

    path: Path
    padded: bool


def plain_file(path: Path) -> PlainFile | None:
    size = path.stat().st_size
    if size < SMALL_BYTES or path.suffix.lower() not in (".csv", ".tsv"):
        return None

    def part(start: int, stop: int) -> tuple[bool, bool]:
        padded = False
        with path.open("rb", buffering=0) as file:
            for at in range(start, stop, PIECE):
                file.seek(at)
                if not _is_plain(piece := file.read(PIECE + 2)):
                    return False, padded
                padded = padded or _is_padded(piece)
        return True, padded

    plain, padded = zip(*parallel_map(part, chunks(size, 16 * PIECE), "Reading", blas=False), strict=True)
    return PlainFile(path, any(padded)) if all(plain) else None


def pads_numbers(text: bytes) -> bool:
    """Whether any cell might be a whole number that a parse would not keep as written, such as 007 or +7."""
    return any(_is_padded(text[at : at + PIECE + 2]) for at in range(0, len(text), PIECE))


def _is_plain(piece: bytes) -> bool:
    """A piece ends with the first two bytes of the next, so that nothing hides on the border."""
    bare_return = b"\r" in piece and piece.count(b"\r", 0, -1) != piece.count(b"\r\n")
    ended = len(piece) <= PIECE or b"\n" in piece
    return ended and piece.isascii() and b'"' not in piece and b"\0" not in piece and not bare_return


def _is_padded(piece: bytes) -> bool:
    codes = np.frombuffer(piece, np.uint8)
    begins = codes[:-2] <= ord(",")  # after a comma, a space, a tab, a quote or a line's end
    for mark in (mark for mark in b";|" if mark in piece):
        begins |= codes[:-2] == mark
    begins &= codes[1:-1] == ord("0")
    begins &= codes[2:] >= ord("0")
    return b"+" in piece or (b"-" in piece and b"-0" in piece) or bool(begins.any())
