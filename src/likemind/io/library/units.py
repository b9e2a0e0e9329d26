"""The units in which people write values: in a column's name, and in cells such as "1h 30m" or "8/10"."""

import re
from typing import NamedTuple

import polars as pl

from likemind.data.scale import PER_HOUR
from likemind.io.infer import cells, names
from likemind.io.options import ReadOptions
from likemind.io.table import Table

_RATING = f"{names.RATINGS}|(my|your|user)?score"
_NUMBER = r"[-+]?[.,]?\d[\d.,]*"
_DURATION = (
    rf"^~?(?:(?P<hours>{_NUMBER}?)\+? ?h(?:ours?|rs?)?\.?,? ?)?"
    rf"(?:(?P<minutes>{_NUMBER}) ?m(?:in(?:ute)?s?)?\.?)?(?: played| on record)?$"
)
_CLOCK = r"^(\d+):([0-5]\d)(?::[0-5]\d)?$"
_OUT_OF = r" ?(?:/|out of) ?(\d+)(?: stars)?"
_WORD = r" ?(?:stars?|plays?|times|x|\+)$"
_STARS = r"^[★⭐]*½?☆*$"
_AS_EMOJI = "\ufe0f"  # follows each star that a phone types


class Quantities(NamedTuple):
    """A column's numbers, null where a cell is empty and NaN where it holds something else.

    Attributes:
        numbers: In `unit`.
        unit: The column's own, or else the one that its cells name.
        top_rating: The best rating, where the heading or the cells tell it.
    """

    numbers: pl.Series
    unit: str
    top_rating: float | None = None


def unit_of(heading: str) -> str:
    """The unit that a column's name tells, as a `LibraryLayout` has it."""
    unit = names.unit_of(heading)
    if unit == "stars" or names.fits(re.sub(f"(?i){_OUT_OF}", "", heading), _RATING):
        return "rating"
    return "" if unit == "units" else unit


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number, with or without a unit."""
    forms = (rf"{_NUMBER}(?:e[-+]?\d+)?(?:{_OUT_OF}|{_WORD})?", _DURATION, _CLOCK, _STARS)
    return any(re.fullmatch(form, cell.lower()) for form in forms)


def read_quantities(table: Table, column: str, unit: str, options: ReadOptions) -> Quantities:
    """Read a column of values.

    Args:
        table: The library.
        column: The column.
        unit: That of a cell that names none.
        options: For the decimal mark.
    """
    written = table.column(column)
    stated_top = re.search(rf"(?i)(?:{_OUT_OF}|\b[01] ?(?:-|to) ?(\d+))\W*$", table.names[column])
    top_rating = float(stated_top[1] or stated_top[2]) if stated_top else None
    if written.dtype != pl.String:
        return Quantities(cells.numbers(table, written, options), unit, top_rating)
    text = (
        cells.stated(table.text(written))
        .str.to_lowercase()
        .str.replace(_CLOCK, "${1}h ${2}m")
        .str.replace_all(_AS_EMOJI, "")
        .str.replace(r"(\d) ?½", "${1}.5")
    )
    durations = text.str.extract_groups(_DURATION).struct.unnest()
    is_duration = durations["hours"].is_not_null() | durations["minutes"].is_not_null()
    is_stars = text.str.contains(_STARS).fill_null(False)
    tops = text.str.extract(f"{_OUT_OF}$").cast(pl.Float64).replace(0, None)

    # All parts are read as one column, so that they agree on the decimal mark.
    bare = cells.where(text.str.replace(f"{_OUT_OF}$|{_WORD}", ""), ~is_duration & ~is_stars)
    leading = bare.fill_null(durations["hours"]).fill_null(cells.where(durations["minutes"], is_duration))
    numbers = cells.numbers(table, leading, options)
    if is_duration.any():
        unit = unit if unit in PER_HOUR else "hours"
        minutes = durations["minutes"].cast(pl.Float64, strict=False).fill_null(0)
        hours = (numbers + minutes / 60).zip_with(durations["hours"].is_not_null(), numbers / 60)
        return Quantities((hours * PER_HOUR[unit]).zip_with(is_duration, numbers), unit)
    if is_stars.any():
        stars = text.str.count_matches("[★⭐]") + text.str.count_matches("½") / 2
        return Quantities(stars.zip_with(is_stars, numbers), "rating", top_rating or 5)
    if tops.count():
        top_rating = top_rating or tops.drop_nulls()[0]
        return Quantities(numbers * (top_rating / tops).fill_null(1), "rating", top_rating)
    return Quantities(numbers, unit, top_rating)
