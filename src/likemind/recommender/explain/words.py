"""The words for users, items and values, which follow the data."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.entries import DAY, SECOND

TIME_UNITS = {"hours": " h", "minutes": " min", "seconds": " s", "milliseconds": " ms"}
NOUNS = {  # a user and an item, in each domain
    "games": ("player", "game"),
    "films": ("viewer", "film"),
    "products": ("customer", "product"),
    "items": ("user", "item"),
}
EARLIEST_DATE = 3650 * DAY  # counters are read as seconds since 1970, and so land in its first years
_VERBS = {"games": "played", "films": "watched", "products": "bought", "items": "chose"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Words:
    """How to speak of one data set.

    Attributes:
        user: "player", "viewer", "customer" or "user".
        item: "game", "film", "product" or "item".
        used: What a user did with an item, such as "played".
        ratings: Whether the values are ratings.
        unit: The values' unit, such as "hours". It is empty where none is known.
        shop: Whether the data is purchases.
        has_views: Whether counts of users take in those who only looked.
    """

    user: str
    item: str
    used: str
    ratings: bool
    unit: str
    shop: bool = False
    has_views: bool = False

    @classmethod
    def of(cls, data: Dataset) -> Words:
        scale = data.scale
        domain = data.about.domain
        user, item = NOUNS[domain]
        ratings = scale.feedback == "ratings"
        shop = domain == "products" and not ratings
        used = "rated" if ratings else "played" if scale.unit == "plays" else _VERBS[domain]
        unit = scale.unit or ("units" if shop and scale.feedback == "amounts" else "")
        strengths = {weight for weight in data.about.event_weights.values() if weight > 0}
        return cls(user, item, used, ratings, unit, shop, has_views=shop and len(strengths) > 1)

    def value(self, value: float) -> str:
        """A rating or an amount as people say it: "30 h", "4.5 stars"."""
        number = f"{value:,.0f}" if abs(value) >= 10 else f"{round(value, 1 if abs(value) >= 1 else 2):g}"
        unit = self.unit.removesuffix("s") if number == "1" else self.unit
        return number + TIME_UNITS.get(self.unit, f" {unit}".rstrip())

    @property
    def participle(self) -> str:
        """As in "most played" and "never played"."""
        return "used" if self.used == "chose" else self.used

    @property
    def had(self) -> str:
        """What a user did with an item of which they gave no opinion and no amount."""
        return {"film": "watched", "game": "own"}.get(self.item, "have")

    @property
    def liked(self) -> str:
        """What the users who count toward an item's popularity did with it."""
        return "liked" if self.ratings else "viewed or bought" if self.has_views else self.used

    def users(self, count: int) -> str:
        return counted(count, self.user)

    def items(self, count: int) -> str:
        return counted(count, self.item)


def counted(count: int, noun: str) -> str:
    """As in "1 game" and "1,200 games"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def how_often(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def is_date(time: int) -> bool:
    """False for a time that only gives an order, such as the number of a visit."""
    return bool(time >= EARLIEST_DATE)


def date_of(time: int) -> str:
    """The day of a time in nanoseconds since 1970, as in "9 Dec 2011"."""
    day = _EPOCH + timedelta(seconds=int(time) // SECOND)
    return f"{day.day} {day:%b %Y}"


def title_of(data: Dataset, item: int) -> str:
    """An item's title, or else its id. A bare number gets a noun, or a sentence would read "you chose 51"."""
    item_id = data.items.text[item]
    untitled = f"{Words.of(data).item} {item_id}" if item_id.isdigit() else item_id
    return str(data.catalog.table["title"][item] or untitled)


def titles(data: Dataset, items: pl.Series) -> list[pl.Series]:
    """A result table's column of titles, if the catalog has any. An id stands in for a missing one."""
    return [data.titles_or_ids[items]] if data.catalog.has("title") else []
