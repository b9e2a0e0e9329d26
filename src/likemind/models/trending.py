"""What is used now, rather than what was ever used most."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import DAY
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.data.scale import Floats
from likemind.data.splits import period_length
from likemind.models.base import Arrays, Model, setting
from likemind.models.core.scores import Scores, Shared

HALF_LIVES_PER_PERIOD = 4  # a week, where the data is long enough to hold out four


class Trending(Model):
    """score(i) = sum over the users who liked i of 0.5 ** (days since they last did / half_life)

    A user counts once an item, so that one keen buyer makes no trend. A basket with no user counts as one.
    """

    name = "trending"
    personal = False
    new_items = True

    half_life: float | None = setting(
        None, "Days after which a use counts for half", gt=0, search=(0.25, 1, 3, 7, 14, 30, 90)
    )

    def missing_requirement(self, data: Dataset) -> str | None:
        return "a column of times" if data.events.times is None else None

    def defaults(self, data: Dataset) -> dict[str, float]:
        return {"half_life": period_length(data.events) / HALF_LIVES_PER_PERIOD / DAY}

    def fit(self, data: Dataset) -> Arrays:
        now = last_time(data)
        half_life = (self.half_life or 0) * DAY
        by_log = [recent_users(log, now, half_life) for log in timed_logs(data)]
        scores = np.sum(by_log, axis=0, dtype=np.float32)
        return {"scores": scores, "order": np.argsort(-scores, kind="stable").astype(np.int32)}

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return Shared(arrays["scores"], arrays["order"])


def timed_logs(data: Dataset) -> list[Events]:
    """The users' events and the anonymous ones, where they have times."""
    return [log for log in (data.events, data.anonymous) if log is not None and log.times is not None]


def last_time(data: Dataset) -> int:
    """The time of the last use, which is "now" to a model that is fitted on this data."""
    times = (log.times[log.uses] for log in timed_logs(data) if log.times is not None)
    return max((int(some.max()) for some in times if len(some)), default=0)


def recent_users(events: Events, now: int, half_life: float) -> Floats:
    """How many users liked each item, each faded by the time since. Times are in nanoseconds."""
    histories = events.histories
    assert histories.times is not None
    ages = np.maximum(now - histories.times, 0)
    return histories.per_item(histories.liked * np.exp2(-ages / half_life))
