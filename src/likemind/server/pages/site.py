"""What every page is made of: the recommender of the moment, its items and users, and the templates."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
from fastapi import Request
from fastapi.responses import HTMLResponse

from likemind import charts
from likemind.data.entries import Mask
from likemind.data.histories import Histories
from likemind.errors import InputError, spell
from likemind.kernels.arrays import Array
from likemind.recommender.search import search
from likemind.recommender.words import Words
from likemind.server.pages import covers
from likemind.server.service import service_of


def url(kind: str, id: object = "", **query: Any) -> str:
    """The page of a user or an item. Browsers and routers mangle a few ids in a path, but not in a query."""
    text = str(id)
    if text in (".", "..") or not text.isprintable():
        text, query = "", {"id": text} | query
    asked = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    path = "/me" if kind == "me" else f"/{kind}/{quote(text, safe='')}"
    return f"{path}?{asked}" if asked else path


TEMPLATES = charts.templates("likemind.server.pages")
TEMPLATES.globals |= {"url": url, "tile": covers.tile}


def render(page: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(f"{page}.html").render(context), status)


def for_visitor(error: InputError) -> str:
    """An error's message without its advice about options, which a visitor cannot give."""
    return spell(error.message, lambda name, value: None)


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    genres: list[str]
    description: str | None
    link: str | None
    image: str | None
    audience: int


class Site:
    """One request's view of the service. The recommender is read once, as it may be replaced at any time."""

    def __init__(self, request: Request) -> None:
        self.service, self.path = service_of(request), request.url.path
        self.recommender = self.service.recommender
        self.data = self.recommender.data
        self.words = Words.of(self.data)

    def render(self, page: str, status: int = 200, **context: Any) -> HTMLResponse:
        return render(page, status, site=self, path=self.path, words=self.words, **context)

    def items(self, numbers: Array) -> list[Item]:
        rows = self.data.catalog.table[numbers].iter_rows(named=True)
        return [
            Item(
                id,
                row["title"] or (f"{self.words.item.capitalize()} {id}" if id.isdigit() else id),
                row["genres"] or [],
                row["description"],
                covers.address(row["link"], covers.STEAM_PAGE, row["appid"]),
                covers.address(row["image"], covers.STEAM_COVER, row["appid"]),
                audience,
            )
            for id, row, audience in zip(
                self.data.items.text[numbers], rows, self.data.popularity[numbers].tolist(), strict=True
            )
        ]

    def named(self, ids: Iterable[object]) -> list[Item]:
        return self.items(self.data.items.find(ids))

    def search(self, query: str, n: int) -> tuple[list[str], list[Item]]:
        found = search(self.recommender, query, n)
        return found["users"], self.named(row["item"] for row in found["items"])

    def visible(self, numbers: Array) -> Mask:
        hidden = self.recommender.hidden
        return np.ones(len(numbers), np.bool_) if hidden is None else ~hidden[numbers]

    def favorites(self, history: Histories, n: int, *, rare: bool = False) -> list[tuple[Item, float]]:
        """A history's n highest entries, each with its value. Ties go to the best known, or to the `rare`."""
        kept = history.keep(history.used & self.visible(history.items))
        best = np.lexsort((-kept.items if rare else kept.items, -kept.values))[:n]
        return list(zip(self.items(kept.items[best]), kept.values[best].tolist(), strict=True))

    def history(self, user: object) -> Histories:
        return self.recommender.queries_for(user).histories

    def popular(self, n: int, but: Iterable[int] = ()) -> list[Item]:
        numbers = np.flatnonzero(self.data.popularity)
        return self.items(numbers[self.visible(numbers) & ~np.isin(numbers, list(but))][:n])

    @property
    def lengths(self) -> Array:
        """How many items each user has. A deleted one has none."""
        lengths: Array = self.data.histories.lengths.copy()
        lengths[self.recommender.erased_users] = 0
        return lengths

    def some_users(self, n: int, seed: int | None = None) -> list[str]:
        """Users drawn among those with enough of a history to make a good page, where there are any."""
        lengths = self.lengths
        pool = np.flatnonzero(lengths >= max(1, min(20, np.sort(lengths)[-3 * n :][0])))
        drawn = np.random.default_rng(seed).choice(pool, min(n, len(pool)), replace=False)
        return list(self.data.users.text.gather(drawn))
