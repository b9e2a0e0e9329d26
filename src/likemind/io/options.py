"""The options that settle how a table is read, declared once for Python and the command line."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from math import isfinite
from numbers import Real
from typing import Any, Literal, get_args, get_origin

from likemind.errors import InputError


def _option(help: str) -> Any:
    return field(default=None, metadata={"help": help})


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a matter to the reader. A column goes by its name, or by its number from 1."""

    user_col: str | None = _option("The column of user ids.")
    item_col: str | None = _option("The column of item ids or titles.")
    value_col: str | None = _option("The column of ratings or amounts, or 'none'.")
    time_col: str | None = _option("The column of dates or times, or 'none'.")
    event_col: str | None = _option("The column of event types, such as view and purchase, or 'none'.")
    feedback: Literal["ratings", "amounts", "events"] | None = _option("What the values mean.")
    event_weights: Mapping[str, float] | str | None = _option("Weights of event types: view=1,purchase=5.")
    date_order: Literal["day-first", "month-first"] | None = _option("How to read 01/02/2024.")
    decimal: Literal["point", "comma"] | None = _option("The decimal mark: how to read 1,234.")
    header: Literal["yes", "no"] | None = _option("Whether the file's first row names its columns.")
    query: str | None = _option("The SQL query that gives the rows, when the data is a database URL.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "ReadOptions":
        """Check options that a caller gave by name."""
        kinds = {option.name: get_args(option.type)[0] for option in fields(cls)}
        for name, value in options.items():
            if name not in kinds:
                raise InputError(f"Unknown option {name!r}. The options are {', '.join(kinds)}.")
            if get_origin(kinds[name]) is Literal and value not in (None, *get_args(kinds[name])):
                raise InputError(f"{name} must be one of {', '.join(get_args(kinds[name]))}, not {value!r}.")
        return cls(**options)

    @property
    def columns(self) -> dict[str, str]:
        """The column that the caller named for each role."""
        named = {role: getattr(self, f"{role}_col") for role in ("user", "item", "value", "time", "event")}
        return {role: str(name) for role, name in named.items() if name is not None}

    @property
    def weights(self) -> dict[str, float]:
        given: Any = self.event_weights or {}
        try:
            if isinstance(given, str):
                given = {name: float(weight) for name, weight in (p.split("=") for p in given.split(","))}
            if all(isinstance(weight, Real) and isfinite(weight) for weight in given.values()):
                return {str(name).strip().lower(): float(weight) for name, weight in given.items()}
        except (ValueError, AttributeError):
            pass
        raise InputError(f"Event weights look like view=1,purchase=5, not {self.event_weights!r}.")
