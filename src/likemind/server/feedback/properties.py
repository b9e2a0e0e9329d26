"""Posted properties, which are JSON, as cells of the catalog's typed columns."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import polars as pl

from likemind.data.catalog import RESERVED_NAMES, Catalog
from likemind.errors import InputError
from likemind.io.infer.times import iso_moment

MAX_PROPERTIES = 200  # each is a column as long as the catalog

MOMENT = pl.Datetime("us")
LABELS = pl.List(pl.String)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?")
_IN_WORDS = {
    pl.Boolean(): "true or false",
    pl.Int64(): "a number",
    pl.Float64(): "a number",
    pl.Date(): "a date such as 2024-12-31",
    MOMENT: "a date such as 2024-12-31T18:00:00Z",
    pl.String(): "text",
    LABELS: "a list of text",
}
# A column takes the wider type once a value needs it: whole prices may be followed by 9.5.
_WIDER = {pl.Int64(): pl.Float64(), pl.Date(): MOMENT}


class PropertyTypes:
    """The name and type of each property: as in the catalog, or else as its first value shows."""

    def __init__(self, catalog: Catalog) -> None:
        self._names = {name.casefold(): name for name in catalog.properties}
        self.types = {name: catalog.table[name].dtype for name in catalog.properties if catalog.has(name)}

    def admit(self, name: str, value: Any) -> str:
        """Make room for a value, and return its column's name. Raise an InputError if it does not fit."""
        if name.casefold() in RESERVED_NAMES:
            raise InputError(f"{name!r} is a field of the item itself, and cannot be a property.")
        # Polars reads * and ^...$ as patterns of columns.
        if name == "*" or name.startswith("^") or not name.isprintable():
            raise InputError(f"{name!r} cannot name a property: it is *, begins with ^ or is not printable.")
        if name.casefold() not in self._names and len(self._names) >= MAX_PROPERTIES:
            raise InputError(f"The items may have {MAX_PROPERTIES} different properties at most.")
        column = self._names.setdefault(name.casefold(), name)
        if value is None:
            return column
        given = _type_of(value)
        held = self.types.setdefault(column, given)
        if _WIDER.get(held) == given:
            self.types[column] = given
        elif given not in (held, *_also_taken_by(held)):
            raise InputError(f"The property {column!r} is {_IN_WORDS[held]}, and {value!r:.60} is not.")
        return column

    def cells(self, column: str, values: Sequence[Any]) -> pl.Series:
        """Values that were admitted to a column, in its type."""
        dtype = self.types.get(column, pl.String())
        return pl.Series(column, [None if value is None else _cell(value, dtype) for value in values], dtype)


def _also_taken_by(dtype: pl.DataType) -> list[pl.DataType]:
    if dtype in (pl.String(), LABELS):
        return [pl.String(), pl.Date(), MOMENT]  # all of which are JSON text
    return [narrow for narrow, wide in _WIDER.items() if wide == dtype]


def _type_of(value: Any) -> pl.DataType:
    if isinstance(value, str):
        if _moment(value) is None:
            return pl.String()
        return pl.Date() if len(value) == len("2024-12-31") else MOMENT
    if isinstance(value, bool):
        return pl.Boolean()
    if isinstance(value, int):
        return pl.Int64()
    return pl.Float64() if isinstance(value, float) else LABELS


def _moment(text: str) -> datetime | None:
    return iso_moment(text) if _ISO_DATE.fullmatch(text) else None


def _cell(value: Any, dtype: pl.DataType) -> Any:
    if dtype == pl.Date:
        return date.fromisoformat(value)
    if dtype == MOMENT:
        return _moment(value)
    if dtype == LABELS and isinstance(value, str):
        return [value]
    return float(value) if dtype == pl.Float64 else value
