"""Counting each user's lists in the store, and how many of them led to a click or a purchase."""

from collections import Counter, deque
from collections.abc import Sequence
from threading import Lock
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from likemind.data.events import Kind
from likemind.io.infer.event_types import event_type
from likemind.server.comparison.rates import Sums
from likemind.server.comparison.variants import TAG_DIGITS, Variant
from likemind.server.feedback.store import Store, queue_as_writer
from likemind.server.feedback.tables import ERASE, events, lists

# What feedback that cites a list counts as. A use is a purchase, a play or a rating; all lesser interest,
# such as a view or a cart, is a click.
OUTCOMES = {"click": Kind.VIEW, "purchase": Kind.USE}


class ListCounter:
    """Counts one worker's lists in memory, so that no list waits for the store.

    Args:
        store: Where `flush` adds the counts to those of all other workers.
        position: That of the latest record which the worker has seen.
    """

    def __init__(self, store: Store, position: int) -> None:
        self._store = store
        self._served: deque[tuple[str, str]] = deque()  # any thread may append to a deque without a lock
        self._unsaved: Counter[tuple[str, str]] = Counter()
        self._counting_since = position
        self._flushing = Lock()

    def count(self, user: str, variant: Variant) -> None:
        """Note that a user got a list."""
        self._served.append((user, variant.tag))

    def flush(self, position: int) -> None:
        """Save the counts. If the store fails, they wait for the next call.

        Args:
            position: That of the latest record which the worker has seen.
        """
        with self._flushing:
            self._unsaved.update(self._served.popleft() for _ in range(len(self._served)))
            if self._unsaved:
                self._save()
            self._counting_since = position

    def _save(self) -> None:
        insert = (sqlite if self._store.file else postgresql).insert(lists)
        add = insert.on_conflict_do_update(
            index_elements=lists.primary_key, set_={"served": lists.c.served + insert.excluded.served}
        )
        with self._store.database.writing() as connection:
            queue_as_writer(connection)
            # Any worker may have deleted a user whose lists were still waiting here.
            erased = _erased_since(connection, self._counting_since)
            rows = [
                {"user_id": user, "variant": tag, "served": served}
                for (user, tag), served in self._unsaved.items()
                if user not in erased
            ]
            if rows:
                connection.execute(add, rows)
        self._unsaved.clear()


def _erased_since(connection: sa.Connection, position: int) -> set[str]:
    query = sa.select(events.c.user_id).where(events.c.time > position, events.c.kind == ERASE)
    return set(connection.scalars(query))


def outcome_sums(store: Store, variants: Sequence[Variant]) -> dict[str, dict[str, Sums]]:
    """The sums over users, by outcome and then by variant's tag."""
    with store.database.reading() as connection:
        cited = sa.select(events.c.kind).distinct().where(events.c.list_id.is_not(None))
        kinds = {name: event_type(name, has_purchases=True).kind for name in connection.scalars(cited)}
        sums = {}
        for outcome, wanted in OUTCOMES.items():
            query = _sums_query([name for name, kind in kinds.items() if kind == wanted], variants)
            found = {row.variant: Sums._make(map(float, row[1:])) for row in connection.execute(query)}
            sums[outcome] = {variant.tag: found.get(variant.tag, Sums()) for variant in variants}
    return sums


def _sums_query(event_types: list[str], variants: Sequence[Variant]) -> sa.Select[Any]:
    """The database does the summing, so that a million users are never read."""
    tag = sa.func.substr(events.c.list_id, sa.literal_column("1"), sa.literal_column(str(TAG_DIGITS)))
    cited = (
        sa.select(
            events.c.user_id, tag.label("variant"), sa.func.count(events.c.list_id.distinct()).label("n")
        )
        .where(events.c.list_id.is_not(None), events.c.kind.in_(event_types))
        .group_by(events.c.user_id, tag)
        .subquery()
    )
    served = sa.cast(lists.c.served, sa.Double)
    # A click may be stored before another worker has saved the count of its list.
    hits = sa.case((cited.c.n > served, served), else_=sa.func.coalesce(cited.c.n, 0))
    terms: dict[str, Any] = {
        "users": sa.literal_column("1"),
        "lists": served,
        "hits": hits,
        "users_with_hits": sa.case((hits > 0, 1), else_=0),
        "lists_squared": served * served,
        "hits_squared": hits * hits,
        "lists_by_hits": served * hits,
    }
    same_user = (cited.c.user_id == lists.c.user_id) & (cited.c.variant == lists.c.variant)
    return (
        sa.select(lists.c.variant, *(sa.func.sum(terms[name]) for name in Sums._fields))
        .outerjoin_from(lists, cited, same_user)
        .where(lists.c.variant.in_([variant.tag for variant in variants]))
        .group_by(lists.c.variant)
    )
