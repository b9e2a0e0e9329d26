"""Feedback is more events. Live answers and refits both add it to the data through `merged_rows`."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.cells import pair_keys
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask, Times
from likemind.data.events import Events, Kind
from likemind.data.ids import Ids
from likemind.data.scale import Floats, Scale
from likemind.data.sorting import Rows
from likemind.io.infer.event_types import has_purchases, names_a_purchase
from likemind.server.feedback.deduplication import ExportedRows
from likemind.server.feedback.items import with_item_changes
from likemind.server.feedback.meaning import Meaning
from likemind.server.feedback.names import find_items, plausible_ids
from likemind.server.feedback.records import Feedback, ItemChange, Record

# Only an event that shows some interest makes an item of an unknown id.
_ITEM_MAKING_KINDS = (Kind.USE, Kind.OWN, Kind.VIEW, Kind.LIKE)


def merged_rows(
    log: Events, feedback: Sequence[Feedback], users: Indices, items: Indices, meaning: Meaning
) -> Rows:
    """The events of a log, together with the feedback that it does not already hold.

    Args:
        log: Events of the base data.
        feedback: The rows to add, in the order in which they were stored.
        users: Each row's user, as a row of the log or a number past its end.
        items: Each row's item, numbered as in the log. Feedback on -1, an unknown item, is left out.
        meaning: Tells each row's kind and value.

    Returns:
        Rows for `Events.from_rows`. They have times unless the log has events without them.
    """
    times = np.array([row.happened for row in feedback], np.int64)
    order = np.argsort(times, kind="stable")
    order = order[items[order] >= 0]
    posted = [feedback[place] for place in order]
    users = users[order]
    items = items[order]
    times = times[order]

    events = [meaning.of(row.kind, row.value) for row in posted]
    kinds = np.array([kind for kind, _ in events], np.int8)
    values = np.array([value for _, value in events], np.float64)
    left = _not_yet_exported(log, Rows(users, items, values, times, kinds), posted)
    kept = (left != 0) | (values == 0)

    all_times = None
    if log.times is not None:
        all_times = np.append(log.times, _after_future_rows(log, log.times, users, items, times)[kept])
    elif not len(log.items):
        all_times = times[kept]
    return Rows(
        np.append(log.rows, users[kept]),
        np.append(log.items, items[kept]),
        np.append(log.values, left[kept]),
        all_times,
        np.append(log.all_kinds, kinds[kept]),
        _baskets(log, posted, kept),
    )


def _not_yet_exported(log: Events, rows: Rows, posted: Sequence[Feedback]) -> Floats:
    """Each posted value, less what the log has gained of it since it was posted."""
    left = np.array(rows.values)
    times = np.asarray(rows.times)
    kinds = np.asarray(rows.kinds)
    in_log = np.isin(pair_keys(rows.users, rows.items), pair_keys(log.rows, log.items))
    groups: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for place in np.flatnonzero(in_log).tolist():
        if posted[place].in_data is not None:
            groups[rows.users[place], rows.items[place], kinds[place]].append(place)
    for (user, item, kind), places in groups.items():
        if exported := ExportedRows.of(log, user, item, kind):
            held_before = np.array([posted[place].in_data for place in places])
            left[places] = exported.left_of(times[places], left[places], held_before)
    return left


def _after_future_rows(log: Events, log_times: Times, users: Indices, items: Indices, times: Times) -> Times:
    """Put feedback after its own pair's rows that are dated in the future, which would overrule it."""
    future = np.flatnonzero(log_times > time.time_ns())
    if not len(future):
        return times
    # A pair's rows are in order of time, so its last one stays.
    keys = pair_keys(log.rows[future], log.items[future])
    latest = dict(zip(keys.tolist(), log_times[future].tolist(), strict=True))
    pairs = zip(pair_keys(users, items).tolist(), times.tolist(), strict=True)
    return np.array([max(own, latest.get(key, own)) for key, own in pairs], np.int64)


