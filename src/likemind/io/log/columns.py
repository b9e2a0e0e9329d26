"""The columns of a log that have roles, each read as its role needs it."""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import polars as pl

from likemind.data.ids import Ids, number
from likemind.errors import InputError
from likemind.io.infer import cells
from likemind.io.infer.names import key
from likemind.io.infer.placeholders import IdColumn
from likemind.io.infer.roles import Roles
from likemind.io.infer.times import read_times
from likemind.io.options import ReadOptions
from likemind.io.table import Table
from likemind.kernels.pool import threads
from likemind.progress import log

INT32_DIGITS = 8  # ids this long in the first rows leave room for a longer one further down
_PLAIN_WHOLE_NUMBER = r"^(?:0|[1-9]\d{0,17})$"
_HAS_CLOCK = r"^\d{9}|(?!00:00:00)\b\d\d:\d\d:\d\d"  # a workbook writes a bare date with midnight
_ROUNDED_BY_SPREADSHEET = r"^\d[.,]\d+E\+\d\d$"


class Columns(NamedTuple):
    """The users, the items, and a frame with `broken` and one column for each other role."""

    users: IdColumn
    items: IdColumn
    frame: pl.DataFrame


def read_columns(table: Table, roles: Roles, options: ReadOptions) -> Columns:
    """Read the columns side by side. Values and prices become numbers, times nanoseconds, baskets numbers."""
    frame = _collect(table, roles, options)
    with ThreadPoolExecutor(threads()) as pool:
        ids = {
            role: pool.submit(read_id_column, table, roles[role], frame.drop_in_place(role))
            for role in ("user", "item")
        }
        others = {
            role: pool.submit(_read_other, table, roles[role], frame.drop_in_place(role), options)
            for role in roles
            if role not in ids
        }
    frame = frame.with_columns(**{role: job.result() for role, job in others.items()})
    return Columns(ids["user"].result(), ids["item"].result(), frame)


def read_id_column(table: Table, column: str, parsed: pl.Series) -> IdColumn:
    """The ids as they first appear, and each row's number. Ids are cleaned once each, not once a row."""
    written, numbers = number(_as_written(table, column, parsed))
    distinct, merged = number(cells.ids(table, written))
    if not written.dtype.is_numeric():
        rounded = distinct.filter(distinct.str.contains(_ROUNDED_BY_SPREADSHEET))
        if len(rounded):
            log.warning(
                f"{rounded[0]!r} in {table.listed([column])} is an id that a spreadsheet has rounded. "
                "Export it as text."
            )
    ids = Ids(distinct.rename(""), table.sample[column].dtype.is_numeric())
    return IdColumn(ids, numbers if len(distinct) == len(written) else merged.gather(numbers))


def _collect(table: Table, roles: Roles, options: ReadOptions) -> pl.DataFrame:
    """The columns that have roles, in one pass that parses plain numbers on the way."""
    number_types: dict[str, pl.DataType] = {}
    id_types: dict[str, pl.DataType] = {}
    for role, column in roles.items():
        sample = table.sample[column]
        if sample.dtype != pl.String:
            continue
        is_whole = sample.str.contains(_PLAIN_WHOLE_NUMBER).all()
        if role in ("user", "item") and is_whole:
            id_types[column] = pl.Int64() if (sample.str.len_bytes() > INT32_DIGITS).any() else pl.Int32()
        elif role == "time" and is_whole:
            number_types[column] = pl.Int64()
        elif role in ("value", "price") and not (table.leans_to_decimal_comma or options.decimal):
            number_types[column] = pl.Float64()
    if table.rescan:
        source = table.rescan(number_types, id_types)
    else:
        source = table.cells.cast(pl.Schema(number_types), strict=False)
    schema = source.collect_schema()
    for column, dtype in id_types.items():
        if schema[column] == pl.String:
            text = pl.col(column)
            is_plain = (text >= "1") | (text == "0")  # 007 and +7 sort before "1", and are not 7
            source = source.with_columns(pl.when(is_plain).then(text.cast(dtype, strict=False)))
    return source.select("broken", **roles).collect(engine="streaming")


def _as_written(table: Table, column: str, parsed: pl.Series) -> pl.Series:
    """The column's own cells again, if some were not the plain numbers that it was parsed as."""
    was_parsed = parsed.dtype != table.sample[column].dtype
    return table.column(column) if was_parsed and parsed.has_nulls() else parsed


def _read_other(table: Table, column: str, parsed: pl.Series, options: ReadOptions) -> pl.Series:
    role = parsed.name
    written = _as_written(table, column, parsed)
    if role == "value":
        return cells.numbers(table, written, options)
    if role == "price":
        return _prices(table, written, options)
    if role == "time":
        return read_times(table, _with_clock(table, column, written), options)
    if role == "basket":
        return _baskets(table, written)
    if role == "event":
        names, numbers = number(written.cast(pl.String))
        return table.text(names).str.normalize("NFKC").str.to_lowercase().gather(numbers)
    return written


def _prices(table: Table, written: pl.Series, options: ReadOptions) -> pl.Series:
    """A price only describes an item, so one that cannot be read stops nothing."""
    try:
        prices = cells.numbers(table, written, options)
    except InputError as error:
        log.warning(f"Going on without prices. {error.message}")
        return pl.repeat(None, len(written), dtype=pl.Float64, eager=True)
    return cells.where(prices, prices.is_finite())


def _with_clock(table: Table, column: str, dates: pl.Series) -> pl.Series:
    """Dates, joined with the time of day where that has a column of its own."""
    if any(re.search(_HAS_CLOCK, cell) for cell in table.examples(column)):
        return dates
    for other, name in table.names.items():
        if key(name) == "time" and other != column and any(":" in cell for cell in table.examples(other)):
            clock = table.text(table.column(other)).str.replace(r"^\d{4}-\d\d-\d\d ", "").fill_null("")
            return dates.cast(pl.String).str.strip_suffix(" 00:00:00") + " " + clock
    return dates


def _baskets(table: Table, written: pl.Series) -> pl.Series:
    """Each row's basket as a number. Where there are no times, the numbers tell which came first."""
    distinct, numbers = number(written)
    ids = cells.stated(table.text(distinct))
    whole = ids.cast(pl.Float64, strict=False)
    is_numbered = whole.count() == ids.count() and whole.n_unique() == ids.n_unique()
    renumbered = whole.rank("dense").cast(pl.Int32) - 1 if is_numbered else number(ids)[1]
    return renumbered.gather(numbers)
