"""A store that has run for years neither grows without end nor stops at a damaged row."""

import sqlite3
from contextlib import closing

import pytest

from likemind.server.feedback.records import Feedback, ItemChange
from tests.server.calls import history, listed, refitted, refused, tell


def put(client, *rows):
    client.post("/api/items", json=rows).raise_for_status()


def catalog_of(client):
    return client.app.state.service.recommender.data.catalog.table


def test_a_refit_drops_the_overruled_days_of_a_stock_feed_and_changes_no_item(sites, ratings_file):
    client = sites.start(ratings_file)
    put(client, {"item": "mug", "title": "Mug"})
    # The first size makes the property text. Were it dropped, the next would make it a date.
    for item, size in (("i1", None), ("i1", "M"), ("i2", "2024-01-02"), ("i1", "L"), ("i1", "XL")):
        put(client, {"item": item, "properties": {"size": size}})
    for day in range(10):
        put(client, *({"item": item, "properties": {"stock": day}} for item in ("mug", "i1", "i2")))
        put(client, {"item": "i3", "hidden": bool(day % 2)})
    before = catalog_of(client)
    assert refitted(client)["error"] is None
    assert len(client.app.state.service.store.since(0)) == 1 + 4 + 3 * 2 + 2

    ratings_file.write_text(ratings_file.read_text() + "late,i2,5,1700000000\n")
    client = sites.start(ratings_file)  # on other data, so it reads the whole store again
    described = ["title", "added", "size", "stock"]
    assert catalog_of(client).sort(described)[described].equals(before.sort(described)[described])
    assert client.get("/api/items/i1").json()["properties"] == {"size": "XL", "stock": 9}
    assert client.get("/api/items/i3").json()["hidden"]


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("item", "details = '{\"title\": '"),
        ("item", "details = '{\"genres\": 7}'"),
        ("use", "value = 'five'"),
        ("use", "user_id = NULL"),
    ],
)
def test_a_damaged_row_is_skipped_and_named(sites, ratings_file, caplog, kind, damage):
    client = sites.start(ratings_file)
    put(client, {"item": "mug", "title": "Mug"})
    tell(client, "ada", "i1", value=5)
    client.delete("/api/users/u7").raise_for_status()
    sites.stop()
    with closing(sqlite3.connect(sites.store)) as store, store:
        store.execute(f"UPDATE likemind_events SET {damage} WHERE kind = ?", [kind])
        ((position,),) = store.execute("SELECT time FROM likemind_events WHERE kind = ?", [kind])

    client = sites.start(ratings_file)
    assert str(position) in caplog.text
    refused(client.get("/api/users/u7/history"), 404)
    assert len(listed(client, "ada")) == 10


def test_a_damaged_row_holds_up_no_later_one_and_shows_in_the_health(sites, ratings_file):
    client = sites.start(ratings_file)
    client.app.state.service.store.append([ItemChange("mug", {"genres": 7}), Feedback("ada", "i1", value=5)])
    assert history(client, "ada") == {"i1": 5}
    assert client.get("/health").json()["problems"] == ["records-skipped"]
    assert refitted(client)["error"] is None
    assert client.get("/health").json()["problems"] == []
