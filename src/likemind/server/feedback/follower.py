"""Following the store, so that answers reflect every record without waiting for a refit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.recommender import Recommender, UserQueries
from likemind.recommender.search import build_indexes
from likemind.server.feedback.items import hidden_after, with_item_changes
from likemind.server.feedback.live import LiveHistories, LiveUser
from likemind.server.feedback.merge import has_a_purchase
from likemind.server.feedback.records import Damaged, Erasure, Feedback, ItemChange, Record, Undo
from likemind.server.feedback.store import Store
from likemind.server.registry.versions import ModelVersion

PAGE = 50_000  # records read at a time
_MODEL_PARTS = ("model", "ranker", "predictor", "fallback", "quality")  # a challenger shares all else


class Follower:
    """Keeps one model version up to date with the store. Only one thread at a time may advance it.

    Attributes:
        version: The fit that it starts from.
        recommender: The version's recommender with all records so far. It is replaced, and never edited.
        histories: What supplies that recommender with its users' events.
        users: The users who have been heard from since the fit, by id.
        seen: The position of the last record that has taken effect.
        new_events: How many records have come since the fit.
        last_erasure: The position of the latest erasure among those, or 0.
        has_skipped: Whether any of those was damaged.
    """

    def __init__(self, version: ModelVersion, store: Store) -> None:
        self.version = version
        self.seen = version.absorbed.position
        self.new_events = 0
        self.last_erasure = 0
        self.has_skipped = False
        self._store = store
        self._challengers: dict[str, tuple[Recommender, Recommender]] = {}
        self._hidden = version.absorbed.hidden
        self.users = self._absorbed_users(version.absorbed.waiting_users)

        base = version.base.data
        data = version.recommender.data
        meaning = version.base.meaning(version.absorbed.purchases_posted)
        self.histories = LiveHistories(base, data.items.find(base.items.text), self.users, meaning)
        self.recommender = version.recommender
        self._update(hidden=self._hidden_mask(data), supplier=self.histories)

    def advance(self) -> None:
        """Take in the records that have been stored since the last call."""
        while records := self._store.since(self.seen, PAGE):
            self._apply(records)
            if len(records) < PAGE:
                break

    def _apply(self, records: Sequence[Record]) -> None:
        """Let some records take effect: on items, on what feedback means, on users and on neighbors."""
        users = self._users_after(records)  # first, as it reads the store, which may fail
        self._change_items([record for record in records if isinstance(record, ItemChange)])
        if not self.histories.meaning.has_purchases and has_a_purchase(records):
            self.histories = replace(self.histories, meaning=self.version.base.meaning(purchases_posted=True))
            self._update(supplier=self.histories)
        self.users.update(users)
        erasures = [record for record in records if isinstance(record, Erasure)]
        left_with_nothing = [user for user in users if not self.recommender.knows(user)]
        self._forget([erasure.user for erasure in erasures] + left_with_nothing)

        self.has_skipped |= any(isinstance(record, Damaged) for record in records)
        self.last_erasure = erasures[-1].position if erasures else self.last_erasure
        self.new_events += len(records)
        self.seen = records[-1].position

    def _update(self, **changes: Any) -> None:
        self.recommender = replace(self.recommender, **changes)

    def challenger(self, name: str) -> Recommender:
        """`recommender` under one of the models that are compared with the main one."""
        main = self.recommender
        made_from, challenger = self._challengers.get(name, (None, main))
        if made_from is not main:
            fit = self.version.challengers[name]
            challenger = replace(main, **{part: getattr(fit, part) for part in _MODEL_PARTS})
            self._challengers[name] = main, challenger
        return challenger

    # Users

    def _users_after(self, records: Sequence[Record]) -> dict[str, LiveUser]:
        """The users whom the records are about, once those have taken effect."""
        theirs = _by_user(records)
        first_heard = self._absorbed_users(theirs.keys() - self.users.keys())
        return {
            user: (first_heard[user] if user in first_heard else self.users[user]).after(some)
            for user, some in theirs.items()
        }

    def _absorbed_users(self, users: Iterable[str]) -> dict[str, LiveUser]:
        """Some users with the feedback that the fit absorbed, so that it can still be taken back."""
        ids = list(users)
        position = self.version.absorbed.position
        earlier = _by_user(self._store.of_users(ids, position) if ids and position else [])
        return {user: LiveUser().after(earlier.get(user, ())) for user in ids}

    def _forget(self, users: Sequence[str]) -> None:
        """Make these users nobody's neighbor."""
        numbers = self.recommender.data.users.find(users)
        if (numbers >= 0).any():
            self._update(erased_users=np.union1d(self.recommender.erased_users, numbers[numbers >= 0]))

    def feedback_of(self, user: str) -> Sequence[Feedback]:
        """A user's feedback, oldest first. This reads the store if the fit absorbed all of it."""
        if user in self.users:
            return self.users[user].feedback
        return self._absorbed_users([user])[user].feedback

    # Items

    def _change_items(self, changes: Sequence[ItemChange]) -> None:
        if not changes:
            return
        recommender = self.recommender
        data, rewritten = with_item_changes(recommender.data, changes)
        aliases = self._aliases(data, changes)
        if aliases:  # their users' feedback must be merged afresh, to count for the right item
            rows = np.unique(data.events.rows[np.isin(data.events.items, data.items.find(aliases))])
            self.users.update(self._absorbed_users(set(data.users.text[rows]) - self.users.keys()))
        self._hidden = hidden_after(self._hidden | aliases.keys(), changes)
        if len(rewritten):
            self.histories = replace(self.histories, aliases={**self.histories.aliases, **aliases})
        if data is not recommender.data:
            recommender = recommender.with_catalog(data, rewritten)
        self.recommender = replace(recommender, hidden=self._hidden_mask(data), supplier=self.histories)

    def _aliases(self, data: Dataset, changes: Sequence[ItemChange]) -> dict[str, str]:
        """Names that a refit took for items and that turn out to be titles, each with its item's id."""
        titled = {change.details["title"]: change.item for change in changes if "title" in change.details}
        numbers = data.items.find(titled).tolist()
        in_base = self.version.base.data.items.find(titled) >= 0
        titles = data.catalog.table["title"]
        return {
            title: item
            for (title, item), number, is_in_base in zip(titled.items(), numbers, in_base, strict=True)
            if number >= 0 and not is_in_base and titles[number] is None and title != item
        }

    def _hidden_mask(self, data: Dataset) -> Mask | None:
        if not self._hidden:
            return None
        numbers = data.items.find(self._hidden)
        mask = np.zeros(len(data.items), np.bool_)
        mask[numbers[numbers >= 0]] = True
        return mask

    def warm(self) -> None:
        """Ask one question of each kind, so that no request waits for a kernel or an index."""
        build_indexes(self.recommender)
        _warm(self.recommender)
        for name in self.version.challengers:
            _warm(self.challenger(name))


def _by_user(records: Iterable[Record]) -> dict[str, list[Record]]:
    theirs: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if isinstance(record, Feedback | Undo | Erasure):
            theirs[record.user].append(record)
    return theirs


def _warm(recommender: Recommender) -> None:
    data = recommender.data
    recommender.indexes.build()
    data.catalog.genres  # noqa: B018 (built on first use, and every item write uses it)
    if data.catalog.properties:
        recommender.plan(where="TRUE")  # loads the parser of rules
    if not len(data.histories.items):
        return
    busiest = data.users.text[int(data.histories.lengths.argmax())]
    asked = UserQueries.of_users(data, [busiest, ""])
    recommender.recommend(asked, explain=True, variety=0.5 if data.texts.described else 0)
    recommender.ratings(asked.queries, Cells.from_table(np.zeros((2, 1), np.int32)))
    recommender.similar_users(asked.slice(0, 1))
    recommender.recommend(asked, context=data.items.text[0], only_new=True)
