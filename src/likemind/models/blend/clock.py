"""How the blend's features measure time."""

from typing import NamedTuple

import numpy as np

from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array

GAPS_PER_UNIT = 4  # where each user has their own calendar, a unit is a few of the usual gaps between baskets


class Clock(NamedTuple):
    """A unit and a present.

    Attributes:
        unit: The length of time that features count in, in nanoseconds.
        now: The end of the training data, where users share a calendar. With None, each user's own last
            event is their present.
    """

    unit: float
    now: int | None

    def ages(self, queries: Queries, events: Events) -> Array:
        """The age of each of `events`, which are some of the queries' own, at the present, in units."""
        if events.times is None:
            return np.zeros(len(events.items))
        present = np.full(len(events), np.iinfo(np.int64).min)
        times = events.times
        if self.now is not None:
            # Training never saw a gap of more than a unit after the data, so later times stop there.
            horizon = self.now + int(self.unit)
            times = np.minimum(times, horizon)
            present[:] = min(queries.time or self.now, horizon)
        np.maximum.at(present, events.rows, times)
        ages: Array = (present[events.rows] - times) / self.unit
        return ages


def usual_gaps(events: Events) -> float:
    """A unit for data with no shared calendar, in nanoseconds."""
    uses = events.keep(events.uses)
    if uses.times is None:
        return 1.0
    _, firsts = np.unique(uses.basket_numbers, return_index=True)
    gaps = np.diff(uses.times[firsts])[np.diff(uses.rows[firsts]) == 0]
    gaps = gaps[gaps > 0]
    return GAPS_PER_UNIT * float(np.median(gaps)) if len(gaps) else 1.0
