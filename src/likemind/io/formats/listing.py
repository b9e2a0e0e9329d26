"""Mending a typed list of titles, in which nobody quotes "Papers, Please"."""

import re
from collections.abc import Sequence

from likemind.io.formats.header import Head
from likemind.io.table import is_number

_NUMBER = re.compile(r"\s*[-+~]?\d")


def quote_titles(data: bytes, head: Head, width: int) -> bytes:
    """Quote the title in each line that has too many commas, where the number after it shows its end.

    Args:
        data: Comma-separated UTF-8 text.
        head: Its first rows below the header.
        width: How many cells a line should have.
    """
    column = _title_column([row for row in head if len(row) == width], width)

    def mended(line: str) -> str:
        cells = line.split(",")
        stop = column + 1 + len(cells) - width
        if len(cells) <= width or '"' in line or not _NUMBER.match(cells[stop]):
            return line
        # In "Terraria,1,200" and "Portal,22,good,9" the title ends early: a whole number follows it.
        if any(map(is_number, cells[column + 1 : stop])):
            return line
        return ",".join([*cells[:column], '"' + ",".join(cells[column:stop]) + '"', *cells[stop:]])

    return "\n".join(map(mended, data.decode().split("\n"))).encode()


def _title_column(rows: Sequence[Sequence[str]], width: int) -> int:
    """The first column, short of the last, that does not hold numbers or dates."""
    worded = (at for at in range(width - 1) if not all(_NUMBER.match(row[at]) for row in rows))
    return next(worded, 0)
