"""The units in which people write values: in a column's name, and in cells such as "1h 30m" or "8/10"."""

import re
from typing import NamedTuple

import polars as pl

from likemind.io.infer import cells
from likemind.io.infer.names import RATINGS, SECONDS, UNITS, fits
from likemind.io.known.library_layout import Unit
from likemind.io.options import ReadOptions
from likemind.io.table import Table

PER_HOUR = {"hours": 1, "minutes": 60, "seconds": 3_600, "milliseconds": 3_600_000}
VERDICT = "(is)?(liked?|recommend(ed)?)|votedup"  # the name of a column of yes and no

_HEADINGS: dict[Unit, str] = {
    "rating": f"{RATINGS}|(my|your|user)?score",
    "minutes": UNITS["minutes"],
    "seconds": SECONDS,
    "milliseconds": "msplayed|(duration|playtime)?(ms|milliseconds)",
    "hours": UNITS["hours"],
    "plays": UNITS["plays"],
}
_NUMBER = r"[-+]?[.,]?\d[\d.,]*"
_DURATION = (
    rf"^~?(?:(?P<hours>{_NUMBER}?)\+? ?h(?:ours?|rs?)?\.?,? ?)?"
    rf"(?:(?P<minutes>{_NUMBER}) ?m(?:in(?:ute)?s?)?\.?)?(?: played| on record)?$"
)
_CLOCK = r"^(\d+):([0-5]\d)(?::[0-5]\d)?$"
_OUT_OF = r" ?(?:/|out of) ?(\d+)(?: stars)?"
_WORD = r" ?(?:stars?|plays?|times|x|\+)$"
_BLANKS = ["-", "?", "n/a", "na", "nan", "none", "null", "unknown", "unrated"]
_STARS = r"^[★⭐]*½?☆*$"


class Quantities(NamedTuple):
    """A column's numbers, null where a cell is empty and NaN where it holds something else.

    Attributes:
        numbers: In `unit`.
        unit: The column's own, or else the one that its cells name.
        top_rating: The best rating, where the heading or the cells tell it.
    """

    numbers: pl.Series
    unit: Unit
    top_rating: float | None = None


def unit_of(heading: str) -> Unit:
    """The unit that a column's name tells. One in brackets counts first: "Playtime (minutes)"."""
    notes = re.findall(r"[(\[](?:in )?([^)\]]+)", heading)
    for text in (*notes, re.sub(f"(?i){_OUT_OF}", "", heading)):
        for unit, pattern in _HEADINGS.items():
            if fits(text, pattern) or text.lower() == {"hours": "h", "minutes": "min"}.get(unit):
                return unit
    return ""


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number, with or without a unit."""
    forms = (rf"{_NUMBER}(?:e[-+]?\d+)?(?:{_OUT_OF}|{_WORD})?", _DURATION, _CLOCK, _STARS)
    return any(re.fullmatch(form, cell.lower()) for form in forms)


def read_quantities(table: Table, column: str, unit: Unit, options: ReadOptions) -> Quantities:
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
        table.text(written)
        .str.to_lowercase()
        .str.replace(_CLOCK, "${1}h ${2}m")
        .str.replace_all("\ufe0f", "")
    )
    text = text.replace(_BLANKS, None).str.replace(r"(\d) ?½", "${1}.5")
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
