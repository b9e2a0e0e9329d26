"""Delimited text becomes a Table of text cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from likemind.errors import InputError
from likemind.io.formats.header import HEAD_ROWS, NAMES_CHECKED, find_header, usual_width
from likemind.io.formats.listing import quote_titles
from likemind.io.formats.quoting import strictly_quoted
from likemind.io.formats.survey import PlainFile, pads_numbers
from likemind.io.infer.names import fits
from likemind.io.options import ReadOptions
from likemind.io.table import Line, Table, Types, check_width, is_number

MAX_LINE_BYTES = 4_000_000
HEAD_BYTES = 1 << 20  # of a plain file, which is not read into memory
WIDE = 100  # columns, from which it is worth counting the lines to check the table's size
SEPARATORS = ("::", "\t", ";", ",", "|", " ")
UNIT_SEPARATOR = "\x1f"  # stands in for "::", and separates nothing in a plain list


class _Fit(NamedTuple):
    """How well a separator fits a text. Earlier fields count for more."""

    is_not_space: bool
    shows_header: bool
    rows_alike: int


def read_csv(name: str, source: bytes | PlainFile, options: ReadOptions, listing: bool) -> Table:
    """Read delimited text.

    Args:
        name: What messages call it.
        source: UTF-8 text, or a plain file, which is scanned in place.
        options: The caller's word on the header and the layout.
        listing: Whether the text may be one title a line, commas and all.
    """
    data = _first_bytes(source) if isinstance(source, PlainFile) else source
    _check_lines(name, data)
    start = data[: MAX_LINE_BYTES + 1].decode(errors="ignore")
    start = "".join(islice(io.StringIO(start), 4 * HEAD_ROWS))  # a quoted cell may span lines
    separator = _find_separator(start, options, listing)
    head = _head(start, separator)
    if isinstance(source, PlainFile) and (listing or separator in ("::", " ") or len(head[0][1]) > WIDE):
        return read_csv(name, source.path.read_bytes(), options, listing)
    data, separator = _standardized(data, separator)
    header, header_line = _header(head, options)
    width = len(header) if header else usual_width([cells for _, cells in head])
    check_width(name, width, width * data.count(b"\n") if width > WIDE else 0, len(data))
    if listing and separator == "," and width > 1:
        data = quote_titles(data, [cells for line, cells in head if line > header_line], width)

    # A cell past the last column marks its row as broken.
    schema = dict.fromkeys([*(f"c{column}" for column in range(width)), "broken"], pl.String())
    # Polars needs a column for every cell of the first row, however long that is.
    n_spare = max((len(cells) for _, cells in head), default=0) - width
    spare = dict.fromkeys((f"spare{column}" for column in range(n_spare)), pl.String())
    broken = pl.col("broken").str.contains(r"\S").fill_null(False)
    line = pl.int_range(pl.len()) + header_line + 1
    if b'"' in data:
        breaks = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
        line += breaks.cum_sum() - breaks

    def scan(types: Types, ids: Types) -> pl.LazyFrame:
        if ids and not (source.pads_numbers if isinstance(source, PlainFile) else pads_numbers(data)):
            types = {**types, **ids}
        cells = pl.scan_csv(
            source.path if isinstance(source, PlainFile) else data,
            has_header=False,
            separator=separator,
            skip_lines=header_line,
            schema={**schema, **types, **spare},
            ignore_errors=bool(types),
            truncate_ragged_lines=True,
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        )
        return cells.drop(*spare).with_columns(line=line, file=pl.lit(name), broken=broken)

    def read_lines() -> Iterator[Line]:
        with source.path.open("rb") if isinstance(source, PlainFile) else io.BytesIO(data) as file:
            yield from _split_lines(map(bytes.decode, file), separator)

    return Table(name, scan({}, {}), header, separator, scan, read_lines)


def _first_bytes(source: PlainFile) -> bytes:
    with source.path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _check_lines(name: str, data: bytes) -> None:
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            line = data.count(b"\n", 0, start) + 1
            raise InputError(f"{name}, line {line} is longer than the limit of {MAX_LINE_BYTES:,} bytes.")
        start = end + 1


def _standardized(data: bytes, separator: str) -> tuple[bytes, str]:
    """The text as Polars needs it, with a separator of one character, and that character."""
    if separator == "::":
        data = data.replace(b"::", UNIT_SEPARATOR.encode())
        separator = UNIT_SEPARATOR
    elif separator == " " and any(gap in data for gap in (b"  ", b"\n ", b"\t")):
        quoted_indent_or_gap = rb'(?m)("[^"\n]*")|^[ \t]++|([ \t])[ \t]*+'
        data = re.sub(quoted_indent_or_gap, lambda found: found[1] or (b" " if found[2] else b""), data)
    return strictly_quoted(data, separator) if b'"' in data else data, separator


def _split_lines(lines: Iterator[str], separator: str) -> Iterator[Line]:
    """Each row's cells, with the line on which it ends."""
    csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_LINE_BYTES))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _head(text: str, separator: str) -> list[Line]:
    data, separator = _standardized(text.encode(), separator)
    return list(islice(_split_lines(io.StringIO(data.decode()), separator), HEAD_ROWS))


def _header(head: list[Line], options: ReadOptions) -> tuple[list[str] | None, int]:
    """The columns' names, and the line that the rows begin after."""
    at = find_header([cells for _, cells in head], options)
    if at is None:
        return None, 0
    line, names = head[at]
    rows = [cells for _, cells in head[at + 1 :]]
    # R numbers its rows from 1, in a column that has no place in the header.
    has_row_names = len(rows) > 2 and all(
        len(row) == len(names) + 1 and row[0] == str(number) and row[-1].strip()
        for number, row in enumerate(rows, 1)
    )
    return ["", *names] if has_row_names else names, line


def _find_separator(text: str, options: ReadOptions, listing: bool) -> str:
    """The separator that shows a header, or else splits the most rows alike.

    csv.Sniffer will not do: title rows, decimal commas and `a|b` genres all mislead it.
    """
    tried = {one: _fit(text, one, options, listing) for one in SEPARATORS if one in text}
    fitting = {separator: fit for separator, fit in tried.items() if fit}
    best = max(fitting, key=fitting.__getitem__, default=UNIT_SEPARATOR)
    is_one_named_column = listing and best == " " and fits(text.strip().partition("\n")[0])
    return UNIT_SEPARATOR if is_one_named_column else best


def _fit(text: str, separator: str, options: ReadOptions, listing: bool) -> _Fit | None:
    """None if the separator leaves most rows whole, or only cuts the titles of a listing in pieces."""
    rows = [cells for _, cells in _head(text, separator)]
    at = find_header(rows, options)
    shows_header = at is not None and sum(map(fits, rows[at][:NAMES_CHECKED])) > 1
    body = [row for row in rows[at:] if row]
    n_split = sum(len(row) > 1 for row in body)
    may_be_single = options.layout == "baskets" and separator != " "  # most baskets may hold one item
    if 2 * n_split < len(body) and not (may_be_single and n_split):
        return None
    width = usual_width(body)
    alike = [row for row in body if len(row) == width > 1]
    n_valued = sum(is_number(row[-1]) or is_number(row[0]) for row in body if len(row) >= width > 1)
    has_values = separator != " " and 2 * n_valued > len(body)
    if listing and not (shows_header or has_values):
        return None
    return _Fit(separator != " ", shows_header, len(alike))
