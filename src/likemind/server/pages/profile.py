"""One person's page: a stored user, a few picked titles, or an uploaded library."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from likemind.data.cells import Cells
from likemind.data.histories import Histories
from likemind.models import ContentRidge
from likemind.recommender import Recommender, UserQueries
from likemind.server.pages import figures
from likemind.server.pages.site import Item, Site, url

LIST, SHELF, TABLE = 10, 6, 30  # how many cards, rows of a side list, and rows of a long table
VIEWS = {"neighbors": "user-pearson", "genres": "content-ridge"}


class Choices(BaseModel):
    """What the address says about the view."""

    view: Literal["", "neighbors", "genres"] = ""
    genre: str = ""
    variety: float = Field(0, ge=0, le=1)
    why: str = ""


@dataclass
class Profile:
    site: Site
    audience: UserQueries
    choices: Choices
    user: str = ""  # empty for a visitor's own history
    picked: bool = False  # titles were chosen with no hours or ratings
    library: str = ""  # an upload, which each request carries along because the server keeps none

    @property
    def history(self) -> Histories:
        return self.audience.histories

    @cached_property
    def record(self) -> Histories:
        """What was used, less bare likes: the typical value that stands in for one is not real."""
        history = self.history
        likes = self.site.data.items.find(item for item, kind in self._said.items() if kind == "like")
        stand_ins = np.isin(history.items, likes) & (history.values == history.scale.typical)
        return history.keep(history.used & ~stand_ins)

    @cached_property
    def recommender(self) -> Recommender:
        view = self.choices.view
        return self.site.recommender.using(VIEWS[view]) if view else self.site.recommender

    @cached_property
    def picks(self) -> list[str]:
        return self.site.data.items.text[self.history.items].to_list() if self.picked else []

    def url(self, **changes: Any) -> str:
        query = {"item": self.picks} | dict(self.choices) | changes
        return url("users" if self.user else "me", self.user, **query)

    def fields(self, **changes: Any) -> list[tuple[str, str]]:
        """What a form must send to stay on this view."""
        return parse_qsl(urlsplit(self.url(**changes)).query) + [("library", self.library)] * bool(
            self.library
        )

    @property
    def no_genre_view(self) -> str | None:
        return ContentRidge().missing_requirement(self.site.data)

    @cached_property
    def pie(self) -> figures.Pie:
        used = self.record
        weights = np.ones(len(used.items)) if self.site.words.ratings else used.values
        chosen = self.choices.genre
        return figures.pie(self.site.data, used, weights, lambda g: self.url(genre="" if g == chosen else g))

    @property
    def favorites(self) -> list[tuple[Item, float]]:
        history, (matrix, names) = self.record, self.site.data.catalog.genres
        if self.choices.genre in names:
            history = history.keep(
                matrix[history.items][:, [names.index(self.choices.genre)]].toarray()[:, 0] > 0
            )
        return self.site.favorites(history, SHELF)

    @property
    def cards(self) -> list[tuple[Item, dict[str, Any]]]:
        return self._cards(LIST, variety=self.choices.variety)

    @cached_property
    def unused(self) -> list[str]:
        """What is owned but was never used, add-ons aside."""
        owned = self.history.items[~self.history.used]
        return list(self.site.data.items.text.gather(owned[~self.site.data.unlisted[owned]]))

    @property
    def backlog(self) -> list[tuple[Item, dict[str, Any]]]:
        return self._cards(SHELF, allow=self.unused, include_seen=True) if self.unused else []

    def _cards(self, n: int, **controls: Any) -> list[tuple[Item, dict[str, Any]]]:
        data, genres = self.site.data, self.choices.genre or None
        table = self.recommender.recommend(self.audience, n, explain=True, genres=genres, **controls)
        numbers = data.items.find(table["item"])
        if "prediction" not in table and data.scale.feedback != "events":
            ratings, _ = self.recommender.ratings(self.audience.queries, Cells.from_table(numbers[None]))
            table = table.with_columns(prediction=pl.Series(data.scale.from_rating(ratings)))
        return list(zip(self.site.items(numbers), table.to_dicts(), strict=True))

    @property
    def genre_weights(self) -> list[tuple[str, float]]:
        """The regression's weight for each genre that the history has, highest first."""
        fitted, (matrix, names) = self.recommender.ranker, self.site.data.catalog.genres
        assert isinstance(fitted.model, ContentRidge)
        weights = fitted.model.weights(fitted.arrays, fitted.readable(self.audience.queries).histories)[0]
        tried = np.unique(matrix[self.history.items[self.history.used]].indices).tolist()
        return sorted(((names[at], float(weights[at])) for at in tried), key=lambda row: -row[1])

    @property
    def neighbors(self) -> list[tuple[dict[str, Any], list[tuple[Item, float]]]]:
        """The most similar users, each with their favorites among what both like."""
        if not len(self.history.items):
            return []
        liked, found = self.history.items[self.history.liked], []
        for row in self.site.recommender.similar_users(self.audience, SHELF).to_dicts():
            theirs = self.site.history(row["user"])
            shared = theirs.keep(theirs.liked & np.isin(theirs.items, liked))
            found.append((row, self.site.favorites(shared, 3, rare=True)))
        return found

    @cached_property
    def _said(self) -> dict[str, str]:
        """The last word on each known item, oldest first: "like", "use" (with a value) or "dismiss"."""
        given = self.site.service.feedback_of(self.user) if self.user else []
        known = self.site.data.items.find(row.item for row in given) >= 0
        return {
            row.item: "like" if row.kind == "use" and row.value is None else row.kind
            for row in compress(given, known)
        }

    @property
    def feedback(self) -> list[tuple[Item, str]]:
        """The latest likes and dismissals, so that each can be taken back."""
        latest = [item for item, kind in reversed(self._said.items()) if kind != "use"][:TABLE]
        return [(item, self._said[item.id]) for item in self.site.named(latest)]

    def why(self) -> dict[str, Any]:
        """One item's evidence: the weightiest rows, and the rest as a sum."""
        (item,) = self.site.items(np.array([self.site.data.titles.require(self.choices.why)]))
        explanation = self.recommender.explain(self.audience, item.id)
        table, scale = explanation.evidence.with_row_index(), self.site.data.scale
        rows = TABLE if "rating" in table else LIST  # a neighbor table is shown whole
        shown = table.top_k(rows, by=pl.col("contribution").abs()).sort("index").drop("index")
        in_units = [
            pl.Series(c, scale.from_rating(shown[c].to_numpy())) for c in ("rating", "mean") if c in shown
        ]
        rest = (
            table.height - shown.height,
            float(table["contribution"].sum()) - float(shown["contribution"].sum()),
        )
        return {
            "item": item,
            "explanation": explanation,
            "evidence": shown.with_columns(in_units),
            "rest": rest,
        }
