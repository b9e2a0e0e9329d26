"""A title means the same item in every call of the API, and a write never waits for the title index."""

import pytest

from tests.server.calls import listed


def test_a_guess_is_named_in_the_answer_and_filters_alike(client):
    answer = client.post("/api/recommendations", json={"history": ["tf2", "portal 2"]}).json()
    assert answer["guessed"] == {"tf2": "Team Fortress 2"}
    assert listed(client, "nobody", allow="tf2") == ["Team Fortress 2"]
    assert client.get("/api/search", params={"q": "tf2"}).json()["items"][0]["item"] == "Team Fortress 2"


def test_feedback_never_lands_on_a_look_alike(client):
    rows = [{"user": "new", "item": "team fortress 2"}, {"user": "new", "item": "Portal II"}]
    assert client.post("/api/feedback", json=rows).json()["unknown_items"] == ["Portal II"]


def test_a_hidden_item_is_no_near_miss(client):
    asked = {"history": ["Bortal 2"]}
    assert "Portal 2" in client.post("/api/recommendations", json=asked).json()["unmatched"]["Bortal 2"]
    client.post("/api/items", json=[{"item": "Portal 2", "hidden": True}]).raise_for_status()
    assert "Portal 2" not in client.post("/api/recommendations", json=asked).json()["unmatched"]["Bortal 2"]


@pytest.mark.parametrize("query", ["moon harvest", "co-op farming", "turnips"])
def test_an_added_item_is_found_at_once_from_an_index_of_its_own(client, query):
    service = client.app.state.service
    (whole,) = service.recommender.data.titles._index.segments
    row = {
        "item": "mh",
        "title": "Moon Harvest",
        "tags": ["Co-op", "Farming"],
        "description": "Grow turnips.",
    }
    client.post("/api/items", json=[row]).raise_for_status()
    kept, added = service.recommender.data.titles._index.segments
    assert kept is whole
    assert all("description_words" in vars(segment) for segment in (kept, added))
    assert client.get("/api/search", params={"q": query}).json()["items"][0]["item"] == "mh"
