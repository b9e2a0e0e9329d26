"""Connections and transactions, on SQLite and on PostgreSQL."""

import json
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa

from likemind.errors import InputError
from likemind.io.formats.database import database_url

LOCK_SECONDS = 5  # a write waits this long for other writers
UPGRADE_SECONDS = 600  # a server waits this long for another that is upgrading the tables


class StoreError(Exception):
    """The store cannot be read or written just now."""


class Database(ABC):
    """Where a store lives. Every fault of the database is raised as a `StoreError`.

    Attributes:
        place: Its path or URL, without a password.
        file: Its path, if it is a file.
    """

    def __init__(self, engine: sa.Engine, place: str, file: Path | None) -> None:
        self.engine = engine
        self.place = place
        self.file = file
        self._reader = engine.execution_options(isolation_level="AUTOCOMMIT")

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """A connection on which each query sees all that was committed before it."""
        return _transaction(self._reader)

    def peek(self, query: str) -> Any:
        """The one value that a query gives, or None where getting it could mean waiting."""
        return None

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        self.engine.dispose()

    @abstractmethod
    def writing(self) -> AbstractContextManager[sa.Connection]:
        """A transaction, which is on disk once the block has ended."""

    @abstractmethod
    def changing_tables(self) -> AbstractContextManager[sa.Connection]:
        """A transaction in which tables can be made and altered, by one server at a time."""


class SQLite(Database):
    """A file, which the servers of one machine can share."""

    def __init__(self, file: Path) -> None:
        url = sa.URL.create("sqlite", database=str(file))
        engine = sa.create_engine(url, hide_parameters=True, json_deserializer=_json_or_none)
        sa.event.listen(engine, "connect", self._configure)
        super().__init__(engine, str(file), file)
        self._path = file
        self._peeking: sqlite3.Connection | None = None

    def peek(self, query: str) -> Any:
        # Every request calls this, and a turn through the engine and its pool costs ten times the query.
        # With a write-ahead log a reader waits for no writer, and with no time-out it waits for nothing else.
        try:
            if self._peeking is None:
                self._peeking = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
            rows = self._peeking.execute(query).fetchall()
        except sqlite3.Error:
            return None
        return rows[0][0] if rows else None

    def close(self) -> None:
        if self._peeking is not None:
            self._peeking.close()
            self._peeking = None
        super().close()

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: object) -> None:
        # Each commit goes on into the main file, and the write-ahead log starts afresh: people back up
        # the main file alone, and deleted rows must not live on in either.
        for setting in (
            "synchronous=FULL",
            "secure_delete=ON",
            "wal_autocheckpoint=1",
            "journal_size_limit=0",
        ):
            connection.execute(f"PRAGMA {setting}")

    @contextmanager
    def _sole_writer(self, seconds: float) -> Iterator[None]:
        """Keep other writers out until the commit's checkpoint is over, too.

        SQLite's own lock ends before the checkpoint, and before version 3.51.3 a commit that overlaps
        another connection's checkpoint can be lost: https://sqlite.org/wal.html#walresetbug
        """
        try:
            with filelock.FileLock(f"{self._path}.lock").acquire(seconds, poll_interval=0.001):
                yield
        except OSError as error:  # which includes the lock's time-out
            raise StoreError(str(error)) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._sole_writer(LOCK_SECONDS), _transaction(self.engine) as connection:
            yield connection

    @contextmanager
    def changing_tables(self) -> Iterator[sa.Connection]:
        if not self._path.exists():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)
        with self._sole_writer(UPGRADE_SECONDS), _transaction(self.engine) as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            # Python's driver begins a transaction by itself only when rows change, not when tables do.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


class PostgreSQL(Database):
    """A database server, which may stand behind a pool such as PgBouncer.

    A pool hands each transaction to any of its connections, so nothing may outlast a transaction: no
    prepared statement, session setting or session lock.
    """

    _DEFAULTS = (
        ("client_encoding", "utf8"),  # or a SQL_ASCII database answers in bytes
        ("connect_timeout", "3"),
        ("keepalives_idle", "10"),  # or a host that vanishes in the middle of a query is awaited for hours
        ("tcp_user_timeout", "10000"),
    )
    _TABLES_LOCK = 0x6C696B65  # "like" in ASCII, as the number of an advisory lock

    def __init__(self, address: str) -> None:
        url = database_url(address)
        if url.get_backend_name() != "postgresql":
            raise InputError("The store is a file's path, or postgresql://user:password@host/name.")
        try:
            engine = sa.create_engine(
                url.set(drivername="postgresql+psycopg", query={**dict(self._DEFAULTS), **url.query}),
                hide_parameters=True,
                pool_pre_ping=True,  # a proxy or a failover may drop a connection while it lies idle
                isolation_level="READ COMMITTED",  # stricter isolation turns writers' queueing into errors
                connect_args={"prepare_threshold": None},
            )
        except ImportError:
            raise InputError(
                'PostgreSQL needs a driver. From the likemind folder: pip install ".[postgres]"'
            ) from None
        super().__init__(engine, url.set(query={}).render_as_string(hide_password=True), None)

    @contextmanager
    def _waiting_at_most(self, seconds: int) -> Iterator[sa.Connection]:
        with _transaction(self.engine) as connection:
            # A writer that stalls must let go, as all others queue behind it.
            connection.exec_driver_sql(
                f"SET LOCAL lock_timeout = '{seconds}s';SET LOCAL idle_in_transaction_session_timeout = '30s'"
            )
            yield connection

    def writing(self) -> AbstractContextManager[sa.Connection]:
        return self._waiting_at_most(LOCK_SECONDS)

    @contextmanager
    def changing_tables(self) -> Iterator[sa.Connection]:
        with self._waiting_at_most(UPGRADE_SECONDS) as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({self._TABLES_LOCK})")
            yield connection


def open_database(address: str) -> Database:
    """The database at a path or a URL. Nothing connects until it is used."""
    address = address.removeprefix("sqlite:///")
    return PostgreSQL(address) if "://" in address else SQLite(Path(address).expanduser().resolve())


def _json_or_none(text: str) -> Any:
    """SQLite takes anything in a JSON column, and one such cell must not fail a whole query."""
    try:
        return json.loads(text)
    except ValueError, TypeError:
        return None


@contextmanager
def _transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        # Only the driver's first line: the rest, and the chained error, may quote ids or a password.
        raise StoreError(str(getattr(error, "orig", error)).partition("\n")[0]) from None
