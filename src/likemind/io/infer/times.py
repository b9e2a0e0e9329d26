"""Columns of dates and times, as people and programs write them."""

import re

import polars as pl

from likemind.data.ids import number
from likemind.io.infer.cells import settle, where
from likemind.io.options import ReadOptions
from likemind.io.table import Table

_CLOCK = (
    r"t?(?<hour>[0-2]?\d):(?<minute>[0-5]\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,9})\d*)?)?\s*(?<half>[ap]m)?"
    r"\s*(?:z|utc|gmt)?(?:(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?(?: \(.*\))?)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|\+00(?::00)?|)")
_SECOND = 10**9
_DAY = 86_400 * _SECOND
_SPREADSHEET_1970 = 25_569


def read_times(table: Table, cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Nanoseconds since 1970, null where there is no readable time. A time without a zone is UTC."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("ns"), strict=False).dt.epoch("ns")
    if cells.dtype.is_integer():
        return _epoch(cells.cast(pl.Int64, strict=False))
    cell = pl.first()
    text = _on_all_cores(cells, cell.cast(pl.String).str.strip_chars().replace("", None))
    if 2 * text.str.contains(":", literal=True).sum() <= text.count():
        counts = _on_all_cores(text, cell.str.replace(",", ".").cast(pl.Decimal(38, 9), strict=False))
        if 2 * counts.count() > text.count():
            return _epoch(counts)
    # The commonest layouts need no taking apart, if the first time's fits them all.
    if iso := _ISO.fullmatch(text.drop_nulls().head(1).str.join().item()):
        layout = f"%Y-%m-%d{iso[1]}%H:%M:%S{'%.f' if iso[2] else ''}{iso[3]}"
        # Nanoseconds would wrap round outside these years.
        held = pl.when(cell.is_between(pl.lit("1678"), pl.lit("2262")) & (cell.str.slice(4, 1) == "-")).then(
            cell
        )
        parsed = _on_all_cores(text, held.str.to_datetime(layout, time_unit="ns", strict=False, cache=False))
        if parsed.count() == text.count():
            return parsed.dt.epoch("ns")
    return _calendar(table, text, options)


def _on_all_cores(cells: pl.Series, work: pl.Expr) -> pl.Series:
    return cells.to_frame().lazy().select(work).collect(engine="streaming").to_series()


def _epoch(counts: pl.Series) -> pl.Series:
    """Size tells the unit: 20240131, a spreadsheet's days, or seconds and their parts."""
    low, high = (
        pl.select(pl.lit(counts).min().alias("low"), pl.lit(counts).max())
        .cast(pl.Float64)
        .fill_null(0)
        .row(0)
    )
    for digits, layout in ((1, "%Y%m%d"), (10**6, "%Y%m%d%H%M%S")):
        if 19_000_000 * digits < low <= high < 21_000_000 * digits:
            dates = (
                counts.cast(pl.Int64).cast(pl.String).str.to_datetime(layout, time_unit="ns", strict=False)
            )
            if dates.count() == counts.count():
                return dates.dt.epoch("ns")
    if _SPREADSHEET_1970 < low <= high < 3 * _SPREADSHEET_1970:
        return ((counts.cast(pl.Float64) - _SPREADSHEET_1970) * 86_400_000).round().cast(pl.Int64) * 10**6
    size = max(-low, high)
    if size >= 9e9:  # a stray huge number must not decide the unit
        size = abs(float(counts.cast(pl.Float64).median()))  # type: ignore[arg-type]
    unit = next((unit for unit in (_SECOND, 10**6, 10**3) if size * unit < 9e18), 1)
    if max(-low, high) * unit >= 9e18:
        counts = where(counts, counts.cast(pl.Float64).abs() * unit < 9e18)
    return _on_all_cores(counts, (pl.first() * unit).cast(pl.Int64))


def _calendar(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    """Cells are cut in two just before the hour, because each half then repeats and is read only once."""
    cell = pl.first()
    hour = (cell.str.split(":").list.first().str.len_chars().cast(pl.Int32) - 2).clip(0)
    ends, end = number(_on_all_cores(text, cell.str.slice(hour).str.to_lowercase()))
    after = ends.str.replace(_CLOCK, " ").gather(end)  # such as a year
    written, row = number(_on_all_cores(text, cell.str.head(hour)) + after)
    day = (
        written.str.to_lowercase()
        .str.replace_all(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\ba?t\b|(\d)(?:st|nd|rd|th|t)\b", "${1}")
        .str.replace_all(r"[-/.,\s]+", " ")
        .str.strip_chars()
    )

    def dates(*layouts: str) -> pl.Series:
        layouts = (*layouts, *(layout.replace("%Y", "%y") for layout in layouts if layout.endswith("%Y")))
        tries = [pl.lit(day).str.to_date(layout, strict=False) for layout in layouts]
        days = pl.coalesce(pl.when(date.dt.year().is_between(1678, 2261)).then(date) for date in tries)
        return pl.select(days.cast(pl.Int64)).to_series().gather(row)

    readings = {"day-first": dates("%d %m %Y"), "month-first": dates("%m %d %Y")}
    days = dates("%Y %m %d", "%d %B %Y", "%B %d %Y", "%Y %B %d")
    days = days.fill_null(settle(table, text, readings, options.date_order, "--date-order"))
    return days * _DAY + _clock(ends).gather(end)


def _clock(text: pl.Series) -> pl.Series:
    """Nanoseconds since midnight UTC, and 0 where there is no time of day."""
    hour, minute, second, hours, minutes = (
        pl.col(part).cast(pl.Int64, strict=False).fill_null(0)
        for part in ("hour", "minute", "second", "hours", "minutes")
    )
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "pm"))
    zone = pl.when(pl.col("sign") == "-").then(-1).otherwise(1) * (60 * hours + minutes)
    fraction = pl.col("fraction").str.pad_end(9, "0").cast(pl.Int64, strict=False).fill_null(0)
    clock = ((60 * hour + minute - zone) * 60 + second) * _SECOND + fraction
    return text.str.extract_groups(_CLOCK).struct.unnest().select(clock).to_series()
