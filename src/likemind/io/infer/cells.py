"""Columns of ids and numbers, as people and programs write them."""

import polars as pl
lazy from jinja2.filters import do_striptags

from likemind.data.ids import number
from likemind.errors import InputError, option
from likemind.io.options import ReadOptions
from likemind.io.table import Table

FLOAT32_DIGITS = 7
TRUTH_WORDS = [("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y")]
NO_AND_YES = [("0", "1"), *TRUTH_WORDS]
TOTAL = r"(?i)^(?:(?:grand )?totals?|sum):?$"  # heads a spreadsheet's last row or column
# What programs write in an empty cell: marks that nothing is called, and words that could also be a name.
MISSING_MARK = (
    r"(?i)^(?:\((?:not set|not provided|none|other|blank|null|unknown)\)|<na>|<null>|\[deleted\]"
    r"|#(?:n/a|ref!|value!|div/0!|num!|null!|name\?))$"
)
MISSING_WORD = r"(?i)^(?:n/?a|nan|-?inf|null|nil|none|undefined|unknown|unrated|missing|tb[ad]|-+|\?)$"
MISSING = f"(?:{MISSING_MARK})|(?:{MISSING_WORD})"

_TRUTH_VALUES = {word: str(value) for pair in NO_AND_YES for value, word in enumerate(pair)}
_CURRENCY = r"(?:(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|chf|[ac][ua]d|jpy|inr|[sn][eo]k|dkk|pln|kr\.?|zł|%)\s*)?"
_MONEY = rf"^([-+(]?){_CURRENCY}([-+]?[\d.,]+)\s*{_CURRENCY}([-)]?)$"
_ACCOUNTANTS_MINUS = r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$"  # (3) and 3-
_WITH_POINT = r"^[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[-+]?\d+)?$"
_WITH_COMMA = r"^[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[-+]?\d+)?$"


def ids(table: Table, cells: pl.Series) -> pl.Series:
    """Ids as text, null where missing. Among whole numbers, 17850.0 loses the .0 and NULL is missing."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        exact_up_to = 2 ** (24 if cells.dtype == pl.Float32 else 53)
        if (cells.abs() > exact_up_to).any():
            raise InputError(f"{table.name} holds long ids as floats, which lose digits. Load them as text.")
        if (cells == cells.round()).all():
            cells = cells.cast(pl.Int64)
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    text = table.text(cells)
    if text.str.contains(r"^(?:-?\d+(?:\.0+)?|NULL|NA|nan)$").all():
        return text.str.replace(r"\.0+$", "").replace("NULL", None)
    return _composed(text)


def prose(table: Table, cells: pl.Series) -> pl.Series:
    """Titles and descriptions, with plain spaces and with accents composed."""
    return _composed(table.text(cells)).str.replace_all("\xa0", " ", literal=True)


def without_markup(cells: pl.Series) -> pl.Series:
    """The text of cells that are known to hold HTML."""
    spaced = cells.cast(pl.String).str.replace_all(r"(?i)<(/?p|br|li|h\d|div|td)\b", " $0")
    return spaced.map_elements(do_striptags, pl.String)


def _composed(text: pl.Series) -> pl.Series:
    """Text in NFC. That is slow, and changes no letter that comes before the combining accents in Unicode."""
    return where(text, text.str.contains(r"[^\x00-\u02ff]")).str.normalize("NFC").fill_null(text)


def numbers(table: Table, cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Numbers, null where missing and NaN where a cell holds something else."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64)
        if cells.dtype == pl.Float32:
            values = values.round_sig_figs(FLOAT32_DIGITS)  # 3.7, not 3.70000005
        return values.fill_nan(None) if values.is_nan().any() else values
    written, rows = number(cells.cast(pl.String))  # few values, each read once
    text = _bare_numbers(written)
    point = text.str.replace_all(",", "").cast(pl.Float64, strict=False)
    comma = text.str.replace_all(".", "", literal=True).str.replace(",", ".").cast(pl.Float64, strict=False)
    readings = {
        "point": where(point, text.str.contains(_WITH_POINT)).gather(rows),
        "comma": where(comma, text.str.contains(_WITH_COMMA)).gather(rows),
    }
    usual = None if table.leans_to_decimal_comma or text.str.contains(",").any() else "point"
    values = settle(table, cells, readings, options.decimal or usual, "decimal")
    return where(values.fill_null(float("nan")), text.gather(rows).is_not_null())


def _bare_numbers(written: pl.Series) -> pl.Series:
    """Cells without currencies and spaces between thousands, and with a plain minus sign in front."""
    return (
        written.str.normalize("NFKC")
        .str.to_lowercase()
        .str.strip_chars()
        .replace("", None)
        .replace(_TRUTH_VALUES)
        .str.replace_all(r"(\d)[ '\u2019](\d{3})", "${1}${2}")
        .str.replace("\u2212", "-")
        .str.replace(_MONEY, "${1}${2}${3}")
        .str.replace(_ACCOUNTANTS_MINUS, "-${1}${2}")
    )


def stated(text: pl.Series) -> pl.Series:
    """Text with nulls in place of "n/a" and the like."""
    return where(text, ~text.str.contains(MISSING))


def where(values: pl.Series, condition: pl.Series) -> pl.Series:
    """The values where the condition holds, and null elsewhere."""
    return pl.select(pl.when(condition).then(values)).to_series()


def settle(
    table: Table, cells: pl.Series, readings: dict[str, pl.Series], given: str | None, option_name: str
) -> pl.Series:
    """Of two ways to read a column, take the one given, or the only one that fits some of its cells.

    Args:
        table: The table that the column is from.
        cells: The column as it was written.
        readings: Each way's values, null where it does not fit, under the option's value for that way.
        given: The way that the caller chose, if any.
        option_name: The option that chooses.
    """
    if given:
        return readings[given]
    one, other = readings.values()
    only_one_fits = (one.is_not_null() & other.is_null()).any()
    only_other_fits = (other.is_not_null() & one.is_null()).any()
    doubtful = (one != other).arg_true()
    if only_one_fits == only_other_fits and len(doubtful):
        row = doubtful[0]
        ways = " or ".join(option(option_name, way) for way in readings)
        raise InputError(f"{table.place(row)}: {cells[row]!r} can be read in two ways. Choose {ways}.")
    return other.fill_null(one) if only_other_fits else one.fill_null(other)
