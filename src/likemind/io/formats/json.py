"""JSON and JSON Lines become a Table of text cells."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from likemind.errors import InputError
from likemind.io.formats.header import NAMES_CHECKED
from likemind.io.infer.names import fits
from likemind.io.table import Table, check_width

LONGEST_PREFIX = 200  # of a nested column's name, so that one long key is not copied for each of its cells
_BEGINNING = re.compile(rb'\s*(\{\s*["}]|\[\s*(["{\[\]]|-?\d+\s*(,|\]\s*$)))')
_CELL_TYPES = frozenset({str, type(None)})
# Numbers stay text, so that long ids and precise times keep every digit.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode


def is_json(name: str, data: bytes) -> bool:
    """Whether a text begins like JSON, or is named so."""
    return bool(_BEGINNING.match(data)) or name.lower().endswith((".json", ".jsonl"))


def read_json(name: str, data: bytes) -> Table:
    """Read one document, or one a line. A line that is not JSON becomes a broken row."""
    try:
        return _table(name, _parse(name, data.decode()), len(data))
    except RecursionError:
        raise InputError(f"{name} nests JSON deeper than the limit of the parser.") from None


def _parse(name: str, text: str) -> list[Any]:
    """The records, with None for a line that is not JSON."""
    try:
        return _records(_decode(text))
    except json.JSONDecodeError as error:
        records = [_decode_line(line) for line in text.rstrip().split("\n")]
        n_sound = sum(isinstance(record, dict | list) and bool(record) for record in records)
        if n_sound <= records.count(None):
            raise InputError(f"{name}, line {error.lineno} is not valid JSON: {error.msg}.") from None
        return records


def _decode_line(line: str) -> Any:
    try:
        return _decode(line) if line.strip() else {}
    except json.JSONDecodeError:
        return None


def _records(document: Any) -> list[Any]:
    """The rows of a document, in the shapes that pandas and web APIs write."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [dict(zip(names, row, strict=False)) for row in document["data"] if isinstance(row, list)]
    nested = [value for value in document.values() if isinstance(value, dict | list)]
    tables = [value for value in nested if isinstance(value, list) and value and isinstance(value[0], dict)]
    if tables:
        return max(tables, key=len)
    keys_are_column_names = sum(map(fits, list(document)[:NAMES_CHECKED])) > 1
    if keys_are_column_names:
        return _rows_of_columns(document) if len(nested) == len(document) else [document]
    if len(nested) == 1:
        return _records(nested[0])
    return [
        {"key": name, **value} if isinstance(value, dict) else [name, value]
        for name, value in document.items()
    ]


def _rows_of_columns(document: dict[str, Any]) -> list[Any]:
    """Each column is a list of cells, or a mapping from a row's label to its cell."""
    columns = {
        name: cells if isinstance(cells, dict) else dict(enumerate(cells)) for name, cells in document.items()
    }
    rows = dict.fromkeys(row for cells in columns.values() for row in cells)
    check_width("The JSON", len(columns), len(columns) * len(rows), sum(map(len, columns.values())))
    return [{name: cells.get(row) for name, cells in columns.items()} for row in rows]


def _row(record: Any) -> dict[Any, str | None]:
    """A record's cells by column. Most records hold only text and numbers, and are rows already."""
    if isinstance(record, dict) and _CELL_TYPES.issuperset(map(type, record.values())):
        return record
    return {} if record is None else dict(_cells(record))


def _cells(record: Any, prefix: str = "") -> Iterator[tuple[Any, str | None]]:
    """{"user": {"id": 7}} has the column "user id". A list within a row stays JSON."""
    if not isinstance(record, dict):
        record = dict(enumerate(record if isinstance(record, list) else [record]))
    for name, value in record.items():
        if not isinstance(value, dict):
            text = value if value is None or isinstance(value, str) else json.dumps(value)
            yield f"{prefix}{name}" if prefix else name, text
        elif len(value) == 1 and next(iter(value)).startswith("$"):  # a typed value: {"$oid": ...}
            yield from _cells({name: next(iter(value.values()))}, prefix)
        else:
            yield from _cells(value, f"{prefix}{name} "[-LONGEST_PREFIX:])


def _table(name: str, records: list[Any], n_bytes: int) -> Table:
    rows = list(map(_row, records))
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    check_width(name, len(names), len(names) * len(rows), n_bytes)
    columns = [pl.Series([row.get(column) for row in rows], dtype=pl.String) for column in names]
    table = Table.of(name, columns, None if names[:1] == [0] else list(map(str, names)))
    broken = pl.Series([record is None for record in records])
    return replace(table, cells=table.cells.with_columns(broken=broken))
