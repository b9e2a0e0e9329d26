"""Columns of dates and times, as people and programs write them."""

import re
from datetime import UTC, datetime
from typing import cast

import polars as pl

from likemind.data.entries import DAY, SECOND
from likemind.data.ids import number
from likemind.io.infer.cells import settle, where
from likemind.io.options import ReadOptions
from likemind.io.table import Table

FIRST_YEAR, LAST_YEAR = 1678, 2261  # that 64 bits of nanoseconds can hold
LARGEST_TIME = 9e18  # likewise
SPREADSHEET_1970 = 25_569  # the day number that spreadsheets give to 1970-01-01
SAMPLE_CELLS = 10_000  # tell the unit of a column of numbers
TRIMMED_SHARE = 0.1  # of those at each end, so that stray numbers do not decide it

_CELL = pl.first()
_BEGINS_WITH_HELD_YEAR = _CELL.is_between(pl.lit(str(FIRST_YEAR)), pl.lit(str(LAST_YEAR + 1)))
_CLOCK = (
    r"t?(?<hour>[0-2]?\d):(?<minute>[0-5]\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,9})\d*)?)?"
    r"\s*(?<half>[ap]m)?"
    r"\s*(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hours>\d\d):?(?<zone_minutes>\d\d)?(?: \(.*\))?)?"
)
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?P<joint>[ T])\d\d:\d\d:\d\d(?P<fraction>\.\d+)?(?P<utc>Z| UTC|\+00(?::00)?|)"
)
_FILLER = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\ba?t\b|(\d)(?:st|nd|rd|th|t)\b"
_DIGIT_DATES = {1: "%Y%m%d", 10**6: "%Y%m%d%H%M%S"}  # by how many times larger they are than 20240131


