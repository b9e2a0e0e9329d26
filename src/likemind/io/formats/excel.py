"""The sheets of an xlsx workbook become Tables of text cells."""

import re
import zipfile

import polars as pl
lazy import fastexcel

from likemind.errors import InputError
from likemind.io.formats.archives import open_zip
from likemind.io.formats.header import HEAD_ROWS, find_header
from likemind.io.options import ReadOptions
from likemind.io.table import EmptyError, Table

MAX_SHEET_CELLS = 100_000_000
LETTERS = 26  # that columns are named with


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Whether a zip archive is an office document, and not a folder of files."""
    return "[Content_Types].xml" in archive.namelist()


def read_workbook(name: str, data: bytes, options: ReadOptions) -> list[Table]:
    """One table for each visible sheet that is not empty."""
    _check_spans(name, open_zip(name, data))
    try:
        book = fastexcel.read_excel(data)
        sheets = [
            book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
            for sheet in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"Cannot read {name} as a workbook: {cause}") from error
    tables = [
        _table(f"{name}/{sheet.name}" if len(sheets) > 1 else name, sheet.to_polars(), options)
        for sheet in sheets
        if sheet.height and sheet.visible == "visible"
    ]
    if not tables:
        raise EmptyError(f"{name} is empty.")
    return tables


def _table(name: str, cells: pl.DataFrame, options: ReadOptions) -> Table:
    table = Table.of(name, cells.get_columns(), None)
    head = cells.head(HEAD_ROWS).fill_null("").rows()
    at = find_header(head, options)
    return table if at is None else table.with_cells(table.cells.slice(at + 1), head[at])


def _check_spans(name: str, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray far cell could exhaust memory."""
    for sheet in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        xml = archive.read(sheet)
        far_columns = set(re.findall(rb' r="([A-Z]{2,3})\d', xml))
        width = max(map(_column_number, far_columns), default=LETTERS)
        height = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
        if width * height > MAX_SHEET_CELLS:
            raise InputError(
                f"{name} has a sheet that spans more than the limit of {MAX_SHEET_CELLS:,} cells."
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * LETTERS**place for place, letter in enumerate(reversed(letters)))
