"""Nothing acknowledged is lost, and lists outlast the store."""

import multiprocessing
import random
import resource
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import httpx2
import psycopg
import pytest

import likemind as lm
from likemind.cli import main
from likemind.server.feedback.records import Feedback
from likemind.server.feedback.store import Store, StoreError
from tests.server.calls import history, listed, refitted, refused, tell, tidy
from tests.server.running import free_port, until


def test_twenty_kills_during_writes_lose_no_batch_and_leave_none_half_stored(store, plays, tmp_path):
    # Forking from a process that has done the imports makes twenty starts affordable.
    context, port, numbers = multiprocessing.get_context("forkserver"), free_port(), count()
    context.set_forkserver_preload(["tests.server.preloaded"])
    lm.fit(plays, "popular").save(model := tmp_path / "model.likemind")
    arguments = ["serve", model, "--store", store, "--model-dir", tmp_path, "--port", port]
    http = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)
    acknowledged, in_doubt, draw = [], [], random.Random(0)

    def post(user):
        rows = [{"user": user, "item": item, "value": 1} for item in ("Portal", "Portal 2", "Terraria")]
        try:
            http.post("/api/feedback", json=rows, headers={"Idempotency-Key": user}).raise_for_status()
        except httpx2.TransportError:
            return False
        acknowledged.append(user)
        return True

    def write():
        while post(user := f"new {next(numbers)}"):
            pass
        in_doubt.append(user)

    def stored():
        with closing(Store(store)) as reader:
            return Counter(event.user for event in reader.since(0))

    for kills in range(21):
        server = context.Process(target=main, args=([*map(str, arguments)],))
        server.start()
        with ThreadPoolExecutor(3) as pool:
            try:
                until(lambda: post(f"first {len(in_doubt)}"), 60)
                assert set(acknowledged) <= stored().keys()
                assert set(stored().values()) == {3}
                if kills == 20:
                    assert all(map(post, in_doubt))
                    assert stored() == dict.fromkeys(acknowledged, 3)
                    assert history(http, acknowledged[1]) == {"Portal": 1, "Portal 2": 1, "Terraria": 1}
                    break
                writers, enough = [pool.submit(write) for _ in range(3)], len(acknowledged) + 3
                until(lambda enough=enough: len(acknowledged) >= enough)
                time.sleep(draw.random() / 50)
            finally:
                server.kill()
                server.join()
        assert [writer.exception() for writer in writers] == [None] * 3


def test_a_full_disk_refuses_writes_and_refits_but_not_lists(launch, plays):
    server = launch(plays, "--model", "user-knn").ready()
    http, rows = server.http, [{"user": f"new {user}", "item": "Portal"} for user in range(5000)]
    tell(http, "early", "Portal 2", value=1)
    before = listed(http, "early")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    assert "full" in refused(http.post("/api/feedback", json=rows), 503)
    status = refitted(http)
    assert "Cannot write" in status["error"]
    assert http.get("/health").json()["problems"] == ["writes-failing", "refit-failed"]
    assert listed(http, "early") == before
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    refused(http.get("/api/users/new 0/history"), 404)
    tell(http, "early", "Portal 2", value=1)
    assert history(http, "early") == {"Portal 2": 2}
    assert http.get("/api/refit").json()["fitted"] == status["fitted"]


@pytest.mark.parametrize("trouble", ["stopped", "frozen"])
def test_a_database_that_is_down_refuses_writes_but_not_lists(connect, postgres, caplog, trouble):
    client = connect(store=postgres.new_database())
    tell(client, "new", "Portal 2", value=1)
    before = listed(client, "new")
    frozen = postgres.processes if trouble == "frozen" else []
    for process in frozen:
        process.suspend()
    if not frozen:
        postgres.stop()
    rows, key = [{"user": "new", "item": "Portal 2", "value": 1}], {"Idempotency-Key": "again"}
    try:
        refused(client.post("/api/feedback", json=rows, headers=key), 503)
        assert listed(client, "new") == before
        assert client.get("/users/1").status_code == 200
        assert client.get("/health").json()["status"] == "degraded"
    finally:
        for process in frozen:
            process.resume()
        if not frozen:
            postgres.start()
    until(lambda: client.post("/api/feedback", json=rows, headers=key).is_success)
    assert client.get("/health").json()["status"] == "ok"
    assert history(client, "new") == {"Portal 2": 2}
    assert "Cannot read the store" in caplog.text
    assert postgres.PASSWORD not in caplog.text


def test_a_follower_misses_nothing_of_writers_that_race(store):
    stores, seen = [Store(store) for _ in range(4)], [Feedback("", "")]

    def write(number):
        stores[number].prepare()
        for turn in range(25):
            stores[number].append([Feedback(f"{number} {turn}", "a"), Feedback(f"{number} {turn}", "b")])

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, number) for number in range(4)]
        stores[0].prepare()
        while not all(writer.done() for writer in writers):
            seen += stores[0].since(seen[-1].position)
    assert [writer.exception() for writer in writers] == [None] * 4
    seen += stores[0].since(seen[-1].position)
    assert len({event[:3] for event in seen[1:]}) == len(seen[1:]) == 200


def test_a_store_of_a_newer_schema_is_refused(connect, tmp_path):
    Store(str(tmp_path / "feedback.db")).prepare()
    with sqlite3.connect(tmp_path / "feedback.db") as connection:
        connection.execute("UPDATE likemind_state SET version = version + 1")
    with pytest.raises(lm.InputError, match="newer likemind"):
        connect()


def test_no_message_about_a_store_shows_its_password(postgres):
    good = postgres.new_database()
    for address in (
        good.replace(postgres.PASSWORD, "hunter2"),
        good.replace(postgres.PASSWORD, "a@hunter2"),
        good.replace(f":{postgres.PASSWORD}", "") + "&password=hunter2",
        "mysql://me:hunter2@127.0.0.1/shop",
    ):
        with pytest.raises((lm.InputError, StoreError)) as caught:
            Store(address).prepare()
        assert "hunter2" not in str(caught.value)
    assert postgres.PASSWORD not in Store(good).place + Store(f"{good}&password={postgres.PASSWORD}").place


def test_data_is_read_from_a_postgresql_query(postgres):
    address = postgres.new_database()
    with psycopg.connect(address) as connection:
        connection.execute("""
            CREATE TABLE ratings (user_id bigint, item_id text, rating numeric, created_at timestamptz);
            INSERT INTO ratings VALUES
                (7656119800000000001, '007', 4.5, '2024-01-02 10:00:00.000001+02'),
                (7656119800000000001, '007', 1, '2024-01-02 10:00+02'),
                (2, '50% off', 3, '2024-01-01 00:00Z'),
                (2, 'x', NULL, '2024-01-01 00:00Z')
        """)
    data = lm.read(address, query="SELECT * FROM ratings WHERE item_id LIKE '%'")
    assert tidy(data).rows() == [
        ("7656119800000000001", "007", 4.5, 1704182400_000001000),
        ("2", "50% off", 3.0, 1704067200_000000000),
    ]
    with pytest.raises(lm.InputError, match="missing") as caught:
        lm.read(address, query="SELECT * FROM missing")
    assert postgres.PASSWORD not in str(caught.value)
