"""Delimited text becomes a Table of text cells."""

import csv
import io
import re
from itertools import islice

import polars as pl

from likemind.errors import InputError
from likemind.io.formats.listing import quote_titles
from likemind.io.formats.survey import PlainFile, pads_numbers
from likemind.io.infer.names import fits
from likemind.io.options import ReadOptions
from likemind.io.table import HEAD_ROWS, Table, Types, check_width, find_header, is_number, usual_width

MAX_LINE_BYTES = 4_000_000
_UNIT = "\x1f"  # stands in for "::", and separates nothing in a plain list


def read_delimited(name: str, source: bytes | PlainFile, options: ReadOptions, listing: bool) -> Table:
    """Read UTF-8 text, or a plain file. A listing may be one title a line, commas and all."""
    if isinstance(source, PlainFile):
        with source.path.open("rb") as file:
            data = file.read(1 << 20)
    else:
        data = source
    _check_lines(name, data)
    start = data[: MAX_LINE_BYTES + 1].decode(errors="ignore")
    start = "".join(islice(io.StringIO(start), 4 * HEAD_ROWS))
    separator = _separator(start, options, listing)
    head = _head(start, separator)
    if isinstance(source, PlainFile) and (separator in ("::", " ") or len(head[0][0]) > 100):
        return read_delimited(name, source.path.read_bytes(), options, listing)
    if separator == "::":
        data, separator = data.replace(b"::", _UNIT.encode()), _UNIT
    elif separator == " " and any(gap in data for gap in (b"  ", b"\n ", b"\t")):
        data = re.sub(rb'(?m)("[^"\n]*")|^[ \t]++|([ \t])[ \t]*+', lambda m: m[1] or b" " * bool(m[2]), data)
    quoted = b'"' in data
    if quoted:
        data = _requote(data, separator)
    at = find_header([row for row, _ in head], options)
    header, skipped = (None, 0) if at is None else head[at]
    if header and _has_row_names(header, [row for row, line in head if line > skipped]):
        header = ["", *header]
    width = len(header) if header else usual_width([row for row, _ in head])
    check_width(name, width, width * data.count(b"\n") if width > 100 else 0, len(data))
    if listing and separator == "," and width > 1:
        if isinstance(source, PlainFile):
            return read_delimited(name, source.path.read_bytes(), options, listing)
        data = quote_titles(data, [row for row, line in head if line > skipped], width)
    schema = dict.fromkeys([*(f"c{column}" for column in range(width)), "broken"], pl.String())
    line = pl.int_range(pl.len()) + skipped + 1
    if quoted:
        breaks = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
        line += breaks.cum_sum() - breaks
    broken = pl.col("broken").str.contains(r"\S").fill_null(False)  # a cell past the last column

    def scan(types: Types, ids: Types) -> pl.LazyFrame:
        if ids and not (source.padded if isinstance(source, PlainFile) else pads_numbers(data)):
            types = {**types, **ids}
        cells = pl.scan_csv(
            source.path if isinstance(source, PlainFile) else data,
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema={**schema, **types},
            ignore_errors=bool(types),
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            glob=False,
        )
        return cells.with_columns(line=line, file=pl.lit(name), broken=broken)

    return Table(name, scan({}, {}), header, separator, scan)


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R numbers its rows from 1, in a column that has no place in the header."""
    return len(rows) > 2 and all(
        len(row) == len(header) + 1 and row[0] == str(at) and row[-1].strip()
        for at, row in enumerate(rows, 1)
    )


def _check_lines(name: str, data: bytes) -> None:
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            line = data.count(b"\n", 0, start) + 1
            raise InputError(f"{name}, line {line} is longer than the limit of {MAX_LINE_BYTES:,} bytes.")
        start = end + 1


def _head(text: str, separator: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the line on which it ends."""
    if separator == "::":
        text, separator = text.replace("::", _UNIT), _UNIT
    text = _requote(text.encode(), separator).decode()
    csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_LINE_BYTES))
    lines = (line.strip() + "\n" if separator == " " else line for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]


def _separator(text: str, options: ReadOptions, listing: bool) -> str:
    """The separator that shows a header, or else splits the most rows alike.

    csv.Sniffer will not do: title rows, decimal commas and `a|b` genres all mislead it.
    """
    scores = {}
    for separator in ("::", "\t", ";", ",", "|", " "):
        if separator not in text:
            continue
        rows = [row for row, _ in _head(text, separator)]
        at = find_header(rows, options)
        names = 0 if at is None else sum(map(fits, rows[at][:100]))
        body = [row for row in rows[at:] if row]
        width = usual_width(body)
        alike = [row for row in body if len(row) == width > 1]
        split = [row for row in body if len(row) >= width > 1]  # a title may hold the separator
        valued = separator != " " and 2 * sum(is_number(row[-1]) or is_number(row[0]) for row in split) > len(
            body
        )
        if 2 * sum(len(row) > 1 for row in body) >= len(body) and (not listing or names > 1 or valued):
            scores[separator] = (separator != " ", names > 1, len(alike))
    if listing and fits(text.strip().partition("\n")[0]) and not max(scores.values(), default=[False])[0]:
        return _UNIT
    return max(scores, key=scores.__getitem__, default=_UNIT)


def _requote(data: bytes, separator: str) -> bytes:
    """Make quoting strict, as Polars needs it. A quote that does not wrap a whole cell is text: 12" vinyl."""
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\n]*)'
    if pl.Series([data]).cast(pl.String).str.contains(rf"\A{cell}(?:(?:{mark}|\r?\n){cell})*\z").item():
        return data
    pad = "" if separator == " " else " *+"
    loose = (
        rf'(?<![^{mark}\n])(?:{pad}("(?:[^"]++|"")*+"){pad}(?![^{mark}\r\n])|[^"{mark}\n]*+"[^{mark}\r\n]*+)'
    )
    return re.sub(loose.encode(), lambda m: m[1] or b'"' + m[0].replace(b'"', b'""') + b'"', data)
