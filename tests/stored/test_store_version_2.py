"""A feedback store that release 0.2 wrote opens whole. Never write it again.

It was made through the API of `likemind serve v1.likemind --compare popular=0.5`, and holds every kind of
record, an idempotency key and the counts of lists.
"""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import likemind as lm
from likemind.server.app import create_app
from likemind.server.feedback.records import Erasure, Feedback, ItemChange, Undo
from likemind.server.feedback.store import Store
from likemind.server.registry.startup import prepare
from likemind.server.settings import Settings
from tests.server.calls import history, refused

HERE = Path(__file__).parent

ORDERED = 1740832215_250_000_000
BOUGHT_FROM = "adfcad0dc61ae269ec3dec74e49a"
CLICKED_IN = "0e777b5629c51e575dc9503ce97c"
FIELDS = {
    "title": "Brand New",
    "genres": ["Action"],
    "tags": ["Co-op"],
    "description": "A game for two.",
    "link": "https://example.com/brand-new",
    "image": "https://example.com/brand-new.png",
}
PROPERTIES = {
    "price": 9.5,
    "stock": 3,
    "sale": True,
    "studio": "Acme",
    "due": "2030-01-02",
    "sold_from": "2025-03-01T09:00:00Z",
    "systems": ["Linux"],
}
CHANGED = {"stock": 0, "studio": None}
RECORDS = {
    1799087399489413: Feedback("newcomer", "Portal 2", "use", 30, ORDERED, "order-1", BOUGHT_FROM, 0),
    1799087399489414: Feedback("newcomer", "Terraria", "purchase", None, ORDERED, "order-1", in_data=0),
    1799087399513012: Feedback("1", "H1Z1", "click", list_id=CLICKED_IN, in_data=0),
    1799087399513013: Feedback("1", "TERA", "dismiss", in_data=0),
    1799087399513014: Feedback("1", "Trove", "dislike", in_data=0),
    1799087399513015: Feedback("2", "Divinity: Original Sin", "use", 2, 978307200 * 10**9, in_data=15.2),
    1799087399513016: Feedback("2", "not-yet-added", "use", 1.5, in_data=0),
    1799087399513018: Feedback("名前/007", "Portal", "use", in_data=0),
    1799087399526042: Undo("名前/007", "Terraria"),
    1799087399547163: ItemChange("brand-new", FIELDS | {"properties": PROPERTIES, "added": True}),
    1799087399547164: ItemChange("brand-new", {"properties": CHANGED}),
    1799087399547165: ItemChange("TERA", {"hidden": True}),
    1799087402093754: Erasure("3"),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    store = str(shutil.copy(HERE / "v2.db", tmp_path_factory.mktemp("stored")))
    model = HERE / "v1.likemind"
    folder = prepare(lm.load(model).data, model, store, compare=["popular"])
    app = create_app(Settings(store, folder, compare={"popular": 0.5}))
    with TestClient(app, base_url="http://localhost") as client:
        yield client


def test_every_record_is_read(tmp_path):
    with closing(Store(str(shutil.copy(HERE / "v2.db", tmp_path)))) as store:
        assert store.prepare() == ("81eecb21eadd4976840e542b89ea4d96", max(RECORDS))
        assert store.since(0) == [record._replace(position=position) for position, record in RECORDS.items()]


def test_the_lists_are_still_counted_for_their_models(client):
    figures = {
        row["model"]: (row["users"], row["lists"], row["click"]["lists"], row["purchase"]["lists"])
        for row in client.get("/api/comparison").json()["models"]
    }
    assert figures == {"blend": (3, 4, 1, 0), "popular": (2, 2, 0, 1)}


def test_the_records_take_effect(client):
    assert history(client, "newcomer") == {"Portal 2": 30, "Terraria": 0}
    assert history(client, "2")["Divinity: Original Sin"] == pytest.approx(15.2 + 2)
    assert history(client, "名前/007") == {"Portal": None}
    refused(client.get("/api/users/3/history"), 404)
    assert client.get("/api/items/TERA").json()["hidden"]
    properties = PROPERTIES | CHANGED | {"sold_from": "2025-03-01T09:00:00"}
    item = {"item": "brand-new", **FIELDS, "properties": properties, "hidden": False}
    assert client.get("/api/items/brand-new").json() == item


def test_a_retry_of_the_order_counts_once(client, monkeypatch):
    monkeypatch.setattr("likemind.server.feedback.store.KEY_LIFE", 2**62)
    order = {"user": "newcomer", "time": "2025-03-01T12:30:15.25Z", "basket": "order-1"}
    rows = [
        order | {"item": "Portal 2", "value": 30, "list": BOUGHT_FROM},
        order | {"item": "Terraria", "kind": "purchase"},
    ]
    answer = client.post("/api/feedback", json=rows, headers={"Idempotency-Key": "order-1"})
    assert answer.headers["Idempotent-Replayed"] == "true"
