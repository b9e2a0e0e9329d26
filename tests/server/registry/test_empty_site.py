"""A site starts with no history, answers everything sensibly, and grows into the model that was asked for."""

import pytest

import likemind as lm
from likemind.server.registry.source import DataSource
from tests import toy
from tests.server.calls import history, listed, refitted, refused, tell
from tests.server.running import until

PAGES = ["/", "/me", "/quality", "/random", "/search?q=Title", "/users/ada", "/items/i1"]
QUERIES = {"explanation": "?item=i2", "search": "?q=Title", "recommendations": "?explain=true"}


def failing_requests(client):
    """Of every page, every GET of the API and every POST that asks for lists."""
    routes = [
        path for path, methods in client.get("/openapi.json").json()["paths"].items() if "get" in methods
    ]
    paths = [
        route.format(user="ada", item="i1") + QUERIES.get(route.rpartition("/")[2], "") for route in routes
    ]
    answers = [client.get(path) for path in [*paths, *PAGES]]
    answers.append(client.post("/api/recommendations", json={"history": ["i1"], "explain": True}))
    answers.append(client.post("/api/recommendations/batch", json={"users": ["ada", "bo"]}))
    answers.append(client.post("/api/predictions", json=[{"user": "ada", "item": "i2"}]))
    return [str(answer.url) for answer in answers if answer.status_code >= 500]


def serving(client):
    health = client.get("/health").json()
    return health["model"], health["stage"]


@pytest.mark.parametrize("feedback", [{"feedback": "events"}, {"feedback": "ratings", "scale": "1-5"}])
def test_nothing_fails_from_the_first_request_to_the_deletion_of_the_last_user(sites, feedback):
    client = sites.start(model="auto", **feedback)
    assert listed(client, "ada") == []
    assert failing_requests(client) == []

    assert tell(client, "ada", "i1")["unknown_items"] == ["i1"]
    assert failing_requests(client) == []

    client.post("/api/items", json=toy.catalog().with_columns(genres=None).to_dicts()[:3]).raise_for_status()
    assert set(listed(client, "ada")) == {"i0", "i2"}
    assert failing_requests(client) == []

    assert refitted(client)["error"] is None
    assert list(history(client, "ada")) == ["i1"]
    assert failing_requests(client) == []

    client.delete("/api/users/ada").raise_for_status()
    assert refitted(client)["error"] is None
    assert len(listed(client, "ada")) == 3
    assert failing_requests(client) == []


def test_an_item_table_gives_lists_by_content_and_then_by_what_auto_finds(sites, items_file):
    client = sites.start(model=lm.Auto(effort="quick"), share=1, items=items_file, feedback="events")
    assert serving(client) == ("content", "no-history")
    assert failing_requests(client) == []
    tell(client, "ada", "i20")
    assert {toy.genre_of(item) for item in listed(client, "ada", n=5)} == {toy.genre_of("i20")}

    # Odd items go together, and so do even ones, which no genre could tell.
    rows = [
        {"user": f"u{user}", "item": f"i{(user % 2 + 2 * (user // 2 + 7 * step)) % 60}"}
        for user in range(80)
        for step in range(12)
    ]
    client.post("/api/feedback", json=rows).raise_for_status()
    until(lambda: serving(client) == ("auto", "ready"))
    assert {int(item[1:]) % 2 for item in listed(client, "ada", n=5)} == {0}


def test_a_stated_scale_outlasts_first_ratings_that_are_all_high(sites, items_file):
    client = sites.start(items=items_file, feedback="ratings", scale="1-5")
    for user in range(3):
        tell(client, user, "i1", value=5)
    assert refitted(client)["stage"] == "ready"
    tell(client, "ada", "i1", value=1)
    assert history(client, "ada") == {"i1": 1}
    assert "1 to 5" in refused(
        client.post("/api/feedback", json=[{"user": 1, "item": "i1", "value": 6}]), 422
    )


def test_postage_in_the_item_table_is_never_listed(sites, tmp_path):
    (tmp_path / "goods.csv").write_text("item,title\n101,Red mug\n102,Blue mug\nPOST,Postage\n")
    client = sites.start(items=str(tmp_path / "goods.csv"), feedback="amounts")
    assert listed(client, "ada") == ["101", "102"]


def test_an_export_with_no_rows_yet_is_read_once_it_has_some(sites, tmp_path):
    export = tmp_path / "orders.csv"
    export.write_text("user,item\n")
    client = sites.start(export, share=1, feedback="events")
    assert serving(client) == ("popular", "no-history")
    export.write_text("user,item\nada,i1\nada,i2\nbo,i1\n")
    until(lambda: listed(client, "bo") == ["i2"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give feedback="),
        ({"feedback": "ratings"}, "Give scale="),
        ({"feedback": "events", "user_col": "who"}, "user_col="),
    ],
)
def test_a_start_without_data_refuses_to_guess_or_to_ignore(options, cause):
    with pytest.raises(lm.InputError, match=cause):
        DataSource.of([], options).read()
