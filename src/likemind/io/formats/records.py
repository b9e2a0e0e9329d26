"""JSON and JSON Lines become a Table of text cells."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from likemind.errors import InputError
from likemind.io.infer.names import fits
from likemind.io.table import Table, check_width

MAX_DEPTH = 50
# Numbers stay text, so that long ids and precise times keep every digit.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode


def read_json(name: str, data: bytes) -> Table:
    _check_depth(name, data)
    text = data.decode()
    try:
        return _table(name, _records(_decode(text)), len(data))
    except json.JSONDecodeError as error:
        lines = [_line(line) for line in text.rstrip().split("\n")]
        if sum(isinstance(line, dict | list) and bool(line) for line in lines) <= lines.count(None):
            raise InputError(f"{name}, line {error.lineno} is not valid JSON: {error.msg}.") from None
    return _table(name, lines, len(data))


def _check_depth(name: str, data: bytes) -> None:
    brackets = pl.Series([data]).cast(pl.String).str.replace_all(r'"(?:[^"\\\n]|\\.)*"|[^\[\]{}"]+|"', "")
    opens = np.isin(np.frombuffer(brackets.item().encode(), np.uint8), list(b"[{"))
    if np.cumsum(np.where(opens, np.int8(1), np.int8(-1)), dtype=np.int32).max() > MAX_DEPTH:
        raise InputError(f"{name} nests JSON deeper than the limit of {MAX_DEPTH} levels.")


def _line(line: str) -> Any:
    try:
        return _decode(line) if line.strip() else {}
    except json.JSONDecodeError:
        return None


def _records(document: Any) -> list[Any]:
    """The rows of a document, in the shapes that pandas and web APIs write."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [
            dict(zip(map(str, document["columns"]), row, strict=False))
            for row in document["data"]
            if isinstance(row, list)
        ]
    inner = [value for value in document.values() if isinstance(value, dict | list)]
    tables = [value for value in inner if isinstance(value, list) and value and isinstance(value[0], dict)]
    if tables:
        return max(tables, key=len)
    named = sum(map(fits, list(document)[:100])) > 1
    if named and len(inner) == len(document):
        columns = {name: c if isinstance(c, dict) else dict(enumerate(c)) for name, c in document.items()}
        rows = dict.fromkeys(row for column in columns.values() for row in column)
        check_width("The JSON", len(columns), len(columns) * len(rows), sum(map(len, inner)))
        return [{name: column.get(row) for name, column in columns.items()} for row in rows]
    if named:
        return [document]
    if len(inner) == 1:
        return _records(inner[0])
    return [
        {"key": name, **value} if isinstance(value, dict) else [name, value]
        for name, value in document.items()
    ]


def _cells(record: Any, prefix: str = "") -> Iterator[tuple[Any, str | None]]:
    """{"user": {"id": 7}} has the column "user id". A list within a row stays JSON."""
    fields = (
        record.items()
        if isinstance(record, dict)
        else enumerate(record if isinstance(record, list) else [record])
    )
    for name, value in fields:
        if isinstance(value, dict) and len(value) == 1 and next(iter(value)).startswith("$"):
            yield from _cells({name: next(iter(value.values()))}, prefix)  # MongoDB's {"$oid": ...}
        elif isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name} ")
        else:
            yield (
                f"{prefix}{name}" if prefix else name,
                value if value is None or isinstance(value, str) else json.dumps(value),
            )


def _table(name: str, records: list[Any], size: int) -> Table:
    rows = [dict(_cells(record)) if record is not None else {} for record in records]
    header = list(dict.fromkeys(column for row in rows for column in row))
    check_width(name, len(header), len(header) * len(rows), size)
    columns = [pl.Series([row.get(column) for row in rows], dtype=pl.String) for column in header]
    table = Table.of(name, columns, None if header[:1] == [0] else list(map(str, header)))
    return replace(table, cells=table.cells.with_columns(broken=pl.Series([r is None for r in records])))
