"""The sentence that says why an item is in a list. It quotes only figures that the user gave."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import DAY, Indices, Times
from likemind.data.events import Events, Kind
from likemind.data.queries import Queries
from likemind.models.base import Evidence
from likemind.recommender.explain.user_actions import UserActions
from likemind.recommender.explain.words import Words, is_date, title_of

SLIGHT_SHARE = 0.05  # of all that speaks for an item; below it, the leading item is only one of many
NEGLIGIBLE = 0.002  # of the rating scale: a hundredth of a star out of five is no preference
TREND_WINDOWS = {"week": 7 * DAY, "30 days": 30 * DAY, "year": 365 * DAY}
TREND_USERS = 3  # a window with fewer users shows no trend, and the next wider one is tried

_recent_users: WeakKeyDictionary[Events, dict[str, Indices]] = WeakKeyDictionary()


class Grounds(NamedTuple):
    """What one listed item's reason rests on.

    Attributes:
        item: The listed item.
        source: The name of the source that listed it.
        evidence: Its score, taken apart.
        cited: The item that the reason names, or -1. It is the listed item itself where that is a repeat.
        is_decisive: Whether the score is lower without the cited item.
    """

    item: int
    source: str
    evidence: Evidence
    cited: int
    is_decisive: bool = True


class Reasons:
    """Puts the grounds of one user's list into words."""

    def __init__(self, data: Dataset, query: Queries) -> None:
        self.data = data
        self.words = Words.of(data)
        self.events = query.events
        self.history = query.histories
        self.actions = UserActions(self.words, query.events)

    def of(self, grounds: Grounds) -> str:
        """One sentence, without its full stop."""
        if grounds.cited == grounds.item:
            return self.actions.sentence(grounds.item)
        reason = self._personal(grounds) or self._impersonal(grounds)
        if grounds.source == "new":
            return f"New. {reason}"
        return reason

    def _personal(self, grounds: Grounds) -> str | None:
        evidence = grounds.evidence
        if grounds.cited >= 0:
            return self._by_item(grounds)
        if evidence.by == "genres":
            return self._by_genre(evidence)
        if not len(evidence.numbers):
            return None
        reason = self._by_users(grounds) if evidence.by == "users" else None
        return reason or f"From your history as a whole: no {self.words.item} that you like stands out"

    def _by_item(self, grounds: Grounds) -> str:
        title = title_of(self.data, grounds.cited)
        if grounds.source == "context":
            used_together = grounds.evidence.columns["used_together"][grounds.evidence.contributions.argmax()]
            return f"Goes with {title}" if used_together else f"Resembles {title}"
        contributions = grounds.evidence.contributions
        is_slight = contributions.max() < SLIGHT_SHARE * contributions[contributions > 0].sum()
        if is_slight or not grounds.is_decisive:
            return f"From several of your {self.words.item}s, led by {title}"
        verb, figure, _ = self.actions.of(grounds.cited)
        if grounds.source == "new":
            return f"Resembles {title}, which you {verb} {figure}".rstrip()
        if self.words.ratings and not self.history.liked[self.actions.entry(grounds.cited)]:
            return f"Goes with {title}, which you {verb} {figure}"
        if figure[:1].isdigit() and title[-1:].isdigit():
            figure = f"({figure})"  # not "Apollo 13 5 stars"
        return f"Because you {verb} {title} {figure}".rstrip()

    def _by_users(self, grounds: Grounds) -> str | None:
        words = self.words
        evidence = grounds.evidence
        neighbors = words.users(evidence.among)
        if "rating" not in evidence.columns:
            theirs = self.data.histories.take(evidence.numbers)
            fans = theirs.liked[theirs.items == grounds.item].sum()
            return f"{fans} of the {neighbors} most like you {words.liked} it" if fans else None
        above = (evidence.contributions > 0).sum()
        if (evidence.columns["similarity"] < 0).any():
            return f"{above} of the {neighbors} whose taste says most about yours point above your usual"
        return f"{above} of {neighbors} like you {words.used} it {self._more} than their usual"

    def _by_genre(self, evidence: Evidence) -> str:
        if not len(evidence.numbers):
            return "Its genres are unknown, so it gets your usual"
        lowest, highest = self.data.scale.to_rating(np.array([self.data.scale.low, self.data.scale.high]))
        first = int(evidence.contributions.argmax())
        if evidence.contributions[first] <= NEGLIGIBLE * (highest - lowest):
            return "None of its genres stands out in your history"
        genre = int(evidence.numbers[first])
        kind = f"{self.data.catalog.genres.names[genre]} {self.words.item}s"
        if self._favors(genre):
            return f"Because you {self.words.used} {kind} {self._more} than others"
        return f"Your history as a whole leans toward {kind}"

    def _favors(self, genre: int) -> bool:
        """Whether the user's own figures are higher in a genre. A positive weight does not prove it."""
        given = self.history.used & ~np.isnan(self.events.stated)
        ratings = self.data.scale.to_rating(self.events.stated[given])
        in_genre = self.data.catalog.genres.matrix[self.history.items[given]][:, [genre]].toarray()[:, 0] > 0
        if in_genre.all() or not in_genre.any():
            return False
        return bool(ratings[in_genre].mean() > ratings[~in_genre].mean())

    @property
    def _more(self) -> str:
        return "higher" if self.words.ratings else "more"

    def _impersonal(self, grounds: Grounds) -> str:
        data = self.data
        words = self.words
        if grounds.source == "trending" and (trend := self._trend(grounds.item)):
            return trend
        if fans := data.like_counts[grounds.item]:
            label = "Popular" if fans >= TREND_USERS else "Little known"
            return f"{label}: {words.users(fans)} {words.liked} it"
        if data.popularity[grounds.item]:
            return "Among the few left to offer"
        return f"Nobody here has {words.participle} it yet"

    def _trend(self, item: int) -> str | None:
        events = self.data.events
        if events.times is None or not len(events.times):
            return None
        if events not in _recent_users:
            _recent_users[events] = _count_recent_users(events, events.times)
        for window, counts in _recent_users[events].items():
            if item < len(counts) and counts[item] >= TREND_USERS:
                users = self.words.users(counts[item])
                return f"Trending: {users} {self.words.used} it in the latest {window}"
        return None


def _count_recent_users(events: Events, times: Times) -> dict[str, Indices]:
    """For each window that ends where the log does, how many users used each item in it."""
    end = int(times.max())
    if not is_date(end):
        return {}
    counts = {}
    for window, length in TREND_WINDOWS.items():
        recent = events.keep(events.of_kind(Kind.USE) & (times > end - length))
        counts[window] = np.bincount(recent.histories.items, minlength=events.n_items).astype(np.int32)
    return counts
