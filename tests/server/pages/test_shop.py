"""Purchases get a shop's words, a chart of orders, and rows for Buy again and Trending."""

import re

import polars as pl
import pytest

from tests import shop
from tests.server.pages.reading import section, text

ORDERS = shop.orders(60).with_columns(quantity=1 + pl.int_range(pl.len()) % 12)


@pytest.fixture
def client(visit):
    return visit(ORDERS)


def test_a_customer_has_products_units_and_orders_and_no_predictions(client):
    own = ORDERS.filter(user="c1")
    page = text(client.get("/users/c1"))
    totals = f"products bought {own['item'].n_unique()} in all {own['quantity'].sum()} units orders 10"
    assert f"Customer c1 {totals}" in page
    assert not re.search("predicted|chose|interactions", page)


def test_the_chart_is_of_orders_over_time(client):
    months = re.findall(r"(\w+) 2024 (\d+)", section(client.get("/users/c1"), "taste").partition("table")[2])
    own = ORDERS.filter(user="c1").unique("order")["time"].dt.strftime("%B").value_counts()
    assert {month: int(count) for month, count in months if count != "0"} == dict(own.rows())


def test_buy_again_has_own_products_and_trending_has_what_sells_now(client):
    page = client.get("/users/c1")
    assert section(page, "again").count("You bought it") == 5
    trending = section(client.get("/"), "trending")
    assert len(set(shop.SEASONAL) & set(trending.split())) >= 4
    item, count = re.search(r"(s\d) (\d+) customers bought it in the latest week", trending).groups()
    latest_week = ORDERS.filter(pl.col("time") > pl.col("time").max() - pl.duration(days=7), item=item)
    assert int(count) == latest_week["user"].n_unique()
    assert section(page, "trending")


def test_a_product_shows_its_latest_price(client):
    item = ORDERS["item"][0]
    assert "Price" not in text(client.get(f"/items/{item}"))
    client.post("/api/items", json=[{"item": item, "properties": {"Price": 9.5}}]).raise_for_status()
    assert "Price 9.50" in text(client.get(f"/items/{item}"))


def test_a_customer_who_sent_everything_back_is_shown_so(client):
    rows = [{"user": "ada", "item": ORDERS["item"][0], "kind": kind} for kind in ("purchase", "return")]
    client.post("/api/feedback", json=rows).raise_for_status()
    page = text(client.get("/users/ada"))
    assert "products bought 0 order 1 returned 1" in page
    assert "Nothing kept yet" in page


def test_a_posted_purchase_is_no_like_that_could_be_undone(visit):
    client = visit(ORDERS.drop("quantity").with_columns(price=2.5))
    bought, liked = ORDERS["item"].unique(maintain_order=True)[:2]
    rows = [{"user": "ada", "item": bought}, {"user": "ada", "item": liked, "kind": "like"}]
    client.post("/api/feedback", json=rows).raise_for_status()
    assert section(client.get("/users/ada"), "feedback").endswith(f"follow it. {liked} Liked Undo")
