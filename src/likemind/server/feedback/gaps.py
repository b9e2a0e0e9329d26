"""Closing the gap between the end of an export and the first feedback, for a fit.

A fit takes the latest event for the present: trends fade toward it, and `auto` learns from the weeks before
it. One purchase that is posted months after the export ended would leave those weeks all but empty. Nothing
was recorded in the gap, which is not to say that nothing happened. So until the feedback fills a period by
itself, a fit sees it follow the export at the export's own pace.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import DAY
from likemind.data.splits import LIVELY, PERIOD, period_length

GAP_LEFT = DAY / PERIOD  # of a period. Feedback since a nightly export thus keeps its times


class Redated(NamedTuple):
    """A data set, and the ids of the users who have an event in it that is not at its true time."""

    data: Dataset
    users: frozenset[str] = frozenset()


def without_gap(merged: Dataset, base: Dataset) -> Redated:
    """Bring forward the events that trickle in long after the base data's last. Their order stays.

    Args:
        merged: The base data with the feedback.
        base: The data without it.
    """
    events = merged.events
    exported = base.events.times
    if events.times is None or exported is None or not len(exported):
        return Redated(merged)
    end = int(exported.max())
    later = np.flatnonzero(events.times > end)
    if not len(later):
        return Redated(merged)
    times = events.times[later]
    period = period_length(base.events)
    pace = (end - int(exported.min())) / len(exported)  # nanoseconds an event
    # A stream of clicks does not fill the weeks of a log of purchases.
    counts = np.isin(events.all_kinds[later], np.unique(base.events.all_kinds))
    if pace * (counts & (times > times.max() - period)).sum() >= LIVELY * period:
        return Redated(merged)

    _, moment = np.unique(times, return_inverse=True)
    steps = 1 + np.round(pace * np.bincount(moment, counts)).astype(np.int64)
    paced = end + round(GAP_LEFT * period) + steps.cumsum()[moment]
    is_late = times > paced
    if not is_late.any():
        return Redated(merged)
    all_times = events.times.copy()
    all_times[later[is_late]] = paced[is_late]
    users = merged.users.text.gather(np.unique(events.rows[later[is_late]]))
    return Redated(replace(merged, events=replace(events, times=all_times)), frozenset(users))
