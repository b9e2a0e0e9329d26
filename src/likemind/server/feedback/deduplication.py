"""An event that was posted, and that the data gains later, counts once.

A site often posts each event at once, and also exports its database every night. The two share no ids, so
rows are matched by user, item, kind and time. Each posted event remembers how much of the like the data
held when it was posted. What the data has gained beyond that is taken to be the event. This also works
for data without times, and for running totals such as a game's hours.
"""

from typing import NamedTuple

import numpy as np

from likemind.data.entries import DAY, SECOND, Times
from likemind.data.events import ROUNDING, Events, Kind, implied_kinds
from likemind.data.scale import Floats
from likemind.server.feedback.meaning import PLAY_UNITS

ADDING_KINDS = (Kind.USE, Kind.VIEW, Kind.RETURN, Kind.RETRACT)  # repeating any other changes nothing
NEAR = DAY  # an export may give only the date, or the local time without its zone


class ExportedRows(NamedTuple):
    """The data's rows of one user, item and kind, laid end to end in order of time.

    Attributes:
        times: Each row's time, or None where the data has none.
        edges: Where each row's amount begins, and then where the last one ends.
        counts_rows: Whether each row is the amount 1, as its value is only a weight.
        running_totals: Whether a row may be a sum that is dated by its latest part.
    """

    times: Times | None
    edges: Floats
    counts_rows: bool
    running_totals: bool

    @classmethod
    def of(cls, log: Events, user: int, item: int, kind: int) -> ExportedRows | None:
        """The rows for a user and an item, by their numbers. None if no row could be a repeat."""
        scale = log.scale
        if user < 0 or scale.feedback == "ratings" or kind not in ADDING_KINDS:
            return None
        start, stop = log.indptr[user : user + 2]
        first, last = start + log.items[start:stop].searchsorted((item, item + 1))
        if first == last:
            return None
        values = log.values[first:last]
        same_kind = (implied_kinds(values, scale) if log.kinds is None else log.kinds[first:last]) == kind
        counts_rows = scale.feedback == "events"
        amounts = np.ones(same_kind.sum()) if counts_rows else np.abs(values[same_kind])
        times = None if log.times is None else log.times[first:last][same_kind]
        return cls(times, np.append(0.0, amounts.cumsum()), counts_rows, scale.unit in PLAY_UNITS)

    def _near(self, time: int) -> tuple[float, float]:
        """Where the rows begin and end that could be an event of this time."""
        if self.times is None:
            return 0.0, self.edges[-1]
        first = self.times.searchsorted(time - NEAR, "right")
        last = len(self.times) if self.running_totals else self.times.searchsorted(time + NEAR)
        return self.edges[first], self.edges[last]

    def held_before(self, time: int) -> float:
        """How much of the rows near an event that is being posted is not that event."""
        start, end = self._near(time)
        if self.times is not None:
            same_second = np.flatnonzero(self.times // SECOND == time // SECOND)
            if len(same_second):  # the export came first
                end = self.edges[same_second[0]]
        return float(end - start)

    def left_of(self, times: Times, values: Floats, held_before: Floats) -> Floats:
        """What remains of each posted value, oldest first, once the rows that it became are taken off."""
        left = values.copy()
        taken_up_to = 0.0  # no row stands for two events
        for place, (time, value, held) in enumerate(zip(times, values, held_before, strict=True)):
            start, end = self._near(time)
            start = max(start + held, taken_up_to)
            amount = 1.0 if self.counts_rows else abs(value)
            found = min(amount, end - start)
            if found > 0:
                taken_up_to = start + found
                left[place] = 0.0 if found >= amount * (1 - ROUNDING) else np.sign(value) * (amount - found)
        return left
