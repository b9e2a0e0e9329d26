"""Lists for a cart or a page."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import likemind as lm
from tests import department_store, toy

CART = ["toys1", "toys2"]


@cache
def fitted(name="ease"):
    return lm.fit(department_store.dataset(), name)


def departments(table):
    return {department_store.department_of(item) for item in table["item"]}


@pytest.mark.parametrize("name", ["ease", "user-knn", "content", "popular"])
def test_a_cart_of_two_steers_the_list_of_a_long_history(name):
    history = [
        item
        for item in department_store.catalog()["item"]
        if department_store.department_of(item) in ("Tea", "Garden")
    ][:-5]
    table = fitted(name).recommend(history=history, context=CART, explain=True)
    assert departments(table) == {"Toys"}
    assert not set(CART) & set(table["item"])
    assert set(table["source"]) == {"context"}
    assert set(table["reason"]) <= {f"{verb} Toys{n}" for verb in ("Goes with", "Resembles") for n in (1, 2)}


def test_without_a_user_it_is_one_visitors_list():
    table = fitted().recommend(context="Tea0", explain=True)
    assert table.height == 10
    assert table["user", "item", "reason"].row(0) == ("you", "candles0", "Goes with Tea0")


def test_the_users_taste_orders_what_goes_with_the_cart():
    def toys(user):
        table = fitted().recommend(user, context=["toys1", "garden1"], include_seen=True)
        return sum(department_store.department_of(item) == "Toys" for item in table["item"])

    toy_buyers, gardeners = range(3, 60, 6), range(1, 60, 6)
    assert sum(toys(f"c{number}") for number in toy_buyers) > sum(toys(f"c{number}") for number in gardeners)


def test_an_item_that_nobody_has_bought_works_by_its_text():
    kite = pl.DataFrame({"item": ["kite"], "title": ["Kite"], "genres": ["Toys"]})
    recommender = lm.fit(
        department_store.dataset(items=pl.concat([department_store.catalog(), kite])), "ease"
    )
    table = recommender.recommend("c0", context="kite", explain=True)
    assert departments(table) == {"Toys"}
    assert set(table["reason"]) == {"Resembles Kite"}


def test_the_model_fills_what_the_context_leaves():
    table = fitted().recommend("c0", 120, context=CART)
    own = set(department_store.orders().filter(customer="c0")["item"])
    assert set(table["item"]) == set(department_store.catalog()["item"]) - own - set(CART)
    assert table["item"].is_unique().all()
    assert table["source"].unique(maintain_order=True).to_list()[:2] == ["context", "ease"]


def test_a_short_list_starts_a_long_one_alone_or_in_a_batch():
    batch = fitted().recommend(["c0", "c3", "nobody"], 40, context=CART)
    for user in ("c0", "c3", "nobody"):
        toy.assert_same_lists(fitted().recommend(user, 5, context=CART), batch.filter(user=user).head(5))


def test_filters_and_repeats_hold():
    own = set(department_store.orders().filter(customer="c3")["item"]) - set(CART)
    assert not own & set(fitted().recommend("c3", context=CART)["item"])
    assert own & set(fitted().recommend("c3", context=CART, include_seen=True)["item"])
    again = fitted().recommend("c3", 50, context="books1", only_seen=True)
    assert set(again["item"]) <= own | set(CART)
    assert (department_store.department_of(again["item"][0]), again["source"][0]) == ("Books", "context")
    assert departments(fitted().recommend("c3", context=CART, genres="Tea")) == {"Tea"}


def test_where_the_histories_are_kept_elsewhere_the_model_says_what_goes_together():
    data = fitted().data
    nobody = np.empty(0, np.int32)
    counts = np.array([data.popularity, data.like_counts])
    elsewhere = replace(data, users=data.users.take(nobody), events=data.events.take(nobody), counts=counts)
    table = replace(fitted(), data=elsewhere).recommend(context="tea0", explain=True)
    assert table["item", "source", "reason"].row(0) == ("candles0", "context", "Goes with Tea0")


def test_unknown_names_are_reported_and_a_huge_context_is_refused(caplog):
    assert fitted().recommend("c0", context="no such thing").equals(fitted().recommend("c0"))
    assert "such as 'no such thing'" in caplog.text
    with pytest.raises(lm.InputError, match="200 items at most"):
        fitted().recommend("c0", context=range(201))
