"""Similar items, context and new items through the API, as items are written."""

import pytest

from likemind.models.related import borrowing
from likemind.models.related.text_index import TextIndex
from tests import department_store
from tests.server.calls import about, listed, refit_here, refused, tell

KITE = {"item": "kite", "title": "Kite", "genres": ["Toys"]}


@pytest.fixture
def client(connect):
    return connect("ease", department_store.dataset())


def similar(client, item, **query):
    return client.get(f"/api/items/{item}/similar", params=query).raise_for_status().json()["items"]


def tenth(client, user):
    row = client.get(about(user, "/recommendations")).json()["items"][9]
    return row["item"], row["source"]


def test_similar_items_take_the_filters_and_refuse_the_unknown(client):
    expected = client.app.state.service.recommender.similar_items(
        "tea0", 6, by="behavior", exclude="candles0"
    )
    assert (
        similar(client, "tea0", n=4, offset=2, by="behavior", exclude="candles0") == expected[2:].to_dicts()
    )
    assert {
        department_store.department_of(row["item"]) for row in similar(client, "tea0", genres="Garden")
    } == {"Garden"}
    assert "nothing" in client.get("/api/items/tea0/similar?exclude=nothing").json()["notice"]
    assert "genre" in refused(client.get("/api/items/tea0/similar?genre=Tea"), 422)
    assert "behavior" in refused(client.get("/api/items/tea0/similar?by=taste"), 422)


def test_a_context_with_or_without_a_user(client):
    assert {
        department_store.department_of(item) for item in listed(client, "c0", context=["toys1", "toys2"])
    } == {"Toys"}
    answer = client.post("/api/recommendations", json={"context": ["tea0"], "n": 1}).json()
    assert [(row["item"], row["source"]) for row in answer["items"]] == [("candles0", "context")]
    assert "history" in refused(client.post("/api/recommendations", json={}), 422)


def test_a_written_item_counts_at_once_and_no_index_is_built_again(client, monkeypatch):
    def forbidden(*_):
        pytest.fail("an index was built")

    monkeypatch.setattr(TextIndex, "of", forbidden)
    monkeypatch.setattr(borrowing, "strongest_products", forbidden)
    client.post("/api/items", json=[KITE]).raise_for_status()
    tell(client, "newcomer", "kite")
    for department, fan, other in (("Toys", "c3", "c0"), ("Tea", "c0", "c3")):
        client.post("/api/items", json=[KITE | {"genres": [department]}]).raise_for_status()
        assert {department_store.department_of(row["item"]) for row in similar(client, "kite")} == {
            department
        }
        assert {department_store.department_of(item) for item in listed(client, "newcomer")} == {department}
        assert tenth(client, fan) == ("kite", "new")
        assert "kite" not in listed(client, other)
        (row,) = client.get(about(fan, "/recommendations?only_new=true&explain=true")).json()["items"]
        assert (row["item"], row["source"]) == ("kite", "content")


def test_an_added_item_is_still_new_after_a_refit(client):
    client.post("/api/items", json=[KITE]).raise_for_status()
    refit_here(client)
    assert tenth(client, "c3") == ("kite", "new")
