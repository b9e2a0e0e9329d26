"""Users' histories as they are now: those of the fit, with the feedback that has come since."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.recommender import UserQueries
from likemind.server.feedback.meaning import Meaning
from likemind.server.feedback.merge import merged_rows
from likemind.server.feedback.names import find_items
from likemind.server.feedback.records import Erasure, Feedback, Record, Undo

CACHED_USERS = 10_000  # whose merged events are kept between requests


class LiveUser(NamedTuple):
    """A user who has been heard from since the fit.

    Attributes:
        feedback: All of their feedback, oldest first, whether the fit absorbed it or not.
        erased: Whether they were deleted, so that their rows in the data no longer count.
    """

    feedback: tuple[Feedback, ...] = ()
    erased: bool = False

    def after(self, records: Iterable[Record]) -> LiveUser:
        """The same user once some more of their records have taken effect."""
        feedback = list(self.feedback)
        erased = self.erased
        for record in records:
            match record:
                case Feedback():
                    feedback.append(record)
                case Undo():
                    feedback = [row for row in feedback if row.item != record.item]
                case Erasure():
                    feedback = []
                    erased = True
        return LiveUser(tuple(feedback), erased)


@dataclass(frozen=True, eq=False)
class LiveHistories:
    """Supplies a recommender with its users' events. A live user's are merged afresh from the base data.

    Attributes:
        base: The data without feedback.
        base_items: The number that each of its items has in the recommender's data.
        users: The live users, by id. The follower replaces entries as records come.
        meaning: How feedback is read.
        aliases: The id that stands for a name which an earlier refit took for an item of its own.
    """

    base: Dataset
    base_items: Indices
    users: Mapping[str, LiveUser]
    meaning: Meaning
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Not copied by `replace`, so that any change to the fields, or to the catalog, starts it afresh.
    _merged: dict[str, tuple[LiveUser, Events]] = field(default_factory=dict, init=False, repr=False)

    def knows(self, data: Dataset, user: str) -> bool:
        live = self.users.get(user)
        if live is None:
            return bool(data.users.find([user])[0] >= 0)
        return bool(live.feedback) or self._base_row(user, live) >= 0

    def of_everyone(self, data: Dataset) -> UserQueries:
        everyone = [*data.users.text, *list(self.users)]
        return self.of_users(data, [user for user in everyone if self.knows(data, user)])

    def of_users(self, data: Dataset, users: Any) -> UserQueries:
        fitted = UserQueries.of_users(data, users)
        ids = fitted.users.text.to_list()
        live = {user: found for user in ids if (found := self.users.get(user)) is not None}
        if not live:
            return fitted
        logs = self._logs_of(live, data)
        if len(live) == len(ids):
            events = _stacked(logs)
        else:
            live_rows = [row for row, user in enumerate(ids) if user in live]
            rows = np.arange(len(ids))
            rows[live_rows] = len(ids) + np.arange(len(live))
            events = _stacked([fitted.queries.events, *logs]).take(rows)
        return UserQueries(fitted.users, Queries(events, fitted.queries.users))

    def find_items(self, data: Dataset, names: Sequence[str]) -> Indices:
        """The item that each name in feedback means now, or -1."""
        return find_items(data, [self.aliases.get(name, name) for name in names])

    def _base_row(self, user: str, live: LiveUser) -> int:
        return -1 if live.erased else int(self.base.users.find([user])[0])

    def _logs_of(self, users: dict[str, LiveUser], data: Dataset) -> list[Events]:
        """A log of one row for each user."""
        logs: dict[str, Events] = {}
        for user, live in users.items():
            merged_from, events = self._merged.get(user, (None, None))
            if events is not None and merged_from is live:
                logs[user] = events
        changed = {user: live for user, live in users.items() if user not in logs}
        if changed:
            block = self._merge(changed, data)
            if len(self._merged) > CACHED_USERS:
                self._merged.clear()
            for row, (user, live) in enumerate(changed.items()):
                logs[user] = block.slice(row, row + 1)
                self._merged[user] = live, logs[user]
        return [logs[user] for user in users]

    def _merge(self, users: dict[str, LiveUser], data: Dataset) -> Events:
        shape = len(users), len(data.items)
        base_rows = np.array([self._base_row(user, live) for user, live in users.items()])
        log = Events.from_rows(self.base.events.take(base_rows).to_rows(), shape, data.scale, self.base_items)
        feedback = [row for live in users.values() for row in live.feedback]
        counts = [len(live.feedback) for live in users.values()]
        owners = np.repeat(np.arange(len(users), dtype=np.int32), counts)
        items = self.find_items(data, [row.item for row in feedback])
        rows = merged_rows(log, feedback, owners, items, self.meaning)
        if data.events.times is None:
            rows = rows._replace(times=None)
        return Events.from_rows(rows, shape, data.scale)


def _stacked(logs: Sequence[Events]) -> Events:
    """The rows of several logs, one after another."""
    first = logs[0]
    if len(logs) == 1:
        return first
    lengths = np.concatenate([log.lengths for log in logs])
    baskets = None
    if any(log.baskets is not None for log in logs):
        baskets = np.concatenate([log.basket_numbers if log.baskets is None else log.baskets for log in logs])
    return Events(
        indptr=np.append(0, lengths.cumsum()).astype(np.int32),
        items=np.concatenate([log.items for log in logs]),
        values=np.concatenate([log.values for log in logs]),
        times=None if first.times is None else np.concatenate([np.asarray(log.times) for log in logs]),
        n_items=first.n_items,
        scale=first.scale,
        kinds=np.concatenate([log.all_kinds for log in logs]),
        baskets=baskets,
    )
