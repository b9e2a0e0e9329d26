"""The further columns of an item table get the types that rules need: numbers, dates, lists and so on."""

import json
from dataclasses import replace

import polars as pl

from likemind.data.ids import number
from likemind.errors import InputError
from likemind.io.infer.cells import TRUTH_WORDS, numbers, stated, where
from likemind.io.infer.labels import BRACKETED, labels
from likemind.io.infer.names import fits
from likemind.io.infer.times import SPREADSHEET_1970, read_times
from likemind.io.options import ReadOptions
from likemind.io.table import Table
from likemind.progress import log

FITTING_SHARE = 0.8  # of the cells must have a type, so that one "on request" leaves prices as numbers
LIST_SHARE = 0.1  # of the cells must hold several parts, so that one semicolon leaves a text as text
MAX_LABEL_LENGTH = 40  # longer parts are clauses of a sentence
SAMPLE_CELLS = 1000  # tell the type, before the whole column is read as it
EXACT_UP_TO = 2**53  # a float holds no larger whole number exactly

_TRUTH = {word: bool(value) for pair in TRUTH_WORDS for value, word in enumerate(pair)}
_DATED = ".*(date|released|created|updated|published|added|since|until|expires)(at|on)?|date.*"
_DAY_NUMBERS = (10_000, 80_000)  # as a spreadsheet writes the dates from 1927 to 2119
_CODE = r"^(?:0\d+|\d{16,})$"  # a postcode or a barcode, which would lose digits as a number
_DATE = r"(?i)^(?:\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d|.{0,8}\b[a-z]{3,9}\b.{1,7}\b\d{4}\b)"


def typed(table: Table, cells: pl.Series, name: str, options: ReadOptions) -> pl.Series:
    """A column as Int64, Float64, Boolean, Date, Datetime, a list of text, or else text.

    Args:
        table: The table that the column is from.
        cells: The column.
        name: Its name, for the notice about cells that do not fit its type.
        options: The decimal mark and the order of dates, if the caller stated them.
    """
    if cells.dtype == pl.Boolean or cells.dtype == pl.Date:
        return cells
    if cells.dtype == pl.Datetime:
        return cells.dt.epoch("us").cast(pl.Datetime("us"))
    if cells.dtype.is_integer() and cells.cast(pl.Int64, strict=False).count() == cells.count():
        return cells.cast(pl.Int64)
    if cells.dtype.is_float() or cells.dtype.is_decimal():
        return numbers(table, cells, options)
    if cells.dtype.is_nested():
        as_json = [None if cell is None else json.dumps(cell, default=str) for cell in cells.to_list()]
        cells = pl.Series(as_json, dtype=pl.String)
    return _from_text(table, cells.cast(pl.String), name, options)


def _from_text(table: Table, cells: pl.Series, name: str, options: ReadOptions) -> pl.Series:
    """A sample tells the type. Each distinct cell is then read once, as most properties repeat."""
    written, rows = number(cells)
    text = table.text(written)
    distinct = stated(text)
    known = distinct.gather(rows)
    sample = known.drop_nulls().gather_every(1 + known.count() // SAMPLE_CELLS)
    readers = (_as_truth, _as_numbers, _as_dates, _as_lists) if len(sample) else ()
    reader = next((one for one in readers if _mostly_fit(one(table, sample, options), sample)), None)
    values = None if reader is None else reader(table, distinct, options).gather(rows)
    if values is None or not _mostly_fit(values, known):
        return text.gather(rows)
    if values.dtype == pl.Int64 and fits(name, _DATED) and values.is_between(*_DAY_NUMBERS).all():
        return (values - SPREADSHEET_1970).cast(pl.Date)
    misfits = known.filter(values.is_null()).drop_nulls()
    if len(misfits) and not values.dtype.is_nested():
        log.info(
            f"Cells of {name!r} in {table.name} that are unlike the rest count as unknown: "
            f"{len(misfits):,}, such as {misfits[0][:40]!r}."
        )
    return values


def _mostly_fit(values: pl.Series, text: pl.Series) -> bool:
    """Whether a type fits the cells, but for a few, or for one in a small table."""
    n_misfits = text.count() - values.count()
    return values.count() > n_misfits and (n_misfits <= 1 or values.count() >= FITTING_SHARE * text.count())


def _nothing(text: pl.Series) -> pl.Series:
    return text.clear(len(text))


def _as_truth(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    truth = text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
    # Single letters are truth values only if all cells are, as F is also a sex and a grade.
    is_letters = (text.str.len_bytes() == 1).all()
    return _nothing(text) if is_letters and truth.count() < text.count() else truth


def _as_numbers(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    if text.str.contains(_CODE).any():
        return _nothing(text)
    values = text.cast(pl.Float64, strict=False)
    if values.count() < text.count() or table.leans_to_decimal_comma or options.decimal:
        values = _written_numbers(table, where(text, text.str.contains(r"\d")), options)
    values = where(values, values.is_finite())
    has_decimals = text.str.contains(r"[.,]\d\d?\b").any()
    is_whole = ((values == values.round()) & (values.abs() < EXACT_UP_TO)).all()
    return values.cast(pl.Int64) if is_whole and not has_decimals else values


def _written_numbers(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    try:
        return numbers(table, text, options)
    except InputError:  # 1,234 may be either, and the rest of the file tells its writer's custom
        usual = replace(options, decimal="comma" if table.leans_to_decimal_comma else "point")
        return numbers(table, text, usual)


def _as_dates(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    text = where(text, text.str.contains(_DATE))
    if not text.count():
        return text
    try:
        times = (read_times(table, text, options) // 1000).cast(pl.Datetime("us"))
    except InputError:  # day and month cannot be told apart, so the cells stay as they were written
        return _nothing(text)
    return times.dt.date() if (times == times.dt.truncate("1d")).all() else times


def _as_lists(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    if text.str.contains(r'^\{\s*"[^"]*"\s*:').any():  # a JSON object
        return _nothing(text)
    if text.str.contains(BRACKETED).all():
        return where(labels(table, text).fill_null([]), text.is_not_null())
    if text.str.contains("[|;]").sum() < LIST_SHARE * text.count():
        return _nothing(text)
    lists = labels(table, text)
    is_long = lists.explode().str.len_chars() > MAX_LABEL_LENGTH
    return _nothing(text) if is_long.sum() > LIST_SHARE * len(is_long) else lists
