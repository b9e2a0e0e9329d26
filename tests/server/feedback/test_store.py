"""The store on the databases, paths and settings that people really have."""

import shutil
import socket
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import psycopg
import pytest

from likemind.server.feedback.records import Erasure, Feedback, ItemChange, Undo
from likemind.server.feedback.store import Store, queue_as_writer

LIKE = Feedback("Żółć 日本", "Portal", value=2.0)


def prepared(address):
    store = Store(str(address))
    store.prepare()
    return closing(store)


def held(store):
    return [event._replace(position=0) for event in store.since(0)]


def test_the_longest_ids_and_the_largest_batches_are_kept(store):
    longest = "".join(chr(0x1F300 + at * 37 % 700) for at in range(500))
    events = [Feedback(longest, longest, value=1e15), ItemChange("x", {"title": "a\0b"})]
    events += [Feedback(str(user), "x") for user in range(10_000)]
    with prepared(store) as one:
        one.append(events, "k" * 500)
        assert held(one) == events
        assert len(one.of_users([longest, *map(str, range(70_000))])) == 10_001


def test_records_are_deleted_by_position_over_several_turns(store, monkeypatch):
    monkeypatch.setattr("likemind.server.feedback.store.DELETED_A_TURN", 2)
    changes = [ItemChange("x", {"properties": {"stock": day}}) for day in range(7)]
    with prepared(store) as one:
        one.append(changes)
        one.delete([record.position for record in one.since(0)[1:-1]])
        assert held(one) == [changes[0], changes[-1]]


@pytest.mark.parametrize("prefix", ["", "sqlite:///"])
def test_a_path_is_not_read_as_a_url(tmp_path, prefix):
    file = tmp_path / "50%25 #1 é" / "feed?mode=memory.db"
    with prepared(f"{prefix}{file}") as store:
        store.append([LIKE])
    assert [found for found in file.parent.iterdir() if found.suffix != ".lock"] == [file]


def test_a_copy_of_the_file_alone_holds_the_feedback(tmp_path):
    with prepared(tmp_path / "feedback.db") as store:
        store.append([LIKE])
        with prepared(shutil.copy(store.file, tmp_path / "backup.db")) as backup:
            assert held(backup) == [LIKE]


@pytest.mark.parametrize("removal", [Erasure("ada"), Undo("ada", "A Private Title")])
def test_removed_feedback_is_gone_from_the_disk(tmp_path, removal):
    def on_disk():
        return b"".join(file.read_bytes() for file in tmp_path.iterdir())

    with prepared(tmp_path / "feedback.db") as store:
        store.append([*[LIKE] * 2000, Feedback("ada", "A Private Title", value=1.1), *[LIKE] * 2000])
        assert b"A Private Title\x3f\xf1" in on_disk()  # with the start of its value
        store.append([removal])
        assert b"A Private Title\x3f\xf1" not in on_disk()


def test_a_backup_that_is_being_read_holds_up_no_write(tmp_path):
    with prepared(tmp_path / "feedback.db") as store, closing(sqlite3.connect(store.file)) as backup:
        backup.executescript("BEGIN; SELECT * FROM likemind_state")
        store.append([LIKE])
        store.append([Erasure(LIKE.user)])
        assert held(store) == [Erasure(LIKE.user)]


def test_a_look_at_the_end_sees_other_servers_writes_and_waits_for_none(tmp_path):
    with prepared(tmp_path / "feedback.db") as store, prepared(tmp_path / "feedback.db") as other:
        assert store.surely_ends_at(0)
        other.append([LIKE])
        assert not store.surely_ends_at(0)
        with other.database.writing() as connection:
            assert store.surely_ends_at(queue_as_writer(connection))


def test_servers_that_start_together_agree_on_a_new_file(tmp_path):
    together = Barrier(4)

    def start(file):
        with closing(Store(str(file))) as store:
            together.wait()
            return store.prepare()

    with ThreadPoolExecutor(4) as pool:
        for attempt in range(25):
            assert len(set(pool.map(start, [tmp_path / f"{attempt}.db"] * 4))) == 1


def test_a_connection_that_was_dropped_while_idle_fails_no_call(postgres):
    address = postgres.new_database()
    with prepared(f"{address}&application_name=idle") as store, psycopg.connect(address) as admin:
        admin.autocommit = True
        drop = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'idle'"
        assert admin.execute(drop).fetchall() == [(True,)]
        store.append([LIKE])
        assert admin.execute(drop).fetchall() == [(True,)]
        assert held(store) == [LIKE]


@pytest.mark.parametrize(("query", "seconds"), [("", 10), ("&keepalives_idle=77", 77)])
def test_a_silent_peer_is_probed_soon_unless_the_url_says_otherwise(postgres, query, seconds):
    with prepared(postgres.new_database() + query) as store, store.database.engine.connect() as connection:
        descriptor = connection.connection.driver_connection.fileno()
        with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as line:
            assert line.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == seconds


def test_writers_that_race_succeed_where_serializable_is_the_default(postgres):
    address = f"{postgres.new_database()}%20-cdefault_transaction_isolation%3Dserializable"
    with prepared(address) as store, ThreadPoolExecutor(4) as pool:
        list(pool.map(store.append, [[LIKE]] * 40))
        assert held(store) == [LIKE] * 40


def test_a_database_without_an_encoding_keeps_any_script(postgres):
    server, name = postgres.new_database().partition("/postgres?")[0], f"t{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C'")
    with prepared(f"{server}/{name}") as store:
        store.append([LIKE])
        assert held(store) == [LIKE]
