"""Telling a file's format from its content, and reading it as that."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
lazy import charset_normalizer

from likemind.errors import InputError, option
from likemind.io.formats.archives import GZIP_SIGNATURE, ZIP_SIGNATURE, gunzip
from likemind.io.formats.csv import read_csv
from likemind.io.formats.excel import read_workbook
from likemind.io.formats.frames import from_polars
from likemind.io.formats.json import is_json, read_json
from likemind.io.options import ReadOptions
from likemind.io.table import EmptyError, Table

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what a missing or damaged file raises into one clear message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    except (pl.exceptions.PolarsError, zipfile.BadZipFile, zlib.error, EOFError, UnicodeError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot read {name}: {cause}") from error


def from_bytes(name: str, data: bytes, options: ReadOptions, listing: bool = False) -> list[Table]:
    """One table, or one for each sheet of a workbook. A listing may be one bare title a line."""
    if data.startswith(GZIP_SIGNATURE):
        data = gunzip(name, data)
    if data.startswith(b"PAR1"):
        return [from_polars(name, pl.scan_parquet(data))]
    if data.startswith(ZIP_SIGNATURE):
        return read_workbook(name, data, options)
    if data.startswith(b"SQLite format 3"):
        raise InputError(f"{name} is a database. Give it as sqlite:///{name}, with {option('query')}.")
    data = _tidy_lines(data if data.isascii() else _utf8(name, data))  # spares a large file two copies
    if not data or data.isspace():
        raise EmptyError(f"{name} is empty.")
    return [read_json(name, data) if is_json(name, data) else read_csv(name, data, options, listing)]


def _utf8(name: str, data: bytes) -> bytes:
    # With one letter to judge by, the first encoding that decodes wins, however odd the titles look in it.
    text = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, steps=1, chunk_size=1, preemptive_behaviour=False
    ).best()
    if text is None:
        raise InputError(
            f"{name} is not a table that can be read. Save it as CSV (UTF-8, UTF-16 or Windows-1252), "
            "JSON, Parquet or xlsx."
        )
    return str(text).encode()


def _tidy_lines(data: bytes) -> bytes:
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):  # copied with its Markdown fence; blank lines keep the numbering
        data = re.sub(rb"(?m)^```.*", b"", data)
    return data.replace(b"\0", b"") if b"\0" in data else data
