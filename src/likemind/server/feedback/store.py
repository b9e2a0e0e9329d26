"""The feedback store: one ordered log of events, in SQLite or PostgreSQL."""

import hashlib
import json
import sqlite3
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from likemind.errors import InputError
from likemind.io.remote import database_url

SCHEMA_VERSION = 1
KEY_LIFE = 7 * 86_400 * 10**6
_SCHEMA_LOCK = 0x6C696B65  # a PostgreSQL advisory lock, for servers that start at the same moment
_POSTGRES_DEFAULTS = {
    "client_encoding": "utf8",  # or a SQL_ASCII database answers in bytes
    "connect_timeout": "3",
    "keepalives_idle": "10",  # or a host that vanishes in the middle of a query is awaited for two hours
    "tcp_user_timeout": "10000",
}

_tables = sa.MetaData()
_state = sa.Table(
    "likemind_state",
    _tables,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("latest", sa.BigInteger, nullable=False),
)
_events = sa.Table(
    "likemind_events",
    _tables,
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, index=True),
    sa.Column("item_id", sa.Text),
    sa.Column("value", sa.Double),
    sa.Column("details", sa.JSON(none_as_null=True)),
    sa.Column(
        "time", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
    ),
)
_keys = sa.Table(
    "likemind_keys",
    _tables,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False, index=True),
)
_IN_ORDER = sa.select(_events).order_by(_events.c.time)
_SINCE = _IN_ORDER.where(_events.c.time > sa.bindparam("after")).limit(sa.bindparam("limit"))
_LOCK = sa.update(_state).values(latest=_state.c.latest).returning(_state.c.latest)


class Event(NamedTuple):
    """`use` and `dismiss` are feedback. `undo` and `erase` remove the rows that they take back."""

    kind: str  # or `item`, whose details change the catalog
    user: str = ""
    item: str = ""
    value: float | None = None
    details: dict[str, Any] | None = None
    time: int = 0  # microseconds since 1970, raised where needed so that each event is later than the last


class StoreError(Exception):
    """The store cannot be read or written just now."""


class KeyReusedError(Exception):
    """An idempotency key came back with other feedback."""


class Store:
    def __init__(self, address: str) -> None:
        address = address.removeprefix("sqlite:///")
        self.file = None if "://" in address else Path(address).expanduser().resolve()
        self._url = sa.URL.create("sqlite", database=str(self.file)) if self.file else _postgres_url(address)
        self.place = str(self.file or self._url.set(query={}).render_as_string(hide_password=True))
        try:
            # A proxy or a failover may drop a connection while it lies in the pool.
            self._engine = sa.create_engine(self._url, hide_parameters=True, pool_pre_ping=not self.file)
        except ImportError:
            raise InputError(
                'PostgreSQL needs a driver. From the likemind folder: pip install ".[postgres]"'
            ) from None
        sa.event.listen(self._engine, "connect", _set_up_sqlite if self.file else _set_up_postgres)
        self._reader = self._engine.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def _connect(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        try:
            with engine.begin() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise StoreError(str(getattr(error, "orig", error)).partition("\n")[0]) from None

    def prepare(self) -> tuple[str, int]:
        """Create the tables if they are missing. Return the store's own id and its latest time."""
        if self.file and not self.file.exists():
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.touch(0o600)
        with self._connect(self._engine) as connection:
            lock = "BEGIN IMMEDIATE" if self.file else f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})"
            connection.exec_driver_sql(lock)
            if not sa.inspect(connection).has_table(_state.name):
                _tables.create_all(connection)
                connection.execute(_state.insert().values((SCHEMA_VERSION, uuid.uuid4().hex, 0)))
            if connection.scalar(sa.select(_state.c.version)) != SCHEMA_VERSION:
                raise InputError(f"The store {self.place} was made by a newer likemind. Upgrade likemind.")
            _, name, latest = connection.execute(sa.select(_state)).one()
        return name, latest

    def append(self, events: Sequence[Event], key: str | None = None) -> None:
        """Store all of the events or none. Under a key that has been seen, they are stored already."""
        with self._connect(self._engine) as connection:
            # Writers queue at this row, so events become visible in the order of their times.
            first = max(connection.execute(_LOCK).scalar_one() + 1, time.time_ns() // 1000)
            if not events or (key and _repeats(connection, key, events, first)):
                return
            for event in events:
                if event.kind in ("undo", "erase"):
                    rows = _events.delete().where(_events.c.user_id == event.user)
                    connection.execute(rows.where(_events.c.item_id == event.item) if event.item else rows)
            names = _events.c.keys()
            stamped = [dict(zip(names, (*e[:-1], at), strict=True)) for at, e in enumerate(events, first)]
            connection.execute(_events.insert(), stamped)
            connection.execute(sa.update(_state).values(latest=first + len(events) - 1))

    def since(self, after: int, limit: int = 2**62) -> list[Event]:
        """The events later than a time, in order."""
        with self._connect(self._reader) as connection:
            return list(map(Event._make, connection.execute(_SINCE, {"after": after, "limit": limit})))

    def of_users(self, users: Sequence[str], until: int = 2**62) -> list[Event]:
        """Some users' events up to a time, in order for each."""
        found: list[Event] = []
        with self._connect(self._reader) as connection:
            for start in range(0, len(users), 10_000):
                theirs = _IN_ORDER.where(_events.c.user_id.in_(users[start : start + 10_000]))
                found += map(Event._make, connection.execute(theirs.where(_events.c.time + 0 <= until)))
        return found

    def close(self) -> None:
        self._engine.dispose()


def _postgres_url(address: str) -> sa.URL:
    url = database_url(address)
    if url.get_backend_name() != "postgresql":
        raise InputError("The store is a file's path, or postgresql://user:password@host/name.")
    return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query})


def _set_up_postgres(connection: Any, _: object) -> None:
    # Writers queue at one row, which stricter isolation turns into errors. One that stalls must let go.
    connection.execute(
        "SET default_transaction_isolation = 'read committed';"
        "SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '30s'"
    )
    connection.commit()


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # Of two that switch a new file at once, one is refused without the usual wait, and needs no switch.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode=WAL")
    # Each commit goes on into the main file, and the log starts afresh: people back up that file alone,
    # and deleted rows must not live on in either.
    for setting in ("synchronous=FULL", "secure_delete=ON", "wal_autocheckpoint=1", "journal_size_limit=0"):
        connection.execute(f"PRAGMA {setting}")


def _repeats(connection: sa.Connection, key: str, events: Sequence[Event], now: int) -> bool:
    """Whether these events came under this key before. If not, the key is recorded."""
    key, digest = (hashlib.sha256(json.dumps(part).encode()).hexdigest() for part in (key, events))
    connection.execute(_keys.delete().where(_keys.c.time < now - KEY_LIFE))
    earlier = connection.scalar(sa.select(_keys.c.digest).where(_keys.c.key == key))
    if earlier is None:
        connection.execute(_keys.insert().values((key, digest, now)))
    elif earlier != digest:
        raise KeyReusedError("This Idempotency-Key was already used for other feedback.")
    return earlier is not None
