"""One quick look at all the bytes of delimited text, which tells how much work its parse can be spared."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from likemind.kernels.pool import chunks, parallel_map

SMALL_BYTES = 8_000_000  # a smaller file is simply read into memory
PIECE = 1 << 20  # looked at at a time, so that the work stays in the cache
OVERLAP = 2  # a piece ends with the first bytes of the next, so that nothing hides on the border
PIECES_A_TASK = 16


class PlainFile(NamedTuple):
    """A large file that needs no repair, so that Polars can scan it in place."""

    path: Path
    pads_numbers: bool


def plain_file(path: Path) -> PlainFile | None:
    """None unless the file is large, delimited ASCII text with no quotes and with ordinary line ends."""
    size = path.stat().st_size
    if size < SMALL_BYTES or path.suffix.lower() not in (".csv", ".tsv"):
        return None

    def survey_part(start: int, stop: int) -> PlainFile | None:
        is_padded = False
        with path.open("rb", buffering=0) as file:
            for at in range(start, stop, PIECE):
                file.seek(at)
                piece = file.read(PIECE + OVERLAP)
                if not _is_plain(piece):
                    return None
                is_padded = is_padded or _is_padded(piece)
        return PlainFile(path, is_padded)

    parts = parallel_map(survey_part, chunks(size, PIECES_A_TASK * PIECE), "Reading", blas=False)
    if None in parts:
        return None
    return PlainFile(path, any(part and part.pads_numbers for part in parts))


def pads_numbers(text: bytes) -> bool:
    """Whether any cell might be a whole number that a parse would not keep as written, such as 007 or +7."""
    return any(_is_padded(text[at : at + PIECE + OVERLAP]) for at in range(0, len(text), PIECE))


def _is_plain(piece: bytes) -> bool:
    has_bare_return = b"\r" in piece and piece.count(b"\r", 0, -1) != piece.count(b"\r\n")
    has_line_end = len(piece) <= PIECE or b"\n" in piece
    return has_line_end and piece.isascii() and not (b'"' in piece or b"\0" in piece or has_bare_return)


def _is_padded(piece: bytes) -> bool:
    codes = np.frombuffer(piece, np.uint8)
    padded = codes[:-2] <= ord(",")  # a cell begins after a comma, a space, a tab, a quote or a line's end
    for separator in b";|":
        if separator in piece:
            padded |= codes[:-2] == separator
    padded &= codes[1:-1] == ord("0")
    padded &= codes[2:] >= ord("0")
    # Looking for one byte is much faster than looking for two.
    return b"+" in piece or (b"-" in piece and b"-0" in piece) or bool(padded.any())
