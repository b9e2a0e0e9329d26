"""The feedback store: one ordered log of records, in SQLite or PostgreSQL.

A record's position is the microsecond at which it was stored, raised where needed so that positions ascend.
It is the log's key, in the column `time`. When an event itself happened is another column.
"""

import hashlib
import json
import logging
import time
import uuid
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from likemind.errors import InputError
from likemind.server.feedback import tables
from likemind.server.feedback.database import StoreError, open_database
from likemind.server.feedback.records import Damaged, Erasure, Feedback, Record, Undo
from likemind.server.feedback.tables import events, keys, lists, state
lazy from likemind.server.feedback import migrations

__all__ = ["KeyReusedError", "Store", "StoreError"]

log = logging.getLogger("likemind.server")

KEY_LIFE = 7 * 86_400 * 10**6  # a week, in the microseconds of positions
USERS_A_QUERY = 900  # SQLite before 3.32 takes 999 parameters
DELETED_A_TURN = 10_000  # records, after which the writers who are waiting get their turn
DAMAGED_NAMED = 10  # in one message
NO_LIMIT = 2**62

_IN_ORDER = sa.select(events).order_by(events.c.time)
# Every request may run these, so they are built once.
_LATEST = str(sa.select(state.c.latest))
_SINCE = _IN_ORDER.where(events.c.time > sa.bindparam("after")).limit(sa.bindparam("limit"))


class KeyReusedError(Exception):
    """An idempotency key came back with other feedback."""


class Store:
    """The log of all that the API was told. Any number of threads, workers and servers can share it.

    Args:
        address: A SQLite file's path, or a PostgreSQL URL.

    Attributes:
        place: The address without its password, for messages.
        file: The path, if the store is a file.
    """

    def __init__(self, address: str) -> None:
        self.database = open_database(address)
        self.place = self.database.place
        self.file = self.database.file

    def prepare(self) -> tuple[str, int]:
        """Make the tables or upgrade them, in one transaction. Call it before any other use.

        Returns:
            The store's own id, and the position of its latest record.
        """
        with self.database.changing_tables() as connection:
            if not sa.inspect(connection).has_table(state.name):
                tables.metadata.create_all(connection)
                connection.execute(
                    state.insert().values(version=tables.VERSION, id=uuid.uuid4().hex, latest=0)
                )
            version = connection.execute(sa.select(state.c.version)).scalar_one()
            if version > tables.VERSION:
                raise InputError(f"The store {self.place} was made by a newer likemind. Upgrade likemind.")
            if version < tables.VERSION:
                migrations.upgrade(connection, version)
            store_id, latest = connection.execute(sa.select(state.c.id, state.c.latest)).one()
        return store_id, latest

    def append(self, records: Sequence[Record], key: str | None = None) -> bool:
        """Store all of the records or none. They are on disk when this returns.

        Args:
            records: What to add to the log. An undo or an erasure also deletes what it takes back.
            key: The caller's name for this batch of feedback, under which a retry is stored once.

        Returns:
            Whether anything was stored: not for a retry, nor for an undo with nothing to take back.
        """
        with self.database.writing() as connection:
            first = max(queue_as_writer(connection) + 1, time.time_ns() // 1000)
            if key and records and _is_retry(connection, key, records, first):
                return False
            effective = [record for record in records if _take_effect(connection, record)]
            if not effective:
                return False
            rows = [tables.to_row(record, position) for position, record in enumerate(effective, first)]
            connection.execute(events.insert(), rows)
            connection.execute(state.update().values(latest=first + len(rows) - 1))
        return True

    def delete(self, positions: Sequence[int]) -> None:
        """Remove the records at these positions, a batch a transaction."""
        delete = events.delete().where(events.c.time == sa.bindparam("position"))
        for start in range(0, len(positions), DELETED_A_TURN):
            batch = [{"position": position} for position in positions[start : start + DELETED_A_TURN]]
            with self.database.writing() as connection:
                connection.execute(delete, batch)

    def surely_ends_at(self, position: int) -> bool:
        """Whether it is known, without any waiting, that no record comes after a position."""
        return bool(self.database.peek(_LATEST) == position)

    def since(self, after: int, limit: int = NO_LIMIT) -> list[Record]:
        """The records after a position, in order."""
        with self.database.reading() as connection:
            rows = connection.execute(_SINCE, {"after": after, "limit": limit})
            records = list(map(tables.to_record, rows))
        if damaged := [str(record.position) for record in records if isinstance(record, Damaged)]:
            log.error(
                "Damaged rows of %s are skipped (%d in all). Delete them, by the column `time`: %s",
                events.name,
                len(damaged),
                ", ".join(damaged[:DAMAGED_NAMED]),
            )
        return records

    def of_users(self, users: Sequence[str], until: int = NO_LIMIT) -> list[Record]:
        """Some users' records up to a position, in order for each user."""
        # With a bare `time` here, SQLite would scan the whole log by position, and not look users up.
        early = _IN_ORDER.where(events.c.time + 0 <= until)
        found: list[Record] = []
        with self.database.reading() as connection:
            for start in range(0, len(users), USERS_A_QUERY):
                theirs = early.where(events.c.user_id.in_(users[start : start + USERS_A_QUERY]))
                found += map(tables.to_record, connection.execute(theirs))
        return found

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        self.database.close()


def queue_as_writer(connection: sa.Connection) -> int:
    """Wait until no other transaction is writing, and return the latest position.

    Writers take turns, so a reader that has seen a position has also seen all before it.
    """
    connection.execute(state.update().values(latest=state.c.latest))  # SQLite has RETURNING only from 3.35
    latest: int = connection.execute(sa.select(state.c.latest)).scalar_one()
    return latest


def _take_effect(connection: sa.Connection, record: Record) -> bool:
    """Delete what a record takes back. Return whether the record is worth keeping."""
    if isinstance(record, Undo):
        feedback = events.delete().where(
            events.c.user_id == record.user, events.c.item_id == record.item, events.c.kind != tables.UNDO
        )
        return connection.execute(feedback).rowcount > 0
    if isinstance(record, Erasure):
        for table in (events, lists):
            connection.execute(table.delete().where(table.c.user_id == record.user))
    return True


def _is_retry(connection: sa.Connection, key: str, records: Sequence[Record], now: int) -> bool:
    """Whether these records came under this key before. If the key is new, it is recorded."""
    hashed_key = _digest(key)
    digest = _digest([_as_sent(record) for record in records])
    connection.execute(keys.delete().where(keys.c.time < now - KEY_LIFE))
    earlier = connection.scalar(sa.select(keys.c.digest).where(keys.c.key == hashed_key))
    if earlier is None:
        connection.execute(keys.insert().values(key=hashed_key, digest=digest, time=now))
    elif earlier != digest:
        raise KeyReusedError("This Idempotency-Key was already used for other feedback.")
    return earlier is not None


def _as_sent(record: Record) -> Sequence[Any]:
    """What a retry must repeat. It begins as in version 1, so that a retry across the upgrade counts once."""
    if not isinstance(record, Feedback):
        return record
    later_fields = [record.time, record.basket, record.list_id]
    version_1 = [record.kind, record.user, record.item, record.value, None, 0]
    has_later_fields = any(field is not None for field in later_fields)
    return version_1 + later_fields if has_later_fields else version_1


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
