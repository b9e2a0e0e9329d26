"""Bytes of any supported format, and tables in memory, become Tables."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse

from likemind.errors import InputError
from likemind.io.formats.delimited import read_delimited
from likemind.io.formats.records import read_json
from likemind.io.options import ReadOptions
from likemind.io.table import HEAD_ROWS, Table, column_of, find_header

MAX_EXPANSION = 100
FREE_EXPANSION_BYTES = 100_000_000
MAX_SHEET_CELLS = 100_000_000


class EmptyError(InputError):
    """A file with nothing in it."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what a missing or damaged file raises into one clear message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    except (pl.exceptions.PolarsError, zipfile.BadZipFile, zlib.error, EOFError, UnicodeError) as error:
        raise InputError(f"Cannot read {name}: {str(error).partition(chr(10))[0][:200]}") from error


def _check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"{name} expands past the limit of {MAX_EXPANSION} times its size. Unpack it first.")


def open_zip(name: str, data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    _check_expansion(name, len(data), sum(member.file_size for member in archive.infolist()))
    if any(m.flag_bits & 1 or m.compress_type not in (0, zipfile.ZIP_DEFLATED) for m in archive.infolist()):
        raise InputError(f"{name} has a password or an unusual compression. Unpack it first.")
    archive.filename = name
    return archive


def from_bytes(name: str, data: bytes, options: ReadOptions, listing: bool = False) -> list[Table]:
    """One table, or one for each sheet of a workbook. The content tells the format, not the name."""
    if data.startswith(b"\x1f\x8b"):
        unpacked, stream = io.BytesIO(), gzip.GzipFile(fileobj=io.BytesIO(data))
        while unpacked.write(stream.read(1 << 24)):
            _check_expansion(name, len(data), unpacked.tell())
        data = unpacked.getvalue()
    if data.startswith(b"PAR1"):
        return [_from_polars(name, pl.scan_parquet(data))]
    if data.startswith(b"PK\x03\x04"):
        return _sheets(name, data, options)
    if data.startswith(b"SQLite format 3"):
        raise InputError(f"{name} is a database. Give it as sqlite:///{name}, with a --query.")
    data = _utf8(name, data)
    if not data or data.isspace():
        raise EmptyError(f"{name} is empty.")
    if re.match(rb'\s*(\{\s*["}]|\[\s*(["{\[\]]|-?\d+\s*(,|\]\s*$)))', data) or re.search(
        r"(?i)\.jsonl?$", name
    ):
        return [read_json(name, data)]
    return [read_delimited(name, data, options, listing)]


def _utf8(name: str, data: bytes) -> bytes:
    text = True
    if not data.isascii():
        import charset_normalizer

        # Odd titles are no reason to doubt an encoding, and valid UTF-8 is never an accident.
        fitting = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100
        )
        best = min(fitting, key=lambda match: match.encoding == "cp1252", default=None)
        text, data = best is not None, str(best).encode()
    if not text or len(re.findall(rb"[\0-\x08]", data[:4000])) > 4 + len(data[:4000]) / 50:
        raise InputError(
            f"{name} is not a table that can be read. Save it as CSV (UTF-8, UTF-16 or Windows-1252), "
            "JSON, Parquet or xlsx."
        )
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):  # copied with its Markdown fence; blank lines keep the numbering
        data = re.sub(rb"(?m)^```.*", b"", data)
    return data.replace(b"\0", b"") if b"\0" in data else data


def _sheets(name: str, data: bytes, options: ReadOptions) -> list[Table]:
    import fastexcel

    archive = open_zip(name, data)
    for sheet in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        # A sheet is loaded as a full rectangle, so one stray far cell could exhaust memory.
        xml = archive.read(sheet)
        far = set(re.findall(rb' r="([A-Z]{2,3})\d', xml))
        width = max(
            (sum((letter - 64) * 26**at for at, letter in enumerate(c[::-1])) for c in far), default=26
        )
        if width * max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0) > MAX_SHEET_CELLS:
            raise InputError(
                f"{name} has a sheet that spans more than the limit of {MAX_SHEET_CELLS:,} cells."
            )
    try:
        book = fastexcel.read_excel(data)
        sheets = [book.load_sheet(s, header_row=None, skip_rows=0, dtypes="string") for s in book.sheet_names]
    except fastexcel.FastExcelError as error:
        raise InputError(f"Cannot read {name} as a workbook: {str(error).partition(chr(10))[0]}") from error
    tables = []
    for page in (page for page in sheets if page.height and page.visible == "visible"):
        cells = page.to_polars()
        head = cells.head(HEAD_ROWS).fill_null("").rows()
        at = find_header(head, options)
        table = Table.of(f"{name}/{page.name}" if len(sheets) > 1 else name, cells.get_columns(), None)
        tables.append(
            table if at is None else replace(table, cells=table.cells.slice(at + 1), header=head[at])
        )
    if not tables:
        raise EmptyError(f"{name} is empty.")
    return tables


def from_memory(source: Any) -> Table:
    """A pandas, Polars or Arrow table, a SciPy sparse matrix, or rows or columns in Python's own types."""
    name = "the table"
    if issparse(source):
        matrix = source.tocsr().tocoo()
        source = pl.DataFrame({"user": matrix.row, "item": matrix.col, "value": matrix.data})
    elif hasattr(source, "reset_index"):
        if source.ndim == 1 or source.index.dtype.kind not in "iu" or any(source.index.names):
            source = source.reset_index(
                drop=all(n in getattr(source, "columns", ()) for n in source.index.names)
            )
        labels = [label[-1] or label[0] if isinstance(label, tuple) else label for label in source.columns]
        header = None if labels == list(range(len(labels))) else list(map(str, labels))
        return Table.of(name, [_from_pandas(column) for _, column in source.items()], header)
    elif not isinstance(source, pl.DataFrame | pl.LazyFrame):
        try:
            rows = isinstance(source, list | tuple | np.ndarray)
            source = pl.DataFrame(
                source, orient="row" if rows else None, strict=False, infer_schema_length=None
            )
        except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"Cannot read a {type(source).__name__} as a table: give a path or a table."
            ) from error
    return _from_polars(name, source.lazy())


def _from_polars(name: str, frame: pl.LazyFrame) -> Table:
    header = frame.collect_schema().names()
    table = Table.of(
        name, [column_of(c.to_list()) if c.dtype == pl.Object else c for c in frame.collect()], header
    )
    return replace(table, header=None) if all(re.fullmatch(r"column_\d+", n) for n in header) else table


def _from_pandas(column: Any) -> pl.Series:
    """Unlike Polars' own conversion, this needs no pyarrow and takes a column that mixes 7 and "a7"."""
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy("datetime64[ns]"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    return column_of(column.astype(object).where(column.notna(), None).tolist())
