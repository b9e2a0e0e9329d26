"""A store that release 0.1 wrote is upgraded whole or not at all."""

import multiprocessing
import signal
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from likemind.server.feedback import tables
from likemind.server.feedback.records import Erasure, Feedback, ItemChange
from likemind.server.feedback.store import Store, _digest
from tests.server.databases import as_version_1, start_with, upgrade_until_killed

# The fork server has done the imports, and no thread or connection of the tests is forked with it.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tests.server.preloaded"])

ID_AND_LATEST = "77c7b7156be14681853047565bc0436d", 1798904215623946
RECORDS = [
    Feedback("newcomer", "Portal 2", "use", 30.0, position=1798904215598406),
    Feedback("newcomer", "Terraria", "use", position=1798904215598407),
    Feedback("1", "H1Z1", "dismiss", position=1798904215598408),
    Feedback("2", "Rust", "use", 2.0, position=1798904215598409),
    ItemChange("Brand New", {"title": "Brand New", "genres": ["Action"]}, 1798904215609885),
    ItemChange("TERA", {"hidden": True}, 1798904215609886),
    Erasure("3", 1798904215623946),
]


@pytest.fixture
def old(store):
    """A store of each kind, as release 0.1 left it."""
    with closing(Store(as_version_1(store))) as opened:
        opened.address = store
        yield opened


def assert_upgraded(store):
    assert store.prepare() == ID_AND_LATEST
    assert store.since(0) == RECORDS
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        for table in tables.metadata.sorted_tables:
            key = sa.inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()
        assert connection.scalar(sa.select(tables.state.c.version)) == tables.VERSION


def test_the_upgrade_keeps_every_record_and_gives_the_tables_of_a_new_store(old):
    assert_upgraded(old)
    row = Feedback("ada", "Portal", "purchase", 2.0, time=10**18, basket="7", list_id="ab", in_data=1.0)
    old.append([row])
    assert [record._replace(position=0) for record in old.since(ID_AND_LATEST[1])] == [row]


def test_a_retry_across_the_upgrade_counts_once(old):
    old.prepare()
    with old.database.writing() as connection:  # the fixture holds only the key's digest, and it has expired
        connection.execute(tables.keys.update().values(key=_digest("retry"), time=2**62))
    assert not old.append([row._replace(position=0, in_data=0.0) for row in RECORDS[:4]], "retry")
    assert old.since(0) == RECORDS


def test_an_upgrade_that_is_killed_at_any_change_leaves_version_1(old):
    for changes_made in range(100):
        child = processes.Process(target=upgrade_until_killed, args=(old.address, changes_made))
        child.start()
        child.join()
        if child.exitcode == 0:
            break
        assert child.exitcode == -signal.SIGKILL
        with old.database.reading() as connection:
            assert connection.scalar(sa.select(tables.state.c.version)) == 1
            assert len(sa.inspect(connection).get_table_names()) == 3
            assert len(sa.inspect(connection).get_columns(tables.events.name)) == 6
    assert changes_made > 8
    assert_upgraded(old)


def test_workers_that_start_together_upgrade_once(old):
    together = processes.Barrier(3)
    workers = [processes.Process(target=start_with, args=(together, old.address)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert_upgraded(old)
