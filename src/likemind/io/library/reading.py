"""Reading a library from whatever the caller has: a file, a table, a mapping or a list."""

import json
import os
import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.events import Kind
from likemind.data.ids import id_text
from likemind.errors import InputError, option
from likemind.io.formats.detect import reading
from likemind.io.infer.cells import TOTAL
from likemind.io.infer.names import ROLES, fits, fits_role
from likemind.io.known.libraries import known_rows
from likemind.io.library.columns import find_layout
from likemind.io.library.lines import Library, Line, Unread, check_size
from likemind.io.library.matching import match_rows, with_matches, with_suggestions
from likemind.io.library.values import read_values
from likemind.io.options import NONE, ReadOptions
from likemind.io.sources import Upload, find_listings
from likemind.io.table import Table, numbered

SHORT_ANSWER_BYTES = 1_000  # a web API's answer that has no rows is shorter
SHOWN_LETTERS = 200  # of a line that cannot be read


def read_history(source: Any, data: Dataset, *, hidden: Mask | None = None, **options: Any) -> Library:
    """Read one person's library, and match it to the items of a data set.

    Args:
        source: A path, a file's bytes, an `Upload`, a table, a mapping from item to value (or None), or a
            list of items.
        data: The data set.
        hidden: Items that are neither guessed nor suggested.
        options: How to read a file or a table, as for `likemind.read`.

    Returns:
        The lines with their matches, and the events that they come to.

    Raises:
        InputError: No line can be read, or a value in a mapping or a list is not on the data's scale.
    """
    source = known_rows(source) or source
    if getattr(source, "ndim", None) == 1 and hasattr(source, "dropna"):
        source = _from_series(source)
    if _is_table(source):
        library = _from_table(source, data, ReadOptions.of(options, for_log=False), hidden)
    else:
        _refuse_options(options)
        library = Library.of(_from_collection(source, data, hidden), data)
    return replace(library, lines=with_suggestions(library.lines, data, hidden))


def _refuse_options(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"The option {name!r} is for a file or a table, not for a list of items.")


def _is_table(source: Any) -> bool:
    if isinstance(source, list) and source and isinstance(source[0], dict):
        return True
    return isinstance(source, str | bytes) or not isinstance(source, Mapping | Sequence | Set)


def _from_series(series: Any) -> Any:
    """A pandas Series holds items, or values under an index of items, as a row of a pivot does."""
    series = series.dropna()
    name = str(series.name)
    index = getattr(series, "index", None)
    if index is None or series.dtype.kind not in "iufb" or fits_role(name, ROLES["item"]):
        return series.to_list()
    if index.nlevels > 1:
        return series
    if index.name or index.dtype.kind not in "iu" or fits_role(name, ROLES["value"]):
        return series.rename_axis("item").rename(name if fits(name) else "value")
    if numbered(list(map(str, index))):
        return series.to_list()
    raise InputError("This Series may hold items or their values. Give its .to_list() or its .to_dict().")


def _from_collection(source: Any, data: Dataset, hidden: Mask | None) -> list[Line]:
    check_size(len(source))
    if isinstance(source, Mapping):
        entries: list[Any] = list(source.items())
    else:
        entries = [
            entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
            for entry in source
        ]
    lines = [
        Line(id_text(name)) if value is None else Line(id_text(name), _number(value), Kind.USE)
        for name, value in entries
    ]
    return with_matches(lines, data.titles.match([name for name, _ in entries], hidden=hidden))


def _number(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return np.nan


def _from_table(source: Any, data: Dataset, options: ReadOptions, hidden: Mask | None) -> Library:
    _refuse_empty_answer(source)
    tables = find_listings(source, options)
    with reading(tables[0].name):
        layout, column_question = find_layout(tables, data, options)
        table = layout.table
        names, matches = match_rows(layout, data, hidden)
        values = read_values(layout, data, options)
        faults = dict(values.faults)
        faults |= {row: "It names no item." for row, name in enumerate(names) if name is None}
        faults |= dict.fromkeys(table.column("broken").arg_true(), "It has more cells than the others.")
        if len(names) > 1 and re.match(TOTAL, names[-1] or "") and values.given[-1] is not None:
            faults[len(names) - 1] = "It is a total."
        unread = _unread(table, faults)
    if len(unread) == len(names):
        advice = f" To use the titles alone, give {option('value_col', NONE)}." if values.faults else ""
        raise InputError(f"{table.place(0)} cannot be read, nor can any other. {unread[0].cause}{advice}")
    rows = zip(names, values.given, values.kinds, values.times, strict=True)
    lines = with_matches(
        [Line(name or "", value, kind, time=time) for name, value, kind, time in rows], matches
    )
    library = Library.of([line for row, line in enumerate(lines) if row not in faults], data)
    return replace(
        library, unread=unread, question=values.question or column_question, notices=values.notices
    )


def _refuse_empty_answer(source: Any) -> None:
    """A web API's answer without rows is no table, but it may tell why it has none."""
    document = None
    source = source.content if isinstance(source, Upload) else source
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(source, str | os.PathLike) and Path(source).is_file():
            with Path(source).open("rb") as file:
                source = file.read(SHORT_ANSWER_BYTES)
        if isinstance(source, bytes):
            document = json.loads(source[:SHORT_ANSWER_BYTES])
    known_rows(document)


def _unread(table: Table, faults: Mapping[int, str]) -> list[Unread]:
    rows = sorted(faults)
    cells = table.cells.select("line", *table.names).collect()[rows]
    return [
        Unread(
            line, ", ".join(str(cell).strip() for cell in row if cell is not None)[:SHOWN_LETTERS], faults[at]
        )
        for at, (line, *row) in zip(rows, cells.iter_rows(), strict=True)
    ]
