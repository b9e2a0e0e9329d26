"""What one user did with an item, in words. Only figures that they gave are quoted."""

from typing import NamedTuple

import numpy as np

from likemind.data.events import Events, Kind
from likemind.kernels.arrays import Array
from likemind.recommender.explain.words import TIME_UNITS, Words, date_of, how_often, is_date


class Action(NamedTuple):
    """As in ("played", "for 30 h") or ("like", "").

    Attributes:
        verb: What the user did.
        figure: How much or how often, where they said or the log shows it.
        kind: The kind of the events that this sums up.
    """

    verb: str
    figure: str
    kind: Kind


class UserActions:
    """Reads one user's log. Items are given by number, and must be in the history."""

    def __init__(self, words: Words, events: Events) -> None:
        self.words = words
        self.events = events
        self.history = events.histories

    def entry(self, item: int) -> int:
        """The item's place in the history."""
        return int(self.history.items.searchsorted(item))

    def of(self, item: int) -> Action:
        words = self.words
        entry = self.entry(item)
        value = float(self.history.values[entry])
        stated = float(self.events.stated[entry])
        if words.ratings:
            if stated == value:
                out_of = "" if words.unit else f" out of {self.events.scale.high:g}"
                return Action(words.used, words.value(stated) + out_of, Kind.USE)
        elif value == 0:
            return Action("own", "", Kind.OWN)
        elif value > 0 and stated > 0:
            return Action(words.used, self._amount(item, stated), Kind.USE)
        if self.history.disliked[entry]:
            return Action("dislike", "", Kind.DISLIKE)
        if len(self._events_of(item, Kind.LIKE)):
            return Action("like", "", Kind.LIKE)
        if len(self._events_of(item, Kind.PRESUMED_LIKE)):
            return Action(words.had, "", Kind.PRESUMED_LIKE)
        return Action("looked at", self._repeatedly(item, Kind.VIEW), Kind.VIEW)

    def sentence(self, item: int) -> str:
        """As in "You bought it 10 times, most recently on 4 Mar 2024"."""
        verb, figure, kind = self.of(item)
        sentence = f"You {verb} it {figure}".rstrip()
        if self.events.times is None or kind not in (Kind.USE, Kind.VIEW):
            return sentence
        latest = int(self.events.times[self._events_of(item, kind)].max(initial=0))
        if not is_date(latest):
            return sentence
        return f"{sentence}{', most recently' if self._repeatedly(item, kind) else ''} on {date_of(latest)}"

    def _amount(self, item: int, stated: float) -> str:
        if self.words.unit in TIME_UNITS:
            return f"for {self.words.value(stated)}"
        if self.words.unit == "plays":
            return how_often(round(stated)) if stated >= 1 else ""
        return self._repeatedly(item, Kind.USE)

    def _repeatedly(self, item: int, kind: Kind) -> str:
        """How often, if more than once. One row may sum up many, so "once" could be false."""
        events = self.events
        found = self._events_of(item, kind)
        count = len(found)
        if count > 1 and (events.baskets is not None or events.times is not None):
            count = len(np.unique(events.basket_numbers[found]))  # the lines of one order count once
        return how_often(count) if count > 1 else ""

    def _events_of(self, item: int, kind: Kind) -> Array:
        start, stop = self.events.items.searchsorted([item, item + 1])
        found: Array = start + np.flatnonzero(self.events.all_kinds[start:stop] == kind)
        return found
