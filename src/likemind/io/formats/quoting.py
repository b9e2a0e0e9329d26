"""Making the quotes of delimited text strict, as Polars needs them."""

import re
from collections.abc import Iterator

import polars as pl

PIECE_BYTES = 1 << 26  # checked at a time, as one Polars value holds at most 4 GiB


def strictly_quoted(data: bytes, separator: str) -> bytes:
    """The same cells in strict quoting. A quote that does not wrap a whole cell is text: 12" vinyl."""
    mark = rf"\x{ord(separator):02x}"
    if all(_is_strict(piece, mark) for piece in _pieces(data)):
        return data
    padding = "" if separator == " " else " *+"
    cell_start = rf"(?<![^{mark}\n])"
    wrapped = rf'{padding}("(?:[^"]++|"")*+"){padding}(?![^{mark}\r\n])'
    with_stray_quote = rf'[^"{mark}\n]*+"[^{mark}\r\n]*+'
    return re.sub(f"{cell_start}(?:{wrapped}|{with_stray_quote})".encode(), _requoted, data)


def _requoted(cell: re.Match[bytes]) -> bytes:
    return cell[1] or b'"' + cell[0].replace(b'"', b'""') + b'"'


def _is_strict(piece: bytes, mark: str) -> bool:
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\n]*)'
    cells = rf"\A{cell}(?:(?:{mark}|\r?\n){cell})*\z"
    return bool(pl.Series([piece]).cast(pl.String).str.contains(cells).item())


def _pieces(data: bytes) -> Iterator[bytes]:
    """The text in runs of whole rows. A row ends at a line's end after an even number of quotes."""
    start = 0
    while start < len(data):
        stop = _line_end(data, start + PIECE_BYTES)
        quotes = data.count(b'"', start, stop) if stop < len(data) else 0
        # A quote that stays open for a whole further piece is a stray one, which the check will find.
        while quotes % 2 and stop < min(len(data), start + 2 * PIECE_BYTES):
            line_start = stop
            stop = _line_end(data, line_start)
            quotes += data.count(b'"', line_start, stop)
        yield data[start:stop]
        start = stop


def _line_end(data: bytes, start: int) -> int:
    return data.find(b"\n", start) + 1 or len(data)
