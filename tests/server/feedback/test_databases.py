"""The store on an old SQLite, in a published database, and behind a transaction pool."""

import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import psycopg
import pytest
import sqlalchemy as sa

from likemind.server.comparison.counts import ListCounter, outcome_sums
from likemind.server.comparison.variants import Variants
from likemind.server.feedback import database
from likemind.server.feedback.records import Erasure, Feedback, Undo
from likemind.server.feedback.store import Store, StoreError
from tests.server.databases import PGBOUNCER, as_version_1, pgbouncer


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def use_every_statement(address):
    variant = Variants("ease", {}).main
    with closing(Store(address)) as store:
        _, start = store.prepare()
        counter = ListCounter(store, start)
        for turn in range(8):  # the driver would prepare a statement at its fifth use
            row = Feedback("ada", f"item {turn}", "click", list_id=variant.new_list_id("ada"))
            assert store.append([row, row._replace(user="bob")], f"{uuid.uuid4()}")
            counter.count("ada", variant)
            counter.flush(start)
        assert store.append([Undo("ada", "item 0"), Erasure("bob")])
        assert len(store.since(start)) == 9
        sums = outcome_sums(store, [variant])["click"][variant.tag]
        assert (sums.lists, sums.hits) == (8, 7)
        store.append([Erasure("ada")])


@pytest.fixture
def own_database(postgres):
    name = f"t{uuid.uuid4().hex}"
    server = postgres.new_database().partition("/postgres?")[0]
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


def test_the_sqlite_of_rhel_9_upgrades_and_stores(tmp_path):
    libraries = os.environ.get("LIKEMIND_TEST_OLD_SQLITE")
    if not libraries:
        pytest.skip("no SQLite 3.34: set LIKEMIND_TEST_OLD_SQLITE to the folder of its library")
    script = (
        "import runpy, sqlite3, sys; assert sqlite3.sqlite_version_info < (3, 35), sqlite3.sqlite_version;"
        "use = runpy.run_path(sys.argv[1])['use_every_statement']; use(sys.argv[2]); use(sys.argv[3])"
    )
    stores = as_version_1(str(tmp_path / "old.db")), tmp_path / "new.db"
    # The system's library comes second, only for the few newer symbols that Python links and never calls.
    system = [part.path for part in psutil.Process().memory_maps() if "libsqlite3" in part.path]
    environment = os.environ | {"LD_PRELOAD": " ".join([f"{libraries}/libsqlite3.so.0", *system])}
    command = [sys.executable, "-c", script, __file__, *stores]
    subprocess.run(command, env=environment, cwd=Path(__file__).parents[3], check=True)


@pytest.mark.parametrize("begins_as_version_1", [False, True])
def test_a_database_that_publishes_all_tables(own_database, begins_as_version_1):
    with psycopg.connect(own_database) as admin:
        admin.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    use_every_statement(as_version_1(own_database) if begins_as_version_1 else own_database)


def test_behind_a_transaction_pool_nothing_is_left_for_other_clients(postgres, own_database):
    if not PGBOUNCER:
        missing("no PgBouncer: install Debian's package pgbouncer")
    left_behind = """
        SELECT name FROM pg_settings WHERE source = 'session' AND name != 'application_name'
        UNION SELECT name FROM pg_prepared_statements
        UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'
    """
    with pgbouncer(postgres, as_version_1(own_database).rpartition("/")[2]) as pooled:
        use_every_statement(pooled)
        use_every_statement(pooled)
        with psycopg.connect(pooled) as other:
            assert other.execute(left_behind).fetchall() == []


def test_no_write_begins_before_the_last_ones_checkpoint_is_over(tmp_path, monkeypatch):
    """The checkpoint runs inside the driver's commit, after SQLite has let the next writer in."""
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.05)
    first, second = (Store(str(tmp_path / "feedback.db")) for _ in range(2))
    first.prepare()
    attempts = []

    @sa.event.listens_for(first.database.engine, "checkin")
    def just_after_the_commit(*_):
        with ThreadPoolExecutor(1) as pool:
            attempts.append(pool.submit(second.append, [Feedback("bob", "Portal")]).exception())

    first.append([Feedback("ada", "Portal")])
    assert list(map(type, attempts)) == [StoreError]
    assert second.append([Feedback("bob", "Portal")])
