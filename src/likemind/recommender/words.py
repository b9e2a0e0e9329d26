"""The words for users, items and values, which follow the data."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.dataset import Dataset

TIME_UNITS = {"hours": " h", "minutes": " min"}


@dataclass(frozen=True)
class Words:
    user: str
    item: str
    used: str  # "played"
    ratings: bool
    unit: str  # "hours", or empty for plain events

    @classmethod
    def of(cls, data: Dataset) -> "Words":
        scale, domain = data.scale, data.about.domain
        user, item = {"games": ("player", "game"), "films": ("viewer", "film"), "items": ("user", "item")}[
            domain
        ]
        ratings = scale.feedback == "ratings"
        played = domain == "games" or scale.unit == "plays"
        used = "rated" if ratings else "played" if played else "watched" if domain == "films" else "chose"
        return cls(user, item, used, ratings, scale.unit)

    def value(self, value: float) -> str:
        """A rating or an amount as people say it: "30 h", "4.5 stars"."""
        number = f"{value:,.0f}" if abs(value) >= 10 else f"{round(value, 1 if abs(value) >= 1 else 2):g}"
        unit = self.unit.removesuffix("s") if number == "1" else self.unit
        return number + TIME_UNITS.get(self.unit, f" {unit}".rstrip())

    @property
    def participle(self) -> str:
        """As in "most played" and "never played"."""
        return "used" if self.used == "chose" else self.used

    def users(self, count: int) -> str:
        return _counted(count, self.user)

    def items(self, count: int) -> str:
        return _counted(count, self.item)


def titles(data: Dataset, items: NDArray[np.integer]) -> list[pl.Series]:
    """A result table's column of titles, if the catalog has any. An id stands in for a missing one."""
    if not data.catalog.has("title"):
        return []
    found = data.catalog.table["title"][items]
    return [found.fill_null(data.items.text[items]) if found.has_nulls() else found]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