def read_times(table: Table, cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Nanoseconds since 1970, null where there is no readable time. A time without a zone is UTC."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("ns"), strict=False).dt.epoch("ns")
    if cells.dtype.is_integer():
        return _from_numbers(cells.cast(pl.Int64, strict=False))
    text = _on_all_cores(cells, _CELL.cast(pl.String).str.strip_chars().replace("", None))
    if 2 * text.str.contains(":", literal=True).sum() <= text.count():
        numbers = _on_all_cores(text, _CELL.str.replace(",", ".").cast(pl.Decimal(38, 9), strict=False))
        if 2 * numbers.count() > text.count():
            return _from_numbers(numbers)
    times = _from_iso(text)
    return _from_calendar(table, text, options) if times is None else times


def _on_all_cores(cells: pl.Series, work: pl.Expr) -> pl.Series:
    return cells.to_frame().lazy().select(work).collect(engine="streaming").to_series()


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """The size of most tells the unit: 20240131, a spreadsheet's days, or seconds and their parts."""
    sample = numbers.gather_every(1 + len(numbers) // SAMPLE_CELLS).drop_nulls().cast(pl.Float64)
    sample = sample.filter(sample != 0).sort()  # 0 stands for no time, in any unit
    trimmed = min(1 + int(TRIMMED_SHARE * len(sample)), (len(sample) - 1) // 2)
    low, high = (sample[trimmed], sample[-1 - trimmed]) if len(sample) else (0, 0)
    for factor, layout in _DIGIT_DATES.items():
        if 19_000_000 * factor < low <= high < 21_000_000 * factor:
            digits = numbers.cast(pl.Int64, strict=False).cast(pl.String)
            held = _on_all_cores(digits, pl.when(_BEGINS_WITH_HELD_YEAR).then(_CELL))
            dates = held.str.to_datetime(layout, time_unit="ns", strict=False)
            if dates.count() >= (1 - 2 * TRIMMED_SHARE) * numbers.count() - 1:
                return dates.dt.epoch("ns")
    if SPREADSHEET_1970 < low <= high < 3 * SPREADSHEET_1970:
        milliseconds = ((numbers.cast(pl.Float64) - SPREADSHEET_1970) * (DAY // 10**6)).round()
        return _in_nanoseconds(milliseconds.cast(pl.Int64, strict=False), 10**6)
    size = max(-low, high)
    largest_unit = next((unit for unit in (SECOND, 10**6, 10**3) if size * unit < LARGEST_TIME), 1)
    return _in_nanoseconds(numbers, largest_unit)


def _in_nanoseconds(numbers: pl.Series, unit: int) -> pl.Series:
    ends = [cast(float, end) for end in (numbers.min(), numbers.max()) if end is not None]
    if any(abs(float(end)) * unit >= LARGEST_TIME for end in ends):
        numbers = where(numbers, numbers.cast(pl.Float64).abs() * unit < LARGEST_TIME)
    return _on_all_cores(numbers, (_CELL * unit).cast(pl.Int64))


def _from_iso(text: pl.Series) -> pl.Series | None:
    """The commonest layouts need no taking apart, if the first time's fits them all."""
    first = _ISO.fullmatch(text.drop_nulls().head(1).str.join().item())
    if not first:
        return None
    layout = f"%Y-%m-%d{first['joint']}%H:%M:%S{'%.f' if first['fraction'] else ''}{first['utc']}"
    held = pl.when(_BEGINS_WITH_HELD_YEAR & (_CELL.str.slice(4, 1) == "-")).then(_CELL)
    parsed = _on_all_cores(text, held.str.to_datetime(layout, time_unit="ns", strict=False, cache=False))
    return parsed.dt.epoch("ns") if parsed.count() == text.count() else None


def _from_calendar(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    """Cells are cut in two just before the hour, because each half then repeats and is read only once."""
    hour_start = (_CELL.str.split(":").list.first().str.len_chars().cast(pl.Int32) - 2).clip(0)
    clocks, clock_of_row = number(_on_all_cores(text, _CELL.str.slice(hour_start).str.to_lowercase()))
    after_clock = clocks.str.replace(_CLOCK, " ").gather(clock_of_row)  # such as a year
    dates, date_of_row = number(_on_all_cores(text, _CELL.str.head(hour_start)) + after_clock)
    dates = (
        dates.str.to_lowercase()
        .str.replace_all(_FILLER, "${1}")
        .str.replace_all(r"[-/.,\s]+", " ")
        .str.strip_chars()
    )
    readings = {
        "day-first": _days(dates, "%d %m %Y").gather(date_of_row),
        "month-first": _days(dates, "%m %d %Y").gather(date_of_row),
    }
    days = _days(dates, "%Y %m %d", "%d %B %Y", "%B %d %Y", "%Y %B %d").gather(date_of_row)
    days = days.fill_null(settle(table, text, readings, options.date_order, "date_order"))
    return days * DAY + _time_of_day(clocks).gather(clock_of_row)


def _days(dates: pl.Series, *layouts: str) -> pl.Series:
    """Days since 1970, by the first layout that fits. A year that comes last may have two digits."""
    short_years = [layout.replace("%Y", "%y") for layout in layouts if layout.endswith("%Y")]
    tries = [pl.lit(dates).str.to_date(layout, strict=False) for layout in (*layouts, *short_years)]
    days = pl.coalesce(pl.when(date.dt.year().is_between(FIRST_YEAR, LAST_YEAR)).then(date) for date in tries)
    return pl.select(days.cast(pl.Int64)).to_series()


def _time_of_day(text: pl.Series) -> pl.Series:
    """Nanoseconds since midnight UTC, and 0 where there is no time of day."""

    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "pm"))
    zone_sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    minutes = 60 * hour + part("minute") - zone_sign * (60 * part("zone_hours") + part("zone_minutes"))
    fraction = pl.col("fraction").str.pad_end(9, "0").cast(pl.Int64, strict=False).fill_null(0)
    nanoseconds = (60 * minutes + part("second")) * SECOND + fraction
    return text.str.extract_groups(_CLOCK).struct.unnest().select(nanoseconds).to_series()


def fill_times(times: pl.Series) -> pl.Series | None:
    """Rows without a time count as the earliest. A constant column means no times."""
    earliest = times.min()
    if earliest == times.max():
        return None
    return times.fill_null(earliest) if times.has_nulls() else times


def iso_moment(text: str) -> datetime | None:
    """One ISO 8601 date or time in UTC, without its zone, or None. One with no zone is UTC already."""
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except ValueError, OverflowError:
        return None
