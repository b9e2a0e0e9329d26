"""Every route takes the controls that it documents, and refuses any other name."""

import re

import pytest

import likemind as lm
from likemind.controls import ItemControls, ListControls, declared
from tests import toy
from tests.server.calls import about, listed, refused, tell


@pytest.fixture(scope="module")
def shop():
    return lm.read(toy.ratings(), items=toy.priced_catalog())


def test_every_route_refuses_a_parameter_that_it_does_not_know(client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path.startswith("/api/") for method in paths[path]]
    assert len(routes) > 15
    for method, path in routes:
        answer = client.request(method, path.format(user=1, item="Portal") + "?colour=red")
        assert "Unknown parameter 'colour'" in refused(answer, 422), (method, path)


def test_a_parameter_is_never_overruled_by_another_of_its_name(client):
    assert "one value" in refused(client.get(about(1, "/recommendations?where=TRUE&where=FALSE")), 422)
    assert "'user'" in refused(client.get(about(1, "/recommendations?user=2")), 422)


def test_the_schema_has_every_declared_control(client):
    schema = client.get("/openapi.json").json()
    for path, group in (("/api/users/{user}/recommendations", ListControls), ("/api/trending", ItemControls)):
        assert set(declared(group)) <= {one["name"] for one in schema["paths"][path]["get"]["parameters"]}
    for body in ("ForHistory", "ForUsers"):
        assert set(declared(ListControls)) <= set(schema["components"]["schemas"][body]["properties"])


def test_rules_and_own_items_are_those_of_the_python_call(connect, shop):
    client, recommender = connect("ease", shop), lm.fit(shop, "ease")
    for controls in (
        {"where": "price < 20 AND stock > 0"},
        {"promote": "brand = 'Acme'", "promote_share": 0.5},
        {"only_seen": True},
    ):
        wanted = recommender.recommend("u1", **controls)["item"].to_list()
        assert wanted != listed(client, "u1")
        assert listed(client, "u1", **controls) == wanted
        batch = client.post("/api/recommendations/batch", json={"users": ["u1"], **controls}).json()
        assert [row["item"] for row in batch["lists"][0]["items"]] == wanted


def test_a_change_of_stock_shows_in_the_next_list(connect, shop):
    client = connect("ease", shop)
    before = listed(client, "u1", where="stock > 0")
    for stock, first in ((0, before[1]), (5, before[0])):
        client.post("/api/items", json=[{"item": before[0], "properties": {"stock": stock}}])
        assert listed(client, "u1", where="stock > 0")[0] == first


def test_a_name_that_matches_nothing_gets_a_notice(client):
    for answer in (
        client.get(about(1, "/recommendations?exclude=qqqq")).json(),
        client.get("/api/trending?exclude=qqqq").json(),
        client.post("/api/recommendations", json={"history": ["Portal"], "exclude": ["qqqq"]}).json(),
    ):
        assert "'qqqq'" in answer["notice"]


def test_errors_name_the_apis_fields_and_advise_nothing_that_a_client_cannot_do(connect):
    client = connect(data=lm.read(toy.ratings()))
    for query, cause in (
        ("genres=Drama", "no genre 'Drama'"),
        ("variety=1", "variety needs genres"),
        ("where=price<1", "rule in where: there is no column 'price'"),
        ("promote_share=0.5", "promote_share needs a rule in promote."),
    ):
        message = refused(client.get(about("u1", f"/recommendations?{query}")), 422)
        assert cause in message
        assert not re.search(r"--|\w=|Fit with", message)


def test_trending_items_are_those_of_the_python_call(connect, shop):
    client, recommender = connect("ease", shop), lm.fit(shop, "ease")
    wanted = recommender.trending(6, where="price > 10").to_dicts()
    assert client.get("/api/trending?n=4&offset=2&where=price>10").json() == {"items": wanted[2:]}


def test_an_audience_follows_feedback_and_erasure(connect, shop):
    client = connect("ease", shop)

    def audience():
        return [row["user"] for row in client.get("/api/items/i3/audience?n=8").json()["users"]]

    before = audience()
    assert before == lm.fit(shop, "ease").audience_for("i3", 8)["user"].to_list()
    tell(client, before[0], "i3", value=5)
    tell(client, before[1], "i3", kind="dismiss")
    client.delete(about(before[2]))
    assert audience()[:5] == before[3:]
    assert "no item" in refused(client.get("/api/items/qqqq/audience"), 404)
