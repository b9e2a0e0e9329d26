"""Columns of ids and numbers, as people and programs write them."""

import polars as pl

from likemind.data.ids import number
from likemind.errors import InputError
from likemind.io.options import ReadOptions
from likemind.io.table import Table

NO_AND_YES = [("0", "1"), ("false", "true"), ("no", "yes"), ("f", "t")]
_CURRENCY = (
    r"(?:(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|chf|[ac][ua]d|jpy|inr|[sn][eo]k|dkk|pln|kr\.?|zł|rs\.?|%)\s*)?"
)
_MONEY = rf"^([-+(]?){_CURRENCY}([-+]?[\d.,]+)\s*{_CURRENCY}([-)]?)$"
_ACCOUNTANTS_MINUS = r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$"  # (3) and 3-
_POINT = r"^[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[-+]?\d+)?$"
_COMMA = r"^[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[-+]?\d+)?$"


def ids(table: Table, cells: pl.Series) -> pl.Series:
    """Ids as text, null where missing. Among whole numbers, 17850.0 loses the .0 and NULL is missing."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        if (cells.abs() > 2 ** (24 if cells.dtype == pl.Float32 else 53)).any():
            raise InputError(f"{table.name} holds long ids as floats, which lose digits. Load them as text.")
        if (cells == cells.round()).all():
            cells = cells.cast(pl.Int64)
    text = table.text(cells)
    if not text.str.contains(r"^(?:-?\d+(?:\.0+)?|NULL)$").all():
        return text
    return text.str.replace(r"\.0+$", "").replace("NULL", None)


def numbers(table: Table, cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Numbers, null where missing and NaN where a cell holds something else."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64)
        values = values.round_sig_figs(7) if cells.dtype == pl.Float32 else values  # 3.7, not 3.70000005
        return values.fill_nan(None) if values.is_nan().any() else values
    written, rows = number(cells.cast(pl.String))  # few values, each read once
    text = written.str.normalize("NFKC").str.to_lowercase().str.strip_chars().replace("", None)
    text = text.str.replace_all(r"(\d)[ '\u2019](\d{3})", "${1}${2}").str.replace("\u2212", "-")
    text = (
        text.str.replace(_MONEY, "${1}${2}${3}")
        .str.replace(_ACCOUNTANTS_MINUS, "-${1}${2}")
        .replace({word: str(at) for pair in NO_AND_YES for at, word in enumerate(pair)})
    )
    point = text.str.replace_all(",", "").cast(pl.Float64, strict=False)
    comma = text.str.replace_all(".", "", literal=True).str.replace(",", ".").cast(pl.Float64, strict=False)
    readings = {
        "point": where(point, text.str.contains(_POINT)).gather(rows),
        "comma": where(comma, text.str.contains(_COMMA)).gather(rows),
    }
    # Only a file with semicolons gives cause to doubt that 1.234 has a decimal point.
    usual = "point" if table.separator != ";" and not text.str.contains(",").any() else None
    values = settle(table, cells, readings, options.decimal or usual, "--decimal")
    return where(values.fill_null(float("nan")), text.gather(rows).is_not_null())


def where(values: pl.Series, condition: pl.Series) -> pl.Series:
    return pl.select(pl.when(condition).then(values)).to_series()


def settle(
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
