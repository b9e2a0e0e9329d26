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
