"""Writing result tables to the terminal or to a file."""

import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from rich.cells import cell_len

from likemind.cli.text import printable
from likemind.errors import InputError
from likemind.files import replacing, write_parquet
from likemind.io.formats.formula_guard import guard

FILE_FORMATS = ("csv", "json", "parquet")
LONGEST_BAR = 40
DECIMALS = 4
MOST_DECIMALS = 9
SIGNIFICANT = 3  # digits that a column's median keeps


def format_of(form: str | None, output: Path | None) -> str:
    """Settled before any work is done, so that a wrong name costs nothing."""
    if output is None:
        return form or "table"
    suffix = output.suffix.lower().removeprefix(".")
    if suffix not in FILE_FORMATS and not form:
        raise InputError(
            f"Cannot tell the format of {output}: name it .csv, .json or .parquet, or give --format."
        )
    if suffix in FILE_FORMATS and form not in (None, suffix):
        raise InputError(f"--format {form} does not agree with the name {output}.")
    return suffix if suffix in FILE_FORMATS else str(form)


def write(pieces: Iterable[pl.DataFrame], form: str, output: Path | None) -> None:
    """Write a table that arrives in pieces, without holding it whole."""
    if output and form == "parquet":
        write_parquet(pieces, output)
    else:
        write_text({"csv": _csv, "json": _json, "table": _tables}[form](pieces), output)


def write_text(texts: Iterable[str], output: Path | None) -> None:
    """Write text as UTF-8, to a file or to standard output."""
    if output is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(text.encode() for text in texts)
        sys.stdout.buffer.flush()
    else:
        with replacing(output) as draft, draft.open("wb") as file:
            file.writelines(text.encode() for text in texts)


def _csv(pieces: Iterable[pl.DataFrame]) -> Iterator[str]:
    for number, piece in enumerate(pieces):
        yield piece.with_columns(guard(pl.col(pl.String))).write_csv(include_header=number == 0)


def _json(pieces: Iterable[pl.DataFrame]) -> Iterator[str]:
    opening = "["
    for piece in pieces:
        if piece.height:
            yield opening + piece.write_ndjson().rstrip("\n").replace("\n", ",\n")
            opening = ",\n"
    yield "[]\n" if opening == "[" else "]\n"


def _tables(pieces: Iterable[pl.DataFrame]) -> Iterator[str]:
    return map(aligned, pieces)


def aligned(table: pl.DataFrame) -> str:
    """Plain columns, never cut short, with numbers to the right."""
    rows = zip(*map(_padded_cells, table), strict=True)
    return "".join("  ".join(row).rstrip() + "\n" for row in rows)


def _padded_cells(column: pl.Series) -> list[str]:
    """The heading and the values, all as wide on the screen as the widest."""
    cells = [printable(column.name), *(_decimals(column) if column.dtype.is_float() else map(cell, column))]
    widths = [len(text) if text.isascii() else cell_len(text) for text in cells]
    widest = max(widths)
    paddings = (" " * (widest - width) for width in widths)
    if column.dtype.is_numeric():
        return [padding + text for padding, text in zip(paddings, cells, strict=True)]
    return [text + padding for padding, text in zip(paddings, cells, strict=True)]


def _decimals(column: pl.Series) -> list[str]:
    """Numbers with equally many decimals: none for counts, and more than usual where most are tiny."""
    values = column.to_numpy()
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    places = 0
    if (sizes % 1).any():
        needed = SIGNIFICANT - 1 - math.floor(math.log10(np.median(sizes)))
        places = min(max(DECIMALS, needed), MOST_DECIMALS)
    return ["" if value is None else f"{value:.{places}f}" for value in column.to_list()]


def cell(value: Any) -> str:
    """A value as a table shows it, on one line."""
    if isinstance(value, float):
        return f"{value:.4f}" if 1e-3 <= abs(value) < 100 or not value else f"{value:.5g}"
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return "" if value is None else printable(str(value)).replace("\n", " ")


def bars(counts: pl.Series) -> pl.Series:
    """A column with no heading. Lengths round up, so that only 0 has no bar."""
    largest = max(counts)
    return pl.Series(" ", ["█" * math.ceil(LONGEST_BAR * count / largest) for count in counts])


def turned(table: pl.DataFrame, key: str, corner: str) -> pl.DataFrame:
    """The table with a column for each of its rows, headed by that row's `key`."""
    rest = table.drop(key)
    return pl.DataFrame(
        {corner: rest.columns}
        | {row[0]: [*map(cell, row[1:])] for row in table.select(key, *rest.columns).rows()}
    )
