"""Columns of ids, numbers and times, as people and programs write them."""

import polars as pl

from likemind.data.options import ReadOptions
from likemind.data.table import Table
from likemind.errors import InputError

_POINT = r"^[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[-+]?\d+)?$"
_COMMA = r"^[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[-+]?\d+)?$"
_CLOCK = (
    r"t?(?<hour>[0-2]?\d):(?<minute>[0-5]\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,9})\d*)?)?\s*(?<half>[ap]m)?"
    r"\s*(?:z|utc|gmt)?(?:(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?)?"
)
_SECOND = 10**9
_DAY = 86_400 * _SECOND
_SPREADSHEET_1970 = 25_569


def ids(table: Table, cells: pl.Series) -> pl.Series:
    """Ids as text, null where missing. A column of whole numbers written as 17850.0 loses the .0."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        if (cells.abs() > 2 ** (24 if cells.dtype == pl.Float32 else 53)).any():
            raise InputError(f"{table.name} holds long ids as floats, which lose digits. Load them as text.")
        if (cells == cells.round()).all():
            cells = cells.cast(pl.Int64)
    text = table.text(cells)
    return text.str.replace(r"\.0+$", "") if text.str.contains(r"^-?\d+(?:\.0+)?$").all() else text


def numbers(table: Table, cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Numbers, null where missing and NaN where a cell holds something else."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64)
        values = values.round_sig_figs(7) if cells.dtype == pl.Float32 else values  # 3.7, not 3.70000005
        return values.fill_nan(None) if values.is_nan().any() else values
    text = cells.cast(pl.String).str.normalize("NFKC").str.to_lowercase().str.strip_chars().replace("", None)
    text = text.str.replace_all(r"(\d)[ '\u2019](\d{3})", "${1}${2}").str.replace("\u2212", "-")
    text = text.replace({"true": "1", "false": "0", "yes": "1", "no": "0"})
    point = text.str.replace_all(",", "").cast(pl.Float64, strict=False)
    comma = text.str.replace_all(".", "", literal=True).str.replace(",", ".").cast(pl.Float64, strict=False)
    readings = {
        "point": _where(point, text.str.contains(_POINT)),
        "comma": _where(comma, text.str.contains(_COMMA)),
    }
    # Only a file with semicolons gives cause to doubt that 1.234 has a decimal point.
    usual = "point" if table.separator != ";" and not text.str.contains(",").any() else None
    values = _settle(table, cells, readings, options.decimal or usual, "--decimal")
    return _where(values.fill_null(float("nan")), text.is_not_null())


def times(table: Table, cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Nanoseconds since 1970, null where there is no readable time. A time without a zone is UTC."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("ns"), strict=False).to_physical()
    if cells.dtype.is_integer():
        return _epoch(cells.cast(pl.Int64, strict=False))
    text = cells.cast(pl.String).str.strip_chars().replace("", None)
    counts = text.str.replace(",", ".").cast(pl.Decimal(38, 9), strict=False)
    if 2 * counts.count() > text.count():
        return _epoch(counts)
    parsed = text.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False, cache=False)
    if parsed.count() == text.count() and parsed.dt.year().is_between(1678, 2261).all():
        return parsed.dt.epoch("ns")
    return _calendar(table, text, options)


def _where(values: pl.Series, condition: pl.Series) -> pl.Series:
    return pl.select(pl.when(condition).then(values)).to_series()


def _settle(
    table: Table, cells: pl.Series, readings: dict[str, pl.Series], given: str | None, flag: str
) -> pl.Series:
    """Of two ways to read a column, the one given, or the only one that fits some of its cells."""
    if given:
        return readings[given]
    one, other = readings.values()
    only_one, only_other = ((a.is_not_null() & b.is_null()).any() for a, b in ((one, other), (other, one)))
    doubtful = (one != other).arg_true()
    if only_one == only_other and len(doubtful):
        row = doubtful[0]
        ways = " or ".join(f"{flag} {way}" for way in readings)
        raise InputError(f"{table.place(row)}: {cells[row]!r} can be read in two ways. Choose {ways}.")
    return other.fill_null(one) if only_other else one.fill_null(other)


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
                return dates.to_physical()
    if _SPREADSHEET_1970 < low <= high < 3 * _SPREADSHEET_1970:
        return ((counts.cast(pl.Float64) - _SPREADSHEET_1970) * 86_400_000).round().cast(pl.Int64) * 10**6
    size = max(-low, high)
    if size >= 9e9:  # a stray huge number must not decide the unit
        size = abs(float(counts.cast(pl.Float64).median()))  # type: ignore[arg-type]
    unit = next((unit for unit in (_SECOND, 10**6, 10**3) if size * unit < 9e18), 1)
    if max(-low, high) * unit >= 9e18:
        counts = _where(counts, counts.cast(pl.Float64).abs() * unit < 9e18)
    return (counts * unit).cast(pl.Int64)


def _calendar(table: Table, text: pl.Series, options: ReadOptions) -> pl.Series:
    lower = text.str.to_lowercase()
    day = (
        lower.str.replace(_CLOCK, " ")
        .str.replace_all(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|(\d)(?:st|nd|rd|th)\b", "${1}")
        .str.replace_all(r"[-/.,\s]+", " ")
        .str.strip_chars()
    )

    def dates(*layouts: str) -> pl.Series:
        layouts = (*layouts, *(layout.replace("%Y", "%y") for layout in layouts if layout.endswith("%Y")))
        tries = [pl.lit(day).str.to_date(layout, strict=False) for layout in layouts]
        days = pl.coalesce(pl.when(date.dt.year().is_between(1678, 2261)).then(date) for date in tries)
        return pl.select(days.cast(pl.Int64)).to_series()

    readings = {"day-first": dates("%d %m %Y"), "month-first": dates("%m %d %Y")}
    days = dates("%Y %m %d", "%d %B %Y", "%B %d %Y", "%Y %B %d")
    days = days.fill_null(_settle(table, text, readings, options.date_order, "--date-order"))
    hour, minute, second, hours, minutes = (
        pl.col(part).cast(pl.Int64, strict=False).fill_null(0)
        for part in ("hour", "minute", "second", "hours", "minutes")
    )
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "pm"))
    zone = pl.when(pl.col("sign") == "-").then(-1).otherwise(1) * (60 * hours + minutes)
    fraction = pl.col("fraction").str.pad_end(9, "0").cast(pl.Int64, strict=False).fill_null(0)
    clock = ((60 * hour + minute - zone) * 60 + second) * _SECOND + fraction
    return days * _DAY + lower.str.extract_groups(_CLOCK).struct.unnest().select(clock).to_series()
