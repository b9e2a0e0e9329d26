"""Items are read, added, changed and hidden at once, by id or by title."""

import polars as pl
import pytest

import likemind as lm
from tests import toy
from tests.server.calls import history, listed, refit_here, refused, tell


@pytest.fixture
def shop(connect):
    items = toy.catalog().with_columns(
        title=pl.Series(["Forrest Gump (1994)", "Heat (1995)", "Twin", "Twin"]).append(
            toy.catalog()["title"][4:]
        ),
        price=pl.int_range(pl.len()) + 5,
        Brand=pl.lit("Acme"),
    )
    return connect("item-knn", lm.read(toy.ratings(), items=items))


def put(client, *rows):
    return client.post("/api/items", json=rows)


def item(client, name):
    return client.get(f"/api/items/{name}").raise_for_status().json()


def test_properties_are_typed_and_outlast_a_refit(shop):
    properties = {"price": 9.5, "brand": None, "stock": 3, "sale": True, "due": "2030-01-02", "sizes": ["S"]}
    put(shop, {"item": "i5", "properties": properties}).raise_for_status()
    put(shop, {"item": "a/b", "title": "New", "properties": {"Stock": 0, "sizes": "M"}}).raise_for_status()
    for _ in range(2):
        blank = dict.fromkeys(["price", "Brand", "stock", "sale", "due", "sizes"])
        wanted = {name: value for name, value in properties.items() if name != "brand"}
        assert item(shop, "i5")["properties"] == blank | wanted
        assert item(shop, "a/b")["properties"] == blank | {"stock": 0, "sizes": ["M"]}
        assert item(shop, "i6")["properties"] == blank | {"price": 11, "Brand": "Acme"}
        assert listed(shop, "nobody", where="stock > 0 AND price < 10 AND due > '2029-12-31'") == ["i5"]
        refit_here(shop)


def test_odd_names_can_be_a_property(shop):
    odd = {
        "a*": 1,
        "item": "x\0y",
        "index": [],
        "Größe (EU)": "2024-02-30",
        "when": "2024-01-02T03:04:05",
    }
    put(shop, {"item": "i5", "properties": odd}, {"item": "new", "title": "New"}).raise_for_status()
    for _ in range(2):
        assert item(shop, "i5")["properties"] == odd | {"price": 10, "Brand": "Acme"}
        assert listed(shop, "nobody", where="price = 10") == ["i5"]
        refit_here(shop)


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ({"price": "cheap"}, "'price' is a number"),
        ({"price": True}, "'price' is a number"),
        ({"brand": 7}, "'Brand' is text"),
        ({"fresh": "x"}, "'fresh' is a number"),
        ({"^p.*$": 1}, "begins with ^"),
        ({"a\0b": 1}, "not printable"),
        ({"Title": "x"}, "field of the item"),
        ({"size": {"eu": 40}}, "body.1.properties.size: A property is a number"),
        ({f"p{number}": 1 for number in range(300)}, "200 different"),
    ],
)
def test_a_property_that_does_not_fit_keeps_the_batch_out(shop, properties, cause):
    rows = {"item": "i1", "properties": {"fresh": 1}}, {"item": "i2", "properties": properties}
    assert cause in refused(put(shop, *rows), 422)
    assert shop.app.state.service.store.since(0) == []


@pytest.mark.parametrize("name", ["Forrest Gump", "Forrest Gump (1994)", "i0"])
@pytest.mark.parametrize("more", [{}, {"tags": ["withdrawn"]}, {"title": "Gone"}])
def test_a_title_hides_its_item_and_makes_no_twin(shop, name, more):
    everything = set(listed(shop, "nobody", n=1000))
    assert put(shop, {"item": name, "hidden": True, **more}).status_code == 204
    assert set(listed(shop, "nobody", n=1000)) == everything - {"i0"}
    assert item(shop, "i0").items() >= {"hidden": True, **more}.items()


@pytest.mark.parametrize(("name", "advice"), [("Forest Gunp", "(id i0)"), ("Twin", "(id i3)"), ("404", "")])
def test_hiding_no_one_item_is_refused(shop, name, advice):
    assert advice in refused(put(shop, {"item": "i1", "hidden": True}, {"item": name, "hidden": True}), 404)
    assert not item(shop, "i1")["hidden"]


def test_a_new_id_that_resembles_a_title_is_a_new_item(shop):
    put(
        shop, {"item": "heat", "title": "Heat lamp"}, {"item": "Heat lamp", "hidden": True}
    ).raise_for_status()
    assert item(shop, "i1")["title"] == "Heat (1995)"
    assert item(shop, "heat").items() >= {"title": "Heat lamp", "hidden": True}.items()


def test_reading_an_unknown_item_or_with_a_parameter_is_refused(shop):
    refused(shop.get("/api/items/zzz"), 404)
    assert "'n'" in refused(shop.get("/api/items/i1?n=3"), 422)


@pytest.mark.parametrize("title", ["Toy Story 4 (2019)", "Coco"])
@pytest.mark.parametrize("refit_between", [False, True])
def test_feedback_by_title_counts_once_its_item_is_added(shop, title, refit_between):
    everything = set(listed(shop, "nobody", n=1000))
    assert tell(shop, "ada", title, value=5)["unknown_items"] == [title]
    if refit_between:
        refit_here(shop)
    put(shop, {"item": "i99", "title": title}).raise_for_status()
    assert set(listed(shop, "nobody", n=1000)) == everything | {"i99"}
    assert history(shop, "ada") == {"i99": 5}
    refit_here(shop)
    assert history(shop, "ada") == {"i99": 5}
    assert set(listed(shop, "nobody", n=1000)) == everything | {"i99"}
    assert shop.delete("/api/feedback", params={"user": "ada", "item": "i99"}).status_code == 204
    refused(shop.get("/api/users/ada/history"), 404)


def test_a_change_of_stock_rebuilds_no_index(shop):
    def indexes():
        data = shop.app.state.service.recommender.data
        return data.items, data.events, data.catalog.genres, data.series

    before = indexes()
    put(shop, {"item": "i5", "title": "Title 5", "properties": {"stock": 1}}).raise_for_status()
    assert all(one is other for one, other in zip(before, indexes(), strict=True))
