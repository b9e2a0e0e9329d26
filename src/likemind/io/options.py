"""The options that settle how a table is read, declared once for Python and the command line."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from math import isfinite
from numbers import Real
from typing import Any, Literal, get_args, get_origin

from likemind.errors import InputError, option

NONE = "none"  # in place of a column or a list of ids
ITEM_TABLE_ROLES = ("id", "title", "genres", "tags", "description", "link", "image")
# These options mean nothing for a personal library or a table of pairs.
LOG_OPTIONS = ("basket_col", "status_col", "items_col", "layout", "placeholders", "charges")
_LOG_ROLES = ("user", "item", "value", "time", "event", "basket", "status")
_NUMBER = r"\s*(-?(?:\d+(?:\.\d+)?|\.\d+))\s*"


def _option(help: str, metavar: str | None = None, repeatable: bool = False) -> Any:
    return field(default=None, metadata={"help": help, "metavar": metavar, "repeatable": repeatable})


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a matter to the reader. A column goes by its name, or by its number from 1."""

    user_col: str | None = _option("The column of user ids.", "NAME")
    item_col: str | None = _option("The column of item ids or titles.", "NAME")
    value_col: str | None = _option("The column of ratings or amounts, or 'none'.", "NAME")
    time_col: str | None = _option("The column of dates or times, or 'none'.", "NAME")
    event_col: str | None = _option(
        "The column of event types, such as view and purchase, or 'none'.", "NAME"
    )
    basket_col: str | None = _option("The column of orders or invoices, or 'none'.", "NAME")
    status_col: str | None = _option("The column that marks refunded or canceled orders, or 'none'.", "NAME")
    items_col: Mapping[str, str] | Sequence[str] | str | None = _option(
        f"A column of the item table, or 'none'. The roles are {', '.join(ITEM_TABLE_ROLES)}.",
        "ROLE=NAME",
        repeatable=True,
    )
    layout: Literal["long", "wide", "baskets", "user-lines"] | None = _option(
        "A row is one interaction, a user with a column an item, a basket's items, or a user and their items."
    )
    feedback: Literal["ratings", "amounts", "events"] | None = _option("What the values mean.")
    scale: tuple[float, float] | str | None = _option("The lowest and highest rating: 1-5.", "LOW-HIGH")
    event_weights: Mapping[str, float] | str | None = _option("Weights of event types: view=1,purchase=5.")
    placeholders: Sequence[object] | str | None = _option(
        "The user ids that stand for no one person, such as 0,guest. With 'none', every id is real.", "IDS"
    )
    charges: Sequence[object] | str | None = _option(
        "The items that are postage, fees or discounts and stay out of lists, or 'none'.", "IDS"
    )
    date_order: Literal["day-first", "month-first"] | None = _option("How to read 01/02/2024.")
    decimal: Literal["point", "comma"] | None = _option("The decimal mark: how to read 1,234.")
    header: Literal["yes", "no"] | None = _option("Whether the file's first row names its columns.")
    query: str | None = _option("The SQL query that gives the rows, when the data is a database URL.", "SQL")

    @classmethod
    def of(cls, options: Mapping[str, Any], *, for_log: bool = True) -> ReadOptions:
        """Check options that a caller gave by name, for a log or else for a library or a table of pairs."""
        types = {one.name: get_args(one.type)[0] for one in fields(cls)}
        for name, value in options.items():
            if name not in types:
                raise InputError(f"Unknown option {name!r}. The options are {', '.join(types)}.")
            if value is not None and name in LOG_OPTIONS and not for_log:
                raise InputError(
                    f"{option(name)} is for a log of many users, not for a library or for pairs."
                )
            choices = get_args(types[name]) if get_origin(types[name]) is Literal else None
            if choices and value is not None and value not in choices:
                raise InputError(f"{option(name)} must be one of {', '.join(choices)}, not {value!r}.")
        checked = cls(**options)
        if checked.rating_range and checked.feedback not in (None, "ratings"):
            raise InputError(
                f"{option('scale')} is for ratings, not for {option('feedback', checked.feedback)}."
            )
        return checked

    @property
    def for_item_table(self) -> ReadOptions:
        """The options that also hold for the item table."""
        return ReadOptions(items_col=self.items_col, date_order=self.date_order, decimal=self.decimal)

    @property
    def columns(self) -> dict[str, str]:
        """The column that the caller named for each role in a log."""
        named = {role: getattr(self, f"{role}_col") for role in _LOG_ROLES}
        return {role: str(name) for role, name in named.items() if name is not None}

    @property
    def item_columns(self) -> dict[str, str]:
        """The column that the caller named for each role in the item table."""
        given = self.items_col or {}
        if not isinstance(given, Mapping):
            texts = [given] if isinstance(given, str) else map(str, given)
            pairs = [pair.partition("=") for text in texts for pair in re.split(r",(?=\s*\w+=)", text)]
            given = {role.strip(): name.strip() for role, _, name in pairs}
        for role, name in given.items():
            if role not in ITEM_TABLE_ROLES or name == "":
                raise InputError(
                    f"{option('items_col')} takes ROLE=NAME, with a role among "
                    f"{', '.join(ITEM_TABLE_ROLES)}, not {role!r}."
                )
        return {role: str(name) for role, name in given.items()}

    def refuse_items_col(self) -> None:
        """Stop if the caller named columns of an item table, where there is none."""
        if self.item_columns:
            raise InputError(f"{option('items_col')} needs an item table. Give it as {option('items')}.")

    @property
    def stated_feedback(self) -> Literal["ratings", "amounts", "events"] | None:
        """What the caller said that the values mean. A scale says that they are ratings."""
        return "ratings" if self.scale is not None else self.feedback

    @property
    def rating_range(self) -> tuple[float, float] | None:
        """The lowest and highest rating, if the caller stated them."""
        if self.scale is None:
            return None
        text = " to ".join(map(str, self.scale)) if isinstance(self.scale, tuple | list) else str(self.scale)
        ends = re.fullmatch(rf"{_NUMBER}(?:-|\.\.|to|,|:){_NUMBER}", text)
        if not ends or float(ends[1]) >= float(ends[2]):
            raise InputError(f"{option('scale')} looks like 1-5, with the lowest first, not {self.scale!r}.")
        return float(ends[1]), float(ends[2])

    @property
    def weights(self) -> dict[str, float]:
        """The weights that the caller gave to event types."""
        given: Any = self.event_weights or {}
        try:
            if isinstance(given, str):
                pairs = (pair.split("=") for pair in given.split(","))
                given = {name: float(weight) for name, weight in pairs}
            if all(isinstance(weight, Real) and isfinite(weight) for weight in given.values()):
                return {str(name).strip().lower(): float(weight) for name, weight in given.items()}
        except ValueError, AttributeError:
            pass
        raise InputError(f"Event weights look like view=1,purchase=5, not {self.event_weights!r}.")


def listed_ids(given: object) -> list[str] | None:
    """The ids in an option such as `charges`. None if it was not given, and no ids for "none"."""
    if given is None:
        return None
    if isinstance(given, str):
        given = [] if given.lower() == NONE else given.split(",")
    return [str(one).strip() for one in (given if isinstance(given, Iterable) else [given])]
