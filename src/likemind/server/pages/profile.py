"""One person's page: a stored user, a few picked titles, or an uploaded library."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from pydantic import BaseModel, Field

from likemind.data.cells import Cells
from likemind.data.histories import Histories
from likemind.errors import InputError
from likemind.kernels.arrays import Array
from likemind.models import ContentRidge
from likemind.recommender import Recommender, UserQueries
from likemind.server.pages.site import FAVORITES_SHOWN, Item, Site, UserCard, url
from likemind.server.pages.taste import Taste

LIST = 10  # cards in the main list
ROW = 5  # cards in a further row
SHELF = 6  # entries of a side list
FEWEST_FIGURES = 5  # of a person's own, for a prediction to be more than an echo of one of them
FALL_BACKS = frozenset({"popular", "trending"})


class View(NamedTuple):
    """A way of recommending: a founding method, and its nearest kin for a history that it cannot read."""

    founding: str
    without_figures: str


VIEWS = {"neighbors": View("user-pearson", "user-knn"), "genres": View("content-ridge", "content")}


class Choices(BaseModel):
    """What the address says about the view."""

    view: Literal["", "neighbors", "genres"] = ""
    genre: str = ""
    variety: float = Field(0, ge=0, le=1)
    why: str = ""


class Card(NamedTuple):
    item: Item
    reason: str
    source: str
    is_stand_in: bool
    prediction: float | None = None


@dataclass
class Profile:
    """The lists of one person under the choices of one address.

    Attributes:
        site: The request's view of the service.
        asked: The person's query.
        choices: What the address says.
        user: A stored user's id. It is empty for a visitor.
        picks: What a visitor picked, which lives in the address: ids, and names that match nothing.
        library: A visitor's library, packed. Each request carries it along, as the server keeps none.
    """

    site: Site
    asked: UserQueries
    choices: Choices
    user: str = ""
    picks: list[str] = field(default_factory=list)
    library: str = ""

    @classmethod
    def of_nobody(cls, site: Site) -> Self:
        """The page of a visitor who has given nothing."""
        return cls(site, site.recommender.queries_for(history=[]), Choices())

    @property
    def history(self) -> Histories:
        return self.asked.histories

    @cached_property
    def taste(self) -> Taste:
        def genre_url(genre: str) -> str:
            return self.url(genre="" if genre == self.choices.genre else genre) + "#list"

        return Taste(self.site, self.asked.queries.events, genre_url)

    # Addresses

    def url(self, **changes: Any) -> str:
        """The address of this page, with some of its choices changed."""
        query = {"item": self.picks} | dict(self.choices) | changes
        return url("users" if self.user else "me", self.user, **query)

    def fields(self, **changes: Any) -> list[tuple[str, str]]:
        """What a form must send to stay on this view."""
        fields = parse_qsl(urlsplit(self.url(**changes)).query)
        return [*fields, ("library", self.library)] if self.library else fields

    # Views

    @property
    def views(self) -> list[str]:
        """The views that this data can fill."""
        data = self.site.data
        possible = {
            "": True,
            "neighbors": len(data.users) > 1,
            "genres": ContentRidge().missing_requirement(data) is None,
        }
        return [view for view, is_possible in possible.items() if is_possible]

    @cached_property
    def recommender(self) -> Recommender:
        """The served one, or that of the chosen view."""
        served = self.site.recommender
        if not self.choices.view:
            return served
        if self.choices.view not in self.views:
            raise InputError(f"This data has no {self.choices.view} to recommend by.")
        view = VIEWS[self.choices.view]
        # Both founding methods compare a person's figures with each other. Order sizes are no such figures.
        if (
            len(np.unique(self.taste.record.values)) > 1
            and self.site.has_figures
            and not self.site.words.shop
        ):
            founding = served.using(view.founding)
            if founding.ranker.top(self.asked.queries, 1, self.asked.queries.barred()).numbers[0, 0] >= 0:
                return founding
        return served.using(view.without_figures)

    @property
    def genre_weights(self) -> list[tuple[str, float]]:
        """Under the regression, its weight for each genre that the history has, highest first."""
        fitted = self.recommender.ranker
        if self.choices.view != "genres" or not isinstance(fitted.model, ContentRidge):
            return []
        matrix, names = self.site.data.catalog.genres
        weights = fitted.model.weights(fitted.arrays, fitted.readable(self.asked.queries).histories)[0]
        tried = np.unique(matrix[self.history.items[self.history.used]].indices).tolist()
        return sorted(((names[genre], float(weights[genre])) for genre in tried), key=lambda row: -row[1])

    # Lists

    @property
    def controls(self) -> dict[str, Any]:
        """Those of the main list."""
        return {"genres": self.choices.genre or None, "variety": self.choices.variety}

    @cached_property
    def cards(self) -> list[Card]:
        cards = self._cards(self.recommender, LIST, **self.controls)
        predictions = self.predictions(self.site.data.items.find(card.item.id for card in cards))
        return [card._replace(prediction=value) for card, value in zip(cards, predictions, strict=True)]

    @cached_property
    def unused(self) -> Array:
        """The items of the chosen genre that are owned but were never used."""
        return self.taste.in_genre(self.taste.unused, self.choices.genre).items

    @property
    def backlog(self) -> list[Card]:
        """The best bets among the unused items."""
        if not len(self.unused):
            return []
        ids = self.site.data.items.text[self.unused]
        return self._cards(self.recommender, SHELF, allow=ids, include_seen=True)

    @property
    def buy_again(self) -> list[Card]:
        if not self.site.words.shop or not len(self.taste.record.items):
            return []
        return self._cards(self.site.recommender, ROW, only_seen=True)

    def trending(self, beside: Sequence[Card] = ()) -> list[Card]:
        """What sells now, apart from what is shown beside it."""
        if not self.site.words.shop or self.site.latest_date is None:
            return []
        shown = [card.item.id for card in beside]
        return self._cards(self.site.recommender.using("trending"), ROW, exclude=shown)

    def _cards(self, recommender: Recommender, n: int, **controls: Any) -> list[Card]:
        controls.setdefault("genres", self.choices.genre or None)
        table = recommender.recommend(self.asked, n, explain=True, **controls)
        # Rows by content are part of the served list, but no neighbor's advice.
        stand_ins = FALL_BACKS | {"content"} if self.choices.view == "neighbors" else FALL_BACKS
        return [
            Card(item, reason, source, is_stand_in=source in stand_ins and source != recommender.model.name)
            for item, reason, source in zip(
                self.site.items_by_id(table["item"]), table["reason"], table["source"], strict=True
            )
        ]

    def predictions(self, items: Array) -> list[float | None]:
        """The rating or amount to expect of each item, or None where such a figure would mean nothing."""
        words = self.site.words
        is_meaningful = self.site.has_figures and not words.shop and (words.ratings or words.unit)
        if not is_meaningful or len(self.taste.record.items) < FEWEST_FIGURES:
            return [None] * len(items)
        ratings = self.recommender.ratings(self.asked.queries, Cells.repeated(items, 1)).values
        return list(self.site.data.scale.from_rating(ratings).tolist())

    @property
    def neighbors(self) -> list[UserCard]:
        """The most similar users, each with their favorites among what both like."""
        site = self.site
        if not len(self.history.items):
            return []
        mine = self.taste.charted
        people = []
        for user, likeness in site.recommender.similar_users(self.asked, SHELF)["user", "score"].rows():
            theirs = site.record_of(user)
            in_common = int(np.isin(theirs.items, mine.items).sum())
            both_like = theirs.keep(theirs.liked & np.isin(theirs.items, mine.items[mine.liked]))
            figures = f"{likeness:.0%} alike"
            if in_common:
                figures += f" · {site.words.items(in_common)} in common"
            elif not len(mine.items):
                figures += ", by what you both own"
            people.append(UserCard(user, figures, site.favorites(both_like, FAVORITES_SHOWN, rare=True)))
        return people

    @property
    def like_kind(self) -> str:
        """The feedback that the heart sends. Among a shop's plain events, a bare `use` is a purchase."""
        return "like" if self.site.words.shop and self.site.data.scale.feedback == "events" else "use"

    @property
    def feedback(self) -> list[tuple[Item, str]]:
        """Each item that the user last liked or dismissed, latest first, so that any can be taken back."""
        said: dict[str, str | None] = {}
        for event in reversed(self.site.service.feedback_of(self.user)):
            is_like = event.kind == "like" or (event.kind == self.like_kind and event.value is None)
            label = "Liked" if is_like else "Not interested" if event.kind == "dismiss" else None
            said.setdefault(event.item, label)
        numbers = self.site.data.items.find(said).tolist()
        return [
            (self.site.item(number), label)
            for number, label in zip(numbers, said.values(), strict=True)
            if number >= 0 and label
        ]
