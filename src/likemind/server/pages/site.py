"""What every page is made of: the recommender of the moment, its items and users, and the templates."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import numpy as np
from fastapi import Request
from fastapi.responses import HTMLResponse

from likemind import charts
from likemind.data.catalog import PRICE
from likemind.data.entries import Mask
from likemind.data.events import Events, Kind
from likemind.data.histories import Histories
from likemind.errors import InputError, spell
from likemind.kernels.arrays import Array
from likemind.recommender.explain.words import Words, counted, is_date
from likemind.recommender.search import search
from likemind.server.pages import covers
from likemind.server.service import service_of

FULL_HISTORY = 20  # items, which make a good page for a sample user
FAVORITES_SHOWN = 3  # under a user's name


def url(kind: str, id: object = "", **query: Any) -> str:
    """The page of a user or an item. Browsers and routers mangle a few ids in a path, but not in a query."""
    text = str(id)
    if text in (".", "..") or not text.isprintable():
        query = {"id": text} | query
        text = ""
    asked = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    path = "/me" if kind == "me" else f"/{kind}/{quote(text, safe='')}"
    return f"{path}?{asked}" if asked else path


TEMPLATES = charts.templates("likemind.server.pages")
TEMPLATES.globals |= {"url": url, "tile": covers.tile, "counted": counted, "exp": exp}


def render(page: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(f"{page}.html").render(context), status)


def for_visitor(problem: InputError | str) -> str:
    """A message without its advice about options, which a visitor cannot give."""
    message = problem.message if isinstance(problem, InputError) else problem
    return spell(message, lambda name, value: None)


@dataclass(frozen=True)
class Item:
    """An item as a page shows it."""

    id: str
    title: str
    genres: list[str]
    description: str | None
    link: str | None
    image: str | None
    popularity: int


class Favorite(NamedTuple):
    item: Item
    value: float


class UserCard(NamedTuple):
    """A user's card: their id, one line of figures, and a few titles."""

    user: str
    figures: str
    favorites: list[Favorite]


class Site:
    """One request's view of the service. The recommender is read once, as it may be replaced at any time."""

    def __init__(self, request: Request) -> None:
        self.service = service_of(request)
        self.path = request.url.path
        self.recommender = self.service.recommender
        self.data = self.recommender.data
        self.words = Words.of(self.data)

    def render(self, page: str, status: int = 200, **context: Any) -> HTMLResponse:
        return render(page, status, site=self, path=self.path, words=self.words, **context)

    @property
    def has_figures(self) -> bool:
        """Whether the values are worth showing: ratings or amounts, and not all the same."""
        scale = self.data.scale
        return scale.feedback != "events" and scale.low < scale.high

    @cached_property
    def latest_date(self) -> int | None:
        """When the data ends, or None if it has no dates."""
        times = self.data.events.times
        if times is None or not len(times):
            return None
        latest = int(times.max())
        return latest if is_date(latest) else None

    @property
    def earliest_date(self) -> int:
        """When data that has dates begins."""
        assert self.data.events.times is not None
        return int(self.data.events.times.min())

    # Items

    def items(self, numbers: Iterable[int]) -> list[Item]:
        return [self.item(int(number)) for number in numbers]

    def item(self, number: int) -> Item:
        row = self.data.catalog.table.row(number, named=True)
        item_id = self.data.items.text[number]
        untitled = f"{self.words.item.capitalize()} {item_id}" if item_id.isdigit() else item_id
        link, image = covers.addresses(row["link"], row["image"], row["appid"])
        popularity = int(self.data.popularity[number])
        return Item(
            item_id,
            row["title"] or untitled,
            row["genres"] or [],
            row["description"],
            link,
            image,
            popularity,
        )

    def price(self, number: int) -> Any:
        """An item's `price` property, of whatever type it has, or None."""
        catalog = self.data.catalog
        return next(
            (catalog.table[name][number] for name in catalog.properties if name.lower() == PRICE), None
        )

    def items_by_id(self, ids: Iterable[object]) -> list[Item]:
        """Those of the ids that the catalog has."""
        numbers = self.data.items.find(ids)
        return self.items(numbers[numbers >= 0])

    def visible(self, numbers: Array) -> Mask:
        hidden = self.recommender.hidden
        return np.ones(len(numbers), np.bool_) if hidden is None else ~hidden[numbers]

    def popular(self, n: int) -> list[Item]:
        """The most used items, or on a site without history any."""
        used = self.data.popularity > 0
        listed = ~(self.data.unlisted | self.data.withdrawn)
        numbers = np.flatnonzero(listed & used if used.any() else listed)
        return self.items(numbers[self.visible(numbers)][:n])

    def search(self, query: str, n: int) -> tuple[list[str], list[Item]]:
        """The users and the items that match some typed text."""
        found = search(self.recommender, query, n)
        return found["users"], self.items_by_id(row["item"] for row in found["items"])

    # Users

    def record(self, events: Events) -> Histories:
        """What was rated, played or bought and kept, in the users' own figures. Every count is of this.

        It leaves out bare likes, views, what is only owned, and charges such as postage.
        """
        given = events.keep(events.of_kind(Kind.USE, Kind.RETURN)).histories
        charges = self.data.items.find(self.data.about.charges)
        return given.keep(given.used & ~np.isin(given.items, charges))

    def record_of(self, user: object) -> Histories:
        return self.record(self.recommender.queries_for(user).queries.events)

    def favorites(self, history: Histories, n: int, *, rare: bool = False) -> list[Favorite]:
        """A history's n highest entries. Ties go to the best known, or to the `rare`."""
        shown = history.keep(self.visible(history.items))
        best = np.lexsort((-shown.items if rare else shown.items, -shown.values))[:n]
        return list(map(Favorite, self.items(shown.items[best]), shown.values[best].tolist(), strict=True))

    def people(self, users: Iterable[str]) -> list[UserCard]:
        people = []
        for user in users:
            record = self.record_of(user)
            count = f"{self.words.items(len(record.items))} {self.words.participle}"
            people.append(UserCard(user, count, self.favorites(record, FAVORITES_SHOWN)))
        return people

    @property
    def history_lengths(self) -> Array:
        """How many items each user has. A deleted one has none."""
        lengths: Array = self.data.histories.lengths.copy()
        lengths[self.recommender.erased_users] = 0
        return lengths

    def some_users(self, n: int, seed: int | None = None) -> list[str]:
        """Users drawn among those with full histories, or else among those with the longest."""
        lengths = self.history_lengths
        longest = np.sort(lengths)[-3 * n :]
        pool = np.flatnonzero(lengths >= max(1, longest.min(initial=FULL_HISTORY)))
        drawn = np.random.default_rng(seed).choice(pool, min(n, len(pool)), replace=False)
        return list(self.data.users.text.gather(drawn))