def _baskets(log: Events, posted: Sequence[Feedback], kept: Mask) -> Indices | None:
    """The log's baskets, and then new ones. Feedback that names none forms a basket by its time."""
    if log.baskets is None and all(row.basket is None for row in posted):
        return None
    earlier = log.basket_numbers if log.baskets is None else log.baskets
    numbers: dict[str | int, int] = {}
    later = [numbers.setdefault(row.basket or row.happened, len(numbers)) for row in posted]
    return np.append(earlier, earlier.max(initial=-1) + 1 + np.array(later, np.int32)[kept]).astype(np.int32)


def has_a_purchase(records: Iterable[Record]) -> bool:
    """Whether any of the feedback is a purchase."""
    return names_a_purchase({record.kind for record in records if isinstance(record, Feedback)})


@dataclass(frozen=True, eq=False)
class BaseData:
    """The data as it was given, without feedback. Every merge starts from it, so nothing counts twice."""

    data: Dataset

    def meaning(self, purchases_posted: bool) -> Meaning:
        """How feedback is read, which depends on whether any of it is a purchase."""
        return Meaning(self.data, purchases_posted or has_purchases(self.data))

    def with_amounts_held(self, feedback: Sequence[Feedback], meaning: Meaning) -> list[Feedback]:
        """Feedback that is about to be stored, with its `in_data`."""
        now = time.time_ns()
        users = self.data.users.find(row.user for row in feedback).tolist()
        items = self.data.items.find(row.item for row in feedback).tolist()
        noted = []
        for row, user, item in zip(feedback, users, items, strict=True):
            exported = ExportedRows.of(self.data.events, user, item, meaning.of(row.kind, row.value)[0])
            held = exported.held_before(now if row.time is None else row.time) if exported else 0.0
            noted.append(row._replace(in_data=held))
        return noted

    def without(self, users: Iterable[str]) -> BaseData:
        """The base data less some users."""
        erased = np.isin(self.data.events.rows, self.data.users.find(users))
        return BaseData(self.data.select(~erased)) if erased.any() else self

    def plus(self, records: Sequence[Record]) -> Dataset:
        """The data to fit on: the base data with the records' items and feedback.

        Args:
            records: All that the store holds. Take its erased users out first, with `without`.
        """
        data = with_item_changes(self.data, [r for r in records if isinstance(r, ItemChange)]).data
        feedback = [record for record in records if isinstance(record, Feedback)]
        if not feedback:
            return data
        meaning = self.meaning(has_a_purchase(feedback))
        items, item_numbers = _items_of(feedback, data, meaning)
        counted = [row.user for row, item in zip(feedback, item_numbers, strict=True) if item >= 0]
        if not counted:
            return data
        users = data.users.extended(counted)
        user_numbers = users.find(pl.Series([row.user for row in feedback]))
        rows = merged_rows(data.events, feedback, user_numbers, item_numbers, meaning)
        if rows.times is not None and np.ptp(rows.times) == 0:
            rows = rows._replace(times=None)  # as in a file, a constant time is no time
        anonymous = None if data.anonymous is None else data.anonymous.to_rows()
        catalog = Catalog(data.catalog.padded(len(items)))
        return _on_own_scale(
            Dataset.from_rows(users, items, rows, data.scale, catalog, data.about, anonymous)
        )


def _items_of(feedback: Sequence[Feedback], data: Dataset, meaning: Meaning) -> tuple[Ids, Indices]:
    """The data's items and then those that the feedback makes, and each row's number among them, or -1."""
    numbers = find_items(data, [row.item for row in feedback])
    unknown = np.flatnonzero(numbers < 0)
    waiting = [feedback[place] for place in unknown.tolist()]
    wanted = (row.item for row in waiting if meaning.of(row.kind, row.value)[0] in _ITEM_MAKING_KINDS)
    items = data.items.extended(plausible_ids(data, dict.fromkeys(wanted)))
    numbers[unknown] = items.find(row.item for row in waiting)
    return items, numbers


def _on_own_scale(data: Dataset) -> Dataset:
    """A scale of ratings is stated, and stays. One of amounts follows the values."""
    scale = data.scale
    if scale.feedback == "ratings":
        return data
    return data.rescaled(Scale.of(scale.feedback, data.histories.values, scale.unit))
