"""The top of a person's page: their own figures, as totals, a chart and favorites."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from likemind.data.entries import Times
from likemind.data.events import Events, Kind
from likemind.data.histories import Histories
from likemind.server.pages import figures
from likemind.server.pages.site import Favorite, Site


@dataclass
class Taste:
    """What one person's events say of them. It shows no figure that they did not give.

    Attributes:
        site: The request's view of the service.
        events: The person's log.
        genre_url: The address that choosing a genre leads to.
    """

    site: Site
    events: Events
    genre_url: Callable[[str], str]

    @cached_property
    def record(self) -> Histories:
        return self.site.record(self.events)

    @property
    def has_figures(self) -> bool:
        return self.site.has_figures and len(self.record.items) > 0

    @cached_property
    def charted(self) -> Histories:
        """The record, or without one the bare likes."""
        if len(self.record.items):
            return self.record
        return self.events.keep(self.events.of_kind(Kind.LIKE, Kind.PRESUMED_LIKE)).histories

    @cached_property
    def unused(self) -> Histories:
        """What is owned but was never used, add-ons aside."""
        history = self.events.histories
        return history.keep(history.only_owned & ~self.site.data.unlisted[history.items])

    @cached_property
    def returned(self) -> int:
        """How many items were sent back, with none of them kept."""
        sent_back = self.events.items[self.events.of_kind(Kind.RETURN)]
        sent_back = np.setdiff1d(sent_back, self.site.data.items.find(self.site.data.about.charges))
        return len(np.setdiff1d(sent_back, self.record.items))

    @cached_property
    def orders(self) -> Times | None:
        """When each order was placed, where the data is purchases with dates."""
        if not self.site.words.shop or self.site.latest_date is None:
            return None
        bought = self.events.keep(self.events.of_kind(Kind.USE))
        if bought.basket_times is None or not len(bought.items):
            return None
        _, firsts = np.unique(bought.basket_numbers, return_index=True)
        return bought.basket_times[firsts]

    @property
    def totals(self) -> list[tuple[str, str]]:
        """The headline figures, each with its label."""
        words = self.site.words
        values = self.record.values
        count = len(self.charted.items)
        verb = words.participle
        if count > len(values):
            verb = "liked" if self.events.of_kind(Kind.LIKE).any() else "in the library"
        totals = [(f"{count:,}", f"{words.item}{'' if count == 1 else 's'} {verb}")]
        if self.has_figures and words.ratings:
            totals.append((words.value(values.mean()), "average"))
        elif self.has_figures and words.unit:
            totals.append((words.value(values.sum()), "in all"))
        if self.orders is not None:
            totals.append((f"{len(self.orders):,}", "order" if len(self.orders) == 1 else "orders"))
        if self.returned:
            totals.append((f"{self.returned:,}", "returned"))
        if len(self.unused.items):
            totals.append((f"{len(self.unused.items):,}", f"never {words.participle}"))
        return totals

    @property
    def measure(self) -> str:
        """What the pie shares out."""
        words = self.site.words
        if not self.has_figures:
            return f"{words.item}s"
        return "ratings" if words.ratings else words.unit or "amount"

    @cached_property
    def pie(self) -> figures.Pie | None:
        """None where a pie would say nothing, or a timeline says more."""
        history = self.charted
        if not len(history.items):
            return None
        is_amount = self.has_figures and not self.site.words.ratings
        weights = history.values if is_amount else np.ones(len(history.items))
        pie = figures.pie(self.site.data, history, weights, self.genre_url)
        if pie.by != "genre" and (not self.has_figures or self.orders is not None or pie.is_mostly_gray):
            return None
        return pie

    @cached_property
    def columns(self) -> figures.Columns | None:
        """In place of a pie: activity over time, or else how the amounts are spread."""
        site = self.site
        record = self.record
        if self.pie or not len(record.items):
            return None
        items = f"{site.words.item}s"
        if site.latest_date is not None and record.times is not None:
            if self.orders is None:
                return figures.timeline(items, record.times, int(record.times.min()), site.latest_date)
            return figures.timeline("orders", self.orders, site.earliest_date, site.latest_date)
        if record.values.min() == record.values.max():
            return None
        by = self.measure if self.has_figures else "activity"
        return figures.Columns(items, by, figures.histogram(site.data, record.values))

    def favorites(self, n: int, genre: str) -> list[Favorite]:
        return self.site.favorites(self.in_genre(self.charted, genre), n)

    def in_genre(self, history: Histories, genre: str) -> Histories:
        """The entries of one genre, or all where none is chosen."""
        matrix, names = self.site.data.catalog.genres
        if genre not in names:
            return history
        return history.keep(matrix[history.items][:, [names.index(genre)]].toarray()[:, 0] > 0)
